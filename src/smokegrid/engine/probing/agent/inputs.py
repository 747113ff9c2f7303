"""Notes what a process takes from outside its environment, so that its result can be cached.

Each use is one record: a letter for its kind, 1 or 0 for whether the path existed, the path, and
a NUL. The kinds are r (read or loaded), x (run), l (listed), s (only looked at), and n for what
cannot be followed: the network, or another Python process.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_EVENTS = {
    "open": "r",
    "subprocess.Popen": "x",
    "os.system": "x",
    "os.exec": "x",
    "os.posix_spawn": "x",
    "sqlite3.connect": "r",
    "ctypes.dlopen": "r",
    "os.listdir": "l",
    "os.scandir": "l",
    "socket.connect": "n",
    "socket.sendto": "n",
    "socket.gethostbyname": "n",
    "socket.getaddrinfo": "n",
}
_SEPARATORS = str.maketrans(dict.fromkeys("'\"=;()<>|&", " "))
_stat, _open, _read, _close = os.stat, os.open, os.read, os.close
_seen: "set[tuple[str, str]]" = set()
_ignored: "tuple[str, ...]" = ()
_loaded_an_extension = False
_report: "Callable[[bytes], object]"
_counts: "Callable[[str], bool]"


class _Watched:
    """Stands in for a function of the os module that raises no audit event.

    It is no plain function, which would become a method where a class holds it.
    """

    def __init__(self, function: "Any") -> None:
        self.__wrapped__, self.__name__, self.__module__ = function, function.__name__, "os"

    def __call__(self, path: "Any", *arguments: "Any", **options: "Any") -> "Any":
        if options.get("dir_fd") is None:
            note("s", path)
        return self.__wrapped__(path, *arguments, **options)

    def __reduce__(self) -> str:
        return str(self.__name__)


def watch(
    report: "Callable[[bytes], object]", scratch: str, counts: "Callable[[str], bool]" = bool
) -> None:
    """From now on, ``report`` each use of something outside that ``counts``, given its kind."""
    global _report, _ignored, _counts
    _counts = counts
    library = os.path.dirname(os.__file__)
    own = (scratch, library, os.path.dirname(sys.executable), f"{sys.prefix}/lib")
    _report, _ignored = report, tuple(f"{path}/" for path in (*own, "/proc", "/sys", "/dev"))
    sys.addaudithook(_on_event)
    for name in ("stat", "lstat", "readlink", "access"):
        function = os.__dict__[name]
        os.__dict__[name] = watched = _Watched(function)
        for title, members in os.__dict__.items():
            if title.startswith("supports_") and type(members) is set and function in members:
                members.add(watched)


def note(kind: str, target: "Any") -> None:
    """Report one use, unless it is inside or was reported before. It never raises."""
    try:
        path = os.fsdecode(target)
        if path.startswith(_ignored):
            return
        path = os.path.abspath(path)
        if (kind, path) not in _seen and not f"{path}/".startswith(_ignored) and _counts(kind):
            _seen.add((kind, path))
            _report(os.fsencode(f"{kind}{int(_exists(path))}{path}\0"))
    except Exception:  # a descriptor in place of a path, or a working folder that is gone
        return


def note_search_path() -> None:
    """Report the folders in which imports look. The import system passes over an absent one."""
    for folder in sys.path:
        note("l", folder)


def note_libraries() -> None:
    """Report the native libraries that are loaded. Only Linux says which they are."""
    try:
        file, text = _open("/proc/self/maps", os.O_RDONLY), b""
        while block := _read(file, 2**20):
            text += block
        _close(file)
    except OSError:
        return
    for path in {line[line.find(b"/") :] for line in text.split(b"\n") if b".so" in line}:
        note("r", path)


def _on_event(event: str, arguments: "tuple[Any, ...]") -> None:
    global _loaded_an_extension
    if event == "import":
        if _loaded_an_extension:  # note its libraries now, in case the process goes on to crash
            note_libraries()
        _loaded_an_extension = arguments[1] is not None
    if event not in _EVENTS:
        return
    kind = _EVENTS[event]
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return  # nothing that was there before is read
    if event == "ctypes.dlopen" and "/" not in str(arguments[0]):
        return  # the linker's folders are part of every result's key
    if kind == "n":
        note("n", "/")
    elif event == "os.system":
        _note_command("/bin/sh", arguments, None)
    elif kind == "x":
        folder = arguments[2] if event == "subprocess.Popen" else None
        _note_command(arguments[0], arguments[1], folder)
    else:
        note(kind, "." if arguments[0] is None else arguments[0])


def _note_command(program: "Any", words: "Any", folder: "Any") -> None:
    """Note a program and the paths that it is given, since its own reading cannot be seen."""
    try:
        folder = os.fsdecode(folder or "")
        _note_program(os.fsdecode(program), folder)
        for word in map(os.fsdecode, words):
            for part in {
                word,
                *word.translate(_SEPARATORS).split(),
            }:  # it may be a line for a shell
                if part.startswith("/") or folder:
                    note("r", os.path.join(folder, part))
                if part in ("python", "python3", sys.executable) or "://" in part:
                    note("n", "/")
    except TypeError:  # the call itself is about to be refused
        return


def _note_program(program: str, folder: str) -> None:
    places = [folder] if "/" in program else os.environ.get("PATH", "").split(os.pathsep)
    for place in places:
        path = os.path.join(place, program)
        if os.path.dirname(path) == os.path.dirname(sys.executable) and _exists(path):
            note("n", "/")
        if "/" in program or _exists(path):
            note("x", path)
            return


def _exists(path: str) -> bool:
    try:
        _stat(path)
    except OSError:
        return False
    return True
