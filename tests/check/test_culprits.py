"""The search for culprits, over real wheels' metadata, with a rule in place of an installation."""

from itertools import count

import pytest
from support.projects import HERE, PYTHON

from smokegrid.model.case import Probes, Sources, Target
from smokegrid.model.cause import Blame, Cause, SuiteCounts
from smokegrid.model.results import CellResult, ProbeResult
from smokegrid.packages.index import File
from smokegrid.packages.locks.contents import LockFiles
from smokegrid.packages.locks.model import ExtrasAndGroups, LockEntry, LockScope
from smokegrid.packages.locks.resolved import FixedLock
from smokegrid.workflows.check.changes import Mixtures, changes_between
from smokegrid.workflows.check.culprits import Baseline, CulpritSearch
from smokegrid.workflows.check.findings import failed_probe

PROBES = Probes(commands={"suite": "suite"})
TARGET = Target(PYTHON, HERE)


def failure(message, lacker=None, failed=0):
    tests = SuiteCounts(9, failed, 1) if failed else None
    cause = Cause("exception", message, blame=Blame(lacker=lacker), tests=tests)
    return failed_probe("suite", cause, "", decides=True)


class RuleChecker:
    """``rule`` takes a cell's versions, and gives an error or nothing."""

    def __init__(self, rule, lacker):
        self.rule, self.lacker, self.runs = rule, lacker, []

    def check(self, work, **options):
        ((cell, _),) = work
        self.runs.append(cell.pins)
        error = self.rule(cell.pins)
        probe = failure(error, self.lacker) if error else ProbeResult("suite", "pass")
        verdict = "fail" if error else "pass"
        return [CellResult(pins=cell.pins, python=PYTHON, verdict=verdict, probes=[probe])]


def side(lab, text, requires):
    """A cell from words such as core-1."""
    entries = {}
    for word in text.split():
        name, version = word.split("-")
        wheel = lab.wheel(name, version, requires=requires.get(word, ()))
        entries[name] = LockEntry.of_file(name, version, File.at(wheel))
    return FixedLock(lab.root / "lock", LockScope("app"), entries).cell(ExtrasAndGroups(), TARGET)


def mix(lab, old, new, requires=None):
    cells = side(lab, old, requires or {}), side(lab, new, requires or {})
    return Mixtures(*cells, LockFiles(cells[1].lock, Sources(no_index=True)), ())


def search(mixtures, rule, lacker=None):
    """Run the two sides as the command does, and then the search."""
    checker = RuleChecker(rule, lacker)
    everything = frozenset(mixtures.needs)
    new, again, old = (
        checker.check([(mixtures.cell(made), PROBES)])[0] for made in (everything, everything, ())
    )
    baseline = Baseline(PROBES, new, (), [probe for probe in old.probes if probe.failed])
    baseline.note_flips(new, again)
    known = {everything: new, frozenset(): old}
    found = CulpritSearch(checker, mixtures, baseline, known, set(), is_adapted=True)
    found.run((), ())
    found.runs, found.flaky = checker.runs, list(baseline.flaky)
    found.named = sorted("".join(found.culprits(subset)) for subset in found.breaking)
    return found


def upgrade(lab, names, requires=None):
    old, new = (" ".join(f"{name}-{version}" for name in names) for version in "12")
    return mix(lab, old, new, requires)


def new_ones(pins):
    return {name for name, version in pins.items() if version == "2"}


@pytest.mark.parametrize("lacker", [None, "p07"], ids=["no blame", "wrong blame"])
def test_one_culprit_among_64_takes_at_most_15_cells(lab, lacker):
    names = [f"p{number:02}" for number in range(64)]
    mixtures = upgrade(lab, names)
    for name in names:
        found = search(mixtures, lambda pins, name=name: pins[name] == "2" and "no", lacker)
        assert (found.named, found.held) == ([name], {name})
        assert len(found.runs) <= (8 if name == lacker else 15)


@pytest.mark.parametrize(
    ("faults", "held"),
    [(["bf"], 1), (["b", "f"], 2), (["bf", "bg"], 1), (["ace", "h"], 2), (["ab", "cd", "ef"], 3)],
)
@pytest.mark.parametrize("is_one_error", [True, False])
def test_every_smallest_set_is_found(lab, faults, held, is_one_error):
    def rule(pins):
        broken = [fault for fault in faults if set(fault) <= new_ones(pins)]
        return broken and ("no" if is_one_error else broken[0])

    found = search(upgrade(lab, "abcdefgh"), rule)
    assert (found.named, len(found.held)) == (faults, held)
    assert not rule(dict.fromkeys(set("abcdefgh") - found.held, "2"))


