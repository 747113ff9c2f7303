"""Two shared buffers, one of which stays live across a serial loop. Runs in the cell."""

import tilelang
import tilelang.language as T
import torch
from tilelang import tvm

WIDTH = 256
ROWS = 4


def scale_rows(refill=False):
    """Multiplies each row by the weights and reverses it, so threads read each other's writes.

    With `refill`, each iteration loads the weights again, so the buffers may be merged.
    """

    @T.prim_func
    def scale_rows_kernel(
        weights: T.Tensor((WIDTH,), "float32"),
        rows: T.Tensor((ROWS, WIDTH), "float32"),
        out: T.Tensor((ROWS, WIDTH), "float32"),
    ):
        with T.Kernel(1, threads=128):
            kept = T.alloc_shared((WIDTH,), "float32")
            scratch = T.alloc_shared((WIDTH,), "float32")
            held = T.alloc_fragment((WIDTH,), "float32")
            if not refill:
                for i in T.Parallel(WIDTH):
                    kept[i] = weights[i]
            for row in T.serial(ROWS):
                if refill:
                    for i in T.Parallel(WIDTH):
                        kept[i] = weights[i]
                for i in T.Parallel(WIDTH):
                    held[i] = kept[WIDTH - 1 - i]
                for i in T.Parallel(WIDTH):
                    scratch[i] = rows[row, i]
                for i in T.Parallel(WIDTH):
                    out[row, i] = held[i] * scratch[WIDTH - 1 - i]

    return scale_rows_kernel


def pass_configs(aggressive):
    return {
        tilelang.PassConfigKey.TL_ENABLE_AGGRESSIVE_SHARED_MEMORY_MERGE: aggressive,
        # With warp specialisation on, tilelang ignores the option above on sm_90.
        tilelang.PassConfigKey.TL_DISABLE_WARP_SPECIALIZED: True,
    }


def shared_bytes(aggressive, refill=False):
    """The shared memory that the kernel gets on sm_90a, or None if tilelang does not say."""
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})
    with tvm.transform.PassContext(opt_level=3, config=pass_configs(aggressive)), target:
        artifact = tilelang.lower(scale_rows(refill), target=target)
    (function,) = artifact.device_mod.functions.values()
    size = function.attrs.get("dyn_shared_memory_buf")
    return None if size is None else int(size)


def error(aggressive):
    """The largest difference from torch on this GPU, or None if it is not finite."""
    tilelang.disable_cache()
    kernel = tilelang.compile(scale_rows(), pass_configs=pass_configs(aggressive))
    torch.manual_seed(0)
    weights, rows = torch.randn(WIDTH), torch.randn(ROWS, WIDTH)
    out = torch.full_like(rows, torch.nan, device="cuda")
    kernel(weights.cuda(), rows.cuda(), out)
    largest = (out.cpu() - (weights * rows).flip(-1)).abs().max()
    return largest.item() if largest.isfinite() else None
