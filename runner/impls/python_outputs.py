"""Which outputs a Python impl's return value stands for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from runner.cases.tensors import Tensor, TensorOrList, members


@dataclass(frozen=True)
class Outputs:
    entries: Mapping[str, TensorOrList]
    ignored: Collection[str]  # those with `rule: none`
    named: Collection[Tensor]  # the tensors that the function asks for
    given: Collection[Tensor]  # those, and what a `**kwargs` gets

    def pair(self, returned: Any) -> list[tuple[Tensor, Any]]:
        """Raises ValueError, whose text follows the function's name."""
        unnamed = self._with(lambda tensor: tensor not in self.named)
        reached = {each.owner.name for each in (self.given if returned is None else self.named)}
        owed = [
            name
            for name in self._with(lambda each: each.owner.name not in reached)
            if name not in self.ignored
        ]
        if returned is None and owed:
            raise ValueError(f"returned None, and does not take '{owed[0]}'. Return it, or write it.")
        # `torch.add(x, y, out=out)` returns what it has written, and a Triton launch its compiled kernel.
        if not unnamed or not (owed or _holds_array(returned)):
            return []
        values = dict(returned) if isinstance(returned, Mapping) else self._by_name(returned, unnamed, owed)
        if not set(owed) <= values.keys() <= self.entries.keys():
            raise ValueError(f"returned the keys {list(values)}. Return those of: {', '.join(unnamed)}.")
        pairs: list[tuple[Tensor, Any]] = []
        for name, value in values.items():
            if name in unnamed and (value is not None or name in owed):
                tensors = list(members({name: self.entries[name]}))
                items = _items(value) if isinstance(self.entries[name], list) else [value]
                if len(items) != len(tensors):
                    raise ValueError(f"returned {len(items)} tensors for '{name}'. Return {len(tensors)}.")
                pairs += zip(tensors, items, strict=True)
        return pairs

    def _by_name(self, returned: Any, unnamed: list[str], owed: list[str]) -> dict[str, Any]:
        """All outputs in their order, or only those that it has not written."""
        values = _items(returned)
        is_flat = not any(isinstance(each, list | tuple) for each in values)
        if is_flat and len(unnamed) == 1 and isinstance(self.entries[unnamed[0]], list):
            return {unnamed[0]: values}
        for names in (list(self.entries), self._with(lambda tensor: True), unnamed, owed):
            if len(names) == len(values):
                return dict(zip(names, values, strict=True))
        raise ValueError(f"returned {len(values)} values. Return one for each of: {', '.join(unnamed)}.")

    def _with(self, holds: Callable[[Tensor], bool]) -> list[str]:
        return [name for name, entry in self.entries.items() if any(map(holds, members({name: entry})))]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _holds_array(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_array, value.values() if isinstance(value, Mapping) else value))
    return hasattr(value, "shape")
