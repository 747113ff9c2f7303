import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokegrid.cli.main import main
from smokegrid.matrix.bundled import bundled_matrices
from smokegrid.matrix.cells import Shard, list_cells
from smokegrid.matrix.load import load_matrix
from smokegrid.matrix.model import Combination
from smokegrid.model.selectors import Selector

CLEAN = 'python = ["3.12"]\nimports = ["m"]\n[axes]\ntile-kernels = ["0.1.11"]\n'


@pytest.fixture
def run(lab, monkeypatch, capsys):
    monkeypatch.chdir(lab.root)

    def run(text, *flags):
        (lab.root / "m.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        return main(["run", "m.toml", "--list", *flags]), capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("tile-kernels", "Tile_Kernels"),
        CLEAN.replace('"0.1.11"', '"v0.1.11"'),
        CLEAN.replace('"0.1.11"', '" ==0.1.11"'),
        CLEAN.replace('"0.1.11"', '"0.1.11", "0.1.11", "0.1.11.0"'),
        CLEAN.replace('["', '"').replace('"]', '"'),
    ],
)
def test_input_as_people_type_it(lab, run, typed):
    run(CLEAN)
    clean = load_matrix("m.toml")
    status, printed = run(typed, "--only", "Tile.Kernels==v0.1.11")
    assert (status, printed.out) == (0, "tile-kernels==0.1.11 python==3.12\n")
    assert load_matrix("m.toml") == clean


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (CLEAN.replace('"3.12"', "3.10"), [], "must be quoted"),
        (CLEAN.replace('"0.1.11"', "1.10"), [], "must be quoted"),
        (CLEAN.replace("imports", "import"), [], "did you mean 'imports'?"),
        (CLEAN.replace('imports = ["m"]', ""), [], "no probe"),
        (CLEAN + 'timeout = 5', [], "belongs at the top"),
        (CLEAN.replace("3.12", "3.11") + '[checks]\nx = "import ("', [], "not Python"),
        ("probes = 'gone.py'\n" + CLEAN, [], "gone.py"),
        (CLEAN + '[env]\nsubmodules = "m"', [], "belongs at the top"),
        ('requires = "~=1.0"\n' + CLEAN, [], "not a requirement"),
        ('find-links = "~nobody-at-all/x"\n' + CLEAN, [], "neither"),
        ('index-url = "http://[::1/simple"\n' + CLEAN, [], "not a valid address"),
        ("[axes", [], "not valid TOML"),
        (CLEAN.replace("imports =", "imports =\xa0"), [], r"'imports =\xa0 ["),
        (b"# caf\xe9", [], "not UTF-8"),
        (CLEAN, ["--only", "tile-kernels==9"], "selects no cell"),
        (CLEAN, ["--only", "tile-kernel==9"], "did you mean 'tile-kernels'?"),
        (CLEAN + "".join(f'p{n} = ["1", "2"]\n' for n in range(40)), [], "1,099,511,627,776 cells"),
        ('requires = "--index-url=x"\n' + CLEAN, [], "not a requirement"),
        ('requires = "a\\n--no-deps"\n' + CLEAN, [], "not a requirement"),
        ('overrides = "-e ."\n' + CLEAN, [], "not a requirement"),
        ('find-links = "--offline"\n' + CLEAN, [], "neither"),
        (CLEAN.replace('"0.1.11"', '"--pre"'), [], "not a version"),
        (CLEAN.replace('"3.12"', '"--help"'), [], "not a Python version"),
        (CLEAN.replace("tile-kernels", "-r"), [], "not a requirement"),
    ],
)  # fmt: skip
def test_bad_input_names_the_file_and_the_cause(run, text, flags, words):
    status, printed = run(text, *flags)
    assert status == 2
    assert "m.toml" in printed.err
    assert words in printed.err


def test_axes_exclusions_and_only(run):
    text = """
        python = ["3.11", "3.12"]
        imports = "m"
        exclude = [["python<3.12", "a>=2"], ["b==absent", "a==1"]]
        [axes]
        a = ["1", "2", "3"]
        "b + c" = [["1", "5"], ["absent", "6"]]
    """
    assert run(text, "--only", "a==1", "--only", "a==3")[1].out.splitlines() == [
        "a==1 b==1 c==5 python==3.11",
        "a==1 b==1 c==5 python==3.12",
        "a==3 b==1 c==5 python==3.12",
        "a==3 b==absent c==6 python==3.12",
    ]


def test_flags_are_laid_over_the_file(run):
    flags = ("--axis", "Tile_Kernels==1,v2", "--axis=b=absent", "--python", "3.11")
    assert run(CLEAN, *flags)[1].out.splitlines() == [
        "tile-kernels==1 b==absent python==3.11",
        "tile-kernels==2 b==absent python==3.11",
    ]


def test_extras_on_a_typed_axis_are_kept(run):
    run(CLEAN)
    assert load_matrix("m.toml", {"axes": {"tile-kernels[gpu]": ["1"]}}).extras == {
        "tile-kernels": ("gpu",)
    }


@pytest.mark.parametrize(
    ("test", "holds"),
    [("==3.12", True), ("!=3.12", False), ("<=3.12", True), (">3.12", False), ("==3.12.1", False)],
)
def test_a_minor_python_takes_in_its_patch_releases(test, holds):
    assert Selector.parse(f"python{test}").holds({"python": "3.12.4"}) == holds


def test_the_bundled_matrices_load():
    sizes = {name: len(list_cells(load_matrix(name))) for name in bundled_matrices()}
    assert sizes["tilelang"] == 216
    assert {"flash-attn-4", "deep-gemm"} < sizes.keys()


@given(st.integers(1, 300), st.integers(1, 20))
def test_shards_share_the_cells_evenly(size, total):
    cells = [Combination("3.12", {"a": str(number)}) for number in range(size)]
    shares = [Shard(number + 1, total).take(cells) for number in range(total)]
    assert sorted(str(cell) for share in shares for cell in share) == sorted(map(str, cells))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_one_cell_of_a_million_can_be_run(lab):
    names, versions = list("abcdef"), list(map(str, range(10)))
    for name in names:
        lab.wheel(name, "7")
    lab.matrix('imports = "a"\n[axes]\n' + "".join(f"{name} = {versions}\n" for name in names))
    (cell,) = lab.run("matrix.toml", "--only", *(f"{name}==7" for name in names))
    assert (cell["verdict"], cell["installed"]) == ("pass", dict.fromkeys(names, "7"))
    assert lab.results()["matrix"]["size"] == 10**6
