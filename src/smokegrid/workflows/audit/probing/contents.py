"""The modules and requirements of a wheel, read without installing it."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from packaging.metadata import parse_email
from remotezip import RangeNotSupported, RemoteZip, RemoteZipError

from smokegrid.model.errors import UndecidedError
from smokegrid.packages.index import TIMEOUT, http_session
from smokegrid.packages.locks.artifacts import File
from smokegrid.packages.settings import Settings
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest, write_whole

_LARGEST_DOWNLOAD = 100_000_000  # from a server that cannot send a part of a file


def wheel_modules(wheel: File, settings: Settings) -> list[str]:
    """Raises UndecidedError if the wheel cannot be read."""
    stored = cache_dir() / "audit" / digest(wheel.sha256)
    keep = bool(wheel.sha256) and not wheel.path
    if keep and stored.is_file():
        return stored.read_text(encoding="utf-8").split()
    with _opened(wheel, settings) as archive:
        modules = outermost_modules(archive.namelist())
    if keep:
        write_whole(stored, "\n".join(modules))
    return modules


def wheel_requirements(wheel: File, settings: Settings) -> list[str]:
    with _opened(wheel, settings) as archive:
        for name in archive.namelist():
            if name.count("/") == 1 and name.endswith(".dist-info/METADATA"):
                return parse_email(archive.read(name))[0].get("requires_dist", [])
    raise UndecidedError(f"{wheel.filename} has no metadata")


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


@contextmanager
def _opened(wheel: File, settings: Settings) -> Iterator[zipfile.ZipFile]:
    with ExitStack() as stack:
        try:
            if wheel.path:
                yield stack.enter_context(zipfile.ZipFile(wheel.path))
            else:
                yield _remote(wheel.url, settings, stack)
        except (OSError, zipfile.BadZipFile, RemoteZipError) as error:
            raise UndecidedError(f"cannot read {wheel.filename}") from error


def _remote(url: str, settings: Settings, stack: ExitStack) -> zipfile.ZipFile:
    session = stack.enter_context(http_session(settings, url))
    with suppress(RangeNotSupported):
        remote: zipfile.ZipFile = RemoteZip(url, session=session, timeout=TIMEOUT)
        return stack.enter_context(remote)
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with session.get(url, stream=True, timeout=TIMEOUT) as response:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 20):
            copy.write(chunk)
            if copy.tell() > _LARGEST_DOWNLOAD:
                raise OSError("too large to download for its names alone")
    return zipfile.ZipFile(copy)
