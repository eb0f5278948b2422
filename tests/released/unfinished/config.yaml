experiment: launchers
impls: [prototype]
dtypes: null
shapes: null
grid:
  n: [1, 2, 5000000]
params: null
timing: {timer: wall, cache: hot, warmup: 1, repeat: 3, statistic: median, rounds: 1,
  max_time_s: 1.0}
check: {golden: null, rule: null, atol: null, rtol: null, reduce_len: null, slack_bytes: null}
peaks: {gbps: null, tflops: null}
accept: [pass, unchecked, skipped]
dump: none
isolate: true
baseline: prototype
tag: released
case: null
shard: null
shards: 1
backend: auto
devices: [0]
seed: 0
timeout_s: 120
output_dir: outputs
library_path: []
search_path: [op, experiment]
op:
  name: scale
  description: Every kind of C launcher
  dtypes: [float32]
  params: {n: 100, factor: 2.0, biased: false}
  let: {tiles: 'cdiv(n, 64)'}
  requires: [n > 0]
  inputs:
    x:
      shape: [n]
      init: functions.py:ramp
    bias:
      shape: [1]
      value: 0.5
      when: biased
  outputs:
    y:
      shape: [n]
      check: {rule: allclose, atol: 1.0e-06, rtol: 1.0e-06}
  golden: functions.py:scale
  flops: n
  bytes: nbytes(x) + nbytes(y)
  impls:
    prototype:
      library: ./libscale.so
      call: void scale(const float*, const float*, float*, int64_t, float)
      args: [x, bias, y, n, factor]
    header:
      library: {host: ./libscale.so, ascend: ./libscale_npu.so}
      header: scale.h
      call: scale
    tiled:
      params: {tile: 64}
      library: ./libscale.so
      types: typedef struct { int64_t n; float factor; } Tiling; void make_tiling(Tiling*,
        int64_t, float);
      setup: functions.py:tiling
      requires: [not biased, tiles < 100]
      tensors:
        tiling:
          shape: [16]
          dtype: uint8
          value: tiling_bytes
        staged:
          shape: [n]
      steps:
      - call: void first(const float*, float*, const void*)
        symbol: scale_tiled
        args: [x, staged, tiling]
      - call: void scale(const float*, const float*, float*, int64_t, float)
        args: [staged, null, y, n, 1.0]
    wrong:
      library: ./libscale.so
      call: void scale(const float*, const float*, float*, int64_t, float)
      args: [x, bias, y, n - 1, factor]
