"""Conditions about Python's version and the platform, as environment markers."""

import ast
import re
from dataclasses import replace

from smokegrid.model.case import Discovery, SourceImport, Target
from smokegrid.packages.locks.targets import meets
from smokegrid.static.syntax import string_of

_VARIABLES = {
    "sys.platform": "sys_platform",
    "os.name": "os_name",
    "platform.system()": "platform_system",
    "platform.machine()": "platform_machine",
}
_VERSION = re.compile(r"(sys\.)?version_info(\[0?:[23]\]|\[0\]|\.major)?")
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def marker_of(test: ast.AST, holds: bool = True) -> str:
    """The marker for where a test is true, or false. Nothing if it asks about anything else."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return marker_of(operand, not holds)
        case ast.BoolOp(op=joint, values=values):
            parts = [marker_of(value, holds) for value in values]
            word = " and " if isinstance(joint, ast.And) == holds else " or "
            return f"({word.join(parts)})" if all(parts) else ""
        case ast.Call(func=ast.Attribute(value=left, attr="startswith"), args=[right]):
            variable, text = _VARIABLES.get(ast.unparse(left)), string_of(right)
            if variable and text and text.isalnum():
                text = {"win": "win32"}.get(text, text)  # which is also in "darwin"
                return f"'{text}' {'in' if holds else 'not in'} {variable}"
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            if sign := _OPERATORS.get(type(operator)):
                return _comparison(ast.unparse(left), sign if holds else _OPPOSITES[sign], right)
    return ""


def for_target(discovery: Discovery, target: Target) -> Discovery:
    """Drop the imports that cannot run on a target, and make the others with a marker certain."""
    place = replace(target, python=".".join(target.python.split(".")[:2]))

    def decided(uses: tuple[SourceImport, ...]) -> tuple[SourceImport, ...]:
        kept = []
        for use in uses:
            if not use.marker:
                kept.append(use)
            elif meets(place, use.marker):
                kept.append(replace(use, conditional=False, marker=""))
        return tuple(kept)

    return replace(discovery, uses=decided(discovery.uses), reads=decided(discovery.reads))


def _comparison(left: str, sign: str, right: ast.expr) -> str:
    text = string_of(right) or ""
    if left in _VARIABLES and sign in ("==", "!=") and re.fullmatch(r"\w+", text):
        return f"{_VARIABLES[left]} {sign} '{text}'"
    version = ".".join(re.findall(r"\d+", ast.unparse(right)))
    found = _VERSION.fullmatch(left)
    if not found or not re.fullmatch(r"[\d(), ]+", ast.unparse(right)) or not version:
        return ""
    if sign in ("==", "!="):
        return f"python_full_version {sign} '{version}.*'" if found[2] else ""
    if found[2] and sign in (">", "<="):  # a slice may equal its bound, which the whole never does
        start, dot, last = version.rpartition(".")
        version = f"{start}{dot}{int(last) + 1}"
    return f"python_full_version {'>=' if '>' in sign else '<'} '{version}'"
