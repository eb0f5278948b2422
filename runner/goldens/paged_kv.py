"""A write to a paged KV cache, in PyTorch."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

_SPARE_PAGES = 2  # that belong to no sequence, and so must stay as they are


def batch_layout(
    rng: np.random.Generator, batch: int, most_new: int, most_cached: int, page_size: int
) -> dict[str, Any]:
    """One sequence is the longest, and others may be empty. Pages lie in any order, and -1 is none."""
    new = rng.integers(0, most_new, batch, endpoint=True)
    new[rng.integers(batch)] = most_new
    cached = rng.integers(0, most_cached, batch, endpoint=True)
    needed = -(-(cached + new) // page_size)
    pages = needed.sum() + _SPARE_PAGES
    table = np.full((batch, max(needed.max(), 1)), -1)
    table[np.arange(table.shape[1]) < needed[:, None]] = rng.permutation(pages)[_SPARE_PAGES:]
    starts = np.cumsum([0, *new])
    return {"new_lens": new, "starts": starts, "cached_lens": cached, "page_table": table, "pages": pages}


def golden(
    key: torch.Tensor,
    value: torch.Tensor,
    key_cache: torch.Tensor,
    value_cache: torch.Tensor,
    offsets: torch.Tensor,
    cached: torch.Tensor,
    table: torch.Tensor,
    page_size: int,
) -> tuple[torch.Tensor, torch.Tensor]:
    for sequence, pages in enumerate(table.tolist()):
        tokens = range(int(offsets[sequence]), int(offsets[sequence + 1]))
        for position, token in enumerate(tokens, int(cached[sequence])):
            page, slot = pages[position // page_size], position % page_size
            key_cache[page, slot] = key[token]
            value_cache[page, slot] = value[token]
    return key_cache, value_cache


def eager(
    key: torch.Tensor,
    value: torch.Tensor,
    key_cache: torch.Tensor,
    value_cache: torch.Tensor,
    offsets: torch.Tensor,
    cached: torch.Tensor,
    table: torch.Tensor,
    page_size: int,
) -> None:
    """The impl that a kernel replaces."""
    tokens = torch.arange(len(key), device=key.device)
    sequences = torch.searchsorted(offsets.long(), tokens, right=True) - 1
    positions = cached[sequences] + tokens - offsets[sequences]
    slots = table[sequences, positions // page_size].long() * page_size + positions % page_size
    key_cache.flatten(0, 1).index_copy_(0, slots, key)
    value_cache.flatten(0, 1).index_copy_(0, slots, value)
