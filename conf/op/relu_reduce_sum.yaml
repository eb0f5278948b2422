name: relu_reduce_sum
description: y = max(0, sum over dims of (x + 1))
dtypes: [fp32, int32]
params: {shape: [8, 1024], dims: [0], data: mixed}   # data: mixed, biased, or the upstream alternating
requires: [1 <= len(shape) <= 4, len(dims) > 0]
let:
  kept: "[1 if axis in dims or axis - len(shape) in dims else shape[axis] for axis in range(len(shape))]"
inputs:
  x: {shape: shape, init: "runner.goldens.relu_reduce_sum:fill"}
outputs:
  y: {shape: kept}
golden: runner.goldens.relu_reduce_sum:golden
flops: 2 * prod(shape)
impls:
  custom:
    source:
      host: [ascendc/relu_reduce_sum.cpp, planning/reduce_axes.cpp]
      ascend: [ascendc/relu_reduce_sum.cpp, planning/reduce_axes.cpp]
      cuda: [cuda/relu_reduce_sum.cu, planning/reduce_axes.cpp]
    library: librelu_reduce_sum_kernel.so
    header: relu_reduce_sum.h
    setup: runner.goldens.relu_reduce_sum:setup   # gives tiling, block_dim and workspace_bytes
    tensors:
      workspace: {shape: [workspace_bytes], dtype: uint8}
    call: relu_reduce_sum_do_{dtype}
  cpu:
    library: {host: librelu_reduce_sum_cpu.so}
    header: relu_reduce_sum.h
    setup: runner.goldens.relu_reduce_sum:setup
    tensors:
      workspace: {shape: [workspace_bytes], dtype: uint8}
    call: relu_reduce_sum_do_{dtype}
  aclnn:
    tensors:
      shifted: {shape: shape}
      sums: {shape: kept}
    steps:
      - {call: aclnnAdds, args: [x, 1, 1, shifted]}
      - {call: aclnnReduceSum, args: [shifted, dims, true, dtype, sums]}
      - {call: aclnnRelu, args: [sums, y]}
