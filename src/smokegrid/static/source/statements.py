"""Following the user's statements in order, so that each name means what it means there."""

import ast
from dataclasses import replace

from smokegrid.static.source import calls
from smokegrid.static.source.definitions import Definitions
from smokegrid.static.source.expressions import each, instances
from smokegrid.static.source.guards import is_fallback, try_guards, with_guards
from smokegrid.static.source.values import Flag, Names, Ref, Values, join, merge
from smokegrid.static.syntax import absolute, last_name, leaves
from smokegrid.static.uses import CALL, Guard, Use


class Statements(Definitions):
    def block(self, body: list[ast.stmt]) -> None:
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
                self.define_function(node)
            case ast.ClassDef():
                self.define_class(node)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Delete():
                self._assignment(node)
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
            case ast.Global(names=names):
                self.scope.outer |= (
                    dict.fromkeys(names, self.scope.module) if self.scope.parent else {}
                )
            case ast.Nonlocal(names=names) if self.scope.parent:
                self.scope.outer |= dict.fromkeys(names, self.scope.parent.enclosing)
            case ast.Return(value=ast.expr() as value) if function := self.scope.function:
                function.returns = join([function.returns, self.lasting(self._flagged(value))])
            case _:
                self.value(node)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            path = tuple(alias.name.split("."))
            module = self.record("import", (Ref(path, len(path)),), node.lineno)
            if not any(guard.typing for guard in self.guards):
                self.imported |= {path[: end + 1] for end in range(len(path))}
            top = (Ref(path[:1], checked=1),)
            self.bind(alias.asname or path[0], module if alias.asname else top)

    def _import_from(self, node: ast.ImportFrom) -> None:
        path = tuple(absolute(node, self.file.module, self.file.is_package).split("."))
        module = Ref(path, len(path))
        for alias in node.names:
            if alias.name == "*":
                self.record("import", (module,), node.lineno)
                self.scope.stars.append(module.settled())
                continue
            values = self.project.own((*path, alias.name))
            if values is None:
                values = self.record("import", (module.then(alias.name),), node.lineno)
            self.bind(alias.asname or alias.name, values)

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                values = self._flagged(value)
                for target in targets:
                    self.assign(target, values)
            case ast.AnnAssign(target=target, value=given):
                evaluated = self.annotations_run and not self.scope.function
                declared = self.annotation(node.annotation, evaluated)
                values = self._flagged(given) if given else ()
                self.assign(target, values if self.ours(values) else join([values, declared]))
            case ast.AugAssign(target=target, value=value):
                self.value(value)
                self.value(target)
                if isinstance(target, ast.Name):
                    self.bind(target.id, ())
            case ast.Delete(targets=targets):
                for target in targets:
                    self.value(target)
                    if isinstance(target, ast.Name):
                        self.bind(target.id, ())
                    elif isinstance(target, ast.Subscript):
                        calls.forget_keys(self, target.value)

    def _flagged(self, node: ast.expr) -> Values:
        """A value, and what it says about the package if it is later used as a condition."""
        values = self.value(node)
        if isinstance(node, ast.Constant) and node.value is True:
            worked = self._after(self.attempt, failure=False)
            return (Flag(worked, ()),) if worked else ()
        if isinstance(node, ast.Call) and self.ours(values) and last_name(node) != "getattr":
            return values
        flag = self.condition(node)
        return (*values, flag) if flag.if_true or flag.if_false else values

    def _branch(self, start: Names, body: list[ast.stmt], *guards: Guard) -> list[Names]:
        """The names at the end of a branch, unless it never gets there."""
        self.scope.names = dict(start)
        with self.within(*guards):
            self.block(body)
        return [] if leaves(body) else [self.scope.names]

    def _if(self, node: ast.If) -> None:
        self.value(node.test)
        flag, start = self.condition(node.test), self.scope.names
        ends = self._branch(start | self._narrowed(node.test), node.body, *flag.if_true)
        ends += self._branch(start, node.orelse, *flag.if_false)
        self.scope.names = merge(ends or [start])
        if node.body and isinstance(node.body[-1], ast.Return | ast.Continue):
            self.guards += flag.if_false

    def _narrowed(self, test: ast.expr) -> Names:
        match test:
            case ast.BoolOp(op=ast.And(), values=parts):
                return merge([self._narrowed(part) for part in parts])
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=name), classes]):
                options = classes.elts if isinstance(classes, ast.Tuple) else [classes]
                return {name: instances(join(map(self.peek, options)))}
        return {}

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        start, outer, first = self.scope.names, self.attempt_start, len(self.uses)
        guards = try_guards(node.handlers)
        optional = bool(guards) and any(is_fallback(h, node.body) for h in node.handlers)
        self.attempt_start = first if optional else outer
        ends = self._branch(start, node.body, *guards)
        attempt, partly = tuple(self.uses[first:]), merge([start, self.scope.names])
        if ends:
            worked = self._after(attempt, failure=False) if optional else ()
            ends = self._branch(ends[0], node.orelse, *worked)
        self.attempt_start = outer
        for handler in node.handlers:
            self.record("class", calls.flatten(self.value(handler.type)), handler.lineno)
            names = partly | ({handler.name: ()} if handler.name else {})
            failed = self._after(attempt, failure=True) if is_fallback(handler, node.body) else ()
            ends += self._branch(names, handler.body, *failed)
        self.scope.names = merge(ends or [partly])
        self.block(node.finalbody)

    @property
    def attempt(self) -> tuple[Use, ...]:
        """The uses so far in the enclosing try block that has a fallback."""
        return () if self.attempt_start is None else tuple(self.uses[self.attempt_start :])

    def _after(self, attempt: tuple[Use, ...], failure: bool) -> tuple[Guard, ...]:
        bare = tuple(replace(use, guards=()) for use in attempt)
        if failure:
            return (Guard("it is only a fallback", attempt=bare, runs_on_failure=True),)
        return (Guard("it is skipped when an earlier import fails", attempt=bare),) if bare else ()

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        enter = "__enter__" if isinstance(node, ast.With) else "__aenter__"
        for item in node.items:
            managers = self.ours(self.value(item.context_expr))
            if item.optional_vars:
                entered = tuple(ref.then(enter, CALL).settled() for ref in managers)
                self.assign(item.optional_vars, entered)
        with self.within(*with_guards(node.items)):
            self.block(node.body)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        start = dict(self.scope.names)
        if isinstance(node, ast.While):
            self.value(node.test)
        else:
            self.assign(node.target, each(self.value(node.iter)))
        self.block(node.body)
        self.scope.names = merge([start, self.scope.names])
        self.block(node.orelse)

    def _match(self, node: ast.Match) -> None:
        self.value(node.subject)
        start = self.scope.names
        ends = [start]
        for case in node.cases:
            self.scope.names = dict(start)
            for part in ast.walk(case.pattern):
                match part:
                    case ast.MatchClass(cls=cls):
                        self.record("class", self.value(cls), part.lineno)
                    case ast.MatchValue(value=value):
                        self.value(value)
                    case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                        self.bind(name, ())
            self.value(case.guard)
            ends += self._branch(self.scope.names, case.body)
        self.scope.names = merge(ends)
