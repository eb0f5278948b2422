"""`pytest --runner PATH`: a test for each case.

pytest loads this file into every project, so it imports nothing until the flag is given. It is installed
under a name of its own too, since another project may have a module called `runner`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("runner", "kernel experiments (ascend-op-runner)")
    group.addoption(
        "--runner",
        action="append",
        dest="runner_paths",
        metavar="PATH",
        help="test each case of the experiments at PATH: a YAML file, or a folder of them. May be repeated",
    )
    group.addoption(
        "--runner-set",
        action="append",
        dest="runner_overrides",
        metavar="KEY=VALUE",
        help="an override for those experiments, such as timing.timer=none. May be repeated",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.option.runner_paths:
        from runner.pytest_plugin.session import SweepSession

        config.pluginmanager.register(SweepSession(config), "runner-sweep")
