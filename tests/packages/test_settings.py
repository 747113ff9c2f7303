"""A pin and a range find what plain uv finds, under the same configuration."""

import pickle
from dataclasses import replace

import pytest
from support.sources import COMPILE, everywhere, newest

from smokegrid.model.case import Sources
from smokegrid.model.errors import BadInputError, UndecidedError
from smokegrid.packages.index import list_releases, uv_looks_past
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import run_uv

USER, SYSTEM = "../config/uv/uv.toml", "../system/uv/uv.toml"
CUTOFF = Sources(exclude_newer="2022-01-01T00:00:00Z")


def table(url, *lines, prefix=""):
    return "\n".join([f"[[{prefix}index]]", f'url = "{url}"', *lines, ""])


def default(index, *lines, prefix=""):
    return table(index.url, "default = true", *lines, prefix=prefix)


def test_each_level_outranks_the_one_before(lab, serve, monkeypatch):
    lab.write(SYSTEM, default(serve("1")))
    assert newest() == everywhere("1")
    lab.write(USER, default(serve("2")))
    assert newest() == everywhere("2")
    lab.write("pyproject.toml", default(serve("3"), prefix="tool.uv."))
    monkeypatch.chdir(lab.wheels)
    assert newest() == everywhere("3")
    lab.write("uv.toml", default(serve("4")))
    assert newest() == everywhere("4")
    monkeypatch.setenv("UV_CONFIG_FILE", str(lab.write("chosen.toml", default(serve("5")))))
    assert newest() == everywhere("5")
    monkeypatch.setenv("UV_INDEX_URL", serve("6").url)
    assert newest() == everywhere("6")
    monkeypatch.setenv("UV_DEFAULT_INDEX", serve("7").url)
    assert newest() == everywhere("7")
    flagged = newest(sources=Sources(index_url=serve("8").url))
    assert (flagged["pin"], flagged["range"]) == ("8", "8")


def test_a_workspace_member_has_the_settings_of_its_root(lab, serve, monkeypatch):
    root = '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/apart"]\n'
    lab.write("pyproject.toml", root + default(serve("1"), prefix="tool.uv."))
    own = '[project]\nname = "x"\nversion = "1"\n' + default(serve("2"), prefix="tool.uv.")
    for name, version in (("member", "1"), ("apart", "2")):
        monkeypatch.chdir(lab.write(f"libs/{name}/pyproject.toml", own).parent)
        assert newest() == everywhere(version)


def test_a_project_elsewhere_can_be_named(lab, serve):
    index = serve("1")
    project = lab.write("other/uv.toml", default(index)).parent
    assert Settings.load(Sources(project=project)).indexes[0].url == index.url


def test_the_pip_table_outranks_the_top_level_of_any_file(lab, serve):
    lab.write(USER, f'[pip]\nindex-url = "{serve("1").url}"')
    lab.write("uv.toml", f'index-url = "{serve("2").url}"')
    assert newest() == everywhere("1")


@pytest.mark.parametrize("remote", [False, True])
def test_a_private_flat_index_keeps_its_priority(lab, serve, remote):
    private, public = serve("1"), serve("9")
    location = f"{private.root}/flat/" if remote else f"../../work/{private.folder.name}"
    lab.write(USER, table(location, 'format = "flat"') + default(public))
    assert newest() == everywhere("1")
    assert public.requests == []


@pytest.mark.parametrize(
    "config",
    [
        table("index-1", 'format = "flat"', "default = true"),
        table("index-1", 'format = "flat"')
        + table("none", 'name = "none"', "default = true", "explicit = true"),
        'no-index = true\nfind-links = ["index-1"]',
    ],
)
def test_the_public_index_is_not_asked_once_removed(lab, serve, config):
    serve("1")
    lab.write("uv.toml", config)
    assert newest() == everywhere("1")
    assert newest("other") == everywhere(None)
    assert serve.fence.requests == []


