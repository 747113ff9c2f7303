"""FlashAttention 4's split-KV kernel (NVIDIA/TensorRT-LLM#18290).

The CuTe DSL brings its own compiler, so these need neither nvcc nor a GPU.
"""

import pytest

pytestmark = pytest.mark.needs(package="flash-attn-4")

ARCH = "sm_100a"


def compiled_splits(cell, num_splits):
    compiled = cell.call("kernels/split_kv.py:compile_forward", num_splits)
    if compiled["arch"] != ARCH:
        cell.unknown(f"FLASH_ATTENTION_ARCH is {compiled['arch']}, and these probes are for {ARCH}")
    cell.record("splits", compiled["splits"])
    return compiled["splits"]


@pytest.mark.interpreter("control")
def test_import_flash_attn(cell):
    """flash_attn.cute imports"""
    cell.imports("flash_attn.cute:flash_attn_func")


@pytest.mark.level("compile", target=ARCH)
@pytest.mark.interpreter("control")
def test_one_split_compiles(cell):
    """The forward kernel compiles

    The control: the same call, without the split-KV path.
    """
    assert compiled_splits(cell, 1) == 1


@pytest.mark.level("compile", target=ARCH)
@pytest.mark.control("test_one_split_compiles")
@pytest.mark.parametrize("num_splits", [8, 0], ids=["forced", "automatic"])
def test_split_kv_compiles(cell, num_splits):
    """The split-KV kernel compiles"""
    if compiled_splits(cell, num_splits) == 1:
        cell.unknown("the call was not seen to split, so it may not have compiled split-KV")
