"""Emulation, with a stand-in for QEMU that starts this machine's own Python."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from support.projects import HERE, ON_HERE, ON_THERE, PYTHON, TAG_HERE, TAG_THERE, lock_project

from smokegrid.cli.main import main
from smokegrid.engine.probing.emulated import read_emulated
from smokegrid.engine.probing.steps import Answer, Input, Raised, Trace
from smokegrid.packages.installed import InstalledPackages

pytestmark = pytest.mark.skipif(HERE != "linux-x86_64", reason="only this platform emulates")

ARM = "--platform=linux-aarch64"
QEMU = """\
    #!/bin/bash
    [ "$1" = --version ] && echo "qemu-aarch64 version {version}" && exit
    {trouble}
    while [ "$1" != -0 ]; do shift; done
    name=$2; shift 2
    export STAND_IN=1
    case "$*" in
        *CS_GNU_LIBC_VERSION*) (exec -a "$name" "$@") | sed s/^x86_64/aarch64/ ;;
        *) exec -a "$name" "$@" ;;
    esac
"""
MATRIX = """
    timeout = 0.3
    probes = ["test_probes.py"]
    imports = ["lib"]
    [axes]
    lib = ["1"]
    [commands]
    script = "python -c 'import lib, os; os.environ[\\"STAND_IN\\"]'"
    [checks]
    arm-wheel = "import lib; assert lib.ARM"
    bytecode = "import lib, os; assert os.listdir(lib.__path__[0] + '/unused/__pycache__')"
    slow = "import time; time.sleep(0.4)"
    emulator-dies = "import faulthandler, os; faulthandler.disable(); os.abort()"
    child = '''
    import subprocess, sys
    code = "import lib, os; os.environ['STAND_IN']"
    subprocess.run([sys.executable, "-c", code], env={}, check=True)
    '''
"""
PROBES = """
    import pytest

    @pytest.mark.needs(nvcc=True)
    def test_nvcc(cell):
        cell.run("assert False")

    def test_expected_error(cell):
        with pytest.raises(Exception):
            cell.run("raise OSError(8, 'Exec format error')")
