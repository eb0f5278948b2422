# @package _global_
defaults:
  - override /op: mhc_post
description: The upstream mhc_post benchmark, by its own method, with every output checked
impls: [custom]
dtypes: [fp32, fp16, bf16]
shapes:
  - {batch: 1, seq: 128, dim: 256, streams: 4}
  - {batch: 2, seq: 128, dim: 256, streams: 4}
  - {batch: 4, seq: 128, dim: 256, streams: 4}
  - {batch: 8, seq: 128, dim: 256, streams: 4}
  - {batch: 4, seq: 256, dim: 512, streams: 4}
  - {batch: 4, seq: 512, dim: 1024, streams: 4}
  - {batch: 8, seq: 128, dim: 2048, streams: 4}
  - {batch: 16, seq: 64, dim: 4096, streams: 4}
# Hot and by the wall clock, so these GB/s include the launch and the sync, and may be the cache's.
timing: {warmup: 3, repeat: 10, timer: wall, cache: hot, statistic: mean}
check: {golden: fp64, rule: auto}
