"""Tables for a terminal that never cut a cell short.

rich's own Table shortens cells to fit, and takes seconds over the thousands of rows that a sweep can have.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from runner.analysis.columns import LAST_RESORT, Column

STYLES = {
    **dict.fromkeys(("pass", "faster"), "green"),
    **dict.fromkeys(("fail", "error", "crash", "timeout", "slower"), "bold red"),
    **dict.fromkeys(("unsupported", "unchecked", "inconclusive"), "yellow"),
    "skipped": "dim",
}
_GAP = 2
_LABEL_WIDTH = 11
_MIN_CASE_WIDTH = 16  # any narrower, and a wrapped label is harder to read than a long line


def print_table(columns: Sequence[Column], console: Console) -> None:
    """Fits the width by shortening lists, leaving out dispensable columns, and then wrapping labels."""
    too_wide = _total_width(columns, _GAP) > console.width
    shortened = [column.title for column in columns if too_wide and column.short_cells]
    if shortened:
        columns = [replace(column, cells=column.short_cells or column.cells) for column in columns]
    columns = _fit(list(columns), console.width)
    widths = [_width(column) for column in columns]
    gap = " " * (_GAP if _total_width(columns, _GAP) <= console.width else 1)
    segments = _row(columns, widths, [column.title for column in columns], gap, heading=True)
    segments += [Segment("-" * _total_width(columns, len(gap)), Style(dim=True)), Segment.line()]
    for cells in zip(*(column.cells for column in columns), strict=True):
        segments += _row(columns, widths, cells, gap)
    console.print(Segments(segments), crop=False, end="")
    if shortened:
        note = f"Long lists are shortened. In full: python -m runner show --columns {','.join(shortened)}"
        print_unwrapped(console, note, "dim")


def print_wrapped(console: Console, text: str, style: str = "", indent: int = 0, hanging: int = 0) -> None:
    """Wraps at spaces only, so that paths and numbers stay whole."""
    for line in text.splitlines():
        lines = _wrap(line, max(_MIN_CASE_WIDTH, console.width - indent), " " * hanging)
        print_unwrapped(console, textwrap.indent(lines, " " * indent), style)


def print_labelled(console: Console, label: str, text: str) -> None:
    with console.capture() as wrapped:
        print_wrapped(console, text, indent=_LABEL_WIDTH)
    console.out(label.ljust(_LABEL_WIDTH) + wrapped.get()[_LABEL_WIDTH:].rstrip("\n"))


def print_unwrapped(console: Console, text: str, style: str = "") -> None:
    console.print(Text(text, style), soft_wrap=True)


def _fit(columns: list[Column], width: int) -> list[Column]:
    while True:
        spare = max(columns, key=lambda column: column.dispensable)
        for layout in (columns, [_stack_title(column) for column in columns]):
            if _total_width(layout, _GAP if spare.dispensable > LAST_RESORT else 1) <= width:
                return layout
        if not spare.dispensable:
            break
        columns.remove(spare)
    labels = [column for column in layout if column.is_label]
    others = [column for column in layout if not column.is_label]
    if len(labels) < 2:
        return layout
    return [_fold(labels, max(_MIN_CASE_WIDTH, width - _total_width(others, 1) - 1)), *others]


def _stack_title(column: Column) -> Column:
    return replace(column, title="\n".join(column.title.rsplit(" ", 1)))


def _fold(labels: Sequence[Column], width: int) -> Column:
    """One column of `name=value` words in place of one column for each name."""
    prefixes = ["" if column.name in ("op", "impl", "dtype") else f"{column.title}=" for column in labels]
    cells = [
        _wrap(
            " ".join(prefix + cell for prefix, cell in zip(prefixes, row, strict=True) if cell), width, "  "
        )
        for row in zip(*(column.cells for column in labels), strict=True)
    ]
    return Column("case", "case", cells)


def _wrap(text: str, width: int, hanging: str) -> str:
    lines = textwrap.wrap(
        text, width, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines)


def _width(column: Column) -> int:
    return max(cell_len(line) for cell in {column.title, *column.cells} for line in cell.split("\n"))


def _total_width(columns: Sequence[Column], gap: int) -> int:
    return sum(map(_width, columns)) + gap * (len(columns) - 1)


def _row(
    columns: Sequence[Column], widths: Sequence[int], cells: Sequence[str], gap: str, heading: bool = False
) -> list[Segment]:
    stacks = [cell.split("\n") for cell in cells]
    segments = []
    for level in range(max(map(len, stacks))):
        pending = ""  # blanks are written only where text follows them
        for column, width, stack in zip(columns, widths, stacks, strict=True):
            text = stack[level] if level < len(stack) else ""
            padding = " " * (width - cell_len(text))
            before, after = (padding, "") if column.numeric else ("", padding)
            if text:
                style = "bold" if heading else None if column.is_label else STYLES.get(stack[0])
                segments.append(Segment(pending + before + text, Style.parse(style) if style else None))
                pending = after + gap
            else:
                pending += padding + gap
        segments.append(Segment.line())
    return segments
