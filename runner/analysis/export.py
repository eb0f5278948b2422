"""Results as Markdown, CSV and JUnit XML. In each, text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from runner.analysis.columns import Column
from runner.analysis.display import case_label, printable, value_text, verdict_text
from runner.analysis.facts import backend_lines
from runner.analysis.records import Record, group_by, param_columns

# Markup, and what makes a link or a mention of plain text. An underscore inside a word is inert.
_MARKDOWN_ACTIVE = re.compile(r"[\\`*\[\]|~$@]|(?<!\w)_|_(?!\w)|_(?=_)|(?<=_)_|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA_STARTS = ("=", "+", "-", "@")
_JUNIT_PROPERTIES = ("time_us", "gbps", "tflops", "speedup", "max_abs_err", "warnings")


def to_markdown(facts: Sequence[tuple[str, str]], columns: Sequence[Column]) -> str:
    rows = [
        [_markdown_text(column.title) for column in columns],
        ["---:" if column.numeric else "---" for column in columns],
        *zip(*(map(_markdown_text, column.cells) for column in columns), strict=True),
    ]
    lines = [f"- {key}: {_markdown_text(text)}" for key, text in facts]
    return "\n".join([*lines, "", *(f"| {' | '.join(row)} |" for row in rows)]) + "\n"


def to_csv(records: Sequence[Record], columns: Sequence[str]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_csv_value, columns))
    writer.writerows([_csv_value(record[name]) for name in columns] for record in records)
    return buffer.getvalue()


def to_junit(records: Sequence[Record], variants: Sequence[str]) -> str:
    """One suite for each op. A name holds all the parameters, so it stays the same when a sweep grows."""
    root = ElementTree.Element("testsuites", _junit_counts(records))
    for (op,), rows in group_by(records, ["op"]).items():
        suite = ElementTree.SubElement(root, "testsuite", {"name": value_text(op), **_junit_counts(rows)})
        _add_properties(suite, [("backend", line) for line in backend_lines(rows)])
        labels = ["name", "dtype", *param_columns(rows), *variants]
        for record in rows:
            _add_testcase(suite, record, case_label(record, labels))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _markdown_text(text: str) -> str:
    return _MARKDOWN_ACTIVE.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _csv_value(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = printable(value) if isinstance(value, str) else value_text(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text


def _junit_outcome(record: Record) -> str | None:
    if not record["accepted"]:
        return "failure" if record["status"] == "fail" or record["expect"] else "error"
    return None if record["status"] in ("pass", "unchecked") else "skipped"


def _junit_counts(records: Sequence[Record]) -> dict[str, str]:
    outcomes = list(map(_junit_outcome, records))
    counts = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(records))} | {key: str(outcomes.count(each)) for key, each in counts.items()}


def _add_testcase(suite: ElementTree.Element, record: Record, name: str) -> None:
    classname = value_text(f"{record['op']}.{record['impl']}")
    seconds = f"{(record['time_us'] or 0) / 1e6:.9f}"
    case = ElementTree.SubElement(suite, "testcase", classname=classname, name=name, time=seconds)
    known = [key for key in ("status", *_JUNIT_PROPERTIES) if record[key] not in (None, ())]
    _add_properties(case, [(key, value_text(record[key])) for key in known])
    if outcome := _junit_outcome(record):
        message = printable(record["message"] or "")
        headline = ": ".join([verdict_text(record), *message.splitlines()[:1]])
        element = ElementTree.SubElement(case, outcome, type=value_text(record["status"]), message=headline)
        element.text = "\n\n".join(filter(None, [message, printable(record["repro"] or "")]))


def _add_properties(parent: ElementTree.Element, properties: Sequence[tuple[str, str]]) -> None:
    element = ElementTree.SubElement(parent, "properties")
    for name, value in properties:
        ElementTree.SubElement(element, "property", name=name, value=value)
