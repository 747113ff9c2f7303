"""What reading alone finds of a change of packages."""

import pytest
from support.projects import HERE, PYTHON, TAG_HERE, THERE

from smokegrid.model.case import Sources, Target
from smokegrid.packages.index import File
from smokegrid.packages.locks.model import ExtrasAndGroups, LockEntry, LockScope
from smokegrid.packages.locks.resolved import FixedLock
from smokegrid.static.markers import for_target
from smokegrid.static.project import read_folder
from smokegrid.static.scan import scan_module_level, scan_names
from smokegrid.workflows.audit.config import AuditConfig
from smokegrid.workflows.check.change_reading import ChangeReader
from smokegrid.workflows.check.readable import PackageOpener
from smokegrid.workflows.check.reading import LinkReading

SHAPE = ("def fit(kind, weight: Tensor): ...", "def fit(kind, shape: tuple[int, int]): ...")


class Change:
    """Two lists of pins, and the source in the folder ``new`` of a lab."""

    def __init__(self, lab, old, new, code="", index=None):
        sources = Sources(find_links=(str(lab.wheels),), no_index=True)
        if index:
            sources = Sources(index_url=index.url)
        path = lab.write("new/app.py", code)
        self.locks = []
        for pins in (old, new):
            entries = [LockEntry(*pin.split("=="), "index") for pin in pins.split()]
            by_name = {entry.name: entry for entry in entries}
            self.locks.append(FixedLock(path, LockScope("app", sources=sources), by_name))
        self.discovery, _ = read_folder(path.parent)
        config = AuditConfig(platforms=[HERE, THERE])
        self.reader = ChangeReader(config, path.parent, lab.root / "old")

    def cells(self, platform=HERE):
        return [lock.cell(ExtrasAndGroups(), Target(PYTHON, platform)) for lock in self.locks]

    def read(self, cells=None, **options):
        old, new = cells or self.cells()
        discovery = for_target(self.discovery, new.target)
        return self.reader.compare(old, new, discovery, new.target, **options)


def summary(findings):
    return [(one.severity, one.package, f"{one.file}:{one.line}") for one in findings]


def releases(lab, name, *versions, **options):
    for number, files in enumerate(versions, 1):
        lab.wheel(name, str(number), files, **options)


def test_the_projects_calls_are_judged(lab):
    releases(lab, "core", *SHAPE)
    code = "import core\ncore.fit(1, weight)"
    lab.write("old/app.py", f"# a line more\n{code}")
    (found,) = Change(lab, "core==1", "core==2", code).read().new
    assert summary([found]) == [("break", "core", "app.py:2")]
    assert found.message.startswith("core 1 -> 2: core.fit: argument 2 now lands on 'shape")
    assert (found.evidence, found.platform) == ("read", HERE)

    adapted = Change(lab, "core==1", "core==2", code.replace("weight", "weight.shape")).read()
    assert summary(adapted.new) == [("review", "core", "app.py:2")]


@pytest.mark.parametrize(
    ("test", "severity"),
    [
        ("core.__version__ < '2'", "review"),
        ("hasattr(core, 'name')", "review"),
        ("version('core') < '2'", "review"),
        ("other.parse(core.__version__)", "review"),
        ("other.__version__ < '2'", "break"),
        ("hasattr(other, 'name')", "break"),
        ("version('other') < '2'", "break"),
    ],
)
def test_a_guard_counts_only_for_its_own_package(lab, test, severity):
    common = "__version__ = '1'\ndef parse(text): ...\n"
    releases(lab, "core", f"{common}name = 1", common)
    releases(lab, "other", f"{common}name = 1", f"{common}name = 2")
    code = "import core, other; from importlib.metadata import version\n"
    code += f"wanted = {test}\nif wanted:\n    print(core.name)"
    found = Change(lab, "core==1 other==1", "core==2 other==2", code).read()
    assert ("break" in {one.severity for one in found.new}) == (severity == "break")
    assert (severity, "core", "app.py:4") in summary(found.new)


