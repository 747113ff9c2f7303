"""Questions about syntax trees that come up both in the user's code and in a release."""

import ast
import sys
import threading
import warnings

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_PARSING = threading.Lock()  # neither the parser nor the warning filters may be shared by threads


class UnparsableError(Exception):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line

    @property
    def explained(self) -> str:
        """The Python is named because the code may be written for a newer one."""
        return "does not parse on Python {}.{}: {}".format(*sys.version_info[:2], self)


def parse(code: bytes | str) -> ast.Module:
    try:
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about escapes in other people's strings
            return ast.parse(code)
    except SyntaxError as error:
        raise UnparsableError(error.msg, error.lineno or 1) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise UnparsableError(str(error) or "it is nested too deeply") from error


def last_name(node: ast.AST | None) -> str:
    """``c`` for each of ``c``, ``a.b.c``, ``a.c(...)`` and ``c[...]``."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def keyword_of(node: ast.AST | None, name: str) -> ast.expr | None:
    keywords = node.keywords if isinstance(node, ast.Call | ast.ClassDef) else []
    return next((keyword.value for keyword in keywords if keyword.arg == name), None)


def flag_of(node: ast.AST | None, name: str, default: bool) -> bool:
    """A keyword argument that is given as True or False."""
    value = keyword_of(node, name)
    return bool(value.value) if isinstance(value, ast.Constant) else default


def decorated(node: FunctionNode | ast.ClassDef, *names: str) -> bool:
    return any(last_name(decorator) in names for decorator in node.decorator_list)


def is_property(node: FunctionNode) -> bool:
    return any(last_name(item).endswith("property") for item in node.decorator_list)


def type_checking(test: ast.expr) -> bool | None:
    """True for ``TYPE_CHECKING``, False for ``not TYPE_CHECKING``, otherwise None."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand) if type_checking(operand):
            return False
        case ast.BoolOp(op=ast.And(), values=values) if any(map(type_checking, values)):
            return True
    return True if last_name(test) == "TYPE_CHECKING" else None


def leaves(block: list[ast.stmt]) -> bool:
    """Whether control never reaches the statement after this block."""
    return bool(block) and isinstance(block[-1], ast.Return | ast.Raise | ast.Continue)


def absolute(node: ast.ImportFrom, module: str, is_package: bool) -> str:
    """The module that ``from ... import`` names, when it stands in ``module``."""
    if not node.level:
        return node.module or ""
    parts = module.split(".")
    kept = parts[: max(0, len(parts) - node.level + is_package)]
    return ".".join([*kept, *filter(None, [node.module])])


def unquoted(annotation: ast.expr) -> ast.expr:
    """An annotation, or the expression inside it if it is a string."""
    try:
        body = parse((text_of(annotation) or "").strip()).body
    except UnparsableError:
        return annotation
    return body[0].value if body and isinstance(body[0], ast.Expr) else annotation


def elements(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def union_members(annotation: ast.expr) -> list[ast.expr]:
    """The alternatives of an annotation, without quotes and without wrappers such as Final."""
    node = unquoted(annotation)
    match node:
        case ast.BinOp(op=ast.BitOr(), left=left, right=right):
            return union_members(left) + union_members(right)
        case ast.Subscript(slice=inner) if parts := elements(inner):
            name = last_name(node)
            if name == "Union":
                return [member for part in parts for member in union_members(part)]
            if name == "Optional":
                return [*union_members(parts[0]), ast.Constant(None)]
            if name in ("Annotated", "ClassVar", "Final", "InitVar", "SkipValidation"):
                return union_members(parts[0])
    return [node]
