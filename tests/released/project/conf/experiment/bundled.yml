hydra: {mode: MULTIRUN, sweeper: {params: {op: "cat,matmul_weight_nz,async_copy,all_reduce,vec_add"}}}
impls: null
dtypes: [fp16]
devices: [0, 1]
timing: {timer: none}