def test_only_what_the_metadata_allows_is_run(lab):
    requires = {"a-2": ["b>=2"], "c-1": ["d<2"], "e-2": ["f[fast]"], "f-2": ["b>1; extra=='fast'"]}
    requires["g-2"] = ["b>1; extra == 'test'", "b>1; os_name == 'nt'", "b>9"]
    found = search(upgrade(lab, "abcdefg", requires), lambda pins: pins["b"] == "2" and "no")
    assert (found.named, found.held) == (["b"], {"a", "b", "e"})
    for made in map(new_ones, found.runs):
        assert "b" in made or made.isdisjoint("ae")
        assert "c" in made or "d" not in made


@pytest.mark.parametrize(
    ("requires", "lacker", "named"),
    [({}, None, "a"), ({}, "b", "ab"), ({"a-1": ["b<2"]}, None, "ab")],
    ids=["only needed", "blamed", "in step"],
)
def test_a_change_that_the_culprit_needs(lab, requires, lacker, named):
    mixtures = upgrade(lab, "abc", {"a-2": ["b>=2"], **requires})
    assert search(mixtures, lambda pins: pins["a"] == "2" and "no", lacker).named == [named]


def test_a_package_that_comes_or_goes_follows_those_that_require_it(lab):
    requires = {"a-1": ["six"], "b-2": ["helper"], "helper-1": ["c>=2"]}
    mixtures = mix(lab, "a-1 b-1 c-1 six-1 own-1", "a-2 b-2 c-2 helper-1 plugin-1", requires)
    assert mixtures.cell(frozenset("c")).packages.keys() == {"a", "b", "c", "six", "own"}
    assert mixtures.needs["b"] == {"b", "c"}
    for rule, culprit in (
        (lambda pins: "six" not in pins, "a"),
        (lambda pins: "helper" in pins, "b"),
        (lambda pins: "plugin" in pins, "plugin"),
        (lambda pins: "own" not in pins, "own"),
    ):
        assert search(mixtures, lambda pins, rule=rule: rule(pins) and "no").named == [culprit]


def test_a_mixture_that_breaks_in_its_own_way_blames_nobody(lab):
    def rule(pins):
        return (pins["a"] > pins["g"] and "undeclared") or (pins["d"] == "2" and "no")

    assert search(upgrade(lab, "abcdefgh"), rule).named == ["d"]


def test_a_change_that_the_project_has_come_to_need_is_not_held_back(lab):
    def rule(pins):
        return (pins["a"] == "1" and "too old") or (pins["c"] == "2" and "no")

    found = search(upgrade(lab, "abcd"), rule)
    assert (found.named, found.held) == (["c"], {"c"})


@pytest.mark.parametrize("names", ["a", "abcdefgh"])
@pytest.mark.parametrize("pattern", ["FP", "FPP", "FFP", "FFPP", "FF" + "P" * 50])
def test_a_probe_that_flips_blames_nobody(lab, names, pattern):
    turns = count()
    found = search(
        upgrade(lab, names), lambda _: pattern[next(turns) % len(pattern)] == "F" and "no"
    )
    assert (found.flaky, found.named) == (["suite"], [])
    assert len(found.runs) <= 15


def test_an_error_whose_words_vary_is_not_flaky(lab):
    turns = count()
    found = search(upgrade(lab, "abcd"), lambda pins: pins["c"] == "2" and f"id {next(turns)}")
    assert (found.flaky, found.named) == ([], ["c"])


def test_a_failure_that_changed_or_grew_is_new():
    blank = CellResult(pins={}, python=PYTHON, verdict="fail")
    baseline = Baseline(PROBES, blank, (), [failure("core 1.0 at 0x7f has no x", failed=2)])
    assert baseline.is_old(failure("core 2.1 at 0xa0 has no x", failed=1))
    assert not baseline.is_old(failure("core 1.0 at 0x7f has no y", failed=2))
    assert not baseline.is_old(failure("core 1.0 at 0x7f has no x", failed=3))


def test_other_code_under_the_same_version_is_a_change():
    def changed(old, new):
        return [str(one) for one in changes_between({"a": old}, {"a": new}, TARGET).values()]

    def wheel(tag, sha256):
        file = File.at(f"/a-1-py3-none-{tag}.whl", {"sha256": sha256})
        return LockEntry("a", "1", "index", wheels=(file,))

    assert changed(wheel("any", "0"), LockEntry("a", "1.0", "index")) == []
    assert changed(wheel("any", "0"), wheel("any", "1")) == ["a 1 has other files"]
    assert changed(wheel("any", "0"), wheel("win_amd64", "0")) == ["a 1 has other files"]
    commits = (LockEntry("a", "1", "git", revision=commit) for commit in ("abc", "def"))
    assert changed(*commits) == ["a 1 (abc) -> 1 (def)"]
