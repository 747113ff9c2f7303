<?xml version="1.0" encoding="utf-8"?>
<testsuites name="smokegrid" tests="17" failures="12" errors="0">
  <testsuite name="vllm drift" tests="17" failures="12" errors="0" skipped="0">
    <testcase classname="vllm drift" name="vllm==0.17.1 python==3.11">
      <system-out>pass (read, not run)
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): pass
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): pass</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.18.0 python==3.11">
      <system-out>pass (read, not run)
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): pass
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): pass</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.18.1 python==3.11">
      <system-out>pass (read, not run)
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): pass
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): pass</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.19.0 python==3.11">
      <system-out>pass (read, not run)
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): pass
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): pass</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.19.1 python==3.11">
      <system-out>pass (read, not run)
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): pass
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): pass</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.20.0 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.20.1 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.20.2 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.21.0 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.22.0 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.22.1 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.23.0 python==3.11">
      <failure type="fail" message="fail: should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): pass
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): pass
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.24.0 python==3.11">
      <failure type="fail" message="fail: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.model_executor.layers.fused_moe.layer.FusedMoE: examples/vllm/rollout.py:39: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function

vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): not tested; examples/vllm/rollout.py:14: vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization is gone; but 'except ImportError' hides the failure
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): fail; vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.25.0 python==3.11">
      <failure type="fail" message="fail: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.model_executor.layers.fused_moe.layer.FusedMoE: examples/vllm/rollout.py:39: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function

vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): not tested; examples/vllm/rollout.py:14: vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization is gone; but 'except ImportError' hides the failure
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): fail; vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.25.1 python==3.11">
      <failure type="fail" message="fail: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.model_executor.layers.fused_moe.layer.FusedMoE: examples/vllm/rollout.py:39: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function

vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): not tested; examples/vllm/rollout.py:14: vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization is gone; but 'except ImportError' hides the failure
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): fail; vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.26.0 python==3.11">
      <failure type="fail" message="fail: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.model_executor.layers.fused_moe.layer.FusedMoE: examples/vllm/rollout.py:39: vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function

vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): not tested; examples/vllm/rollout.py:14: vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization is gone; but 'except ImportError' hides the failure
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): fail; vllm.model_executor.layers.fused_moe.layer.FusedMoE is used as a class, and is now a function
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
    <testcase classname="vllm drift" name="vllm==0.27.0 python==3.11">
      <failure type="fail" message="fail: vllm.model_executor.layers.fused_moe.layer.FusedMoE is gone; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'; the module vllm.v1.executor.ray_distributed_executor is gone">vllm.model_executor.layers.fused_moe.layer.FusedMoE: examples/vllm/rollout.py:9: vllm.model_executor.layers.fused_moe.layer.FusedMoE is gone
examples/vllm/rollout.py:39: vllm.model_executor.layers.fused_moe.layer.FusedMoE is gone

vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear: examples/vllm/rollout.py:43: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'

vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor: examples/vllm/rollout.py:48: the module vllm.v1.executor.ray_distributed_executor is gone
examples/vllm/rollout.py:50: the module vllm.v1.executor.ray_distributed_executor is gone</failure>
      <system-out>fail
vllm.LLM (import, not run but read from the source): pass
vllm.LLM.generate (import, not run but read from the source): pass
vllm.LLM.sleep (import, not run but read from the source): pass
vllm.LLM.wake_up (import, not run but read from the source): pass
vllm.SamplingParams (import, not run but read from the source): pass
vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization (import, not run but read from the source): not tested; examples/vllm/rollout.py:14: vllm.entrypoints.serve.tokenize.serving.OpenAIServingTokenization is gone; but 'except ImportError' hides the failure
vllm.model_executor.layers.fused_moe.layer.FusedMoE (import, not run but read from the source): fail; vllm.model_executor.layers.fused_moe.layer.FusedMoE is gone
vllm.model_executor.layers.linear.LinearBase (import, not run but read from the source): pass
vllm.model_executor.layers.quantization.fp8.Fp8LinearMethod.process_weights_after_loading (import, not run but read from the source): pass
vllm.utils.deep_gemm.should_use_deepgemm_for_fp8_linear (import, not run but read from the source): fail; should_use_deepgemm_for_fp8_linear: argument 2 now lands on 'weight_shape: tuple[int, int]'; it was 'weight: torch.Tensor'
vllm.v1.executor.ray_distributed_executor.RayDistributedExecutor (import, not run but read from the source): fail; the module vllm.v1.executor.ray_distributed_executor is gone</system-out>
    </testcase>
  </testsuite>
</testsuites>
