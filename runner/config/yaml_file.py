"""Reads YAML without the surprises of version 1.1, and refuses a file that would expand without bound."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from runner.config.text_file import read_text
from runner.errors import ConfigError

if TYPE_CHECKING:
    _Base = yaml.SafeLoader
else:
    _Base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

MAX_DEPTH = 32  # an op nests about eight deep, and every reader of a config recurses
MAX_VALUES = 1_000_000  # written out; each takes some 500 bytes while it is read
MAX_ALIASED = 1_000_000  # values that aliases may add to those
MAX_CHARACTERS = 100_000_000  # in all values, as aliases expand them
# Their values stay as typed: tag 007 is not 7, and the case id 12e45 is no float.
TEXT_KEYS = ("tag", "case", "description", "output_dir", "resume", "replay", "only_failed")

_TAG = "tag:yaml.org,2002:"
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF",
    "int": rf"[-+]?(?:{_DIGITS}|0x[0-9a-fA-F]+|0b[01]+|0o[0-7]+)",
    "float": rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+]?\.(?i:inf)|\.(?i:nan)",
    "merge": "<<",
}


class _Loader(_Base):
    """010 is ten, 1e3 is a number, 1:30 and dates are text, and so is every key."""

    yaml_implicit_resolvers: dict[Any, Any] = {  # noqa: RUF012
        None: [(_TAG + name, re.compile(rf"(?:{pattern})\Z")) for name, pattern in _PLAIN_SCALARS.items()]
    }
    yaml_constructors = {  # noqa: RUF012
        tag: yaml.SafeLoader.yaml_constructors[tag]
        for tag in (None, *(_TAG + name for name in ("null", "bool", "float", "str", "seq", "map")))
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal(key, "a key is a list or a mapping. Quote text that starts with { or [.")
            if key.value in seen:
                raise _refusal(key, f"'{key.value}' appears twice. Remove one.")
            seen.add(key.value)
        # A copy, so that a mapping which is merged elsewhere does not seem to repeat its keys.
        pairs = [(key if key.tag == _TAG + "merge" else _as_text(key), value) for key, value in node.value]
        return super().construct_mapping(yaml.MappingNode(node.tag, pairs), deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        merged = [value for key, value in node.value if key.tag == _TAG + "merge"]
        pairs = []
        for source in merged:
            for each in reversed(source.value) if isinstance(source, yaml.SequenceNode) else [source]:
                if not isinstance(each, yaml.MappingNode):
                    raise _refusal(each, "<< merges mappings only. Give it an alias of one.")
                flat = yaml.MappingNode(each.tag, each.value)
                self.flatten_mapping(flat)
                pairs += [(_as_text(key), value) for key, value in flat.value]
        node.value = pairs + [(key, value) for key, value in node.value if key.tag != _TAG + "merge"]

    def construct_integer(self, node: yaml.ScalarNode) -> int:
        return int(node.value, 0 if re.search("[xbo]", node.value) else 10)


_Loader.yaml_constructors[_TAG + "int"] = _Loader.construct_integer


class _RefusedError(yaml.MarkedYAMLError):
    """Valid YAML that is no config. Its problem includes the advice."""


def _refusal(place: yaml.Node | yaml.Event, problem: str) -> _RefusedError:
    mark: Any = place.start_mark
    return _RefusedError(problem=problem, problem_mark=mark)


def _as_text(node: yaml.Node) -> yaml.ScalarNode:
    return yaml.ScalarNode(_TAG + "str", node.value)


def read_yaml(path: Path, text: str | None = None) -> Any:
    """`text` is the file's, if the caller has read it."""
    text = read_text(path) if text is None else text
    try:
        return parse_yaml(text)
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise ConfigError(_describe(path, text, error)) from None


def parse_yaml(text: str) -> Any:
    _check_size(yaml.parse(text, _Loader))
    root = yaml_nodes(text)
    if isinstance(root, yaml.MappingNode):
        root.value = [(key, _as_text(value) if _is_text(key, value) else value) for key, value in root.value]
    return None if root is None else _Loader("").construct_document(root)


def yaml_nodes(text: str) -> yaml.Node | None:
    """The document with its line numbers."""
    documents = [each for each in yaml.compose_all(text, _Loader) if each.tag != _TAG + "null"]
    if len(documents) > 1:
        raise _refusal(documents[1], "a second document starts here. Remove the --- line, or split the file.")
    return documents[0] if documents else None


def _is_text(key: yaml.Node, value: yaml.Node) -> bool:
    return key.value in TEXT_KEYS and isinstance(value, yaml.ScalarNode) and value.tag != _TAG + "null"


def _check_size(events: Iterable[Any]) -> None:
    """Measures the document as its aliases expand it, without expanding it."""
    anchors: dict[str | None, tuple[int, int, int]] = {}  # the values, characters and depth of each
    opened: list[tuple[str | None, int, int]] = []
    depths = [0]  # the deepest content so far of each open collection
    values = characters = aliased = 0
    for event in events:
        depth = 0
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            depths.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, values_before, characters_before), depth = opened.pop(), depths.pop() + 1
            anchors[anchor] = (values - values_before, characters - characters_before, depth)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _refusal(
                    event, f"*{event.anchor} is no finished anchor. Quote text that starts with *."
                )
            size, length, depth = anchors[event.anchor]
            values, characters, aliased = values + size, characters + length, aliased + size
        depths[-1] = max(depths[-1], depth)
        if len(opened) + depth > MAX_DEPTH:
            raise _refusal(event, f"values nest over {MAX_DEPTH} deep. Flatten them.")
        if aliased > MAX_ALIASED or characters > MAX_CHARACTERS:
            limits = f"{MAX_ALIASED:,} values or {MAX_CHARACTERS:,} characters"
            raise _refusal(event, f"aliases expand to over {limits}. Remove those that nest.")
        if values - aliased > MAX_VALUES:
            raise _refusal(event, f"the file has over {MAX_VALUES:,} values. Put the shapes in a CSV file.")


def _describe(path: Path, text: str, error: Exception) -> str:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or re.split("[\n;]", str(error))[0]
    if mark is None:
        return f"{path}: is not valid YAML: {problem}. Remove or quote it."
    if isinstance(error, _RefusedError):
        return f"{path}:{mark.line + 1}: {problem}"
    start = getattr(error, "context_mark", None)
    inside = getattr(error, "context", None) or ""
    # An open bracket or quote, or a key without its colon, is noticed only on a later line.
    number = start.line if start and "block" not in inside and "plain" not in inside else mark.line
    line = "".join(text.split("\n")[number : number + 1])
    message = f"{path}:{number + 1}: is not valid YAML: {problem}. {_advice(line, inside)}"
    return f"{message}\n  {line.strip()[:200]}".rstrip()


def _advice(line: str, inside: str) -> str:
    if line.startswith("```"):
        return "Remove the lines of ``` that came with the pasted text."
    if re.match(r" *\t", line):
        return "Indent with spaces, not tabs."
    if re.search("[：，【】｛｝“”‘’]", line.partition("#")[0]):
        return "Replace its full-width or curly punctuation with plain : , [ ] and quotes."
    if re.search(rf"([\[{{]\s*){{{MAX_DEPTH}}}", line):
        return f"Values may nest {MAX_DEPTH} deep."
    if "flow" in inside:
        return "Close each bracket, and quote an item that holds [ ] { } ? or ${...}."
    return "Check its indentation and the space after its colon, and quote text that holds : [ ] { } or *."
