import dataclasses
import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from runner.analysis.records import summary_records
from runner.analysis.support import probes_support
from runner.results.store import read_sweep
from runner.terminal.summary import print_summary
from tests.results.rows import HOSTILE, make_row, probe_rows, store_sweep, varied_rows


@pytest.fixture
def summary(tmp_path):
    def render(rows, width=80, matrix=False):
        console = Console(file=io.StringIO(), width=width, color_system=None)
        print_summary(summary_records(read_sweep(store_sweep(tmp_path, rows))), console, matrix)
        return console.file.getvalue()

    return render


def words(text):
    return [line.split() for line in text.splitlines()]


def test_the_table_has_what_varies_and_the_heading_what_does_not(summary):
    method = {"statistic": "mean", "timer": "wall", "cache": "hot", "samples_us": (9.0, 11.0)}
    text = summary([make_row(10.0, params={"n": n, "streams": 4}, **method) for n in (1, 2)])
    assert "host (CPU figures, not NPU)" in text
    assert "add custom streams=4" in text
    assert "wall timer, hot cache, mean of 2 samples after 3 warm-ups" in text
    assert ["dtype", "n", "status", "mean", "us", "std", "us", "min", "us", "GB/s"] in words(text)
    assert ["fp32", "2", "pass", "10.0", "1.00", "9.00", "0.410"] in words(text)
    assert text.endswith("2 cases: 2 pass\n")


def test_optional_figures_go_first_when_space_is_short(summary):
    rows = [dataclasses.replace(row, tflops=row.gbps) for row in varied_rows()]
    narrow, wide = summary(rows, width=70), summary(rows, width=120)
    assert "TFLOPS" in wide and "TFLOPS" not in narrow
    assert "median" in narrow.split("dtype")[1] and "speedup" in narrow
    assert max(map(cell_len, narrow.splitlines())) <= 70


def test_figures_that_tell_nothing_are_left_out(summary):
    assert "TFLOPS" not in summary(varied_rows(), width=200)
    cold, hot = (make_row(1.0, cache=cache, pct_peak_gbps=259.0) for cache in ("cold", "hot"))
    assert "259" in summary([cold], width=200)
    assert "259" not in (text := summary([hot], width=200)) and "no share of the memory's peak" in text


def test_long_lists_are_shortened_and_still_told_apart(summary):
    lists = [(64,) * 32, tuple(range(100)), (*range(99), 0), ((1024, 1024, 1024, 1024),) * 9, (1, 2)]
    text = summary([make_row(10.0, params={"sizes": sizes}) for sizes in lists])
    assert [line[1] for line in words(text) if line[:1] == ["fp32"]] == [
        *("[64x32]", "[0,1,2,3,4,5,6,...](100)#1", "[0,1,2,3,4,5,6,...](100)#2"),
        *("[[1024,1024,1024,1024]x9]", "[1,2]"),
    ]
    assert max(map(cell_len, text.splitlines())) <= 80 and "show --columns sizes" in text


@pytest.mark.parametrize("width", [80, 30])
def test_no_number_is_ever_cut(summary, width):
    rows = [make_row(12345678.0, params={f"名字{k}": 10**9 * n + k for k in range(7)}) for n in (1, 2)]
    text = summary(rows, width)
    assert text.split().count("12345678") >= 2
    assert all(f"名字{k}={2 * 10**9 + k}" in text.split() for k in range(7))
    assert max(map(cell_len, text.splitlines())) <= 80


def test_variants_of_one_case_are_told_apart(summary):
    text = summary([make_row(10.0, seed=seed, variant=seed) for seed in (0, 1)])
    assert ["dtype", "seed", "status"] in [line[:3] for line in words(text)]


def test_failures_are_grouped_and_their_text_stays_text(summary):
    repro = "python -m runner " + " ".join(f"params.p{n}=[{n}]" for n in range(12))
    text = summary(
        [make_row(status="error", params={"n": n}, message=HOSTILE, repro=repro) for n in range(5)]
    )
    assert text.count("[bold]x[/bold]") == 1
    assert "and 2 more" in text
    assert f"    {repro}" in text.splitlines()
    assert "\x1b" not in text and "\x07" not in text


def test_a_large_sweep_stays_short_and_shows_its_one_crash(summary):
    rows = [
        make_row(status="fail", reason="mismatch", params={"n": n}, message=f"{n} wrong") for n in range(2999)
    ]
    text = summary([*rows, make_row(status="crash", reason="SIGSEGV", params={"n": -1})])
    assert len(text.splitlines()) < 80
    assert "crash (SIGSEGV): fp32 n=-1" in text
    assert "python -m runner show --failures" in text
    assert "3,000 cases: 2,999 fail, 1 crash" in text


def test_warnings_come_with_advice(summary):
    assert "timing.repeat" in summary([make_row(10.0, warnings=("noisy",))])


def test_a_warning_shows_what_each_row_says_of_it(summary):
    rows = [
        make_row(params={"n": n}, warnings=("vacuous",), message=f"Tensors are in x\nvacuous: y{n}: flat")
        for n in range(9)
    ]
    text = summary(rows)
    assert "n=1: y1: flat" in text and "y8: flat" not in text and "Tensors" not in text


def test_the_matrix_gives_the_failing_stage_and_code(summary):
    lines = words(summary(probe_rows(), matrix=True))
    assert lines[lines.index(["op", "fp16", "bf16"]) + 2 :][:5] == [
        ["cast_nz", "pass", "unsupported"],
        ["phase1", "161002"],
        ["rms_norm", "error", "-"],
        ["launch", "361001"],
        ["all_reduce", "skipped", "-"],
    ]


def test_a_matrix_cell_shows_its_worst_case(summary):
    text = summary([make_row(), make_row(status="fail", reason="overrun", params={"n": 1})], matrix=True)
    assert ["add", "fail"] in words(text) and "overrun (1/2)" in text


def test_only_sweeps_about_support_are_probes(tmp_path):
    sweeps = [probe_rows(), [make_row(op="a"), make_row(op="b")], varied_rows(), [make_row()], []]
    verdicts = [probes_support(summary_records(read_sweep(store_sweep(tmp_path, rows)))) for rows in sweeps]
    assert verdicts == [True, True, False, False, False]


def test_no_rows(summary):
    assert summary([]) == "No case has finished.\n"


def test_a_sweep_in_which_no_case_ran_says_so(cli):
    ended = cli("op=all_reduce")
    assert ended.code == 0 and ended.out.splitlines()[-2].startswith("NO CASE RAN: all were skipped")
    assert "NO CASE RAN" not in cli("op=all_reduce", "params.world=1", "timing.timer=none").out


def test_a_cold_bandwidth_far_over_the_peak_points_to_bytes(sweep):
    words = ("op=relu", "dtypes=[fp32]", "timing.warmup=1", "timing.repeat=3", "peaks.gbps=100")
    assert "over_peak" not in sweep(*words).warnings.item()
    assert "over_peak" not in sweep(*words, "op.bytes=1e12", "timing.cache=hot").warnings.item()
    assert "over_peak: 1,000,000,000,000 `bytes`" in sweep(*words, "op.bytes=1e12").message.item()
