import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.cells import outcomes, probe, verdicts

PROBES = """
    import pytest
    from smokegrid.pytest_plugin import CellError

    def test_import(cell):
        cell.imports("pkg:value")

    @pytest.mark.advisory
    def test_abort(cell):
        cell.run("import os; os.write(2, b'last words'); os.abort()")

    @pytest.mark.decides(when="pkg>=3")
    def test_old_name(cell):
        cell.imports("pkg:old")

    @pytest.mark.level("compile")
    def test_call(cell):
        doubled = cell.call("kernels/k.py:times", 2, plus=1)
        cell.record("doubled", doubled)
        assert doubled == 2 * int(cell.version("PKG")) + 1

    def test_error_can_be_expected(cell):
        with pytest.raises(CellError, match="No module named 'pytest'"):
            cell.imports("pytest")

    @pytest.mark.level("run")
    def test_on_gpu(cell):
        raise AssertionError

    @pytest.mark.needs(package="other")
    def test_other(cell):
        raise AssertionError

    @pytest.mark.advisory
    @pytest.mark.control("test_old_name")
    def test_controlled(cell):
        assert cell.path("pkg", "*/__init__.py").read_text().startswith("value")
"""
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def stack(lab, probes=PROBES, versions=("1", "2", "3")):
    for version in versions:
        lab.wheel("pkg", version, f"value = {version}\n" + ("old = 1" if version == "1" else ""))
    lab.write("smoke/test_pkg.py", probes)
    lab.write("smoke/kernels/k.py", "import pkg\ndef times(n, plus): return pkg.value * n + plus")
    lab.matrix(f'probes = "smoke/test_pkg.py"\ntimeout = 8\n[axes]\npkg = {list(versions)}')


def test_marks_decide_the_verdict(lab):
    stack(lab)
    one, two, three = cells = lab.run(env=NO_GPU)
    assert verdicts(cells) == ["pass", "pass", "fail"]
    assert outcomes(one) == {
        **dict.fromkeys(("test_import", "test_old_name", "test_call"), "pass"),
        **dict.fromkeys(("test_error_can_be_expected", "test_controlled"), "pass"),
        **dict.fromkeys(("test_on_gpu", "test_other"), "skipped"),
        "test_abort": "crash",
    }
    assert "last words" in probe(one, "test_abort")["error"]
    assert probe(one, "test_on_gpu")["error"] == "needs a GPU"
    assert probe(two, "test_call")["recorded"] == {"doubled": "5"}
    assert probe(two, "test_old_name")["decides"] is False
    assert probe(two, "test_controlled")["unknown"] is True
    assert [cell.get("level") for cell in cells] == ["compile", "compile", None]
    assert "has no attribute 'old'" in three["reason"]
    assert not list(lab.root.rglob("__pycache__"))


def test_a_probe_that_only_reads_reaches_no_level(lab):
    reads = "@pytest.mark.method('read')\ndef test_it(cell):\n    assert cell.has('pkg')"
    stack(lab, f"import pytest\n{reads}", ["1"])
    (cell,) = lab.run()
    assert (cell["verdict"], cell.get("level")) == ("pass", None)


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        ("pytest.skip('not here')", "untested", "not here"),
        ("cell.unknown('cannot read it')", "undecided", "cannot read it"),
        ("pytest.importorskip('pkg')", "undecided", "could not import"),
        ("import os; os._exit(0)", "undecided", "no result"),
        ("pytest.exit('enough', 0)", "undecided", "stopped"),
        ("cell.call('gone.py:f')", "undecided", "no such file"),
        ("assert cell.version('pkg') == '2'", "fail", "AssertionError"),
        ("return False", "fail", "None"),
        ("raise SystemExit(0)", "fail", "SystemExit"),
        ("while True: __import__('time').sleep(1)", "timeout", "own code"),
    ],
)
def test_a_probe_that_proves_nothing_is_no_pass(lab, body, verdict, words):
    stack(lab, f"import pytest\n@pytest.mark.xfail\ndef test_it(cell):\n    {body}", ["1"])
    (cell,) = lab.run("matrix.toml", "--timeout=3", status=3 if verdict == "undecided" else 0)
    assert cell["verdict"] == verdict
    assert words in cell["reason"]


JUDGED_BY_THEIR_WORK = """
    import asyncio
    import threading
    from concurrent.futures import ThreadPoolExecutor
    import pytest
    from smokegrid.pytest_plugin import CellError

    def test_nothing_in_the_cell(cell):
        assert cell.has("pkg")

    def test_thread(cell):
        thread = threading.Thread(target=cell.imports, args=["pkg.gone"])
        thread.start()
        thread.join()

    def test_future_that_nobody_reads(cell):
        with ThreadPoolExecutor() as pool:
            pool.submit(cell.imports, "pkg.gone")

    def test_task_that_nobody_reads(cell):
        async def work():
            cell.imports("pkg.gone")
        async def main():
            await asyncio.gather(work(), return_exceptions=True)
        asyncio.run(main())

    def test_task_that_expects_it(cell):
        async def work():
            with pytest.raises(CellError):
                cell.imports("pkg.gone")
        asyncio.run(work())

    def test_subtest(cell, subtests):
        cell.imports("pkg")
        with subtests.test():
            cell.imports("pkg.gone")

    def test_unknown_in_a_subtest(cell, subtests):
        cell.imports("pkg")
        with subtests.test():
            cell.unknown("cannot tell")

    def test_xfail_call(cell):
        try:
            cell.imports("pkg.gone")
        except CellError:
            pytest.xfail("known")

    def test_thread_in_the_cell(cell):
        cell.run("import threading; threading.Thread(target=lambda: 1 / 0).start()")

    def test_assert(cell):
        cell.run("assert False")
"""


