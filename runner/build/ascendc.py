"""Compiles AscendC for the model with an ordinary C++ compiler: preprocess, rewrite, compile.

Like bisheng, it compiles a source once for each kind of core, but only if its code tells the kinds apart.
CMake runs this module before the package is installed, so it must need only the standard library.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from runner.build.ascendc_rewrite import Refusal, be_twin, enter_twin, launch_stub, rewrite
from runner.build.ascendc_tokens import LITERAL, Expanded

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
_VECTOR_WORK = re.compile(r" (?:VECIN|VECOUT|VECCALC|LCM|UB|TBuf < >|ascendc_uses_matmul|g_coreType) ")

_SIGNS = re.compile(r"\b(?:kernel_operator\.h|__aicore__|__global__|__gm__)\b|<<<(?!<)[^;]*>>>\s*\(")
_CUBE_SIGNS = re.compile(
    r"\b(?:Mmad|Fixpipe|MatmulType|__cube__|__mix__\s*\(\s*1|KERNEL_TYPE_(?:MIX_)?AIC_\w+"
    r"|\w*Position::(?:[ABC][12]|CO1))\b"
)
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)
_COMMENT_OR_LITERAL = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?\*/)|{LITERAL}", re.DOTALL)
_ENTRY = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(([^()]*)\)\s*\{")
# Bisheng finds `Add<T>(x, ...)` in the namespace of x, and lets a constexpr constructor fill members
# in its body. GCC does so only as C++20.
_NEEDS_CPP20 = re.compile(
    r"[‘'](\w+)[’'] was not declared in this scope; did you mean .AscendC::\1\b"
    r"|must be initialized by mem-initializer"
)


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
            if stub := launch_stub(name, parameters):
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
                return build.compile(rewrite(for_vector, opening), folder / "both.ii", output)
            return build.compile_twins(
                rewrite(for_vector, opening, enter_twin), rewrite(for_cube, "", be_twin), folder, output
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

    def preprocess(self, source: Path, folder: Path, flags: Sequence[str]) -> Expanded:
        expanded = folder / "expanded.ii"
        self.check(*self.command, *_PRELUDE, *flags, "-E", "-x", "c++", source, "-o", expanded)
        return Expanded(expanded.read_bytes().decode("latin-1"))

    def compile(self, text: str, place: Path, output: Path) -> subprocess.CompletedProcess[str]:
        place.write_bytes(text.encode("latin-1"))
        # Clang warns that -I and -D are unused now. GCC ignores a -Wno that it does not know.
        command = [*self.command, "-Wno-unused-command-line-argument", "-c", str(place), "-o", str(output)]
        done = self.run(command)
        return self.run([*command, "-std=c++20"]) if _NEEDS_CPP20.search(done.stderr) else done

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
        # Its destructors enlist the kernels: see twin.h.
        sections = ["--remove-section=.init_array", "--rename-section=.fini_array=.init_array.00101"]
        self.check(objcopy, f"--redefine-syms={names}", *sections, cube)
        linker = self.command[: self.command.index(FLAGS[0])]
        self.check(*linker, "-r", "-nostdlib", vector, cube, "-o", output)
        return results[0]


def _add_dependencies(depfile: Path, files: Iterable[Path]) -> None:
    listed = " ".join(str(path).replace(" ", "\\ ") for path in sorted(files) if path.is_file())
    depfile.write_bytes(depfile.read_bytes().rstrip() + os.fsencode(f" {listed}\n"))


def _opening_of_unmarked(for_vector: Expanded, for_cube: Expanded) -> str:
    """Bisheng tells the cores of such a kernel from its instructions."""
    if not (for_vector.has_cube_work or for_cube.has_cube_work):
        return ""
    if _VECTOR_WORK.search(for_vector.joined) or for_cube.words != for_vector.words:
        return "::ascendc::infer_cores();"
    return "::ascendc::mix<1, 0>();"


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
