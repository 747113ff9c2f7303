"""Calls in the program: their arguments, and the functions that have a meaning of their own."""

import ast
import re
from dataclasses import replace

from smokegrid.static.doubts import Doubt
from smokegrid.static.source.context import FileContext
from smokegrid.static.source.guards import forgiving_call
from smokegrid.static.source.values import (
    DictValue,
    Reference,
    SequenceValue,
    StringValue,
    SuperProxy,
    UserClass,
    UserFunction,
    UserInstance,
    Value,
    Values,
    flatten,
    join,
    keys_of,
    only,
)
from smokegrid.static.syntax import flag_of, keyword_of, last_name, string_of
from smokegrid.static.uses import CallArguments, Guard

ArgumentValues = dict[ast.expr, Values]
"""What each argument of a call stands for."""

_DOTTED_TARGET = re.compile(r"\w+(\.\w+)*(:\w+(\.\w+)*)?")
_MODULE_IMPORTERS = {"import_module", "__import__", "find_spec", "importorskip"}
_PATCHERS = {"patch", "patch.object", "patch.multiple", "patch.dict", "setattr", "delattr"}
_PATCH_OPTIONS = {"target", "spec", "create", "spec_set", "autospec", "new_callable"}
_LOADER_NAME = re.compile(
    r"(^|_)imports?(_|$)|^locate$"
    r"|(^|_)(load|resolve|get)_(class|cls|obj|object|module|symbol|callable|name|method)(_|$)"
)
_FORGIVING_NAME = re.compile(
    r"(^|_)(safe|try|maybe|optional|can|is|has)_|^find_spec$|^importorskip$"
)


def read_call(
    context: FileContext, node: ast.Call, callees: Values, given: ArgumentValues
) -> Values:
    """Record the uses that a call makes, and return what it gives."""
    arguments = _count_arguments(node.args, node.keywords, given)
    _track_dictionary(context, node, given, arguments)
    results = record_call(context, callees, arguments, node.lineno)
    if context.in_package(callees):
        return results

    function = _full_name(node, callees)
    if function == "functools.partial" and node.args:
        partial = _count_arguments(node.args[1:], node.keywords, given)
        partial = replace(partial, more_positional=True, more_keywords=True)
        record_call(context, given[node.args[0]], partial, node.lineno)
    if isinstance(node.func, ast.Name) and context.scope.find(node.func.id) is None:
        results += _read_builtin(context, node, given, arguments)
    return _CallByName(context, function, node, given).read() or results


def record_call(
    context: FileContext, callees: Values, arguments: CallArguments, line: int
) -> Values:
    """Record a call of each callee, and return what it gives."""
    results: list[Values] = []
    for callee in callees:
        match callee:
            case Reference():
                context.record("call", (callee,), line, arguments)
                results.append((callee.called(),))
            case UserClass():
                context.record("call", _inherited_constructor(callee), line, arguments)
                results.append((UserInstance(callee),))
            case UserFunction():
                results.append(callee.returns)
    return join(results)


def feature_check(context: FileContext, node: ast.Call) -> Guard | None:
    """The guard that a call such as ``hasattr(package, "name")`` gives as a condition."""
    if not node.args:
        return None
    name = last_name(node)
    if name == "find_spec":
        root, dot, _ = (string_of(node.args[0]) or "").partition(".")
        if not dot or root not in context.program.roots:
            return None
    elif name in ("hasattr", "signature") or (name == "getattr" and len(node.args) == 3):
        inspected = context.in_package(context.peek(node.args[0]))
        if not inspected:
            return None
        root = inspected[0].path[0]
    else:
        return None
    tested = string_of(node.args[1]) if len(node.args) > 1 else None
    return Guard(Doubt("feature-check", name), tested=tested or "", about=root)


