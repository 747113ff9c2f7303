<?xml version="1.0" encoding="utf-8"?>
<testsuites name="smokegrid" tests="9" failures="5" errors="0">
  <testsuite name="flash-attn-4" tests="9" failures="5" errors="0" skipped="0">
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b19 nvidia-cutlass-dsl==4.6.1 quack-kernels==0.6.2 python==3.12">
      <failure type="fail" message="fail: DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `n_block_first` has type `None` on one path and `Int32` on another. Where the paths come back together, both versions must be the same type. (in nvidia-cutlass-dsl-libs-core 4.6.1 at nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py:174)">test_split_kv_compiles[forced], test_split_kv_compiles[automatic]: Traceback (most recent call last):
  File ".../split_kv.py", line 38, in compile_forward
    flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
  File "flash_attn/cute/interface.py", line 2751, in flash_attn_func
    return FlashAttnFunc.apply(
           ^^^^^^^^^^^^^^^^^^^^
  File "torch/autograd/function.py", line 625, in apply
    return super().apply(*args, **kwargs)  # type: ignore[misc]
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 2472, in forward
    out, lse, p, row_max = _flash_attn_fwd(
                           ^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 1028, in _flash_attn_fwd
    _flash_attn_fwd.compile_cache[compile_key] = cute.compile(
                                                 ^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1250, in __call__
    return self._compile(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1400, in _compile
    return func._dsl_object._func(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2693, in _func_impl
    result = self.generate_mlir(
             ^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2223, in generate_mlir
    module, module_hash, result = self.generate_original_ir(
                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1894, in generate_original_ir
    module, result = build_ir_module()
                     ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1855, in build_ir_module
    result = funcBody(*ir_args, **ir_kwargs)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 778, in __call__
    ).launch(
      ^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass.py", line 2171, in launch
    ret, name = kernel_generator(*self.func_args, **self.func_kwargs, config=config)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3023, in kernel_wrapper
    kernel_ret = funcBody(*ir_args, **ir_kwargs)
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1156, in kernel
    if warp_idx &gt;= self.load_warp_ids[0] and warp_idx &lt;= self.load_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1156, in if_region_15
    if warp_idx &gt;= self.load_warp_ids[0] and warp_idx &lt;= self.load_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 510, in then_builder
    return then_block(*flat_args)
           ^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1158, in then_block_16
    self.load(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 875, in jit_wrapper
    return getattr(func._dsl_object, executor_name)(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2688, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1362, in load
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 277, in ir_while_loop
    return func(*write_args)
           ^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1362, in while_region_0
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 289, in while_executor
    return executor.while_execute(
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 175, in while_execute
    return self._while_dynamic(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 672, in _while_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 659, in after_block_builder
    after_results = while_after_block(*flat_args)
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1476, in while_after_block_1
    if const_expr(not self.is_split_kv) or n_block_min &lt; n_block_max:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1476, in if_region_19
    if const_expr(not self.is_split_kv) or n_block_min &lt; n_block_max:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 231, in scf_execute_dynamic
    ScfGenerator._check_region_result(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 174, in _check_region_result
    raise DSLUserCodeError(
cutlass.base_dsl.common.DSLUserCodeError: 
error[TYPE_UNSTABLE_JOIN]: `n_block_first` has type `None` on one path and `Int32` on another. Where the paths come back together, both versions must be the same type.
    --&gt; flash_attn/cute/flash_fwd_sm100.py:1476
     |
1474 |                     seqlen, m_block, split_idx, num_splits
1475 |                 )
1476 |                 if const_expr(not self.is_split_kv) or n_block_min &lt; n_block_max:
     |                 ^
  suggestion: Make every assignment to `n_block_first` produce the same type.
  suggestion: If you need a conversion, convert it explicitly inside the branch so the result is
              consistently one type.</failure>
      <system-out>fail (after import)
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): pass; splits: 1
test_split_kv_compiles[forced] (compile, sm100): fail; DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `n_block_first` has type `None` on one path and `Int32` on another. Where the paths come back together, both versions must be the same type.
test_split_kv_compiles[automatic] (compile, sm100): fail; DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `n_block_first` has type `None` on one path and `Int32` on another. Where the paths come back together, both versions must be the same type.</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b19 nvidia-cutlass-dsl==4.6.2 quack-kernels==0.6.4 python==3.12">
      <system-out>pass (compile)
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): pass; splits: 1
test_split_kv_compiles[forced] (compile, sm100): pass; splits: 8
test_split_kv_compiles[automatic] (compile, sm100): pass; splits: 16</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b19 nvidia-cutlass-dsl==4.9.0 quack-kernels==0.6.5 python==3.12">
      <failure type="fail" message="fail: AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2' (asked by flash-attn-4 4.0.0b19 at flash_attn/cute/utils.py:789; quack-kernels 0.6.5 lacks it)">test_one_split_compiles: Traceback (most recent call last):
  File ".../split_kv.py", line 38, in compile_forward
    flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
  File "flash_attn/cute/interface.py", line 2751, in flash_attn_func
    return FlashAttnFunc.apply(
           ^^^^^^^^^^^^^^^^^^^^
  File "torch/autograd/function.py", line 625, in apply
    return super().apply(*args, **kwargs)  # type: ignore[misc]
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 2472, in forward
    out, lse, p, row_max = _flash_attn_fwd(
                           ^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 1028, in _flash_attn_fwd
    _flash_attn_fwd.compile_cache[compile_key] = cute.compile(
                                                 ^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 2159, in __call__
    return self._compile(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 2394, in _compile
    result = func._dsl_object._func(func, *args, **kwargs)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3023, in _func_impl
    result = self.generate_mlir(
             ^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2496, in generate_mlir
    module, module_hash, result = self.generate_original_ir(
                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2089, 
[1688 characters left out]
execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 242, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 624, in then_builder
    return then_block(*flat_args)
           ^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1275, in then_block_28
    softmax_loop(stage=stage, tStS=tStS)
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 712, in jit_wrapper
    return BaseDSL._call_jit_target(func, executor_name, args, kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 671, in _call_jit_target
    return getattr(func._dsl_object, executor_name)(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1954, in softmax_loop
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 437, in ir_while_loop
    return func(*write_args)
           ^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1954, in while_region_2
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 449, in while_executor
    return executor.while_execute(
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 263, in while_execute
    return self._while_dynamic(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 775, in _while_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 242, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 767, in after_block_builder
    after_results = while_after_block(*flat_args)
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2132, in while_after_block_3
    mma_si_consumer_phase, sm_stats_producer_phase, s0_s1_sequence_phase = softmax_step(
                                                                           ^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 712, in jit_wrapper
    return BaseDSL._call_jit_target(func, executor_name, args, kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 671, in _call_jit_target
    return getattr(func._dsl_object, executor_name)(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2333, in softmax_step
    softmax.apply_exp2_convert(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 712, in jit_wrapper
    return BaseDSL._call_jit_target(func, executor_name, args, kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 671, in _call_jit_target
    return getattr(func._dsl_object, executor_name)(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/softmax.py", line 384, in apply_exp2_convert
    acc_S_row_frg[k, j], acc_S_row_frg[k + 1, j] = utils.ex2_emulation_2(
                                                   ^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/_mlir_helpers/op.py", line 793, in wrapper
    raise e
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/_mlir_helpers/op.py", line 694, in wrapper
    res_or_list = opFunc(*args, **kwargs, loc=loc)
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/utils.py", line 789, in ex2_emulation_2
    xy_rounded_back = quack.activation.sub_packed_f32x2(
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2'</failure>
      <system-out>fail (after import)
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): fail; AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2'
test_split_kv_compiles[forced] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass
test_split_kv_compiles[automatic] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b25 nvidia-cutlass-dsl==4.6.1 quack-kernels==0.6.2 python==3.12">
      <failure type="fail" message="fail: DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type. (in nvidia-cutlass-dsl-libs-core 4.6.1 at nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py:174)">test_one_split_compiles: Traceback (most recent call last):
  File ".../split_kv.py", line 38, in compile_forward
    flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
  File "flash_attn/cute/interface.py", line 3245, in flash_attn_func
    return FlashAttnFunc.apply(
           ^^^^^^^^^^^^^^^^^^^^
  File "torch/autograd/function.py", line 625, in apply
    return super().apply(*args, **kwargs)  # type: ignore[misc]
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 2960, in forward
    out, lse, p, row_max = _flash_attn_fwd(
                           ^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 1392, in _flash_attn_fwd
    _flash_attn_fwd.compile_cache[compile_key] = cute.compile(*compile_args, options="--enable-tvm-ffi")
                                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1250, in __call__
    return self._compile(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1400, in _compile
    return func._dsl_object._func(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2693, in _func_impl
    result = self.generate_mlir(
             ^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2223, in generate_mlir
    module, module_hash, result = self.generate_original_ir(
                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1894, in generate_original_ir
    module, result = build_ir_module()
              
[11 characters left out]
^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1855, in build_ir_module
    result = funcBody(*ir_args, **ir_kwargs)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 854, in __call__
    ).launch(
      ^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass.py", line 2171, in launch
    ret, name = kernel_generator(*self.func_args, **self.func_kwargs, config=config)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3023, in kernel_wrapper
    kernel_ret = funcBody(*ir_args, **ir_kwargs)
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1347, in kernel
    if warp_idx &gt;= self.epilogue_warp_ids[0] and warp_idx &lt;= self.epilogue_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1347, in if_region_20
    if warp_idx &gt;= self.epilogue_warp_ids[0] and warp_idx &lt;= self.epilogue_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 510, in then_builder
    return then_block(*flat_args)
           ^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1349, in then_block_21
    self.epilogue_s2g(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 875, in jit_wrapper
    return getattr(func._dsl_object, executor_name)(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2688, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 3070, in epilogue_s2g
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 277, in ir_while_loop
    return func(*write_args)
           ^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 3070, in while_region_0
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 289, in while_executor
    return executor.while_execute(
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 175, in while_execute
    return self._while_dynamic(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 672, in _while_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 659, in after_block_builder
    after_results = while_after_block(*flat_args)
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 3079, in while_after_block_1
    if const_expr(self.use_block_sparsity) or self.process_work_tile(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 3079, in if_region_4
    if const_expr(self.use_block_sparsity) or self.process_work_tile(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 231, in scf_execute_dynamic
    ScfGenerator._check_region_result(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 174, in _check_region_result
    raise DSLUserCodeError(
cutlass.base_dsl.common.DSLUserCodeError: 
error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type.
    --&gt; flash_attn/cute/flash_fwd_sm100.py:3079
     |
3077 |                 split_idx = split_idx &amp; 0xFFFF
3078 | 
3079 |             if const_expr(self.use_block_sparsity) or self.process_work_tile(
     |             ^
  suggestion: Make every assignment to `mO_cur` produce the same type.
  suggestion: If you need a conversion, convert it explicitly inside the branch so the result is
              consistently one type.</failure>
      <system-out>fail (after import, forced)
note: forced: forced by an override: flash-attn-4==4.0.0b25 requires nvidia-cutlass-dsl==4.6.0.dev0
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): fail; DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type.
test_split_kv_compiles[forced] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass
test_split_kv_compiles[automatic] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b25 nvidia-cutlass-dsl==4.6.2 quack-kernels==0.6.4 python==3.12">
      <system-out>pass (compile, forced); forced
note: forced: forced by an override: flash-attn-4==4.0.0b25 requires nvidia-cutlass-dsl==4.6.0.dev0
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): pass; splits: 1
test_split_kv_compiles[forced] (compile, sm100): pass; splits: 8
test_split_kv_compiles[automatic] (compile, sm100): pass; splits: 16</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b25 nvidia-cutlass-dsl==4.9.0 quack-kernels==0.6.5 python==3.12">
      <failure type="fail" message="fail: AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2' (asked by flash-attn-4 4.0.0b25 at flash_attn/cute/utils.py:783; quack-kernels 0.6.5 lacks it)">test_one_split_compiles: Traceback (most recent call last):
  File ".../split_kv.py", line 38, in compile_forward
    flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
  File "flash_attn/cute/interface.py", line 3245, in flash_attn_func
    return FlashAttnFunc.apply(
           ^^^^^^^^^^^^^^^^^^^^
  File "torch/autograd/function.py", line 625, in apply
    return super().apply(*args, **kwargs)  # type: ignore[misc]
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 2960, in forward
    out, lse, p, row_max = _flash_attn_fwd(
                           ^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 1392, in _flash_attn_fwd
    _flash_attn_fwd.compile_cache[compile_key] = cute.compile(*compile_args, options="--enable-tvm-ffi")
                                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 2159, in __call__
    return self._compile(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 2394, in _compile
    result = func._dsl_object._func(func, *args, **kwargs)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3023, in _func_impl
    result = self.generate_mlir(
             ^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2496, in generate_mlir
    module, module_hash, result = self.generate_original_ir(
                                  ^^^^^^^^^^^^^^^^^^^^
[2997 characters left out]
lass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2102, in softmax_loop
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 437, in ir_while_loop
    return func(*write_args)
           ^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2102, in while_region_3
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 449, in while_executor
    return executor.while_execute(
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 263, in while_execute
    return self._while_dynamic(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 775, in _while_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 242, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 767, in after_block_builder
    after_results = while_after_block(*flat_args)
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2287, in while_after_block_4
    if has_work:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 430, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2287, in if_region_16
    if has_work:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 477, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 244, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 650, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 242, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 624, in then_builder
    return then_block(*flat_args)
           ^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2288, in then_block_20
    mma_si_consumer_phase, sm_stats_producer_phase, s0_s1_sequence_phase = softmax_step(
                                                                           ^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 712, in jit_wrapper
    return BaseDSL._call_jit_target(func, executor_name, args, kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 671, in _call_jit_target
    return getattr(func._dsl_object, executor_name)(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 2503, in softmax_step
    softmax.apply_exp2_convert(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 712, in jit_wrapper
    return BaseDSL._call_jit_target(func, executor_name, args, kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl_lock.py", line 73, in wrapper
    return func(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 671, in _call_jit_target
    return getattr(func._dsl_object, executor_name)(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2971, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3016, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/softmax.py", line 396, in apply_exp2_convert
    acc_S_row_frg[k, j], acc_S_row_frg[k + 1, j] = utils.ex2_emulation_2(
                                                   ^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/_mlir_helpers/op.py", line 793, in wrapper
    raise e
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/_mlir_helpers/op.py", line 694, in wrapper
    res_or_list = opFunc(*args, **kwargs, loc=loc)
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/utils.py", line 783, in ex2_emulation_2
    xy_rounded_back = quack.activation.sub_packed_f32x2(
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2'</failure>
      <system-out>fail (after import, forced)
note: forced: forced by an override: flash-attn-4==4.0.0b25 requires nvidia-cutlass-dsl==4.6.0.dev0
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): fail; AttributeError: module 'quack.activation' has no attribute 'sub_packed_f32x2'
test_split_kv_compiles[forced] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass
test_split_kv_compiles[automatic] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b43 nvidia-cutlass-dsl==4.6.1 quack-kernels==0.6.2 python==3.12">
      <failure type="fail" message="fail: DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type. (in nvidia-cutlass-dsl-libs-core 4.6.1 at nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py:174)">test_one_split_compiles: Traceback (most recent call last):
  File ".../split_kv.py", line 38, in compile_forward
    flash_attn.cute.flash_attn_func(q, k, v, causal=True, num_splits=num_splits)
  File "flash_attn/cute/interface.py", line 3952, in flash_attn_func
    return FlashAttnFunc.apply(
           ^^^^^^^^^^^^^^^^^^^^
  File "torch/autograd/function.py", line 625, in apply
    return super().apply(*args, **kwargs)  # type: ignore[misc]
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 3547, in forward
    out, lse, p, row_max, o_lo = _flash_attn_fwd(
                                 ^^^^^^^^^^^^^^^^
  File "flash_attn/cute/interface.py", line 1673, in _flash_attn_fwd
    _flash_attn_fwd.compile_cache[compile_key] = cute.compile(*compile_args, options="--enable-tvm-ffi")
                                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1250, in __call__
    return self._compile(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/compiler.py", line 1400, in _compile
    return func._dsl_object._func(func, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2693, in _func_impl
    result = self.generate_mlir(
             ^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2223, in generate_mlir
    module, module_hash, result = self.generate_original_ir(
                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1894, in generate_original_ir
    module, result = build_ir_module()
  
[24 characters left out]
^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 1855, in build_ir_module
    result = funcBody(*ir_args, **ir_kwargs)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1198, in __call__
    ).launch(
      ^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass.py", line 2171, in launch
    ret, name = kernel_generator(*self.func_args, **self.func_kwargs, config=config)
                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 3023, in kernel_wrapper
    kernel_ret = funcBody(*ir_args, **ir_kwargs)
                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1786, in kernel
    if warp_idx &gt;= self.epilogue_warp_ids[0] and warp_idx &lt;= self.epilogue_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1786, in if_region_19
    if warp_idx &gt;= self.epilogue_warp_ids[0] and warp_idx &lt;= self.epilogue_warp_ids[-1]:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 510, in then_builder
    return then_block(*flat_args)
           ^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 1788, in then_block_20
    self.epilogue_s2g(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 875, in jit_wrapper
    return getattr(func._dsl_object, executor_name)(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2680, in _func
    return self._func_impl(funcBody, *args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/dsl.py", line 2688, in _func_impl
    return funcBody(*args, **kwargs)
           ^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 4091, in epilogue_s2g
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 277, in ir_while_loop
    return func(*write_args)
           ^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 4091, in while_region_0
    while work_tile.is_valid_tile:
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 289, in while_executor
    return executor.while_execute(
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 175, in while_execute
    return self._while_dynamic(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 672, in _while_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 207, in scf_execute_dynamic
    region_result = builder(
                    ^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 659, in after_block_builder
    after_results = while_after_block(*flat_args)
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 4100, in while_after_block_1
    if const_expr(self.use_block_sparsity) or self.process_work_tile(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 270, in ir_loop
    return func(pred, *write_args)
           ^^^^^^^^^^^^^^^^^^^^^^^
  File "flash_attn/cute/flash_fwd_sm100.py", line 4100, in if_region_4
    if const_expr(self.use_block_sparsity) or self.process_work_tile(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 306, in if_executor
    return executor.if_execute(
           ^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/base_dsl/ast_helpers.py", line 155, in if_execute
    return self._if_dynamic(
           ^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 535, in _if_execute_dynamic
    return scf_gen.scf_execute_dynamic(
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 231, in scf_execute_dynamic
    ScfGenerator._check_region_result(
  File "nvidia_cutlass_dsl/dsl_packages/cutlass/cutlass_dsl/cutlass_ast_decorators.py", line 174, in _check_region_result
    raise DSLUserCodeError(
cutlass.base_dsl.common.DSLUserCodeError: 
error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type.
    --&gt; flash_attn/cute/flash_fwd_sm100.py:4100
     |
4098 |                 split_idx = split_idx &amp; 0xFFFF
4099 | 
4100 |             if const_expr(self.use_block_sparsity) or self.process_work_tile(
     |             ^
  suggestion: Make every assignment to `mO_cur` produce the same type.
  suggestion: If you need a conversion, convert it explicitly inside the branch so the result is
              consistently one type.</failure>
      <system-out>fail (after import, forced)
note: forced: forced by an override: flash-attn-4==4.0.0b43 requires nvidia-cutlass-dsl&gt;=4.6.2
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): fail; DSLUserCodeError: error[TYPE_UNSTABLE_JOIN]: `mO_cur` has type `None` on one path and `_Tensor` on another. Where the paths come back together, both versions must be the same type.
test_split_kv_compiles[forced] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass
test_split_kv_compiles[automatic] (compile, sm100): not tested; its control, test_one_split_compiles, did not pass</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b43 nvidia-cutlass-dsl==4.6.2 quack-kernels==0.6.4 python==3.12">
      <system-out>pass (compile)
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): pass; splits: 1
test_split_kv_compiles[forced] (compile, sm100): pass; splits: 8
test_split_kv_compiles[automatic] (compile, sm100): pass; splits: 18</system-out>
    </testcase>
    <testcase classname="flash-attn-4" name="flash-attn-4==4.0.0b43 nvidia-cutlass-dsl==4.9.0 quack-kernels==0.6.5 python==3.12">
      <system-out>pass (compile)
test_import_flash_attn (import): pass
test_one_split_compiles (compile, sm100): pass; splits: 1
test_split_kv_compiles[forced] (compile, sm100): pass; splits: 8
test_split_kv_compiles[automatic] (compile, sm100): pass; splits: 18</system-out>
    </testcase>
  </testsuite>
</testsuites>
