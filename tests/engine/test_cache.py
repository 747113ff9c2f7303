import os
import shutil
import subprocess

import pytest
from support.cells import reused, verdicts

PROBE = """
    from pathlib import Path
    import helper

    def test_it(cell):
        assert Path(__file__).with_name("want.txt").read_text() == helper.WANT
        assert cell.call("kernel.py:answer") == "yes"
"""


def test_only_new_cells_run(lab):
    for version in "123":
        lab.wheel("app", version)
    lab.matrix('imports = "app"\naxes = {app = ["1", "2"]}')
    assert reused(lab.run()) == [False, False]
    lab.matrix('imports = "app"\naxes = {app = ["1", "2", "3"]}')
    assert reused(lab.run()) == [True, True, False]
    assert reused(lab.run("matrix.toml", "--no-cache")) == [False] * 3
    assert reused(lab.run("matrix.toml", "--timeout=60")) == [False] * 3


@pytest.mark.parametrize("from_index", [False, True])
def test_a_wheel_rebuilt_under_the_same_name_is_noticed(lab, index, from_index):
    lab.wheel("app")
    lab.matrix('requires = "app"\nimports = "app"', index=index if from_index else None)
    index.max_age = 3600
    assert verdicts(lab.run()) == ["pass"]
    lab.wheel("app", files="raise ValueError")
    assert verdicts(lab.run()) == ["fail"]


def test_a_new_release_of_an_unpinned_dependency_is_noticed(lab, index):
    lab.wheel("app", files="import lib", requires=["lib"])
    lab.wheel("lib", "1")
    index.max_age = 3600
    lab.matrix('requires = "app"\nimports = "app"', index=index)
    assert verdicts(lab.run()) == ["pass"]
    lab.wheel("lib", "2", "raise ValueError")
    assert verdicts(lab.run()) == ["fail"]


def test_a_frozen_matrix_asks_the_index_nothing_the_second_time(lab, index):
    lab.wheel("app", "1")
    lab.matrix('imports = "app"\nexclude-newer = 2024-01-01\naxes = {app = "*"}', index=index)
    lab.run()
    index.requests.clear()
    assert (reused(lab.run()), index.requests) == ([True], [])


def test_every_file_that_a_probe_uses_counts(lab):
    kernel = "def answer(): return open(__file__.replace('kernel.py', 'data.txt')).read()"
    files = {
        "test_it.py": (PROBE, "def test_it(cell): assert False"),
        "helper.py": ("WANT = 'a'", "WANT = 'b'"),
        "want.txt": ("a", "b"),
        "kernel.py": (kernel, "def answer(): return 'no'"),
        "data.txt": ("yes", "no"),
        "conftest.py": ("", "def pytest_runtest_call(): assert False"),
    }
    lab.wheel("app")
    lab.matrix('requires = "app"\nprobes = "smoke/test_it.py"')
    for changed in files:
        for name, (good, _) in files.items():
            lab.write(f"smoke/{name}", good)
        assert verdicts(lab.run()) == ["pass"]
        lab.write(f"smoke/{changed}", files[changed][1])
        assert verdicts(lab.run()) == ["fail"], changed
    lab.write("smoke/unrelated.txt", "")
    assert reused(lab.run()) == [True]


def test_a_helper_of_a_check_counts_even_if_it_crashed(lab):
    lab.wheel("app")
    check = f"import os, sys; os.chdir({str(lab.root)!r}); sys.path.append('lib'); import helper"
    lab.matrix(f'requires = "app"\nchecks = {{it = "{check}"}}')
    for code, verdict in (("", "pass"), ("import os; os.abort()", "crash"), ("1 / 0", "fail")):
        lab.write("lib/helper.py", code)
        assert verdicts(lab.run("matrix.toml", "--no-cache")) == [verdict]
        lab.write("lib/helper.py", "raise SystemExit")
        assert verdicts(lab.run()) == ["fail"]


