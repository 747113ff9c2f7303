"""The steps that a probe can ask for, and the account of an exception."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from smokegrid.engine.probing.agent import watcher

others: "list[str]" = []  # of ``import_each``: every module that failed
_reported: "set[str]" = set()  # by ``attempt``


def imports(specs: "list[str]") -> None:
    """Import each ``module`` or ``module:attribute``."""
    for spec in specs:
        module, _, attribute = spec.partition(":")
        names = attribute.split(".") if attribute else []
        __import__(module, fromlist=names[:1])
        found = sys.modules.get(module)
        for name in names:
            found = getattr(found, name)


def attempt(spec: str) -> str:
    """Import a spec, and list the modules that are new. The interpreter outlives a failure."""
    module, _, attribute = spec.partition(":")
    names = attribute.split(".") if attribute else []
    __import__(module, fromlist=names[:1])
    found = sys.modules.get(module)
    for name in names:
        if found is not None and found is sys.modules.get(module):
            __import__(module, fromlist=[name])  # it may be a submodule
        elif not issubclass(type(found), (type, type(sys))):  # isinstance would wake a proxy
            break  # an object's attributes depend on what the program has done with it
        module = f"{module}.{name}"
        if module in sys.modules:
            found = getattr(found, name, sys.modules[module])
        else:
            found = getattr(found, name)
    new = [name for name in list(sys.modules) if name not in _reported]
    _reported.update(new)
    return " ".join(map(str, new))


def import_each(modules: "list[str]") -> None:
    """Try every module, and then raise the first error."""
    first = None
    for module in modules:
        try:
            __import__(module)
        except BaseException as error:
            if first is None:
                first = error
            others.append(f"{module}: {type(error).__name__}: {watcher.text_of(error)[:300]}")
            _forget(error)
    if first is not None:
        raise first


def run(source: str) -> None:
    """Run statements as the main module."""
    exec(_compile(source, "<probe>"), sys.modules["__main__"].__dict__)


def call(where: str, function: str, arguments: str) -> str:
    """Call a function of a file or of a module. The arguments and the value are JSON."""
    found: Any
    if where.endswith(".py"):
        found = _load_file(where)
    else:
        __import__(where)
        found = sys.modules[where]
    for name in function.split("."):
        found = getattr(found, name)

    import json

    positional, named = json.loads(arguments)
    value = found(*positional, **named)
    if hasattr(type(value), "__await__") or type(value).__name__.endswith("generator"):
        raise TypeError(f"{function} returned a {type(value).__name__}, so its body did not run")
    return json.dumps(value)


def command(line: str, folder: str, stand_ins: str, pytest_options: str) -> None:
    """Become a shell that runs ``line``."""
    own, _, others = os.environ["PATH"].partition(os.pathsep)
    os.environ["PATH"] = os.pathsep.join([own, stand_ins, others])
    os.environ["PYTEST_ADDOPTS"] = f"{pytest_options} {os.environ.get('PYTEST_ADDOPTS', '')}"
    os.chdir(folder)
    os.execv("/bin/sh", ["sh", "-c", line])


def describe(error: BaseException) -> "dict[str, Any]":
    """An exception as plain data: the fields of ``Raised``."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and len(chain) < 50 and not any(link is seen for seen in chain):
        chain.append(link)
        _forget(link)
        link = link.__cause__ if link.__cause__ is not None else link.__context__
    frames, lookup = watcher.frames_of(error), ""
    is_absent = any(isinstance(link, ModuleNotFoundError) for link in chain)
    if isinstance(error, (AttributeError, ImportError)) and not is_absent:
        kept, lookup = _refused_lookup(error)
        frames = frames[:kept]
    return {
        "chain": [(type(link).__name__, watcher.text_of(link)) for link in chain],
        "families": [kind.__name__ for link in chain for kind in type(link).__mro__],
        "traceback": _traceback(error),
        "frames": frames,
        "errno": error.errno if isinstance(error, OSError) and type(error.errno) is int else 0,
        "others": others,
        "classes": _classes_lacking(error),
        "lookup": lookup,
        "earlier_frames": [watcher.frames_of(link) for link in chain[1:]],
    }


def _refused_lookup(error: BaseException) -> "tuple[int | None, str]":
    """How many frames come before a ``__getattr__`` that refused a name, if one did.

    The last of them asked for the name. If it is a module's function, ``module:name`` follows.
    """
    modules: dict[Any, list[str]] = {}  # by the code of their function, which several may share
    for name, module in list(sys.modules.items()):
        function = vars(module).get("__getattr__") if type(module) is type(sys) else None
        if type(function) is type(describe):
            modules.setdefault(function.__code__, []).append(name)

    kept, lookup, place, link = None, "", 0, error.__traceback__
    while link:
        code = link.tb_frame.f_code
        if code.co_name == "<module>":  # the lookup imported a module, and that is what failed
            kept, lookup = None, ""
        elif (
            kept is None and code.co_argcount and (code in modules or code.co_name == "__getattr__")
        ):
            asked = str(link.tb_frame.f_locals.get(code.co_varnames[code.co_argcount - 1]))
            if getattr(error, "name", None) in (None, asked):
                kept, names = place, modules.get(code, [])
                named = [name for name in names if name in watcher.text_of(error)]
                lookup = f"{max(named or names, key=len)}:{asked}" if names else ""
        place += not code.co_filename.startswith("<frozen importlib")
        link = link.tb_next
    return kept, lookup


def _classes_lacking(error: BaseException) -> "list[tuple[str, str]]":
    """The class of which an attribute was asked in vain, and its bases."""
    if not isinstance(error, AttributeError):
        return []
    holder = getattr(error, "obj", None)
    if holder is None:  # before Python 3.10, only the message names it
        name = watcher.text_of(error).partition("'")[2].partition("'")[0]
        classes: list[type] = [object]
        for known in classes:
            subclasses: list[type] = type.__subclasses__(known)
            classes += [kind for kind in subclasses if kind.__base__ is known]
        named = [kind for kind in classes if kind.__name__ == name]
        holder = named[0] if len(named) == 1 else None
    kind = holder if isinstance(holder, type) else type(holder)
    return [(str(getattr(base, "__module__", "")), base.__name__) for base in kind.__mro__]


def _compile(source: "str | bytes", filename: str) -> "Any":
    """Compile a probe's own code, which keeps its asserts under PYTHONOPTIMIZE."""
    return compile(source, filename, "exec", dont_inherit=True, optimize=0)


def _load_file(path: str) -> "Any":
    """Run a file as a module. Not by its loader, which would leave bytecode beside it."""
    name = "probe_" + os.path.basename(path)[:-3].replace(".", "_")
    spec = sys.modules["_frozen_importlib_external"].spec_from_file_location(name, path)
    module = sys.modules[name] = sys.modules["_frozen_importlib"].module_from_spec(spec)
    exec(_compile(spec.loader.get_data(path), path), module.__dict__)
    return module


def _traceback(error: BaseException) -> str:
    try:
        import traceback

        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    except BaseException:  # the package broke the standard library
        return ""
    return text if len(text) < 400_000 else text[:100_000] + text[-300_000:]


def _forget(error: BaseException) -> None:
    """Mark an error as reported, and so as not swallowed."""
    record = watcher.record_of(error)
    if record:
        record["ignore"] = True
