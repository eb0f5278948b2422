name: w8a16_matmul
description: c = a @ fp16(fp16(q + zero_point) * scale), with an int8 weight q
dtypes: [fp16]
params: {m: 256, n: 512, k: 1024, scale: 1.5, zero_point: 0.1}
requires: [dtype == fp16]
inputs:
  a: {shape: [m, k], range: [-5, 5]}
  q: {shape: [k, n], dtype: int8, range: [-8, 8]}
outputs:
  c: {shape: [m, n]}
golden: runner.goldens.w8a16:golden
check: {rule: catlass, reduce_len: k}
flops: 2 * m * n * k
impls:
  custom:
    params: {block_dim: 0}
    source: {host: ascendc/w8a16_matmul.cpp, ascend: ascendc/w8a16_matmul.cpp, cuda: cuda/w8a16_matmul.cu}
    library: libw8a16_matmul_kernel.so
    header: w8a16_matmul.h
    setup: runner.goldens.w8a16:setup
    tensors:
      workspace: {shape: [workspace_bytes], dtype: uint8}
    call: w8a16_matmul_do
  cpu:
    params: {block_dim: 0}
    library: {host: libw8a16_matmul_cpu.so}
    header: w8a16_matmul.h
    setup: runner.goldens.w8a16:setup
    tensors:
      workspace: {shape: [workspace_bytes], dtype: uint8}
    call: w8a16_matmul_do
  aclnn:
    tensors:
      scales: {shape: [1], value: scale}
      offsets: {shape: [1], value: zero_point}
    call: aclnnWeightQuantBatchMatmulV2
    args: [a, q, scales, offsets, null, null, null, 0, c]
