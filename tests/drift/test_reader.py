"""The reader on an environment's files, and the English for what it finds."""

import zipfile
from typing import get_args

from smokegrid.packages.installed import InstalledPackages
from smokegrid.static.api.reader import ApiReader
from smokegrid.static.api.signatures import CallMismatch
from smokegrid.static.api.symbols import MissingSymbol
from smokegrid.static.compare.changes import ApiChange, Difference, DifferenceKind
from smokegrid.static.doubts import Doubt, DoubtKind, ParseFailure
from smokegrid.static.files import InstalledFiles, source_files
from smokegrid.static.source.project import find_uses
from smokegrid.workflows.drift.wording import describe_change, describe_doubt

APP = """
from space.one import here, gone
from space.two import through_one
import cut.sub, cut.lost
"""


def test_imports_are_followed_across_installed_distributions(lab):
    contents = {
        "app": {"app.py": APP},
        "two": {"space/two.py": "from space.one import here as through_one"},
        "one": {"space/__init__.py": "", "space/one.py": "here = 1"},
        "dsl": {"dsl.pth": "root", "root/cut/__init__.py": "", "root/cut/sub.py": ""},
    }
    site = lab.root / "site"
    for name, files in contents.items():
        with zipfile.ZipFile(lab.wheel(name, "1.0", files)) as wheel:
            wheel.extractall(site)
    installed = InstalledPackages(site)

    api = ApiReader(InstalledFiles(installed, ["two", "one", "dsl"]))
    uses, failures = find_uses(source_files(InstalledFiles(installed, ["app"])), api.roots)
    missing = [use for use in uses if isinstance(api.follow(use)[-1], MissingSymbol)]
    assert (len(uses), failures) == (5, [])
    assert [(use.file, use.line, use.symbol) for use in missing] == [
        ("app.py", 2, "space.one.gone"),
        ("app.py", 4, "cut.lost"),
    ]


def test_every_kind_has_a_sentence_of_its_own():
    sentences = []
    for kind in get_args(DoubtKind):
        failure = ParseFailure("a.py", 1, "") if kind == "unparsed" else None
        sentences.append(describe_doubt(Doubt(kind, "a", "b", failure)))
    for kind in get_args(DifferenceKind):
        difference = Difference(
            kind, "a", argument=0, mismatch=CallMismatch("too-many"), obstacle=Doubt("compiled")
        )
        sentences.append(describe_change(ApiChange("review", difference), "1.0"))
    assert len(set(sentences)) == len(sentences)
