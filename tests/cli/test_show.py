import csv
import io
from xml.etree import ElementTree

import pytest

from runner.cli.show import main
from runner.errors import ConfigError, StoreError
from tests.results.rows import HOSTILE, make_row, probe_rows, store_sweep, varied_rows


@pytest.fixture
def show(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")

    def run(rows, *argv):
        store_sweep(tmp_path / "outputs", rows)
        assert main(list(argv)) == 0
        return capsys.readouterr().out

    return run


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_default_is_the_latest_sweep_in_full(show):
    show(probe_rows())
    text = show([make_row(5.0, params={"n": n, "alpha": 2}) for n in range(150)])
    assert text.count(" pass ") == 150
    assert text.count("alpha") == 1


@pytest.mark.parametrize(
    ("conditions", "count"),
    [
        (["dtype=bf16"], 10),
        (["dtype=bfloat16,float32"], 20),
        (["impl!=aclnn", "n>=65536"], 6),
        (["param_n = 1024.0"], 4),
        (["time_us<5", "repro~BF16"], 2),
        (["message=null"], 20),
        (["passed=false"], 0),
    ],
)
def test_filters(show, conditions, count):
    options = [word for condition in conditions for word in ("--where", condition)]
    assert len(table(show(varied_rows(), "--format", "csv", *options))) == count


def test_lists_can_be_filtered(show):
    rows = [make_row(params={"axes": (0, 1)}), make_row(params={"axes": (1,)}, warnings=("noisy", "vacuous"))]
    assert table(show(rows, "--format=csv", "--where=axes=[0, 1],[5]"))[0]["param_axes"] == "[0,1]"
    assert table(show(rows, "--format=csv", "--where=warnings=noisy"))[0]["param_axes"] == "[1]"


def test_sorting_is_numeric_and_leaves_empty_cells_last(show):
    rows = [make_row(time_us, params={"n": n}) for n, time_us in enumerate([None, 9.0, 100.0, 20.0])]
    for key, expected in (("time_us", "1320"), ("time_us:desc", "2310"), ("dtype,n:desc", "3210")):
        assert "".join(row["param_n"] for row in table(show(rows, "--format=csv", "--sort", key))) == expected


def test_failures_are_the_rows_that_were_not_accepted(show):
    assert [row["op"] for row in table(show(probe_rows(), "--failures", "--format=csv"))] == ["rms_norm"]
    assert "None of the 20 cases" in show(varied_rows(), "--failures")


def test_best_ignores_wrong_and_untuned_cases(show):
    times = {(1, 8): 10.0, (1, 20): 15.0, (1, 40): 30.0, (2, 8): 50.0, (2, 20): 25.0}
    rows = [make_row(time_us, params={"n": n, "block_dim": blocks}) for (n, blocks), time_us in times.items()]
    rows += [
        make_row(status="fail", params={"n": 2, "block_dim": 40}),
        make_row(1.0, impl="aclnn", params={"n": 1}),
    ]
    lines = [line.split() for line in show(rows, "--best", "block_dim").splitlines()]
    assert [line for line in lines if "fp32" in line] == [
        ["custom", "fp32", "1", "8", "10.0", "0.410", "20", "1.50", "3.00"],
        ["custom", "fp32", "2", "20", "25.0", "0.164", "8", "2.00", "2.00"],
    ]
    assert [row["impl"] for row in table(show(rows, "--best=impl", "--format=csv"))] == ["aclnn", "custom"]


def test_csv_holds_no_formula(show, tmp_path):
    rows = [make_row(1 / 3, tag="=cmd()", message='-1, "x"\nnext', params={"n": -4, "mode": "@a"})]
    show(rows, "-o", "new/out.csv")
    (row,) = table((tmp_path / "new/out.csv").read_text(encoding="utf-8-sig"))
    assert (row["tag"], row["param_mode"], row["message"]) == ("'=cmd()", "'@a", '\'-1, "x"\nnext')
    assert (row["param_n"], float(row["time_us"]), row["backend"]) == ("-4", 1 / 3, "host")


def test_markdown_holds_no_markup(show):
    from markdown_it import MarkdownIt

    message = "a|b \\| <i>x</i> *y* _z_ __w__ `c` [l](u) &amp; ~~s~~ two\nlines block_dim"
    text = show([make_row(status="error", message=message, tag="<b>t</b>")], "--format=markdown")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert inline[-1].content == message.replace("\n", " ")
    assert "not NPU" in text


def test_junit_is_well_formed_and_follows_accept(show):
    wrong = make_row(status="fail", reason="mismatch", message=HOSTILE + "\0]]>", repro="rerun 'it'")
    root = ElementTree.fromstring(show([*probe_rows(), wrong], "--format=junit").encode())
    assert root.attrib == {"tests": "5", "failures": "1", "errors": "1", "skipped": "2"}
    failure = root.find(".//testcase[@classname='add.custom'][@name='fp32 n=1024']/failure")
    assert "</script><img" in failure.text and failure.text.endswith("rerun 'it'")


def test_junit_tells_named_rows_apart_and_fails_an_unmet_expectation(show):
    rows = [make_row(name="plain"), make_row(name="known", variant=1, expect="fail", accepted=False)]
    root = ElementTree.fromstring(show(rows, "--format=junit").encode())
    assert [each.get("name").split()[0] for each in root.iter("testcase")] == ["name=plain", "name=known"]
    assert (root.get("failures"), root.get("errors")) == ("1", "0")


def test_a_probe_ends_in_its_matrix(show):
    assert "phase1 161002" in show(probe_rows())


@pytest.mark.parametrize("chosen", ["table", "markdown", "csv", "junit"])
def test_an_empty_sweep_shows_in_every_format(show, chosen):
    assert "pass" not in show([], "--format", chosen).replace("passed", "")


def test_a_killed_sweep_is_read_without_changing_it(tmp_path, capsys):
    folder = store_sweep(tmp_path, varied_rows(), merged=False)
    before = sorted(folder.rglob("*"))
    assert main([str(folder)]) == 0
    output = capsys.readouterr()
    assert "20 cases: 20 pass" in output.out and f"resume={folder}" in output.err
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("--where=dtyp=fp16", "Did you mean 'dtype'"),
        ("--where=dtype", "Write NAME=VALUE"),
        ("--where=n>big", "needs a number"),
        ("--sort=gpbs", "Did you mean 'gbps'"),
        ("--sort=n:up", "n:desc"),
        ("--best=alpah", "Did you mean 'alpha'"),
        ("--columns=rsme", "Did you mean 'rmse'"),
    ],
)
def test_mistakes_get_advice(show, option, advice):
    with pytest.raises(ConfigError, match=advice):
        show(varied_rows(), option)


def test_without_any_sweep_it_says_to_run_one(show):
    with pytest.raises(StoreError, match="run a sweep first"):
        main([])
