"""The kernels that come with the runner: their sources, and the libraries built from them at install."""

from __future__ import annotations

from pathlib import Path

from runner.build.inputs import scan_includes
from runner.bundle import bundled_libraries, kernel_sources
from runner.cases.recipe import Recipe
from runner.files import file_version


def is_bundled(library: Path, backend: str) -> bool:
    return library.parent == bundled_libraries(backend)


def bundled_name(recipe: Recipe) -> str | None:
    """That of the library which holds a bundled kernel. None for the user's sources."""
    first = recipe.sources[0]
    return f"lib{first.stem}_kernel.so" if first.is_relative_to(kernel_sources().resolve()) else None


def was_built_from(library: Path, recipe: Recipe) -> bool:
    """Beside the bundled libraries lies a copy of the sources as they were."""
    folder, copy = kernel_sources().resolve(), library.parent / "source"
    if recipe != Recipe(recipe.sources) or library.name != bundled_name(recipe):
        return False
    return all(
        path.is_relative_to(folder)
        and file_version(str(path)) == file_version(str(copy / path.relative_to(folder)))
        for path in scan_includes(recipe)
    )
