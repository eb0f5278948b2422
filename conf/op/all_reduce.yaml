name: all_reduce
description: Every rank gets the sum of all ranks' data, on a second stream
dtypes: [fp32, fp16, bf16]
params: {n: 65536, world: 2}
ranks: world                        # taken from `devices`; skipped if it lists fewer
inputs:
  x: {shape: [n], init: "runner.goldens.collective:fill"}   # sums are exact in any order
outputs:
  out: {shape: [n]}
golden: runner.goldens.collective:all_reduce
bytes: nbytes(x)
bus_bytes: 2 * (world - 1) / world * nbytes(x)   # what each rank sends round a ring
impls:
  hccl:
    stream: second
    call: >
      HcclResult HcclAllReduce(void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType,
                               HcclReduceOp op, HcclComm comm, aclrtStream stream)
    args: [x, out, n, dtype, HCCL_REDUCE_SUM, comm, stream]
