"""Rewrites what only bisheng understands as C++: launches, entries and their qualifiers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runner.build.ascendc_specialisations import rewrite_specialisations
from runner.build.ascendc_tokens import Expanded, Token, end_of_body, partner, place_of, split_list

_WORKSPACE = "__kfc_workspace__"
_WORKSPACE_FROM_END = re.compile(r"constexpr int kWorkspaceFromEnd = (\d)")
_TYPE_WORDS = re.compile(r"const|volatile|__restrict\w*|(?:un)?signed|char|short|int|long|bool|float|double")
_PARAMETER = re.compile(r"\s*([\w\s:]*?[\w*][\s*]*?(?:\*[\w\s*]*?)?)\s*\b(\w+)\s*")
_NUMBER_TYPE = re.compile(
    r"(?:(?:const|(?:un)?signed|char|short|int|long|bool|float|double|size_t|u?int\d+_t)\s*)+"
)
# As in `inline [host, aicore] int f()`.
_ADDRESSED_TO = re.compile(r"(?:\[ host ,|(?:inline|\)) \[) aicore \]$")
_BEFORE_STATEMENT = (";", "{", "}", ")", ":", "else", "do")

_WORDS_OF_950 = re.compile(r"MicroAPI|RegTensor|MaskReg|Simt|asc_vf_call|__VEC_SCOPE__|__sim[dt]_\w+__")
FOR_950 = (
    "{} is for the Ascend 950's register or SIMT programming. The model imitates the 910B, which has neither."
)


# From a kernel's parameters and arguments, what goes before its body and after it.
_Pairing = Callable[[list[str], list[str]], tuple[str, str]]


class Refusal(Exception):
    """Source that is not for the model. The text reads as a compiler's error does."""


def rewrite(source: Expanded, opening: str, pair: _Pairing | None = None) -> str:
    """Turns preprocessed AscendC into C++, and keeps every token on its line."""
    expanded, tokens, words = source.text, source.tokens, source.words
    entries = []
    print_start = len(expanded.partition("print_in_kernel")[0])  # a printf before our header is the host's
    for at, token in enumerate(tokens):
        if _WORDS_OF_950.fullmatch(token.text) or words[at : at + 3] == ["AscendC", "::", "Reg"]:
            name = "AscendC::Reg" if token.text == "AscendC" else token.text
            raise Refusal(f"{place_of(expanded, token.start)}: error: {FOR_950.format(name)}")
        try:
            if token.text == "<<<" and words[at - 1] != "operator":
                _rewrite_launch(tokens, words, at)
            elif token.text == "__global__":
                entries += _rewrite_entry(source, at, opening, pair)
            elif pair is be_twin and token.text in ("destructor", "__destructor__") and words[at + 1] in ")]":
                token.new = "unused" if words[at - 2 : at] in (["(", "("], ["gnu", "::"]) else None
            elif token.text in ("__vector__", "__cube__", _WORKSPACE):
                token.remove()
            elif token.text == "aicore" and _ADDRESSED_TO.search(" ".join(words[max(at - 4, 0) : at + 2])):
                for each in tokens[at - (1 if words[at - 1] == "[" else 3) : at + 2]:
                    each.remove()
            elif (
                token.start > print_start
                and words[at : at + 2] == ["printf", "("]
                and words[at - 1] in _BEFORE_STATEMENT
            ):
                token.new = "::ascendc::print"
            elif token.text == ";" and words[at - 2] == "%" and words[at - 1].isidentifier():
                tokens[at - 1].wrap("::ascendc::divisor(", ")")
        except (IndexError, ValueError):
            raise Refusal(
                f"{place_of(expanded, token.start)}: error: cannot read what stands round {token.text}. "
                "A kernel is `__global__ void name(...) {...}`, "
                "and a launch is `name<<<blocks, nullptr, stream>>>(...)`."
            ) from None
    rewrite_specialisations(tokens, words)
    _drop_duplicates(tokens, words)

    pieces, done = [], 0
    for token in tokens:
        if token.new is not None:
            pieces += [expanded[done : token.start], token.new]
            done = token.start + len(token.text)
    uses = Counter(name for name, _ in entries)
    stubs = [launch_stub(name, parameters) for name, parameters in entries if uses[name] == 1]
    ending = [f"__attribute__((weak)) {stub.definition}\n" for stub in stubs if stub]
    return "".join([*pieces, expanded[done:], '\n# 1 "<launch stubs>" 3\nextern "C" {\n', *ending, "}\n"])


