"""Compiles AscendC for the model with an ordinary C++ compiler: preprocess, rewrite, compile.

Like bisheng, it compiles a source once for each kind of core, but only if its code tells the kinds apart.
CMake runs this file as a script before the package is installed, so it imports only the standard library.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The user's flags come after these. The arithmetic is in the library, so -O0 loses little.
# It is the quickest to compile, and GCC drops a kernel's lines from the debug information at any other level.
FLAGS = (
    *("-std=c++17", "-O0", "-g", "-fPIC", "-pthread"),
    *("-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv", "-Wno-narrowing", "-Wno-attributes"),
    "-Wno-c++20-extensions",
)
_PRELUDE = ("-D__CCE__", "-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-include", "ascendc/twin.h")
_ON_VECTOR = ("-D__DAV_C220_VEC__", "-D__DAV_VEC__")
_ON_CUBE = ("-D__DAV_C220_CUBE__", "-D__DAV_CUBE__")
_CORE_MACROS = re.compile(rb"__DAV_(?:C220_)?(?:VEC|CUBE)__")
# In the user's words, joined by spaces.
_CUBE_WORK = re.compile(
    r" (?:Mmad|Fixpipe|LoadData|LoadDataWithTranspose|MatmulImpl|ascendc_uses_matmul\w*"
    r"|\w*Position :: (?:[ABC][12]|CO1)) "
)
_CUBE_MARK = re.compile(r" (?:__cube__|__mix__ \( [^0]\w*|KERNEL_TYPE_(?:MIX_)?AIC_\w+) ")
_VECTOR_WORK = re.compile(r" (?:VECIN|VECOUT|VECCALC|LCM|UB|TBuf < >|ascendc_uses_matmul|g_coreType) ")
_WORKSPACE = "__kfc_workspace__"
_WORKSPACE_FROM_END = re.compile(r"constexpr int kWorkspaceFromEnd = (\d)")
_TYPE_WORDS = re.compile(r"const|volatile|__restrict\w*|(?:un)?signed|char|short|int|long|bool|float|double")

_SIGNS = re.compile(r"\b(?:kernel_operator\.h|__aicore__|__global__|__gm__)\b|<<<(?!<)[^;]*>>>\s*\(")
_CUBE_SIGNS = re.compile(
    r"\b(?:Mmad|Fixpipe|MatmulType|__cube__|__mix__\s*\(\s*1|KERNEL_TYPE_(?:MIX_)?AIC_\w+"
    r"|\w*Position::(?:[ABC][12]|CO1))\b"
)
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)
_LITERAL = r"""R"(?P<end>[^\s()\\]*)\(.*?\)(?P=end)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'"""
_COMMENT_OR_LITERAL = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?\*/)|{_LITERAL}", re.DOTALL)
_LINE_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\])*)"([ \d]*)$', re.MULTILINE)
_TOKEN = re.compile(rf"^#[^\n]*|{_LITERAL}|\d[\w.']*|\w+|<<<(?!<)|::|\S", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{")
_PARAMETER = re.compile(r"\s*([\w\s:]*?[\w*][\s*]*?(?:\*[\w\s*]*?)?)\s*\b(\w+)\s*")
_NUMBER_TYPE = re.compile(
    r"(?:(?:const|(?:un)?signed|char|short|int|long|bool|float|double|size_t|u?int\d+_t)\s*)+"
)
_ADDRESSED_TO = re.compile(
    r"(?:\[ host ,|(?:inline|\)) \[) aicore \]$"
)  # as in `inline [host, aicore] int f()`
_BEFORE_STATEMENT = (";", "{", "}", ")", ":", "else", "do")

_WORDS_OF_950 = re.compile(r"MicroAPI|RegTensor|MaskReg|Simt|asc_vf_call|__VEC_SCOPE__|__sim[dt]_\w+__")
FOR_950 = (
    "{} is for the Ascend 950's register or SIMT programming. The model imitates the 910B, which has neither."
)
_HIDDEN_TEMPLATE = re.compile(r"[‘'](\w+)[’'] was not declared in this scope; did you mean .AscendC::\1\b")


# From a kernel's parameters and arguments, what goes before its body and after it.
_Pairing = Callable[[list[str], list[str]], tuple[str, str]]


class Refusal(Exception):
    """Source that is not for the model. The text reads as a compiler's error does."""


def include_flags(native: Path) -> list[str]:
    """For every source of a build that holds AscendC. `native` is the folder of the installed libraries."""
    return [flag for part in ("ascendc", "hostacl") for flag in ("-isystem", str(native / part / "include"))]


def link_flags(native: Path) -> list[str]:
    """These go after the objects, for a library and for a program."""
    folders = [native / part / "lib64" for part in ("ascendc", "hostacl")]
    places = [flag for folder in folders for flag in (f"-L{folder}", "-Xlinker", f"-rpath={folder}")]
    return [*places, "-lascendc_model", "-lascendcl", "-pthread"]


def is_ascendc(source: Path, include: Sequence[Path] = ()) -> bool:
    """Whether the file, or a header of the user's that it includes, holds device code or a launch."""
    if source.suffix in (".asc", ".cu", ".c"):
        return source.suffix == ".asc"
    return any(_SIGNS.search(text) for text in _texts([source], include))


def has_cube_code(sources: Sequence[Path], include: Sequence[Path] = ()) -> bool:
    """By the words of the sources and of the user's headers, before preprocessing."""
    return any(_CUBE_SIGNS.search(text) for text in _texts(sources, include))


def write_stubs(sources: Sequence[Path], folder: Path, include: Sequence[Path] = ()) -> None:
    """Writes `aclrtlaunch_NAME.h` for each kernel, as `ascendc_library` does. Put `folder` after -I."""
    for text in _texts(sources, include):
        for name, parameters in _ENTRY.findall(text):
            if stub := _stub(name, parameters):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"aclrtlaunch_{name}.h").write_text(
                    '#pragma once\n#include "acl/acl.h"\n#ifndef ACLRT_LAUNCH_KERNEL\n'
                    f"#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n#endif\n{stub.head};\n"
                )


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def compile_object(
    compiler: Sequence[str],
    source: Path,
    output: Path,
    flags: Sequence[str],
    depfile: Path | None = None,
    run: Callable[[Sequence[str]], subprocess.CompletedProcess[str]] = _run,
) -> subprocess.CompletedProcess[str]:
    """Compiles one AscendC source. `flags` hold include_flags(); the messages are in `stderr`."""
    build = _Build([*compiler, *FLAGS, *flags], run)
    listing = ["-MD", "-MF", str(depfile), "-MT", str(output)] if depfile else []
    try:
        with tempfile.TemporaryDirectory(dir=output.parent) as name:
            folder = Path(name)
            for_vector = for_cube = build.preprocess(source, folder, [*_ON_VECTOR, *listing])
            asks_macros = for_vector.asks_macros()
            if asks_macros or (" g_coreType " in for_vector.joined and for_vector.has_cube_code):
                for_cube = build.preprocess(source, folder, [*_ON_CUBE, *listing])
                if depfile and asks_macros:
                    _add_dependencies(depfile, for_vector.files)
            opening = _opening_of_unmarked(for_vector, for_cube)
            if for_cube is for_vector or not (for_vector.has_cube_code or for_cube.has_cube_code):
                return build.compile(_rewrite(for_vector, opening), folder / "both.ii", output)
            return build.compile_twins(
                _rewrite(for_vector, opening, _enter_twin), _rewrite(for_cube, "", _be_twin), folder, output
            )
    except _Failed as failure:
        return failure.done
    except Refusal as refusal:
        return subprocess.CompletedProcess(
            build.command, 1, "", str(refusal).encode("latin-1").decode(errors="replace")
        )


class _Failed(Exception):
    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        self.done = done


def _checked(done: subprocess.CompletedProcess[str]) -> subprocess.CompletedProcess[str]:
    if done.returncode != 0:
        raise _Failed(done)
    return done


def _ask(*command: str) -> str:
    """What a tool prints. A build's own `run` would take it for messages."""
    return _checked(_run(command)).stdout


@dataclass(frozen=True)
class _Build:
    command: list[str]
    run: Callable[[Sequence[str]], subprocess.CompletedProcess[str]]

    def check(self, *command: str | Path) -> None:
        _checked(self.run(list(map(str, command))))

    def preprocess(self, source: Path, folder: Path, flags: Sequence[str]) -> _Expanded:
        expanded = folder / "expanded.ii"
        self.check(*self.command, *_PRELUDE, *flags, "-E", "-x", "c++", source, "-o", expanded)
        return _Expanded(expanded.read_bytes().decode("latin-1"))

    def compile(self, text: str, place: Path, output: Path) -> subprocess.CompletedProcess[str]:
        place.write_bytes(text.encode("latin-1"))
        # Clang warns that -I and -D are unused now. GCC ignores a -Wno that it does not know.
        command = [*self.command, "-Wno-unused-command-line-argument", "-c", str(place), "-o", str(output)]
        done = self.run(command)
        # Bisheng finds `Add<T>(x, ...)` in the namespace of x. GCC does so only as C++20.
        return self.run([*command, "-std=c++20"]) if _HIDDEN_TEMPLATE.search(done.stderr) else done

    def compile_twins(
        self, for_vector: str, for_cube: str, folder: Path, output: Path
    ) -> subprocess.CompletedProcess[str]:
        """Joins both objects. The second gets names of its own, and runs none of the host's constructors."""
        vector, cube, names = folder / "vector.o", folder / "cube.o", folder / "names"
        with ThreadPoolExecutor() as pool:
            places = [vector.with_suffix(".ii"), cube.with_suffix(".ii")]
            results = list(pool.map(self.compile, [for_vector, for_cube], places, [vector, cube]))
        for done in results:
            if done.returncode != 0:
                return done
        nm, objcopy = (_ask(*self.command, f"-print-prog-name={name}").strip() for name in ("nm", "objcopy"))
        defined = [line.split()[0] for line in _ask(nm, "-P", "--defined-only", str(cube)).splitlines()]
        names.write_text(
            "".join(f"{name} {name}.cube\n" for name in dict.fromkeys(defined) if name[0] not in ".$")
        )
        sections = [
            "--remove-section=.init_array",
            "--rename-section=.fini_array=.init_array.00101",
        ]  # see twin.h
        self.check(objcopy, f"--redefine-syms={names}", *sections, cube)
        linker = self.command[: self.command.index(FLAGS[0])]
        self.check(*linker, "-r", "-nostdlib", vector, cube, "-o", output)
        return results[0]


class _Expanded:
    """A preprocessed source."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = list(_users_spans(text))
        self.files = {
            Path(os.fsdecode(name.encode("latin-1"))) for name, _, _ in self.spans if name[0] != "<"
        }
        self.tokens = [
            _Token(token[0], token.start())
            for _, start, end in self.spans
            for token in _TOKEN.finditer(text, start, end)
            if token[0][0] != "#"
        ]
        self.words = [token.text for token in self.tokens]
        self.joined = f" {' '.join(self.words)} "
        self.has_cube_work = _CUBE_WORK.search(self.joined) is not None
        self.has_cube_code = self.has_cube_work or _CUBE_MARK.search(self.joined) is not None

    def asks_macros(self) -> bool:
        return any(_CORE_MACROS.search(path.read_bytes()) for path in self.files if path.is_file())


def _add_dependencies(depfile: Path, files: Iterable[Path]) -> None:
    listed = " ".join(str(path).replace(" ", "\\ ") for path in sorted(files) if path.is_file())
    depfile.write_bytes(depfile.read_bytes().rstrip() + os.fsencode(f" {listed}\n"))


def _opening_of_unmarked(for_vector: _Expanded, for_cube: _Expanded) -> str:
    """Bisheng tells the cores of such a kernel from its instructions."""
    if not (for_vector.has_cube_work or for_cube.has_cube_work):
        return ""
    if _VECTOR_WORK.search(for_vector.joined) or for_cube.words != for_vector.words:
        return "::ascendc::infer_cores();"
    return "::ascendc::mix<1, 0>();"


def _rewrite(source: _Expanded, opening: str, pair: _Pairing | None = None) -> str:
    """Turns preprocessed AscendC into C++, and keeps every token on its line."""
    expanded, tokens, words = source.text, source.tokens, source.words
    entries = []
    print_start = len(expanded.partition("print_in_kernel")[0])  # a printf before our header is the host's
    for at, token in enumerate(tokens):
        if _WORDS_OF_950.fullmatch(token.text) or words[at : at + 3] == ["AscendC", "::", "Reg"]:
            name = "AscendC::Reg" if token.text == "AscendC" else token.text
            raise Refusal(f"{_place(expanded, token.start)}: error: {FOR_950.format(name)}")
        try:
            if token.text == "<<<" and words[at - 1] != "operator":
                _rewrite_launch(tokens, words, at)
            elif token.text == "__global__":
                entries += _rewrite_entry(source, at, opening, pair)
            elif (
                pair is _be_twin and token.text in ("destructor", "__destructor__") and words[at + 1] in ")]"
            ):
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
        except (IndexError, ValueError):
            raise Refusal(
                f"{_place(expanded, token.start)}: error: cannot read what stands round {token.text}. "
                "A kernel is `__global__ void name(...) {...}`, "
                "and a launch is `name<<<blocks, nullptr, stream>>>(...)`."
            ) from None
    _drop_duplicates(tokens, words)

    pieces, done = [], 0
    for token in tokens:
        if token.new is not None:
            pieces += [expanded[done : token.start], token.new]
            done = token.start + len(token.text)
    uses = Counter(name for name, _ in entries)
    stubs = [_stub(name, parameters) for name, parameters in entries if uses[name] == 1]
    ending = [f"__attribute__((weak)) {stub.definition}\n" for stub in stubs if stub]
    return "".join([*pieces, expanded[done:], '\n# 1 "<launch stubs>" 3\nextern "C" {\n', *ending, "}\n"])


@dataclass
class _Token:
    text: str
    start: int
    new: str | None = None

    def remove(self) -> None:
        self.new = "" if self.new is None else self.new.removesuffix(self.text)

    def wrap(self, before: str = "", after: str = "") -> None:
        self.new = before + (self.text if self.new is None else self.new) + after


@dataclass(frozen=True)
class _Stub:
    head: str
    definition: str


def _users_spans(expanded: str) -> Iterator[tuple[str, int, int]]:
    """The file, start and end of all text but that of system headers, which is most of it."""
    markers = list(_LINE_MARKER.finditer(expanded))
    system = {marker[2] for marker in markers if {"1", "3"} <= set(marker[3].split())}
    for marker, end in zip(
        markers, [*(marker.start() for marker in markers[1:]), len(expanded)], strict=True
    ):
        if marker[2] not in system:
            yield marker[2], marker.end(), end


def _place(expanded: str, offset: int) -> str:
    *_, marker = _LINE_MARKER.finditer(expanded, 0, offset)
    line = int(marker[1]) + expanded.count("\n", marker.end(), offset) - 1
    return f"{marker[2]}:{line}"


def _partner(words: Sequence[str], at: int) -> int:
    """Where the bracket at this index is closed, or was opened."""
    other, step = {"(": (")", 1), ")": ("(", -1), ">": ("<", -1)}[words[at]]
    index = at + step
    while words[index] != other:
        if index < 0:
            raise IndexError(index)
        is_nested = words[index] == words[at] or words[index] == ("(" if step > 0 else ")")
        index = (_partner(words, index) if is_nested else index) + step
    return index


def _rewrite_launch(tokens: Sequence[_Token], words: Sequence[str], at: int) -> None:
    """`k<T><<<grid>>>` becomes a launcher of a generic lambda, so that templates still deduce."""
    first = at - 1
    if words[first] in ">)":
        first = _partner(words, first) - (words[first] == ">")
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


def _rewrite_entry(source: _Expanded, at: int, unmarked: str, pair: _Pairing | None) -> list[tuple[str, str]]:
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
            opening = "::ascendc::mix<1, 0>();" if words[index] == "__cube__" else "::ascendc::mix<0, 1>();"
        elif words[index] == "__mix__":
            close = _partner(words, index + 1)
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
    if unmarked and not opening and "kCubesOfType" not in words[end : _end_of_body(words, end)]:
        opening = unmarked
    has_workspace = _WORKSPACE in head or _WORKSPACE_FROM_END.search(source.text)
    declarations, arguments = _parameters(tokens, words, end) if pair or has_workspace else ([], [])
    if has_workspace:
        opening += _take_workspace(source, declarations, arguments)
    if pair:
        before, after = pair([each.replace(_WORKSPACE, "") for each in declarations], arguments)
        opening = before + opening
        tokens[_end_of_body(words, end)].wrap(before=after)
    tokens[end].wrap(after=opening)
    if not (is_plain or '"C"' in head) or words[end - 1] != ")" or _is_in_namespace(words, first):
        return []
    parenthesis = _partner(words, end - 1)
    return [(words[parenthesis - 1], " ".join(words[parenthesis + 1 : end - 1]))]


def _take_workspace(source: _Expanded, declarations: list[str], arguments: list[str]) -> str:
    names = [name for name, each in zip(arguments, declarations, strict=True) if _WORKSPACE in each]
    if not names and (from_end := _WORKSPACE_FROM_END.search(source.text)):
        names = arguments[-int(from_end[1]) :]
    return f"::ascendc::take_workspace({names[0]});" if names else ""


def _drop_duplicates(tokens: Sequence[_Token], words: Sequence[str]) -> None:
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


def _end_of_body(words: Sequence[str], at: int) -> int:
    depth = 1
    while depth > 0:
        at += 1
        depth += (words[at] == "{") - (words[at] == "}")
    return at


def _parameters(tokens: Sequence[_Token], words: Sequence[str], body: int) -> tuple[list[str], list[str]]:
    """The declarations of a kernel's parameters, and the arguments that pass them on. Names the unnamed."""
    close = body - 1 - (words[body - 1] == "noexcept")
    depth, start = 0, _partner(words, close) + 1
    declarations: list[str] = []
    arguments: list[str] = []
    for end in range(start, close + 1):
        if end < close and (depth > 0 or words[end] != ","):
            depth += (words[end] in "(<{") - (words[end] in ")>}")
            continue
        last = next((index for index in range(start, end) if words[index] == "="), end)
        parameter = list(words[start:last])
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
        start = end + 1
    return declarations, arguments


def _enter_twin(_: list[str], arguments: list[str]) -> tuple[str, str]:
    kinds = ", ".join(re.sub(r"\w+", r"decltype(\g<0>)", argument) for argument in arguments)
    twin = f"::ascendc::Twins<ascendc_twin>::template find<{kinds}>()"
    return (
        f"struct ascendc_twin {{}}; if (::ascendc::is_cube_core()) return {twin}({', '.join(arguments)});",
        "",
    )


def _be_twin(declarations: list[str], arguments: list[str]) -> tuple[str, str]:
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


def _stub(name: str, parameters: str) -> _Stub | None:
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
    return _Stub(
        f'extern "C" {signature}', f"{exported} {signature} {{ return {launcher}({', '.join(passed)}); }}"
    )


def _texts(sources: Iterable[Path], include: Sequence[Path]) -> Iterator[str]:
    """The sources and the user's headers that they include, without comments."""
    waiting, seen = list(sources), set()
    while waiting:
        path = waiting.pop().resolve()
        if path in seen or not path.is_file():
            continue
        seen.add(path)
        raw = path.read_text(encoding="utf-8-sig", errors="replace")
        text = _COMMENT_OR_LITERAL.sub(lambda found: " " if found["comment"] else found[0], raw)
        yield text
        waiting += [folder / name for name in _INCLUDE.findall(text) for folder in (path.parent, *include)]


def _main() -> int:
    parser = argparse.ArgumentParser(description="Compiles one AscendC source to an object for the model.")
    parser.add_argument("compiler")
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path, help="its dependencies go to OUTPUT.d")
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    done = compile_object(
        [given.compiler], given.source, given.output, given.flags, Path(f"{given.output}.d")
    )
    sys.stderr.write(done.stderr)
    return done.returncode


if __name__ == "__main__":
    sys.exit(_main())