"""


def stand_in(lab, version="10.0.0", trouble=""):
    """The flags that name a stand-in for QEMU, and this Python as the Arm one."""
    qemu = lab.write("qemu", QEMU.format(version=version, trouble=trouble))
    qemu.chmod(0o755)
    return ["--emulate", f"--emulator={qemu}", f"--emulator-python={sys.executable}"]


def broken_on_arm(lab):
    """lib 1 and 2, of which only the Arm wheel of 2 does not import."""
    for version in "12":
        lab.wheel("lib", version, "ARM = False", tag=TAG_HERE)
    lab.wheel("lib", "1", {"lib/__init__.py": "ARM = True", "lib/unused/a.py": ""}, tag=TAG_THERE)
    lab.wheel("lib", "2", "raise ImportError('corrupt')", tag=TAG_THERE)
    return lab.matrix('imports = ["lib"]\nsupported = [["lib==2"]]\n[axes]\nlib = ["1", "2"]')


def run(lab, matrix, *flags, status=0):
    assert main(["run", str(matrix), f"--out={lab.root / 'out'}", *flags]) == status
    return lab.results()["cells"]


def test_probes_run_in_the_emulator_and_its_faults_are_not_failures(lab):
    broken_on_arm(lab)
    lab.write("test_probes.py", PROBES)
    (cell,) = run(lab, lab.matrix(MATRIX), ARM, *stand_in(lab), status=3)
    assert (cell["platform"], cell["emulated"]) == ("linux-aarch64", True)
    assert "replayed" not in cell
    assert cell["verdict"] == "undecided"
    others = {probe["name"]: probe for probe in cell["probes"] if probe["outcome"] != "pass"}
    assert {probe["outcome"] for probe in others.values()} == {"skipped"}
    assert others.keys() == {"emulator-dies", "test_nvcc", "test_expected_error"}
    assert others["emulator-dies"]["error"] == "not tested under emulation: the emulator crashed"
    assert others["test_expected_error"]["unknown"]


def test_emulated_results_are_cached_apart_from_replayed_ones(lab, capsys):
    matrix, flags = broken_on_arm(lab), stand_in(lab)
    replayed = run(lab, matrix, ARM)
    assert [(cell["verdict"], cell["replayed"]) for cell in replayed] == [("pass", True)] * 2
    for reused in (False, True):
        cells = run(lab, matrix, ARM, *flags)
        assert [cell["verdict"] for cell in cells] == ["pass", "fail"]
        assert [cell.get("reused", False) for cell in cells] == [reused] * 2
    assert main(["explain", str(lab.root / "out"), "lib==2"]) == 0
    assert "--env cell-env --platform=linux-aarch64 --emulate" in capsys.readouterr().out


def test_gate_and_bisect_emulate(lab, capsys):
    matrix, flags = str(broken_on_arm(lab)), [ARM, *stand_in(lab)]
    assert main(["bisect", matrix, "--package=lib", "--good=1", "--bad=2", *flags]) == 0
    assert "First bad: lib 2" in capsys.readouterr().out
    assert main(["gate", f"--run={matrix}", f"--out={lab.root / 'out'}", *flags]) == 1
    assert [cell["emulated"] for cell in lab.results()["cells"]] == [True]


def test_bounds_reads_markers_and_wheels_for_the_emulated_platform(lab, capsys):
    broken_on_arm(lab)
    lab.wheel("app", files="import lib", requires=[f"lib>=1; {ON_THERE}"])
    sources = ["--no-index", f"--find-links={lab.wheels}", f"--python={PYTHON}"]
    assert main(["bounds", "app==1.0", "--json", *sources, ARM, *stand_in(lab)]) == 1
    (found,) = json.loads(capsys.readouterr().out)["dependencies"]
    assert (found["highest"], found["above"]["version"]) == ("1", "2")


def test_audit_and_check_emulate_only_the_other_platform(lab, capsys):
    lab.wheel("lib", files="import os\nif 'STAND_IN' in os.environ: import x86_only")
    project, flags = str(lock_project(lab, ["lib"])), stand_in(lab)
    assert main(["audit", project, "--import=lib", f"--out={lab.root / 'out'}", *flags]) == 1
    found = {(c["platform"], c["verdict"], c.get("emulated")) for c in lab.results()["cells"]}
    assert found == {(HERE, "pass", None), ("linux-aarch64", "fail", True)}
    capsys.readouterr()
    assert main(["check", project, "--json", "--no-fix", *flags]) == 1
    (finding,) = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["platform"], finding["evidence"]) == ("linux-aarch64", "emulated")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_system_library_that_only_this_machine_has_is_no_break(lab, capsys, monkeypatch):
    """The loader's error is imitated. Reading the extension, or a handler, must not make it red."""
    lab.write("system/libsystem.so.1", "")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(lab.root / "system"))
    build = ["cc", "-shared", "-xc", "/dev/null", "-xnone", "-Wl,--no-as-needed"]
    subprocess.run([*build, "-o", "a.so", "-Wl,-soname,libsystem.so.1"], cwd=lab.root, check=True)
    subprocess.run([*build, "-o", "b.so", "./a.so"], cwd=lab.root, check=True)
    extension = bytearray((lab.root / "b.so").read_bytes())
    extension[18] = 183  # its processor is now Arm
    error = f"raise ImportError({NOT_LOADED('libsystem.so.1')!r})"
    files = {"linked/__init__.py": error, "linked/fast.so": bytes(extension)}
    lab.wheel("linked", files=files, tag=TAG_THERE)
    catches = "try:\n    from .gui import show\nexcept ImportError:\n    pass\nshow"
    lab.wheel("catcher", files={"catcher/__init__.py": catches, "catcher/gui.py": error})
    wanted = lab.write("app/requirements.txt", "linked\ncatcher")
    check = ["check", str(wanted), "--json", "--no-fix", "--no-index", f"--find-links={lab.wheels}"]
    assert main([*check, ARM, *stand_in(lab)]) == 3
    answer = json.loads(capsys.readouterr().out)
    assert answer["findings"] == []
    untested = [one["package"] for one in answer["not_checked"] if "not for Arm" in one["why"]]
    assert set(untested) == {"linked", "catcher"}


def test_a_caught_limit_of_the_emulator_is_no_fatal_note(lab):
    lab.wheel("lib", files=f"raise ImportError({NOT_LOADED('libc.so.6')!r})")
    lab.wheel("app", files="try:\n    import lib\nexcept ImportError:\n    pass")
    text = 'requires = ["app", "lib"]\nimports = ["app"]\nfatal-notes = ["swallowed-import"]'
    (cell,) = run(lab, lab.matrix(text), ARM, *stand_in(lab), status=3)
    assert cell["verdict"] == "undecided"
    assert "lib: not tested under emulation: libc.so.6" in cell["reason"]


def test_emulate_is_refused_where_it_would_run_nothing(lab, capsys):
    assert main(["check", str(lab.write("requirements.txt", "lib")), "--emulate"]) == 2
    assert "add --platform linux-aarch64" in capsys.readouterr().err
    assert main(["check", sys.executable, "--emulate"]) == 2
    assert "takes no --emulate" in capsys.readouterr().err
    lab.wheel("lib")
    project = str(lock_project(lab, ["lib"]))
    config = lab.write("here.toml", f'[tool.smokegrid.audit]\nplatforms = ["{HERE}"]')
    assert main(["audit", project, f"--config={config}", "--import=lib", "--emulate"]) == 2
    assert "add --platform linux-aarch64" in capsys.readouterr().err