@dataclass(frozen=True)
class Stub:
    head: str
    definition: str


def _rewrite_launch(tokens: Sequence[Token], words: Sequence[str], at: int) -> None:
    """`k<T><<<grid>>>` becomes a launcher of a generic lambda, so that templates still deduce."""
    first = at - 1
    if words[first] in ">)":
        first = partner(words, first) - (words[first] == ">")
    name = words[first] if words[first] != "(" else "the kernel"
    while words[first - 1] == "::":
        is_scoped = words[first - 2].isidentifier() and words[first - 2] not in ("else", "do", "return")
        first -= 2 if is_scoped else 1
    last = at + 1
    while words[last : last + 4] != [">", ">", ">", "("]:
        if words[last] == ";":
            raise ValueError(words[last])
        last += 1
    tokens[first].wrap(before="::ascendc::launcher([=](auto... ascendc_arguments) { ")
    tokens[at].new = f'(ascendc_arguments...); }}, ::ascendc::Grid(::ascendc::Call("{name}"), '
    tokens[last].new, tokens[last + 1].new, tokens[last + 2].new = ")", ")", ""


def _rewrite_entry(source: Expanded, at: int, unmarked: str, pair: _Pairing | None) -> list[tuple[str, str]]:
    """Removes a kernel's qualifiers. Returns its name and parameters, if a stub can launch it."""
    tokens, words = source.tokens, source.words
    first = at
    while first > 0 and words[first - 1] not in (";", "{", "}"):
        first -= 1
    end = next(index for index in range(at, len(words) + 1) if words[index] in ("{", ";"))
    head = words[first:end]
    tokens[at].new = ""
    opening = ""
    for index in range(first, end):
        if words[index] in ("__cube__", "__vector__"):
            opening = f"::ascendc::mix<{'1, 0' if words[index] == '__cube__' else '0, 1'}, true>();"
        elif words[index] == "__mix__":
            close = partner(words, index + 1)
            opening = f"::ascendc::mix<{' '.join(words[index + 2 : close])}>();"
            for token in tokens[index : close + 1]:
                token.new = ""

    # With C++ linkage, a kernel named `sin` or `div` overloads the C library's function.
    is_plain = not {"template", "static", "extern"} & set(head)
    if '"C"' in head:
        tokens[first + head.index('"C"')].new = '"C++"'
    elif is_plain:
        tokens[first].wrap(before='extern "C++" ')
    if words[end] == ";":
        return []
    if unmarked and not opening and "kCubesOfType" not in words[end : end_of_body(words, end)]:
        opening = unmarked
    from_end = _WORKSPACE_FROM_END.search(source.text)
    has_workspace = _WORKSPACE in head or from_end
    declarations, arguments = _parameters(tokens, words, end) if pair or has_workspace else ([], [])
    if has_workspace:
        opening += _take_workspace(from_end, declarations, arguments)
    if pair:
        before, after = pair([each.replace(_WORKSPACE, "") for each in declarations], arguments)
        opening = before + opening
        tokens[end_of_body(words, end)].wrap(before=after)
    tokens[end].wrap(after=opening)
    if not (is_plain or '"C"' in head) or words[end - 1] != ")" or _is_in_namespace(words, first):
        return []
    parenthesis = partner(words, end - 1)
    return [(words[parenthesis - 1], " ".join(words[parenthesis + 1 : end - 1]))]


def _take_workspace(from_end: re.Match[str] | None, declarations: list[str], arguments: list[str]) -> str:
    names = [name for name, each in zip(arguments, declarations, strict=True) if _WORKSPACE in each]
    if not names and from_end:
        names = arguments[-int(from_end[1]) :]
    return f"::ascendc::take_workspace({names[0]});" if names else ""


