# The defaults of every sweep. An experiment file or the command line overrides them.
defaults:
  - _self_
  - op: null
  - experiment: null

impls: null           # null: all of the op's
dtypes: null          # null: the op's, else fp32
shapes: null          # rows of parameters, or the path of a CSV file
grid: null            # {parameter: [values]}, crossed with the rows
params: null          # {parameter: value}, pinned for every case
sample: null          # {count:, params:}: rows drawn from `seed`
tune: null            # {params:, budget:}: search for the fastest values
shrink: null          # shrink the first failure, in at most this many tries
vars: {}              # your own values, for interpolations such as ${vars.hidden}

timing:
  timer: event        # event, kernel, graph, wall, external, none
  cache: auto         # cold, hot; auto is cold, or hot for the timer graph
  warmup: auto
  repeat: auto
  statistic: median   # median, mean, min
  rounds: 1
  max_time_s: 1.0     # how long `auto` may sample in one round

check:                # null: the op's choice, else fp64 and auto
  golden: null
  device: null        # true: a torch golden runs on the device
  rule: null
  atol: null
  rtol: null
  share: null
  function: null
  reduce_len: null
  slack_bytes: null
  trials: null        # sets of inputs, each with its golden
  repeat: null        # checked launches
  allow: null         # kinds of hazard that are only warnings

peaks:                # null: the device's, where known
  gbps: null
  tflops: null

accept: [pass, unchecked, skipped]
fail_fast: false      # stop at the first row that is not accepted
only_failed: null     # a stored sweep: run only the cases that it did not accept
dump: none            # none, fail, all
isolate: true
golden_cache: true    # remember slow goldens between sweeps
golden_cache_mib: 4096
kept_builds_mib: 4096 # of the builds in output_dir, for `compare --confirm`
baseline: null
tag: null
resume: null
case: null
shard: null
shards: 1

backend: auto         # auto, ascend, host, cuda
chip: Ascend910B3     # what the AscendC model imitates on host
model:
  auto_sync: true     # as bisheng's --cce-auto-sync
  saturate: false     # half and bfloat16 results stop at their largest value
devices: [0]
seed: 0
timeout_s: 120
output_dir: outputs
library_path: []      # folders that hold kernel libraries
search_path: []       # further folders for goldens, headers and data
