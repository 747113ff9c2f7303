"""Each case is one release of the package ``odd``, and all are probed in one run."""

import json

import psutil
import pytest
from support.cells import outcomes

SLEEPER = "[sys.executable, '-c', 'import time; time.sleep(600)', 'left-by-' + {mark!r}]"
CASES = {
    "abort": ("os.write(2, b'bad state 7\\n'); os.abort()", "crash", "SIGABRT", "bad state 7"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crash", "SIGSEGV", "odd/__init__.py"),
    "exit at once": ("os._exit(0)", "crash", "exit status 0"),
    "abort at exit": ("import atexit; atexit.register(os.abort)", "crash", "SIGABRT at inter"),
    "bad status at exit": ("import atexit; atexit.register(os._exit, 3)", "crash", "status 3"),
    "abort at exit, but not in a fork": (
        "import atexit; p = os.getpid(); atexit.register(lambda: os.getpid() == p and os.abort())",
        "crash",
        "SIGABRT",
    ),
    "kill its group": ("os.killpg(0, signal.SIGKILL)", "crash", "SIGKILL"),
    "kill its parent": ("os.kill(os.getppid(), signal.SIGKILL); time.sleep(60)", "crash", "killed"),
    "become another program": ("os.execv('/bin/true', ['true'])", "crash", "no result"),
    "leave the import to a fork": ("os.fork() and (os.wait(), os._exit(0))", "crash", "no result"),
    "SystemExit(0)": ("raise SystemExit(0)", "fail", "SystemExit: 0"),
    "KeyboardInterrupt": ("raise KeyboardInterrupt", "fail", "KeyboardInterrupt"),
    "BaseException": ("raise GeneratorExit('so')", "fail", "GeneratorExit: so"),
    "input": ("input('name?')", "fail", "EOFError"),
    "read stdin": ("sys.stdin.read()", "fail", "EOFError"),
    "undeclared packaging": ("import packaging", "fail", "No module named 'packaging'"),
    "undeclared pytest": ("import pytest", "fail", "No module named 'pytest'"),
    "the harness": ("import smokegrid", "fail", "No module named 'smokegrid'"),
    "the agent's own files": ("import steps", "fail", "No module named 'steps'"),
    "chain": (
        "try:\n    {}['inner']\nexcept KeyError as e:\n    raise ValueError('outer') from e",
        *("fail", "KeyError: 'inner'", "ValueError: outer"),
    ),
    "hidden chain": (
        "try:\n    1 / 0\nexcept Exception:\n    raise ValueError('outer') from None",
        *("fail", "ZeroDivisionError", "ValueError: outer"),
    ),
    "forged result": (
        """print('{"outcome": "pass"}\\nPASSED'); raise ValueError('real')""",
        *("fail", "ValueError: real"),
    ),
    "not UTF-8": (
        "os.write(1, b'\\xff\\xfe'); os.write(2, b'\\x80'); raise ValueError('real \\udc80')",
        *("fail", "ValueError: real"),
    ),
    "unprintable error": (
        "class Odd(Exception):\n    def __str__(self): raise TypeError\nraise Odd",
        *("fail", "Odd"),
    ),
    "huge error": ("raise ValueError('x' * 20_000_000)", "fail", "ValueError: xxx"),
    "recursion": ("def f(): f()\nf()", "fail", "RecursionError"),
    "syntax error": ("def (", "fail", "SyntaxError"),
    "break the library, then raise": (
        "import builtins; sys.modules['traceback'] = builtins.open = None; raise OSError('real')",
        *("fail", "OSError: real"),
    ),
    "namespace": ({"odd/data.txt": ""}, "fail", "has no attribute 'thing'"),
    "hang": ("time.sleep(600)", "timeout", 'odd/__init__.py", line 3'),
    "ignore SIGTERM": (
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: time.sleep(1)",
        *("timeout", 'odd/__init__.py", line 4'),
    ),
    "stop itself": ("os.kill(os.getpid(), signal.SIGSTOP); time.sleep(600)", "timeout", "line 3"),
    "never exit": (
        "import threading\ndef stuck(): time.sleep(600)\nthreading.Thread(target=stuck).start()",
        *("timeout", "did not exit", "in stuck"),
    ),
    "print 50 MB": ("for _ in range(50): print('x' * 10**6)", "pass"),
    "close descriptors": ("os.closerange(0, 1024)", "pass"),
    "close stdout": ("print('x'); os.close(1); sys.stderr.close()", "pass"),
    "change directory": ("os.chdir('/')", "pass"),
    "empty its temp folder": ("import shutil; shutil.rmtree(os.environ['TMPDIR'])", "pass"),
    "leave a child": (f"subprocess.Popen({SLEEPER})", "pass"),
    "leave a daemon": (f"subprocess.Popen({SLEEPER}, start_new_session=True)", "pass"),
    "warn": ("import warnings; warnings.warn('old', DeprecationWarning)", "pass"),
    "parse arguments": ("import argparse; argparse.ArgumentParser().parse_args()", "pass"),
    "daemon thread": (
        "import threading; threading.Thread(target=time.sleep, args=(600,), daemon=True).start()",
        "pass",
    ),
    "replace its module": ("sys.modules[__name__] = type('M', (), {'thing': 1})()", "pass"),
}


@pytest.fixture(scope="module")
def run(shared_lab):
    lab, mark = shared_lab, shared_lab.root.parent.name
    for number, (code, *_) in enumerate(CASES.values()):
        if isinstance(code, str):
            code = code.replace("{mark!r}", repr(mark))
            code = f"import os, signal, subprocess, sys, time\nthing = 1\n{code}"
        lab.wheel("odd", str(number), code)
    lab.wheel("fine")
    lab.matrix(f"""
        requires = "fine"
        imports = ["odd:thing", "fine"]
        timeout = 6
        [axes]
        odd = {json.dumps(list(map(str, range(len(CASES)))))}
        [checks]
        again = "import odd; odd.thing"
    """)
    return dict(zip(CASES, lab.run("matrix.toml", "--jobs=6"), strict=True)), mark


@pytest.mark.parametrize("case", CASES)
def test_verdict_and_evidence(run, case):
    cell, (_, verdict, *words) = run[0][case], CASES[case]
    assert cell["verdict"] == verdict
    assert outcomes(cell) == {"odd:thing": verdict, "fine": "pass", "again": verdict}
    for word in words:
        assert word in cell["probes"][0]["error"]
    assert bool(cell["reason"]) == (verdict != "pass")
    assert "\n" not in cell["reason"]
    assert len(json.dumps(cell)) < 30_000


def test_no_process_is_left(run):
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not [command for command in commands if f"left-by-{run[1]}" in command]


def test_no_local_path_is_published(run, shared_lab):
    text = json.dumps(run[0])
    assert str(shared_lab.root.parent) not in text
    assert "/tmp/" not in text
