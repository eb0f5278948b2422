"""Tells a case file's format by its content, and has that format's reader read it."""

from __future__ import annotations

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner.cases.sources.imported import atk, cann_bench, msopst, ttk
from runner.cases.sources.imported.case import Case, LeftOut, OwnGolden
from runner.config.text_file import read_text
from runner.config.yaml_file import read_yaml
from runner.errors import ConfigError

_FORMATS = "`import` reads ATK JSON, TTK CSV, msOpST JSON and cann-bench YAML or CSV."
_DELIMITERS = ",;\t"
_HEADER_LINES = 50


@dataclass(frozen=True)
class CaseFile:
    format: str
    cases: list[Case | LeftOut]


def read_file(path: Path) -> CaseFile:
    text = read_text(path)
    if text.lstrip().startswith(("[", "{")):
        return _from_document(path, _parse_json(path, text))
    if path.suffix.lower() in (".yaml", ".yml") or re.search(r"^cases *:", text, re.MULTILINE):
        return _from_document(path, read_yaml(path, text))
    return _from_table(path, text)


def _parse_json(path: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: is not JSON: {error}. Correct it.") from None


def _from_document(path: Path, document: Any) -> CaseFile:
    if isinstance(document, dict) and isinstance(document.get("cases"), list):
        return _from_cann_bench(path, document["cases"])
    entries = document if isinstance(document, list) else [document]
    keys = {key for entry in entries if isinstance(entry, dict) for key in entry}
    if "output_desc" in keys:
        return CaseFile("msOpST", msopst.read_cases(entries, path.parent))
    if "inputs" in keys:
        return CaseFile("ATK", atk.read_cases(entries, path.stem.rpartition("atk_")[2]))
    raise ConfigError(f"{path}: has no case with `inputs` or `output_desc`, and no list `cases`. {_FORMATS}")


def _from_cann_bench(path: Path, entries: list[Any]) -> CaseFile:
    proto, code = path.with_name(path.stem.replace("cases", "proto") + ".yaml"), path.with_name("golden.py")
    described = read_yaml(proto) if proto != path and proto.is_file() else {}
    operator = described.get("operator") if isinstance(described, dict) else None
    operator = operator if isinstance(operator, dict) else {}
    function = re.match(r"\s*(\w+)\(", str(operator.get("schema")))
    golden = OwnGolden(code, function[1], "torch") if function and code.is_file() else None
    return CaseFile("cann-bench", cann_bench.read_cases(entries, operator, golden))


def _from_table(path: Path, text: str) -> CaseFile:
    lines = text.split("\n")
    for skipped, line in enumerate(lines[:_HEADER_LINES]):
        delimiter = max(_DELIMITERS, key=line.count)
        header = set(map(_column, line.split(delimiter)))
        if header & {"op_name", "api_name", "input_shape"}:
            rows = _rows(path, "\n".join(lines[skipped:]), delimiter, skipped)
            if "input_shape" in header:
                return _from_cann_bench(path, [cells for _, cells in rows])
            return CaseFile("TTK", ttk.read_cases(rows))
    raise ConfigError(f"{path}: has no header with op_name, api_name or input_shape. {_FORMATS}")


def _column(cell: str) -> str:
    return "_".join(cell.strip(' "').lower().split())


def _rows(path: Path, text: str, delimiter: str, skipped: int) -> list[tuple[int, dict[str, str]]]:
    """A row may be shorter than the header."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        (_, header), *body = ((skipped + reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise ConfigError(
            f"{path}:{skipped + reader.line_num}: {error}. Save the file as CSV again."
        ) from None
    names = list(map(_column, header))
    return [
        (line, dict(zip(names, cells, strict=False)))
        for line, cells in body
        if any(map(str.strip, cells)) and cells != header and not cells[0].startswith(("#", "```"))
    ]
