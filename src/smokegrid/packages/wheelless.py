"""Finding every package of a resolution that has no wheel. uv stops at the first."""

import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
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
from smokegrid.packages.settings import Settings

AskAgain = Callable[[Sequence[str], Sequence[str]], Refusal | None]
"""Resolves again with certain overrides and further requirements. None if that succeeds."""

_LARGEST_ARCHIVE = 16 * 2**20  # that is fetched for its requirements
_LARGEST_METADATA = 2**20
_METADATA_FILES = ("PKG-INFO", "requires.txt")


def name_all(
    first: Refusal,
    ask: AskAgain,
    settings: Settings,
    asked: Sequence[str] = (),
    overrides: Sequence[str] = (),
    may_build: Collection[str] = (),
) -> Refusal:
    """Extend a no-wheel refusal to all such packages, and say which of them can be built.

    Each is left out in turn, and the requirements that its source archive lists take its place.
    ``asked`` and ``overrides`` are those of the resolution. No package's code is run.
    """
    sources: dict[str, File | None] = {}
    added: list[str] = []
    refusal: Refusal | None = first
    while refusal and refusal.verdict == "no-wheel" and refusal.wheelless:
        name = refusal.wheelless[0]
        if name in sources:
            break
        declared = [item.requirement for item in refusal.declared]
        sources[name] = source = _source_archive(name, [*asked, *added, *declared], settings)
        if source:
            added += _listed_requirements(source, settings)
        kept = [line for line in overrides if requirement_name(line) not in sources]
        refusal = ask([*kept, *(f"{name} ; {NEVER}" for name in sources)], added)

    lacking = [name for name in sources if name not in may_build]
    reason = first.reason
    if others := [name for name in lacking if name != first.wheelless[0]]:
        reason += f"; {join_words(others)} {'has' if len(others) == 1 else 'have'} none either"
    if buildable := [name for name in lacking if sources[name]]:
        reason += f"; to build from source, add {join_words(buildable)} to the matrix's `build`"
    return structs.replace(first, reason=reason, wheelless=tuple(lacking) or first.wheelless)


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
