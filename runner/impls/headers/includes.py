"""The text that libclang is given: files with all that they include, and the flags that they test."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from runner.config.text_file import read_text

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
DEFINE = re.compile(r"^([ \t]*#[ \t]*(?:define|undef)[ \t]+)(\w+)", re.MULTILINE)
_TOOLKIT_HEADERS = ("kernel_operator.h", "cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h")  # see prelude.h
# Thousands of files, with nothing that C can pass.
_FRAMEWORKS = ("torch/", "torch_npu/", "ATen/", "c10/", "pybind11/", "boost/", "Python.h")
MAX_FILES = 300  # the nearest includes come first
_TESTED = re.compile(r"^[ \t]*#[ \t]*(?:(?:el)?if(?:n?def)?|pragma[ \t]+pack)\b(.*)", re.MULTILINE)
_DEFAULT = re.compile(r"#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]+)(\w+)[\s)]*#\s*define\s+\1\b(.*)")
_NO_FLAG = re.compile(
    r"defined|push|pop|true|false|__has_\w+|__(?:cplusplus|GNUC\w*|linux__|CYGWIN__|APPLE__)|_?WIN\d+|_MSC_VER"
)
# Set by the compiler, its flags or the system's headers, and so not among an impl's `defines`.
_COMPILERS = re.compile(r"__(?:clang|OPTIMIZE|FAST_MATH|AVX|SSE|FMA|F16C|ARM_|WORDSIZE)\w*|_OPENMP")
_MAX_GUESSES = 32  # each is one more parse


@dataclass(frozen=True)
class Sources:
    """Equal sources declare the same."""

    files: tuple[Path, ...] = ()
    texts: tuple[tuple[Path, str], ...] = ()  # of those and of what they include
    types: str = ""
    arguments: tuple[str, ...] = ()  # -I and -D
    guesses: tuple[tuple[str, ...], ...] = ()  # further -D or -U, which the user's build may have had


def read_sources(
    files: Iterable[Path] = (),
    types: str = "",
    include: Iterable[Path] = (),
    defines: Mapping[str, object] | None = None,
    all_defines: bool = False,
) -> Sources:
    """An include that is not found is left out. `all_defines` says that the build has no others."""
    files, folders = tuple(each.absolute() for each in files), [each.absolute() for each in include]
    texts: dict[Path, str] = {}
    waiting = deque(files)

    def follow(text: str, beside: Path, above: Path) -> None:
        for quote, name in INCLUDE.findall(COMMENT.sub(" ", text)):
            # Headers in include/x/ name their neighbours as "y.h" or as "x/y.h".
            near = [beside, *folders, *[above] * ("/" in name)]
            places = near if quote == '"' or name.startswith("/") else folders
            if folder := next((each for each in places if (each / name).is_file()), None):
                folders.extend({folder} - {beside, *folders})
                if Path(name).name in _TOOLKIT_HEADERS or (name.startswith(_FRAMEWORKS) and folder != beside):
                    texts.setdefault((folder / name).resolve(), "")
                waiting.append(folder / name)

    follow(types, Path("/"), Path("/"))
    while waiting:
        if (real := (path := waiting.popleft()).resolve()) not in texts:
            texts[real] = read_text(path) if len(texts) < MAX_FILES else ""
            follow(texts[real], path.parent, real.parent.parent)
    code = COMMENT.sub(" ", "\n".join(texts.values()))
    macros = {**(_compiler_macros(files, code) if all_defines else {}), **(defines or {})}
    given = [f"-D{name}={value}" for name, value in macros.items()]
    settled = {*(defines or {}), *(name for _, name in DEFINE.findall(types))}
    guesses = _guess_flags(code, settled, only_compilers=all_defines)
    return Sources(files, tuple(texts.items()), types, (*(f"-I{each}" for each in folders), *given), guesses)


def _compiler_macros(files: tuple[Path, ...], code: str) -> dict[str, int]:
    """Those that kernels test, as nvcc has them, or bisheng and the model for the 910B."""
    if any(each.suffix == ".cu" for each in files):
        return {"__CUDACC__": 1}
    is_ascendc = re.search(r"\b(?:kernel_operator\.h|__aicore__|__global__|__gm__)\b", code)
    return {"__CCE_AICORE__": 220, "__NPU_ARCH__": 2201} if is_ascendc else {}


def _guess_flags(code: str, settled: set[str], only_compilers: bool) -> tuple[tuple[str, ...], ...]:
    """Each macro that an #if tests, at the values that could change the outcome, and then all at once."""
    code = code.replace("\\\n", " ")
    defaults = {name: value.strip() for name, value in _DEFAULT.findall(code)}
    guards = {name for name, value in defaults.items() if not value or re.search(r"_H(PP)?_*$", name)}
    flags: dict[str, None] = {}
    for condition in _TESTED.findall(code):
        for name in re.findall(r"\b[A-Za-z_]\w*", re.sub(r"__has_\w+\s*\(.*?\)", "", condition)):
            if name in settled or (only_compilers and not _COMPILERS.fullmatch(name)):
                continue
            if name.startswith("__clang"):  # which libclang defines, whatever the compiler
                flags[f"-U{name}"] = None
            elif name not in guards and not _NO_FLAG.fullmatch(name):
                numbers = map(int, re.findall(r"\b\d+", f"{condition} {defaults.get(name, '')}"))
                values = [1, *(number + step for number in numbers for step in (0, 1))]
                is_type = defaults.get(name, "").isidentifier()
                flags |= {f"-D{name}={value}": None for value in (*values, *["char"] * is_type)}
    together = tuple(each for each in flags if each.endswith("=1") and each[2:-2] not in defaults)
    return tuple(
        dict.fromkeys([*((each,) for each in list(flags)[:_MAX_GUESSES]), *[together][: len(together)]])
    )