def _full_name(node: ast.Call, callees: Values) -> str:
    """The dotted name of the function as it was imported or, failing that, as it is written."""
    for reference in only(Reference, callees):
        return ".".join(reference.path)
    if isinstance(node.func, ast.Attribute):
        return f"{last_name(node.func.value)}.{node.func.attr}"
    return last_name(node.func)


def _inherited_constructor(cls: UserClass) -> Values:
    """The imported base whose constructor one of the program's classes has inherited."""
    for base in cls.ancestry():
        if isinstance(base, Reference):
            return (base.as_guess(),)
        if base.generated_init or "__init__" in base.members or "__new__" in base.members:
            break
    return ()


def _count_arguments(
    args: list[ast.expr], keywords: list[ast.keyword], given: ArgumentValues
) -> CallArguments:
    positional = 0
    more_positional = False
    for node in args:
        values = given[node]
        if not isinstance(node, ast.Starred):
            positional += 1
        elif len(values) == 1 and isinstance(values[0], SequenceValue):
            positional += len(values[0].items)
        else:
            more_positional = True
            break

    names = [keyword.arg for keyword in keywords if keyword.arg]
    more_keywords = False
    for keyword in keywords:
        if keyword.arg is None:
            names += keys_of(given[keyword.value])
            more_keywords |= not _all_keys_known(only(DictValue, given[keyword.value]))
    return CallArguments(positional, tuple(dict.fromkeys(names)), more_positional, more_keywords)


def _all_keys_known(dictionaries: list[DictValue]) -> bool:
    return len(set(dictionaries)) == 1 and not dictionaries[0].more_keys


def _track_dictionary(
    context: FileContext, node: ast.Call, given: ArgumentValues, arguments: CallArguments
) -> None:
    """Follow the methods that change a dictionary's keys."""
    match node.func:
        case ast.Attribute(value=dictionary, attr="pop" | "popitem" | "clear"):
            context.forget_keys(dictionary)
        case ast.Attribute(value=dictionary, attr="update"):
            keys = []
            for argument in node.args:
                keys += keys_of(given[argument])
            context.add_keys(dictionary, [*keys, *arguments.keywords])


def _read_builtin(
    context: FileContext, node: ast.Call, given: ArgumentValues, arguments: CallArguments
) -> Values:
    match last_name(node), node.args:
        case "super", _ if context.scope.owner:
            return (SuperProxy(context.scope.owner),)
        case "dict", []:
            return (DictValue(arguments.keywords, arguments.more_keywords),)
        case "isinstance" | "issubclass", [_, classes]:
            context.record("class", flatten(given[classes]), node.lineno)
            if isinstance(classes, ast.BinOp):
                context.record("class", _classes_in_union(context, classes), node.lineno)
        case ("getattr" | "hasattr") as function, [holder, name, *default]:
            found = join(context.attribute(given[holder], text) for text in _texts(given[name]))
            guards = [forgiving_call(function)] if default or function == "hasattr" else []
            with context.within(*guards):
                found = context.record("read", found, node.lineno)
            if function == "getattr":
                return found
    return ()


def _classes_in_union(context: FileContext, node: ast.expr) -> Values:
    """The package's classes in ``A | B``, whose names have been recorded already."""
    if isinstance(node, ast.BinOp):
        return join([_classes_in_union(context, node.left), _classes_in_union(context, node.right)])
    return tuple(reference.checked() for reference in context.in_package(context.peek(node)))


def _texts(values: Values) -> list[str]:
    return [string.text for string in only(StringValue, values)]


