name: weight_quant_matmul
description: x @ ((weight + offset) * scale) + bias, with an int8 or int4 weight
dtypes: [fp16, bf16]
params:
  m: 32
  n: 192
  k: 256
  weight_dtype: int8   # or int4
  scaling: channel     # one scale per `tensor`, per `channel` (column), or per `group` of rows in a column
  group_size: 64       # for `group`: a multiple of 32 below k
  has_offset: true
  has_bias: true
let:
  scale_shape: "{'tensor': [1], 'channel': [n], 'group': [cdiv(k, group_size), n]}[scaling]"
inputs:
  x: {shape: [m, k]}
  weight:
    shape: [k, n]
    dtype: weight_dtype
    range: "[-8, 7] if weight_dtype == int4 else [-128, 127]"
  scale: {shape: scale_shape, range: [0.01, 0.05]}
  offset: {shape: scale_shape, range: [-4, 4], when: has_offset}
  bias: {shape: [n], dtype: {bf16: fp32}, when: has_bias}
outputs:
  y: {shape: [m, n]}
golden: runner.goldens.linalg:weight_quant_matmul
flops: 2 * m * n * k
impls:
  aclnn:
    call: aclnnWeightQuantBatchMatmulV2
    args: [x, weight, scale, offset, null, null, bias, "group_size if scaling == 'group' else 0", y]
