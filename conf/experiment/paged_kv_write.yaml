# @package _global_
defaults:
  - override /op: paged_kv_write
description: A write to a paged KV cache, with drawn lengths and page tables, beside eager PyTorch
baseline: torch
check: {trials: 3}   # each with other lengths
shapes:
  - {name: odd, batch: 5, heads: 1, head_dim: 3, page_size: 3}
  - {name: decode, batch: 32, most_new: 1, most_cached: 200, heads: 2, head_dim: 128}
  - {name: prefill, batch: 4, most_new: 512, most_cached: 0, heads: 8, head_dim: 128, page_size: 128}
