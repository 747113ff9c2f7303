"""tilelang, tile-kernels and apache-tvm-ffi.

Importing the stack takes seconds, so all but the GPU probes share one interpreter, and those after
a deciding failure are skipped. They therefore go from the bottom of the stack up, with all that
needs only tilelang before tile_kernels. A failed compile for one target skips no other's.
"""

import pytest

pytestmark = pytest.mark.interpreter("stack")

BUFFER_BYTES = 1024  # each of the two shared buffers in kernels/shared_merge.py
MERGE_BUG = "wrong results with aggressive shared-memory merge"
ARCHITECTURES = ("sm_90a", "sm_100a", "sm_120a")


def compiled_for(arch):
    return pytest.param(arch, marks=pytest.mark.level("compile", target=arch))


def assert_close(cell, name, error, tolerance, fault="wrong result"):
    """`error` is the largest difference from the torch reference; None means NaN or infinity."""
    cell.record(name, "not finite" if error is None else error)
    if error is None:
        raise AssertionError(f"{fault}: the {name} is not finite")
    if not error <= tolerance:
        raise AssertionError(f"{fault}: the {name} against torch is over {tolerance}")


def shared_bytes(cell, **options):
    size = cell.call("kernels/shared_merge.py:shared_bytes", **options)
    if size is None:
        cell.unknown("this tilelang does not report a kernel's shared memory in the known way")
    return size


def assert_present(cell, *specs):
    missing = cell.call("kernels/locations.py:first_missing", specs)
    if missing and "name" in missing:
        raise ImportError(f"cannot import name {missing['name']!r} from {missing['module']!r}")
    if missing:
        raise ModuleNotFoundError(f"No module named {missing['module']!r}")


@pytest.mark.needs(package="apache-tvm-ffi")
def test_import_tvm_ffi(cell):
    """tvm_ffi imports"""
    cell.imports("tvm_ffi")


@pytest.mark.needs(package="tilelang")
def test_import_tilelang(cell):
    """tilelang imports"""
    cell.imports("tilelang")


@pytest.mark.needs(package="tilelang")
@pytest.mark.decides(when="tile-kernels<2")
@pytest.mark.fact
def test_legacy_target_module(cell):
    """determine_target is in tilelang.utils.target"""
    assert_present(cell, "tilelang.utils.target:determine_target")


@pytest.mark.needs(package="tilelang")
@pytest.mark.fact
def test_backend_target_module(cell):
    """determine_target is in tilelang.backend.target"""
    assert_present(cell, "tilelang.backend.target:determine_target")


@pytest.mark.level("compile")
@pytest.mark.needs(package="tilelang")
def test_unmerged_buffers_lower(cell):
    """Shared buffers stay apart by default

    The control: with the aggressive merge off, every release keeps the two buffers apart. This
    and the next probe stop before nvcc, so they name no target.
    """
    size = shared_bytes(cell, aggressive=False)
    cell.record("shared bytes", size)
    assert size >= 2 * BUFFER_BYTES


@pytest.mark.level("compile")
@pytest.mark.needs(package="tilelang")
@pytest.mark.advisory
@pytest.mark.control("test_unmerged_buffers_lower")
def test_shared_memory_merge(cell):
    """Right code with aggressive shared-memory merge

    A buffer that every iteration reads must keep its own memory (tile-ai/tilelang#2199).
    """
    size = shared_bytes(cell, aggressive=True)
    cell.record("shared bytes", size)
    if size < 2 * BUFFER_BYTES:
        raise AssertionError(f"{MERGE_BUG}: two live buffers were merged into {size} bytes")
    # tilelang can drop the option silently, and then the size above proves nothing.
    if shared_bytes(cell, aggressive=True, refill=True) >= 2 * BUFFER_BYTES:
        cell.unknown("the aggressive merge is not in effect: it left mergeable buffers apart")


@pytest.mark.needs(package="tile-kernels")
def test_import_tile_kernels(cell):
    """tile_kernels imports"""
    cell.imports("tile_kernels")


@pytest.mark.needs(package="tile-kernels")
@pytest.mark.decides(when="tile-kernels<2")
@pytest.mark.fact
def test_sinkhorn_entry_point(cell):
    """The sinkhorn names that nemo-automodel imports exist

    It swallows the error, and fails at the first forward pass.
    """
    assert_present(
        cell,
        "tile_kernels.modeling.mhc.ops:sinkhorn_normalize",
        "tile_kernels.mhc.sinkhorn_kernel:_mhc_sinkhorn_fwd",
        "tile_kernels.mhc.sinkhorn_kernel:_mhc_sinkhorn_bwd",
    )


@pytest.mark.needs(package="tile-kernels", nvcc=True)
@pytest.mark.parametrize("arch", [compiled_for(arch) for arch in ARCHITECTURES])
def test_sinkhorn_compiles(cell, arch):
    """The sinkhorn kernel compiles"""
    assert cell.call("kernels/sinkhorn.py:compile_forward", arch) == arch


@pytest.mark.level("run")
@pytest.mark.needs(package="tile-kernels", nvcc=True)
def test_sinkhorn_matches_torch(cell):
    """Right results from the sinkhorn kernel"""
    errors = cell.call("kernels/sinkhorn.py:errors")
    assert_close(cell, "forward error", errors["forward"], 1e-5)
    assert_close(cell, "gradient error", errors["gradient"], 1e-5)


@pytest.mark.level("run")
@pytest.mark.needs(package="tilelang", nvcc=True)
def test_unmerged_buffers_match_torch(cell):
    """Right results with shared buffers by default

    The control. Each output is one float32 product, so it has to be exact.
    """
    assert_close(cell, "error", cell.call("kernels/shared_merge.py:error", aggressive=False), 0)


@pytest.mark.level("run")
@pytest.mark.needs(package="tilelang", nvcc=True)
@pytest.mark.advisory
@pytest.mark.control("test_unmerged_buffers_match_torch")
def test_merged_buffers_match_torch(cell):
    """Right results with aggressive shared-memory merge"""
    error = cell.call("kernels/shared_merge.py:error", aggressive=True)
    assert_close(cell, "error", error, 0, MERGE_BUG)
