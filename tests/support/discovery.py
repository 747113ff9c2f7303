"""Running discovered probes on a lab's wheels."""

import sys
from dataclasses import replace

from smokegrid.engine.engine import Engine
from smokegrid.engine.options import EngineOptions
from smokegrid.model.case import Case, Coordinates, Discovery, Probes, Resolve, Sources, Target
from smokegrid.static.files import SourceFile
from smokegrid.static.project import read_project

PYTHON = "{}.{}".format(*sys.version_info)


def project(code, name="main.py", layout=None, **fields):
    """The discovery of a project with one source file, or with those of a dictionary."""
    files = []
    for path, text in (code if isinstance(code, dict) else {name: code}).items():
        module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        files.append(SourceFile(path, module, path.endswith("__init__.py"), text.encode()))
    found, _ = read_project(files, layout)
    return replace(found, project="mine", **fields)


def discover(lab, *requirements, discovery=None, packages=None):
    sources = Sources(find_links=(str(lab.wheels),), no_index=True)
    packages = packages or Resolve(requirements or ("app",), sources=sources)
    probes = Probes(discover=discovery or Discovery(), timeout=30)
    with Engine(EngineOptions(jobs=1)) as engine:
        [cell] = engine.evaluate_all([Case(Coordinates(), packages, Target(PYTHON), probes)])
    return cell


def breaks(cell):
    return _faults(cell, decides=True)


def reviews(cell):
    return _faults(cell, decides=False)


def not_checked(cell):
    return [(probe.why.subject, probe.why.message) for probe in cell.probes if probe.unknown]


def _faults(cell, decides):
    """Each as its asker, place, lacker and what is missing."""
    blames = [probe.blame for probe in cell.probes if probe.failed and probe.decides == decides]
    return [(blame.asker, blame.where, blame.lacker, blame.missing) for blame in blames]
