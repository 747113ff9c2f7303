"""Calls in the user's code: their arguments, and the functions that have a meaning of their own."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from smokegrid.static.source.guards import silent
from smokegrid.static.source.strings import Helper, helper_name
from smokegrid.static.source.values import (
    Class,
    Function,
    Instance,
    Items,
    Keys,
    Ref,
    Super,
    Text,
    Value,
    Values,
    join,
)
from smokegrid.static.syntax import last_name, text_of
from smokegrid.static.uses import CALL, Arguments, Guard

if TYPE_CHECKING:
    from smokegrid.static.source.expressions import Expressions

Operands = dict[ast.expr, Values]


def evaluate(reader: "Expressions", node: ast.Call, awaited: bool = False) -> Values:
    callees = reader.value(node.func)
    operands = {part: _operand(reader, part) for part in node.args}
    operands |= {k.value: _operand(reader, k.value, spread=not k.arg) for k in node.keywords}
    arguments = _arguments(node.args, node.keywords, operands)
    if isinstance(node.func, ast.Attribute) and node.func.attr in ("pop", "popitem", "clear"):
        forget_keys(reader, node.func.value)
    if isinstance(node.func, ast.Attribute) and node.func.attr == "update":
        given_keys = [key for part in node.args for key in keys_in(operands[part])]
        add_keys(reader, node.func.value, [*given_keys, *arguments.keywords])
    results = call(reader, callees, replace(arguments, awaited=awaited), node.lineno)
    if reader.ours(callees):
        return results
    imported = next((".".join(ref.path) for ref in callees if isinstance(ref, Ref)), None)
    outer = last_name(node.func.value) if isinstance(node.func, ast.Attribute) else ""
    name = helper_name(imported or f"{outer}.{last_name(node.func)}")
    if imported == "functools.partial" and node.args:
        given = _arguments(node.args[1:], node.keywords, operands)
        partly = replace(given, more_positional=True, more_keywords=True)
        call(reader, operands[node.args[0]], partly, node.lineno)
    if isinstance(node.func, ast.Name) and reader.scope.find(node.func.id) is None:
        results += _builtin(reader, node, [operands[part] for part in node.args], arguments)
    helper = Helper(name, node)
    return (_named_target(reader, helper, operands) if helper.known else ()) or results


def call(reader: "Expressions", callees: Values, arguments: Arguments, line: int) -> Values:
    """Note a call of each callee, and return what it gives."""
    results: list[Values] = []
    for callee in callees:
        match callee:
            case Ref():
                reader.record("call", (callee,), line, arguments=arguments)
                results.append((callee.then(CALL).settled(),))
            case Class():
                reader.record("call", _constructor(callee), line, arguments=arguments)
                results.append((Instance(callee),))
            case Function():
                results.append(callee.returns)
    return join(results)


def _constructor(cls: Class) -> Values:
    """The imported base whose constructor one of the user's classes has inherited."""
    for item in cls.lineage():
        if isinstance(item, Ref):
            return (replace(item, guessed=True),)
        if item.generated_init or {"__init__", "__new__"} & set(item.members):
            break
    return ()


def keys_in(values: Values) -> list[str]:
    return [key for value in values if isinstance(value, Keys) for key in value.keys]


def add_keys(reader: "Expressions", node: ast.expr, keys: list[str]) -> None:
    if isinstance(node, ast.Name) and any(isinstance(v, Keys) for v in reader.peek(node)):
        every = dict.fromkeys([*keys_in(reader.peek(node)), *keys])
        reader.scope.names[node.id] = (Keys(tuple(every), more=True),)


def forget_keys(reader: "Expressions", node: ast.expr) -> None:
    """After keys were taken out of a dictionary, none of them is certain."""
    if isinstance(node, ast.Name) and any(isinstance(v, Keys) for v in reader.peek(node)):
        reader.scope.names[node.id] = ()


def _operand(reader: "Expressions", node: ast.expr, spread: bool = False) -> Values:
    if isinstance(node, ast.Starred):  # a list may have grown since it was made
        values = reader.value(node.value)
        return values if isinstance(node.value, ast.Tuple | ast.List) else ()
    if spread and isinstance(node, ast.Name):  # a dictionary that is not local may have, too
        return reader.scope.names.get(node.id) or reader.value(node)
    values = reader.value(node)
    return () if spread and isinstance(node, ast.Attribute) else values