class _CallByName:
    """A call that may name its target in a string, as ``patch("a.b")`` and ``import_module`` do."""

    def __init__(
        self, context: FileContext, function: str, node: ast.Call, given: ArgumentValues
    ) -> None:
        self._context = context
        self._node = node
        self._given = given
        *outer, self._name = function.split(".")
        if outer[-1:] == ["patch"]:
            self._name = f"patch.{self._name}"

    def read(self) -> Values:
        """Record the uses of what the call names, and return what it loads."""
        if self._name in _PATCHERS:
            self._read_patch()
        elif self._name in _MODULE_IMPORTERS or _LOADER_NAME.search(self._name.lower()):
            return self._read_load()
        return ()

    def _read_load(self) -> Values:
        loaded = self._record_imports()
        if self._name == "find_spec" or not loaded:
            return ()
        if self._name == "__import__" and len(self._given) == 1:
            return tuple(Reference(module.path[:1], checked_steps=1) for module in loaded)
        if self._name.startswith("safe_import"):  # by custom: whether it worked, and the object
            return (*loaded, SequenceValue(((), tuple(loaded))))
        return tuple(loaded)

    def _read_patch(self) -> None:
        holders, attributes = self._target_and_attributes()
        named = self._record_imports()
        if self._name == "patch.multiple":
            if only(StringValue, holders):
                holders = tuple(named)
            attributes = []
            for keyword in self._node.keywords:
                if keyword.arg not in _PATCH_OPTIONS:
                    attributes.append(keyword.arg or "")
        replaced: list[Value] = []
        for holder in self._context.in_package(holders):
            replaced += map(holder.then, filter(None, attributes))
        # Unlike the patchers, the builtin setattr does not need the attribute to exist.
        is_builtin = isinstance(self._node.func, ast.Name) and self._name == "setattr"
        with self._context.within(*self._guards()):
            self._context.record("write" if is_builtin else "read", replaced, self._node.lineno)

    def _record_imports(self) -> list[Reference]:
        """Record what the strings name, and return those that are the package's."""
        context = self._context
        target, attributes = self._target_and_attributes()
        found = []
        for string in only(StringValue, target):
            line = string.line if string.file == context.file.name else self._node.lineno
            references = []
            for attribute in attributes or [""]:
                if reference := self._reference(string.text, attribute):
                    references.append(reference)
            context.record("import", references, line)
            for reference in context.in_package(references):
                found.append(replace(reference.checked(), guards=()))
        return found

    def _target_and_attributes(self) -> tuple[Values, list[str]]:
        """The target, and the strings that may name an attribute of it."""
        nodes = list(self._given)
        target = keyword_of(self._node, "target")
        if target and self._name in _PATCHERS:
            nodes.remove(target)
            nodes.insert(0, target)
        if not nodes:
            return (), []
        if len(nodes) == 1 or not self._takes_second_name():
            return self._given[nodes[0]], []
        return self._given[nodes[0]], _texts(self._given[nodes[1]])

    def _takes_second_name(self) -> bool:
        if self._name in ("patch.object", "delattr", "import_module"):
            return True
        if self._name in _PATCHERS:
            # monkeypatch.setattr("a.b", value) has one argument fewer than setattr(a, "b", value).
            return self._name != "patch" and len(self._node.args) == 3
        return self._name not in _MODULE_IMPORTERS

    def _reference(self, target: str, second: str) -> Reference | None:
        if self._name == "import_module":
            target, second = _absolute_module(target, second), ""
        if not _DOTTED_TARGET.fullmatch(target):
            return None
        module, colon, attribute = target.partition(":")
        path = tuple(module.split("."))
        module_steps = len(path) if colon or self._name in _MODULE_IMPORTERS else 1
        reference = Reference(path, module_steps, guards=self._guards())
        steps = attribute.split(".") if colon else [second]
        if all(map(str.isidentifier, steps)):
            return reference.then(*steps)
        return reference

    def _guards(self) -> tuple[Guard, ...]:
        if self._name in _PATCHERS:
            node = self._node
            forgiving = flag_of(node, "create", False) or not flag_of(node, "raising", True)
        else:
            forgiving = bool(_FORGIVING_NAME.search(self._name))
        return (forgiving_call(self._name),) if forgiving else ()


def _absolute_module(name: str, package: str) -> str:
    level = len(name) - len(name.lstrip("."))
    if not level or not package:
        return name
    return f"{package.rsplit('.', level - 1)[0]}.{name[level:]}".rstrip(".")
