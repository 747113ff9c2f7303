<?xml version="1.0" encoding="utf-8"?>
<testsuites name="smokegrid" tests="222" failures="29" errors="0">
  <testsuite name="tilelang" tests="222" failures="29" errors="0" skipped="176">
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-aarch64 (emulated)">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.12 at tvm_ffi/registry.py:403)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 95, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 86, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 403, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail (emulated)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-aarch64 (emulated)">
      <system-out>pass (import, emulated); emulated
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend.target'
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-aarch64 (emulated)">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 130. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File ".../__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash (emulated)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-aarch64 (emulated)">
      <failure type="fail" message="fail: ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses' (asked by tilelang 0.1.12 at tilelang/layout/swizzle_mode.py:7; apache-tvm-ffi 0.1.10 lacks it)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 186, in &lt;module&gt;
    from .jit import jit, JITKernel, compile, par_compile  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/jit/__init__.py", line 23, in &lt;module&gt;
    from tilelang.language.eager import PrimFunc, prim_func, JITFunc
  File "tilelang/language/__init__.py", line 16, in &lt;module&gt;
    from tilelang.layout import Layout, Fragment  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/layout/__init__.py", line 20, in &lt;module&gt;
    from .swizzle_mode import SwizzleMode  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/layout/swizzle_mode.py", line 7, in &lt;module&gt;
    from tvm_ffi.dataclasses import Enum
ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses' (tvm_ffi/dataclasses/__init__.py)</failure>
      <system-out>fail (emulated)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses'
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-aarch64 (emulated)">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.12 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail (emulated)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-aarch64 (emulated)">
      <system-out>pass (import, emulated); emulated
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): not tested; the run stopped at the import level
test_shared_memory_merge (compile, advisory): not tested; the run stopped at the import level
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; the run stopped at the import level
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; the run stopped at the import level
test_sinkhorn_matches_torch (run): not tested; the run stopped at the import level
test_unmerged_buffers_match_torch (run): not tested; the run stopped at the import level
test_merged_buffers_match_torch (run, advisory): not tested; the run stopped at the import level</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==1.0.0 requires tilelang&gt;=0.1.9" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.8 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <system-out>pass (warning); caveat: fails "Right code with aggressive shared-memory merge"
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: two live buffers were merged into 1024 bytes; shared bytes: 1024
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <system-out>pass (warning); caveat: fails "Right code with aggressive shared-memory merge"
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: two live buffers were merged into 1024 bytes; shared bytes: 1024
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <system-out>pass (warning); caveat: fails "Right results with aggressive shared-memory merge", "Right code with aggressive shared-memory merge"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: two live buffers were merged into 1024 bytes; shared bytes: 1024
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.027450471015385e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: the error against torch is over 0; error: 10.17839241027832</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.12 at tvm_ffi/registry.py:403)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 95, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 86, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 403, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.13.post3 at tvm_ffi/registry.py:408)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 96, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 87, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 408, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.14.post1 at tvm_ffi/registry.py:410)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 98, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 89, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 410, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.15.post2 at tvm_ffi/registry.py:410)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 98, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 89, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 410, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: AttributeError: attribute '__dict__' of 'type' objects is not writable (in apache-tvm-ffi 0.1.16 at tvm_ffi/registry.py:410)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 133, in &lt;module&gt;
    import tvm
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 40, in &lt;module&gt;
    from .ir import IRModule
  File "tilelang/3rdparty/tvm/python/tvm/ir/__init__.py", line 21, in &lt;module&gt;
    from .attrs import Attrs, DictAttrs, make_node
  File "tilelang/3rdparty/tvm/python/tvm/ir/attrs.py", line 76, in &lt;module&gt;
    @tvm_ffi.register_object("ir.DictAttrs")
     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 98, in _decorator_with_name
    return _register(cls, type_key)
           ^^^^^^^^^^^^^^^^^^^^^^^^
  File "tvm_ffi/registry.py", line 89, in _register
    _add_class_attrs(type_cls=cls, type_info=info)
  File "tvm_ffi/registry.py", line 410, in _add_class_attrs
    setattr(type_cls, name, field.as_property(type_cls))
