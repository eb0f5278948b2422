"""The timers `kernel` and `graph` on hostacl. Only bounds that a busy machine cannot break are asserted."""

import pytest

from tests.backends.trees import run_in
from tests.sweep.lab import by_impl, impls
from tests.timing.launchers import write_op

FEW = ("timing.warmup=1", "timing.repeat=7")
NOT_CAPTURED = {
    "syncs": "spoilt by synchronizing the stream",
    "downloads": "spoilt by a blocking copy",
    "computes": "it wrote its outputs at once",
    "leaves": "it leaves work on another stream",
}


def timed(folder, timer, *names):
    return by_impl(run_in(folder, write_op(folder), impls(*names), f"timing.timer={timer}", *FEW))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return timed(
        tmp_path_factory.mktemp("kernel"), "kernel", "three_kernels", "slow_call", "irregular", "computes"
    )


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    captured = ("plain", "lasts_200_us", "forks_and_joins", "idle_when_captured")
    return timed(tmp_path_factory.mktemp("graph"), "graph", *NOT_CAPTURED, *captured)


def test_a_launchs_kernels_are_summed_and_keep_their_names_and_shares(kernel):
    row = kernel["three_kernels"]
    assert (row.status, row.timer, row.cache, row.eviction, row.repeat) == (
        "pass",
        "kernel",
        "cold",
        "fill",
        7,
    )
    assert [name.partition("+0x")[0] for name in row.kernels] == ["Short", "Long", "library.so"]
    assert row.min_us >= 3100
    assert sum(row.kernel_shares) == pytest.approx(1)
    assert row.kernel_shares[1] * row.mean_us >= 3000


def test_the_hosts_time_is_left_out(kernel):
    row = kernel["slow_call"]
    assert row.min_us < 10_000 < row.launch_us


def test_launches_with_different_kernels_are_told_apart(kernel):
    lasting = sorted(kernel["irregular"].samples_us)
    assert (len(lasting), lasting[0] >= 200, lasting[3] >= 400, lasting[5] >= 600) == (7, True, True, True)


def test_a_launch_with_no_kernel_is_timed_by_events_and_says_so(kernel):
    row = kernel["computes"]
    assert (row.status, row.timer, row.kernels, "no_kernel" in row.warnings) == ("pass", "event", None, True)


def test_a_graphs_time_is_that_of_one_launch(graph):
    row = graph["lasts_200_us"]
    assert (row.status, row.timer, row.cache) == ("pass", "graph", "hot")
    assert 1 <= row.graph_launches <= 10
    assert row.min_us >= 200
    assert graph["plain"].graph_launches > 10
    assert graph["plain"].min_us < 20


def test_a_stream_that_is_joined_again_is_captured_too(graph):
    assert (graph["forks_and_joins"].status, graph["forks_and_joins"].timer) == ("pass", "graph")


def test_the_replays_are_judged_and_not_the_launches_before_them(graph):
    assert graph["idle_when_captured"].status == "fail"


@pytest.mark.parametrize("name", NOT_CAPTURED)
def test_a_launcher_that_cannot_be_captured_is_told_why(graph, name):
    row = graph[name]
    assert (row.status, row.stage) == ("error", "timing")
    for words in ("cannot be captured", NOT_CAPTURED[name], "timing.timer=event"):
        assert words in row.message


def test_a_launch_that_needs_a_set_up_is_captured_alone(sweep):
    ops = ("-m", "op=add_rms_norm,inplace_add_rms_norm", "dtypes=[fp32]", "params.rows=1")
    frame = sweep(*ops, "timing.timer=graph", "timing.cache=hot,cold", *FEW)
    assert frame.passed.all()
    assert [(row.op, row.cache) for row in frame.itertuples() if row.graph_launches > 1] == [
        ("add_rms_norm", "hot")
    ]


def test_a_collective_is_captured_and_has_no_kernel_time(sweep):
    frame = sweep(
        "-m",
        "op=all_reduce",
        "dtypes=[fp32]",
        "devices=all",
        "timing.timer=graph,kernel",
        "timing.cache=hot",
        *FEW,
    )
    assert (list(frame.status), list(frame.timer)) == (["pass"] * 2, ["graph", "event"])
