"""DeepGEMM's paged MQA logits on an FP8 batch. Runs in the cell."""

import deep_gemm
import torch

HEADS = 32
HEAD_SIZE = 128
PAGE = 64
PAGES_PER_REQUEST = 800
# For each query token: its request, and how many keys it sees. The illegal memory access on sm12x
# was reported for two requests of about 50,000 keys.
UNIFORM = ([0, 1], [50_000, 49_001])
VARIABLE = ([0, 0, 0, 1], [49_998, 49_999, 50_000, 49_001])


def attempt(variable):
    """Either the assertion that refused the batch, or the error relative to the largest logit.

    The error is None if it is not finite.
    """
    torch.manual_seed(0)
    requests, lengths = map(torch.tensor, VARIABLE if variable else UNIFORM)
    pages = (int(requests.max()) + 1) * PAGES_PER_REQUEST
    table = torch.randperm(pages).view(-1, PAGES_PER_REQUEST)[requests]
    q = torch.randn(len(requests), 1, HEADS, HEAD_SIZE).to(torch.float8_e4m3fn)
    keys = torch.randn(pages, PAGE, HEAD_SIZE).to(torch.float8_e4m3fn)
    scales = torch.rand(pages, PAGE) + 0.5
    weights = torch.randn(len(requests), HEADS)
    indices = requests.int().cuda() if variable else None
    try:
        actual = logits(q, pack(keys, scales), weights, lengths, table, indices)
    except RuntimeError as error:
        assertion = str(error).strip().partition("\n")[0]
        if not is_about_the_gpu(assertion):
            raise
        return {"refused": assertion.split("): ", 1)[-1].strip()}
    expected = reference(q, keys.float() * scales[..., None], weights, table)
    seen = torch.arange(expected.shape[1]) < lengths[:, None]  # the rest is left unwritten
    largest = (actual - expected)[seen].abs().max() / expected[seen].abs().max()
    return {"error": largest.item() if largest.isfinite() else None}


def is_about_the_gpu(assertion):
    """Tells a path that this GPU lacks from arguments that are wrong."""
    return ("arch_major" in assertion or "is_varlen" in assertion) and "type" not in assertion


def pack(keys, scales):
    """A page holds all its FP8 keys, and then their float32 scales."""
    parts = [keys.view(torch.uint8).flatten(1), scales.view(torch.uint8)]
    return torch.cat(parts, dim=1).view(-1, PAGE, 1, HEAD_SIZE + 4)


def logits(q, cache, weights, lengths, table, indices):
    lengths, table = lengths[:, None].int().cuda(), table.int().cuda()
    schedule = deep_gemm.get_paged_mqa_logits_metadata(
        lengths, PAGE, deep_gemm.get_num_sms(), indices=indices
    )
    rest = (cache.cuda(), weights.cuda(), lengths, table, schedule, PAGE * PAGES_PER_REQUEST)
    if hasattr(deep_gemm, "fp8_paged_mqa_logits"):
        result = deep_gemm.fp8_paged_mqa_logits(q.cuda(), *rest, indices=indices)
    else:
        result = deep_gemm.fp8_fp4_paged_mqa_logits((q.cuda(), None), *rest, indices=indices)
    return result.float().cpu()


def reference(q, keys, weights, table):
    """Each head's score against each key, clipped at zero, then a weighted sum over heads."""
    scores = q[:, 0].float() @ keys[table].flatten(1, 2).mT
    return (weights[:, None] @ scores.relu())[:, 0]
