"""The HTML page, as a reader uses it."""

import os
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright
from support.reporting import awkward_results, cell, grid, results, stack, versions

from smokegrid.model.results import VERDICTS, Gpu, Host, MatrixInfo, Note, ProbeResult
from smokegrid.model.selectors import Selector
from smokegrid.reports.page import page
from smokegrid.results.advice import advise
from smokegrid.results.join import join_cells
from smokegrid.results.store import load_results

PATIENCE = 120_000  # milliseconds; a busy machine is slow, not wrong
PUBLISHED = Path(__file__).parents[2] / "reports"
DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 700}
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


@pytest.fixture(scope="module")
def shared_tab(browser):
    """One tab for every test: opening a tab costs more than most of the tests do."""
    expect.set_options(timeout=PATIENCE)
    permissions = ["clipboard-read", "clipboard-write"]
    tab = browser.new_page(permissions=permissions, has_touch=True)
    tab.set_default_timeout(PATIENCE)
    return tab


@pytest.fixture
def show(shared_tab, tmp_path):
    """Opens results as a page, which must raise no error and ask for no other file."""
    tab, file, troubles = shared_tab, tmp_path / "index.html", []

    def note(trouble):
        troubles.append(trouble)

    def note_request(request):
        if not request.url.startswith(file.as_uri()):
            troubles.append(request)

    def open_page(made, fragment="", viewport=DESKTOP, scheme="light"):
        file.write_text(page(made), encoding="utf-8")
        tab.set_viewport_size(viewport)
        tab.emulate_media(color_scheme=scheme)
        tab.goto(file.as_uri() + fragment)
        return tab

    listeners = {"pageerror": note, "console": note, "dialog": note, "request": note_request}
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert troubles == []


def published(name):
    return load_results(PUBLISHED / name)


def cell_at(tab, place):
    return tab.locator(f"{CELLS}[aria-label^='{place}:']")


def section(tab, title):
    return tab.locator("main > section", has=tab.get_by_role("heading", name=title)).inner_text()


def focused(tab):
    return tab.evaluate("document.activeElement.ariaLabel")


def copied(tab, button):
    button.click()
    expect(button).to_have_text("Copied")
    return tab.evaluate("navigator.clipboard.readText()")


def fill_of(element):
    return element.evaluate("element => getComputedStyle(element).background")


def view_of(tab):
    """All that the controls, the grid and the panel show."""
    return tab.evaluate("""() => ({
        controls: [...document.forms[0].elements].map((field) => [field.value, field.checked]),
        cells: [...document.querySelectorAll("#grids button")].map((cell) => cell.ariaLabel),
        panel: document.querySelector("dialog[open] .place")?.textContent,
    })""")


def one_of_each(*fields):
    """Results with a cell for each set of fields, on one axis."""
    cells = [cell(pins={"a": f"1.{i}"}, **own) for i, own in enumerate(fields)]
    return results(*cells, matrix=MatrixInfo(size=len(cells), axes=[["a"]]))


# Pins


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_pins_that_advise_gives_are_on_the_first_screen(show, viewport):
    made = published("tilelang")
    tab = show(made, viewport=viewport)
    card = tab.locator("article", has=tab.get_by_role("heading", name="tile-kernels 1.0.0"))
    expect(card.locator(".pins")).to_be_in_viewport(ratio=1)
    advised = advise(made, Selector.parse(["tile-kernels==1.0.0"])).constraints
    assert "tilelang==0.1.11" in advised
    assert copied(tab, card.get_by_label("Copy the pins")).splitlines() == advised
    assert copied(tab, card.get_by_label("Copy command")) == f"uv pip install {' '.join(advised)}"


def test_copying_works_without_the_clipboard_api(show):
    tab = show(one_of_each({}))
    tab.evaluate("navigator.clipboard.writeText = undefined")
    assert copied(tab, tab.get_by_label("Copy the pins:")) == "a==1.0"


