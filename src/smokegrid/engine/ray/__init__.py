"""Running cases on a Ray cluster.

``executor`` submits a task for each case, on the nodes that ``cluster`` chooses, and ``connection``
makes the calls to Ray. ``transfer`` carries local files and settings to a node, where ``worker``
evaluates the case as a local run would.
"""
