import math
import re

import pytest

from runner.cli.report import main
from tests.results.browser import CHROMIUM, open_browser
from tests.results.rows import HOSTILE, make_row, probe_rows, store_sweep, varied_rows

DRAWN_POINTS = "document.querySelectorAll('[data-chart={}] .scatterlayer .point').length"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with open_browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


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
    assert browser.texts("#range, tr.detail code") == ["rerun", "1–1 of 1"]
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
    browser.open(report(probe_rows()))
    cells = ["pass", "unsupported phase1 161002", "error launch 361001", "not tried", "skipped", "not tried"]
    assert [cell.strip() for cell in browser.texts(".matrix td")] == cells
    assert browser.problems == []


def test_ten_thousand_rows_page_sort_and_filter(report, browser):
    browser.open(report([make_row(1.0 + n, params={"n": n}, samples_us=(n + 1.0,)) for n in range(10_000)]))
    assert browser.evaluate(DRAWN_POINTS.format("time")) == 10_000
    assert len(browser.texts("tr.case")) == 100
    for _ in range(2):
        browser.click("#table th:nth-child(4)")
    browser.click("#next")
    assert browser.texts("tr.case:first-child td:nth-child(2), #range") == ["9899", "101–200 of 10,000"]
    browser.fill("#filter", "n=77 pass")
    assert browser.texts("tr.case td:nth-child(2)") == ["77"]
    assert browser.problems == []