def test_what_works_follows_the_filters(show):
    made = stack()
    tab = show(made)
    rows = tab.locator("#works tbody tr")
    tab.get_by_role("button", name="Show 14 more").click()
    assert rows.count() == 20
    tab.get_by_label("kernels", exact=True).select_option(label="1.0")
    tab.get_by_label("ffi", exact=True).select_option(label="1.1")
    assert rows.count() == 4
    advised = advise(made, Selector.parse(["kernels==1.0", "ffi==1.1"])).constraints
    assert copied(tab, rows.first.get_by_label("Copy")).splitlines() == advised
    assert tab.inner_text("#best pre").splitlines() == advised
    tab.get_by_label("core", exact=True).select_option(label="1.8")
    assert tab.inner_text("#works") == "No passing release matches the filters."
    assert not tab.is_visible("#best")


def test_the_supported_set_is_marked(show):
    made = stack()
    tab = show(replace(made, matrix=replace(made.matrix, supported=[["core==1.8", "ffi==1.2"]])))
    assert tab.locator(f"{CELLS}.supported").count() == 3
    assert "outside the supported set" in tab.inner_text("article")
    tab.get_by_label("supported only").check()
    assert tab.locator(CELLS).count() == 3


# Controls and the address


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
    tab.get_by_role("button", name="Clear filters").click()
    assert tab.locator(CELLS).count() == 216


def test_the_address_holds_the_view_and_back_undoes_one_step(show):
    tab = show(stack())
    steps = [
        lambda: tab.get_by_label("Columns").select_option(label="kernels"),
        lambda: tab.get_by_label("ffi", exact=True).select_option(label="1.3"),
        lambda: tab.locator("input[value=conflict]").uncheck(),
        lambda: tab.get_by_label("Search").press_sequentially("sig"),
        lambda: tab.locator(CELLS).first.click(),
    ]
    earlier = []
    for step in steps:
        earlier.append(view_of(tab))
        step()
    last, address = view_of(tab), tab.url
    assert last["panel"].startswith("core 1.0, kernels 1.0, ffi 1.3")

    tab.goto("about:blank")
    tab.go_back()
    assert view_of(tab) == last
    for view in reversed(earlier):
        tab.go_back()
        assert view_of(tab) == view

    tab.goto("about:blank")
    tab.goto(address)
    assert view_of(tab) == last
    tab.keyboard.press("Escape")
    assert "cell=" not in tab.url
    assert focused(tab).startswith("core 1.0, kernels 1.0, ffi 1.3")


def test_a_link_to_what_the_results_lack_says_so(show):
    tab = show(stack(), "#rows=gone&only=core=9.9&only=ffi=1.2&hide=constructor&cell=core=7&%")
    assert tab.inner_text("#missing").endswith("do not have: core=9.9; core=7.")
    assert tab.locator(CELLS).count() == 27


# Search

TWICE = "SIGABRT: TypeAttr `__repr__` is already registered for type index {}"
MOVED = "ModuleNotFoundError: No module named 'core.target'"
SYMBOL = "OSError: core/_C.so: undefined symbol: _ZN3c10"
PASTED = {
    MOVED: ["1.2"],
    f"E   {MOVED}": ["1.2"],
    f'"{MOVED}"': ["1.2"],
    "No module named \u2018core.target\u2019": ["1.2"],
    'E       no module named "core.target"': ["1.2"],
    "2026-12-25T10:00:00.123Z [rank0]: ImportError: No module named 'core.target'": ["1.2"],
    f'Traceback (most recent call last):\n  File "/app/x.py", line 1\n{MOVED}\nexit 1': ["1.2"],
    "ModuleNotFoundError: No module named 'core'": ["1.3"],
    "ModuleNotFoundError: No module named 'core.other'": [],
    TWICE.format("N"): ["1.0", "1.1"],
    f"A. crash in 2 cells: {TWICE.format('N')}": ["1.0", "1.1"],
    "  what():  TypeAttr `__repr__` is already registered for type index 7. Bye": ["1.0", "1.1"],
    "TypeAttr `__hash__` is already registered for type index 130": [],
    "OSError: /opt/venv/site-packages/core/_C.so: undefined symbol: _ZN3c10": ["1.4"],
    "[worker 3] ERROR - undefined symbol: _ZN3": [],
    "[worker 3] ERROR - undefined symbol: _ZN3c10": ["1.4"],
    "'core.target'": ["1.2", "1.5"],
    '[rank0]: KeyError: "size"': ["1.6"],
    'KeyError: "size"': ["1.6"],
    "'(.*": [],
}


