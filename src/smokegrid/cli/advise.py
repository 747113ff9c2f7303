"""``smokegrid advise``: print constraints that admit only what was seen to pass."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from smokegrid.cli.options import add_list
from smokegrid.model.errors import Status
from smokegrid.model.selectors import Selector
from smokegrid.model.text import count, one_line
from smokegrid.results.advice import NO_VERSION, Advice, advise
from smokegrid.results.caveats import cell_caveats
from smokegrid.results.store import load_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a results.json, or its folder"
    )
    add_list(parser, "--keep", "REQ", "a requirement that the advice must meet")
    parser.add_argument(
        "--all",
        action="store_true",
        help="pin every installed package (the default after a run with a cutoff)",
    )


def main(args: argparse.Namespace) -> Status:
    results = load_results(args.results)
    cutoff = results.matrix.exclude_newer  # an install would take releases that the run never saw
    advice = advise(results, Selector.parse(args.keep), everything=args.all or bool(cutoff))
    # pip reads the start of the file for its encoding, and the rest in the locale's.
    print("# Constraints from smokegrid advise, for pip or uv: install -c FILE")
    print("# For the packages named, they admit only what was seen to pass.")
    for remark in dict.fromkeys(_remarks(advice, cutoff)):
        print("# " + one_line(remark).encode("ascii", "backslashreplace").decode().rstrip("\\"))
    print("\n".join(advice.constraints))
    return Status.DONE


def _remarks(advice: Advice, cutoff: str | None) -> Iterator[str]:
    """What the reader of the constraints should know about their evidence."""
    for cell in advice.cells:
        where = ", ".join(filter(None, (f"Python {cell.python}", cell.platform)))
        yield f"Passed on {where}" + (f", to level {cell.level}." if cell.level else ".")
        if cell.only_read:
            yield "It was only read; nothing was imported or run."
        elif cell.evidence != "ran":
            yield f"It was {cell.evidence}, and did not run on {cell.platform} itself."
        for caveat in cell_caveats(cell):
            yield f'Caveat: the advisory check "{caveat.title}" failed: {caveat.cause}'
        yield from (f"Note ({note.kind}): {note.message}" for note in cell.notes)
    if cutoff:
        yield f"Dependencies are pinned too, since the run took no release after {cutoff}."
    if any(NO_VERSION in line for line in advice.constraints):
        yield f"NAME{NO_VERSION} keeps a package out."
    if advice.needed:
        yield f"Be sure to install {', '.join(advice.needed)}: it did not pass without."
    if advice.others:
        yield f"{count(len(advice.others), 'other cell')} passed too; steer with --keep."