def test_naming_the_default_index_again_does_not_bring_back_the_public_one(lab, serve):
    index = serve("1")
    lab.write(USER, default(index, 'name = "corp"'))
    assert newest("other", Sources(extra_index_urls=(index.url,))) == everywhere(None)
    assert serve.fence.requests == []


def test_only_the_first_index_of_a_name_counts(lab, serve):
    replaced = serve("9")
    lab.write(USER, table(replaced.url, 'name = "corp"') + default(serve("1")))
    lab.write("uv.toml", table(serve().url, 'name = "corp"'))
    assert newest() == everywhere("1")
    assert replaced.requests == []


@pytest.mark.parametrize("variable", ["UV_INDEX", "UV_DEFAULT_INDEX"])
def test_an_explicit_index_is_searched_only_when_named(lab, serve, monkeypatch, variable):
    lab.write(USER, table(serve("2").url, 'name = "corp"', "explicit = true") + default(serve("1")))
    assert newest() == everywhere("1")
    monkeypatch.setenv(variable, "corp")
    assert newest() == everywhere("2")


def test_the_index_strategy_is_followed(lab, serve, monkeypatch):
    guarded = serve("5")
    guarded.login = "nobody:knows"
    lab.write(USER, table(serve("1").url) + table(guarded.url) + default(serve("2")))
    assert newest() == everywhere("1")
    monkeypatch.setenv("UV_INDEX_STRATEGY", "unsafe-best-match")
    assert newest() == everywhere("2")


@pytest.mark.parametrize(("codes", "version"), [([], None), ([401], None), ([403], "1")])
def test_an_index_that_refuses_is_passed_only_where_uv_passes_it(lab, serve, codes, version):
    refusing = serve()
    refusing.statuses["/"] = 403
    lab.write(USER, table(refusing.url, f"ignore-error-codes = {codes}") + default(serve("1")))
    assert newest() == everywhere(version)
    settings = Settings.load()
    assert uv_looks_past(settings.indexes[0], "app", settings) is bool(version)


@pytest.fixture
def dated(serve):
    index = serve("1", "2", "3")
    index.uploaded["app-2-py3-none-any.whl"] = "2023-01-01T00:00:00Z"
    index.uploaded["app-3-py3-none-any.whl"] = "2999-01-01T00:00:00Z"
    return index


@pytest.mark.parametrize("sources", [CUTOFF, None])
@pytest.mark.parametrize(
    ("cutoff", "version"),
    [
        ("false", "3"),
        ('"2024-01-01"', "2"),
        ('"2021-01-01T00:00:00+02:00"', "1"),
        ('"1 week"', "2"),
        ('"P1DT2H"', "2"),
    ],
)
def test_an_index_may_have_its_own_cutoff(lab, dated, cutoff, version, sources):
    lab.write(USER, default(dated, f"exclude-newer = {cutoff}"))
    assert newest(sources=sources) == everywhere(version)


def test_html_pages_give_upload_times_and_file_names(lab, dated):
    dated.html = True
    dated.yanked.add("app-2-py3-none-any.whl")
    lab.write(USER, default(dated))
    assert newest(sources=CUTOFF) == everywhere("1")
    releases = list_releases("app", Settings.load())
    assert [release.yanked for release in releases] == [False, True, False]
    assert releases[0].files[0].sha256


@pytest.mark.parametrize("way", ["find-links", "flat index"])
def test_no_cutoff_applies_to_a_flat_page(lab, dated, way):
    page = f"{dated.root}/flat/"
    configs = {
        "find-links": f'no-index = true\nfind-links = ["{page}"]',
        "flat index": table(page, 'format = "flat"', "default = true"),
    }
    lab.write(USER, configs[way])
    assert newest(sources=CUTOFF) == everywhere("3")


def test_a_missing_index_folder_is_passed_over(lab, serve):
    lab.write("uv.toml", table("./unmounted") + default(serve("9")))
    assert newest() == everywhere("9")