AttributeError: attribute '__dict__' of 'type' objects is not writable</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; AttributeError: attribute '__dict__' of 'type' objects is not writable
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.9 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.10 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <system-out>pass (warning); caveat: fails "Right code with aggressive shared-memory merge"
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend.target'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: two live buffers were merged into 1024 bytes; shared bytes: 1024
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <system-out>pass (warning); caveat: fails "Right results with aggressive shared-memory merge", "Right code with aggressive shared-memory merge"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend.target'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: two live buffers were merged into 1024 bytes; shared bytes: 1024
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.027450471015385e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): fail; AssertionError: wrong results with aggressive shared-memory merge: the error against torch is over 0; error: 10.17839241027832</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130 (in tilelang 0.1.10 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 130. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 153 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.10 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 153 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.10 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 153 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.10 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 153 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.10 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 153 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.10 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.10 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.10 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.11 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <system-out>pass (compile)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend.target'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <system-out>pass (run); one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): pass
test_backend_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.backend.target'
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import): pass
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.027450471015385e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 130. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 130
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <failure type="crash" message="crash: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132 (in tilelang 0.1.11 at tilelang/__init__.py:141)">test_import_tilelang: SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132

stderr ends:
terminate called after throwing an instance of 'tvm::ffi::Error'
  what():  TypeAttr `__ffi_repr__` is already registered for type index 132. To update the stored value, register a mutable container (e.g., Dict/List) once and mutate it in place on subsequent calls.

Fatal Python error: Aborted

Current thread 0x... (most recent call first):
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379 in __init__
  File "tilelang/__init__.py", line 141 in lazy_init
  File "tilelang/3rdparty/tvm/python/tvm/libinfo.py", line 147 in load_lib_ctypes
  File "tilelang/3rdparty/tvm/python/tvm/base.py", line 60 in &lt;module&gt;
  File "tilelang/3rdparty/tvm/python/tvm/__init__.py", line 29 in &lt;module&gt;
  File "tilelang/__init__.py", line 173 in &lt;module&gt;</failure>
      <system-out>crash
test_import_tvm_ffi (import): pass
test_import_tilelang (import): crash; SIGABRT: TypeAttr `__ffi_repr__` is already registered for type index 132
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.11 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.11 requires apache-tvm-ffi~=0.1.0,&gt;=0.1.10" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.11 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses' (asked by tilelang 0.1.12 at tilelang/layout/swizzle_mode.py:7; apache-tvm-ffi 0.1.10 lacks it)">test_import_tilelang: Traceback (most recent call last):
  File "tilelang/__init__.py", line 186, in &lt;module&gt;
    from .jit import jit, JITKernel, compile, par_compile  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/jit/__init__.py", line 23, in &lt;module&gt;
    from tilelang.language.eager import PrimFunc, prim_func, JITFunc
  File "tilelang/language/__init__.py", line 16, in &lt;module&gt;
    from tilelang.layout import Layout, Fragment  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/layout/__init__.py", line 20, in &lt;module&gt;
    from .swizzle_mode import SwizzleMode  # noqa: F401
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "tilelang/layout/swizzle_mode.py", line 7, in &lt;module&gt;
    from tvm_ffi.dataclasses import Enum
ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses' (tvm_ffi/dataclasses/__init__.py)</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): fail; ImportError: cannot import name 'Enum' from 'tvm_ffi.dataclasses'
test_legacy_target_module (import): not tested; test_import_tilelang did not pass in its interpreter
test_backend_target_module (import, fact): not tested; test_import_tilelang did not pass in its interpreter
test_unmerged_buffers_lower (compile): not tested; test_import_tilelang did not pass in its interpreter
test_shared_memory_merge (compile, advisory): not tested; test_import_tilelang did not pass in its interpreter
test_import_tile_kernels (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_entry_point (import): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tilelang did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.12 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.12 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.12 requires apache-tvm-ffi&gt;=0.1.10,&lt;=0.1.11" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.13 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.13 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.13 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.13 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.14 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.14 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.0.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tile-kernels==2.1.0 requires tilelang&gt;=0.1.15" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.14 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.14 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.15 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.15 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <system-out>pass (compile)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <system-out>pass (compile)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <system-out>pass (compile)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <system-out>pass (compile)
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.15 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.15 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.16 lacks it)">test_legacy_target_module, test_import_tile_kernels, test_sinkhorn_matches_torch: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
note: merged: fail on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run, sm90): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <failure type="fail" message="fail: ModuleNotFoundError: No module named 'tilelang.utils.target' (asked by tile-kernels 1.0.0 at tile_kernels/quant/common.py:7; tilelang 0.1.16 lacks it)">test_legacy_target_module, test_import_tile_kernels: ModuleNotFoundError: No module named 'tilelang.utils.target'

