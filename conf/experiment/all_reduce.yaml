# @package _global_
defaults:
  - override /op: all_reduce
description: AllReduce bus bandwidth against size; add grid.world=[2,4,8] for more ranks
devices: all
dtypes: [fp32, fp16]
grid:
  n: [1024, 65536, 1048576, 8388608]
