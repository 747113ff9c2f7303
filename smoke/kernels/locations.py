"""Looking for modules and names without a failed import, which would end a shared interpreter."""

import importlib
import importlib.util


def first_missing(specs):
    """The first module of `specs`, each `module:name`, that is not there, or the first name."""
    for spec in specs:
        module, name = spec.split(":")
        parts = module.split(".")
        for end in range(1, len(parts) + 1):
            if importlib.util.find_spec(".".join(parts[:end])) is None:
                return {"module": ".".join(parts[:end])}
        if not hasattr(importlib.import_module(module), name):
            return {"module": module, "name": name}
    return None
