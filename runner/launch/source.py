"""Cuts C and C++ text, as people paste it or ship it in headers, into plain top-level declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

CONDITIONAL = "__conditional__"  # marks a declaration with #if inside it
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|__declspec|alignas|_Alignas|noexcept|throw)\s*\(")
_QUALIFIERS = re.compile(
    r"\[\[.*?\]\]|\b(?:const|volatile|static|inline|extern|noexcept|register|restrict|__restrict|__restrict__"
    r"|__gm__|__aicore__|__host__|__cdecl|__BEGIN_DECLS|__END_DECLS)\b|\bpublic\s*:"
)
_OPENS_SCOPE = re.compile(r'\s*(?:extern\s*""|(?:inline\s+)?namespace\b[\w\s:]*)\s*')
_DEFINE = re.compile(r"#\s*define\s+(\w+)[ \t]+(\S.*)")
_PACK = re.compile(r"#\s*pragma\s+pack\s*\((.*)\)")


@dataclass(frozen=True)
class Statement:
    text: str  # on one line, without qualifiers, namespaces, attributes and the closing semicolon
    pack: int | None = None  # the largest alignment of a struct's fields, if the source limits it
    aligned: bool = False  # whether the source raises an alignment


def split_top_level(text: str, separator: str = ",") -> list[str]:
    parts, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "([{<") - (character in ")]}>")
        if character == separator and depth == 0:
            parts.append(text[start:index].strip())
            start = index + 1
    return [*parts, text[start:].strip()]


def strip_comments(text: str) -> str:
    """Also empties string literals, whose content could pass for code."""
    text = text.replace("\\\n", " ")
    return _COMMENT_OR_STRING.sub(lambda match: '""' if match[0][0] == '"' else " ", text)


def statements(source: str) -> Iterator[Statement]:
    """Object-like macros come out as `#define NAME value`. Both arms of an #if come out."""
    packs: list[int | None] = [None]
    text, depth = "", 0
    for token in re.split(r"(^[ \t]*#.*$|[{};])", strip_comments(source), flags=re.MULTILINE):
        if token.lstrip().startswith("#"):
            directive = token.strip()
            if define := _DEFINE.match(directive):
                yield Statement(f"#define {define[1]} {define[2].strip()}")
            elif pack := _PACK.match(directive):
                _apply_pack(packs, pack[1])
            elif depth and re.match(r"#\s*if", directive):
                text += f" {CONDITIONAL} "
        elif depth == 0 and (token == "}" or (token == "{" and _OPENS_SCOPE.fullmatch(text))):
            text = ""
        else:
            depth += (token == "{") - (token == "}")
            text += token
            is_body = token == "}" and re.search(
                r"\)\s*(?:const|noexcept|\s)*$", _bare(text.partition("{")[0])
            )
            if depth == 0 and (token == ";" or is_body):
                yield _statement(text.partition("{")[0] if is_body else text[:-1], packs[-1])
                text = ""
    if text.strip():
        yield _statement(text, packs[-1])


def _apply_pack(packs: list[int | None], arguments: str) -> None:
    if "push" in arguments:
        packs.append(packs[-1])
    if "pop" in arguments:
        del packs[max(len(packs) - 1, 1) :]
    elif size := re.search(r"\b\d+", arguments):
        packs[-1] = int(size[0])
    elif "push" not in arguments:
        packs[-1] = None


def _bare(text: str) -> str:
    """Without attributes and their nested brackets."""
    while match := _ATTRIBUTE.search(text):
        end, depth = match.end(), 1
        while depth and end < len(text):
            depth += (text[end] == "(") - (text[end] == ")")
            end += 1
        text = f"{text[: match.start()]} {text[end:]}"
    return text


def _statement(text: str, pack: int | None) -> Statement:
    packed = re.search(r"__attribute__\s*\(\([^;{]*packed", text)
    aligned = re.search(r"\b(?:alignas|_Alignas|_*aligned_*)\s*\(", text)
    plain = _QUALIFIERS.sub(" ", _bare(text)).replace('""', " ")
    plain = re.sub(r"(?:\b\w+)?::", "", plain)
    return Statement(" ".join(plain.split()), 1 if packed else pack, bool(aligned))
