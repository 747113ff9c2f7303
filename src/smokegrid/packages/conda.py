"""Installing conda-forge's packages into the cache, with py-rattler and no root."""

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from smokegrid.model.errors import UndecidedError
from smokegrid.model.text import count, one_line, publishable
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import digest, remove_tree
from smokegrid.system.processes import check_not_cancelled

log = logging.getLogger(__name__)


class FetchError(UndecidedError):
    """Some packages could not be had."""


def conda_prefix(
    subdir: str, glibc: str, specs: Sequence[str], finish: Callable[[Path], None] | None = None
) -> Path:
    """The folder in the cache that holds ``specs``, which are fetched on first use.

    ``finish`` is given the folder once, before any run can use it.
    """
    prefix = cache_dir() / "emulators" / digest(subdir, specs)[:12]
    complete = prefix / ".complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with _acquire(FileLock(prefix.with_suffix(".lock"))):
        # The packages hold their own folder's path, so a cache that has moved is of no use.
        if not complete.exists() or complete.read_text() != str(prefix):
            log.info("fetching %s for %s from conda-forge", ", ".join(specs), subdir)
            remove_tree(prefix)
            try:
                _install(subdir, glibc, specs, prefix)
                if finish:
                    finish(prefix)
            except BaseException:
                remove_tree(prefix)
                raise
            complete.write_text(str(prefix))
        os.utime(prefix)  # the least recently used are trimmed first
    return prefix


def _acquire(lock: BaseFileLock) -> AbstractContextManager[object]:
    """Wait for another run's fetch, in a way that Ctrl-C can end."""
    with suppress(Timeout):
        return lock.acquire(timeout=1)
    log.info("waiting for another run, which is fetching the emulator")
    while True:
        check_not_cancelled()
        with suppress(Timeout):
            return lock.acquire(timeout=0.5)


def _install(subdir: str, glibc: str, specs: Sequence[str], prefix: Path) -> None:
    downloads = prefix / ".downloads"

    async def until_cancelled() -> None:
        task = asyncio.create_task(_solve_and_install(subdir, glibc, specs, prefix, downloads))
        while not task.done():
            await asyncio.wait([task], timeout=0.25)
            check_not_cancelled()
        task.result()

    try:
        asyncio.run(until_cancelled())
    except ImportError:
        raise FetchError("py-rattler is missing; run `pip install 'smokegrid[emulate]'`") from None
    except Exception as error:  # rattler's errors have no base class of their own
        words = one_line(publishable(str(error)), 200)
        raise FetchError(f"conda-forge did not give {', '.join(specs)}: {words}") from error
    remove_tree(downloads)


async def _solve_and_install(
    subdir: str, glibc: str, specs: Sequence[str], prefix: Path, downloads: Path
) -> None:
    import rattler  # an optional extra

    config = rattler.Config.load_from_default_locations("smokegrid")  # mirrors and proxies
    system = []
    for name, version in (("__unix", "0"), ("__linux", "6"), ("__glibc", glibc)):
        parts = rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        system.append(rattler.GenericVirtualPackage(*parts))
    solved = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway.from_config(config, downloads),
        platforms=[rattler.Subdir(subdir), rattler.Subdir("noarch")],
        virtual_packages=system,
    )
    # QEMU's package asks for a sysroot of its own choice, which takes 500 MB and would not be used.
    records = []
    for record in solved:
        name = record.name.normalized
        if not name.startswith("sysroot_") or any(spec.startswith(name) for spec in specs):
            records.append(record)

    class Reporter(rattler.InstallerReporter):
        done = 0

        def on_transaction_operation_complete(self, operation: int) -> None:
            self.done += 1
            if self.done % 5 == 0 or self.done == len(records):
                log.info("installed %d of %d packages", self.done, len(records))

    size = sum(record.size or 0 for record in records)
    log.info("downloading %s, %d MB", count(len(records), "package"), size // 10**6)
    reporter = Reporter()  # type: ignore[abstract]  # its other methods do nothing
    await rattler.install(
        records, prefix, downloads, execute_link_scripts=False, reporter=reporter, config=config
    )
