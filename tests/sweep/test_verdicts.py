"""Each wrong kernel gets its verdict, beside right twins that pass."""

import pytest

from tests.sweep.lab import TIMED, by_impl, impls, sizes, verdicts

FOLLOWS_POISON = "The kernel may add to its output, read scratch before writing it"
LATER = "The first launch was right; a later one was not."
WHILE_TIMED = "The first launch was right; a timed one was not."

# In running order: the idle kernels get the very memory in which a right one has just left its result.
UNTIMED_KERNELS = {
    "right": ("pass", None),
    "does_nothing": ("fail unwritten", "never written"),
    "right_through_scratch": ("pass", None),
    "copies_earlier_scratch": ("fail unwritten", "never written"),
    "one_wrong": ("fail mismatch", "[7]"),
    "writes_nan": ("fail mismatch", "[7]"),
    "writes_poison_nan": ("fail mismatch", "[7]"),
    "skips_tail": ("fail unwritten", "last 3"),
    "accumulates": ("fail mismatch", FOLLOWS_POISON),
    "reads_fresh_scratch": ("fail mismatch", FOLLOWS_POISON),
    "reads_past_input": ("fail mismatch", "[999]"),
    "wrong_first": ("fail mismatch", "[0]"),
    "wrong_later": ("fail mismatch", LATER),
    "works_once": ("fail unwritten", LATER),
    "modifies_input": ("fail input_modified", "changed 1 bytes of the input 'x', first at [5]"),
    "restores_input_roughly": ("fail input_modified", "of the input 'x'"),
    "restores_input_exactly": ("pass", None),
    "wobbles": ("pass", None),
    "fills_workspace": ("pass", None),
    "refuses": ("unsupported", "161002"),
    "needs_more": ("skipped", "requires n > 1000"),
    "no_library": ("error", "libabsent.so was not found"),
    "no_symbol": ("error", "absent"),
    "overruns": ("fail overrun", "wrote 24 bytes past the end of 'y'"),
    "underruns": ("fail overrun", "wrote 8 bytes before the start of 'y'"),
    "copies_guard_band": ("fail overrun", "wrote 32 bytes past the end of 'y'"),
    "overruns_scratch": ("fail overrun", "wrote 4 bytes past the end of 'scratch'"),
    "overruns_input": ("fail overrun", "wrote 16 bytes past the end of 'x'"),
    "overruns_workspace": ("fail overrun", "wrote 8 bytes past the end of the workspace of aclnnSpill"),
}
TIMED_KERNELS = {
    "right": ("pass", None),
    "wrong_while_timed": ("fail mismatch", WHILE_TIMED),
    "idle_while_timed": ("fail mismatch", WHILE_TIMED),
    "modifies_input_while_timed": ("fail", "The first launch was right"),
    "wobbles": ("pass", None),
    "erratic": ("pass", None),
    "off_stream": ("pass", None),
    "leaves_stream_while_timed": ("fail off_stream", "timed launches, the device stayed busy"),
    "leaves_stream_once": ("pass", None),
    "overruns_while_timed": ("fail overrun", WHILE_TIMED),
}


@pytest.fixture(scope="module")
def untimed(shared_lab):
    return shared_lab.run("op=twice", impls(*UNTIMED_KERNELS))


@pytest.fixture(scope="module")
def timed(shared_lab):
    return shared_lab.run("op=twice", impls(*TIMED_KERNELS), *TIMED)


def assert_verdict(frame, impl, verdict, words):
    row = by_impl(frame)[impl]
    assert verdicts(frame[frame.impl == impl])[0].startswith(verdict), row.message
    assert words is None or words in row.message
    assert row.passed == (verdict == "pass")


@pytest.mark.parametrize("impl", UNTIMED_KERNELS)
def test_verdict(untimed, impl):
    assert_verdict(untimed, impl, *UNTIMED_KERNELS[impl])