def _drop_duplicates(tokens: Sequence[Token], words: Sequence[str]) -> None:
    """Bisheng lets a function be defined for the host and again as __aicore__. Of equal ones, one stays."""
    namespaces: list[str] = []
    seen: set[tuple[str, ...]] = set()
    start = opening = depth = 0
    for at, word in enumerate(words):
        if word == "{" and depth == 0 and "namespace" in words[start:at]:
            namespaces.append(" ".join(words[start:at]))
        elif word == "{":
            opening, depth = opening if depth else at, depth + 1
        elif word == "}" and depth == 0:
            del namespaces[-1:]
        elif word == "}":
            depth -= 1
            if depth == 0 and words[opening - 1] == ")":
                definition = (*namespaces, *words[start:at])
                for token in tokens[start : at + 1] if definition in seen else ():
                    token.new = ""
                seen.add(definition)
        if depth == 0 and word in ("{", "}", ";"):
            start = at + 1


def _parameters(tokens: Sequence[Token], words: Sequence[str], body: int) -> tuple[list[str], list[str]]:
    """The declarations of a kernel's parameters, and the arguments that pass them on. Names the unnamed."""
    close = body - 1 - (words[body - 1] == "noexcept")
    declarations: list[str] = []
    arguments: list[str] = []
    for item in split_list(words, partner(words, close)):
        last = next((index for index in item if words[index] == "="), item.stop)
        parameter = list(words[item.start : last])
        if parameter not in ([], ["void"]):
            *kind, name = parameter[: parameter.index("[")] if "[" in parameter else parameter
            has_type = any(word not in ("const", "volatile", "struct", "typename") for word in kind)
            if not (
                has_type and name.isidentifier() and kind[-1] != "::" and not _TYPE_WORDS.fullmatch(name)
            ):
                name = f"ascendc_parameter_{len(arguments)}"
                tokens[last - 1].wrap(after=f" {name}")
                parameter.append(name)
            declaration = " ".join(parameter).replace(". . .", "...").replace("& &", "&&")
            declarations.append(declaration)
            arguments.append(f"{name}..." if "..." in declaration else name)
    return declarations, arguments


def enter_twin(_: list[str], arguments: list[str]) -> tuple[str, str]:
    kinds = ", ".join(re.sub(r"\w+", r"decltype(\g<0>)", argument) for argument in arguments)
    twin = f"::ascendc::Twins<ascendc_twin>::template find<{kinds}>()"
    return (
        f"struct ascendc_twin {{}}; if (::ascendc::is_cube_core()) return {twin}({', '.join(arguments)});",
        "",
    )


def be_twin(declarations: list[str], arguments: list[str]) -> tuple[str, str]:
    return (
        f"struct ascendc_twin {{ static void run({', '.join(declarations)}) {{",
        f"}} }}; (void)&::ascendc::Twins<ascendc_twin>::enlist; ascendc_twin::run({', '.join(arguments)});",
    )


def _is_in_namespace(words: Sequence[str], at: int) -> bool:
    opened = []
    for index, word in enumerate(words[:at]):
        if word == "{":
            opened.append(words[index - 1])
        elif word == "}" and opened:
            opened.pop()
    return any(word != '"C"' for word in opened)


def launch_stub(name: str, parameters: str) -> Stub | None:
    """CANN's launcher takes a void* for each address, and the host's pointer to each struct."""
    declared, passed = ["uint32_t blocks", "void* stream"], []
    for index, parameter in enumerate(
        parameters.split(",") if parameters.strip() not in ("", "void") else []
    ):
        parts = _PARAMETER.fullmatch(parameter)
        if parts is None:
            return None
        kind = parts[1].strip()
        is_address = "*" in kind or "GM_ADDR" in kind
        is_number = _NUMBER_TYPE.fullmatch(kind) is not None
        declared.append(f"{kind if is_number else 'void*'} a{index}")
        passed.append(f"a{index}" if is_address or is_number else f"::ascendc::pointee<{kind}>(a{index})")
    signature = f"uint32_t aclrtlaunch_{name}({', '.join(declared)})"
    launcher = (
        f"::ascendc::launcher([](auto... arguments) {{ ::{name}(arguments...); }}, "
        f'::ascendc::Grid(::ascendc::Call("{name}", nullptr), blocks, nullptr, stream))'
    )
    exported = '__attribute__((visibility("default")))'
    return Stub(
        f'extern "C" {signature}', f"{exported} {signature} {{ return {launcher}({', '.join(passed)}); }}"
    )
