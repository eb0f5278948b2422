name: async_copy
description: An asynchronous copy from pinned host memory, on a second stream
dtypes: [fp32, fp16, bf16]
params: {n: 65536}
inputs:
  x: {shape: [n], memory: pinned}   # from pageable memory the call would block
outputs:
  out: {shape: [n]}
golden: runner.goldens.movement:identity
check: {rule: exact}
bytes: nbytes(x)
impls:
  acl:
    stream: second
    call: aclrtMemcpyAsync
    args: [out, nbytes(out), x, nbytes(x), ACL_MEMCPY_HOST_TO_DEVICE, stream]
