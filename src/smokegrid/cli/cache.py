"""smokegrid cache"""

import argparse
from collections import Counter
from collections.abc import Collection

from smokegrid.engine.cache_size import (
    FORMER_PARTS,
    PARTS,
    cache_entries,
    cache_limit,
    remove_entry,
    trim_cache,
)
from smokegrid.model.errors import BadInputError, Status, suggest
from smokegrid.reports.markup import table
from smokegrid.system.cache import cache_dir
from smokegrid.system.files import remove_abandoned_scratch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="info",
        choices=("info", "dir", "prune", "clean"),
        help="show its size (the default), print its folder, trim it to the limit, or empty it",
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"to clean: {', '.join(PARTS)}")


def main(args: argparse.Namespace) -> int:
    args.parts = [FORMER_PARTS.get(part, part) for part in args.parts]
    for part in args.parts:
        if args.action != "clean":
            raise BadInputError(f"`cache {args.action}` takes no part")
        if part not in PARTS:
            raise BadInputError(f"{part!r} is no part of the cache; {suggest(part, PARTS)}")
    if args.action == "dir":
        print(cache_dir())
        return Status.DONE
    limit = cache_limit()
    if args.action != "info":
        remove_abandoned_scratch()
    if args.action == "prune":
        trim_cache()
    if args.action == "clean":
        _clean(args.parts or PARTS)
    _print_sizes(limit)
    return Status.DONE


def _clean(parts: Collection[str]) -> None:
    for entry in list(cache_entries()):
        if entry.part in parts and not remove_entry(entry):
            print("Left an environment that a run is using.")


def _print_sizes(limit: int) -> None:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for entry in cache_entries():
        counts[entry.part] += 1
        sizes[entry.part] += entry.size
    rows = []
    for part in PARTS:
        rows.append([part, f"{counts[part]:,}", _megabytes(sizes[part])])
    print(table(["Part", "Entries", "Size"], rows, "text"))
    print(f"\n{_megabytes(sizes.total())} of at most {_megabytes(limit)}, in {cache_dir()}")


def _megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB"
