"""Each probe has a fresh interpreter, unless its author says that it may share one."""

import json

import pytest
from support.cells import outcomes, probe

FORK_CHECK = "import os, base\nassert os.getpid() == base.pid, 'forked'"
CASES = {  # the code of base, of base.sub and of top; then which of their imports pass
    "all well": ("", "", "import base", "111"),
    "base is broken": ("raise ValueError('base')", "", "import base", "000"),
    "sub refuses a fork": ("import os; pid = os.getpid()", FORK_CHECK, "import base", "111"),
    "sub needs base's thread": (
        "import threading, time\n"
        "t = threading.Thread(target=time.sleep, args=(60,), daemon=True); t.start()",
        "import base; assert not base.t.is_alive()",
        "import base",
        "101",
    ),
    "sub's state would help top": (
        "ok = 0",
        "import base; base.ok = 1",
        "import base\n1 / base.ok",
        "110",
    ),
    "top must come first": (
        "",
        "",
        "import sys\nassert 'base' not in sys.modules\nimport base",
        "111",
    ),
    "top needs base first": ("", "", "import sys\nsys.modules['base']", "110"),
    "base notices top": ("import sys\nassert 'top' not in sys.modules", "", "import base", "110"),
    "a cycle": ("from top import name\nvalue = 1", "", "import base\nname = 1", "110"),
    "a cycle that works from one end": (
        "value = 1\nimport top",
        "",
        "from base import value",
        "111",
    ),
    "sub aborts at exit": (
        "",
        "import atexit, os; atexit.register(os.abort)",
        "import base",
        "101",
    ),
    "base holds a lock": (
        "import fcntl, os\nf = open(os.environ['HOME'] + '/lock', 'w')\n"
        "fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)",
        "",
        "pass\nimport base",
        "111",
    ),
    "sub aborts while a cache is cold": (
        "",
        "import os\nif not os.path.exists('warm'): open('warm', 'w'); os.abort()",
        "import base",
        "101",
    ),
    "base loads top as a plug-in": (
        "import importlib\nimportlib.import_module('t' + 'op'.lower()).register",
        "",
        "import base\nregister = 1",
        "110",
    ),
    "base aborts at exit, only in its own process": (
        "import atexit, os\npid, used = os.getpid(), []\n"
        "atexit.register(lambda: os.getpid() == pid and used and os.abort())",
        "import base; base.used.append(1)",
        "import base",
        "101",
    ),
    "base clears its state in a forked child": (
        "import os\nstate = [1]\nos.register_at_fork(after_in_child=state.clear)",
        "import base; assert not base.state",
        "import base",
        "101",
    ),
    "base refuses a second start in one process": (
        "import os\nstarted = set()\n"
        "def start():\n    assert os.getpid() not in started\n    started.add(os.getpid())\n"
        "start()",
        "import base; base.start()",
        "import base",
        "101",
    ),
    "an exit handler compares process ids in a helper": (
        "import atexit, os\npid, used = os.getpid(), []\n"
        "def is_mine(): return os.getpid() == pid\n"
        "atexit.register(lambda: is_mine() and used and os.abort())",
        "import base; base.used.append(1)",
        "import base",
        "101",
    ),
    "sub is missing something": ("", "import base.gone", "import base.gone", "100"),
}


@pytest.fixture(scope="module")
def runs(shared_lab):
    lab = shared_lab
    for number, (base, sub, top, _) in enumerate(CASES.values()):
        lab.wheel("base", str(number), {"base/__init__.py": base, "base/sub.py": sub})
        lab.wheel("top", str(number), top)
    lab.matrix(f"""
        imports = ["base", "base.sub", "top"]
        [axes]
        "base + top" = {json.dumps([[str(n), str(n)] for n in range(len(CASES))])}
    """)
    both = zip(lab.run(), lab.run("matrix.toml", "--plain"), strict=True)
    return dict(zip(CASES, both, strict=True))


@pytest.mark.parametrize("case", CASES)
def test_both_modes_agree(runs, case):
    fast, plain = runs[case]
    assert "".join(str(int(got == "pass")) for got in outcomes(plain).values()) == CASES[case][3]
    assert outcomes(fast) == outcomes(plain)
    assert (fast["verdict"], fast["reason"]) == (plain["verdict"], plain["reason"])
    assert not plain.get("reused")


@pytest.mark.parametrize(
    ("imports", "times"), [(["base", "base.sub", "upper"], 3), ([["base", "base.sub", "upper"]], 1)]
)
def test_only_an_inner_list_shares_an_interpreter(lab, imports, times):
    log = lab.root / "log"
    files = {"base/__init__.py": f"open({str(log)!r}, 'a').write('x')", "base/sub.py": ""}
    lab.wheel("base", files=files)
    lab.wheel("upper", files="import base", requires=["base"])
    lab.matrix(f'requires = "upper"\nimports = {json.dumps(imports)}')
    (cell,) = lab.run()
    assert outcomes(cell) == {"base": "pass", "base.sub": "pass", "upper": "pass"}
    assert log.read_text() == "x" * times


