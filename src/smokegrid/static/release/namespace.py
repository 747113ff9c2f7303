"""The names that the body of a module or of a class binds."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from smokegrid.static.syntax import FunctionNode, absolute, last_name, parse, text_of, type_checking

STAR = "*"


@dataclass(frozen=True)
class Binding:
    node: ast.AST
    line: int
    certain: bool = True  # False in a branch, where an earlier binding may be the one that holds
    typing: bool = False  # declared for type checkers, and not bound when the code runs
    module: str = ""  # of an import
    attribute: str = ""  # of a from-import
    value: ast.expr | None = None
    annotation: ast.expr | None = None


class Namespace:
    def __init__(self, body: list[ast.stmt], module: str, is_package: bool = False) -> None:
        self.body, self.module, self._is_package = body, module, is_package
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.imported: set[str] = set()  # modules that running the body loads
        self.attached: dict[tuple[str, str], Binding] = {}  # Holder.name = value
        self.exports: set[str] | None = None  # what is seen to go into __all__
        self._exports_literal = True
        self._export_calls = 0
        self._scan(body, Binding(ast.Pass(), 0))

    def find(self, name: str) -> list[Binding]:
        return self.bindings.get(name, [])

    def defines(self, name: str) -> bool:
        """Whether the name has its home here, and is not just imported."""
        return any(
            not (b.module or b.typing or isinstance(b.node, ast.Delete)) for b in self.find(name)
        )

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.body for node in ast.walk(statement)]

    @cached_property
    def exports_known(self) -> bool:
        """Whether ``__all__`` has nothing but ``exports``. A decorator may add to it."""
        adding = [x for x in self.nodes if isinstance(x, ast.Attribute) and x.attr in _ADDING]
        calls = sum(last_name(node.value) == "__all__" for node in adding)
        return self._exports_literal and calls == self._export_calls

    @cached_property
    def strings(self) -> set[str]:
        return {text for node in self.nodes if (text := text_of(node))}

    @cached_property
    def assigned_later(self) -> set[str]:
        return {name for node in self.nodes if isinstance(node, ast.Global) for name in node.names}

    @cached_property
    def dynamic(self) -> str:
        """How the module makes names that no statement shows, if it does."""
        if self.find("__getattr__"):
            return "has a __getattr__"
        for node in self.nodes:
            match node:
                case (
                    ast.Subscript(value=ast.Call(func=ast.Name(id="globals")), ctx=ast.Store())
                    | ast.Attribute(
                        value=ast.Call(func=ast.Name(id="globals")), attr="update" | "setdefault"
                    )
                    | ast.Assign(value=ast.Call(func=ast.Name(id="globals")))
                ):
                    return "writes to globals()"
                case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name("__name__")):
                    return "changes itself through sys.modules"
        for node in _run_at_import(self.body):
            if isinstance(node, ast.Call) and _hands_itself_over(node):
                return "makes names while it is imported"
        return ""

    @cached_property
    def makes_modules(self) -> bool:
        """Whether submodules may exist that no file stands for."""
        for node in self.nodes:
            match node:
                case ast.Subscript(value=ast.Attribute(attr="modules"), slice=key, ctx=ast.Store()):
                    if last_name(key) != "__name__":
                        return True
                case ast.Attribute(value=holder, attr=how) if how in _ADDING:
                    if last_name(holder) in ("__path__", "meta_path") or (
                        ast.unparse(holder) == "sys.modules"
                    ):
                        return True
        return bool(self.find("__path__"))

    def _scan(self, body: list[ast.stmt], around: Binding) -> None:
        for node in body:
            here = replace(around, node=node, line=node.lineno)
            branch = replace(here, certain=False)
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self.bindings[node.name].append(here)
                case ast.Import() | ast.ImportFrom():
                    self._import(node, here)
                case ast.Assign(targets=targets, value=value):
                    for target in targets:
                        self._assign(target, replace(here, value=value))
                case ast.AnnAssign(target=target, annotation=annotation, value=given):
                    typing = here.typing or given is None
                    declared = replace(here, value=given, annotation=annotation, typing=typing)
                    self._assign(target, declared)
                case ast.AugAssign(target=ast.Name(id="__all__"), value=value):
                    self._export(value)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__"), how), args=[value])):
                    self._export_calls += how in _ADDING
                    self._export(ast.List([value]) if how != "extend" else value)
                case ast.Delete(targets=targets) if here.certain:
                    for target in targets:
                        self._assign(target, here)
                case ast.If(test=test) if (checking := type_checking(test)) is not None:
                    self._scan(node.body, replace(here, typing=here.typing or checking))
                    self._scan(node.orelse, replace(here, typing=here.typing or not checking))
                case ast.If(test=test) if ast.unparse(test) == "__name__ == '__main__'":
                    self._scan(node.orelse, here)
                case ast.With(items=items):
                    for variable in filter(None, (item.optional_vars for item in items)):
                        self._assign(variable, here)
                    self._scan(node.body, here)
                case _ if type(node).__name__ == "TypeAlias":  # from Python 3.12
                    self._assign(vars(node)["name"], replace(here, value=vars(node)["value"]))
                case _:
                    if isinstance(node, ast.For):
                        self._assign(node.target, branch)
                    self._scan(list(_nested(node)), branch)

    def _import(self, node: ast.Import | ast.ImportFrom, here: Binding) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                loaded, name = alias.name, alias.asname or alias.name.partition(".")[0]
                binding = replace(here, module=loaded if alias.asname else name)
            else:
                loaded = absolute(node, self.module, self._is_package)
                name = alias.asname or alias.name
                binding = replace(here, module=loaded, attribute=alias.name)
            self.bindings[name].append(binding)
            self.imported |= set() if here.typing else {loaded}

    def _assign(self, target: ast.expr, binding: Binding) -> None:
        match target:
            case ast.Name(id=name):
                self.bindings[name].append(binding)
                if name == "__all__" and binding.value:
                    self._export(binding.value)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self._assign(part, replace(binding, value=None))
            case ast.Attribute(value=ast.Name(id=holder), attr=name):
                self.attached[holder, name] = binding

    def _export(self, value: ast.expr) -> None:
        parts = list(ast.walk(value))
        literal = ast.List | ast.Tuple | ast.Constant | ast.BinOp | ast.Add | ast.Load
        self.exports = (self.exports or set()) | set(filter(None, map(text_of, parts)))
        self._exports_literal &= all(isinstance(part, literal) for part in parts)


_ADDING = ("append", "extend", "insert", "setdefault", "update")


@lru_cache(maxsize=512)  # most files are the same from one release to the next
def read_module(code: bytes, module: str, is_package: bool) -> Namespace:
    return Namespace(parse(code).body, module, is_package)


def _nested(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from child.body


def _run_at_import(body: list[ast.stmt]) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = list(body)
    while waiting:
        node = waiting.pop()
        if not isinstance(node, FunctionNode | ast.ClassDef | ast.Lambda):
            yield node
            waiting += ast.iter_child_nodes(node)


def _hands_itself_over(call: ast.Call) -> bool:
    """``exec(...)``, ``locals().update(...)`` or ``fill(globals())``."""
    operands = [*call.args, *([call.func.value] if isinstance(call.func, ast.Attribute) else [])]
    own = {"globals()", "locals()", "vars()"}
    given = any(isinstance(x, ast.Call) and ast.unparse(x) in own for x in operands)
    return given or (isinstance(call.func, ast.Name) and call.func.id == "exec")
