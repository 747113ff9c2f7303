"""Turning a program's uses into the ``imports`` of a matrix."""

from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.symbols import ClassSymbol, FunctionSymbol, MissingSymbol, ModuleSymbol
from smokegrid.static.uses import CALL, Use


def import_specs(uses: list[Use], api: ApiReader) -> list[str]:
    """What the code needs without a guard, as far as importing can test it and ``api`` has it."""
    specs = set()
    for use in uses:
        if not use.guards and (spec := _import_spec(use, api)):
            specs.add(spec)
    implied = set()
    for spec in specs:
        for position, character in enumerate(spec):
            if character in ".:":
                implied.add(spec[:position])
    return sorted(specs - implied)


def _import_spec(use: Use, api: ApiReader) -> str | None:
    """A use as ``module`` or ``module:attribute``."""
    path = use.path
    steps = api.follow(use)
    if isinstance(steps[-1], MissingSymbol) or use.checked_steps >= len(path) or CALL in path:
        return None
    split = use.module_steps
    while split < len(steps) and steps[split] == ModuleSymbol(".".join(path[: split + 1])):
        split += 1
    module = ".".join(path[:split])
    if split == len(path):
        return module

    end = split + 1
    while end < len(steps) and isinstance(steps[end - 1], ClassSymbol):
        if not isinstance(steps[end], ClassSymbol | FunctionSymbol):
            break  # a field may exist only on instances
        end += 1
    return f"{module}:{'.'.join(path[split:end])}"
