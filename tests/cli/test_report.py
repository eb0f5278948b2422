import math
import re

import pytest

from runner.analysis.records import to_records
from runner.analysis.select import parse_condition
from runner.cli.report import main
from runner.results.store import read_sweep
from tests.results.rows import HOSTILE, make_row, probe_rows, store_sweep, varied_rows

DRAWN_POINTS = "document.querySelectorAll('[data-chart={}] .scatterlayer .point').length"


@pytest.fixture
def report(tmp_path):
    def write(rows, merged=True):
        folder = store_sweep(tmp_path, rows, merged=merged)
        assert main([str(tmp_path)]) == 0
        return folder / "report.html"

    return write


def charts(path):
    return re.findall(r'data-chart="(\w+)"', path.read_text(encoding="utf-8"))


def test_only_charts_with_data_are_there(report):
    assert charts(report(varied_rows())) == [
        "time",
        "bandwidth",
        "speedup",
        "roofline",
        "tolerance",
        "spread",
    ]
    assert charts(report([make_row(5.0)])) == ["time", "bandwidth", "spread"]
    assert charts(report(probe_rows())) == charts(report([])) == []


def test_a_killed_sweep_says_so(report):
    assert "still running, or was killed" in report([make_row()], merged=False).read_text(encoding="utf-8")


def test_the_page_draws_offline_and_leads_with_the_verdict(report, browser):
    wrong = make_row(
        status="fail", params={"n": 7}, message="3 differ", repro="rerun", tolerance_used=math.inf
    )
    browser.open(report([*varied_rows(), wrong]))
    assert browser.texts("#verdict")[0].strip() == "1 of 21 cases failed"
    assert "CPU figures, not NPU" in browser.texts("header")[0]
    assert browser.texts("section:first-of-type :is(h2, pre, code)") == ["Failures", "3 differ", "rerun"]
    points = {"time": 20, "bandwidth": 20, "speedup": 10, "roofline": 20, "tolerance": 21}
    assert {key: browser.evaluate(DRAWN_POINTS.format(key)) for key in points} == points
    assert len(browser.texts("[data-chart=spread] path.box")) == 20
    browser.click("#failures-only")
    browser.click("tr.case")
    assert browser.texts(".range, tr.detail code") == ["1–1 of 1", "rerun", "1–1 of 1"]
    assert browser.problems == []


def test_hostile_text_stays_text(report, browser):
    link = '<a href="#x">l</a>'
    names = ("experiment", "tag", "op", "device", "message", "repro", "library", "baseline")
    text = dict.fromkeys(names, HOSTILE) | {"impl": link}
    rows = [make_row(5.0, params={HOSTILE: HOSTILE + str(n)}, **text) for n in range(2)]
    rows += [
        make_row(5.0),
        make_row(status="unsupported", accepted=True, **text),
        make_row(status="error", dtype=link, **text),
    ]
    browser.open(report(rows))
    browser.click("tr.case")
    assert browser.texts("main img, main a[*|href]") == []
    for selector in (
        "h1",
        "#failures pre",
        "#support",
        ".legendtext",
        "#op",
        "#table th",
        "tr.detail",
        "#origin",
    ):
        assert "</script><img src=x" in "".join(browser.texts(selector)), selector
    assert link in "".join(browser.texts(".legendtext"))
    browser.fill("#op", "add")
    assert browser.evaluate(DRAWN_POINTS.format("time")) == 1
    assert browser.problems == []


def test_the_support_matrix(report, browser):
    browser.open(report(probe_rows()), width=375)
    assert browser.evaluate("document.querySelector('.matrix').scrollWidth") < 375
    cells = ["pass", "unsupported phase1 161002 bf16 is not supported", "error launch 361001", "not tried"]
    cells += ["skipped needs two devices", "not tried"]
    assert [" ".join(cell.split()) for cell in browser.texts(".matrix td")] == cells
    assert browser.problems == []


