"""The ``cell`` fixture: a probe's only way into the cell."""

import json
import textwrap
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

import pytest
from packaging.utils import canonicalize_name

from smokegrid.errors import UndecidedError
from smokegrid.matrix.values import parse_import
from smokegrid.probing.alarm import paused
from smokegrid.probing.host import Gpu
from smokegrid.probing.outcome import ProbeResult
from smokegrid.probing.prober import Prober
from smokegrid.probing.work import Work
from smokegrid.text import one_line


class CellError(Exception):
    """Work in the cell raised, crashed or ran out of time. Its text is the full evidence."""

    def __init__(self, result: ProbeResult) -> None:
        super().__init__(result.error)
        self._result = result
        self.outcome: str = result.outcome
        self.cause = result.cause


class Unknown(pytest.skip.Exception):  # type: ignore[name-defined, misc]
    """The probe applies here, and could not tell."""


class Cell:
    """Each call runs as if in a fresh interpreter. A probe's calls share its time limit."""

    def __init__(
        self,
        prober: Prober,
        folder: Path,
        limit: float,
        gpu: Gpu | None = None,
        alone: Mapping[str, str] | None = None,
    ) -> None:
        self.gpu = gpu
        self._prober, self._folder, self._limit, self._alone = prober, folder, limit, alone
        self._spent = 0.0
        self._recorded: dict[str, str] = {}
        self._trouble: UndecidedError | None = None

    def imports(self, *specs: str) -> None:
        """Import each ``module`` or ``module:attribute``, in this order."""
        __tracebackhide__ = True
        if not specs:
            raise TypeError("cell.imports needs at least one module")
        self._do(Work.imports(*map(parse_import, specs)))

    def run(self, source: str) -> None:
        """Run Python statements."""
        __tracebackhide__ = True
        self._do(Work("run", (textwrap.dedent(source),)))

    def call(self, target: str, /, *arguments: Any, **options: Any) -> Any:
        """Call ``file.py:function``, relative to the probe's file, or ``module:function``.

        The arguments and the value go as JSON.
        """
        __tracebackhide__ = True
        where, _, function = target.rpartition(":")
        if not where or not function:
            raise TypeError(f"{target!r} is not 'file.py:function' or 'module:function'")
        if where.endswith(".py"):
            where = str(self._folder / where)
            self._prober.opened.add(where)
            if not Path(where).is_file():
                self._trouble = UndecidedError(
                    f"the probe calls {target}, but there is no such file"
                )
                raise self._trouble
        value = self._do(Work("call", (where, function, json.dumps([arguments, options]))))
        return json.loads(value or "null")

    def version(self, name: str) -> str | None:
        """The installed version of a distribution, or None."""
        return self._prober.contents.versions.get(canonicalize_name(name))

    def has(self, name: str) -> bool:
        return self.version(name) is not None

    def path(self, name: str, pattern: str) -> Path:
        """The one file of a distribution that matches ``pattern``, relative to site-packages."""
        __tracebackhide__ = True
        contents, name = self._prober.contents, canonicalize_name(name)
        files = contents.distributions[name].files if self.has(name) else {}
        found = [path for path in files if fnmatchcase(path, pattern)]
        if len(found) != 1:
            self.unknown(f"{name} has {len(found)} files that match {pattern}, not one")
        return contents.site_of(name) / found[0]

    def record(self, name: str, value: object) -> None:
        """Keep a measurement with the probe's result."""
        clean = self._prober.reader.clean
        self._recorded[one_line(clean(name))] = one_line(clean(str(value)))

    def unknown(self, reason: str) -> NoReturn:
        """End the probe as not known. If it decides, the cell is undecided."""
        __tracebackhide__ = True
        raise Unknown(reason)

    def _do(self, work: Work) -> str | None:
        __tracebackhide__ = True
        try:
            with paused():
                left = max(self._limit - self._spent, 0.001)
                result, value = self._prober.attempt("", work, left, self._alone)
        except (UndecidedError, OSError) as error:
            self._trouble = UndecidedError(str(error))
            raise self._trouble from None
        self._spent += result.seconds
        if result.failed:
            raise CellError(result)
        return value
