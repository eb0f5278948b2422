"""Writes the launcher of a bare kernel."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from runner.cases.recipe import LAUNCHER, Recipe
from runner.errors import BuildError, ConfigError
from runner.impls.bare_kernel import find_kernel


def with_launcher(recipe: Recipe, launcher: Path) -> Recipe:
    """The launcher includes the kernel's file and takes its place. Its suffix picks the language."""
    assert recipe.kernel is not None
    try:
        found = find_kernel(recipe)
    except (ValueError, ConfigError) as error:
        raise BuildError(f"kernel: {error}") from None
    source, kernel = found.source, found.prototype
    names = [f"runner_{index}" for index in range(len(kernel.parameters))]
    declared = [str(replace(each, name=name)) for each, name in zip(found.parameters, names, strict=True)]
    callee = kernel.scope + kernel.name + "".join(recipe.kernel.partition("<")[1:])
    is_cuda = launcher.suffix == ".cu"
    grid = "blocks, threads, 0, (cudaStream_t)stream" if is_cuda else "blocks, nullptr, stream"
    head = ", ".join(["uint32_t blocks", "uint32_t threads", "void* stream", *declared])
    text = (
        f'#include "{source}"\n#include <stdint.h>\n'
        f"#line 1 {json.dumps(f'the launch of {recipe.kernel}')}\n"
        f'extern "C" __attribute__((visibility("default"))) int {LAUNCHER}({head}) {{ '
        f"(void)threads; {callee}<<<{grid}>>>({', '.join(names)}); "
        f"return {'cudaGetLastError()' if is_cuda else 0}; }}\n"
    )
    launcher.write_text(text, "utf-8", "surrogateescape")
    return replace(recipe, sources=tuple(launcher if each == source else each for each in recipe.sources))
