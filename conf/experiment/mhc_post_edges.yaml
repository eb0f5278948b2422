# @package _global_
defaults:
  - override /op: mhc_post
description: mhc_post on ragged, tiny and many-stream shapes, untimed
shapes:
  - {batch: 2, seq: 64, dim: 256, streams: 4}
  - {batch: 4, seq: 32, dim: 128, streams: 8}
  - {batch: 2, seq: 16, dim: 1, streams: 4}
  - {batch: 2, seq: 16, dim: 7, streams: 4}
  - {batch: 2, seq: 16, dim: 13, streams: 4}
  - {batch: 2, seq: 16, dim: 63, streams: 4}
  - {batch: 2, seq: 16, dim: 127, streams: 4}
  - {batch: 64, seq: 8, dim: 64, streams: 4}
  - {batch: 4, seq: 1, dim: 128, streams: 4}
  - {batch: 4, seq: 32, dim: 64, streams: 1}
  - {batch: 1, seq: 1, dim: 1, streams: 1}
  - {batch: 1, seq: 1, dim: 7, streams: 1}
  - {batch: 3, seq: 5, dim: 33, streams: 9}
  # Large enough for the upstream kernel's read-once path, which holds only 8 weights.
  - {batch: 16, seq: 32, dim: 4096, streams: 16}
timing: {timer: none}
