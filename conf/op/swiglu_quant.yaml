name: swiglu_quant
description: SwiGLU, then int8 with a scale for each row; needs PyTorch
arrays: torch
dtypes: [fp16, bf16]
params: {rows: 16, hidden: 1024}
requires: hidden > 0
inputs:
  x: {shape: [rows, 2 * hidden], init: normal, std: 2}
outputs:
  y: {shape: [rows, hidden], dtype: int8}
  scale: {shape: [rows], dtype: fp32}
golden: runner.goldens.swiglu_quant:golden
check: {function: "runner.goldens.swiglu_quant:check"}   # a value near a tie may round either way
impls:
  custom:
    source: {host: ascendc/swiglu_quant.cpp, ascend: ascendc/swiglu_quant.cpp}
    kernel: swiglu_quant<{ctype}>
    blocks: max(1, min(rows, device.vector_cores))
  torch:
    python: runner.goldens.swiglu_quant:eager
