"""Find out, with evidence, which versions of your packages work together.

The public surface is the names in ``__all__``, the ``smokegrid`` command, the matrix and results
formats, and the ``cell`` fixture with its marks. Modules below this one are internal.
"""

from typing import TYPE_CHECKING, Any

from smokegrid.model.version import __version__

if TYPE_CHECKING:
    from smokegrid.api import (
        BadInputError,
        CellResult,
        Decision,
        Results,
        SmokegridError,
        UndecidedError,
        gate,
        load,
        run,
    )

__all__ = [
    "BadInputError",
    "CellResult",
    "Decision",
    "Results",
    "SmokegridError",
    "UndecidedError",
    "__version__",
    "gate",
    "load",
    "run",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, since pytest loads this package wherever it is installed."""
    if name not in __all__:
        raise AttributeError(f"module 'smokegrid' has no attribute {name!r}")
    import smokegrid.api

    return getattr(smokegrid.api, name)


def __dir__() -> list[str]:
    return __all__
