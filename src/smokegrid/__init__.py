"""Find out, with evidence, which versions of your packages work together.

The public surface is the ``smokegrid`` command, the matrix and results formats, and the ``cell``
fixture with its marks. Modules below this one are internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