def test_a_dependents_import_breaks_only_where_the_program_gets_to_it(lab):
    releases(lab, "core", {"core/__init__.py": "", "core/target.py": "find = 1"}, "")
    line = "from core.target import find"
    files = {
        "user/__init__.py": "from . import used, lazy\nfrom .lazy import run",
        "user/used.py": line,
        "user/unused.py": line,
        "user/lazy.py": f"def run():\n    {line}\ndef never():\n    {line}",
    }
    lab.wheel("user", "1", files, requires=["core"])
    found = Change(lab, "core==1 user==1", "core==2 user==1", "import user\nuser.run()").read()
    assert sorted(summary(found.new)) == [
        ("break", "core", "user/lazy.py:2"),
        ("break", "core", "user/used.py:1"),
        ("review", "core", "user/lazy.py:4"),
        ("review", "core", "user/unused.py:1"),
    ]
    first = found.new[0]
    assert (first.kind, first.asker, first.missing) == ("missing-module", "user", "core.target")


def test_a_name_that_the_source_no_longer_shows_is_for_review(lab):
    releases(lab, "core", "name = 1", "def __getattr__(name): ...")
    lab.wheel("user", "1", "from core import name", requires=["core"])
    (found,) = Change(lab, "core==1 user==1", "core==2 user==1").read().new
    assert found.severity == "review"
    assert found.message == "core 1 -> 2: core.name may be gone: core has a __getattr__"


def test_an_old_problem_is_kept_apart_from_a_new_demand(lab):
    releases(lab, "core", "", "other = 1")
    old_fault = "from core import never\n"
    releases(lab, "user", old_fault, f"\n{old_fault}from core import later", requires=["core"])
    found = Change(lab, "core==1 user==1", "core==2 user==2", "from core import own").read()
    assert summary(found.new) == [("break", "user", "user/__init__.py:3")]
    assert sorted(one.file for one in found.old) == ["app.py", "user/__init__.py"]


def test_an_import_that_the_source_has_gained_is_new_with_the_same_packages(lab):
    lab.wheel("core", "1")
    change = Change(lab, "core==1", "core==1", "from core import old\nfrom core import new")
    assert summary(change.read(new_imports={"core:new"}).new) == [("break", "core", "app.py:2")]


def test_a_removed_package_breaks_those_that_never_declared_it(lab):
    lab.wheel("six", "1")
    lab.wheel("user", "1", "import six")
    found = Change(lab, "six==1 user==1", "user==1", "import six").read()
    assert [one.file for one in found.new] == ["app.py", "user/__init__.py"]
    for one in found.new:
        assert (one.severity, one.package) == ("break", "six")
        assert one.message.startswith("six 1 was removed: ")


def test_a_removed_package_is_not_missed_on_another_python_or_beside_a_copy(lab):
    lab.wheel("tomli", "1")
    lab.wheel("user", "1", {"user/__init__.py": "import tomli", "user/_vendor/tomli.py": ""})
    code = "import sys\nif sys.version_info < (3, 8):\n    import tomli"
    found = Change(lab, "tomli==1 user==1", "user==1", code).read()
    assert [one.severity for one in found.new] == ["review", "review"]


def test_one_side_alone_lacks_a_module_that_nothing_provides(lab):
    optional = "try:\n    import fast\nexcept ImportError:\n    pass"
    lab.wheel("user", "1", {"user/__init__.py": f"import six\n{optional}", "user/x.py": "import y"})
    change = Change(lab, "", "user==1", "import user, yaml, tomllib")
    cell = change.cells()[1]
    reading = LinkReading(PackageOpener(AuditConfig()).locked(cell), change.discovery, cell.target)
    failed = [(probe.name, probe.decides) for probe in reading.python_results() if probe.failed]
    assert failed == [("yaml at app.py:1", True), ("six at user/__init__.py:1", True)]


def test_a_package_that_edits_the_path_may_have_the_module(lab):
    lab.wheel("user", "1", "import sys\nsys.path.insert(0, 'copies')\nimport six")
    lab.write("requirements.txt", "user")
    done = lab.cli("check", "--no-probe", "--no-index", "--find-links=wheels", status=0)
    assert "1 for review" in done.stdout


def test_a_module_may_move_to_another_distribution(lab):
    lab.wheel("core", "1", {"core/__init__.py": "", "core/part.py": "name = 1"})
    lab.wheel("core", "2", requires=["core-part"])
    lab.wheel("core-part", "1", {"core/part.py": "name = 1"})
    code = "from core.part import name"
    lab.wheel("user", "1", code, requires=["core"])
    found = Change(lab, "core==1 user==1", "core==2 core-part==1 user==1", code).read()
    assert (found.new, found.old, found.not_checked) == ([], [], [])