def test_ten_thousand_rows_page_sort_and_filter(report, browser):
    browser.open(report([make_row(1.0 + n, params={"n": n}, samples_us=(n + 1.0,)) for n in range(10_000)]))
    assert browser.evaluate(DRAWN_POINTS.format("time")) == 10_000
    assert len(browser.texts("tr.case")) == 100
    for _ in range(2):
        browser.click("#table th:nth-child(4)")
    browser.click(".next")
    assert browser.texts("tr.case:first-child td:nth-child(2), .range")[:2] == ["101–200 of 10,000", "9899"]
    browser.fill("#filter", "n=77 pass")
    assert browser.texts("tr.case td:nth-child(2)") == ["77"]
    assert browser.problems == []


CONDITIONS = [
    *("speedup<1", "dtype=fp32,bf16", "dtype=BFloat16", "n>=65536", "param_n = 1024.0", "alpha=1.5", "n<inf"),
    *("impl!=aclnn", "n!=1024,8192", "n==8_192", "time_us<=5e0", "repro~BF16", "message=null", "message!="),
    *("passed=false", "passed=True", "passed>0", "axes=[0, 1],[5]", "axes=1", "axes~0,", "warnings=noisy"),
    *("warnings=[]", "message~'out of'", "mode=auto", "mode=3", "mode>2", f"big={2**62 + 1}", "rmse>1e300"),
    *("n=0x400", "impl=Custom", "status=fail, error", "device~cpu", "case~a", "max_abs_err=0"),
]


def test_the_filter_agrees_with_show(report, browser):
    rows = [
        *varied_rows(),
        make_row(params={"axes": (0, 1), "mode": "auto", "big": 2**62}, warnings=("noisy", "vacuous")),
        make_row(params={"axes": (1,), "mode": 3, "big": 2**62 + 1}, max_abs_err=0.0),
        make_row(status="error", params={"axes": (5,)}, message="ran out\nof memory", rmse=math.inf),
        make_row(9000.0, params={"n": 1024, "alpha": 1.5}, dtype="bf16", impl="slow", baseline="aclnn"),
    ]
    path = report(rows)
    frame = read_sweep(path.parent)
    records = to_records(frame)
    browser.open(path)
    counts = set()
    for text in [*CONDITIONS, rows[3].case_id]:
        holds = parse_condition(text.replace("'", ""), list(frame.columns))
        browser.fill("#filter", text)
        assert browser.evaluate("view.rows") == [at for at, row in enumerate(records) if holds(row)], text
        counts.add(len(browser.texts("tr.case")))
        assert browser.texts("#filter-error") == [""]
    assert len(counts) > 8
    browser.fill("#filter", "--where 'n >= 65536' --where dtype=bf16 aclnn")
    assert len(browser.texts("tr.case")) == 3
    for text, advice in {"dtyp=1": "no column 'dtyp'", "n>big": "needs a number", "=4": "NAME=VALUE"}.items():
        browser.fill("#filter", text)
        assert advice in browser.texts("#filter-error")[0]
    assert browser.problems == []


def test_winners_with_their_close_calls(report, browser):
    times = {(1, 8): 10.0, (1, 20): 15.0, (1, 40): 30.0, (2, 8): 25.5, (2, 20): 25.0}
    rows = [make_row(time_us, params={"n": n, "block_dim": blocks}) for (n, blocks), time_us in times.items()]
    browser.open(report([*rows, make_row(status="fail", params={"n": 2, "block_dim": 40})]))
    assert browser.texts(".winners h2") == ["Best block_dim"]
    assert browser.texts(".winners td") == [
        *("fp32", "1", "8", "", "10.0", "20", "1.50×", "3.00×", ""),
        *("fp32", "2", "20", "8", "25.0", "8", "1.02×", "1.02×", "1"),
    ]
    assert browser.texts("tr.case .badge + .badge") == ["best", "close", "best"]
    traces = browser.evaluate("report.charts.time.data")
    assert [(trace["y"], "opacity" in trace) for trace in traces] == [
        ([15, 30, 25.5], True),
        ([10, 25], False),
    ]


def test_a_hazard_shows_its_source_lines(report, browser):
    lines = f"add.cpp\n  6 | int a;\n> 7 | {HOSTILE}'"
    browser.open(report([make_row(status="fail", reason="hazard", message="add.cpp:7", source_lines=lines)]))
    browser.click("tr.case")
    card, row = browser.texts(".source mark")
    assert card == row and card.startswith("> 7 | =1+1") and "</script><img" in card
    assert browser.problems == []
