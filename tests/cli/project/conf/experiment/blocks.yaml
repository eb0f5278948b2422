# @package _global_
defaults:
  - override /op: scale
grid:
  rows: [7, 16, 40, 64, 128, 256]
  columns: [64, 100, 256, 1024]
  block_dim: [1, 2, 4, 8]
baseline: aclnn
timing: {cache: hot, warmup: 2, repeat: 10, max_time_s: 0.01}
