"""The link check of native code, on small libraries that are compiled here."""

import subprocess
import sys
import sysconfig

import pytest
from support.discovery import PYTHON, breaks, discover, not_checked, project, reviews

from smokegrid.packages.index import File
from smokegrid.packages.settings import Settings
from smokegrid.packages.wheels import Wheel
from smokegrid.static.native import NativeFiles, NativeLinker
from smokegrid.system.host import inspect_machine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="ELF files are Linux's")

EXTENSION = "app/fast.abi3.so"
SOURCE = """
#include <Python.h>
int core_add(void);
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) { getpid(); core_add(); return PyModule_Create(&module); }
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The bytes of an extension, and of several builds of the library that it needs."""
    folder = tmp_path_factory.mktemp("native")

    def compiled(name, source, *options):
        command = ["cc", "-shared", "-fPIC", "-o", name, "-xc", "-", "-xnone", *options]
        subprocess.run(command, input=source, text=True, cwd=folder, check=True)
        return (folder / name).read_bytes()

    def library(name, function, soname="libcore.so.1", version=""):
        options = [f"-Wl,-soname,{soname}"]
        if version:
            (folder / "map").write_text(f"V1 {{ }}; {version} {{ {function}; }};")
            options.append("-Wl,--version-script,map")
        return compiled(name, f"int {function}(void) {{ return 1; }}", *options)

    def extension(needed):
        include = f"-I{sysconfig.get_path('include')}"
        return compiled("fast", SOURCE, include, needed, "-Wl,-z,now,-rpath,$ORIGIN/../core")

    return {
        "good": library("good", "core_add"),
        "renamed": library("renamed", "sum"),
        "next": library("next", "core_add", "libcore.so.2"),
        "v2": library("v2", "core_add", version="V2"),
        "v3": library("v3", "core_add", version="V2 { }; V3"),
        "extension": extension("./good"),
        "extension for v2": extension("./v2"),
    }


def stack(lab, extension, libraries, init=""):
    files = {"app/__init__.py": init, EXTENSION: extension}
    app = lab.wheel("app", files=files, requires=["core"])
    files = {f"core/{name}": content for name, content in libraries.items()}
    return app, lab.wheel("core", files={"core/__init__.py": "", **files})


def for_no_processor(elf):
    return elf[:18] + b"\0\0" + elf[20:]


def test_a_set_that_links_passes(lab, built):
    stack(lab, built["extension"], {"libcore.so.1": built["good"]}, "from . import fast")
    cell = discover(lab)
    assert cell.verdict == "pass"
    assert reviews(cell) == []


@pytest.mark.parametrize("init", ["", "from . import fast"])
def test_a_missing_symbol_blames_its_provider(lab, built, init):
    stack(lab, built["extension"], {"libcore.so.1": built["renamed"]}, init)
    cell = discover(lab)
    assert cell.why.kind == "missing-symbol"
    assert breaks(cell) == [("app", EXTENSION, "core", "core_add")]


def test_a_symbol_that_moved_to_another_version_is_missing(lab, built):
    stack(lab, built["extension for v2"], {"libcore.so.1": built["v3"]})
    assert breaks(discover(lab)) == [("app", EXTENSION, "core", "core_add")]


def test_with_source_an_extension_breaks_only_if_it_is_reached(lab, built):
    stack(lab, built["extension"], {"libcore.so.1": built["renamed"]})
    fault = [("app", EXTENSION, "core", "core_add")]
    assert reviews(discover(lab, discovery=project("import app"))) == fault
    assert breaks(discover(lab, discovery=project("import app.fast"))) == fault


def test_a_library_of_another_version_blames_its_distribution(lab, built):
    stack(lab, built["extension"], {"libcore.so.2": built["next"]})
    assert breaks(discover(lab)) == [("app", EXTENSION, "core", "libcore.so.1")]


def test_an_absent_system_library_is_for_review(lab, built):
    stack(lab, built["extension"], {})
    cell = discover(lab)
    assert cell.verdict == "pass"
    assert reviews(cell) == [("app", EXTENSION, None, "libcore.so.1")]


def test_running_clears_a_library_that_the_package_loads_first(lab, built):
    init = "import ctypes, core; ctypes.CDLL(core.__path__[0] + '/payload.bin')"
    stack(lab, built["extension"], {"payload.bin": built["good"]}, init)
    cell = discover(lab)
    assert (cell.verdict, reviews(cell)) == ("pass", [])


@pytest.mark.parametrize("size", [None, 64])
def test_the_wrong_processor_is_named_in_place_of_the_loader_s_words(lab, built, size):
    stack(lab, for_no_processor(built["extension"])[:size], {"libcore.so.1": built["good"]})
    cell = discover(lab)
    assert cell.why.kind == "wrong-processor"
    assert cell.cause.startswith(f"{EXTENSION} is built for no processor")


def test_another_processor_s_module_breaks_unless_this_one_s_is_there_too(lab, built):
    other = for_no_processor(built["extension"])
    tag = f"cpython-{PYTHON.replace('.', '')}-vax-linux-gnu"
    lab.wheel("core", files={"core/libcore.so.1": built["good"]})
    both = {"app/__init__.py": "", EXTENSION: built["extension"], "app/vax/fast.abi3.so": other}
    lab.wheel("app", files=both, requires=["core"])
    lab.wheel("one", files={"one/__init__.py": "", f"one/fast.{tag}.so": other}, requires=["core"])
    assert breaks(discover(lab, "app", "one")) == [("one", f"one/fast.{tag}.so", "one", None)]


def test_a_damaged_library_is_listed(lab, built):
    libraries = {"libcore.so.1": built["good"], "libcut.so": built["good"][:200], "libtext.so": "x"}
    stack(lab, built["extension"], libraries)
    [(package, why)] = not_checked(discover(lab))
    assert package == "core"
    assert why.startswith("core/libcut.so: it cannot be read")


def test_wheels_are_checked_for_another_machine_without_running(lab, built):
    paths = stack(lab, built["extension"], {"libcore.so.1": built["renamed"]})
    packages = {}
    for name, path in zip(("app", "core"), paths, strict=True):
        wheel = Wheel(File.at(path), Settings.load())
        packages[name] = NativeFiles.of_wheel(wheel, "1.0")
    linker = NativeLinker(packages)
    processor = inspect_machine().host.platform.partition("-")[2]

    def kinds(processor, glibc):
        problems = linker.problems(processor, glibc, PYTHON)
        return {problem.cause.kind for problem in problems if problem.is_break}

    assert kinds(processor, "2.99") == {"missing-symbol"}
    assert kinds(processor, "2.1") == {"missing-symbol", "old-glibc"}
    assert kinds("s390x", None) == {"wrong-processor"}


def test_a_library_that_another_package_loads_is_blamed_for_its_symbol(lab, built):
    load = "import ctypes\ndef load(path):\n try: ctypes.CDLL(path)\n except OSError as error:\n"
    lab.wheel("loader", files=f"{load}  raise OSError('Could not load this library') from error")
    init = "import loader\nloader.load(__path__[0] + '/fast.abi3.so')"
    stack(lab, built["extension"], {"libcore.so.1": built["renamed"]}, init)
    lab.matrix('requires = ["loader"]\nimports = ["app"]\n[axes]\napp = ["1.0"]')
    (cell,) = lab.run()
    assert (cell["blame"]["asker"], cell["blame"]["where"]) == ("app", EXTENSION)
    assert "needs a symbol that is not there" in (lab.root / "out/table.md").read_text()