@pytest.mark.parametrize("impl", TIMED_KERNELS)
def test_verdict_with_timing(timed, impl):
    assert_verdict(timed, impl, *TIMED_KERNELS[impl])


def test_a_failure_has_figures_and_sets_the_exit_code(untimed):
    row = by_impl(untimed)["one_wrong"]
    assert (row.mismatches, row.worst_output, list(row.worst_index)) == (1, "y", [7])
    assert row.max_abs_err == pytest.approx(0.01, rel=1e-3)
    assert untimed.attrs["exit_code"] == 1


def test_a_computed_nan_is_not_blamed_on_the_poison(untimed):
    assert FOLLOWS_POISON not in by_impl(untimed)["writes_poison_nan"].message


def test_only_right_kernels_have_timings(timed):
    assert list(timed.time_us.notna()) == list(timed.passed)


def test_warnings(untimed, timed):
    warned = {row.impl: list(row.warnings) for row in untimed.itertuples() if len(row.warnings)}
    assert warned == {"wobbles": ["nondeterministic"]}
    rows = by_impl(timed)
    assert list(rows["wobbles"].warnings).count("nondeterministic") == 1
    assert "noisy" in rows["erratic"].warnings
    assert ("off_stream" in rows["off_stream"].warnings, rows["off_stream"].timer) == (True, "wall")
    assert "nondeterministic" not in rows["right"].warnings


def test_a_check_that_zeros_would_pass_is_vacuous(lab):
    frame = lab.run("-m", "op=twice", impls("right"), "check.atol=1e-6,10")
    assert [list(each) for each in frame.warnings] == [[], ["vacuous"]]


def test_a_result_kept_from_an_earlier_case_fails(lab):
    frame = lab.run("op=twice", impls("replays_first_result"), sizes([1000, 999]))
    assert verdicts(frame) == ["fail mismatch"] * 2


def test_without_a_golden_the_guards_still_work(lab):
    kernels = impls("one_wrong", "skips_tail", "modifies_input", "underruns")
    frame = lab.run("op=twice", kernels, "check.golden=none")
    assert verdicts(frame) == ["unchecked", "fail unwritten", "fail input_modified", "fail overrun"]


def test_slack_forgives_only_that_much_past_the_end(lab):
    frame = lab.run("op=twice", impls("overruns", "copies_guard_band"), "check.slack_bytes=24")
    assert verdicts(frame) == ["pass", "fail overrun"]


def test_outputs_that_hold_the_poisons(lab):
    dtypes = ["int8", "uint8", "int32", "int64", "fp16", "fp8_e4m3"]
    frame = lab.run("op=copy", f"dtypes=[{','.join(dtypes)}]")
    assert verdicts(frame) == ["pass", "fail unwritten"] * len(dtypes)


def test_empty_and_scalar_tensors(lab):
    frame = lab.run("op=copy", impls("right"), "grid.dims=[[],[0],[3,0,2]]", "dtypes=[fp32,int8]", *TIMED)
    assert verdicts(frame) == ["pass"] * 6


def test_in_place_outputs(lab):
    """`add_ten` returns an error if its input was not restored before a launch, timed or not."""
    frame = lab.run("op=add_ten", "shapes=[{start:0,count:100},{start:20,count:30}]", *TIMED)
    whole, part = verdicts(frame)[:3], verdicts(frame)[3:]
    assert whole == ["pass", "fail mismatch", "pass"]
    assert part == ["pass", "fail mismatch", "fail input_modified"]


@pytest.mark.slow
def test_more_than_2_to_the_31_elements(lab):
    frame = lab.run("op=copy", "dtypes=[int8]", f"params.dims=[{2**31 + 256}]", "timeout_s=600")
    if any("The case needs" in message for message in frame.message.dropna()):
        pytest.skip("needs about 14 GiB of memory")
    assert verdicts(frame) == ["pass", "fail unwritten"]
    assert f"[{2**31 + 255}]" in frame.message[1]
