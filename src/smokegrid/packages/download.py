"""Fetching a lock's wheels into a folder."""

import secrets
import shutil
from pathlib import Path
from typing import IO

from smokegrid.model.case import LockedPackage
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.client import explain, http_client
from smokegrid.packages.index import File, has_hash
from smokegrid.packages.settings import Settings


def download(package: LockedPackage, folder: Path, settings: Settings) -> None:
    """Put a package's wheels in ``folder``. One that is there with the right hash is kept."""
    if package.built:
        raise BadInputError(
            f"{package.name} has to be built from source, and a bundle holds only wheels; "
            "build its wheel, and give the folder with --find-links"
        )
    for address in package.wheels:
        wheel = File.at(address)
        target = folder / wheel.filename
        try:
            if not _is_present(target, package):
                _fetch(wheel, target, package, settings)
        except OSError as error:
            message = f"cannot fetch {wheel.filename}: {explain(error, settings)}"
            raise UndecidedError(message) from error


def _is_present(target: Path, package: LockedPackage) -> bool:
    if not target.exists():
        return False
    with target.open("rb") as content:
        return _has_listed_hash(content, package)


def _fetch(wheel: File, target: Path, package: LockedPackage, settings: Settings) -> None:
    """Write a draft, which takes the target's place once it is whole and checked."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("w+b") as content:
            if wheel.path:
                with wheel.path.open("rb") as original:
                    shutil.copyfileobj(original, content)
            else:
                http_client(settings).download(wheel.url, content)
            if package.hashes and not _has_listed_hash(content, package):
                raise UndecidedError(f"{target.name} does not have the hash that the index gives")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _has_listed_hash(content: IO[bytes], package: LockedPackage) -> bool:
    return any(has_hash(content, algorithm, digits) for algorithm, digits in package.digests)
