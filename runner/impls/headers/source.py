"""Cuts preprocessed C and C++ into plain top-level declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runner.impls.headers.preprocess import UNDECIDED

# Words left in a declaration in place of what changes its meaning.
CONDITIONAL = "__undecided__"  # an #if that the build decides
PACKED = "__is_packed__"
ALIGNED = "__is_aligned_"  # followed by the bytes
UNUSUAL = "__is_unusual__"  # any other attribute that changes a layout or a call
PACK_NOT_KNOWN = 0

_ATTRIBUTE = re.compile(r"\b(?:__attribute__|__declspec|alignas|_Alignas|noexcept|throw|_Pragma)\s*\(|\[\[")
_CHANGES_LAYOUT = re.compile(
    r"(?<![a-z])(?:packed|align|Alignas|vector_size|vector_type|mode\b|mode__|ms_struct|ms_abi|regparm"
    r"|storage_order|transparent_union|no_unique_address)"
)
_ALIGNMENT = re.compile(r"(?:alignas|_Alignas|__attribute__\(\(_*aligned_*)\((\d+)\)+")
_QUALIFIERS = re.compile(
    r"\b(?:volatile|mutable|extern|noexcept|register|restrict|__restrict|__restrict__|__extension__|final"
    r'|__gm__|__aicore__|__host__|__cdecl|__BEGIN_DECLS|__END_DECLS)\b|""'
    r"|\b(?:public|private|protected)\s*:(?!:)"
)
_OPENS_SCOPE = re.compile(r'(?:extern\s*""|\bnamespace\b[\w\s:]*)\s*$')
_FUNCTION_HEAD = re.compile(r"\)\s*(?:const|noexcept|override|\s)*(?:->[\w\s:*&]+)?$")
_TOKEN = re.compile(r"(^#.*$|[{};])", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    text: str  # on one line, without namespaces, attributes, a function's body and the closing semicolon
    pack: int | None = None  # the limit that `#pragma pack` sets on the alignment of fields


def split_top_level(text: str, separator: str = ",", angles: bool = True) -> list[str]:
    """Splits outside brackets. `<` is one if it has a partner."""
    parts, start = [], 0
    brackets: list[str] = []
    for index, character in enumerate(text):
        if character in "([{" or (character == "<" and angles):
            brackets.append(character)
        elif brackets and character == {"(": ")", "[": "]", "{": "}", "<": ">"}[brackets[-1]]:
            brackets.pop()
        elif character == separator and not brackets:
            parts.append(text[start:index].strip())
            start = index + 1
    if angles and (brackets or "<<" in text):
        return split_top_level(text, separator, angles=False)
    return [*parts, text[start:].strip()]


def statements(preprocessed: str) -> Iterator[Statement]:
    """Both arms of an undecided #if come out."""
    packs: list[int | None] = [None]
    text, head, depth = "", "", 0
    for token in _TOKEN.split(preprocessed):
        if token == UNDECIDED:
            text += f" {CONDITIONAL} " if _plain(text) else ""
        elif token.startswith("#"):
            _apply_pack(packs, token)
            text += f" {UNUSUAL} " if depth else ""
        elif depth == 0 and (token == "}" or (token == "{" and _OPENS_SCOPE.search(_bare(text)))):
            text = ""
        else:
            head = text if depth == 0 else head  # all before the semicolon or the outermost brace
            depth += (token == "{") - (token == "}")
            text += token
            if depth == 0 and (token == ";" or (token == "}" and _FUNCTION_HEAD.search(_bare(head)))):
                yield Statement(_plain(head), packs[-1])
                text = ""
    if text.strip():
        yield Statement(_plain(text), packs[-1])


def _apply_pack(packs: list[int | None], pragma: str) -> None:
    arguments = re.sub(r"\s|^#pragma pack", "", pragma)
    match = re.fullmatch(r"\((push|pop)?(?:,?(1|2|4|8|16))?\)", arguments)
    if match is None or (match[1] == "pop" and match[2]):
        packs[:] = [PACK_NOT_KNOWN] * len(packs)
    elif match[1] == "pop":
        del packs[max(len(packs) - 1, 1) :]
    elif match[1] == "push":
        packs.append(int(match[2]) if match[2] else packs[-1])
    else:
        packs[-1] = int(match[2]) if match[2] else None


def _bare(text: str) -> str:
    """Without attributes, but for the marks of those that matter."""
    while match := _ATTRIBUTE.search(text):
        end, depth = match.end(), 2 if match[0] == "[[" else 1
        while depth and end < len(text):
            depth += (text[end] in "([") - (text[end] in ")]")
            end += 1
        mark = _mark("".join(text[match.start() : end].split()))
        text = f"{text[: match.start()]} {mark} {text[end:]}"
    return text


def _mark(attribute: str) -> str:
    if re.fullmatch(r"__attribute__\(\(_*packed_*\)\)", attribute):
        return PACKED
    if alignment := _ALIGNMENT.fullmatch(attribute):
        return ALIGNED + alignment[1]
    return UNUSUAL if _CHANGES_LAYOUT.search(attribute) else ""


def _plain(text: str) -> str:
    unqualified = re.sub(r"(?:\b\w+)?::", "", _QUALIFIERS.sub(" ", _bare(text)))
    return " ".join(unqualified.split())
