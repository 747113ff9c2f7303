"""Fetching a lock's wheels into a folder."""

import hashlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from smokegrid.model.case import LockedPackage
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.model.text import one_line, without_addresses, without_credentials
from smokegrid.packages.index import TIMEOUT, http_session
from smokegrid.packages.settings import Settings, local_path
from smokegrid.system.files import file_digest


def download(package: LockedPackage, folder: Path, settings: Settings) -> None:
    """A file that is already there with the right hash is kept."""
    if package.built:
        raise BadInputError(
            f"{package.name} has to be built from source, and a bundle holds only wheels; "
            "build its wheel, and give the folder with --find-links"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for address in package.wheels:
        target = folder / Path(unquote(urlsplit(address).path)).name
        if target.exists() and file_digest(target) in package.hashes:
            continue
        draft, sha = folder / f".{secrets.token_hex(4)}.tmp", hashlib.sha256()
        try:
            with draft.open("wb") as file:
                for block in _blocks(address, settings):
                    sha.update(block)
                    file.write(block)
            if package.hashes and sha.hexdigest() not in package.hashes:
                raise UndecidedError(f"{target.name} does not have the hash that the index gives")
            draft.replace(target)
        except OSError as error:
            cause = one_line(without_addresses(without_credentials(str(error), settings.secrets)))
            raise UndecidedError(f"cannot fetch {target.name}: {cause}") from error
        finally:
            draft.unlink(missing_ok=True)


def _blocks(address: str, settings: Settings) -> Iterator[bytes]:
    if path := local_path(address):
        with path.open("rb") as file:
            yield from iter(lambda: file.read(2**20), b"")
        return
    with (
        http_session(settings, address) as session,
        session.get(address, stream=True, timeout=TIMEOUT) as response,
    ):
        response.raise_for_status()
        yield from response.iter_content(2**20)