def test_a_probe_is_judged_by_its_work_in_the_cell(lab):
    stack(lab, JUDGED_BY_THEIR_WORK, ["1"])
    (cell,) = lab.run()
    assert outcomes(cell) == {
        "test_nothing_in_the_cell": "skipped",
        "test_thread": "fail",
        "test_future_that_nobody_reads": "fail",
        "test_task_that_nobody_reads": "fail",
        "test_task_that_expects_it": "pass",
        "test_subtest": "fail",
        "test_unknown_in_a_subtest": "skipped",
        "test_xfail_call": "fail",
        "test_thread_in_the_cell": "fail",
        "test_assert": "fail",
    }
    assert probe(cell, "test_unknown_in_a_subtest")["unknown"] is True


def test_asserts_hold_under_pythonoptimize(lab):
    lab.wheel("pkg")
    lab.write("kernel.py", "def check(): assert False")
    probes = """
        def test_called(cell): cell.call("kernel.py:check")
        def test_own(cell): assert cell.imports("pkg")
    """
    lab.write("test_pkg.py", probes)
    lab.matrix("""
        requires = "pkg"
        probes = "test_pkg.py"
        env = {PYTHONOPTIMIZE = "1"}
        checks = {check = "assert False"}
    """)
    (cell,) = lab.run(env={"PYTHONOPTIMIZE": "1"})
    assert outcomes(cell) == {"check": "fail", "test_called": "fail", "test_own": "fail"}


def test_a_probe_file_of_any_name_is_never_passed_over(lab):
    lab.wheel("pkg")
    lab.write("smoke/test_it.py", "def test_it(cell): cell.imports('pkg')")
    lab.write("smoke/conftest.py", "import pytest\n@pytest.fixture\ndef env(cell): return cell")
    lab.write("smoke/more.py", "def test_more(env): env.imports('pkg.gone')")
    lab.matrix('requires = "pkg"\nprobes = "smoke"')
    assert verdicts(lab.run()) == ["fail"]
    lab.write("smoke/more.py", "def test_more(cell): cell.imports('pkg'")
    assert "more.py" in lab.cli("run", "matrix.toml", status=2).stderr


def test_probe_files_at_any_paths_work_together(lab):
    lab.wheel("pkg")
    source = "import helper\ndef test_it(cell): cell.imports(helper.MODULE)"
    for folder, module in (("one", "pkg"), ("two [b]", "pkg.gone"), ("one/build", "pkg.lost")):
        lab.write(f"smoke/{folder}/test_same.py", source)
        lab.write(f"smoke/{folder}/helper.py", f"MODULE = {module!r}")
    lab.write("smoke/two [b]/kernels.py", "def test_other(*, cell): cell.imports('pkg')")
    lab.matrix('requires = "pkg"\nprobes = "smoke"')
    (cell,) = lab.run()
    assert outcomes(cell) == {
        "one/test_same.py::test_it": "pass",
        "one/build/test_same.py::test_it": "fail",
        "two [b]/test_same.py::test_it": "fail",
        "test_other": "pass",
    }


@pytest.mark.parametrize(
    ("probes", "words"),
    [
        ("def check(cell): pass", "has no probe"),
        ("import pkg\ndef test_it(cell): pass", "No module named 'pkg'"),
        ("def test_it(cell, other): pass", "no fixture 'other'"),
        ("def test_it(cell): pass\nclass Checks:\n  def test_x(self, cell): pass", "over test_x"),
        ("def test_it(cell): pass\ndef test_it(cell): pass", "defined twice"),
        ("def test_it(): import pytest", "does not take the fixture 'cell'"),
        ("import pytest\n@pytest.mark.decides(when='pkgg<2')\ndef test_it(cell): pass", "'pkg'?"),
        ("import pytest\n@pytest.mark.advisry\ndef test_it(cell): pass", "advisry"),
        ("import pytest\n@pytest.mark.level('compiled')\ndef test_it(cell): pass", "'compile'?"),
        ("import pytest\n@pytest.mark.level('run', target='H100')\ndef test_it(cell): 0", "'sm90'"),
        ("import pytest\n@pytest.mark.control('test_x')\ndef test_it(cell): pass", "test_x"),
    ],
)
def test_a_mistake_in_a_probe_file_is_bad_input(lab, probes, words):
    stack(lab, probes, ["1"])
    assert words in lab.cli("run", "matrix.toml", status=2).stderr


def pytest_alone(lab, *arguments):
    command = [sys.executable, "-m", "pytest", "smoke", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=lab.root, capture_output=True, text=True)


def test_pytest_runs_probes_against_one_cell(lab):
    stack(lab)
    chosen = ("--cell-matrix=matrix.toml", "-k", "import or old_name", "-x", "--junitxml=j.xml")
    assert pytest_alone(lab, *chosen, "--cell=pkg==2").returncode == 0
    assert pytest_alone(lab, *chosen, "--cell=pkg==3").returncode == 1
    suite = ElementTree.parse(lab.root / "j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "give a version of pkg" in pytest_alone(lab, *chosen).stderr


def test_pytest_runs_probes_against_an_existing_interpreter(lab):
    stack(lab)
    lab.cli("run", "matrix.toml", "--only", "pkg==1", "--env", "env", status=0)
    done = pytest_alone(lab, "--cell-python=env/bin/python", "-k", "not gpu")
    assert "5 passed, 1 skipped, 1 deselected, 1 xfailed" in done.stdout
    alone = pytest_alone(lab)
    assert alone.returncode == 4
    assert "--cell-python" in alone.stdout + alone.stderr