def test_each_step_of_an_inner_list_keeps_its_outcome(lab):
    seconds = ("1 / 0", "import os; os.abort()", "import time; time.sleep(60)")
    for version, code in enumerate(seconds):
        files = {"one.py": "", "two.py": code, "three.py": "", "four.py": ""}
        lab.wheel("pkg", str(version), files)
    lab.matrix("""
        imports = [["one", "two", "three"], "four"]
        timeout = 5
        axes = {pkg = ["0", "1", "2"]}
    """)
    for cell, outcome in zip(lab.run(), ("fail", "crash", "timeout"), strict=True):
        assert outcomes(cell) == {"one": "pass", "two": outcome, "three": "skipped", "four": "pass"}
        assert cell["verdict"] == outcome


def test_a_shared_interpreter_that_aborts_at_exit_is_a_crash(lab):
    files = {"one.py": "import atexit, os; atexit.register(os.abort)", "two.py": ""}
    lab.wheel("pkg", files=files)
    lab.matrix('requires = "pkg"\nimports = [["one", "two"]]')
    assert lab.run()[0]["verdict"] == "crash"


SHARING_PROBES = """
    import pytest

    pytestmark = pytest.mark.interpreter("stack")

    def test_first(cell):
        '''The package imports

        More on it.
        '''
        cell.run("import pkg; pkg.seen = 1")

    @pytest.mark.advisory
    def test_advisory(cell):
        cell.run("import pkg; pkg.spoiled = 1; pkg.advisory()")

    @pytest.mark.fact
    def test_fact(cell):
        cell.imports("pkg.moved")

    def test_deciding(cell):
        cell.run("import pkg; assert pkg.seen; pkg.deciding()")

    def test_last(cell):
        cell.run("import pkg; assert not hasattr(pkg, 'spoiled')")

    @pytest.mark.interpreter("another")
    def test_apart(cell):
        cell.run("import pkg; assert not hasattr(pkg, 'seen')")
"""


def test_probes_that_name_one_interpreter_share_it(lab):
    lab.wheel("pkg", "1", "from os import abort as advisory, getpid as deciding")
    lab.wheel("pkg", "2", "from os import getpid as advisory, abort as deciding")
    lab.write("test_pkg.py", SHARING_PROBES)
    lab.matrix('probes = "test_pkg.py"\naxes = {pkg = ["1", "2"]}')
    one, two = lab.run()

    assert one["verdict"] == "pass"
    assert list(outcomes(one).values()) == ["pass", "crash", "fail", "pass", "pass", "pass"]
    assert probe(one, "test_first")["title"] == "The package imports"
    assert (probe(one, "test_fact")["fact"], probe(one, "test_fact")["decides"]) == (True, False)

    assert two["verdict"] == "crash"
    assert list(outcomes(two).values()) == ["pass", "pass", "fail", "crash", "skipped", "pass"]


def test_every_import_order_is_tried(lab):
    lab.wheel("first", files="import sys; assert 'second' not in sys.modules, 'too late'")
    lab.wheel("second")
    lab.matrix('requires = ["first", "second"]\nimport-orders = ["first", "second"]')
    (cell,) = lab.run()
    assert outcomes(cell) == {"order: first, second": "pass", "order: second, first": "fail"}
    assert "too late" in cell["reason"]


def test_all_submodules_are_imported(lab):
    broken = (
        "one.py",
        "deep/two.py",
        "__main__.py",
        "3rdparty/script.py",
        "loose/three.py",
        "tests/__init__.py",
    )
    files = {f"pkg/{name}": f"raise ValueError({name!r})" for name in broken}
    lab.wheel("pkg", files={"pkg/__init__.py": "", "pkg/deep/__init__.py": "", **files})
    lab.matrix('requires = "pkg"\nsubmodules = [{package = "pkg", skip = ["pkg.tests"]}]')
    (cell,) = lab.run()
    assert cell["verdict"] == "fail"
    assert cell["probes"][0]["error"].endswith(
        "3 modules failed:\npkg.deep.two: ValueError: deep/two.py\n"
        "pkg.loose.three: ValueError: loose/three.py\npkg.one: ValueError: one.py"
    )


def test_a_wheel_that_uv_installs_anew_each_time_is_not_taken_for_modified(lab):
    """As NVIDIA's are on Arm: the tag inside is not the one in the file's name."""
    wheel = lab.wheel("mislabelled", tag="py3-none-manylinux2014_sbsa")
    wheel.rename(wheel.with_name("mislabelled-1.0-py3-none-any.whl"))
    for version in "12":
        lab.wheel("lib", version, requires=["mislabelled"])
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1", "2"]')
    cells = lab.run("matrix.toml", "-j1")
    assert [(cell["verdict"], cell.get("notes")) for cell in cells] == [("pass", None)] * 2
