"""The work that a probe can ask for, and the account of an exception."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from smokegrid.probing.agent import watcher

opened: "set[str]" = set()
folder = ""  # of the job
others: "list[str]" = []  # of ``each``: the modules that failed after the first


def imports(specs: "list[str]") -> None:
    for spec in specs:
        module, _, attribute = spec.partition(":")
        __import__(module, fromlist=attribute.split(".")[:1] if attribute else ())
        found = sys.modules.get(module)
        for name in attribute.split(".") if attribute else ():
            found = getattr(found, name)


def already_done(specs: "list[str]") -> bool:
    """Whether ``imports`` would run no code at all."""
    return all(
        type(sys.modules.get(module)) is type(sys)
        and (not attribute or attribute in sys.modules[module].__dict__)
        for module, _, attribute in (spec.partition(":") for spec in specs)
    )


def each(modules: "list[str]") -> None:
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
    sys.addaudithook(_note_file)
    exec(compile(source, "<probe>", "exec", dont_inherit=True), sys.modules["__main__"].__dict__)


def call(where: str, function: str, arguments: str) -> str:
    sys.addaudithook(_note_file)
    found: Any
    if where.endswith(".py"):
        name = "probe_" + os.path.basename(where)[:-3].replace(".", "_")
        external = sys.modules["_frozen_importlib_external"]
        spec = external.spec_from_file_location(name, where)
        found = sys.modules[name] = sys.modules["_frozen_importlib"].module_from_spec(spec)
        # Not by the loader, which would leave bytecode in the user's folder.
        source = spec.loader.get_data(where)
        exec(compile(source, where, "exec", dont_inherit=True), found.__dict__)
    else:
        __import__(where)
        found = sys.modules[where]
    for name in function.split("."):
        found = getattr(found, name)
    import json

    positional, named = json.loads(arguments)
    value = found(*positional, **named)
    if hasattr(type(value), "__await__") or type(value).__name__ == "generator":
        raise TypeError(f"{function} returned a {type(value).__name__}, so its body did not run")
    return json.dumps(value)


def describe(error: BaseException) -> "dict[str, Any]":
    record = watcher.record_of(error)
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and len(chain) < 50 and not any(link is seen for seen in chain):
        chain.append(link)
        _forget(link)
        link = link.__cause__ if link.__cause__ is not None else link.__context__
    text = ""
    try:
        import traceback

        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    except BaseException:
        pass
    return {
        "chain": [(type(link).__name__, watcher.text_of(link)) for link in chain],
        "traceback": text if len(text) < 400_000 else text[:100_000] + text[-300_000:],
        "frames": watcher.frames_of(error),
        "absent": bool(record and record["absent"]),
        "errno": error.errno if isinstance(error, OSError) and type(error.errno) is int else 0,
        "others": others,
    }


def _forget(error: BaseException) -> None:
    """An error that the probe reports was not swallowed."""
    record = watcher.record_of(error)
    if record:
        record["ignore"] = True


def _note_file(event: str, arguments: "tuple[Any, ...]") -> None:
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str):
        file = arguments[0]
        if file not in opened and not file.startswith((sys.prefix + "/lib/", folder)):
            opened.add(file)
            try:  # at once, since the process may yet crash
                log = os.open(folder + "/opened", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
                os.write(log, os.fsencode(os.path.abspath(file)) + b"\0")
                os.close(log)
            except (OSError, ValueError):
                return
