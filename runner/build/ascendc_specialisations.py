"""Bisheng takes `template <>` inside a class, and GCC does not. This says the same in C++ that both take.

A struct's specialisation becomes a partial one, and a function's an overload for those arguments.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from runner.build.ascendc_tokens import Token, partner, split_list


@dataclass(frozen=True)
class _Template:
    """A member's declaration. The numbers are indices of words."""

    opening: int  # of `template <`
    closing: int
    name: str
    arguments: int | None  # the `<` after the name


def rewrite_specialisations(tokens: Sequence[Token], words: Sequence[str]) -> None:
    scopes: list[list[int] | None] = [None]  # where each template begins; None outside a class
    start = 0
    for at, word in enumerate(words):
        if word == "{":
            scopes.append(None if "namespace" in words[start:at] or words[at - 1][0] == '"' else [])
        elif word == "}" and len(scopes) > 1:
            scopes.pop()
        elif word == "template" and at == _after_access(words, start) and (members := scopes[-1]) is not None:
            if words[at + 1 : at + 3] != ["<", ">"]:
                members.append(at + 1)
                continue
            with suppress(IndexError, KeyError, ValueError, StopIteration):  # the compiler will have its say
                _rewrite(tokens, words, _template(words, at + 1), members)
        if word in ("{", "}", ";"):
            start = at + 1


def _after_access(words: Sequence[str], start: int) -> int:
    return start + 2 * (words[start] in ("public", "protected", "private"))


def _template(words: Sequence[str], opening: int) -> _Template:
    at = closing = partner(words, opening)
    name, arguments = "", None
    while words[at := at + 1] not in ("(", "{", ":", ";", "="):
        if words[at] in ("__attribute__", "decltype", "alignas"):
            at = partner(words, at + 1)
        elif words[at] == "<":
            arguments, at = at, partner(words, at)
        elif words[at] == "operator" and words[at + 1] in ("(", "["):
            name, arguments, at = "operator" + words[at + 1], None, at + 2
        else:
            name, arguments = words[at], None
    return _Template(opening, closing, name, arguments)


def _rewrite(tokens: Sequence[Token], words: Sequence[str], special: _Template, members: list[int]) -> None:
    if special.arguments is None:
        for token in tokens[special.opening - 1 : special.closing + 1]:
            token.remove()
        return
    namesakes = (each for each in (_template(words, at) for at in members) if each.name == special.name)
    primary, end = next(namesakes), partner(words, special.arguments)
    if words[special.closing + 1] in ("struct", "class"):
        tokens[primary.closing].new = ", class = void>"
        tokens[special.closing].wrap(before="class ascendc_any")
        tokens[end].wrap(before=", ascendc_any")
        return

    parameters = [words[part.start : part.stop] for part in split_list(words, primary.opening)]
    given = [" ".join(words[part.start : part.stop]) for part in split_list(words, special.arguments)]
    heads = [each[: each.index("=")] if "=" in each else each for each in parameters]
    if any(len(head) < 2 for head in heads):
        raise ValueError("a parameter without a name")
    matches = " && ".join(
        f"::std::is_same_v<{head[-1]}, {value}>" if head[0] in ("class", "typename") and len(head) == 2
        else f"{head[-1]} == ({value})"
        for head, value in zip(heads, given, strict=False)
    )  # fmt: skip
    tokens[primary.closing].wrap(before=f", ::std::enable_if_t<!({matches}), int> = 0")
    defaults = [
        f" = {given[at]}" if at < len(given) and "=" not in each else "" for at, each in enumerate(parameters)
    ]
    head = ", ".join(" ".join(each) + default for each, default in zip(parameters, defaults, strict=True))
    tokens[special.closing].wrap(before=f"{head}, ::std::enable_if_t<({matches}), int> = 0")
    for token in tokens[special.arguments : end + 1]:
        token.remove()
