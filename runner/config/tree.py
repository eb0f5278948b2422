"""A config as plain mappings and lists. Nothing here changes its argument, so jobs can share values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

Config = dict[str, Any]
Key = tuple[Any, ...]
PLACEHOLDER = "???"  # Hydra's mark of a value that must be filled in


def dotted(key: Key) -> str:
    return ".".join(map(str, key))


def leaves(node: Any, key: Key = (), into: tuple[type, ...] = (dict, list)) -> Iterator[tuple[Key, Any]]:
    """An empty mapping or list is a leaf."""
    if node and isinstance(node, into):
        items: Any = node
        for name, item in items.items() if isinstance(items, dict) else enumerate(items):
            yield from leaves(item, (*key, name), into)
    else:
        yield key, node


def mapped(node: Any, change: Callable[[Key, Any], Any], key: Key = ()) -> Any:
    if isinstance(node, dict):
        return {name: mapped(item, change, (*key, name)) for name, item in node.items()}
    if isinstance(node, list):
        return [mapped(item, change, (*key, index)) for index, item in enumerate(node)]
    return change(key, node)


def merged(old: Any, new: Any) -> Any:
    """As OmegaConf merges: mappings combine, ??? keeps a value that is there, and all else replaces."""
    if isinstance(new, dict):
        base = old if isinstance(old, dict) else {}
        return base | {key: merged(base.get(key), value) for key, value in new.items()}
    return old if new == PLACEHOLDER and old is not None else new


def select(node: Any, key: str) -> Any:
    """None if there is no such key."""
    for name in key.split("."):
        node = node.get(name) if isinstance(node, dict) else None
    return node
