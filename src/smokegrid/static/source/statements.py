"""Following a file's statements in order, so that each name means what it means there."""

import ast
from collections import deque
from dataclasses import replace

from smokegrid.static.doubts import Doubt
from smokegrid.static.files import SourceFile
from smokegrid.static.source.calls import record_call
from smokegrid.static.source.context import ProgramContext
from smokegrid.static.source.expressions import ExpressionReader
from smokegrid.static.source.guards import is_fallback, try_guards, with_guards
from smokegrid.static.source.values import (
    NameScope,
    Reference,
    TruthValue,
    UserClass,
    UserFunction,
    UserInstance,
    Values,
    ValuesByName,
    flatten,
    instances_of,
    items_of,
    join,
    merge_branches,
    only,
)
from smokegrid.static.syntax import (
    FunctionNode,
    decorator_names,
    elements,
    imported_module,
    is_property,
    last_name,
    named_parameters,
    unsubscripted,
)
from smokegrid.static.uses import CallArguments, Guard, Use


class StatementReader(ExpressionReader):
    """Reads one file: first its top level, and then the bodies of its functions."""

    def __init__(self, file: SourceFile, program: ProgramContext, scope: NameScope) -> None:
        super().__init__(file, program, scope)
        self._annotations_run = True
        self._attempt_start: int | None = None  # in ``uses``: where a try with a fallback began
        self._waiting_bodies: deque[tuple[FunctionNode, NameScope, list[Guard]]] = deque()

    def read_top_level(self, tree: ast.Module) -> None:
        """Read all but the bodies of functions."""
        self._annotations_run = not _postpones_annotations(tree)
        self._block(tree.body)

    def read_functions(self) -> None:
        """Read the bodies. They run after the code around them, so they see its final names."""
        while self._waiting_bodies:
            node, scope, guards = self._waiting_bodies.popleft()
            with self.within(*guards, scope=scope):
                self._block(node.body)

    def _block(self, body: list[ast.stmt]) -> None:
        with self.within():  # an early return guards the rest of the block
            for node in body:
                self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Import():
                self._import(node)
            case ast.ImportFrom():
                self._import_from(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node)
            case ast.ClassDef():
                self._class(node)
            case ast.Assign(targets=targets, value=value):
                values = self._stored_value(value)
                for target in targets:
                    self.assign(target, values)
            case ast.AnnAssign():
                self._annotated_assignment(node)
            case ast.AugAssign(target=target, value=value):
                self.evaluate(value)
                self._forget(target)
            case ast.Delete(targets=targets):
                for target in targets:
                    self._forget(target)
                    if isinstance(target, ast.Subscript):
                        self.forget_keys(target.value)
            case ast.If():
                self._if(node)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Match():
                self._match(node)
            case ast.Global(names=names) if self.scope.parent:
                self.scope.outer_names |= dict.fromkeys(names, self.scope.module)
            case ast.Nonlocal(names=names) if self.scope.parent:
                self.scope.outer_names |= dict.fromkeys(names, self.scope.parent.enclosing)
            case ast.Return(value=ast.expr() as value) if function := self.scope.function:
                earlier = function.returns
                function.returns = join([earlier, self.with_conditions(self._stored_value(value))])
            case _:
                self.evaluate(node)

    # Imports and assignments

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            path = tuple(alias.name.split("."))
            module = self.record("import", [Reference(path, len(path))], node.lineno)
            if not any(guard.is_type_checking for guard in self.guards):
                for end in range(len(path)):
                    self.imported.add(path[: end + 1])
            if alias.asname:
                self.bind(alias.asname, module)
            else:
                self.bind(path[0], (Reference(path[:1], checked_steps=1),))

    def _import_from(self, node: ast.ImportFrom) -> None:
        path = tuple(imported_module(node, self.file.module, self.file.is_package).split("."))
        module = Reference(path, len(path))
        for alias in node.names:
            if alias.name == "*":
                self.record("import", [module], node.lineno)
                self.scope.wildcards.append(module.checked())
                continue
            values = self.program.own_name((*path, alias.name))
            if values is None:
                values = self.record("import", [module.then(alias.name)], node.lineno)
            self.bind(alias.asname or alias.name, values)

    def _annotated_assignment(self, node: ast.AnnAssign) -> None:
        is_run = self._annotations_run and not self.scope.function
        declared = self.annotation(node.annotation, is_run)
        values = self._stored_value(node.value) if node.value else ()
        if not self.in_package(values):
            values = join([values, declared])
        self.assign(node.target, values)

    def _forget(self, target: ast.expr) -> None:
        """Read a target whose value is no longer known afterwards."""
        self.evaluate(target)
        if isinstance(target, ast.Name):
            self.bind(target.id, ())

    def _stored_value(self, node: ast.expr) -> Values:
        """Evaluate an expression, and add what it says if it is later used as a condition."""
        values = self.evaluate(node)
        if isinstance(node, ast.Constant) and node.value is True:  # as in HAS_FEATURE = True
            if self._attempt_start is None:
                return ()
            guards = _after_success(self.uses[self._attempt_start :])
            return (TruthValue(guards, ()),) if guards else ()
        truth = self.condition(node)
        results = self.in_package(values)
        if isinstance(node, ast.Call) and results and last_name(node) != "getattr":
            # A package's own object says nothing of its version, but parse(other.__version__) does.
            own = ("", results[0].path[0])
            guards = tuple(guard for guard in truth.if_true if guard.about not in own)
            truth = TruthValue(guards, guards)
        if truth.if_true or truth.if_false:
            return (*values, truth)
        return values

    # Control flow

    def _branch(
        self, start: ValuesByName, body: list[ast.stmt], *guards: Guard
    ) -> list[ValuesByName]:
        """Read a branch. Return the names at its end, or nothing if control never gets there."""
        self.scope.names = dict(start)
        with self.within(*guards):
            self._block(body)
        if body and isinstance(body[-1], ast.Return | ast.Raise | ast.Continue):
            return []
        return [self.scope.names]

    def _if(self, node: ast.If) -> None:
        self.evaluate(node.test)
        truth = self.condition(node.test)
        start = self.scope.names
        ends = self._branch(start | self._narrowed_by(node.test), node.body, *truth.if_true)
        ends += self._branch(start, node.orelse, *truth.if_false)
        self.scope.names = merge_branches(ends or [start])
        if isinstance(node.body[-1], ast.Return | ast.Continue):
            self.guards += truth.if_false

    def _narrowed_by(self, test: ast.expr) -> ValuesByName:
        """The names whose class an ``isinstance`` in the test tells."""
        match test:
            case ast.BoolOp(op=ast.And(), values=parts):
                return merge_branches(list(map(self._narrowed_by, parts)))
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=name), classes]):
                return {name: instances_of(join(map(self.peek, elements(classes))))}
        return {}

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        start = self.scope.names
        first_use = len(self.uses)
        guards = try_guards(node.handlers)
        fallbacks = [handler for handler in node.handlers if is_fallback(handler, node.body)]
        is_optional = bool(guards and fallbacks)
        outer_attempt_start = self._attempt_start
        if is_optional:
            self._attempt_start = first_use

        ends = self._branch(start, node.body, *guards)
        attempt = self.uses[first_use:]
        interrupted = merge_branches([start, self.scope.names])
        if ends:
            else_guards = _after_success(attempt) if is_optional else ()
            ends = self._branch(ends[0], node.orelse, *else_guards)
        self._attempt_start = outer_attempt_start

        for handler in node.handlers:
            self.record("class", flatten(self.evaluate(handler.type)), handler.lineno)
            names = dict(interrupted)
            if handler.name:
                names[handler.name] = ()
            handler_guards = _after_failure(attempt) if handler in fallbacks else ()
            ends += self._branch(names, handler.body, *handler_guards)
        self.scope.names = merge_branches(ends or [interrupted])
        self._block(node.finalbody)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        enter = "__enter__" if isinstance(node, ast.With) else "__aenter__"
        for item in node.items:
            managers = self.in_package(self.evaluate(item.context_expr))
            if item.optional_vars:
                entered = tuple(manager.then(enter).called() for manager in managers)
                self.assign(item.optional_vars, entered)
        with self.within(*with_guards(node.items)):
            self._block(node.body)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        start = dict(self.scope.names)
        if isinstance(node, ast.While):
            self.evaluate(node.test)
        else:
            self.assign(node.target, items_of(self.evaluate(node.iter)))
        self._block(node.body)
        self.scope.names = merge_branches([start, self.scope.names])
        self._block(node.orelse)

    def _match(self, node: ast.Match) -> None:
        self.evaluate(node.subject)
        start = self.scope.names
        ends = [start]
        for case in node.cases:
            self.scope.names = dict(start)
            self._pattern(case.pattern)
            self.evaluate(case.guard)
            ends += self._branch(self.scope.names, case.body)
        self.scope.names = merge_branches(ends)

    def _pattern(self, pattern: ast.pattern) -> None:
        for part in ast.walk(pattern):
            match part:
                case ast.MatchClass(cls=cls):
                    self.record("class", self.evaluate(cls), part.lineno)
                case ast.MatchValue(value=value):
                    self.evaluate(value)
                case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                    self.bind(name, ())

    # Functions and classes

    def _function(self, node: FunctionNode) -> None:
        self._decorators(node)
        function = self.program.functions.setdefault(node, UserFunction(is_property(node)))
        declared = self.annotation(node.returns, self._annotations_run)
        function.returns = join([function.returns, declared])
        scope = NameScope(self.scope.enclosing, owner=self.scope.owner, function=function)
        scope.names = self._parameters(node)
        if self.scope.is_class_body and self.scope.owner:
            self._method(node, self.scope.owner, scope)
        # A try around a definition does not catch what the function raises when it is called.
        conditions = [guard for guard in self.guards if guard.is_condition]
        self._waiting_bodies.append((node, scope, conditions))
        if not decorator_names(node) & {"setter", "deleter"}:
            self.bind(node.name, (function,))

    def _parameters(self, node: FunctionNode) -> ValuesByName:
        for default in (*node.args.defaults, *node.args.kw_defaults):
            self.evaluate(default)
        names = {}
        for parameter in named_parameters(node):
            names[parameter.arg] = self.annotation(parameter.annotation, self._annotations_run)
        for starred in (node.args.vararg, node.args.kwarg):
            if starred:
                self.annotation(starred.annotation, self._annotations_run)
                names[starred.arg] = ()
        return names

    def _method(self, node: FunctionNode, cls: UserClass, scope: NameScope) -> None:
        """Bind ``self`` or ``cls``, and record that the method may override one of a base."""
        decorators = decorator_names(node)
        positional = [*node.args.posonlyargs, *node.args.args]
        if positional and "staticmethod" not in decorators:
            takes_class = "classmethod" in decorators or node.name == "__new__"
            scope.names[positional[0].arg] = (cls if takes_class else UserInstance(cls),)
        if node.name.startswith("__"):
            return
        names = tuple(parameter.arg for parameter in named_parameters(node))
        if node.args.vararg or node.args.kwarg:
            names += ("*",)
        for base in only(Reference, cls.ancestry()):
            overridden = base.called().then(node.name).as_guess()
            self.record("override", [overridden], node.lineno, names=names)

    def _class(self, node: ast.ClassDef) -> None:
        self._decorators(node)
        cls = self.program.classes.setdefault(node, UserClass())
        cls.bases = self._bases(node)
        cls.generated_init = bool(decorator_names(node) & {"dataclass", "define", "frozen"})
        for index, base in enumerate(cls.bases):
            if isinstance(base, UserClass):
                base.mixed_with = join([base.mixed_with, cls.bases[index + 1 :]])

        scope = NameScope(self.scope, owner=cls, is_class_body=True)
        with self.within(scope=scope):
            self._block(node.body)
        cls.members = scope.names

        defined: set[str] = set()
        for ancestor in only(UserClass, cls.ancestry()):
            defined.update(ancestor.members)
        self.record("base", cls.bases, node.lineno, names=tuple(sorted(defined)))
        self.bind(node.name, (cls,))

    def _bases(self, node: ast.ClassDef) -> Values:
        bases = []
        for base in node.bases:
            if isinstance(base, ast.Subscript):
                self.evaluate(base.slice)
            bases.append(self.evaluate(unsubscripted(base)))
        for keyword in node.keywords:
            self.evaluate(keyword.value)
        return join(bases)

    def _decorators(self, node: FunctionNode | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            callees = self.evaluate(decorator)
            record_call(self, callees, CallArguments(positional=1), decorator.lineno)


def _postpones_annotations(tree: ast.Module) -> bool:
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            for alias in node.names:
                if alias.name == "annotations":
                    return True
    return False


def _after_success(attempt: list[Use]) -> tuple[Guard, ...]:
    """The guards on code that runs only if the uses in a try block work."""
    if not attempt:
        return ()
    return (Guard(Doubt("after-import"), attempt=_unguarded(attempt)),)


def _after_failure(attempt: list[Use]) -> tuple[Guard, ...]:
    """The guards on code that runs only if a try block fails."""
    return (Guard(Doubt("fallback"), attempt=_unguarded(attempt)),)


def _unguarded(uses: list[Use]) -> tuple[Use, ...]:
    return tuple(replace(use, guards=()) for use in uses)
