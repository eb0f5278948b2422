name: paged_kv_write
description: Appends a ragged batch's keys and values to a paged cache, in place; needs PyTorch
arrays: torch
dtypes: [fp16, bf16]
params: {batch: 4, most_new: 20, most_cached: 50, heads: 2, head_dim: 64, page_size: 16}
requires: [batch > 0, page_size > 0]
derive: runner.goldens.paged_kv:batch_layout   # gives new_lens, starts, cached_lens, page_table and pages
let:
  tokens: sum(new_lens)
  pages_per_row: len(page_table[0])
  token_bytes: heads * head_dim * nbytes(dtype)
inputs:
  key: {shape: [tokens, heads, head_dim]}
  value: {shape: [tokens, heads, head_dim]}
  key_cache: {shape: [pages, page_size, heads, head_dim]}
  value_cache: {shape: [pages, page_size, heads, head_dim]}
  offsets: {shape: [batch + 1], dtype: int32, value: starts}
  cached: {shape: [batch], dtype: int32, value: cached_lens}
  table: {shape: [batch, pages_per_row], dtype: int32, value: page_table}
outputs:
  new_key_cache: {of: key_cache}
  new_value_cache: {of: value_cache}
golden: runner.goldens.paged_kv:golden
check: {golden: native, rule: exact}
bytes: 4 * tokens * token_bytes                # the rest of the cache is not touched
impls:
  custom:
    source: {host: ascendc/paged_kv_write.cpp, ascend: ascendc/paged_kv_write.cpp}
    kernel: paged_kv_write
    blocks: max(1, min(tokens, device.vector_cores))
  torch:
    python: runner.goldens.paged_kv:eager
