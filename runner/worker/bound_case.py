"""One rank's buffers and launcher for one case. Used only on that rank's thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from runner.backends.interface import Runtime
from runner.check.poison import POISONS
from runner.errors import CaseError
from runner.impls.launcher import Launcher, Site
from runner.loops import Array
from runner.timing.timers import Subject
from runner.worker.buffers import Breach, CaseMemory
from runner.worker.ranks import Station, Team
from runner.worker.resolve import Blueprint

Mark = Callable[[str], None]  # notes the stage that begins, in case the process dies in it


class Rig:
    def __init__(
        self,
        runtime: Runtime,
        station: Station,
        blueprint: Blueprint,
        rank: int,
        data: Mapping[str, Array],
        owner: ExitStack,
    ) -> None:
        self._station = station
        self._device = station.device
        self._blueprint = blueprint
        self._stream = station.second_stream if blueprint.program.spec.stream == "second" else station.stream
        self.memory = CaseMemory(self._device, self._stream, blueprint.tensors, data, owner)
        site = Site(runtime, self._device, self._stream, self.memory.address, self.memory.workspace, owner)
        scope = blueprint.scope_for(
            rank, self._stream, station.communicator.handle if station.communicator else 0
        )
        self._preparation = Launcher(blueprint.program.prepare, scope, site)
        self._launcher = Launcher(blueprint.program.steps, scope, site)

    def prepare(self, mark: Mark) -> Breach | None:
        self._launch(self._preparation, POISONS[0], mark)
        self.memory.keep(self._preparation.tensors)
        return self.find_overrun()

    def launch_checked(self, poison: int, mark: Mark) -> Breach | None:
        self._launch(self._launcher, poison, mark)
        return self.find_overrun() or self.memory.find_modified_input()

    def _launch(self, launcher: Launcher, poison: int, mark: Mark) -> None:
        self.memory.reset(poison)
        mark("phase1")
        calls = launcher.arm()
        self._device.synchronize(self._stream)
        mark("launch")
        launcher.run(calls)
        mark("sync")
        self._device.synchronize(self._stream)
        self._device.synchronize()  # the launcher may have used a stream of its own
        mark("check")

    def find_overrun(self) -> Breach | None:
        return self.memory.find_overrun(self._blueprint.problem.slack_bytes)

    def subject(self) -> Subject:
        station = self._station
        return Subject(
            station.instruments, self._stream, self._launcher, self.memory.queue_restore, station.communicator
        )


@contextmanager
def rigged(
    runtime: Runtime, team: Team, blueprint: Blueprint, data: Sequence[Mapping[str, Array]]
) -> Iterator[list[Rig]]:
    """Frees everything afterwards, once nothing is queued. The first error is the one that is raised."""
    owners = [ExitStack() for _ in team.stations]

    def release(rank: int) -> None:
        with owners[rank]:
            team.stations[rank].device.synchronize()

    try:
        yield team.each(
            lambda rank: Rig(runtime, team.stations[rank], blueprint, rank, data[rank], owners[rank])
        )
    except BaseException:
        if not team.stuck:
            with suppress(CaseError):
                team.each(release)
        raise
    team.each(release)
