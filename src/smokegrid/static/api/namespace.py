"""The names that the body of a module or of a class binds."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from smokegrid.static.doubts import Doubt
from smokegrid.static.syntax import (
    FunctionNode,
    imported_module,
    last_name,
    parse,
    string_of,
    type_checking,
)

WILDCARD = "*"
_ADDING_METHODS = ("append", "extend", "insert", "setdefault", "update")
_LITERAL_LIST_PARTS = ast.List | ast.Tuple | ast.Constant | ast.BinOp | ast.Add | ast.Load


@dataclass(frozen=True)
class Binding:
    """One statement that gives a name a value, or deletes it."""

    node: ast.AST
    line: int
    certain: bool = True  # False in a branch, where an earlier binding may be the one that holds
    typing_only: bool = False  # declared for type checkers, and not bound when the code runs
    module: str = ""  # of an import
    attribute: str = ""  # of a from-import
    value: ast.expr | None = None
    annotation: ast.expr | None = None

    @property
    def is_deletion(self) -> bool:
        return isinstance(self.node, ast.Delete)


class Namespace:
    """The bindings of a module or a class, and the ways in which it may make further names."""

    def __init__(self, body: list[ast.stmt], module: str, is_package: bool = False) -> None:
        self.body = body
        self.module = module
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.imported: set[str] = set()  # modules that running the body loads
        self.attached: set[tuple[str, str]] = set()  # holder and name of ``holder.name = value``
        self.exports: set[str] | None = None  # what is seen to go into __all__
        self._is_package = is_package
        self._exports_are_literal = True
        self._export_calls = 0
        self._scan(body, Binding(ast.Pass(), 0))

    def find(self, name: str) -> list[Binding]:
        """The bindings of a name, in the order of the source."""
        return self.bindings.get(name, [])

    def defines(self, name: str) -> bool:
        """Whether the name has its home here, and is not just imported."""
        for binding in self.find(name):
            if not (binding.module or binding.typing_only or binding.is_deletion):
                return True
        return False

    def loads(self, module: str) -> bool:
        """Whether running the body imports this module, or one inside it."""
        return any(f"{imported}.".startswith(f"{module}.") for imported in self.imported)

    def lazy_targets(self, name: str) -> Iterator[str]:
        """The values of ``"name": "module"`` and ``"name": "module:attribute"`` in dictionaries."""
        for node in self.nodes:
            if isinstance(node, ast.Dict):
                for key, value in zip(node.keys, node.values, strict=True):
                    if string_of(key) == name and (target := string_of(value)):
                        yield target

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of the body, at any depth."""
        return list(ast.walk(ast.Module(self.body, [])))

    @cached_property
    def exports_are_complete(self) -> bool:
        """Whether ``__all__`` exists and has nothing but ``exports``. A decorator may add to it."""
        if self.exports is None or not self._exports_are_literal:
            return False
        calls = 0
        for node in self.nodes:
            if isinstance(node, ast.Attribute) and node.attr in _ADDING_METHODS:
                calls += last_name(node.value) == "__all__"
        return calls == self._export_calls

    @cached_property
    def strings(self) -> set[str]:
        """The text of every string literal."""
        return set(filter(None, map(string_of, self.nodes)))

    @cached_property
    def declared_global(self) -> set[str]:
        """The names that functions assign through ``global``."""
        names = set()
        for node in self.nodes:
            if isinstance(node, ast.Global):
                names.update(node.names)
        return names

    @cached_property
    def dynamic(self) -> Doubt | None:
        """How the module makes names that no statement shows, if it does."""
        if self.find("__getattr__"):
            return Doubt("getattr", self.module)
        for node in self.nodes:
            match node:
                case (
                    ast.Subscript(value=ast.Call(ast.Name("globals")), ctx=ast.Store())
                    | ast.Attribute(ast.Call(ast.Name("globals")), "update" | "setdefault")
                    | ast.Assign(value=ast.Call(ast.Name("globals")))
                ):
                    return Doubt("writes-globals", self.module)
                case ast.Subscript(value=ast.Attribute(attr="modules"), slice=ast.Name("__name__")):
                    return Doubt("replaces-itself", self.module)
        for node in _run_at_import(self.body):
            if isinstance(node, ast.Call) and _exposes_namespace(node):
                return Doubt("makes-names", self.module)
        return None

    @cached_property
    def makes_modules(self) -> bool:
        """Whether submodules may exist that no file stands for."""
        return bool(self.find("__path__")) or any(map(_changes_import_system, self.nodes))

    def _scan(self, body: list[ast.stmt], around: Binding) -> None:
        for node in body:
            self._statement(node, replace(around, node=node, line=node.lineno))

    def _statement(self, node: ast.stmt, here: Binding) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.bindings[node.name].append(here)
            case ast.Import() | ast.ImportFrom():
                self._import(node, here)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, replace(here, value=value))
            case ast.AnnAssign(target=target, annotation=annotation, value=given):
                typing_only = here.typing_only or given is None
                binding = replace(here, value=given, annotation=annotation, typing_only=typing_only)
                self._assign(target, binding)
            case ast.AugAssign(target=ast.Name(id="__all__"), value=value):
                self._export(value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__"), method), args=[value])):
                self._export_calls += method in _ADDING_METHODS
                self._export(value)
            case ast.Delete(targets=targets) if here.certain:
                for target in targets:
                    self._assign(target, here)
            case ast.If(test=test) if (checking := type_checking(test)) is not None:
                self._scan(node.body, replace(here, typing_only=here.typing_only or checking))
                self._scan(node.orelse, replace(here, typing_only=here.typing_only or not checking))
            case ast.If(test=test) if ast.unparse(test) == "__name__ == '__main__'":
                self._scan(node.orelse, here)
            case ast.With(items=items):
                for item in items:
                    if item.optional_vars:
                        self._assign(item.optional_vars, here)
                self._scan(node.body, here)
            case _ if type(node).__name__ == "TypeAlias":  # from Python 3.12
                self._assign(vars(node)["name"], replace(here, value=vars(node)["value"]))
            case _:
                in_branch = replace(here, certain=False)
                if isinstance(node, ast.For):
                    self._assign(node.target, in_branch)
                self._scan(_nested_statements(node), in_branch)

    def _import(self, node: ast.Import | ast.ImportFrom, here: Binding) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                module = imported_module(node, self.module, self._is_package)
                name = alias.asname or alias.name
                binding = replace(here, module=module, attribute=alias.name)
            else:
                module = alias.name
                name = alias.asname or module.partition(".")[0]
                binding = replace(here, module=module if alias.asname else name)
            self.bindings[name].append(binding)
            if not here.typing_only:
                self.imported.add(module)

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
                self.attached.add((holder, name))

    def _export(self, value: ast.expr) -> None:
        if self.exports is None:
            self.exports = set()
        for part in ast.walk(value):
            if name := string_of(part):
                self.exports.add(name)
            if not isinstance(part, _LITERAL_LIST_PARTS):
                self._exports_are_literal = False


@lru_cache(maxsize=512)  # most files are the same from one release to the next
def read_namespace(code: bytes, module: str, is_package: bool) -> Namespace:
    """Parse a module, or raise UnparsableError."""
    return Namespace(parse(code).body, module, is_package)


def _nested_statements(node: ast.stmt) -> list[ast.stmt]:
    statements = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            statements.append(child)
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            statements += child.body
    return statements


def _run_at_import(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes outside functions and classes."""
    waiting: list[ast.AST] = list(body)
    while waiting:
        node = waiting.pop()
        if not isinstance(node, FunctionNode | ast.ClassDef | ast.Lambda):
            yield node
            waiting += ast.iter_child_nodes(node)


def _exposes_namespace(call: ast.Call) -> bool:
    """Whether a call is like ``exec(...)``, ``locals().update(...)`` or ``fill(globals())``."""
    operands = list(call.args)
    match call.func:
        case ast.Name(id="exec"):
            return True
        case ast.Attribute(value=holder):
            operands.append(holder)
    for operand in operands:
        match operand:
            case ast.Call(ast.Name("globals" | "locals" | "vars"), args=[], keywords=[]):
                return True
    return False


def _changes_import_system(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(value=ast.Attribute(attr="modules"), slice=key, ctx=ast.Store()):
            return last_name(key) != "__name__"
        case ast.Call(ast.Attribute(ast.Call(ast.Name("globals")), "update"), args=[names]):
            return last_name(names) in ("__dict__", "vars")  # another package's, with its __path__
        case ast.Attribute(value=holder, attr=method) if method in _ADDING_METHODS:
            is_finder_list = last_name(holder) in ("__path__", "meta_path")
            return is_finder_list or ast.unparse(holder) == "sys.modules"
    return False
