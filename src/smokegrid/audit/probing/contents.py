"""The modules that a wheel holds, read from its table of contents without installing it."""

import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from remotezip import RangeNotSupported, RemoteZip, RemoteZipError

from smokegrid.audit.artifacts import File
from smokegrid.errors import UndecidedError
from smokegrid.files import cache_dir, digest, write_whole
from smokegrid.resolve.index import TIMEOUT, http_session
from smokegrid.resolve.settings import Settings

_LARGEST_DOWNLOAD = 100_000_000  # from a server that cannot send a part of a file


def wheel_modules(wheel: File, settings: Settings) -> list[str]:
    """Raises UndecidedError if the wheel cannot be read."""
    stored = cache_dir() / "audit" / digest(wheel.sha256)
    keep = bool(wheel.sha256) and not wheel.path
    if keep and stored.is_file():
        return stored.read_text(encoding="utf-8").split()
    try:
        modules = outermost_modules(_members(wheel, settings))
    except (OSError, zipfile.BadZipFile, RemoteZipError) as error:
        raise UndecidedError(f"cannot read {wheel.filename}") from error
    if keep:
        write_whole(stored, "\n".join(modules))
    return modules


def folder_modules(folder: Path) -> list[str]:
    """What a project in either usual layout is likely to install."""
    patterns = ("*.py", "*/__init__.py")
    bases = (folder, folder / "src")
    return outermost_modules(
        str(file.relative_to(base)) for base in bases for p in patterns for file in base.glob(p)
    )


def outermost_modules(members: Iterable[str]) -> list[str]:
    """``yaml`` for a package, and ``google.protobuf`` for one inside a namespace."""
    paths = [member.split("/") for member in members]
    paths = [parts[2:] if parts[0].endswith(".data") else parts for parts in paths]
    packages = {tuple(parts[:-1]) for parts in paths if parts and parts[-1] == "__init__.py"}
    found = set()
    for parts in paths:
        if parts and parts[-1].endswith((".py", ".so", ".pyd")):
            module = (*parts[:-1], parts[-1].partition(".")[0])
            starts = (module[:size] for size in range(1, len(module)))
            found.add(next((start for start in starts if start in packages), module))
    if any(len(parts) == 1 and parts[0].endswith(".pth") for parts in paths):
        found |= {module[-1:] for module in found}  # it may put an inner folder on the path
    return sorted(".".join(module) for module in found if all(map(str.isidentifier, module)))


def _members(wheel: File, settings: Settings) -> list[str]:
    if wheel.path:
        with zipfile.ZipFile(wheel.path) as archive:
            return archive.namelist()
    with http_session(settings, wheel.url) as session:
        try:
            with RemoteZip(wheel.url, session=session, timeout=TIMEOUT) as remote:
                return list(remote.namelist())
        except RangeNotSupported:
            pass
        with (
            session.get(wheel.url, stream=True, timeout=TIMEOUT) as response,
            tempfile.TemporaryFile() as copy,
        ):
            response.raise_for_status()
            for chunk in response.iter_content(1 << 20):
                copy.write(chunk)
                if copy.tell() > _LARGEST_DOWNLOAD:
                    raise OSError("too large to download for its names alone")
            return zipfile.ZipFile(copy).namelist()
