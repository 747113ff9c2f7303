"""A small rollout worker that, like many, reaches into vLLM's internals.

It is written for vLLM 0.17.1, as input for ``smokegrid drift``, and has not been run on a GPU.
"""

from unittest import mock

from vllm import LLM, SamplingParams
from vllm.model_executor.layers.fused_moe.layer import FusedMoE
from vllm.model_executor.layers.linear import LinearBase
from vllm.utils.deep_gemm import should_use_deepgemm_for_fp8_linear

try:
    from vllm.entrypoints.serve.tokenize.serving import OpenAIServingTokenization
except ImportError:
    OpenAIServingTokenization = None

POST_LOAD = "vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod"


class Rollout:
    def __init__(self, model, gpus):
        # New weights arrive at every step, so the one-time repacking must not happen.
        with mock.patch(f"{POST_LOAD}.process_weights_after_loading"):
            self.engine = LLM(model, tensor_parallel_size=gpus, enable_sleep_mode=True)

    def sample(self, prompts, count):
        self.engine.wake_up()
        outputs = self.engine.generate(prompts, SamplingParams(n=count, max_tokens=512))
        self.engine.sleep(level=1)
        return outputs


def serves_tokens():
    return OpenAIServingTokenization is not None


def kernel_for(layer):
    if isinstance(layer, FusedMoE):
        return "experts"
    if not isinstance(layer, LinearBase):
        return None
    fits = should_use_deepgemm_for_fp8_linear(layer.orig_dtype, layer.weight)
    return "deep-gemm" if fits else "cutlass"


def uses_ray(executor):
    from vllm.v1.executor.ray_distributed_executor import RayDistributedExecutor

    return isinstance(executor, RayDistributedExecutor)
