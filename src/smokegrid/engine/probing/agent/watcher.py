"""Notices every failed import, so that one which a package catches can still be reported.

This file is compiled under importlib's own file name, which keeps its frames out of the way of
``warnings.warn(stacklevel=...)`` and of tracebacks.
"""

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST = 2000
failures: "list[dict[str, Any]]" = []
_machinery = sys.modules["_frozen_importlib"]
_import, _gcd_import = builtins.__import__, _machinery._gcd_import


def install() -> None:
    builtins.__import__ = __import__
    _machinery.__dict__["_gcd_import"] = import_by_name


def __import__(
    name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
) -> "Any":
    try:
        module = _import(name, globals, locals, fromlist, level)
    except Exception as error:
        _saw(error, name, globals.get("__package__") if level and globals else None, level)
        raise
    if fromlist and type(module) is type(sys) and type(fromlist) is tuple:
        names = module.__dict__
        for wanted in fromlist:
            if wanted not in names and wanted != "*" and globals and not hasattr(module, wanted):
                _saw_missing_name(names.get("__name__"), wanted)
    return module


def import_by_name(name: str, package: "Any" = None, level: int = 0) -> "Any":
    try:
        return _gcd_import(name, package, level)
    except Exception as error:
        _saw(error, name, package, level)
        raise


def record_of(error: BaseException) -> "dict[str, Any] | None":
    number = error.__dict__.get("_smokegrid")
    if number is not None:
        return failures[int(number)]
    last = failures[-1] if failures else {}
    if last.get("expected") and text_of(error).startswith(last["expected"]):
        error.__dict__["_smokegrid"] = len(failures) - 1
        return last
    return None


def text_of(error: BaseException) -> str:
    try:
        return str(error)[:100_000]
    except BaseException:
        return "<the message cannot be printed>"


def frames_of(error: BaseException) -> "list[tuple[str, int]]":
    frames, link = [], error.__traceback__
    while link:
        frames.append((link.tb_frame.f_code.co_filename, link.tb_lineno or 0))
        link = link.tb_next
    return [frame for frame in frames if not frame[0].startswith("<frozen importlib")]


def _saw(error: Exception, name: str, package: "str | None", level: int) -> None:
    if len(failures) >= MOST or not isinstance(name, str):
        return
    if level and package:
        name = ".".join(filter(None, (package.rsplit(".", level - 1)[0], name)))
    record = record_of(error)
    if record is None:
        frames = frames_of(error)
        record = {
            "type": type(error).__name__,
            "message": text_of(error)[:2000],
            # The import system looked for the module and found none.
            "absent": type(error) is ModuleNotFoundError and not frames,
            "frames": [_caller(), *frames[-5:]],
            "modules": [],
        }
        # "import module.Class" can never work, whatever the versions.
        parent, _, last = name.rpartition(".")
        record["ignore"] = record["absent"] and last in getattr(
            sys.modules.get(parent), "__dict__", ()
        )
        error.__dict__["_smokegrid"] = len(failures)
        failures.append(record)
    record["modules"].append(name)
    record["catcher"] = _caller()


def _saw_missing_name(module: object, name: str) -> None:
    """The interpreter is about to raise this, after the import function has returned."""
    if len(failures) < MOST and isinstance(module, str) and f"{module}.{name}" not in sys.modules:
        failures.append(
            {
                "type": "ImportError",
                "message": f"cannot import name {name!r} from {module!r}",
                "expected": f"cannot import name {name!r} from",
                "absent": False,
                "frames": [_caller()],
                "modules": [module],
                "catcher": _caller(),
            }
        )


def _caller() -> "tuple[str, int]":
    frame = sys._getframe()
    while frame.f_back and (
        frame.f_code.co_filename.startswith("<frozen importlib")
        or frame.f_globals.get("__name__") == "importlib"
    ):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno or 0