.../test_tilelang.py:62: in test_legacy_target_module
    assert_present(cell, "tilelang.utils.target:determine_target")
.../test_tilelang.py:42: in assert_present
    raise ModuleNotFoundError(f"No module named {missing['module']!r}")
E   ModuleNotFoundError: No module named 'tilelang.utils.target'</failure>
      <system-out>fail
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_sinkhorn_entry_point (import): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_90a] (compile, sm90): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_100a] (compile, sm100): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_compiles[sm_120a] (compile, sm120): not tested; test_import_tile_kernels did not pass in its interpreter
test_sinkhorn_matches_torch (run): not tested; needs a GPU
test_unmerged_buffers_match_torch (run): not tested; needs a GPU
test_merged_buffers_match_torch (run, advisory): not tested; needs a GPU</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==1.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <system-out>pass (run); one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.299993387028692e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <system-out>pass (run); one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.299993387028692e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.0.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.9 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.10 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.11 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <system-out>pass (run); one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.299993387028692e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.12 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <system-out>pass (run); one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), kept from an earlier run, with numpy 2.5.2 in place of 2.5.5, triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, and 6 more
test_import_tvm_ffi (import): pass
test_import_tilelang (import): pass
test_legacy_target_module (import, fact): fail; ModuleNotFoundError: No module named 'tilelang.utils.target'
test_backend_target_module (import, fact): pass
test_unmerged_buffers_lower (compile): pass; shared bytes: 2048
test_shared_memory_merge (compile, advisory): pass; shared bytes: 2048
test_import_tile_kernels (import): pass
test_sinkhorn_entry_point (import, fact): fail; ModuleNotFoundError: No module named 'tile_kernels.modeling.mhc'
test_sinkhorn_compiles[sm_90a] (compile, sm90): pass
test_sinkhorn_compiles[sm_100a] (compile, sm100): pass
test_sinkhorn_compiles[sm_120a] (compile, sm120): pass
test_sinkhorn_matches_torch (run, sm90): pass; forward error: 1.1571969549262207e-07; gradient error: 8.299993387028692e-08
test_unmerged_buffers_match_torch (run, sm90): pass; error: 0.0
test_merged_buffers_match_torch (run, sm90, advisory): pass; error: 0.0</system-out>
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.13.post3 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.14.post1 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.15.post2 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
    <testcase classname="tilelang" name="apache-tvm-ffi==0.1.16 tile-kernels==2.1.0 tilelang==0.1.16 python==3.12 platform==linux-x86_64">
      <skipped type="conflict" message="conflict: tilelang==0.1.16 requires apache-tvm-ffi&gt;=0.1.11,&lt;0.1.13" />
    </testcase>
  </testsuite>
</testsuites>