def _arguments(args: list[ast.expr], keywords: list[ast.keyword], operands: Operands) -> Arguments:
    positional, more_positional, more_keywords = 0, False, False
    for node in args:
        match operands[node] if isinstance(node, ast.Starred) else None:
            case None:
                positional += not more_positional
            case (Items(items=items),) if not more_positional:
                positional += len(items)
            case _:
                more_positional = True
    names = [keyword.arg for keyword in keywords if keyword.arg]
    for keyword in keywords:
        if not keyword.arg:
            known = [value for value in operands[keyword.value] if isinstance(value, Keys)]
            names += [key for value in known for key in value.keys]
            more_keywords |= len({value.keys for value in known}) != 1 or any(v.more for v in known)
    return Arguments(positional, tuple(dict.fromkeys(names)), more_positional, more_keywords)


def _builtin(reader: "Expressions", node: ast.Call, given: list[Values], how: Arguments) -> Values:
    match last_name(node), given:
        case "super", _ if reader.scope.owner:
            return (Super(reader.scope.owner),)
        case "dict", []:
            return (Keys(how.keywords, how.more_keywords),)
        case "isinstance" | "issubclass", [_, classes]:
            reader.record("class", flatten(classes), node.lineno)
            if isinstance(node.args[1], ast.BinOp):
                parts = [x for x in ast.walk(node.args[1]) if isinstance(x, ast.BinOp)]
                sides = [reader.peek(side) for x in parts for side in (x.left, x.right)]
                settled = tuple(ref.settled() for ref in reader.ours(join(sides)))
                reader.record("class", settled, node.lineno)
        case ("getattr" | "hasattr") as name, [holders, names, *default]:
            found = join(reader.attribute(holders, text.text) for text in _texts(names))
            with reader.within(*([silent(f"{name}()")] if default or name == "hasattr" else [])):
                found = reader.record("read", found, node.lineno)
            return found if name == "getattr" else ()
    return ()


def flatten(values: Values) -> Values:
    """The classes in a tuple of classes."""
    return join(flatten(join(v.items)) if isinstance(v, Items) else (v,) for v in values)


def _texts(values: Values) -> list[Text]:
    return [value for value in values if isinstance(value, Text)]


def _named_target(reader: "Expressions", helper: Helper, operands: Operands) -> Values:
    """Note what a call such as ``patch("a.b")`` or ``patch.object(a, "b")`` names."""
    first, second = [*(operands[node] for node in helper.operands), (), ()][:2]
    names: list[str | None] = [text.text for text in _texts(second)]
    found: list[Value] = []
    for text in _texts(first):
        line = text.line if text.file == reader.file.name else helper.call.lineno
        targets = tuple(filter(None, (helper.target(text.text, name) for name in names or [None])))
        reader.record("import", targets, line)
        found += [replace(ref.settled(), guards=()) for ref in reader.ours(targets)]
        if helper.name == "patch.multiple":
            first = tuple(found)
    if helper.name == "patch.multiple":
        options = ("target", "spec", "create", "spec_set", "autospec", "new_callable")
        names = [keyword.arg for keyword in helper.call.keywords if keyword.arg not in options]
    if helper.patches:
        replaced = tuple(ref.then(name) for ref in reader.ours(first) for name in names if name)
        plain = isinstance(helper.call.func, ast.Name) and helper.name == "setattr"
        with reader.within(*([silent(f"{helper.name}()")] if helper.forgiving else [])):
            reader.record("write" if plain else "read", replaced, helper.call.lineno)
        return ()
    if helper.name == "__import__" and len(operands) == 1:
        return tuple(Ref(ref.path[:1], checked=1) for ref in reader.ours(tuple(found)))
    if helper.name.startswith("safe_import"):  # by custom: whether it worked, and the object
        return (*found, Items(((), tuple(found)))) if found else ()
    return () if helper.name == "find_spec" else tuple(found)


def feature_test(reader: "Expressions", node: ast.Call) -> Guard | None:
    """The guard that a call such as ``hasattr(package, "name")`` gives as a condition."""
    name, args = last_name(node), node.args
    if name == "find_spec" and args:
        root, dot, _ = (text_of(args[0]) or "").partition(".")
        asks = bool(dot) and root in reader.project.roots
    else:
        asks = name in ("hasattr", "signature") or (name == "getattr" and len(args) == 3)
        asks = asks and bool(args) and bool(reader.ours(reader.peek(args[0])))
    tested = text_of(args[1]) if asks and len(args) > 1 else None
    return Guard(f"it is behind a {name}() check", tested=tested or "") if asks else None
