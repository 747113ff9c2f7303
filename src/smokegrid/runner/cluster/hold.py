"""A node's copies of what it was sent. They go by their hashes, so each is sent once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath

from filelock import FileLock

from smokegrid.errors import UndecidedError
from smokegrid.files import cache_dir, file_digest, write_whole
from smokegrid.runner.cluster.messages import Lacking, Piece, Stock


def hold_folder() -> Path:
    """The part of the cache that is trimmed only when it has not been used for a while."""
    return cache_dir() / "wheels"


def folders_of(stock: Stock) -> Iterator[str]:
    yield from (*stock.trees, *stock.written)
    yield from (_folder_of(sha) for tree in stock.trees.values() for sha in tree.values())


def keep(folders: Iterable[str]) -> None:
    """Marks them as in use. Without one, a cell could fail for no fault of its packages."""
    for folder in (hold_folder() / name for name in folders):
        if not folder.is_dir():
            raise UndecidedError("the node's cache was cleaned during the run")
        folder.touch()


def lay_out(stock: Stock) -> Lacking:
    hold, lacking = hold_folder(), {}
    for folder in folders_of(stock):
        (hold / folder).mkdir(parents=True, exist_ok=True)
    keep(folders_of(stock))
    for folder, files in stock.written.items():
        for name, content in files.items():
            file = hold / folder / name
            if not file.is_file() or file.read_bytes() != content:
                write_whole(file, content)
    for folder, tree in stock.trees.items():
        for name, sha in tree.items():
            link, file = hold / folder / name, hold / _folder_of(sha) / PurePath(name).name
            link.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(file)
            if not file.is_file():
                lacking[sha, file.name] = True
    return Lacking(list(lacking))


def take(piece: Piece) -> Lacking:
    """Nodes and runs that share a cache may fill one draft together: they write the same bytes."""
    file = hold_folder() / _folder_of(piece.sha) / piece.name
    draft = file.with_name(f".{piece.name}.part")
    with FileLock(file.with_name(".lock")):
        if file.is_file():
            return Lacking()
        draft.touch()
        with draft.open("r+b") as output:
            output.seek(piece.offset)
            output.write(piece.data)
        if not piece.data:
            if file_digest(draft) != piece.sha:
                draft.unlink()
                raise UndecidedError(f"{piece.name} changed while it was being sent")
            draft.replace(file)
    return Lacking()


def _folder_of(sha: str) -> str:
    return sha[:32]
