"""Looking things up in the cells of a results.json."""


def verdicts(cells):
    return [cell["verdict"] for cell in cells]


def outcomes(cell):
    return {probe["name"]: probe["outcome"] for probe in cell["probes"]}


def probe(cell, name):
    return next(probe for probe in cell["probes"] if probe["name"] == name)


def notes(cell, kind=None):
    return [note["message"] for note in cell.get("notes", []) if kind in (None, note["kind"])]


def reused(cells):
    return [cell.get("reused", False) for cell in cells]
