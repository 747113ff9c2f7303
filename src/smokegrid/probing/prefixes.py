"""Which imports a fresh interpreter is certain to make first, so that probes may share them."""

from functools import lru_cache
from pathlib import Path

from smokegrid.environments.contents import Contents, Distribution
from smokegrid.probing.work import Work, leading_import

Prefix = tuple[str, ...]

_mentions: dict[tuple[Distribution, str], bool] = {}


def prefix_of(work: Work, contents: Contents) -> Prefix:
    """Top-level modules, in the order in which ``work`` would finish importing them.

    If the first statement of ``b`` is ``import a``, then importing ``a`` and then ``b`` runs the
    same code in the same order as importing ``b``, provided that ``a`` cannot tell the difference.
    So no other distribution may mention ``b`` anywhere in its code.
    """
    first = work.first_import
    if not first or not contents.module_owner(first):
        return ()
    chain = [first]
    while (earlier := _imported_first(chain[0], contents)) and earlier not in chain:
        chain.insert(0, earlier)
    return tuple(chain)


@lru_cache(maxsize=64)
def _imported_first(module: str, contents: Contents) -> str | None:
    owner = contents.module_owner(module)
    if not owner or contents.overlaps():
        return None
    site = contents.site_of(owner)
    sources = [*site.glob(f"{module}/__init__.*"), *site.glob(f"{module}.*")]
    sources = [file for file in sources if file.suffix in (".py", ".so", ".pyc")]
    earlier = leading_import(sources[0]) if [x.suffix for x in sources] == [".py"] else None
    if not earlier or contents.module_owner(earlier) in (None, owner):
        return None
    others = (x for x in contents.distributions.values() if x.name != owner)
    return (
        None if any(_does_mention(x, module, contents.site_of(x.name)) for x in others) else earlier
    )


def _does_mention(distribution: Distribution, module: str, site: Path) -> bool:
    if len(_mentions) > 1000:
        _mentions.clear()
    if (found := _mentions.get((distribution, module))) is None:
        word = module.encode()
        found = _mentions[distribution, module] = any(
            word in _content(f"{site}/{path}") for path in distribution.files if _is_code(path)
        )
    return found


def _is_code(path: str) -> bool:
    is_extension = path.endswith(".so") and (".cpython-" in path or ".abi3." in path)
    return is_extension or path.endswith((".py", ".pth", "/entry_points.txt"))


def _content(file: str) -> bytes:
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.readall()
    except OSError:
        return b""