def test_what_would_change_a_pin_is_left_out(lab, serve, monkeypatch):
    changes = """
        resolution = "lowest"
        exclude-newer = "2001-01-01"
        override-dependencies = ["app==1"]
        constraint-dependencies = ["app<2"]
        required-version = "==0.0.1"
        a-setting-of-a-later-uv = true
        [pip]
        no-emit-package = ["app"]
    """
    lab.write("uv.toml", changes + default(serve("1", "2")))
    monkeypatch.setenv("UV_EXCLUDE", str(lab.write("excluded.txt", "app")))
    assert "app==2" in run_uv(Settings.load(), *COMPILE, stdin="app").stdout


def test_the_fingerprint_changes_with_whatever_can_change_a_resolution(lab, serve, monkeypatch):
    first, second = table("./first", 'name = "corp"'), table("./second")
    configs = [
        first + second,
        second + first,
        first + 'format = "flat"\n' + second,
        first + "exclude-newer = false\n" + second,
        first + "ignore-error-codes = [403]\n" + second,
        first + "explicit = true\n" + second,
        'find-links = ["wheels"]\n' + first + second,
        "no-index = true\n" + first + second,
        'index-strategy = "unsafe-best-match"\n' + first + second,
    ]
    found = []
    for config in configs:
        lab.write("uv.toml", config)
        found.append(Settings.load().fingerprint)
    found.append(Settings.load(CUTOFF).fingerprint)
    monkeypatch.setenv("UV_INDEX_CORP_USERNAME", "someone")
    found.append(Settings.load().fingerprint)
    assert len(set(found)) == len(found)
    monkeypatch.setenv("UV_HTTP_TIMEOUT", "5")
    assert Settings.load().fingerprint == found[-1]


def test_settings_can_be_sent_and_shown(lab, serve):
    url = serve("1").url.replace("://", "://me:s3cr3t@")
    lab.write(USER, f'http-proxy = "{url}"\nfind-links = ["{url}"]\n' + table(url))
    settings = Settings.load()
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert "s3cr3t" not in repr(settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(lab, serve, encoding):
    (lab.root / "uv.toml").write_text(default(serve("1")), encoding=encoding, newline="\r\n")
    assert "app==1" in run_uv(Settings.load(), *COMPILE, stdin="app").stdout


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("index-url = ", "uv.toml: not valid TOML: Invalid value"),
        ('[[index]]\nname = "corp"', "uv.toml: Object missing required field `url`"),
        ('find-links = "wheels"', r"uv.toml: Expected `array`, got `str` - at `\$.find-links`"),
        (table("http://me:s3/cr3t@127.0.0.1/"), "'http://127.0.0.1/' is not .*percent-encode"),
        ("pip = 3", "uv.toml: Expected `object`"),
        (table("http://me:s3cr3t@127.0.0.1:port/"), "'http://127.0.0.1:port/' is not a valid"),
    ],
)
def test_a_wrong_file_is_named(lab, serve, config, words):
    lab.write("uv.toml", config)
    with pytest.raises(BadInputError, match=words):
        Settings.load()


def test_a_value_that_only_uv_checks_is_bad_input_too(lab, serve):
    url = serve("1").url.replace("://", "://me:s3cr3t@")
    lab.write("uv.toml", table(url, "default = true", "ignore-error-codes = [4030]"))
    done = lab.cli("run", "--axis=app=1", "--import=app", status=2)
    assert "uv rejects a value in your uv.toml or [tool.uv]: 4030 is not" in done.stderr
    assert "s3cr3t" not in done.stderr


def test_offline_a_range_says_so(lab, serve):
    lab.write(USER, "offline = true\n" + default(index := serve("1")))
    settings = Settings.load()
    with pytest.raises(UndecidedError, match="offline"):
        list_releases("app", settings)
    assert index.requests == []
    assert list_releases("app", replace(settings, environ={"UV_OFFLINE": "0"}))
