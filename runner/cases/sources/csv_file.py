"""Rows of parameters from a CSV file, as spreadsheets save them."""

from __future__ import annotations

import ast
import csv
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runner.config.parameters import TRUTH_WORDS, like, unknown_parameter
from runner.config.rows import ROW_COLUMNS, put_cell
from runner.config.text_file import read_text
from runner.errors import ConfigError

_DELIMITERS = ",;\t|"
_NOTE_COLUMNS = ("note", "notes", "comment", "comments", "description", "备注")
_NOTE = "#"  # stands for such a column
_HEADER_LINES = 50  # how far down the header may stand
# Full-width ASCII and the minus sign. Unicode's own normalisation would also turn 10³ into 103.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*")
_Line = tuple[int, list[str]]


def read_shapes(path: Path, defaults: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The header is the line that names the most parameters. An empty cell leaves the default."""
    text = read_text(path).translate(_TO_ASCII)
    names = {_plain(name): name for name in (*ROW_COLUMNS, *defaults)}
    tables = {delimiter: _split(path, text, delimiter) for delimiter in _DELIMITERS}
    scores = [
        (*_header_score(cells, names), -index, delimiter)
        for delimiter, table in tables.items()
        for index, (_, cells) in enumerate(table[:_HEADER_LINES])
    ]
    known, *_, place, delimiter = max(scores, key=lambda score: score[:-1], default=(0, 0, 0, 0, ","))
    if not known:
        raise ConfigError(f"{path}: no line names a parameter. Add a header row from: {', '.join(defaults)}.")
    (line, header), *body = tables[delimiter][-place:]
    columns = _columns(f"{path}:{line}", [header[0].lstrip("# "), *header[1:]], defaults, names)
    rows = [
        _row(f"{path}:{line}", cells, columns, defaults, delimiter)
        for line, cells in body
        if cells != header and not _is_comment(cells)
    ]
    if not rows:
        raise ConfigError(f"{path}: has a header but no rows. Add one row per shape.")
    return rows


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cells[0])


def _header_score(cells: list[str], names: Mapping[str, str]) -> tuple[int, bool, int]:
    """A comment counts only if it is nothing but names, as numpy writes a header."""
    known = [_plain(cell) in names for cell in cells if _plain(cell)]
    return 0 if _is_comment(cells) and not all(known) else sum(known), not _is_comment(cells), len(cells)


def _plain(name: str) -> str:
    return re.sub(r"[\s_#-]+", "", name).casefold()


def _split(path: Path, text: str, delimiter: str) -> list[_Line]:
    """Numbered lines, without blank ones and the fences of pasted Markdown."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ConfigError(f"{path}:{reader.line_num}: {error}. Save the file as CSV again.") from None
    return [(line, cells) for line, cells in lines if any(cells) and not cells[0].startswith("```")]


def _columns(
    where: str, header: list[str], defaults: Mapping[str, Any], names: Mapping[str, str]
) -> list[str | None]:
    columns: list[str | None] = []
    for cell in header:
        name = cell if cell in defaults else names.get(_plain(cell))
        if name is None and _plain(cell) in _NOTE_COLUMNS:
            name = _NOTE
        elif cell and name is None:
            problem = unknown_parameter(cell, defaults)
            raise ConfigError(f"{where}: column '{cell}' {problem} A column called note is ignored.")
        elif name and name in columns:
            raise ConfigError(f"{where}: column '{name}' appears twice. Remove one.")
        columns.append(name)
    return columns


def _row(
    where: str, cells: list[str], columns: list[str | None], defaults: Mapping[str, Any], delimiter: str
) -> dict[str, Any]:
    named = max((index + 1 for index, name in enumerate(columns) if name in defaults), default=0)
    if len(cells) < named:
        raise ConfigError(
            f"{where}: has {len(cells)} of {named} cells. Complete the row, or start it with # to ignore it."
        )
    row: dict[str, Any] = {}
    for index, cell in enumerate(cells):
        name = columns[index] if index < len(columns) else None
        if cell and name is None and any(columns[:index]):
            raise ConfigError(f"{where}: '{cell}' stands under no column name. Remove it, or quote its list.")
        if cell and name and name != _NOTE:  # an unnamed leading column is a row number, as pandas writes
            try:
                if name in defaults:
                    row[name] = like(_value(cell, defaults[name], delimiter), defaults[name])
                else:
                    put_cell(row, name, cell)
            except ValueError as error:
                raise ConfigError(f"{where}: column '{name}': {error}") from None
    return row


def _value(cell: str, default: Any, delimiter: str) -> Any:
    if isinstance(default, str):
        return cell
    if cell.lower() in TRUTH_WORDS:
        return TRUTH_WORDS[cell.lower()]
    if cell[0] in "[(" or isinstance(default, list):
        return _list(cell)
    try:
        return _number(cell, isinstance(default, float), delimiter)
    except ValueError:
        if default is None:
            return cell
        raise


def _list(cell: str) -> list[Any]:
    try:
        value = ast.literal_eval(cell)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        value = None
    if cell[0] not in "[(" or not isinstance(value, list | tuple):
        raise ValueError(f"'{cell}' is not a list. Write it in quotes, as \"[2, 3]\".")
    return list(value)


def _number(cell: str, fractional: bool, delimiter: str) -> int | float:
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[1] in " '" or grouped[2]):
        return int(cell.replace(grouped[1], ""))
    if grouped and not (fractional and grouped[1] == "." and delimiter == ","):
        raise ValueError(f"'{cell}' may be thousands or a fraction. Write it without a thousands separator.")
    try:
        return int(cell) if cell.lstrip("+-").isdecimal() else float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"'{cell}' is not a number. Correct it, or start the row with #.") from None
