import json

import pytest
from support.wheels import build_project

BROKEN = "raise ImportError('too new')"


def releases(lab, total, is_bad):
    for number in range(1, total + 1):
        lab.wheel("lib", str(number), BROKEN if is_bad(number) else "")


def bisect(lab, good, bad, *flags, status=0):
    done = lab.cli(
        "bisect", "matrix.toml", "--good", good, "--bad", bad, "--json", *flags, status=status
    )
    return done.stderr if status else json.loads(done.stdout)


@pytest.mark.parametrize(
    ("is_bad", "ends", "answer"),
    [(lambda n: n >= 12, (1, 18), ("11", "12")), (lambda n: n <= 4, (6, 3), ("5", "4"))],
    ids=["breakage", "fix"],
)
def test_it_finds_the_boundary_in_log_time(lab, is_bad, ends, answer):
    releases(lab, 18, is_bad)
    lab.wheel("lib", "12rc1", BROKEN)
    lab.matrix('imports = ["lib"]\nrequires = ["lib==3"]')
    found = bisect(lab, *ends, "--package", "Lib")
    assert (found["last_good"], found["first_bad"], found["exact"]) == (*answer, True)
    assert found["constraints"] == ["lib<12" if ends[0] < ends[1] else "lib>=5"]
    assert found["cells_run"] <= 2 + 5
    assert "too new" in found["reason"]


def test_releases_that_cannot_be_tried_blur_the_boundary(lab, index):
    releases(lab, 7, lambda n: n >= 4)
    lab.wheel("base")
    lab.wheel("base", "2.0")
    lab.wheel("lib", "3", requires=["base>1"])
    index.yanked.add("lib-4-py3-none-any.whl")
    (lab.wheels / "lib-5-py3-none-any.whl").rename(lab.wheels / "lib-5-py3-none-win32.whl")
    lab.matrix('imports = ["lib"]\nrequires = ["base==1.0"]', index=index)
    found = bisect(lab, 1, 7, "--package", "lib")
    assert (found["last_good"], found["first_bad"], found["exact"]) == ("2", "6", False)
    why = [reason.partition(":")[0] for reason in found["skipped"].values()]
    assert why == ["conflict", "yanked", "no-wheel"]
    assert found["constraints"] == ["lib<=2"]


def test_other_axes_are_held_where_the_two_ends_differ(lab):
    releases(lab, 3, lambda n: False)
    for version, limit in (("1", 2), ("2", 3), ("3", 9)):
        code = f"from importlib.metadata import version\nassert int(version('lib')) < {limit}"
        lab.wheel("app", version, code)
    lab.matrix('imports = ["app"]\n[axes]\nlib = ["1"]\napp = ">=1"')
    found = bisect(lab, 1, 3, "--package", "lib")
    assert (found["held"]["app"], found["first_bad"]) == ("2", "3")
    assert "passes" in bisect(lab, 1, 3, "--package", "lib", "--only", "app==3", status=2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((3, 1, "--package", "lib"), "--good 3 does not pass"),
        ((1, 2, "--package", "lib"), "--bad 2 passes"),
        ((1, 9, "--package", "lib"), "no release 9"),
        ((1, "1.0", "--package", "lib"), "both"),
        ((1, 3), "--package"),
        ((1, "2024-01-01"), "two versions or two dates"),
        ((1, 3, "--package", "lib", "--only", "lib==2"), "--only"),
    ],
)
def test_ends_that_make_no_sense_are_bad_input(lab, arguments, words):
    releases(lab, 3, lambda n: n == 3)
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1"]')
    assert words in bisect(lab, *arguments, status=2)


def test_an_outage_is_not_stepped_over(lab, index):
    releases(lab, 3, lambda n: n == 3)
    index.statuses["lib-2-"] = 503
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1"]', index=index)
    assert "between 1 (good) and 3 (bad)" in bisect(lab, 1, 3, "--package", "lib", status=3)


def test_a_boundary_that_does_not_repeat_is_no_answer(lab):
    releases(lab, 3, lambda n: n == 3)
    lab.wheel("lib", "2", f"import os\nos.mkdir({str(lab.root / 'once')!r})")
    lab.matrix('imports = ["lib"]\n[axes]\nlib = ["1"]')
    assert "did not hold" in bisect(lab, 1, 3, "--package", "lib", status=3)


def test_by_date_it_names_the_release_that_appeared(lab, index):
    lab.wheel("app", files="import lib", requires=["lib", "other"])
    releases(lab, 6, lambda n: n >= 4)
    for month in range(1, 7):
        other = lab.wheel("other", str(month))
        index.uploaded[other.name] = f"2024-0{month}-05T00:00:00Z"
        index.uploaded[f"lib-{month}-py3-none-any.whl"] = f"2024-0{month}-10T12:00:00.5Z"
    lab.matrix('imports = ["app"]\nrequires = ["app"]', index=index)
    found = bisect(lab, "2024-01-31", "2024-12-01")
    assert (found["first_bad"], found["releases"]) == ("2024-04-10T12:00:01Z", ["lib==4"])
    assert found["moved"] == {"lib": {"good": "3", "bad": "4"}}
    assert (found["constraints"], found["constraints_pass"]) == (["lib<4"], True)


def test_by_date_a_release_that_was_yanked_later_is_there(lab, index):
    """app 2 fails with lib 2. It was mended and yanked in the afternoon of the bad day."""
    uploads = {
        lab.wheel("app", "1", requires=["lib"]): "2024-01-01T00",
        lab.wheel("app", "1.1", BROKEN): "2024-02-01T00",
        lab.wheel("app", "2", "from lib import name", requires=["lib"]): "2024-05-16T00",
        lab.wheel("app", "3", requires=["lib"]): "2024-06-26T15",
        lab.wheel("lib", "1", "name = 1"): "2024-01-01T00",
        lab.wheel("lib", "2"): "2024-06-25T18",
    }
    index.uploaded = {wheel.name: f"{hour}:00:00Z" for wheel, hour in uploads.items()}
    index.yanked = {"app-1.1-py3-none-any.whl", "app-2-py3-none-any.whl"}
    lab.matrix('imports = ["app"]\nrequires = ["app"]', index=index)
    done = lab.cli("bisect", "matrix.toml", "--good=2024-05-01", "--bad=2024-06-26", status=0)
    lines = done.stdout.splitlines()
    assert "Released between the two: lib==2" in lines
    assert "Yanked since, and taken as installable then: app==2" in lines
    assert "a later release made it pass again" in done.stdout
    assert lines[-1] == "Constraint to use (passed with lib==1): lib<2"


def test_a_local_project_is_built_once(lab):
    releases(lab, 6, lambda n: n >= 4)
    build_project(lab.root / "mine", "import lib", requires=["lib"])
    with (lab.root / "mine/backend.py").open("a") as backend:
        backend.write(f"\nprint('started', file=open({str(lab.root / 'log')!r}, 'a'))\n")
    lab.matrix('imports = "mine"\nrequires = "./mine"')
    lab.run("matrix.toml", "--require=lib==1")
    one_build = (lab.root / "log").read_text()
    found = bisect(lab, 1, 6, "--package", "lib")
    assert (found["first_bad"], found["cells_run"] > 2) == ("4", True)
    assert (lab.root / "log").read_text() == one_build * 2
