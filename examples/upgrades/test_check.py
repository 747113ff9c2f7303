"""``smokegrid check`` on each side by itself, with no hint of what changed."""

import pytest
from elftools.elf.elffile import ELFFile

cases = pytest.mark.cases.with_args


def breaks(answer):
    return [finding for finding in answer["findings"] if finding["severity"] == "break"]


def assert_found_and_fixed(bench, *flags, target=None):
    """The bad side gives a break, and its statement passes once plain uv has installed the fix."""
    bad = bench.environment("bad")
    assert bench.case.error in bench.statement_output(bad)
    answer = bench.check(target or bad, *flags)
    assert breaks(answer)
    assert answer["fix"]
    bench.uv("pip", "install", f"--python={bad}", *answer["fix"])
    assert bench.statement_output(bad) is None


def test_a_good_side_has_no_break(case, bench):
    if case.platform and case.good:
        flags = [f"--python={case.python}", f"--platform={case.platform}"]
        answer = bench.check(bench.requirements("good"), *flags)
    else:
        answer = bench.check(bench.environment("good"))
    assert breaks(answer) == []
    assert answer["status"] == 0


@cases(lambda case: case.fails_on == "import" and not case.platform)
def test_a_break_on_import_is_found_and_fixed(bench):
    assert_found_and_fixed(bench)


@cases(lambda case: case.in_submodule)
def test_a_break_in_a_submodule_is_found_and_fixed_from_the_source(case, bench):
    files = {side: bench.requirements(side) for side in ("good", "bad")}
    for file in files.values():
        file.with_name("app.py").write_text(case.statement)
    assert bench.check(files["good"], f"--python={case.python}")["status"] == 0
    assert_found_and_fixed(bench, f"--python={case.python}", target=files["bad"])


@cases(lambda case: case.fails_on == "call")
@pytest.mark.xfail(strict=True, reason="check calls nothing by itself")
def test_a_break_in_a_call_is_found_with_no_command(bench):
    assert breaks(bench.check(bench.environment("bad"), "--no-fix"))


@cases(lambda case: case.fails_on == "call")
def test_a_break_in_a_call_is_found_and_fixed_with_a_command(bench):
    assert_found_and_fixed(bench, bench.test_flag())


@cases(lambda case: case.platform == "linux-aarch64")
def test_a_break_on_arm_is_found_and_fixed(case, bench):
    """Nothing can run there, so uv has to install the fix for Arm, and its code has to be Arm's."""
    flags = [f"--python={case.python}", f"--platform={case.platform}"]
    answer = bench.check(bench.requirements("bad"), *flags)
    blamed = {finding["lacker"] or finding["asker"] for finding in breaks(answer)}
    assert blamed == set(case.culprits)
    if case.fails_on == "install" and not answer["fix"]:
        pytest.xfail("no release has a wheel for Arm")

    assert answer["fix"]
    pins = {pin.partition("==")[0]: pin for pin in (*case.pins("bad"), *answer["fix"])}
    place = [f"--python-version={case.python}", "--python-platform=aarch64-manylinux_2_36"]
    bench.uv("pip", "install", "--target=arm", "--only-binary=:all:", *place, *pins.values())
    processors = set()
    for path in (bench.folder / "arm").rglob("*.so"):
        with path.open("rb") as file:
            processors.add(ELFFile(file).get_machine_arch())
    assert processors == {"AArch64"}
