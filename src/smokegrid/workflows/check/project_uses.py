"""Judging a project's uses of the packages that change, with drift's reader and judge."""

import ast
import gc
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from msgspec import structs

from smokegrid.model.case import Discovery
from smokegrid.model.results import Finding
from smokegrid.model.text import listed, one_line
from smokegrid.static.api.classes import forget_parsed_files
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import ModuleSymbol
from smokegrid.static.doubts import Doubt
from smokegrid.static.imports import top_level
from smokegrid.static.project import folder_sources
from smokegrid.static.scan import imported_words
from smokegrid.static.source.project import find_uses, own_top_modules
from smokegrid.static.syntax import UnparsableError, parse
from smokegrid.static.uses import Use, dotted, uses_of
from smokegrid.workflows.check.readable import Providers
from smokegrid.workflows.drift.check import (
    AffectedUse,
    affected_uses,
    is_from_a_neighbour,
    with_new_home,
)
from smokegrid.workflows.drift.wording import describe_parse_failure, use_finding

_DOTTED_STRING = re.compile(rb"""["'](\w+)[.:]\w""")  # as in mock.patch("a.b")
_CHECK_KINDS = {"module-gone": "missing-module", "name-gone": "missing-name"}
_IMPORT_WORDS = (b"import ", b"from ")
_MOST_NAMES = 5


@dataclass
class JudgedUses:
    """What other providers of one top-level module mean for the project."""

    new: list[Finding] = field(default_factory=list)
    old: list[Finding] = field(default_factory=list)  # imports that neither side meets
    left_open: list[str] = field(default_factory=list)


class ProjectUses:
    """A project's source, which is read once however many packages and cells change.

    ``old_folder`` holds the source before the change, if that is another.
    """

    def __init__(self, discovery: Discovery, folder: Path | None, old_folder: Path | None) -> None:
        self._files = folder_sources(folder)[0] if folder else []
        self._by_name = {file.name: file for file in self._files}
        self._imported = {top_level(use.spec) for use in discovery.uses}
        self._old_folder = old_folder
        self.judge = cache(self._judge)

    @cached_property
    def roots(self) -> frozenset[str]:
        """The words in the source that may be top-level modules of other packages."""
        words = set()
        for file in self._files:
            code = file.code.replace(b"\0", b"")  # UTF-16 too
            words.update(imported_words(code))
            words.update(map(bytes.decode, _DOTTED_STRING.findall(code)))
        words -= own_top_modules(self._files) | sys.stdlib_module_names
        return frozenset(words | self._imported)

    @cached_property
    def _uses(self) -> list[Use]:
        uses, _ = find_uses(self._files, self.roots)
        gc.collect()  # the project's syntax trees, before those of the packages take their room
        return uses

    def _judge(self, top: str, was: Providers, now: Providers) -> JudgedUses:
        """Judge the uses of a top-level module. Raises UndecidedError."""
        old, new = ApiReader(was.files), ApiReader(now.files)
        names = {*was.names, *now.names}
        uses = []
        for use in uses_of(self._uses, {top}, names):
            if not (is_from_a_neighbour(use, old) and is_from_a_neighbour(use, new)):
                uses.append(use)
        affected, unchecked = affected_uses(uses, old, new)

        judged = JudgedUses()
        for item in affected:
            change = item.change
            if change.is_consequence:
                continue
            if not change.preexisting:
                item = self._unless_edited(item)
                if top in new.modules:
                    item = with_new_home(item, old, new)
                judged.new.append(_finding(item, was, old))
            elif change.is_undecidable:
                unchecked += [item.use.symbol, *item.other_names]
            elif change.error and item.use.kind == "import":
                judged.old.append(structs.replace(_finding(item, was, old), severity="break"))
        if unchecked:
            names_text = listed(sorted(set(unchecked)), _MOST_NAMES)
            judged.left_open.append(f"its source does not show {names_text}")
        for failure in sorted(old.parse_failures | new.parse_failures):
            judged.left_open.append(one_line(describe_parse_failure(failure)))
        forget_parsed_files()
        return judged

    def is_import_statement(self, finding: Finding) -> bool:
        """Whether a finding is on the first line of an import statement."""
        lines = self._by_name[finding.file].code.splitlines()
        return b"".join(lines[finding.line - 1 : finding.line]).lstrip().startswith(_IMPORT_WORDS)

    def _unless_edited(self, item: AffectedUse) -> AffectedUse:
        """An argument that lands on another parameter is right if it was rewritten to suit it."""
        if not self._old_folder or item.change.difference.kind != "argument-moved":
            return item
        use = item.use
        before: set[str] = set()
        with suppress(OSError, UnparsableError):
            before.update(map(ast.dump, _calls((self._old_folder / use.file).read_bytes())))
        for call in _calls(self._by_name[use.file].code):
            is_the_use = call.lineno == use.line and len(call.args) >= use.arguments.positional
            if is_the_use and ast.dump(call) in before:
                return item
        return replace(item, change=item.change.softened(Doubt("edited-call")))


def _calls(code: bytes) -> list[ast.Call]:
    return [node for node in ast.walk(parse(code)) if isinstance(node, ast.Call)]


def _finding(item: AffectedUse, was: Providers, old: ApiReader) -> Finding:
    """drift's finding, with the fields and kinds that running gives the same fault."""
    use, step = item.use, item.change.gone_at
    owner = was.owner(use.symbol) or was.releases[0]
    finding = use_finding(item, owner.name, owner.version, "")
    missing = None
    if step is not None:
        missing = dotted(use.path[: step + 1])
        holder = old.follow(use)[step - 1] if step else None
        if finding.kind == "name-gone" and isinstance(holder, ModuleSymbol):
            missing = f"{dotted(use.path[:step])}:{use.path[step]}"
    message = finding.message
    if item.change.difference.name not in (use.symbol, dotted(use.path[: (step or 0) + 1])):
        message = f"{use.symbol}: {message}"
    return structs.replace(
        finding,
        kind=_CHECK_KINDS.get(finding.kind, finding.kind),
        message=one_line(message, 600),
        evidence="read",
        lacker=owner.name,
        missing=missing,
    )
