"""Running cells on a Ray cluster.

``run`` packs the ``cargo`` and starts ``driver``, the one process that talks to Ray. That enlists
the ``fleet`` and has ``dispatch`` place the cells. On a node, Ray calls ``relay``, which hands each
request to a ``node`` process.
"""