def test_a_replay_has_the_other_platforms_versions_and_what_our_builds_need(lab):
    for name in ("driver", "helper"):
        lab.wheel(name)
    lab.wheel("native", "1", tag=TAG_THERE, requires=["pure"])
    lab.wheel("native", "1", "import driver", tag=TAG_HERE, requires=["driver", "pure"])
    lab.wheel("native", "2", tag=TAG_HERE)
    lab.wheel("pure", files="import helper", requires=[f"helper; {ON_HERE}"])
    lab.wheel("armonly", tag=TAG_THERE)
    lab.wheel("app", "1", "import native, pure", requires=["native"])
    lab.wheel("app", "2", requires=[f"armonly; {ON_THERE}"])
    matrix = lab.matrix('imports = ["app"]\n[axes]\napp = ["1", "2"]')
    first, second = run(lab, matrix, ARM, status=3)
    assert first["installed"] == {"app": "1", "driver": "1.0", "native": "1", "pure": "1.0"}
    assert "No module named 'helper'" in first["reason"]
    assert {"kind": "added", "message": "this host's builds also need driver"} in first["notes"]
    assert second["verdict"] == "undecided"
    assert "cannot replay it here" in second["reason"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"version": "7.2.0"}, "QEMU 7.2.0 is too old"),
        ({"trouble": "kill -SEGV $$"}, "failed its self-test"),
        ({"trouble": "echo x86_64; exit"}, "no Arm Python"),
    ],
)
def test_an_unfit_emulator_leaves_cells_undecided(lab, options, words):
    for cell in run(lab, broken_on_arm(lab), ARM, *stand_in(lab, **options), status=3):
        assert cell["verdict"] == "undecided"
        assert words in cell["reason"]


def test_an_emulator_that_breaks_after_its_self_test_fails_no_cell(lab):
    matrix, damage = broken_on_arm(lab), lab.root / "damage"
    flags = [
        ARM,
        "--only=lib==1",
        "--no-cache",
        *stand_in(lab, trouble=f"[ -e {damage} ] && exit 1"),
    ]
    assert run(lab, matrix, *flags)[0]["verdict"] == "pass"
    damage.touch()
    assert run(lab, matrix, *flags, status=3)[0]["verdict"] == "undecided"


def test_without_the_extra_it_says_what_to_install(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    cell, _ = run(lab, broken_on_arm(lab), ARM, "--emulate", status=3)
    assert "pip install 'smokegrid[emulate]'" in cell["reason"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--emulate"], "add --platform linux-aarch64"),
        (["--emulate", "--platform=macos-arm64"], "only linux-aarch64 can be emulated"),
        ([ARM, "--emulator=sh"], "--emulator needs --emulate"),
        ([ARM, "--emulate", "--emulator-python=/no/python"], "there is no such program"),
        ([ARM, "--glibc=new"], "not a glibc version"),
        ([ARM, f"--platform={HERE}"], "takes one --platform"),
    ],
)
def test_bad_flags_are_named(lab, capsys, flags, words):
    matrix = lab.matrix(f'python = ["{PYTHON}"]\nimports = ["lib"]\nrequires = ["lib"]')
    assert main(["gate", f"--run={matrix}", *flags]) == 2
    assert words in capsys.readouterr().err


def raised(kind, message, started=False, stderr=""):
    error = Raised([(kind, message)], [kind], "", [], 0, [])
    return Trace(Answer(error=error), inputs=[Input("x", "/bin/sh", True)] * started, stderr=stderr)


def died(stderr, stack=""):
    return Trace(ended=True, status=-signal.SIGSEGV, stderr=stderr, stack=stack)


NOT_LOADED = "{}: cannot open shared object file: No such file or directory".format


@pytest.mark.parametrize(
    ("trace", "words"),
    [
        (died("qemu-aarch64: QEMU internal SIGSEGV {code=MAPERR}\n", "a stack"), "crashed"),
        (raised("OSError", "[Errno 38] Function not implemented"), "system call"),
        (raised("ImportError", NOT_LOADED("libc.so.6")), "not for Arm"),
        (raised("OSError", NOT_LOADED(os.__file__)), "not for Arm"),
        (raised("OSError", NOT_LOADED("./built.so"), started=True), "not for Arm"),
        (raised("CalledProcessError", "Command '['gcc', 'a.c']' failed", True), "compiler"),
        (raised("RuntimeError", "no build", True, "cc1: error: bad value"), "compiler"),
        (raised("FileNotFoundError", "No such file: 'aarch64-linux-gnu-gcc'"), "compiler"),
        (raised("CalledProcessError", "returned non-zero exit status 126.", True), "Arm program"),
        (Trace(ended=True, status=126, stderr="sh: ruff: Exec format error"), "Arm program"),
    ],
)
def test_the_emulators_limits_are_recognised(trace, words):
    read_emulated(trace, InstalledPackages())
    assert words in trace.emulator_fault


@pytest.mark.parametrize(
    "trace",
    [
        died("qemu: uncaught target signal 11 (Segmentation fault) - core dumped\n"),
        died("", stack="Fatal Python error: Segmentation fault"),
        raised("ImportError", NOT_LOADED("libforgotten-1a2b.so.1")),
        raised("ImportError", "this was built with another gcc"),
        raised("RuntimeError", "check failed at type.cc:12", started=True),
        raised("ModuleNotFoundError", "No module named 'ninja'", started=True),
    ],
)
def test_a_packages_own_failure_stays_one(trace):
    read_emulated(trace, InstalledPackages())
    assert (trace.emulator_fault, trace.stderr) == ("", "")