def test_a_pasted_error_finds_its_cells(show):
    made = one_of_each(
        {"verdict": "crash", "reason": TWICE.format(130)},
        {"verdict": "crash", "reason": TWICE.format(132)},
        {"verdict": "fail", "reason": MOVED},
        {"verdict": "fail", "reason": "ModuleNotFoundError: No module named 'core'"},
        {"verdict": "fail", "reason": SYMBOL},
        {"probes": [ProbeResult("where", "fail", MOVED, MOVED, decides=False, fact=True)]},
        {"verdict": "fail", "reason": "KeyError: 'size'"},
    )
    tab, found = show(made), {}
    for text in PASTED:
        tab.fill("#search", text)
        found[text] = tab.locator("#grids th[scope=col]:not(.corner)").all_inner_texts()
    assert found == PASTED


def test_each_error_that_the_page_prints_finds_its_cells(show):
    tab = show(published("tilelang"))
    found = []
    errors = tab.locator("section:has(h2:text('Known breaks')) p", has_text="Error:")
    for error in errors.all_inner_texts():
        tab.fill("#search", error)
        found.append(tab.locator(f"{CELLS}:is(.fail, .crash)").count())
    assert len(found) == 4
    assert all(got >= own for got, own in zip(found, [10, 9, 5, 1], strict=True))


# The panel


def test_a_click_gives_the_cause_probes_and_versions(show):
    probes = [
        ProbeResult("loads", "fail", "Traceback: deep down\nBoom", recorded={"size": "12"}),
        ProbeResult("on_gpu", "skipped", "needs a GPU", level="run"),
    ]
    installed = {f"dep-{number}": "2.5" for number in range(300)}
    tab = show(results(cell("fail", reason="Why", probes=probes, installed=installed)))
    tab.click(CELLS)
    tab.get_by_text("Evidence", exact=True).click()
    tab.get_by_label("Find a package").fill("Dep_299")
    text = tab.get_by_role("dialog").inner_text()
    for phrase in ("Why", "deep down", "size", "not tested", "dep-299 2.5"):
        assert phrase in text
    assert "dep-1" not in text


def test_a_failing_cell_gives_the_nearest_passing_pins(show):
    tab = show(stack())
    cell_at(tab, "core 1.1, kernels 1.0, ffi 1.6").click()
    fix = tab.locator(".fix")
    assert fix.locator(".differences").inner_text() == "ffi 1.6 → 1.2"
    assert copied(tab, fix.get_by_label("Copy")) == "core==1.1\nkernels==1.0\nffi==1.2"
    fix.get_by_label("Details").click()
    assert tab.inner_text(".place").startswith("core 1.1, kernels 1.0, ffi 1.2")


def test_the_panel_starts_at_the_top_and_survives_a_selection(show):
    installed = {f"dep-{number}": "2.5" for number in range(300)}
    tab = show(one_of_each({"installed": installed}, {"installed": installed}))
    panel = tab.get_by_role("dialog")
    tab.locator(CELLS).first.click()
    assert panel.evaluate("panel => { panel.scrollTop = 900; return panel.scrollTop }") == 900
    tab.mouse.click(20, 20)
    assert not panel.is_visible()
    tab.locator(CELLS).last.click()
    assert panel.evaluate("panel => panel.scrollTop") == 0

    place = tab.locator(".place").bounding_box()
    tab.mouse.move(place["x"] + 100, place["y"] + 10)
    tab.mouse.down()
    tab.mouse.move(place["x"] + 30, place["y"] + 10)
    tab.mouse.move(20, place["y"] + 10)
    tab.mouse.up()
    assert panel.is_visible()
    assert tab.evaluate("String(getSelection())")


