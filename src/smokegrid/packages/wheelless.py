"""Finding every package of a resolution that has no wheel. uv stops at the first."""

import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

import importlib_metadata
from msgspec import structs
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from smokegrid.model.case import Refusal
from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import join_words
from smokegrid.model.values import requirement_name
from smokegrid.packages.client import http_client
from smokegrid.packages.index import File, list_releases
from smokegrid.packages.locks.targets import NEVER
from smokegrid.packages.request import Request, ResolverAnswer
from smokegrid.packages.settings import Settings

AskAgain = Callable[[Refusal, Sequence[str]], Refusal | None]
"""Resolves again after a refusal, with certain overrides. None if that succeeds."""

_LARGEST_ARCHIVE = 16 * 2**20  # that is fetched for its requirements
_LARGEST_METADATA = 2**20
_METADATA_FILES = ("PKG-INFO", "requires.txt")


def find_wheelless(first: Refusal, ask: AskAgain, overrides: Sequence[str]) -> tuple[str, ...]:
    """The package that ``first`` names, and those that show as each is left out in turn."""
    names: list[str] = []
    refusal: Refusal | None = first
    while refusal and refusal.verdict == "no-wheel" and refusal.wheelless:
        if refusal.wheelless[0] in names:
            break
        names.append(refusal.wheelless[0])
        kept = [line for line in overrides if requirement_name(line) not in names]
        refusal = ask(refusal, [*kept, *(f"{name} ; {NEVER}" for name in names)])
    return tuple(names)


def with_all_wheelless(
    first: Refusal,
    request: Request,
    ask: Callable[[Request], ResolverAnswer],
    settings: Settings,
    may_build: Collection[str],
) -> Refusal:
    """Extend a no-wheel refusal to all such packages, and say which of them can be built.

    The requirements that a source archive lists take its package's place. No code of it is run.
    """
    roots = list(request.roots)
    buildable = []

    def ask_again(refusal: Refusal, overrides: Sequence[str]) -> Refusal | None:
        name = refusal.wheelless[0]
        declared = [item.requirement for item in refusal.declared]
        if source := _source_archive(name, [*roots, *declared], settings):
            roots.extend(_listed_requirements(source, settings))
            if name not in may_build:
                buildable.append(name)
        answer = ask(replace(request, roots=tuple(roots), overrides=tuple(overrides)))
        return answer if isinstance(answer, Refusal) else None

    names = find_wheelless(first, ask_again, request.overrides)
    reason = first.reason
    if others := [name for name in names[1:] if name not in may_build]:
        reason += f"; {none_either(others)}"
    if buildable:
        reason += f"; to build from source, add {join_words(buildable)} to the matrix's `build`"
    return structs.replace(first, reason=reason)


def none_either(names: Sequence[str]) -> str:
    """The clause that follows a sentence on one package with no wheel."""
    return f"{join_words(names)} {'has' if len(names) == 1 else 'have'} none either"


def _source_archive(name: str, lines: Iterable[str], settings: Settings) -> File | None:
    """That of the newest release which the requirements on the package admit."""
    wanted = SpecifierSet()
    for requirement in _parsed(lines):
        if requirement_name(requirement.name) == name and not requirement.marker:
            wanted &= requirement.specifier
    archives = {}
    with suppress(UndecidedError):
        for release in list_releases(name, settings):
            for file in release.files:
                if file not in release.wheels:
                    archives[release.version] = file
    admitted = list(wanted.filter(archives))
    return archives[max(admitted)] if admitted else None


def _listed_requirements(archive: File, settings: Settings) -> list[str]:
    """The requirements in a source archive's metadata. A build may find others."""
    try:
        with archive.path.open("rb") if archive.path else tempfile.TemporaryFile() as content:
            if not archive.path:
                http_client(settings).download(archive.url, content, _LARGEST_ARCHIVE)
                content.seek(0)
            texts = _read_metadata(content, archive.filename)
        lines = _ArchiveMetadata(texts).requires or ()
    except (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile):
        return []
    return [str(requirement) for requirement in _parsed(lines) if not requirement.url]


def _read_metadata(content: IO[bytes], filename: str) -> dict[str, str]:
    """The text of each metadata file, from the one nearest to the archive's top."""
    found: dict[PurePosixPath, bytes] = {}
    if filename.endswith(".zip"):
        with zipfile.ZipFile(content) as zipped:
            for path in map(PurePosixPath, zipped.namelist()):
                if path.name in _METADATA_FILES:
                    found[path] = zipped.open(str(path)).read(_LARGEST_METADATA)
    else:
        with tarfile.open(fileobj=content) as tar:
            for member in tar:
                path = PurePosixPath(member.name)
                if path.name in _METADATA_FILES and member.isfile():
                    file = tar.extractfile(member)
                    found[path] = file.read(_LARGEST_METADATA) if file else b""
    texts: dict[str, str] = {}
    for path in sorted(found, key=lambda path: len(path.parts)):
        if path.name == "PKG-INFO" or path.parent.suffix == ".egg-info":
            texts.setdefault(path.name, found[path].decode(errors="replace"))
    return texts


class _ArchiveMetadata(importlib_metadata.Distribution):
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = {"PKG-INFO": "Metadata-Version: 1.0", **texts}

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: object) -> Path:
        raise NotImplementedError


def _parsed(lines: Iterable[str]) -> list[Requirement]:
    requirements = []
    for line in lines:
        with suppress(InvalidRequirement):
            requirements.append(Requirement(line))
    return requirements
