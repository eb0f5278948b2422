"""Reads structs, unions and enums. A member that is not surely a field or surely no field is a flaw."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from runner.impls.headers.prototype import TYPE_WORDS, match_prototype, plain_type
from runner.impls.headers.source import (
    ALIGNED,
    CONDITIONAL,
    PACK_NOT_KNOWN,
    PACKED,
    UNUSUAL,
    Statement,
    split_top_level,
    statements,
)

_MARKS = rf"(?:(?:{PACKED}|{ALIGNED}\d+|{UNUSUAL}|{CONDITIONAL})\b ?)*"
_RECORD = re.compile(
    rf"(?P<typedef>typedef )?(?P<kind>struct|class|union|enum(?: class| struct)?)\b ?(?P<before>{_MARKS})"
    rf"(?P<tag>[\w ]*?) ?(?:: ?(?P<base>[^{{]+?))? ?\{{(?P<rest>.*)"
)
_AFTER_BODY = re.compile(rf" ?(?P<marks>{_MARKS})(?P<declarators>.*)")
_TYPE = rf"(?:(?:(?:{'|'.join(sorted(TYPE_WORDS))})\b ?)+|\w+\b)"
_DECLARATOR = re.compile(
    r"(?P<stars>\**) ?(?P<name>[A-Za-z_]\w*) ?(?P<sizes>(?:\[[^\]]*\] ?)*)(?::(?P<bits>.+))?"
)
_TAKES_NO_ROOM = re.compile(
    r"(?:(?:inline|const|constexpr) )*(?:static|typedef|using|friend|static_assert)\b"
)
_METHOD_WORDS = re.compile(r"\b(?:inline|constexpr|explicit) ")
_LAYOUT_MACRO = re.compile(r"[A-Z_]*(?:PACK(?:ED)?|ALIGN(?:ED)?\d*)(?:_[A-Z\d_]*)?|_+packed_*")


@dataclass(frozen=True)
class Field:
    type: str
    name: str
    sizes: tuple[str, ...] = ()  # of an array, as expressions
    bits: str | None = None


@dataclass
class Record:
    kind: str  # struct, union or enum
    names: list[str]
    body: str
    base: str | None = None  # an enum's underlying type
    pack: int | None = None
    alignment: int = 1  # what an attribute asks for
    fields: list[Field] = field(default_factory=list)
    inner: list[Record | Statement] = field(default_factory=list)  # the types and constants declared with it
    flaw: str | None = None  # why its layout cannot be told


def match_record(statement: Statement) -> Record | None:
    found = _read(statement, anonymous="")
    if found is None:
        return None
    record, variables = found
    if variables:
        record.flaw = record.flaw or f"'{variables}' after it may be a macro that changes its layout"
    return record


def _read(statement: Statement, anonymous: str) -> tuple[Record, str] | None:
    """The record, and the variables or fields that are declared with it."""
    head = _RECORD.fullmatch(statement.text)
    body, after = _split_body(head["rest"]) if head else ("", "")
    tail = _AFTER_BODY.fullmatch(after)
    if head is None or tail is None:
        return None
    kind = head["kind"].partition(" ")[0].replace("class", "struct")
    aliases = split_top_level(tail["declarators"]) if head["typedef"] else []
    words = [word for each in (*aliases, head["tag"]) if "*" not in each for word in re.findall(r"\w+", each)]
    record = Record(kind, list(dict.fromkeys(words)) or [anonymous], body, head["base"], statement.pack)
    if head["kind"].startswith("enum "):
        record.base = head["base"] or "int"
    record.inner += [Statement(f"typedef {record.names[0]} {each}") for each in aliases if "*" in each]
    try:
        _check_names(head["tag"], aliases)
        _apply_marks(record, head["before"] + " " + tail["marks"])
        if kind != "enum":
            _read_members(record, statement.pack)
    except ValueError as error:
        record.flaw = str(error)
    return record, "" if head["typedef"] else tail["declarators"]


def _split_body(text: str) -> tuple[str, str]:
    """At the brace that closes the one before the text."""
    depth = 1
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()], text[brace.end() :]
    return UNUSUAL, ""


def _check_names(tag: str, aliases: list[str]) -> None:
    for name in (tag, *aliases):
        if not re.fullmatch(r"[* ]*\w*", name) or _LAYOUT_MACRO.fullmatch(name):
            shown = re.sub(rf"{PACKED}|{ALIGNED}\d+|{UNUSUAL}", "__attribute__", name)
            raise ValueError(f"'{shown}' holds a macro or an attribute that may change its layout")


def _apply_marks(record: Record, marks: str) -> None:
    if CONDITIONAL in marks or CONDITIONAL in record.body:
        raise ValueError("it depends on an #if")
    if UNUSUAL in marks or (record.kind == "enum" and (marks.strip() or UNUSUAL in record.body)):
        raise ValueError("an attribute changes its layout")
    if PACKED in marks:
        record.pack = 1
    if record.pack == PACK_NOT_KNOWN and record.kind != "enum":
        raise ValueError("its packing depends on a macro or an #if")
    record.alignment = max(map(int, re.findall(rf"{ALIGNED}(\d+)", marks)), default=1)


def _read_members(record: Record, pack: int | None) -> None:
    if record.base:
        raise ValueError("it has a base class")
    for index, each in enumerate(statements(record.body)):
        member = Statement(each.text, pack)
        if nested := _read(member, anonymous=f"{record.names[0]}_member_{index}"):
            _add_nested(record, member.text, *nested)
        elif re.search(rf"{PACKED}|{ALIGNED}|{UNUSUAL}", member.text):
            raise ValueError("an attribute or a pragma changes the layout of a member")
        elif _TAKES_NO_ROOM.match(member.text) and not re.search(r"\}\s*\w", member.text):
            record.inner.append(member)
        elif member.text and not _is_method(member.text, record.names):
            record.fields += _fields(member.text)
    if not record.fields:
        raise ValueError("it has no fields")


def _add_nested(record: Record, text: str, nested: Record, declarators: str) -> None:
    record.inner.append(nested)
    if declarators:
        record.fields += _fields(f"{nested.names[0]} {declarators}")
    elif len(nested.names) > 1 and not text.startswith("typedef"):  # such as `enum Kind kind{A}`
        raise ValueError(f"the member '{text}' is not a plain C field")
    elif nested.kind != "enum" and nested.names[0].startswith(f"{record.names[0]}_member_"):
        raise ValueError(f"it has an anonymous {text.split()[0]}")


def _is_method(text: str, own_names: list[str]) -> bool:
    """Raises ValueError for a method that changes how the struct is laid out or passed."""
    text = re.sub(r" ?= ?default$", "", _METHOD_WORDS.sub("", text))
    own = "|".join(own_names)
    if re.search(rf"\bvirtual\b|^~|^(?:{own}) ?\( ?(?:const )?(?:{own})\b", text):
        raise ValueError("it has a virtual function, a destructor or a copy constructor")
    if "{" in text:  # a field's initialiser, or a body whose end was not found
        return False
    if re.match(rf"(?:{own}) ?\((?! ?\*)", text) or re.match(
        rf"(?:{_TYPE}[ *]*)?operator\b", plain_type(text)
    ):
        return True
    prototype = match_prototype(text)
    starts_plainly = re.match(rf"{_TYPE}[ *]*\w+ ?\(", plain_type(text))
    return prototype is not None and starts_plainly is not None


def _fields(text: str) -> list[Field]:
    parts = [_without_initialiser(part) for part in split_top_level(text)]
    first = re.fullmatch(rf"({_TYPE}) ?(.*)", parts[0])
    declarators = [_DECLARATOR.fullmatch(each) for each in (first[2] if first else "", *parts[1:])]
    if first is None or not all(declarators) or "&" in text.partition("=")[0]:
        raise ValueError(f"the member '{text}' is not a plain C field")
    return [
        Field(
            first[1].strip() + each["stars"],
            each["name"],
            tuple(re.findall(r"\[([^\]]*)\]", each["sizes"])),
            each["bits"],
        )
        for each in declarators
        if each
    ]


def _without_initialiser(text: str) -> str:
    """Array sizes stay as they are, since a star in them is a product."""
    declared = re.sub(r" ?\{.*\}$", "", split_top_level(text, "=")[0])
    head, bracket, sizes = declared.partition("[")
    return plain_type(head) + bracket + sizes
