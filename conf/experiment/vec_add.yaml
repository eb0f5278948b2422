# @package _global_
defaults:
  - override /op: vec_add
description: Vector add, exact, from the upstream ramp to sizes beyond the cache
dtypes: [fp32]
shapes:
  - {n: 16384, data: ramp}
  - {n: 1}
  - {n: 1000003}
  - {n: 16777216}
