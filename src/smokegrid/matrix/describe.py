"""What results say of their matrix: enough to gate and merge them, with no path or address."""

import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from packaging.utils import canonicalize_name

from smokegrid.matrix.cells import MOST_CELLS, grid_size, list_cells
from smokegrid.matrix.model import Matrix
from smokegrid.model.case import Local, Probes
from smokegrid.model.errors import BadInputError
from smokegrid.model.results import Expected, MatrixInfo
from smokegrid.system.files import digest, file_digest, read_toml


def describe(matrix: Matrix) -> MatrixInfo:
    """Describe a matrix, alike on every machine that has the same files, wherever they are."""
    requires = list(map(public_requirement, matrix.requires))
    for local in matrix.local:
        requires.append(f"{local_name(local)} @ <local>")
    overrides = list(map(public_requirement, matrix.overrides))
    asked = (matrix.extras, requires, overrides, matrix.build, matrix.sources.exclude_newer)

    size = grid_size(matrix)
    grid: object = (matrix.pythons, matrix.axes, matrix.exclude)
    if size <= MOST_CELLS:
        grid = cells = list_cells(matrix)
        size = len(cells)

    policy = matrix.policy
    return MatrixInfo(
        name=matrix.name,
        description=matrix.description,
        digest=digest(grid, _portable(matrix.probes), asked, matrix.fatal_notes),
        size=size,
        axes=[list(axis.names) for axis in matrix.axes],
        extras={name: list(extras) for name, extras in matrix.extras.items()},
        requires=requires,
        overrides=overrides,
        build=list(matrix.build),
        exclude_newer=matrix.sources.exclude_newer,
        supported=[selector.texts for selector in policy.supported],
        expected=[Expected(item.when.texts, item.reason) for item in policy.expected],
        require_probes=list(policy.require_probes),
        require_level=policy.level,
        require_targets=list(policy.require_targets),
    )


def public_requirement(requirement: str) -> str:
    """A requirement without its address."""
    return re.sub(r"\s*@\s*\S+", " @ <address>", requirement, count=1)


def local_name(local: Local) -> str:
    """A local project's own name, where it gives one. Its folder's depends on the checkout."""
    if not local.path.is_absolute():  # as in a bundle
        return local.path.name
    return declared_name(local) or canonicalize_name(local.path.name)


def declared_name(local: Local) -> str | None:
    """The name in a project's pyproject.toml, or in the name of an archive."""
    if not local.path.is_dir():
        return canonicalize_name(re.split(r"-(?=\d)", local.path.name)[0])
    with suppress(BadInputError, KeyError, TypeError):
        project = read_toml(local.path / "pyproject.toml")["project"]
        return canonicalize_name(str(project["name"]))
    return None


def _portable(probes: Probes) -> dict[str, object]:
    """The probes, with each file's hash in place of its path."""
    hashes = []
    for path in probes.files:
        files = sorted(path.rglob("*.py")) or [path]
        for file in filter(Path.is_file, files):
            hashes.append(file_digest(file))
    fields = {**asdict(probes), "files": hashes}
    del fields["inputs"], fields["folder"]
    for name in ("commands", "discover"):  # not in the first release, whose results must merge
        if not fields[name]:
            del fields[name]
    return fields