def test_a_cell_that_failed_after_import_says_so(show):
    probes = [
        ProbeResult("loads", "pass"),
        ProbeResult("builds", "fail", "Boom", level="compile", title="The kernel compiles"),
    ]
    tab = show(one_of_each({"verdict": "fail", "level": "import", "probes": probes}))
    assert tab.inner_text(CELLS).splitlines() == ["✗ A", "after import"]
    tab.click(CELLS)
    text = tab.get_by_role("dialog").inner_text()
    assert "Passed import, then failed at the compile level, in “The kernel compiles”" in text
    assert "Nearest passing pins\n\nNone in these results." in text


def test_special_words_are_defined_and_long_differences_are_folded(show):
    own = {"torch": "2.13", **{f"library-{number}": "2" for number in range(10)}}
    probes = [ProbeResult("extra", "pass", decides=False)]
    fields = {"pins": {"a": "1"}, "probes": probes}
    cpu = cell(host="cpu", installed=own, level="compile", **fields)
    theirs = dict.fromkeys(own, "1")
    gpu = cell(host="gpu", installed=theirs, level="run", borrowed=["torch"], **fields)
    hosts = {"cpu": Host(), "gpu": Host(gpus=(Gpu("H100", "9.0"),))}
    tab = show(results(join_cells([cpu, gpu]), hosts=hosts))
    card = tab.inner_text("article")
    assert "Runs on H100, with borrowed torch 1." in card
    assert "borrowed: the host's own copy" in card
    tab.click(CELLS)
    panel = tab.get_by_role("dialog")
    assert panel.locator("dfn").all_inner_texts() == ["borrowed", "borrowed", "advisory"]
    assert panel.locator(".differences li:visible").count() == 3
    panel.get_by_text("8 more version differences").click()
    assert panel.locator(".differences li:visible").count() == 11


# What a cell looks like


def test_only_a_plain_pass_looks_plainly_green(show):
    title = "Right results with merged buffers"
    wrong = ProbeResult("sums", "fail", "off by 10.2", level="run", decides=False, title=title)
    fact = ProbeResult("where", "fail", "gone", decides=False, fact=True, title="It is in a.b")
    tab = show(
        one_of_each(
            {"level": "run"},
            {"level": "run", "probes": [fact]},
            {"level": "run", "probes": [wrong]},
            {"notes": [Note("forced", "overrode b")]},
            {"probes": [ProbeResult("a.b", "pass", method="read from the source")]},
            {"replayed": True},
        )
    )
    buttons = tab.locator(CELLS).all()
    plain, with_fact, *others = map(fill_of, buttons)
    assert with_fact == plain
    assert plain not in others
    assert len(set(tab.locator(CELLS).all_inner_texts())) == 5
    assert f"Fails “{title}”" in tab.inner_text("#works").partition("has a known bug")[2]
    assert "gone" not in tab.inner_text("main")
    buttons[1].click()
    assert tab.locator("dialog section", has_text="Facts").locator(".outcome").inner_text() == "no"


def test_a_wrong_result_on_a_gpu_is_a_caveat(show):
    tab = show(published("tilelang"))
    place = "platform linux-x86_64, tilelang {}, tile-kernels 1.0.0, apache-tvm-ffi 0.1.11"
    wrong = cell_at(tab, place.format("0.1.10"))
    right = cell_at(tab, place.format("0.1.11"))
    assert wrong.inner_text().startswith("!")
    assert fill_of(wrong) != fill_of(right)
    wrong.click()
    assert tab.locator(".hosts li", has_text="H100").locator(".caveat").count() == 1


