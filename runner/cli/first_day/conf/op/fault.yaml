name: fault
description: Reads far outside its memory, so that the device faults
dtypes: [fp32]
inputs:
  x: {shape: [8]}
outputs:
  y: {shape: [8]}
check: {golden: none}
impls:
  faults:
    source: {ascend: fault/fault.asc, cuda: fault/fault.cu, host: fault/fault.cpp}
    call: void fault_do(void* stream, void* x, void* y)