def test_a_result_that_a_second_run_contradicts_is_dropped(lab):
    lab.wheel("app", files=f"import os; assert not os.path.exists({str(lab.root / 'flag')!r})")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["pass"]
    lab.write("flag", "")
    assert verdicts(lab.run("matrix.toml", "--no-cache")) == ["fail"]
    assert verdicts(lab.run()) == ["fail"]


def test_a_damaged_cache_is_a_miss(lab, monkeypatch):
    monkeypatch.delenv("PYTHONPYCACHEPREFIX")
    lab.write("test_it.py", "def test_it(cell): cell.imports('app')")
    lab.matrix(f'requires = "{lab.wheel("app")}"\nprobes = "test_it.py"')
    lab.run()
    for file in (lab.root.parent / "cache").rglob("*"):
        if file.is_file() and not file.is_symlink():
            data = file.read_bytes()
            file.unlink()
            file.write_bytes(data[: len(data) // 2])
    cells = lab.run()
    assert (verdicts(cells), reused(cells)) == (["pass"], [False])


def test_the_cache_can_be_inspected_limited_and_cleaned(lab):
    lab.wheel("app", files={"app/__init__.py": "", "app/big": bytes(3_000_000)})
    lab.matrix('requires = "app"\nimports = "app"')
    lab.run()
    cache = lab.root.parent / "cache"
    mine = lab.write("../cache/mine.txt", "not smokegrid's")
    assert "3.1 MB of at most 5,000.0 MB" in lab.cli("cache", status=0).stdout
    lab.run("matrix.toml", "--no-cache", env={"SMOKEGRID_CACHE_LIMIT": "1MB"})
    assert not list(cache.rglob("big"))
    assert reused(lab.run()) == [True]
    lab.cli("cache", "clean", status=0)
    assert (reused(lab.run()), mine.exists()) == ([False], True)
    assert "a size" in lab.cli("cache", env={"SMOKEGRID_CACHE_LIMIT": "lots"}, status=2).stderr


def build_library(lab, folder, code="int answer(void) { return 42; }"):
    source = lab.write("answer.c", code)
    (lab.root / folder).mkdir(exist_ok=True)
    library = lab.root / folder / "libanswer.so"
    subprocess.run(["cc", "-shared", "-o", library, source], check=True)
    return library


@pytest.mark.parametrize("by_path", [False, True], ids=["on the search path", "by its path"])
def test_a_system_library_is_an_input(lab, by_path):
    name = str(lab.root / "lib/libanswer.so") if by_path else "libanswer.so"
    env = {} if by_path else {"LD_LIBRARY_PATH": str(lab.root / "lib")}
    lab.wheel("app", files=f"import ctypes; ctypes.CDLL({name!r})")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run(env=env)) == ["fail"]
    library = build_library(lab, "lib")
    assert verdicts(lab.run(env=env)) == ["pass"]
    assert reused(lab.run(env=env)) == [True]
    library.unlink()
    assert verdicts(lab.run(env=env)) == ["fail"]


def test_a_tool_that_is_installed_later_is_noticed(lab):
    lab.wheel("app", files="import shutil; assert shutil.which('some-compiler')")
    lab.matrix('requires = "app"\nimports = "app"')
    env = {"PATH": f"{lab.root / 'bin'}:{os.environ['PATH']}"}
    assert verdicts(lab.run(env=env)) == ["fail"]
    lab.write("bin/some-compiler", "#!/bin/sh").chmod(0o755)
    assert verdicts(lab.run(env=env)) == ["pass"]


READERS = [
    "assert open('HERE/app.conf').read() == 'good'",
    "assert not subprocess.call(['grep', 'good', 'HERE/app.conf'])",
    "assert not subprocess.call(['grep', 'good', 'app.conf'], cwd='HERE')",
    "assert not os.system('grep good <HERE/app.conf')",
    "assert not subprocess.call('HERE/tool')",
    """assert b'good' in subprocess.check_output(
        [sys.executable, '-c', 'print(open("HERE/app.conf").read())'])""",
    "assert os.readlink('HERE/link') == 'good'",
    "sys.path.append('HERE/sdk'); import good",
]


def test_a_file_that_a_package_reads_is_an_input(lab):
    for number, code in enumerate(READERS):
        source = "import os, subprocess, sys\n" + code.replace("HERE", str(lab.root))
        lab.wheel("app", str(number), source)
    lab.write("tool", f"#!/bin/sh\ngrep good {lab.root}/app.conf").chmod(0o755)
    lab.matrix('imports = "app"\naxes = {app = "*"}')
    assert set(verdicts(lab.run())) == {"fail"}
    for text, verdict in (("good", "pass"), ("evil", "fail")):
        lab.write("app.conf", text)
        shutil.rmtree(lab.root / "sdk", ignore_errors=True)
        lab.write(f"sdk/{text}.py", "")
        (lab.root / "link").unlink(missing_ok=True)
        (lab.root / "link").symlink_to(text)
        assert verdicts(lab.run()) == [verdict] * len(READERS)


def test_a_library_that_aborted_is_an_input(lab):
    library = build_library(lab, "lib", "void abort(void); int answer(void) { abort(); }")
    lab.wheel("app", files=f"import ctypes; ctypes.CDLL({str(library)!r}).answer()")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["crash"]
    build_library(lab, "lib")
    assert verdicts(lab.run()) == ["pass"]


def test_nothing_that_used_the_network_is_kept(lab, index):
    lab.wheel("app", files=f"import urllib.request; urllib.request.urlopen('{index.url}/app/')")
    lab.matrix('requires = "app"\nimports = "app"')
    lab.run()
    assert reused(lab.run()) == [False]


@pytest.mark.parametrize("code", ["raise MemoryError", "raise OSError(24, 'Too many open files')"])
def test_a_failure_that_may_be_the_machines_is_not_kept(lab, code):
    lab.wheel("app", files=code)
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["fail"]
    assert reused(lab.run()) == [False]


def test_nothing_is_kept_if_a_probe_is_edited_during_the_run(lab):
    lab.wheel("app")
    editing = """
        from pathlib import Path

        def test_it(cell):
            cell.imports("app")
            Path(__file__).write_text("def test_it(cell): cell.imports('gone')")
    """
    lab.write("test_it.py", editing)
    lab.matrix('requires = "app"\nprobes = "test_it.py"')
    assert verdicts(lab.run()) == ["pass"]
    assert verdicts(lab.run()) == ["fail"]


def test_nothing_is_kept_if_a_link_is_moved_during_the_run(lab):
    lab.write("evil", "evil")
    (lab.root / "current").symlink_to(lab.write("good", "good"))
    read = f"import os; os.chdir('{lab.root}'); assert open('current').read() == 'good'"
    lab.wheel("app", files=f"{read}; os.remove('current'); os.symlink('evil', 'current')")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["pass"]
    assert verdicts(lab.run()) == ["fail"]


def test_an_illegal_instruction_may_be_the_processors(lab):
    lab.wheel("app", files="import signal; signal.raise_signal(signal.SIGILL)")
    lab.matrix('requires = "app"\nimports = "app"')
    assert verdicts(lab.run()) == ["crash"]
    assert reused(lab.run()) == [False]


def test_damaged_bytecode_fails_no_package(lab):
    lab.wheel("app", files="value = 1\n" * 50)
    lab.matrix('requires = "app"\nimports = "app"')
    lab.run()
    compiled = [file for file in (lab.root.parent / "cache").rglob("*.pyc") if "app" in file.parts]
    assert compiled
    for file in compiled:
        file.write_bytes(file.read_bytes()[:40])
    assert verdicts(lab.run("matrix.toml", "--no-cache")) == ["pass"]