def test_a_release_that_was_only_read_is_not_called_tested(show):
    tab = show(published("vllm"))
    assert "Read, not run." in tab.inner_text("#summary")
    assert tab.locator(f"{CELLS}.read").count() == 5
    assert tab.locator(".pass, [data-copy]").count() == 0
    assert "What was tested" not in tab.inner_text("main")
    guarded = tab.locator(".by-probe tr", has_text="OpenAIServingTokenization")
    assert guarded.locator(".undecided").count() == 5
    assert "'except ImportError' hides the failure" in tab.inner_text("main")


def test_a_gpu_that_was_only_read_about_is_listed_as_not_tested(show):
    tab = show(published("deep-gemm"))
    assert "sm12x" in section(tab, "not tested")
    assert "sm12x" in tab.locator("article").last.inner_text().partition("Read, not run")[2]


def test_a_probe_has_one_count_of_failures(show):
    refused = ProbeResult("guard", "fail", "refused", decides=False)
    broken = [ProbeResult("loads", "fail", "Boom"), refused]
    tab = show(one_of_each({"probes": [refused]}, {"verdict": "fail", "probes": broken}))
    tab.get_by_text("Probes", exact=True).click()
    row = tab.locator("details tr", has_text="guard")
    assert row.locator("[data-label=Failed]").inner_text() == "2"
    assert "guard" in section(tab, "Caveats")
    assert "1 cell" not in section(tab, "Caveats")


def test_extras_and_forced_passes_are_shown(show):
    tab = show(published("flash-attn-4"))
    assert "flash-attn-4[cu13]==4.0.0b43" in tab.inner_text("#install")
    assert tab.inner_text(".corner") == "flash-attn-4[cu13]"
    assert tab.locator(f"{CELLS}.forced").all_inner_texts() == ["(✓)\ncompile\nforced"]


def test_verdicts_differ_without_colour(show):
    tab = show(results(*(cell(verdict, pins={"a": str(i)}) for i, verdict in enumerate(VERDICTS))))
    signs = [text[0] for text in tab.locator(CELLS).all_inner_texts()]
    assert len(set(signs)) == len(VERDICTS)


# Keyboard, phone and dark mode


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


@pytest.mark.parametrize("make", [stack, awkward_results])
def test_it_fits_a_phone(show, make):
    tab = show(make(), viewport=PHONE)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.locator(CELLS).last.tap()
    assert tab.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth") <= 360


LUMINANCES = """(element) => ["color", "backgroundColor"].map((name) => {
    const [r, g, b] = getComputedStyle(element)[name].match(/[\\d.]+/g).map((value) => {
        const part = value / 255;
        return part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
})"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_cells_are_legible_in_either_scheme(show, scheme):
    fields = [{"verdict": verdict} for verdict in VERDICTS if verdict != "undecided"]  # striped
    tab = show(one_of_each(*fields, {"notes": [Note("yanked", "a")]}), scheme=scheme)
    ink, paper = tab.locator("body").evaluate(LUMINANCES)
    assert (ink > paper) == (scheme == "dark")
    for button in tab.locator(CELLS).all():
        darker, lighter = sorted(button.evaluate(LUMINANCES))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5  # WCAG's least contrast for text


# Unusual results and browsers


def test_text_stays_text(show):
    tab = show(awkward_results())
    tab.locator(CELLS).first.click()
    assert "<script>alert(1)</script> red" in tab.locator(".reason").inner_text()
    assert tab.locator("script").count() == 2


def test_without_scripts_there_are_still_pins_and_a_grid(browser):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.set_content(page(stack()))
        assert "core==1.8" in tab.inner_text("#install")
        assert "crash A" in tab.locator("#explorer table").inner_text()
        assert tab.locator("button:visible").count() == 0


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
