"""Has a project's own build.sh make its aclnn package, and installs that into the build cache."""

from __future__ import annotations

import json
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from runner.backends.acl.cann import cann_version
from runner.backends.acl.operators import VENDOR_LIBRARY
from runner.backends.interface import Install
from runner.build.toolchain import Workspace
from runner.build.tools import Tools, find_compiler
from runner.cases.recipe import Recipe
from runner.errors import BuildError


@dataclass(frozen=True)
class PackageRecipe(Recipe):
    """Its sources are all the files of the project."""

    folder: Path = Path()

    def describe(self) -> str:
        return f"{self.folder.name} with its build.sh"


class PackageToolchain:
    """Its output names the vendor's folder."""

    launcher_suffix = ".cpp"

    def __init__(self, install: Install) -> None:
        assert install.root is not None
        self._root = install.root
        self.compiler = find_compiler("RUNNER_BASH", ["bash"], "Install bash")

    def target(self) -> object:
        return self._root.resolve(), cann_version(self._root)

    def describe(self, tools: Tools) -> str:
        return "the project's build.sh"

    def compile(self, recipe: Recipe, output: Path, workspace: Workspace) -> None:
        """In a copy, since the script empties build_out, which another sweep may be using."""
        assert isinstance(recipe, PackageRecipe)
        copy = workspace.folder / "copy" / recipe.folder.name
        for source in recipe.sources:
            target = copy / source.relative_to(recipe.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
        in_copy = [*self.compiler, "-c", 'cd "$1" && export ASCEND_HOME_PATH="$2" && exec "$0" build.sh']
        workspace.run([*in_copy, self.compiler[0], copy, self._root])
        installers = sorted(
            path for folder in ("build_out", "build") for path in (copy / folder).glob("*.run")
        )
        if not installers:
            raise BuildError(
                f"{recipe.folder}/build.sh left no .run file in build_out. Have it make the target `package`."
            )
        workspace.run([*self.compiler, installers[0], "--quiet", f"--install-path={output.parent}"])
        for path in output.parent.rglob(
            "*"
        ):  # the installer makes them read-only, and the cache must remove them
            if path.is_dir():
                path.chmod(path.stat().st_mode | stat.S_IRWXU)
        vendors = [each for each in output.parent.glob("vendors/*") if (each / VENDOR_LIBRARY).is_file()]
        if not vendors:
            raise BuildError(
                f"{installers[0].name} installed no {VENDOR_LIBRARY}. Have the project build its aclnn API."
            )
        output.write_text(json.dumps({"vendor": f"vendors/{vendors[0].name}"}))
