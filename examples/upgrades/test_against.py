"""``smokegrid check --against`` on the two sides of each case, with its statement as the test."""

import pytest


@pytest.mark.cases.with_args(lambda case: not case.platform)
def test_the_culprits_are_named_and_holding_back_mends(case, bench):
    sides = [bench.requirements("bad"), f"--against={bench.requirements('good')}"]
    answer = bench.check(*sides, f"--python={case.python}", bench.test_flag())
    assert answer["status"] == 1
    assert answer["culprits"] == sorted(case.culprits)
    assert answer["fix"]
    assert set(answer["fix"]) <= set(case.good)

    bad = bench.environment("bad")
    assert case.error in bench.statement_output(bad)
    bench.uv("pip", "install", f"--python={bad}", *answer["fix"])
    assert bench.statement_output(bad) is None
