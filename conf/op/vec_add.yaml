name: vec_add
description: out = x + y
dtypes: [fp32, fp16, bf16]
params: {n: 16384, data: random}   # data: random, or the upstream ramp
inputs:
  x: {shape: [n], init: "runner.goldens.vec_add:fill_x"}
  y: {shape: [n], init: "runner.goldens.vec_add:fill_y"}
outputs:
  out: {shape: [n]}
golden: runner.goldens.vec_add:golden
check: {rule: exact}
flops: n
impls:
  custom:
    params: {block_dim: 0}
    source: {host: ascendc/vec_add.cpp, ascend: ascendc/vec_add.cpp, cuda: cuda/vec_add.cu}
    library: libvec_add_kernel.so
    header: vec_add.h
    call: vec_add_do_{dtype}       # no args: the parameters bind by name
  cpu:
    params: {block_dim: 0}
    library: {host: libvec_add_cpu.so}
    header: vec_add.h
    call: vec_add_do_{dtype}
  aclnn:
    call: aclnnAdd
    args: [x, y, 1, out]
