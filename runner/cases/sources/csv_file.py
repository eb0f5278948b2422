"""Rows of parameters from a CSV file, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from runner.cases.sources.csv_cell import cell_value
from runner.config.model import MAX_CASES, OpSpec
from runner.config.origins import BadKeyError
from runner.config.parameters import unknown_parameter
from runner.config.rows import ROW_COLUMNS, put_cell, split_row
from runner.config.text_file import read_text
from runner.errors import ConfigError, shown

MAX_LINES = 2_000_000  # a spreadsheet may save all of its 1,048,576, with or without values
MAX_LINE_LENGTH = 100_000
MAX_CELLS = 5_000_000
_DELIMITERS = ",;\t|"
_NOTE_COLUMNS = ("note", "notes", "remark", "remarks", "comment", "comments", "description", "备注")
_NOTE = "#"  # stands for such a column
_HEADER_LINES = 50  # how far down the header may stand
# Full-width ASCII and the minus sign. Unicode's own normalisation would also turn 10³ into 103.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_WITH_VALUES = re.compile(r"^[^#\w\n]*\w", re.MULTILINE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}(\.\d+)?")
_OPEN_QUOTE = "opens a quote that takes in the lines below. Close it, or remove it."
_FRACTION = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


class _Record(NamedTuple):
    line: int  # its first: a quoted cell may hold several
    text: str
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and not _SPREADSHEET_ERROR.fullmatch(self.cells[0])


def read_shapes(path: Path, defaults: Mapping[str, Any], op: OpSpec | None = None) -> list[dict[str, Any]]:
    """The header is the line that names the most parameters. An empty cell leaves the default.

    With `op`, a wrong `dtype`, `check` or `expect` is refused here, where its line is known.
    """
    text = read_text(path).translate(_TO_ASCII)
    names = {_plain(name): name for name in (*ROW_COLUMNS, *defaults)}
    count = MAX_LINES if text.count("\n") > MAX_LINES else sum(1 for _ in _WITH_VALUES.finditer(text))
    if count > MAX_CASES + _HEADER_LINES:
        raise ConfigError(f"{path}: has over {MAX_CASES:,} rows, or {MAX_LINES:,} lines. Split it.")
    candidates = [
        (delimiter, record)
        for delimiter in _DELIMITERS
        for record in itertools.islice(_records(path, text, delimiter), _HEADER_LINES)
        if _header_score(record, names)[0]
    ]
    if not candidates:
        raise ConfigError(f"{path}: no line names a parameter. Add a header row from: {', '.join(defaults)}.")
    delimiter, header = max(candidates, key=lambda each: (*_header_score(each[1], names), -each[1].line))
    if count * sum(map(bool, header.cells)) > MAX_CELLS:
        raise ConfigError(f"{path}: has over {MAX_CELLS:,} cells. Split it.")
    table = _Table(_columns(f"{path}:{header.line}", header.cells, defaults, names), defaults, delimiter)
    rows = []
    for record in _records(path, text, delimiter):
        try:
            if record.line > header.line and record.cells != header.cells and table.is_row(record):
                rows.append(row := table.row(record.cells))
                if op and not row.keys().isdisjoint(("dtype", "check", "expect")):
                    split_row("", row, op, defaults)
        except BadKeyError as error:
            raise ConfigError(f"{path}:{record.line}: {error.key.lstrip('.')}: {error.problem}") from None
        except ValueError as error:
            raise ConfigError(f"{path}:{record.line}: {error}") from None
    if not rows:
        raise ConfigError(f"{path}: has a header but no rows. Add one row per shape.")
    return rows


def _header_score(record: _Record, names: Mapping[str, str]) -> tuple[int, bool, int]:
    """A comment counts only if it is nothing but names, as numpy writes a header."""
    known = [_plain(cell) in names for cell in record.cells if _plain(cell)]
    return 0 if record.is_comment and not all(known) else sum(known), not record.is_comment, len(record.cells)


def _plain(name: str) -> str:
    return re.sub(r"[\s_#-]+", "", name).casefold()


def _records(path: Path, text: str, delimiter: str) -> Iterator[_Record]:
    """Without blank ones and the fences of pasted Markdown."""
    first, taken = 1, list[str]()

    def lines() -> Iterator[str]:
        for line in io.StringIO(text):
            if len(line) > MAX_LINE_LENGTH:
                raise ConfigError(f"{path}:{first}: is over {MAX_LINE_LENGTH:,} characters long. Shorten it.")
            taken.append(line)
            yield line

    try:
        for given in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            cells = [cell.strip() for cell in given]
            if any(cells) and not cells[0].startswith("```"):
                yield _Record(first, "".join(taken).rstrip("\n"), cells)
            first += len(taken)
            taken.clear()
    except csv.Error:  # a cell has grown past the module's limit
        raise ConfigError(f"{path}:{first}: {_OPEN_QUOTE}") from None


def _columns(
    where: str, header: list[str], defaults: Mapping[str, Any], names: Mapping[str, str]
) -> list[str | None]:
    columns: list[str | None] = []
    for cell in [header[0].lstrip("# "), *header[1:]]:
        name = cell if cell in defaults else names.get(_plain(cell))
        if name is None and _plain(cell) in _NOTE_COLUMNS:
            name = _NOTE
        elif cell and name is None:
            problem = unknown_parameter(cell, defaults)
            raise ConfigError(f"{where}: column {shown(cell)} {problem} A column called note is ignored.")
        elif name and name in columns:
            raise ConfigError(f"{where}: column '{name}' appears twice. Remove one.")
        columns.append(name)
    return columns


class _Table:
    """Reads the records below a header. Its methods raise ValueError."""

    def __init__(self, columns: list[str | None], defaults: Mapping[str, Any], delimiter: str) -> None:
        self._columns, self._defaults, self._delimiter = columns, defaults, delimiter
        self._needed = max((index + 1 for index, name in enumerate(columns) if name in defaults), default=0)
        self._labels = {index for index, name in enumerate(columns) if name and name not in defaults}

    def is_row(self, record: _Record) -> bool:
        """False for a comment. Refuses what could be read in two ways."""
        if "\n" in record.text:
            self._check_quotes(record)
        if not record.is_comment or (0 in self._labels and record.text.lstrip().startswith('"#')):
            if self._delimiter == "," and len(record.cells) > 1:
                self._check_commas(record)
            return True
        if 0 in self._labels and re.match(r"#[^\s#]", record.cells[0]) and self._reads(record.cells):
            raise ValueError(
                f"{shown(record.cells[0])} may start a row or a comment. "
                "Put the cell in quotes to run the row, or a space after the # to ignore it."
            )
        return False

    def row(self, cells: list[str]) -> dict[str, Any]:
        if len(cells) < self._needed:
            advice = "Complete the row, or start it with # to ignore it."
            raise ValueError(f"has {len(cells)} of {self._needed} cells. {advice}")
        row: dict[str, Any] = {}
        for index, cell in enumerate(cells):
            name = self._columns[index] if index < len(self._columns) else None
            # An unnamed leading column is a row number, as pandas writes.
            if cell and name is None and any(self._columns[:index]):
                raise ValueError(f"{shown(cell)} stands under no column name. Remove it, or quote its list.")
            try:
                if cell and name and name in self._defaults:
                    row[name] = cell_value(cell, self._defaults[name], self._delimiter)
                elif cell and name and name != _NOTE:
                    put_cell(row, name, cell, lambda text: cell_value(text, 0.0, self._delimiter))
            except ValueError as error:
                raise ValueError(f"column '{name}': {error}") from None
        return row

    def _reads(self, cells: list[str]) -> bool:
        with suppress(ValueError):
            return bool(self.row(cells))
        return False

    def _check_quotes(self, record: _Record) -> None:
        """A note may run over several lines. One that holds whole rows has a stray quote."""
        lines = record.text.replace('"', "").split("\n")
        rows = sum(self._reads([cell.strip() for cell in line.split(self._delimiter)]) for line in lines)
        if rows > (not record.is_comment) or record.text.count('"') % 2:
            raise ValueError(_OPEN_QUOTE)

    def _check_commas(self, record: _Record) -> None:
        """An unquoted 1,024 or 0,5 is two cells, and moves the rest on, so that a number ends up as text."""
        for index, (left, right) in enumerate(itertools.pairwise(record.cells[: len(self._columns)])):
            default, pair = self._defaults.get(self._columns[index] or "", ""), f"{left},{right}"
            is_thousands = isinstance(default, int | float | None) and _THOUSANDS.fullmatch(pair)
            is_one = is_thousands or (isinstance(default, float) and _FRACTION.fullmatch(pair))
            if not is_one or pair not in record.text:
                continue
            later = zip(self._columns[index + 1 :], record.cells[index + 1 :], strict=False)
            notes = [cell for name, cell in later if name == _NOTE and f'"{cell}"' not in record.text]
            is_text = isinstance(self._defaults.get(self._columns[index + 1] or "", ""), str)
            if (
                is_text
                or (is_thousands and right[0] == "0")
                or any(re.match(r"[-+\d.eE]+$", cell) for cell in notes)
            ):
                raise ValueError(
                    f"{shown(pair)} may be one number or two cells. "
                    "Write one number without a comma, or put a space after the comma between two."
                )
