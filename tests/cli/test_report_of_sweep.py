"""The report of a real sweep of 120 rows, used with a mouse and a keyboard."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import runner
from runner.cli.report import main
from tests.cli.conftest import build_scale


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    build_scale(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert len(runner.run("experiment=blocks", quiet=True)) == 120
        assert main([]) == 0
    return folder / "outputs/latest/report.html"


@pytest.fixture
def page(path, browser):
    browser.open(path)
    yield browser
    assert browser.problems == []


def test_the_keyboard_opens_and_closes_a_row(page):
    page.evaluate("document.querySelector('#table th:last-child button').focus()")
    for key in ("Tab", "Tab", "Enter"):
        page.press(key)
    assert page.texts("tr.case:nth-child(2) + .detail .repro .note") == [
        "Reruns aclnn fp32 rows=7 columns=64"
    ]
    page.press("Enter")
    assert page.texts(".detail") == []


def test_back_restores_the_filter_with_its_rows(page):
    page.fill("#filter", "rows>=128 streams=4 impl=custom")
    page.click("#failures-only")
    page.click("#table th[data-name=param_block_dim]")
    page.evaluate("new Promise((done) => { onhashchange = done; location.hash = 'origin'; })")
    before = page.texts("tr.case")
    page.leave_and_return()
    assert len(before) == 8 and page.texts("tr.case") == before
    assert page.evaluate("[byId('filter').value, byId('failures-only').checked]") == [
        "rows>=128 streams=4 impl=custom",
        True,
    ]


def test_next_shows_the_top_of_the_new_page(page):
    page.click("#cases > .bar:last-child .next")
    assert page.texts(".range")[0] == "101–120 of 120"
    for selector in (".range", "#table thead", "tr.case"):
        assert 0 <= page.box(selector)["top"] < 450, selector


def test_a_copied_command_reruns_the_case_that_it_names(page, tmp_path):
    page.click("#failures summary")
    page.click("#failures details button")
    page.wait_for("document.querySelector('#failures details button').textContent === 'Copied'")
    assert page.texts("#failures details .note")[0] == "Reruns custom fp32 rows=7 columns=64 block_dim=2"
    command = page.evaluate("navigator.clipboard.readText()")
    search = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=tmp_path, env={**os.environ, "PATH": search}, capture_output=True
    )
    assert done.returncode == 1
    (row,) = runner.load(tmp_path).itertuples()
    assert (row.param_rows, row.param_columns, row.param_block_dim, row.reason) == (7, 64, 2, "overrun")
    page.wait_for("document.querySelector('#failures details button').textContent === 'Copy'")


def test_a_mismatch_shows_where_it_lies(page):
    page.fill("#filter", "rows=40 columns=256 block_dim=8")
    page.click("tr.case")
    area = page.evaluate(
        "(({x, y, width, height}) => [x, y, width, height])(all('.detail path.all')[0].getBBox())"
    )
    assert area == [0, 13, 64, 3]  # of 64 by 16 cells; rows 32 to 39 of 40 are wrong
    assert "y: axis 1 (256) across, axis 0 (40) down" in page.texts(".detail figcaption")[0]


def test_an_overrun_is_drawn_as_failed_and_on_top(page):
    traces = page.evaluate("document.querySelector('[data-chart=tolerance]').data")
    assert [trace["name"] for trace in traces[-2:]] == ["fail (overrun)", "fail (mismatch)"]
    assert max(traces[-2]["y"]) < 100 and traces[-2]["marker"]["symbol"] == "x"


def test_a_hot_cache_has_no_share_of_the_peak(page):
    assert not any("peak" in text for text in page.texts("#table th, [data-chart=bandwidth] text"))


def test_a_phone_cuts_nothing_off(path, browser):
    browser.open(path, width=375, height=700)
    browser.click("tr.case")
    assert browser.evaluate("document.documentElement.scrollWidth") == 375
    outside = browser.evaluate(
        """[...all('code, pre, .repro button, .map, .chart text, .pager')].filter((each) => {
          const box = each.getBoundingClientRect();
          const frame = (each.closest('.chart') ?? document.body).getBoundingClientRect();
          return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
        }).map((each) => each.textContent)"""
    )
    assert outside == []
    assert browser.box("[data-chart=spread] .nsewdrag")["width"] > 120
