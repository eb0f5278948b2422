name: softmax
description: Softmax along one axis of a matrix
dtypes: [fp32, fp16, bf16]
params: {rows: 64, cols: 1000, dim: -1}
inputs:
  x: {shape: [rows, cols], range: [-4, 4]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.reduce:softmax
impls:
  aclnn:
    call: aclnnSoftmax
    args: [x, dim, out]
