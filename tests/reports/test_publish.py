"""The files of an output folder always come from one run."""

import errno
from pathlib import Path

import pytest
from support.reporting import cell, results

from smokegrid.model.errors import UndecidedError
from smokegrid.reports.publish import publish


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("name", ["results.json", "index.html", "badge.svg"])
def test_a_failed_write_does_not_mix_two_runs(tmp_path, monkeypatch, step, name):
    green, red = results(cell(pins={"a": "1"})), results(cell("fail", pins={"a": "1"}))
    publish(red, tmp_path / "red")
    publish(green, tmp_path / "out")
    old, new = contents(tmp_path / "out"), contents(tmp_path / "red")
    real = getattr(Path, step)

    def failing(path, argument):
        if name in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises(UndecidedError, match=f"{name}: cannot write it: No space"):
        publish(red, tmp_path / "out")
    left = contents(tmp_path / "out")
    assert "results.json" in left
    assert left.items() <= old.items() or left.items() <= new.items()
    assert step == "replace" or left == old


def test_a_linked_report_stays_a_link_and_keeps_its_mode(tmp_path):
    site = tmp_path / "site.html"
    site.touch(0o640)
    (tmp_path / "index.html").symlink_to(site)
    publish(results(cell()), tmp_path)
    assert (tmp_path / "index.html").is_symlink()
    assert (site.stat().st_mode & 0o777, site.read_text()[:9]) == (0o640, "<!doctype")
