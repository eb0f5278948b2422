# @package _global_
defaults:
  - override /op: relu_reduce_sum
description: ReLU after a sum, on the upstream data and then on mixed signs, ranks 1 to 4
dtypes: [fp32]
shapes:
  - {shape: [8, 1024], dims: [0], data: alternating}   # 24 in even columns, 0 in odd ones
  - {shape: [8, 1024], dims: [0]}
  - {shape: [1024, 333], dims: [-1]}
  - {shape: [4099], dims: [0], data: biased}
  - {shape: [16, 257, 65], dims: [1]}
  - {shape: [16, 257, 65], dims: [0, 2]}
  - {shape: [6, 33, 40, 129], dims: [1, 3]}
  - {shape: [6, 33, 40, 129], dims: [0, 2]}
