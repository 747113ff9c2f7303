import pytest

from smokegrid.pytest_plugin import Cell, CellError

pytestmark = pytest.mark.needs(package="app")


def test_imports_and_versions(cell):
    assert isinstance(cell, Cell)
    cell.imports("lib", "app:value")
    assert cell.version("App") in ("1", "2")
    assert (cell.has("lib"), cell.has("other"), cell.version("other")) == (True, False, None)
    assert cell.gpu is None


def test_each_call_starts_afresh(cell):
    cell.run("import app; app.touched = True")
    cell.run("""
        import app
        assert not hasattr(app, "touched")
    """)


@pytest.mark.level("compile")
@pytest.mark.parametrize("number", [2, 3])
def test_call(cell, number):
    answer = cell.call("kernels/arithmetic.py:scaled", number, by=10)
    assert answer == {"product": number * 10, "module": "app"}
    assert cell.call("operator:add", number, 1) == number + 1
    cell.record("product", answer["product"])


def test_errors(cell):
    with pytest.raises(CellError, match="ValueError: wrong") as raised:
        cell.run("raise ValueError('wrong')")
    assert (raised.value.outcome, raised.value.cause) == ("fail", "ValueError: wrong")
    with pytest.raises(CellError) as raised:
        cell.run("import os; os.abort()")
    assert raised.value.outcome == "crash"


@pytest.mark.method("read from the source")
def test_path(cell):
    assert "value" in cell.path("app", "app/*.py").read_text()


@pytest.mark.decides(when="app>=2")
@pytest.mark.control("test_imports_and_versions")
def test_new_name(cell):
    cell.imports("app:missing")


@pytest.mark.advisory
@pytest.mark.control("test_new_name")
def test_failed_control(cell):
    cell.imports("app")


@pytest.mark.advisory
def test_not_known(cell):
    cell.unknown("it cannot be told")


@pytest.mark.needs(package="app>=2")
def test_needs_a_package(cell):
    cell.imports("app")


@pytest.mark.needs(gpu=True)
def test_needs_a_gpu(cell):
    cell.imports("app")


@pytest.mark.level("run")
@pytest.mark.needs(nvcc=True, capability=">=9.0")
def test_runs_on_a_gpu(cell):
    cell.record("gpu", f"{cell.gpu.name} {cell.gpu.capability}")
