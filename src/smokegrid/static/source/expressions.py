"""Working out what expressions stand for, and noting the uses in them."""

import ast
from itertools import islice, product

from packaging.utils import canonicalize_name

from smokegrid.static.source import calls
from smokegrid.static.source.context import Context
from smokegrid.static.source.guards import TYPING, VERSION, names_a_version
from smokegrid.static.source.values import (
    Class,
    Flag,
    Instance,
    Items,
    Keys,
    Ref,
    Scope,
    Text,
    Values,
    add_to,
    join,
)
from smokegrid.static.syntax import last_name, text_of, type_checking, union_members
from smokegrid.static.uses import CALL

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Expressions(Context):
    def value(self, node: ast.AST | None) -> Values:
        match node:
            case None:
                return ()
            case ast.Constant(value=text):
                return (Text(text, self.file.name, node.lineno),) if isinstance(text, str) else ()
            case ast.Name() | ast.Attribute():
                return self.record("read", self._chain(node), node.lineno)
            case ast.Call():
                return calls.evaluate(self, node)
            case ast.Await(value=ast.Call() as call):
                return calls.evaluate(self, call, awaited=True)
            case ast.NamedExpr(target=target, value=inner):
                self.assign(target, values := self.value(inner))
                return values
            case ast.Tuple(elts=items) | ast.List(elts=items):
                values_of = tuple(map(self.value, items))
                return () if any(isinstance(x, ast.Starred) for x in items) else (Items(values_of),)
            case ast.JoinedStr(values=parts):
                return self._concatenate([self.value(part) for part in parts], node.lineno)
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return self.value(inner)
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._concatenate([self.value(left), self.value(right)], node.lineno)
            case ast.BinOp(op=ast.BitOr(), left=left, right=right):
                keys = calls.keys_in((*self.value(left), *self.value(right)))
                return (Keys(tuple(keys), more=True),) if keys else ()
            case ast.IfExp() | ast.BoolOp():
                return self._choice(node)
            case ast.Lambda(args=parameters, body=body):
                names = [arg.arg for arg in ast.walk(parameters) if isinstance(arg, ast.arg)]
                self._children(parameters)
                with self.within(scope=Scope(self.scope, dict.fromkeys(names, ()))):
                    self.value(body)
                return ()
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(node)
                return ()
        self._children(node)
        if isinstance(node, ast.Dict):
            texts = [text_of(key) for key in node.keys]
            return (Keys(tuple(filter(None, texts)), more=None in texts),)
        return ()

    def _children(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            self.value(child)

    def _chain(self, node: ast.expr) -> Values:
        """``a.b.c`` is one use, not three."""
        if isinstance(node, ast.Attribute):
            return self.attribute(self._chain(node.value), node.attr)
        if not isinstance(node, ast.Name):
            return self.value(node)
        values = self.lookup(node.id)
        if any(isinstance(value, Keys) for value in values):  # whoever gets it may add to it
            values = tuple(Keys(v.keys, True) if isinstance(v, Keys) else v for v in values)
            self.scope.names[node.id] = values
        return values

    def _concatenate(self, parts: list[Values], line: int) -> Values:
        texts = [[value.text for value in part if isinstance(value, Text)] for part in parts]
        return tuple(Text("".join(x), self.file.name, line) for x in islice(product(*texts), 64))

    def _choice(self, node: ast.IfExp | ast.BoolOp) -> Values:
        found = []
        if isinstance(node, ast.IfExp):
            self.value(node.test)
            flag = self.condition(node.test)
            for guards, branch in ((flag.if_true, node.body), (flag.if_false, node.orelse)):
                with self.within(*guards):
                    found.append(self.lasting(self.value(branch)))
            return join(found)
        with self.within():
            for operand in node.values:
                found.append(self.lasting(self.value(operand)))
                flag = self.condition(operand)
                self.guards += flag.if_true if isinstance(node.op, ast.And) else flag.if_false
        return join(found)

    def _comprehension(self, node: Comprehension) -> None:
        first = self.value(node.generators[0].iter)
        with self.within(scope=Scope(self.scope)):
            for index, loop in enumerate(node.generators):
                self.assign(loop.target, each(self.value(loop.iter) if index else first))
                for test in loop.ifs:
                    self.value(test)
                    self.guards += self.condition(test).if_true
            for part in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
                self.value(part)

    def peek(self, node: ast.expr) -> Values:
        """What a dotted name stands for, with no use noted."""
        if isinstance(node, ast.Attribute):
            return self.attribute(self.peek(node.value), node.attr)
        return self.lookup(node.id) if isinstance(node, ast.Name) else ()

    def condition(self, test: ast.expr) -> Flag:
        """The guards that a test puts on each of its two branches."""
        if (typing := type_checking(test)) is not None:
            return Flag((TYPING,), ()) if typing else Flag((), (TYPING,))
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.condition(test.operand)
            return Flag(inner.if_false, inner.if_true)
        flags = [flag for node in ast.walk(test) for flag in self._flags(node)]
        return Flag(
            tuple(dict.fromkeys(guard for flag in flags for guard in flag.if_true)),
            tuple(dict.fromkeys(guard for flag in flags for guard in flag.if_false)),
        )

    def _flags(self, node: ast.AST) -> list[Flag]:
        if isinstance(node, ast.Call) and (guard := calls.feature_test(self, node)):
            return [Flag((guard,), (guard,))]
        if isinstance(node, ast.Call) and names_a_version(last_name(node)):
            # Version(x) is as good as x, and version("other") is about another package.
            named = {canonicalize_name(text_of(argument) or "") for argument in node.args}
            if last_name(node).lower() != "version" or self.project.package in named:
                return [Flag((VERSION,), (VERSION,))]
        if not isinstance(node, ast.Name | ast.Attribute):
            return []
        values, name = self.peek(node), last_name(node)
        foreign = any(isinstance(value, Ref) for value in values) and not self.ours(values)
        plain = isinstance(node, ast.Name) or name.isupper() or bool(self.ours(values))
        if names_a_version(name) and plain and not foreign:
            return [Flag((VERSION,), (VERSION,))]
        return [value for value in values if isinstance(value, Flag)]

    def annotation(self, node: ast.expr | None, evaluated: bool) -> Values:
        """Note the uses in an annotation, and return what the annotated name stands for."""
        found: list[Values] = []
        if node is None:
            return ()
        with self.within(*([] if evaluated and text_of(node) is None else [TYPING])):
            for member in union_members(node):
                for part in ast.walk(member):  # those parsed out of a string start at line 1
                    if isinstance(part, ast.expr) and getattr(part, "lineno", 0) < node.lineno:
                        part.lineno = node.lineno
                if isinstance(member, ast.Subscript):
                    self.value(member.slice)
                    member = member.value
                if not isinstance(member, ast.Constant):
                    found.append(instances(self.value(member)))
        return join(found)

    def assign(self, target: ast.expr, values: Values) -> None:
        match target:
            case ast.Name(id=name):
                self.bind(name, values)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                rows = [v for v in values if isinstance(v, Items) and len(v.items) == len(targets)]
                for index, part in enumerate(targets):
                    self.assign(part, join(row.items[index] for row in rows))
            case ast.Starred(value=inner):
                self.assign(inner, ())
            case ast.Attribute(value=holder, attr=name):
                holders = self.value(holder)
                for own in holders:
                    if isinstance(own, Instance | Class):
                        kept = tuple(v for v in self.lasting(values) if not isinstance(v, Keys))
                        add_to((own.of if isinstance(own, Instance) else own).fields, name, kept)
                written = tuple(ref.then(name) for ref in self.ours(holders))
                self.record("write", written, target.lineno)
            case ast.Subscript(value=holder, slice=ast.Constant(value=str(key))):
                self.value(holder)
                calls.add_keys(self, holder, [key])
            case _:
                self.value(target)


def each(values: Values) -> Values:
    """What a loop over these values yields."""
    return join(item for value in values if isinstance(value, Items) for item in value.items)


def instances(classes: Values) -> Values:
    return tuple(
        Instance(cls) if isinstance(cls, Class) else cls.then(CALL).settled()
        for cls in classes
        if isinstance(cls, Class | Ref)
    )
