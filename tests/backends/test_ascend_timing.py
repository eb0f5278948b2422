"""What the timers queue on `ascend`, on trees whose events are stamped in the stream, as a chip's are."""

import re
import subprocess

import pytest

from runner.backends.acl.host import host_root
from tests.backends.test_ascend import run
from tests.backends.trees import FIXTURES, cann_9, copy_library
from tests.timing.launchers import write_op

L2_BYTES = 1 << 20  # the fixture's


def timed(folder, impl, *overrides, **environment):
    if not (folder / "cann").exists():
        cann_9(folder / "cann")
    return run(folder, write_op(folder), f"impls=[{impl}]", "timing.repeat=8", *overrides, **environment)


def queued(ran):
    """u: an upload of a delay; h: a hold; c: a copy; p: a prefetch; e: an event."""
    return "".join(line[0] for line in ran.logged("queued"))


def test_a_stream_is_held_for_as_long_as_the_launch_call_takes(tmp_path):
    ran = timed(tmp_path, "slow_call")
    row = ran.row("slow_call")
    assert row.min_us < 10_000 < row.launch_us
    assert re.match(r"(u+ee){2,3}(hee)+", queued(ran))  # after the trials behind a delay


def test_a_launcher_that_syncs_is_never_held(tmp_path):
    ran = timed(tmp_path, "syncs")
    assert ran.row("syncs").status == "pass"
    assert re.fullmatch(r"(u+ee){9,}", queued(ran))


def test_one_that_begins_to_sync_later_is_let_go(tmp_path):
    ran = timed(tmp_path, "syncs_later")
    assert (ran.row("syncs_later").status, ran.row("syncs_later").repeat) == ("pass", 8)
    assert re.fullmatch(r"(u+ee){2,3}(hee)+(u+ee)+", queued(ran))


def test_the_cache_is_emptied_as_msopprof_does_and_never_by_a_fill(tmp_path):
    ran = timed(tmp_path, "plain", "timing.cache=cold")
    assert ran.row("plain").eviction == "copy_prefetch"
    assert re.fullmatch(r"((u+|h)cpee){9,}", queued(ran))
    assert {*ran.logged("queued copy"), *ran.logged("queued prefetch")} == {str(L2_BYTES)}
    assert sum(int(size) >= L2_BYTES for size in ran.logged("filled on the CPU")) == 1  # the buffer, once


def test_an_older_chip_gets_a_delay_and_a_copy(tmp_path):
    ran = timed(tmp_path, "plain", "timing.cache=cold", FIXTURE_OLD_CHIP="1")
    assert ran.row("plain").eviction == "copy"
    assert re.fullmatch(r"(u{4,}cee){9,}", queued(ran))


def test_a_graph_is_replayed_between_events(tmp_path):
    row = timed(tmp_path, "lasts_200_us", "timing.timer=graph").row("lasts_200_us")
    assert (row.status, row.timer, row.min_us >= 200) == ("pass", "graph", True)


@pytest.fixture
def with_mspti(tmp_path):
    libraries = cann_9(tmp_path / "cann") / "lib64"
    copy_library(host_root() / "lib64/libmspti.so", libraries / "libreal_pti.so", soname="libreal_.so")
    compile_it = ["c++", "-shared", "-fPIC", f"-I{host_root() / 'include'}", FIXTURES / "mspti.cpp"]
    subprocess.run([*compile_it, "-o", libraries / "libmspti.so"], check=True)
    return tmp_path


def test_mspti_is_preloaded_and_sees_the_device_being_set_but_only_for_its_timer(with_mspti):
    ran = timed(with_mspti, "three_kernels", "-m", "timing.timer=kernel,event")
    assert list(ran.rows["timer"]) == ["kernel", "event"]
    assert list(ran.rows["kernels"][0][:2]) == ["Short", "Long"]
    assert set(ran.logged("LD_PRELOAD")) == {"libmspti.so", ""}


def test_without_mspti_the_kernel_timer_names_it(tmp_path):
    row = timed(tmp_path, "plain", "timing.timer=kernel").row("plain")
    assert (row.status, row.stage) == ("error", "timing")
    assert f"needs {tmp_path}/cann/lib64/libmspti.so" in row.message
