params: {us: 200, launcher: queued, copy: 0}
outputs:
  out: {shape: [1]}
golden: one.py:golden
impls:
  timed:
    library: libknown_length.so
    call: void {launcher}(void* stream, float* out, int64_t us)
  trivial:
    library: libknown_length.so
    call: void trivial(uint32_t, void*, float*, float*, float*, int64_t, int64_t, int64_t, int64_t)
    args: [0, stream, out, out, out, 1, 2, 3, 4]
