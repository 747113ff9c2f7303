"""sgl-deep-gemm, and variable-length batches in paged MQA logits (deepseek-ai/DeepGEMM#425)."""

import pytest

pytestmark = pytest.mark.needs(package="sgl-deep-gemm")

# The assertion that guards the variable-length path, and whether it lets sm12x through. The sm120
# headers and a bare `arch_major == 12` are in releases that refuse it too, so they say nothing.
GUARDS = {
    "arch_major == 10 and next_n == 1": False,
    "arch_major == 12 or is_varlen == (arch_major == 10)": True,
}
TOLERANCE = 2e-3  # of the largest logit; FP8 tensor cores accumulate with less than float32


def refusal(cell, variable):
    """The assertion by which this GPU refuses the path, or None if it ran and matched torch."""
    outcome = cell.call("kernels/paged_mqa.py:attempt", variable)
    if "refused" in outcome:
        cell.record("refused by", outcome["refused"])
        return outcome["refused"]
    error = outcome["error"]
    cell.record("relative error", "not finite" if error is None else error)
    if error is None or not error <= TOLERANCE:
        raise AssertionError("wrong result: the logits differ from the torch reference")
    return None


def test_import_deep_gemm(cell):
    """deep_gemm imports"""
    try:
        cell.imports("deep_gemm:get_paged_mqa_logits_metadata")
    except Exception as error:
        if "assert cuda_home is not None" in str(error):
            cell.unknown("deep_gemm looks for a CUDA toolkit as it is imported; this host has none")
        raise


@pytest.mark.level("import", target="sm120")
@pytest.mark.advisory
@pytest.mark.method("read from the binary")
def test_variable_length_admitted_on_sm12x(cell):
    """Variable-length batches on sm12x

    Whether the guard lets the call through. Only sm12x hardware shows whether it then works.
    """
    binary = cell.path("sgl-deep-gemm", "deep_gemm/_C.so").read_bytes()
    # Whole C strings only: a known guard inside a longer condition may mean anything.
    found = [guard for guard in GUARDS if b"\0" + guard.encode() + b"\0" in binary]
    if len(found) != 1:
        cell.unknown("the assertion text in _C.so is not recognised")
    cell.record("guard", found[0])
    if not GUARDS[found[0]]:
        raise AssertionError(f"refused on sm12x by the assertion `{found[0]}`")


@pytest.mark.level("run")
@pytest.mark.needs(nvcc=True, capability=">=9")
def test_uniform_batch_matches_torch(cell):
    """Right results for a uniform batch

    The control for the next probe, on every GPU that has a uniform path.
    """
    refused = refusal(cell, variable=False)
    if refused and cell.gpu.capability.startswith("10."):
        pytest.skip("on sm10x this release takes only variable-length batches")
    if refused:
        raise AssertionError(f"refused on this GPU by the assertion `{refused}`")


@pytest.mark.level("run")
@pytest.mark.needs(nvcc=True, capability=">=9")
@pytest.mark.advisory
def test_variable_length_batch_matches_torch(cell):
    """Right results for a variable-length batch"""
    if refused := refusal(cell, variable=True):
        raise AssertionError(f"refused on this GPU by the assertion `{refused}`")
