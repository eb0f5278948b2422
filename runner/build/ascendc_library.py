"""Builds through CANN's CMake function `ascendc_library`, which also writes the aclrtlaunch_*.h stubs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from runner.build.toolchain import Workspace, compile_flags
from runner.build.tools import find_compiler
from runner.cases.recipe import Recipe
from runner.errors import BuildError

_PARENTS = ("compiler", "tools", "ascendc_devkit")


def find_cmake_module(root: Path) -> Path | None:
    places = (root / parent / "tikcpp/ascendc_kernel_cmake/ascendc.cmake" for parent in _PARENTS)
    return next(filter(Path.is_file, places), None)


def build_with_cmake(
    recipe: Recipe,
    device_code: Sequence[Path],
    root: Path,
    chip: str,
    libraries: Sequence[str],
    output: Path,
    workspace: Workspace,
) -> None:
    module = find_cmake_module(root)
    if module is None:
        raise BuildError(f"{root} has no ascendc.cmake, which writes aclrtlaunch_*.h. Launch with <<<>>>.")
    cmake = find_compiler("CMAKE", ["cmake"], "Install CMake")
    project, binary = workspace.folder / "project", workspace.folder / "binary"
    project.mkdir()
    # ascendc_library knows no .asc, and wants each file's own kernels.
    kernels = [_as_cpp(source, project / f"kernel_{index}.cpp") for index, source in enumerate(device_code)]
    (project / "empty.cpp").touch()
    host_code = [project / "empty.cpp", *(source for source in recipe.sources if source not in device_code)]
    flags = [flag for flag in compile_flags(recipe) if flag not in recipe.preprocessor_flags]
    folders = [*recipe.include, *dict.fromkeys(source.parent for source in device_code)]
    lines = [
        "cmake_minimum_required(VERSION 3.16)",
        "project(kernels C CXX)",
        "set(CMAKE_CXX_STANDARD 17)",
        _call("include", [module]),
        _call("ascendc_library", ["kernels", "STATIC", *kernels]),
        _call("ascendc_include_directories", ["kernels", "PRIVATE", *folders]),
        _call("ascendc_compile_definitions", ["kernels", "PRIVATE", *recipe.defines]),
        _call("ascendc_compile_options", ["kernels", "PRIVATE", *flags]),
        _call("add_library", ["output", "SHARED", *host_code])
        if recipe.shared
        else _call("add_executable", ["output", *host_code]),
        _call("target_compile_options", ["output", "PRIVATE", *recipe.preprocessor_flags]),
        _call("target_link_libraries", ["output", "PRIVATE", "-Wl,--whole-archive", "kernels"]),
        _call("target_link_libraries", ["output", "PRIVATE", "-Wl,--no-whole-archive", *libraries]),
        _call("target_link_libraries", ["output", "PRIVATE", *(f for f in recipe.flags if f not in flags)]),
        'set_target_properties(output PROPERTIES PREFIX "" SUFFIX "")',
    ]
    (project / "CMakeLists.txt").write_text("\n".join(lines) + "\n")
    settings = [f"-DSOC_VERSION={chip.lower()}", f"-DASCEND_CANN_PACKAGE_PATH={root}", "-DRUN_MODE=npu"]
    workspace.run([*cmake, "-S", project, "-B", binary, "-DCMAKE_BUILD_TYPE=Release", *settings])
    workspace.run([*cmake, "--build", binary])
    (binary / "output").rename(output)


def _as_cpp(source: Path, copy: Path) -> Path:
    if source.suffix == ".cpp":
        return source
    copy.write_bytes(f'#line 1 "{source}"\n'.encode() + source.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    return copy


def _call(function: str, arguments: Iterable[object]) -> str:
    """Brackets quote any text."""
    return f"{function}({' '.join(f'[==[{each}]==]' for each in arguments)})"
