"""Rows of `shapes` with a name, a dtype, a check or an expectation, and runs of part of a sweep."""

import shlex
from pathlib import Path

import pytest

from runner.errors import RunnerError
from tests.sweep.lab import impls, log_of, sizes, verdicts


def run_rows(lab, rows, *overrides):
    (lab.path / "conf/experiment").mkdir(parents=True, exist_ok=True)
    (lab.path / "conf/experiment/rows.yaml").write_text(f"defaults: [override /op: twice]\nshapes: {rows}\n")
    return lab.run("experiment=rows", *overrides)


def test_rows_that_differ_only_in_name_or_check_are_variants_of_one_case(lab):
    rows = "[{n: 9}, {n: 9, name: loose, check: {atol: 0.02}}, {n: 9, check: {golden: none}}, {n: 9}]"
    frame = run_rows(lab, rows, impls("one_wrong"))
    assert verdicts(frame) == ["fail mismatch", "pass", "unchecked"]
    assert (frame.case_id.nunique(), list(frame.variant)) == (1, [0, 1, 2])
    assert list(frame["name"].fillna("")) == ["", "loose", ""]
    assert [verdicts(lab.run(*shlex.split(each)[3:])) for each in frame.repro[:2]] == [
        ["fail mismatch"],
        ["pass"],
    ]


def test_a_rows_check_lies_over_the_experiments(lab):
    rows = "[{n: 9}, {n: 10, check: {rule: exact}}, {n: 11, check: {slack_bytes: 4}}]"
    frame = run_rows(lab, rows, impls("one_wrong"), "check.atol=0.02")
    assert verdicts(frame) == ["pass", "fail mismatch", "pass"]
    assert list(frame.rule) == ["allclose", "exact", "allclose"]


def test_a_row_with_a_dtype_runs_in_that_one_alone(lab):
    frame = lab.run(
        "op=copy",
        impls("right"),
        "dtypes=[int8,int32]",
        "shapes=[{dims:[5]},{dims:[6],dtype:half},{dims:[7],dtype:int8}]",
    )
    assert list(zip(frame.dtype, frame.param_dims.str[0], strict=True)) == [
        ("int8", 5),
        ("int8", 7),
        ("int32", 5),
        ("fp16", 6),
    ]


@pytest.mark.parametrize(
    ("expect", "accepted"),
    [
        ("fail", {"one_wrong", "skips_tail"}),
        ("{status: fail, match: never written}", {"skips_tail"}),
        ("error", {"returns_error"}),
        ("unsupported", {"refuses"}),
        ("crash", {"segfaults"}),
    ],
)
def test_only_the_impls_own_outcome_meets_an_expectation(lab, expect, accepted):
    own = ("right", "one_wrong", "skips_tail", "returns_error", "refuses", "segfaults")
    others = ("no_library", "no_symbol", "dies_on_load", "dies_in_setup")
    frame = run_rows(lab, f"[{{expect: {expect}}}]", impls(*own, *others))
    assert set(frame[frame.accepted].impl) == accepted
    assert all(message.startswith("Expected") for message in frame[~frame.accepted].message)


def test_a_known_failure_that_starts_to_pass_is_reported(lab):
    rows = "[{expect: {status: fail, why: the tail is dropped}}]"
    assert run_rows(lab, rows, impls("skips_tail")).attrs["exit_code"] == 0
    frame = run_rows(lab, rows, impls("right"))
    assert (frame.attrs["exit_code"], list(frame.expect), list(frame.status)) == (1, ["fail"], ["pass"])
    assert frame.message[0].startswith("Expected fail (the tail is dropped), but the status is pass.")


def test_a_broken_golden_meets_no_expectation(lab):
    frame = run_rows(lab, "[{expect: error, check: {golden: 'impl:returns_error'}}]", impls("right"))
    assert (frame.status[0], frame.stage[0], frame.accepted[0]) == ("error", "golden", False)


def test_a_negative_test_needs_no_answer_from_the_golden(lab):
    kernels = impls("returns_error", "right")
    frame = run_rows(lab, "[{expect: error, how: raises}]", kernels, "op.golden=goldens.py:unruly")
    assert (list(frame.stage), list(frame.accepted)) == (["launch", "golden"], [True, False])


def test_the_manuals_negative_test(lab):
    manual = (Path(__file__).parents[2] / "docs/verdicts.md").read_text()
    (lab.path / "conf/experiment").mkdir(parents=True)
    example = manual.partition("## Expected failures")[2].split("```")[1].removeprefix("yaml")
    (lab.path / "conf/experiment/negative.yaml").write_text(example)
    frame = lab.run("experiment=negative")
    assert (list(frame.status), frame.attrs["exit_code"]) == (["pass", "unsupported"], 0)


