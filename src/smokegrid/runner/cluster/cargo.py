"""Packing all that a matrix takes from this machine, for nodes that share no files with it."""

import netrc
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import quote, urlsplit

from smokegrid.errors import BadInputError
from smokegrid.files import digest, file_digest
from smokegrid.matrix.model import Local, Matrix, Probes, Sources
from smokegrid.matrix.parcel import pack
from smokegrid.probing.surroundings import host_variables
from smokegrid.resolve.bundle import MANIFEST
from smokegrid.resolve.settings import Index, Settings, local_path
from smokegrid.resolve.uv import UvError, run_uv, source_flags
from smokegrid.runner.cluster.messages import HOLD, Cargo, Job, Stock, Tree, code_digest
from smokegrid.runner.options import RunOptions

_SENT = re.compile(
    r"UV_(INDEX_\w+|KEYRING_PROVIDER|NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|OFFLINE|HTTP_\w+"
    r"|REQUEST_TIMEOUT)"
)
_DISTRIBUTION = re.compile(r".+\.(whl|zip|tgz|tar(\.\w+)?)")


def pack_cargo(matrix: Matrix, options: RunOptions, scratch: Path) -> Cargo:
    """``scratch`` must last until the cargo has been sent."""
    if matrix.probes.env.get("CUDA_VISIBLE_DEVICES"):
        raise BadInputError(
            "the matrix sets CUDA_VISIBLE_DEVICES, but with --ray, Ray assigns GPUs"
        )
    settings = Settings.load(matrix.sources)
    packer = _Packer(settings, scratch)
    parcel = pack(packer.portable(matrix))
    files = _without_reports(parcel.files, matrix.probes)
    folder = digest(files)
    variables = {k: v for k, v in settings.environ.items() if _SENT.fullmatch(k)}
    fallbacks = {k: v for k, v in settings.environ.items() if k.lower().endswith("_proxy")}
    if os.path.isfile(certificates := settings.environ.get("SSL_CERT_FILE", "")):
        fallbacks["SSL_CERT_FILE"] = str(packer.file(Path(certificates)))
    return Cargo(
        Job(parcel.matrix, folder, variables | _passed_on(matrix.probes), fallbacks, options),
        Stock(packer.trees, {folder: files}),
        packer.sources,
        digest(code_digest(), matrix.name, matrix.probes, folder, options.level, options.plain),
    )


class _Packer:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.trees: dict[str, Tree] = {}
        self.sources: dict[str, str] = {}
        self._settings, self._scratch = settings, scratch

    def portable(self, matrix: Matrix) -> Matrix:
        """With this machine's index settings spelt out, and its paths as they will be on a node."""
        indexes = [str(self._index(index)) for index in self._settings.indexes]
        sources = Sources(
            index_url=indexes[-1] if indexes else None,
            extra_index_urls=tuple(indexes[:-1]),
            find_links=tuple(map(self._link, self._settings.find_links)),
            no_index=not indexes,
            exclude_newer=matrix.sources.exclude_newer,
        )
        if matrix.bundle:  # its requirements are only names, and its wheels are the find-links
            return replace(
                matrix, sources=sources, bundle=self.file(matrix.bundle / MANIFEST).parent
            )
        return replace(
            matrix,
            sources=sources,
            local=tuple(Local(self._distribution(x.path), x.extras) for x in matrix.local),
            requires=tuple(map(self._requirement, matrix.requires)),
            overrides=tuple(map(self._requirement, matrix.overrides)),
        )

    def file(self, file: Path) -> Path:
        return self._tree(file.parent, [file]) / file.name

    def _tree(self, root: Path, files: Iterable[Path]) -> Path:
        hashes = {file: file_digest(file) for file in files if file.is_file()}
        tree = {str(file.relative_to(root)): sha for file, sha in hashes.items()}
        self.sources |= {sha: str(file) for file, sha in hashes.items()}
        self.trees[digest(tree)] = tree
        return Path(HOLD, digest(tree))

    def _index(self, index: Index) -> Index:
        if folder := local_path(index.url):
            return replace(index, url=self._tree(_folder(folder), folder.rglob("*")).as_uri())
        return index if self._settings.login(index) else replace(index, url=_logged_in(index.url))

    def _link(self, link: str) -> str:
        if not (folder := local_path(link)):
            return link
        files = (x for x in _folder(folder).iterdir() if _DISTRIBUTION.fullmatch(x.name))
        return str(self._tree(folder, files))

    def _requirement(self, text: str) -> str:
        if not (found := re.search(r"(?<=@)\s*(\w+\+)?(file:[^\s#]+)", text)):
            return text
        if found[1] or not (path := local_path(found[2])) or not path.exists():
            raise BadInputError(f"{text}: --ray can send only a project's folder, or a wheel")
        return text.replace(found[2], self._distribution(path).as_uri())

    def _distribution(self, path: Path) -> Path:
        """A project goes as its sdist, from which each node builds a wheel for its own platform."""
        if not path.is_dir():
            return self.file(path)
        out = self._scratch / digest(path)
        done = run_uv(
            self._settings,
            *("build", "--sdist", "--no-sources", f"--python={sys.executable}", f"--out-dir={out}"),
            *source_flags(self._settings),
            path,
        )
        if done.returncode or not (built := list(out.glob("*.tar.gz"))):
            raise UvError(f"build {path.name}", done.stderr)
        return self.file(built[0])


def _folder(path: Path) -> Path:
    if not path.is_dir():
        raise BadInputError(f"{path}: with --ray, a local index or find-links must be a folder")
    return path


def _logged_in(url: str) -> str:
    """With the login that this machine's netrc file has for it. The rest of that file stays."""
    parts = urlsplit(url)
    with suppress(OSError, netrc.NetrcParseError):
        logins = netrc.netrc(os.path.expanduser(os.environ.get("NETRC") or "~/.netrc"))
        if parts.hostname and (found := logins.authenticators(parts.hostname)):
            login = f"{quote(found[0], safe='')}:{quote(found[2] or '', safe='')}"
            return parts._replace(netloc=f"{login}@{parts.netloc}").geturl()
    return url


def _passed_on(probes: Probes) -> dict[str, str]:
    """Not what describes a machine, such as its PATH and its GPUs."""
    local = host_variables(Probes())
    names = [name for name in probes.pass_env if name in os.environ and name not in local]
    return {name: os.environ[name] for name in names}


def _without_reports(files: dict[str, bytes], probes: Probes) -> dict[str, bytes]:
    """A report beside the probes changes with each run, and would make them look changed."""
    folders = {PurePath(name).parent for name in files if PurePath(name).name == "results.json"}
    inputs = {path.name for path in probes.inputs}
    written = ("results.json", "table.md", "index.html")
    reports = {str(folder / name) for folder in folders for name in written}
    return {k: v for k, v in files.items() if k not in reports or inputs & set(PurePath(k).parts)}
