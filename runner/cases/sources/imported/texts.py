"""The YAML of an imported op and its experiment, laid out for people: one line for a tensor or a case."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import yaml

from runner.cases.sources.imported.convert import Conversion
from runner.cases.sources.imported.table import UNKNOWN

_WIDE = 1 << 30
_WHOLE = re.compile(r"[-\d\[\], ]+")


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: Any, text: str) -> yaml.ScalarNode:
    """Text stays text: it is no number in a config's YAML, and no interpolation."""
    text = re.sub("[\0\ud800-\udfff]", "\ufffd", re.sub(r"(\\*)\$\{", r"\1\1\\${", text))
    is_plain = re.fullmatch(r"[A-Za-z_][\w .:/()]*", text)
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=None if is_plain else '"')


_Dumper.add_representer(str, _represent_text)


def _flow(value: Any) -> str:
    text: str = yaml.dump(
        [value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=_WIDE, allow_unicode=True
    )
    return text.strip()[1:-1]


def _row(row: Mapping[str, Any]) -> str:
    """Its keys are plain names, and most of its values are whole numbers, which need no emitter."""
    cells = (text if _WHOLE.fullmatch(text := repr(value)) else _flow(value) for value in row.values())
    return "{" + ", ".join(f"{key}: {cell}" for key, cell in zip(row, cells, strict=True)) + "}"


def _section(key: str, entries: Mapping[str, Any], indent: str = "") -> list[str]:
    lines = [f"{indent}  {_flow(name)}: {_flow(value)}" for name, value in entries.items()]
    return [f"{indent}{key}:", *lines] if lines else []


def op_text(name: str, source: str, conversion: Conversion, header: str | None) -> str:
    table, signature = conversion.table, conversion.signature
    assert table is not None
    own = f"golden/{name}.py:golden" if conversion.golden_text else UNKNOWN
    impl = {"header": header} if header else {}
    lines = [
        f"description: {_flow(f'{signature.call}, as {source} calls it')}",
        f"dtypes: {_flow(list(dict.fromkeys(row['dtype'] for row in table.rows)))}",
        *(line for key, entries in table.op.items() for line in _section(key, entries)),
        *["arrays: torch"] * conversion.takes_torch,
        f"golden: {signature.golden or own}",
        *([f"check: {_flow(signature.check)}"] if signature.check else []),
        "impls:",
        *_section("aclnn", impl | {"call": signature.call, "args": table.args}, "  "),
    ]
    return "\n".join(lines).replace(f'"{UNKNOWN}"', UNKNOWN) + "   # a guess" * signature.is_guess + "\n"


def experiment_text(name: str, source: str, conversion: Conversion, tolerances: bool) -> str:
    assert conversion.table is not None
    lines = [
        "defaults:",
        f"  - override /op: {name}",
        f"description: {_flow(f'The cases of {source}')}",
        "timing: {timer: none}",
        "shapes:",
    ]
    for row, bound in zip(conversion.table.rows, conversion.cases, strict=True):
        check = bound.case.check
        lines.append(
            f"  - {_row(row | {'check': check} if check and (tolerances or 'rule' in check) else row)}"
        )
    if conversion.left_out:
        lines += ["", "# Not converted:"]
        lines += [f"#   {one_line(f'{each.name}: {each.reason}')}" for each in conversion.left_out]
    return "\n".join(lines) + "\n"


def one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)
