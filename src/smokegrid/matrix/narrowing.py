"""Which of a matrix file's versions a run's flags left out, as ``--axis`` and ``--python`` can."""

from dataclasses import replace

from smokegrid.matrix.axes import AxesTable
from smokegrid.matrix.load import find_matrix
from smokegrid.matrix.model import Axis, Matrix, ReplacedAxes, python_axis
from smokegrid.matrix.ranges import expand_ranges
from smokegrid.model.case import Pins
from smokegrid.model.errors import SmokegridError
from smokegrid.model.selectors import version_order
from smokegrid.model.values import parse_cutoff, parse_python
from smokegrid.system.fields import TomlTable, at
from smokegrid.system.files import read_toml


def with_replaced_axes(matrix: Matrix, name_or_path: str) -> Matrix:
    """``matrix``, with a record of the axes of its file that the flags have changed."""
    path = find_matrix(name_or_path)
    data = read_toml(path)
    axis_table = dict(data.get("axes", {}))
    if "python" in axis_table:
        data["python"] = axis_table.pop("python")
    with at(path):
        axes = AxesTable(axis_table, path.resolve().parent).axes
        pythons = TomlTable(data).texts("python", parse_python)
        cutoff = TomlTable(data).one("exclude-newer", parse_cutoff, None)

    replaced = []
    if pythons and pythons != matrix.pythons:
        replaced.append(python_axis(pythons))
    for axis in axes:
        has_another_cutoff = axis.needs_index and cutoff != matrix.sources.exclude_newer
        if has_another_cutoff or axis not in matrix.axes:
            replaced.append(axis)
    return replace(matrix, replaced=ReplacedAxes(tuple(replaced), cutoff))


def left_out_rows(matrix: Matrix, use_cache: bool) -> list[Pins]:
    """The rows of the file's axes that an expanded matrix lacks.

    An empty row stands for the versions of a range that cannot be listed.
    """
    left_out: list[Pins] = []
    for axis in matrix.replaced.axes:
        for row in _rows_in_the_file(matrix, axis, use_cache):
            is_excluded = any(rule.names <= set(row) and rule.holds(row) for rule in matrix.exclude)
            if not row or not (is_excluded or _has_row(matrix, row)):
                left_out.append(row)
    return left_out


def _rows_in_the_file(matrix: Matrix, axis: Axis, use_cache: bool) -> list[Pins]:
    """An axis's rows, with its ranges listed as they would be without the flags."""
    if axis.needs_index and matrix.bundle:  # a bundle has only the versions that were asked for
        return [{}]
    sources = replace(matrix.sources, exclude_newer=matrix.replaced.exclude_newer)
    alone = Matrix(matrix.name, matrix.pythons, matrix.probes, axes=(axis,), sources=sources)
    try:
        (expanded,) = expand_ranges(alone, use_cache).axes
    except SmokegridError:
        return [{}]
    return list(map(axis.pins, expanded.rows))


def _has_row(matrix: Matrix, wanted: Pins) -> bool:
    """Whether some cell of the matrix has all the versions in ``wanted``."""
    if "python" in wanted:
        return wanted["python"] in matrix.pythons
    if not wanted.keys() <= set(matrix.axis_names):
        return False
    for axis in matrix.axes:
        rows = list(axis.rows)
        for column, name in enumerate(axis.names):
            if name in wanted:
                version = version_order(wanted[name])
                rows = [row for row in rows if version_order(row[column]) == version]
        if not rows:
            return False
    return True