def test_a_csv_file_has_the_same_columns(lab):
    (lab.path / "rows.csv").write_text(
        "Name,n,dtype,check,check.atol,expect,expect.match\n"
        "007,9,float,,2e-2,,\n"
        'exact,9,,"{rule: exact}",,fail,[7]\n'
        "elsewhere,9,,,,fail,[8]\n"
    )
    frame = lab.run("op=twice", impls("one_wrong"), "shapes=rows.csv")
    assert list(frame["name"]) == ["007", "exact", "elsewhere"]
    assert list(frame.rule) == ["allclose", "exact", "auto"]
    assert list(frame.accepted) == [True, True, False]


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("check.atol", "#N/A", "column 'check.atol': '#N/A' is not a number"),
        ("check.trials", "#REF!", "column 'check.trials': '#REF!' is not a YAML value"),
        ("check.rule", "exakt", "check.rule: 'exakt' is not valid"),
        ("expect", "fial", "expect.status: 'fial' is not valid"),
        ("dtype", "fp17", "dtype: "),
    ],
)
def test_a_wrong_cell_is_refused_by_its_line(lab, column, cell, words):
    (lab.path / "rows.csv").write_text(f"n,{column}\n8,\n9,{cell}\n")
    with pytest.raises(RunnerError, match=f"rows.csv:3: {words}"):
        lab.run("op=twice", "shapes=rows.csv")


def test_a_tolerance_may_have_a_decimal_comma(lab):
    (lab.path / "rows.csv").write_text("n;check.atol\n9;0,02\n9;0,002\n")
    assert verdicts(lab.run("op=twice", impls("one_wrong"), "shapes=rows.csv")) == ["pass", "fail mismatch"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("{expect: fial}", r"rows.yaml:2: shapes.0.expect: 'fial' is not valid. Did you mean 'fail'"),
        ("{expect: {match: x}}", "shapes.0.expect.status: is missing"),
        ("{check: {atl: 1}}", "shapes.0.check.atl: is not a key. Did you mean 'atol'"),
        ("{check: {trials: 0}}", "shapes.0.check.trials: 0 is not valid"),
        pytest.param(f"{{name: {'x' * 1001}}}", "shapes.0.name: is over 1,000 characters", id="long name"),
        ("{dtype: fp17}", "shapes.0.dtype: "),
    ],
)
def test_a_wrong_row_is_refused_by_its_key(lab, row, words):
    with pytest.raises(RunnerError, match=words):
        run_rows(lab, f"[{row}]")


def test_a_parameter_called_name_stays_a_parameter(lab):
    frame = lab.run("op=twice", impls("right"), "+op.params.name=a", "shapes=[{name:b}]")
    assert (frame.param_name[0], frame["name"].isna()[0]) == ("b", True)


def test_resume_reruns_a_row_whose_expectation_changed(lab):
    assert run_rows(lab, "[{n: 9}]", impls("one_wrong")).attrs["exit_code"] == 1
    frame = run_rows(lab, "[{n: 9, expect: fail}]", impls("one_wrong"), f"resume={lab.latest}")
    assert (frame.attrs["exit_code"], len(frame)) == (0, 1)


def test_fail_fast_stops_at_the_first_rejected_row_and_resume_goes_on(lab):
    frame = lab.run("op=twice", impls("needs_more", "right", "one_wrong"), sizes([9, 10]), "fail_fast=true")
    assert (verdicts(frame), frame.attrs["exit_code"]) == (["skipped", "pass", "fail mismatch"], 1)
    assert len(lab.call(f"resume={lab.latest}", "fail_fast=false")) == 6


def test_rounds_run_without_a_timer_too(lab):
    lab.run("op=twice", impls("logged"))
    once = len(lab.launches())
    frame = lab.run("op=twice", impls("logged"), "timing.rounds=3")
    assert (frame.rounds[0], frame.time_us.isna()[0]) == (3, True)
    assert len(lab.launches()) - once >= 3 * 2


def test_only_failed_runs_what_a_sweep_did_not_accept(lab):
    first = run_rows(lab, "[{n: 9}, {n: 9, name: known, expect: fail}]", impls("right", "one_wrong"))
    again = lab.call("only_failed=outputs/latest")
    assert list(zip(again.impl, again["name"].fillna(""), strict=True)) == [
        ("one_wrong", ""),
        ("right", "known"),
    ]
    assert again.attrs["folder"] != first.attrs["folder"]
    assert len(lab.call("resume=outputs/latest")) == 2
    assert list(lab.call("only_failed=outputs/latest", "check.atol=1").status) == ["pass", "pass"]
    assert list(lab.call("only_failed=outputs/latest")["name"]) == ["known"]


def test_only_failed_of_an_impossible_path_is_refused(lab):
    with pytest.raises(RunnerError, match="not a sweep's folder"):
        lab.call(f"only_failed={'x' * 5000}")


def test_only_failed_of_a_green_sweep_runs_nothing(lab):
    lab.run("op=twice", impls("right"))
    frame = lab.call("only_failed=outputs/latest")
    assert (len(frame), frame.attrs["exit_code"]) == (0, 0)
    assert "only_failed" in log_of(frame)
