"""FlashAttention 4's forward kernel, compiled on fake tensors with no GPU. Runs in the cell."""

import os

import flash_attn.cute
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.overrides import TorchFunctionMode

HEADS = 8
HEAD_SIZE = 128
QUERIES = 128
KEYS = 4096  # with 512 the automatic choice is one split, which compiles on a broken stack too


class SplitCounter(TorchFunctionMode):
    """Sees how many splits a call makes: it allocates one partial output for each."""

    splits = 1

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function is torch.empty and result.shape[1:] == (1, QUERIES, HEADS, HEAD_SIZE):
            self.splits = result.shape[0]
        return result


def compile_forward(num_splits):
    """Compiles for FLASH_ATTENTION_ARCH; 0 splits means automatic. Returns what was compiled."""
    arch = os.environ.setdefault("FLASH_ATTENTION_ARCH", "sm_100a")
    os.environ.setdefault("FLASH_ATTENTION_NUM_SMS", "148")  # newer releases ask the GPU otherwise
    with FakeTensorMode(), SplitCounter() as counter:
        q, k, v = (
            torch.empty(1, length, HEADS, HEAD_SIZE, dtype=torch.bfloat16, device="cuda")
            for length in (QUERIES, KEYS, KEYS)
        )
        # Causal, because the non-causal kernel with one split asks the driver about the device.
        flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
    return {"arch": arch, "splits": counter.splits}