def test_a_package_may_take_on_the_modules_of_another(lab):
    lab.wheel("core", "1", {"core/__init__.py": "", "core/part.py": ""})
    code = "from . import build\nglobals().update(build.__dict__)"
    files = {"core/__init__.py": code, "core/build/__init__.py": "", "core/build/part.py": ""}
    lab.wheel("core", "2", files)
    lab.wheel("user", "1", "import core.part", requires=["core"])
    found = Change(lab, "core==1 user==1", "core==2 user==1").read()
    assert summary(found.new) == [("review", "core", "user/__init__.py:1")]


def test_a_lost_wheel_is_a_break_on_that_platform(lab):
    lab.wheel("core", "1")
    lab.wheel("core", "2", tag=TAG_HERE)
    change = Change(lab, "core==1", "core==2")
    assert change.read().new == []
    assert [(one.kind, one.severity) for one in change.read(change.cells(THERE)).new] == [
        ("no-wheel", "break")
    ]


def test_only_what_the_change_reaches_is_fetched_and_only_once(lab, index):
    releases(lab, "core", "name = 1", "")
    files = {f"user/part{number}.py": "from core import name" for number in range(50)}
    lab.wheel("user", "1", {**files, "user/__init__.py": ""}, requires=["core"])
    lab.wheel("apart", "1", "this does not parse'\nimport core")
    change = Change(lab, "core==1 user==1 apart==1", "core==2 user==1 apart==1", index=index)
    found = change.read()
    assert (len(found.new), found.not_checked) == (50, [])
    asked = len(index.requests)
    assert asked < 30
    assert len(change.read(change.cells(THERE)).new) == 50
    assert len(index.requests) == asked


def test_what_was_not_read_is_named(lab, index):
    releases(lab, "core", "name = 1", "")
    index.statuses["core-2-"] = 404
    change = Change(lab, "core==1", "core==2", "from core import name", index)
    old, new = change.cells()
    for cell, commit in ((old, "a" * 40), (new, "b" * 40)):
        cell.packages["kernels"] = LockEntry("kernels", "1", "git", revision=commit)
    found = change.read([old, new])
    assert (found.new, found.is_undecided) == ([], True)
    whys = {one.package: one.why for one in found.not_checked}
    assert "404" in whys["core"]
    assert "git" in whys["kernels"]


def test_the_default_index_stands_in_for_an_address_out_of_reach(lab, index):
    releases(lab, "core", "name = 1", "")
    closed = type(index)(lab.wheels)
    closed.close()
    change = Change(lab, "core==1", "", "from core import name", index)
    old, new = change.cells()
    file = File.at(f"{closed.root}/core-2+cu130-py3-none-any.whl")
    new.packages["core"] = LockEntry.of_file("core", "2+cu130", file)
    found = change.read([old, new])
    assert summary(found.new) == [("break", "core", "app.py:1")]
    (note,) = found.not_checked
    assert "core 2 from the default index was read in place of the locked core 2+cu130" in note.why


def test_scanning_for_what_a_module_loads_and_defines():
    code = (
        b'"""Use it so:\nimport quoted\n\n\nfrom quoted import this\n"""\n'
        b"import a.b, c as d\nfrom . import (e,  # import f\n  g)\nfrom ..h import *\n"
        b"if a:\n    import inner\nelse: x = 1\nlimit: int = 1\nhint: int\ndef run(): ...\n"
    )
    assert scan_module_level(code, "p.q.m", False) == ["a.b", "c", "p.q.e", "p.q.g", "p.h"]
    assert scan_names(code) == ["a", "d", "e", "g", "limit", "run"]
    assert scan_names(b"a = 1\ndel a") is None


@pytest.mark.parametrize(
    ("caught", "severity"), [("ModuleNotFoundError", "break"), ("ImportError", "review")]
)
def test_a_name_that_is_gone_is_guarded_only_by_a_try_that_catches_it(lab, caught, severity):
    releases(lab, "core", "name = 1", "")
    code = f"try:\n from core import name\nexcept {caught}:\n name = None"
    lab.wheel("user", "1", code, requires=["core"])
    change = Change(lab, "core==1 user==1", "core==2 user==1", f"{code}\nimport user")
    assert sorted(summary(change.read().new)) == [
        (severity, "core", "app.py:2"),
        (severity, "core", "user/__init__.py:2"),
    ]
