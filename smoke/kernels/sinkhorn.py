"""tile-kernels' sinkhorn kernel, through the interfaces of 1.x and 2.x. Runs in the cell."""

import tile_kernels.mhc.sinkhorn_kernel as kernels
import tilelang
import torch
from tilelang import tvm

SIZE = 4  # each token has one SIZE x SIZE matrix
TOKENS = 100  # no multiple of a block of tokens, so the last block is partial
REPEAT = 3
EPS = 1e-6
IS_1X = hasattr(kernels, "_mhc_sinkhorn_fwd")


def compile_forward(arch):
    """Compiles with nvcc, in the block size that tile-kernels uses. Returns the kernel's arch."""
    tilelang.disable_cache()
    if IS_1X:
        jit, arguments = kernels._mhc_sinkhorn_fwd, (SIZE, 1, REPEAT, EPS)
    else:
        x = torch.empty(TOKENS, SIZE, SIZE)
        jit, arguments = kernels.mhc_sinkhorn_fwd_cuda, (x, x, REPEAT, EPS, 8)
    jit.target = tvm.target.Target({"kind": "cuda", "arch": arch})  # the default asks the GPU
    return str(jit.compile(*arguments).target.attrs["arch"])


def errors():
    """The largest differences from torch on this GPU; None for one that is not finite."""
    tilelang.disable_cache()
    torch.manual_seed(0)
    x, upstream = torch.randn(2, TOKENS, SIZE, SIZE)
    out, gradient = (run_1x if IS_1X else run_2x)(x.cuda(), upstream.cuda())
    exact = x.double().requires_grad_()
    expected = reference(exact)
    expected.backward(upstream.double())
    return {"forward": distance(out, expected), "gradient": distance(gradient, exact.grad)}


def run_1x(x, upstream):
    from tile_kernels.modeling.mhc.ops import sinkhorn_normalize

    out = sinkhorn_normalize(x.requires_grad_(), REPEAT, EPS)
    out.backward(upstream)
    return out, x.grad


def run_2x(x, upstream):
    out, gradient = torch.full_like(x, torch.nan), torch.full_like(x, torch.nan)
    kernels.mhc_sinkhorn_fwd(x, out, REPEAT, EPS)
    kernels.mhc_sinkhorn_bwd(upstream, x, gradient, REPEAT, EPS)
    return out, gradient


def reference(x):
    """A softmax over rows, then columns and rows normalised in turn, ending on columns."""
    x = x.softmax(-1) + EPS
    for axis in [-2] + [-1, -2] * (REPEAT - 1):
        x = x / (x.sum(axis, keepdim=True) + EPS)
    return x


def distance(actual, expected):
    largest = (actual.detach().cpu() - expected).abs().max()
    return largest.item() if largest.isfinite() else None
