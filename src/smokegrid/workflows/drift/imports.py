"""The uses as the ``imports`` of a matrix."""

import json

from smokegrid.static.release.api import Api
from smokegrid.static.release.things import Class, Function, Missing, Module
from smokegrid.static.uses import CALL, Use


def import_specs(uses: list[Use], api: Api) -> list[str]:
    """What the code needs without a guard, as far as importing can test it and ``api`` has it."""
    specs = set(filter(None, (_spec(use, api) for use in uses if not use.guards)))
    implied = {spec[:end] for spec in specs for end, mark in enumerate(spec) if mark in ".:"}
    return sorted(specs - implied)


def as_toml(specs: list[str]) -> str:
    lines = [f"  {json.dumps(spec, ensure_ascii=False)}," for spec in specs]
    return "\n".join(["imports = [", *lines, "]"])


def _spec(use: Use, api: Api) -> str | None:
    trail = api.follow(use)
    if isinstance(trail[-1], Missing) or use.checked >= len(use.path) or CALL in use.path:
        return None
    start = use.modules
    while start < len(trail) and trail[start] == Module(".".join(use.path[: start + 1])):
        start += 1
    names = list(use.path[start : start + 1])
    # Of a class's members, fields exist only on instances.
    for step in range(start + 1, len(trail)):
        if not (isinstance(trail[step - 1], Class) and isinstance(trail[step], Class | Function)):
            break
        names.append(use.path[step])
    return ":".join(filter(None, (".".join(use.path[:start]), ".".join(names))))
