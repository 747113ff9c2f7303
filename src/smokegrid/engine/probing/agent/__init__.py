"""The code that runs inside a cell: standard library only, for Python 3.9 and later.

Nothing imports these files. ``main`` is executed from its text and loads the others the same way,
so the cell's ``sys.path`` and ``sys.modules`` stay those of a fresh interpreter. Until a probe is
over, they import only modules that are built in or already loaded.
"""
