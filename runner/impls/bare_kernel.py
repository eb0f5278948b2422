"""A bare kernel's parameters, as the launcher that the runner writes for it takes them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from runner.cases.recipe import LAUNCHER, Recipe
from runner.errors import nearest
from runner.impls.headers.declarations import Declarations, declarations_of
from runner.impls.headers.includes import read_sources
from runner.impls.headers.prototype import HALVES, Parameter, Prototype

_GRID = (Parameter("uint32_t", "blocks"), Parameter("uint32_t", "threads"), Parameter("void*", "stream"))


@dataclass(frozen=True)
class BareKernel:
    source: Path
    prototype: Prototype
    declarations: Declarations

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Halves and structs go by reference, since compilers disagree on their registers."""
        return tuple(
            replace(each, type=f"{each.type}*", reference=True) if self._is_awkward(each.type) else each
            for each in self.prototype.parameters
        )

    def _is_awkward(self, name: str) -> bool:
        record = self.declarations.record(name)
        return name in HALVES or (record is not None and record.kind != "enum")

    @property
    def launcher(self) -> Prototype:
        return Prototype(LAUNCHER, "int", (*_GRID, *self.parameters))


def find_kernel(recipe: Recipe) -> BareKernel:
    """In the first source that declares it. Raises ValueError."""
    assert recipe.kernel is not None
    bare, known = recipe.kernel.partition("<")[0].strip().rpartition("::")[2], []
    for source in recipe.compiled:
        declarations = declarations_of(read_sources([source], "", recipe.header_folders, recipe.macros, True))
        if bare in declarations.function_names:
            prototype = declarations.function(recipe.kernel)
            if not prototype.kernel:
                raise ValueError(f"{bare} is not __global__. Name a launcher with `call`.")
            return BareKernel(source, prototype, declarations)
        known += declarations.function_names
    raise ValueError(f"{recipe.sources[0].name} does not declare '{bare}'. {nearest(bare, known)}")
