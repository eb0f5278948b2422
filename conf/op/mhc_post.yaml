name: mhc_post
description: out[b * streams + n] = x[b] * h[n]
dtypes: [fp32, fp16, bf16]
params: {batch: 1, seq: 128, dim: 256, streams: 4}
inputs:
  x: {shape: [batch, seq, dim]}
  h: {shape: [streams], dtype: {bf16: fp32}, range: [0.1, 1.1]}
outputs:
  out: {shape: [batch * streams, seq, dim]}
golden: runner.goldens.mhc:post
flops: batch * streams * seq * dim
impls:
  custom:
    params: {block_dim: 0}
    source: {host: ascendc/mhc_post.cpp, ascend: ascendc/mhc_post.cpp, cuda: cuda/mhc_post.cu}
    library: libmhc_post_kernel.so   # built from that at install; one of yours in library_path wins
    call: void mhc_post_do_{dtype}(uint32_t, void*, uint8_t*, uint8_t*, uint8_t*, int64_t, int64_t, int64_t, int64_t)
    args: [block_dim, stream, x, h, out, batch, seq, dim, streams]
  cpu:                               # plain C++ loops
    params: {block_dim: 0}
    library: {host: libmhc_post_cpu.so}
    call: void mhc_post_do_{dtype}(uint32_t, void*, uint8_t*, uint8_t*, uint8_t*, int64_t, int64_t, int64_t, int64_t)
    args: [block_dim, stream, x, h, out, batch, seq, dim, streams]
  aclnn:
    tensors:
      x_rows: {of: x, shape: [batch, 1, seq * dim]}
      h_rows: {of: h, shape: [1, streams, 1]}
      out_rows: {of: out, shape: [batch, streams, seq * dim]}
    call: aclnnMul
    args: [x_rows, h_rows, out_rows]
