"""A status badge, as an SVG file that needs no service."""

from html import escape

from smokegrid.model.results import BROKEN, NOT_KNOWN, UNINSTALLABLE, Results
from smokegrid.model.text import count, one_line
from smokegrid.reports.marks import state
from smokegrid.results.summary import is_partial, open_findings

GREEN, AMBER, RED, GREY = "#1a7f37", "#9a6700", "#cf222e", "#6e7781"

_SVG = """\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" \
aria-label="{label}: {message}">
<title>{label}: {message}</title>
<clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#3d444d"/>\
<rect x="{left}" width="{right}" height="20" fill="{colour}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{label_x}" y="14">{label}</text><text x="{message_x}" y="14">{message}</text></g>
</svg>
"""


def badge(results: Results) -> str:
    label = one_line(results.matrix.name, 40) or "smokegrid"
    message, colour = status(results)
    left, right = _width(label), _width(message)
    return _SVG.format(
        label=escape(label),
        message=message,
        colour=colour,
        left=left,
        right=right,
        width=left + right,
        label_x=left / 2,
        message_x=left + right / 2,
    )


def status(results: Results) -> tuple[str, str]:
    """The badge's message and colour.

    Green needs a whole run in which all that installs passes. Only a whole run can be red.
    """
    passed = broken = unknown = ruled_out = warned = 0
    for cell in results.cells:
        passed += cell.verdict == "pass"
        broken += cell.verdict in BROKEN
        unknown += cell.verdict in NOT_KNOWN
        ruled_out += cell.verdict in UNINSTALLABLE
        warned += state(cell) != cell.verdict
    findings = len(open_findings(results))
    partial = is_partial(results)

    counts = {"pass": passed, "broken": broken, "not known": unknown}
    if not passed and not broken:
        counts["cannot install"] = ruled_out
    if not broken:
        counts["with warnings"] = warned
    parts = []
    for word, number in counts.items():
        if number:
            parts.append(f"{number:,} {word}")
    if findings:
        parts.append(count(findings, "finding"))
    if partial:
        parts.append("incomplete")
    message = ", ".join(parts) or "no cells"

    is_known = bool(results.cells) and not unknown and not partial
    if is_known and not passed:
        return message, RED
    if broken or findings or (is_known and warned):
        return message, AMBER
    if is_known:
        return message, GREEN
    return message, GREY


def _width(text: str) -> int:
    """The text's width with a margin, near enough to Verdana's at 11 pixels."""
    width = 14
    for character in text:
        if character in " ,.:;!|'ijlftr-":
            width += 4
        elif character in "mwMW@" or not character.isascii():
            width += 11
        else:
            width += 7
    return width
