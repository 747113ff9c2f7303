"""Working out what expressions stand for, and recording the uses in them."""

import ast
from dataclasses import replace
from itertools import islice, product

from packaging.utils import canonicalize_name

from smokegrid.static.source.calls import feature_check, read_call
from smokegrid.static.source.context import FileContext
from smokegrid.static.source.guards import TYPE_CHECKING_GUARD, VERSION_GUARD, names_a_version
from smokegrid.static.source.values import (
    MOST_VALUES,
    DictValue,
    NameScope,
    Reference,
    SequenceValue,
    StringValue,
    TruthValue,
    UserClass,
    UserInstance,
    Value,
    Values,
    add_values,
    instances_of,
    items_of,
    join,
    keys_of,
    only,
)
from smokegrid.static.syntax import last_name, string_of, type_checking, union_members
from smokegrid.static.uses import Guard


class ExpressionReader(FileContext):
    """Reads expressions, conditions, annotations and the targets of assignments."""

    def evaluate(self, node: ast.AST | None) -> Values:
        """Record the uses in an expression, and return what it stands for."""
        match node:
            case None:
                pass
            case ast.Constant(value=text):
                if isinstance(text, str):
                    return (StringValue(text, self.file.name, node.lineno),)
            case ast.Name() | ast.Attribute():
                return self.record("read", self._dotted_name(node), node.lineno)
            case (ast.Call() as call) | ast.Await(value=ast.Call() as call):
                return self._call(call)
            case ast.NamedExpr(target=target, value=inner):
                values = self.evaluate(inner)
                self.assign(target, values)
                return values
            case ast.Tuple(elts=items) | ast.List(elts=items):
                sequence = SequenceValue(tuple(map(self.evaluate, items)))
                if not any(isinstance(item, ast.Starred) for item in items):
                    return (sequence,)
            case ast.Dict(keys=keys):
                self._evaluate_children(node)
                names = list(map(string_of, keys))
                return (DictValue(tuple(filter(None, names)), more_keys=None in names),)
            case ast.JoinedStr(values=parts):
                return self._concatenate(parts, node.lineno)
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return self.evaluate(inner)
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._concatenate([left, right], node.lineno)
            case ast.BinOp(op=ast.BitOr(), left=left, right=right):
                if known := keys_of(self.evaluate(left) + self.evaluate(right)):
                    return (DictValue(tuple(known), more_keys=True),)
            case ast.IfExp():
                return self._conditional(node)
            case ast.BoolOp():
                return self._and_or(node)
            case ast.Lambda():
                self._lambda(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self._comprehension(node.generators, [node.elt])
            case ast.DictComp():
                self._comprehension(node.generators, [node.key, node.value])
            case _:
                self._evaluate_children(node)
        return ()

    def condition(self, test: ast.expr) -> TruthValue:
        """The guards that a test puts on each of its two branches."""
        match type_checking(test), test:
            case True, _:
                return TruthValue((TYPE_CHECKING_GUARD,), ())
            case False, _:
                return TruthValue((), (TYPE_CHECKING_GUARD,))
            case None, ast.UnaryOp(op=ast.Not(), operand=operand):
                inner = self.condition(operand)
                return TruthValue(inner.if_false, inner.if_true)
        if_true: list[Guard] = []
        if_false: list[Guard] = []
        for node in _names_and_calls(test):
            for truth in self._truth_values(node):
                if_true += truth.if_true
                if_false += truth.if_false
        return TruthValue(tuple(dict.fromkeys(if_true)), tuple(dict.fromkeys(if_false)))

    def annotation(self, node: ast.expr | None, is_run: bool) -> Values:
        """Record the uses in an annotation, and return what the annotated name stands for."""
        if node is None:
            return ()
        guards = [] if is_run and string_of(node) is None else [TYPE_CHECKING_GUARD]
        found = []
        with self.within(*guards):
            for member in union_members(node):
                _move_to_line(member, node.lineno)
                if isinstance(member, ast.Subscript):
                    self.evaluate(member.slice)
                    member = member.value
                found.append(instances_of(self.evaluate(member)))
        return join(found)

    def assign(self, target: ast.expr, values: Values) -> None:
        """Give values to the target of an assignment, a loop or a with statement."""
        match target:
            case ast.Name(id=name):
                self.bind(name, values)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                self._unpack(targets, values)
            case ast.Starred(value=inner):
                self.assign(inner, ())
            case ast.Attribute():
                self._assign_attribute(target, values)
            case ast.Subscript(value=holder, slice=ast.Constant(value=str(key))):
                self.evaluate(holder)
                self.add_keys(holder, [key])
            case _:
                self.evaluate(target)

    def _evaluate_children(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            self.evaluate(child)

    def _dotted_name(self, node: ast.expr) -> Values:
        """Evaluate ``a.b.c`` without recording its parts, so that it is one use and not three."""
        if isinstance(node, ast.Attribute):
            return self.attribute(self._dotted_name(node.value), node.attr)
        if not isinstance(node, ast.Name):
            return self.evaluate(node)
        values = self.lookup(node.id)
        if only(DictValue, values):  # whoever gets a dictionary may add to it
            values = tuple(map(_with_more_keys, values))
            self.scope.names[node.id] = values
        return values

    def _call(self, node: ast.Call) -> Values:
        callees = self.evaluate(node.func)
        given = {}
        for argument in node.args:
            given[argument] = self._positional_argument(argument)
        for keyword in node.keywords:
            if keyword.arg:
                given[keyword.value] = self.evaluate(keyword.value)
            else:
                given[keyword.value] = self._unpacked_dictionary(keyword.value)
        return read_call(self, node, callees, given)

    def _positional_argument(self, node: ast.expr) -> Values:
        if not isinstance(node, ast.Starred):
            return self.evaluate(node)
        values = self.evaluate(node.value)
        if isinstance(node.value, ast.Tuple | ast.List):
            return values
        return ()  # a list may have grown since it was made

    def _unpacked_dictionary(self, node: ast.expr) -> Values:
        """What follows ``**``. Only a literal or a local dictionary has keys that are certain."""
        if isinstance(node, ast.Name):
            return self.scope.names.get(node.id) or self.evaluate(node)
        values = self.evaluate(node)
        if isinstance(node, ast.Attribute):
            return ()
        return values

    def _concatenate(self, parts: list[ast.expr], line: int) -> Values:
        choices = []
        for part in parts:
            choices.append(only(StringValue, self.evaluate(part)))
        strings = []
        for pieces in islice(product(*choices), MOST_VALUES):
            text = "".join(piece.text for piece in pieces)
            strings.append(StringValue(text, self.file.name, line))
        return tuple(strings)

    def _conditional(self, node: ast.IfExp) -> Values:
        self.evaluate(node.test)
        truth = self.condition(node.test)
        found = []
        for guards, branch in ((truth.if_true, node.body), (truth.if_false, node.orelse)):
            with self.within(*guards):
                found.append(self.with_conditions(self.evaluate(branch)))
        return join(found)

    def _and_or(self, node: ast.BoolOp) -> Values:
        found = []
        with self.within():  # each operand guards those after it
            for operand in node.values:
                found.append(self.with_conditions(self.evaluate(operand)))
                truth = self.condition(operand)
                self.guards += truth.if_true if isinstance(node.op, ast.And) else truth.if_false
        return join(found)

    def _lambda(self, node: ast.Lambda) -> None:
        self._evaluate_children(node.args)
        scope = NameScope(self.scope)
        for part in ast.walk(node.args):
            if isinstance(part, ast.arg):
                scope.names[part.arg] = ()
        with self.within(scope=scope):
            self.evaluate(node.body)

    def _comprehension(self, loops: list[ast.comprehension], results: list[ast.expr]) -> None:
        iterable = self.evaluate(loops[0].iter)  # the first is evaluated in the outer scope
        with self.within(scope=NameScope(self.scope)):
            for loop in loops:
                if loop is not loops[0]:
                    iterable = self.evaluate(loop.iter)
                self.assign(loop.target, items_of(iterable))
                for test in loop.ifs:
                    self.evaluate(test)
                    self.guards += self.condition(test).if_true
            for result in results:
                self.evaluate(result)

    def _truth_values(self, node: ast.AST) -> list[TruthValue]:
        """What one part of a condition says about the package."""
        if isinstance(node, ast.Call):
            if guard := feature_check(self, node):
                return [TruthValue((guard,), (guard,))]
            return list(map(_version_check, _versions_given_by(node)))
        if isinstance(node, ast.Name | ast.Attribute):
            values = self.peek(node)
            checks = list(map(_version_check, self._versions_held_by(node, values)))
            return checks or only(TruthValue, values)
        return []

    def _versions_held_by(self, node: ast.Name | ast.Attribute, values: Values) -> list[str]:
        """The top-level modules whose version a name holds. An empty one stands for any."""
        name = last_name(node)
        if not names_a_version(name):
            return []
        if only(Reference, values):
            return [reference.path[0] for reference in self.in_package(values)]
        return [""] if isinstance(node, ast.Name) or name.isupper() else []

    def _unpack(self, targets: list[ast.expr], values: Values) -> None:
        rows = [row for row in only(SequenceValue, values) if len(row.items) == len(targets)]
        for index, target in enumerate(targets):
            self.assign(target, join(row.items[index] for row in rows))

    def _assign_attribute(self, target: ast.Attribute, values: Values) -> None:
        holders = self.evaluate(target.value)
        kept = [value for value in self.with_conditions(values) if not isinstance(value, DictValue)]
        for holder in holders:
            if isinstance(holder, UserInstance):
                add_values(holder.cls.fields, target.attr, kept)
            elif isinstance(holder, UserClass):
                add_values(holder.fields, target.attr, kept)
        for reference in self.in_package(holders):
            self.record("write", [reference.then(target.attr)], target.lineno)


def _names_and_calls(test: ast.expr) -> list[ast.AST]:
    """The parts of an expression that may say something of a package, the outermost first."""
    nodes: list[ast.AST] = [test]
    for node in nodes:
        if isinstance(node, ast.Attribute):
            nodes.append(node.value)
        elif not isinstance(node, ast.Name | ast.Constant):
            nodes += ast.iter_child_nodes(node)
    return [node for node in nodes if isinstance(node, ast.Name | ast.Attribute | ast.Call)]


def _versions_given_by(call: ast.Call) -> list[str]:
    """The distributions whose version a call gives. An empty one stands for any."""
    name = last_name(call)
    if name.lower() != "version":
        return [""] if names_a_version(name) else []
    # Version(x) is as good as x, and version("name") is about that package.
    return [canonicalize_name(text) for text in map(string_of, call.args) if text]


def _version_check(about: str) -> TruthValue:
    guards = (replace(VERSION_GUARD, about=about),)
    return TruthValue(guards, guards)


def _with_more_keys(value: Value) -> Value:
    return replace(value, more_keys=True) if isinstance(value, DictValue) else value


def _move_to_line(annotation: ast.expr, line: int) -> None:
    """Correct the lines of an annotation that was parsed out of a string, which start at 1."""
    for node in ast.walk(annotation):
        if isinstance(node, ast.expr) and getattr(node, "lineno", 0) < line:
            node.lineno = line
