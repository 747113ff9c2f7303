<?xml version="1.0" encoding="utf-8"?>
<testsuites name="smokegrid" tests="14" failures="4" errors="0">
  <testsuite name="deep-gemm" tests="14" failures="4" errors="0" skipped="0">
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.4.post1 torch==2.13.0 python==3.12">
      <failure type="fail" message="fail: RuntimeError: interpreter INTERNAL ASSERT FAILED at &quot;.../PyObjectSlot.h&quot;:30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set (in sgl-deep-gemm 0.1.4.post1 at deep_gemm/__init__.py:224)">test_uniform_batch_matches_torch: Traceback (most recent call last):
  File ".../paged_mqa.py", line 31, in attempt
    actual = logits(q, pack(keys, scales), weights, lengths, table, indices)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File ".../paged_mqa.py", line 56, in logits
    schedule = deep_gemm.get_paged_mqa_logits_metadata(
               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "deep_gemm/__init__.py", line 224, in get_paged_mqa_logits_metadata
    return _C.get_paged_mqa_logits_metadata(context_lens, block_kv, num_sms, indices)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "python/tvm_ffi/cython/function.pxi", line 968, in tvm_ffi.core.Function.__call__
RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set
Exception raised from load_pyobj_interpreter at .../PyObjectSlot.h:30 (most recent call first):
frame #0: c10::Error::Error(c10::SourceLocation, std::__cxx11::basic_string&lt;char, std::char_traits&lt;char&gt;, std::allocator&lt;char&gt; &gt;) + 0x9d (0x... in torch/lib/libc10.so)
frame #1: c10::detail::torchCheckFail(char const*, char const*, unsigned int, std::__cxx11::basic_string&lt;char, std::char_traits&lt;char&gt;, std::allocator&lt;char&gt; &gt; const&amp;) + 0xca (0x... in torch/lib/libc10.so)
frame #2: c10::detail::torchInternalAssertFail(char const*, char const*, unsigned int, char const*, char const*) + 0x42 (0x... in torch/lib/libc10.so)
frame #3: torch::autograd::make_variable(at::Tensor, bool, bool) + 0x535 (0x... in deep_gemm/_C.so)
frame #4: torch::from_blob(void*, c10::ArrayRef&lt;long&gt;, c10::ArrayRef&lt;long&gt;, c10::TensorOptions const&amp;) + 0x1f0 (0x... in deep_gemm/_C.so)
frame #5: deep_gemm::convert_to_torch_tensor(tvm::ffi::TensorView) + 0x269 (0x... in deep_gemm/_C.so)
frame #6: dg_get_paged_mqa_logits_metadata(tvm::ffi::TensorView, long, long, tvm::ffi::Optional&lt;tvm::ffi::TensorView, void&gt;) + 0x58 (0x... in deep_gemm/_C.so)
frame #7: __tvm_ffi_get_paged_mqa_logits_metadata + 0x26d9 (0x... in deep_gemm/_C.so)
frame #8: &lt;unknown function&gt; + 0x13dd2f (0x... in tvm_ffi/lib/libtvm_ffi.so)
frame #9: &lt;unknown function&gt; + 0x13d6bc (0x... in tvm_ffi/lib/libtvm_ffi.so)
frame #10: &lt;unknown function&gt; + 0x9a4cc (0x... in tvm_ffi/core.abi3.so)
frame #11: _PyObject_MakeTpCall + 0x75 (0x548fb5 in &lt;env&gt;/bin/python)
frame #12: _PyEval_EvalFrameDefault + 0xadf (0x5d710f in &lt;env&gt;/bin/python)
frame #13: PyEval_EvalCode + 0x15b (0x5d55eb in &lt;env&gt;/bin/python)
frame #14: &lt;env&gt;/bin/python() [0x5d33dc]
frame #15: &lt;env&gt;/bin/python() [0x581fed]
frame #16: PyObject_Vectorcall + 0x35 (0x5499b5 in &lt;env&gt;/bin/python)
frame #17: _PyEval_EvalFrameDefault + 0xadf (0x5d710f in &lt;env&gt;/bin/python)
frame #18: PyEval_EvalCode + 0x15b (0x5d55eb in &lt;env&gt;/bin/python)
frame #19: PyRun_StringFlags + 0xd3 (0x608733 in &lt;env&gt;/bin/python)
frame #20: PyRun_SimpleStringFlags + 0x3e (0x6b40de in &lt;env&gt;/bin/python)
frame #21: Py_RunMain + 0x481 (0x6bcda1 in &lt;env&gt;/bin/python)
frame #22: Py_BytesMain + 0x2d (0x6bc7bd in &lt;env&gt;/bin/python)
frame #23: &lt;unknown function&gt; + 0x2a1ca (0x... in .../libc.so.6)
frame #24: __libc_start_main + 0x8b (0x... in .../libc.so.6)
frame #25: _start + 0x25 (0x657a05 in &lt;env&gt;/bin/python)</failure>
      <system-out>fail (after import)
note: merged: fail on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more (pass on linux-x86_64, glibc 2.36, nvcc 13.0, no GPU)
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): fail; RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.4.post1 torch==2.14.1 python==3.12">
      <failure type="fail" message="fail: RuntimeError: interpreter INTERNAL ASSERT FAILED at &quot;.../PyObjectSlot.h&quot;:30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set (in sgl-deep-gemm 0.1.4.post1 at deep_gemm/__init__.py:224)">test_uniform_batch_matches_torch: Traceback (most recent call last):
  File ".../paged_mqa.py", line 31, in attempt
    actual = logits(q, pack(keys, scales), weights, lengths, table, indices)
             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File ".../paged_mqa.py", line 56, in logits
    schedule = deep_gemm.get_paged_mqa_logits_metadata(
               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "deep_gemm/__init__.py", line 224, in get_paged_mqa_logits_metadata
    return _C.get_paged_mqa_logits_metadata(context_lens, block_kv, num_sms, indices)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "python/tvm_ffi/cython/function.pxi", line 968, in tvm_ffi.core.Function.__call__
RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set
Exception raised from load_pyobj_interpreter at .../PyObjectSlot.h:30 (most recent call first):
frame #0: c10::Error::Error(c10::SourceLocation, std::__cxx11::basic_string&lt;char, std::char_traits&lt;char&gt;, std::allocator&lt;char&gt; &gt;) + 0x9d (0x... in torch/lib/libc10.so)
frame #1: c10::detail::torchCheckFail(char const*, char const*, unsigned int, std::__cxx11::basic_string&lt;char, std::char_traits&lt;char&gt;, std::allocator&lt;char&gt; &gt; const&amp;) + 0xca (0x... in torch/lib/libc10.so)
frame #2: c10::detail::torchInternalAssertFail(char const*, char const*, unsigned int, char const*, char const*) + 0x42 (0x... in torch/lib/libc10.so)
frame #3: torch::autograd::make_variable(at::Tensor, bool, bool) + 0x535 (0x... in deep_gemm/_C.so)
frame #4: torch::from_blob(void*, c10::ArrayRef&lt;long&gt;, c10::ArrayRef&lt;long&gt;, c10::TensorOptions const&amp;) + 0x1f0 (0x... in deep_gemm/_C.so)
frame #5: deep_gemm::convert_to_torch_tensor(tvm::ffi::TensorView) + 0x269 (0x... in deep_gemm/_C.so)
frame #6: dg_get_paged_mqa_logits_metadata(tvm::ffi::TensorView, long, long, tvm::ffi::Optional&lt;tvm::ffi::TensorView, void&gt;) + 0x58 (0x... in deep_gemm/_C.so)
frame #7: __tvm_ffi_get_paged_mqa_logits_metadata + 0x26d9 (0x... in deep_gemm/_C.so)
frame #8: &lt;unknown function&gt; + 0x13dd2f (0x... in tvm_ffi/lib/libtvm_ffi.so)
frame #9: &lt;unknown function&gt; + 0x13d6bc (0x... in tvm_ffi/lib/libtvm_ffi.so)
frame #10: &lt;unknown function&gt; + 0x9a4cc (0x... in tvm_ffi/core.abi3.so)
frame #11: _PyObject_MakeTpCall + 0x75 (0x548fb5 in &lt;env&gt;/bin/python)
frame #12: _PyEval_EvalFrameDefault + 0xadf (0x5d710f in &lt;env&gt;/bin/python)
frame #13: PyEval_EvalCode + 0x15b (0x5d55eb in &lt;env&gt;/bin/python)
frame #14: &lt;env&gt;/bin/python() [0x5d33dc]
frame #15: &lt;env&gt;/bin/python() [0x581fed]
frame #16: PyObject_Vectorcall + 0x35 (0x5499b5 in &lt;env&gt;/bin/python)
frame #17: _PyEval_EvalFrameDefault + 0xadf (0x5d710f in &lt;env&gt;/bin/python)
frame #18: PyEval_EvalCode + 0x15b (0x5d55eb in &lt;env&gt;/bin/python)
frame #19: PyRun_StringFlags + 0xd3 (0x608733 in &lt;env&gt;/bin/python)
frame #20: PyRun_SimpleStringFlags + 0x3e (0x6b40de in &lt;env&gt;/bin/python)
frame #21: Py_RunMain + 0x481 (0x6bcda1 in &lt;env&gt;/bin/python)
frame #22: Py_BytesMain + 0x2d (0x6bc7bd in &lt;env&gt;/bin/python)
frame #23: &lt;unknown function&gt; + 0x2a1ca (0x... in .../libc.so.6)
frame #24: __libc_start_main + 0x8b (0x... in .../libc.so.6)
frame #25: _start + 0x25 (0x657a05 in &lt;env&gt;/bin/python)</failure>
      <system-out>fail (after import)
note: merged: fail on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more (pass on linux-x86_64, glibc 2.36, nvcc 13.0, no GPU)
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): fail; RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; RuntimeError: interpreter INTERNAL ASSERT FAILED at ".../PyObjectSlot.h":30, please report a bug to PyTorch. cannot access PyObject for Tensor - no interpreter set</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.5.post3 torch==2.13.0 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 64 or block_kv == 32)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 64 or block_kv == 32)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.5.post3 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 64 or block_kv == 32)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 64 or block_kv == 32)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.7 torch==2.13.0 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.1.7 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.0 torch==2.13.0 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.0 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.2 torch==2.13.0 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.2 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.3 torch==2.13.0 python==3.12">
      <failure type="fail" message="fail: OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev (in sgl-deep-gemm 0.2.3 at deep_gemm/_C.so)">test_import_deep_gemm, test_uniform_batch_matches_torch: Traceback (most recent call last):
  File "torch/_ops.py", line 1516, in load_library
    ctypes.CDLL(path)
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379, in __init__
    self._handle = _dlopen(self._name, mode)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^
OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "deep_gemm/__init__.py", line 46, in &lt;module&gt;
    _C = _load_module()
         ^^^^^^^^^^^^^^
  File "deep_gemm/__init__.py", line 43, in _load_module
    torch.ops.load_library(lib_path)
  File "torch/_ops.py", line 1518, in load_library
    raise OSError(f"Could not load this library: {path}") from e
OSError: Could not load this library: deep_gemm/_C.so</failure>
      <system-out>fail
note: merged: fail on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.3 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch", "Variable-length batches on sm12x"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): fail; AssertionError: refused on sm12x by the assertion `arch_major == 10 and next_n == 1`; guard: arch_major == 10 and next_n == 1
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)`; refused by: arch_major == 10 and next_n == 1 and (block_kv == 32 or block_kv == 64 or block_kv == 128)</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.5 torch==2.13.0 python==3.12">
      <failure type="fail" message="fail: OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev (in sgl-deep-gemm 0.2.5 at deep_gemm/_C.so)">test_import_deep_gemm, test_uniform_batch_matches_torch: Traceback (most recent call last):
  File "torch/_ops.py", line 1516, in load_library
    ctypes.CDLL(path)
  File "&lt;python&gt;/python3.12/ctypes/__init__.py", line 379, in __init__
    self._handle = _dlopen(self._name, mode)
                   ^^^^^^^^^^^^^^^^^^^^^^^^^
OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "deep_gemm/__init__.py", line 47, in &lt;module&gt;
    _C = _load_module()
         ^^^^^^^^^^^^^^
  File "deep_gemm/__init__.py", line 44, in _load_module
    torch.ops.load_library(lib_path)
  File "torch/_ops.py", line 1518, in load_library
    raise OSError(f"Could not load this library: {path}") from e
OSError: Could not load this library: deep_gemm/_C.so</failure>
      <system-out>fail
note: merged: fail on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.7.1, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nccl-cu13 2.30.7 in place of 2.29.7, and 6 more
test_import_deep_gemm (import): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): pass; guard: arch_major == 12 or is_varlen == (arch_major == 10)
test_uniform_batch_matches_torch (run, sm90): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; OSError: Could not load this library: deep_gemm/_C.so; after OSError: deep_gemm/_C.so: undefined symbol: _ZN3c104cuda19CUDAErrorLogCaptureC1Ev</system-out>
    </testcase>
    <testcase classname="deep-gemm" name="sgl-deep-gemm==0.2.5 torch==2.14.1 python==3.12">
      <system-out>pass (warning); caveat: fails "Right results for a variable-length batch"; one host borrowed torch
note: merged: pass at level run on linux-x86_64, glibc 2.39, nvcc 13.0, NVIDIA H100 80GB HBM3 (driver 580.178.04), with triton 3.6.0 in place of 3.8.0, cuda-toolkit 13.0.2 in place of 13.0.3.0, cuda-bindings 13.3.1 in place of 13.5.1, nvidia-cublas 13.1.0.3 in place of 13.1.1.3, cuda-pathfinder 1.8.1 in place of 1.10.2, nvidia-nvjitlink 13.0.88 in place of 13.5.79, and 5 more
test_import_deep_gemm (import): pass
test_variable_length_admitted_on_sm12x (import, sm120, advisory, read from the binary): pass; guard: arch_major == 12 or is_varlen == (arch_major == 10)
test_uniform_batch_matches_torch (run, sm90): pass; relative error: 0.00017943057173397392
test_variable_length_batch_matches_torch (run, sm90, advisory): fail; AssertionError: refused on this GPU by the assertion `not is_varlen`; refused by: not is_varlen</system-out>
    </testcase>
  </testsuite>
</testsuites>
