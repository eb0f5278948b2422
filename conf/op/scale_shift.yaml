name: scale_shift
description: y = scale * x + shift, as an operator project
dtypes: [fp32, fp16, bf16]
params: {rows: 16, cols: 1024, scale: 0.5, shifted: true}
inputs:
  x: {shape: [rows, cols]}
  shift: {shape: [rows, cols], when: shifted}   # an optional input
outputs:
  y: {shape: [rows, cols]}
golden: runner.goldens.elementwise:scale_shift
flops: rows * cols * (2 if shifted else 1)
impls:
  custom:
    project: ascendc/scale_shift   # x, shift, scale and y bind by name
