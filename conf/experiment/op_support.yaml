# @package _global_
description: Which ops run, and are right, in which dtype; add devices=[0,1] for all_reduce
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      op: add_rms_norm,inplace_add_rms_norm,format_cast,matmul_weight_nz,async_copy,all_reduce
dtypes: [fp32, fp16, bf16]        # a missing dtype would otherwise look like a missing op
timing: {timer: none}
accept: [pass, unsupported, skipped]
