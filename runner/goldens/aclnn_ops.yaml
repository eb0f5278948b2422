# The aclnn ops that have a bundled golden, for `import`.
#
# args      The C function's, under the golden's names. `absent` is a tensor that the golden lacks, and `unused` one
#           that only the op's kernel takes. What follows = is the default.
# outputs   Expressions. {x} stands for the dtype of x.
# takes_out_dtype   The golden must be told the output's dtype, to wrap integers round.
# kernels   Other names of the op, besides its own in any spelling.
# aliases   What the files call an argument.
# flips     Attributes that say that a tensor is stored transposed.
# ignored   Attributes that do not bear on the result. Any other that is 0 or false is ignored too.
aclnnAdd:
  args: {x: tensor, other: tensor, alpha: scalar=1, out: output}
  outputs:
    out: &elementwise {shape: "broadcast_shapes(x_shape, other_shape)", dtype: "promote_types({x}, {other})"}
  golden: elementwise:add
  takes_out_dtype: true
aclnnMul:
  args: {x: tensor, other: tensor, out: output}
  outputs: {out: *elementwise}
  golden: elementwise:mul
  takes_out_dtype: true
aclnnAdds:
  args: {x: tensor, other: scalar, alpha: scalar=1, out: output}
  outputs:
    out: &with_scalar
      shape: x_shape
      dtype: "fp32 if {other} in [fp64, fp32, fp16, bf16] and promote_types({x}, fp16) != {x} != bf16 else {x}"
  golden: elementwise:add
  takes_out_dtype: true
  aliases: {value: other}
aclnnMuls:
  args: {x: tensor, other: scalar, out: output}
  outputs: {out: *with_scalar}
  golden: elementwise:mul
  takes_out_dtype: true
  aliases: {value: other}
aclnnRelu:
  args: {x: tensor, out: output}
  outputs:
    out: &like_x {shape: x_shape, dtype: "{x}"}
  golden: elementwise:relu
  check: {rule: exact}
aclnnCast:
  args: {x: tensor, to: dtype, out: output}
  outputs: {out: {shape: x_shape, dtype: to}}
  golden: movement:cast
  check: {rule: exact}
  aliases: {dtype: to, dst_type: to}
aclnnCat:
  args: {parts: tensor, dim: int=0, out: output}
  outputs:
    out:
      shape: >-
        [sum(shape[a] for shape in parts_shape) if a == dim % len(parts_shape[0]) else parts_shape[0][a]
        for a in range(len(parts_shape[0]))]
      dtype: promote_types({parts})
  golden: movement:cat
  check: {rule: exact}
  kernels: [concat_d, concat]
  aliases: {concat_dim: dim}
  ignored: [N]
aclnnReduceSum:
  args: {x: tensor, axes: unused, dims: array, keep_dims: attribute=false, out_dtype: dtype, out: output}
  outputs:
    out:
      shape: >-
        [size if dims and a not in dims and a - len(x_shape) not in dims else 1
        for a in range(len(x_shape)) for size in [x_shape[a]]
        if keep_dims or (dims and a not in dims and a - len(x_shape) not in dims)]
      dtype: out_dtype
  golden: reduce:reduce_sum
  aliases: {axes: dims, dim: dims, keepdim: keep_dims, dtype: out_dtype}
aclnnSoftmax:
  args: {x: tensor, dim: int=-1, out: output}
  outputs: {out: *like_x}
  golden: reduce:softmax
  kernels: [softmax_v2]
  aliases: {axes: dim, axis: dim}
aclnnRmsNorm:
  args: {x: tensor, gamma: tensor, epsilon: attribute=1.0e-6, y: output, rstd: output}
  outputs:
    y: *like_x
    rstd: {shape: "x_shape[:len(x_shape) - len(gamma_shape)] + [1] * len(gamma_shape)", dtype: fp32}
  golden: norm:rms_norm
  aliases: {eps: epsilon}
aclnnAddRmsNorm:
  args: {x1: tensor, x2: tensor, gamma: tensor, epsilon: attribute=1.0e-6, y: output, rstd: output, x: output}
  outputs:
    y: {shape: x1_shape, dtype: "{x1}"}
    rstd: &rstd_of_sum
      shape: "x1_shape[:len(x1_shape) - len(gamma_shape)] + [1] * len(gamma_shape)"
      dtype: fp32
      check: {rule: allclose, atol: 0, rtol: {fp32: 3.0e-5, fp16: 5.0e-4, bf16: 4.0e-3}}
    x: {shape: x1_shape, dtype: "{x1}"}
  golden: norm:add_rms_norm
  aliases: {eps: epsilon}
  ignored: [kernelType]
aclnnInplaceAddRmsNorm:
  args: {x1: tensor, x2: tensor, gamma: tensor, epsilon: attribute=1.0e-6, rstd: output}
  outputs: {y: {of: x1}, rstd: *rstd_of_sum, x: {of: x2}}
  golden: norm:add_rms_norm
aclnnMatmul: &matmul
  args: {a: tensor, b: tensor, out: output, cube_math_type: int=0}
  outputs:
    out:
      shape: "broadcast_shapes(a_shape[:-2], b_shape[:-2]) + a_shape[-2:-1] + b_shape[1:][-1:]"
      dtype: promote_types({a}, {b})
  golden: linalg:matmul
  kernels: [mat_mul_v2, mat_mul_v3, batch_mat_mul_v2, batch_mat_mul_v3]
  flips: {transpose_x1: a, transpose_x2: b, adj_x1: a, adj_x2: b}
aclnnMm: {<<: *matmul, kernels: []}
aclnnBatchMatMul: {<<: *matmul, kernels: []}
aclnnWeightQuantBatchMatmulV2:
  args:
    x: tensor
    weight: tensor
    scale: tensor
    offset: tensor
    quant_scale: absent
    quant_offset: absent
    bias: tensor
    group_size: int=0
    y: output
  outputs: {y: {shape: "x_shape[:-1] + weight_shape[-1:]", dtype: "{x}"}}
  golden: linalg:weight_quant_matmul
  aliases: {antiquant_group_size: group_size}
  flips: {transpose_x: x, transpose_weight: [weight, scale, offset]}
  ignored: [dtype]
