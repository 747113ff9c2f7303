"""Parsing, and the questions about syntax trees that programs and packages have in common."""

import ast
import threading
import warnings

from smokegrid.static.doubts import ParseFailure

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_PARSING = threading.Lock()  # neither the parser nor the warning filters may be shared by threads
_TYPE_WRAPPERS = ("Annotated", "ClassVar", "Final", "InitVar", "SkipValidation")


class UnparsableError(Exception):
    """Code that this Python cannot parse. It has no message if it is only nested too deeply."""

    def __init__(self, message: str = "", line: int = 1) -> None:
        super().__init__(message)
        self.line = line

    def in_file(self, file: str) -> ParseFailure:
        return ParseFailure(file, self.line, str(self))


def parse(code: bytes | str) -> ast.Module:
    """Parse code, or raise UnparsableError."""
    try:
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in other people's strings
            return ast.parse(code)
    except SyntaxError as error:
        raise UnparsableError(error.msg, error.lineno or 1) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise UnparsableError(str(error)) from error


def last_name(node: ast.AST | None) -> str:
    """The last name in an expression: ``c`` for ``c``, ``a.b.c``, ``a.c(...)`` and ``c[...]``."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def string_of(node: ast.AST | None) -> str | None:
    """The value of a string literal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return None


def keyword_of(node: ast.AST | None, name: str) -> ast.expr | None:
    """A keyword argument of a call or of a class definition."""
    if isinstance(node, ast.Call | ast.ClassDef):
        for keyword in node.keywords:
            if keyword.arg == name:
                return keyword.value
    return None


def flag_of(node: ast.AST | None, name: str, default: bool) -> bool:
    """A keyword argument that is given as True or False."""
    value = keyword_of(node, name)
    return bool(value.value) if isinstance(value, ast.Constant) else default


def decorator_names(node: FunctionNode | ast.ClassDef) -> set[str]:
    """The last name of each decorator."""
    return set(map(last_name, node.decorator_list))


def is_property(node: FunctionNode) -> bool:
    """Whether a method is a property of any kind, such as a cached one."""
    return any(name.endswith("property") for name in decorator_names(node))


def named_parameters(node: FunctionNode) -> list[ast.arg]:
    """A function's parameters, without ``*args`` and ``**kwargs``."""
    return [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]


def type_checking(test: ast.expr) -> bool | None:
    """True for ``TYPE_CHECKING``, False for ``not TYPE_CHECKING``, otherwise None."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand) if type_checking(operand):
            return False
        case ast.BoolOp(op=ast.And(), values=values) if any(map(type_checking, values)):
            return True
    if last_name(test) == "TYPE_CHECKING":
        return True
    return None


def imported_module(node: ast.ImportFrom, module: str, is_package: bool) -> str:
    """The absolute name of the module in a ``from ... import`` that stands in ``module``."""
    if not node.level:
        return node.module or ""
    parts = module.split(".")
    kept = parts[: max(0, len(parts) - node.level + is_package)]
    if node.module:
        kept.append(node.module)
    return ".".join(kept)


def unquoted(annotation: ast.expr) -> ast.expr:
    """An annotation, or the expression inside it if it is a string."""
    text = string_of(annotation)
    if text is None:
        return annotation
    try:
        body = parse(text.strip()).body
    except UnparsableError:
        return annotation
    if body and isinstance(body[0], ast.Expr):
        return body[0].value
    return annotation


def unsubscripted(node: ast.expr) -> ast.expr:
    """``Base`` for ``Base[T]``, and any other expression as it is."""
    return node.value if isinstance(node, ast.Subscript) else node


def elements(node: ast.expr) -> list[ast.expr]:
    """The elements of a tuple, or any other expression by itself."""
    return node.elts if isinstance(node, ast.Tuple) else [node]


def union_members(annotation: ast.expr | None) -> list[ast.expr]:
    """The alternatives of an annotation, without quotes and without wrappers such as Final."""
    if annotation is None:
        return []
    node = unquoted(annotation)
    match node:
        case ast.BinOp(op=ast.BitOr(), left=left, right=right):
            return union_members(left) + union_members(right)
        case ast.Subscript(slice=inner) if parts := elements(inner):
            name = last_name(node)
            if name == "Union":
                members = []
                for part in parts:
                    members += union_members(part)
                return members
            if name == "Optional":
                return [*union_members(parts[0]), ast.Constant(None)]
            if name in _TYPE_WRAPPERS:
                return union_members(parts[0])
    return [node]
