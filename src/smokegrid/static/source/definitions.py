"""The user's functions and classes: their scopes, bases, overrides and decorators."""

import ast
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace

from smokegrid.static.source import calls
from smokegrid.static.source.context import Project
from smokegrid.static.source.expressions import Expressions
from smokegrid.static.source.files import SourceFile
from smokegrid.static.source.values import Class, Function, Instance, Ref, Scope, join
from smokegrid.static.syntax import FunctionNode, decorated, is_property
from smokegrid.static.uses import CALL, Arguments, Guard


class Definitions(Expressions, ABC):
    def __init__(self, file: SourceFile, project: Project, scope: Scope) -> None:
        super().__init__(file, project, scope)
        self.annotations_run = True
        self.attempt_start: int | None = None  # an index into ``uses``
        self._bodies: deque[tuple[FunctionNode, Scope, tuple[Guard, ...]]] = deque()

    @abstractmethod
    def block(self, body: list[ast.stmt]) -> None: ...

    def read_top_level(self, tree: ast.Module) -> None:
        self.annotations_run = not any(
            isinstance(node, ast.ImportFrom)
            and node.module == "__future__"
            and any(alias.name == "annotations" for alias in node.names)
            for node in tree.body
        )
        self.block(tree.body)

    def read_functions(self) -> None:
        """A body runs after the code around it, so it sees that code's final names."""
        while self._bodies:
            node, scope, guards = self._bodies.popleft()
            with self.within(*guards, scope=scope):
                self.block(node.body)

    def define_function(self, node: FunctionNode) -> None:
        self._decorate(node)
        function = self.project.functions.setdefault(node, Function(is_property(node)))
        function.returns = join(
            [function.returns, self.annotation(node.returns, self.annotations_run)]
        )
        scope = Scope(self.scope.enclosing, owner=self.scope.owner, function=function)
        args = node.args
        for default in (*args.defaults, *args.kw_defaults):
            self.value(default)
        positional = [*args.posonlyargs, *args.args]
        for arg in filter(None, (*positional, *args.kwonlyargs, args.vararg, args.kwarg)):
            declared = self.annotation(arg.annotation, self.annotations_run)
            scope.names[arg.arg] = () if arg in (args.vararg, args.kwarg) else declared
        owner = self.scope.owner if self.scope.is_class_body else None
        if owner and positional and not decorated(node, "staticmethod"):
            takes_class = decorated(node, "classmethod") or node.name == "__new__"
            scope.names[positional[0].arg] = (owner if takes_class else Instance(owner),)
        if owner and not node.name.startswith("__"):
            self._override(owner, node)
        # A try around a definition does not catch what the function raises when it is called.
        self._bodies.append((node, scope, tuple(g for g in self.guards if g.catches is None)))
        if not decorated(node, "setter", "deleter"):
            self.bind(node.name, (function,))

    def _override(self, owner: Class, node: FunctionNode) -> None:
        args = node.args
        names = [arg.arg for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs)]
        names += ["*"] if args.vararg or args.kwarg else []
        bases = (base for base in owner.lineage() if isinstance(base, Ref))
        methods = tuple(
            replace(b.then(CALL).settled().then(node.name), guessed=True) for b in bases
        )
        self.record("override", methods, node.lineno, names=tuple(names))

    def define_class(self, node: ast.ClassDef) -> None:
        self._decorate(node)
        cls = self.project.classes.setdefault(node, Class())
        bases = []
        for base in node.bases:
            if isinstance(base, ast.Subscript):
                self.value(base.slice)
            bases.append(self.value(base.value if isinstance(base, ast.Subscript) else base))
        for keyword in node.keywords:
            self.value(keyword.value)
        cls.bases = join(bases)
        cls.generated_init = decorated(node, "dataclass", "define", "frozen")
        for index, mixin in enumerate(cls.bases):
            if isinstance(mixin, Class):
                mixin.mixed_with = join([mixin.mixed_with, cls.bases[index + 1 :]])
        scope = Scope(self.scope, owner=cls, is_class_body=True)
        with self.within(scope=scope):
            self.block(node.body)
        cls.members = scope.names
        defined = {name for own in cls.lineage() if isinstance(own, Class) for name in own.members}
        self.record("base", cls.bases, node.lineno, names=tuple(sorted(defined)))
        self.bind(node.name, (cls,))

    def _decorate(self, node: FunctionNode | ast.ClassDef) -> None:
        for decorator in node.decorator_list:
            calls.call(self, self.value(decorator), Arguments(positional=1), decorator.lineno)
