"""The probes that a matrix file spells out: imports, checks, import orders and submodules."""

from fnmatch import fnmatchcase
from itertools import permutations

from smokegrid.environments.contents import Contents
from smokegrid.matrix.model import Probes, Submodules
from smokegrid.probing.work import Work


def declared_probes(probes: Probes, contents: Contents) -> dict[str, Work]:
    works = {spec: Work.imports(spec) for spec in probes.imports}
    for modules in probes.import_orders:
        works |= {f"order: {', '.join(x)}": Work.imports(*x) for x in permutations(modules)}
    for entry in probes.submodules:
        works[f"submodules: {entry.package}"] = Work("each", (_submodules(entry, contents),))
    for name, source in probes.checks.items():
        works[f"check: {name}" if name in works else name] = Work("run", (source,))
    return works


def _submodules(entry: Submodules, contents: Contents) -> tuple[str, ...]:
    """Not scripts named __main__ or setup, or what no import statement could name."""
    below = entry.package.replace(".", "/") + "/"
    names = {
        path.partition(".")[0].removesuffix("/__init__").replace("/", ".")
        for distribution in contents.distributions.values()
        for path in distribution.files
        if path.startswith(below) and _is_module(path)
    }

    def wanted(name: str) -> bool:
        parent, _, last = name.rpartition(".")
        return name == entry.package or (
            last.isidentifier()
            and last not in ("__main__", "setup")
            and not any(fnmatchcase(name, pattern) for pattern in entry.skip)
            and wanted(parent)
        )

    return tuple(filter(wanted, sorted(names | {entry.package})))


def _is_module(path: str) -> bool:
    """A bare .so may be any library; an extension module's name carries an ABI tag."""
    suffix = path.partition(".")[2]
    return suffix == "py" or (suffix.startswith(("cpython-", "abi3.")) and suffix.endswith(".so"))
