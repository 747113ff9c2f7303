import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.reporting import awkward_results, cell, grid, results, stack, versions

from smokegrid.model.results import VERDICTS, ProbeResult
from smokegrid.reports.page import page

BROWSERS = ("/usr/bin/chromium", "chromium", "chromium-browser", "google-chrome")
CELLS = "#grids button"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        places = (*BROWSERS, playwright.chromium.executable_path)
        program = next(filter(None, map(shutil.which, places)), None)
        if not program:
            required = os.environ.get("SMOKEGRID_REQUIRE_BROWSER") == "1"
            (pytest.fail if required else pytest.skip)(
                "no Chromium: put one on PATH, or run `playwright install chromium`"
            )
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens results as a page, which must raise no error and ask for no other file."""
    troubles, tabs = [], []

    def open_page(made, **options):
        file = tmp_path / "index.html"
        file.write_text(page(made), encoding="utf-8")
        tab = browser.new_page(**options)
        tab.set_default_timeout(180_000)  # a busy machine is slow, not wrong
        tabs.append(tab)
        for event in ("pageerror", "console", "dialog"):
            tab.on(event, lambda trouble: troubles.append(trouble))
        tab.on("request", lambda asked: asked.url == file.as_uri() or troubles.append(asked))
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert troubles == []


def focused(tab):
    return tab.evaluate("document.activeElement.ariaLabel")


def test_rows_and_columns_can_be_chosen(show):
    tab = show(stack())
    assert tab.locator("caption").all_inner_texts() == [f"kernels {v}" for v in versions(3)]
    tab.get_by_label("Columns").select_option(label="kernels")
    assert tab.locator("caption").all_inner_texts() == [f"ffi {v}" for v in versions(8)]
    tab.get_by_label("Columns").select_option(label="core")  # that was the rows: they swap
    assert tab.locator(".corner").first.inner_text() == "kernels"
    assert tab.locator(CELLS).count() == 216
    corner = tab.locator(".panel").nth(2).locator("tbody tr").nth(1).locator("button").nth(7)
    assert corner.get_attribute("aria-label") == "core 1.7, kernels 1.1, ffi 1.2: pass (compile)"


def test_filters(show):
    tab = show(stack())
    tab.locator("input[value=conflict]").uncheck()
    assert tab.locator(CELLS).count() == 50
    tab.get_by_label("Search").fill("sigabrt")
    assert tab.locator(CELLS).count() == 20
    tab.get_by_label("core", exact=True).select_option(label="1.1")
    assert tab.locator(CELLS).count() == 5
    tab.get_by_label("Search").fill("no such text")
    assert "No cell matches" in tab.get_by_role("status").inner_text()


def test_a_click_gives_the_cause_probes_and_versions(show):
    probes = [
        ProbeResult("loads", "fail", "Traceback: deep down\nBoom", recorded={"size": "12"}),
        ProbeResult("on_gpu", "skipped", "needs a GPU", level="run"),
    ]
    installed = {f"dep-{number}": "2.5" for number in range(300)}
    tab = show(results(cell("fail", reason="Why", probes=probes, installed=installed)))
    tab.click(CELLS)
    tab.get_by_text("Evidence").click()
    tab.get_by_label("Find a package").fill("Dep_299")
    text = tab.get_by_role("dialog").inner_text()
    for phrase in ("Why", "deep down", "size", "not tested", "dep-299 2.5"):
        assert phrase in text
    assert "dep-1" not in text


def test_the_keyboard_is_enough(show):
    tab = show(stack())
    tab.focus("input[value=conflict]")
    for key in ("Tab", "ArrowDown", "End", "ArrowLeft"):
        tab.keyboard.press(key)
    assert focused(tab) == "core 1.1, kernels 1.0, ffi 1.6: crash A"
    tab.keyboard.press("Enter")
    assert "SIGABRT in 6" in tab.get_by_role("dialog").inner_text()
    tab.keyboard.press("Escape")
    assert focused(tab) == "core 1.1, kernels 1.0, ffi 1.6: crash A"
    tab.keyboard.press("PageDown")
    assert focused(tab) == "core 1.0, kernels 1.1, ffi 1.0: conflict"
    tab.keyboard.press("Tab")
    assert not tab.evaluate("document.activeElement.closest('#grids')")


def test_verdicts_differ_without_colour(show):
    tab = show(results(*(cell(verdict, pins={"a": str(i)}) for i, verdict in enumerate(VERDICTS))))
    signs = [text[0] for text in tab.locator(CELLS).all_inner_texts()]
    assert len(set(signs)) == len(VERDICTS)


@pytest.mark.parametrize("make", [stack, awkward_results])
def test_it_fits_a_phone(show, make):
    tab = show(make(), viewport={"width": 360, "height": 700}, has_touch=True)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.locator(CELLS).last.tap()
    assert tab.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth") <= 360


def test_text_stays_text(show):
    tab = show(awkward_results())
    tab.locator(CELLS).first.click()
    assert "<script>alert(1)</script> red" in tab.locator(".reason").inner_text()
    assert tab.locator("script").count() == 2


def test_without_scripts_there_is_still_a_grid(show):
    tab = show(stack(), java_script_enabled=False)
    assert "crash A" in tab.locator("#explorer table").inner_text()


def test_no_cells(show):
    assert "No cells." in show(results()).inner_text("header")


def test_five_thousand_cells(show):
    axes = dict(zip("abcde", map(versions, (10, 5, 5, 10, 2)), strict=True))
    made = grid(axes, lambda **_: {"probes": [ProbeResult("loads", "pass", log="x" * 2000)]})
    assert len(page(made)) < 1_000_000  # what cells share is stored once
    tab = show(made)
    assert tab.locator(CELLS).count() == 5000
    tab.locator(CELLS).last.click()
    assert "a 1.9, b 1.4, c 1.4, d 1.9, e 1.1" in tab.inner_text(".place")
