import pytest

from runner.config.overrides import applied, cross
from runner.errors import ConfigError


def jobs(*overrides, multirun=False):
    return list(cross(overrides, multirun, lambda group: ["add", "adds", "mul"]))


@pytest.mark.parametrize(
    ("override", "multirun", "expected"),
    [
        ("a=word", False, ["word"]),
        ("a=TRUE", False, [True]),
        ("a=null", False, [None]),
        ("a=1e3", False, [1000.0]),
        ("a='1,2'", True, ["1,2"]),
        ("a=数据/形状 1.csv", False, ["数据/形状 1.csv"]),
        ("a=[甲,乙 1,010]", False, [["甲", "乙 1", 10]]),
        ("a=min(n, 20) * 2", True, ["min(n, 20) * 2"]),
        ("tag=007", False, ["007"]),
        ("case=12e45", False, ["12e45"]),
        ("output_dir=a,b (1)", True, ["a,b (1)"]),
        ("grid.n=1,2", False, [[1, 2]]),
        ("grid.n=甲,乙", False, [["甲", "乙"]]),
        ("grid.n=range(1,6,2)", False, [[1, 3, 5]]),
        ("a=1,b", True, [1, "b"]),
        ("a=甲,乙", True, ["甲", "乙"]),
        ("a=[1,2],[3],[]", True, [[1, 2], [3], []]),
        ("a=[甲],[乙]", True, [["甲"], ["乙"]]),
        ("a=sort(range(10,0,-4))", True, [2, 6, 10]),
        ("a=sort(range(1,10,4),reverse=true)", True, [9, 5, 1]),
        ("a=sort(range(0,10,4),reverse=true)", True, [8, 4, 0]),
        ("a=sort(sweep=range(10,0,-4))", True, [2, 6, 10]),
        ("a=sort(range(0,1,0.4),reverse=true)", True, [0.8, 0.4, 0]),
        ("grid.n=sort(range(10,0,-4))", False, [[2, 6, 10]]),
        ("op=glob(add*)", True, ["add", "adds"]),
    ],
)
def test_values(override, multirun, expected):
    assert [setting.value for (setting,) in jobs(override, multirun=multirun)] == expected


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["a.c=2", "+a.d=3", "++a.b=4"], {"a": {"b": 4, "c": 2, "d": 3}}),
        (["a={c:2}"], {"a": {"b": 1, "c": 2}}),
        (["a.b=1,2", "a.b=5"], {"a": {"b": 5}}),
        (["~a.b"], {"a": {}}),
        (["empty.n=1"], {"empty": {"n": 1}}),
        (["rows[0].n=2"], {"rows": [{"n": 2}]}),
        (["~rows.0"], {"rows": []}),
    ],
)
def test_applying_leaves_the_shared_config_alone(overrides, expected):
    def fresh():
        return {"a": {"b": 1}, "empty": None, "rows": [{"n": 1}]}

    config = shared = fresh()
    for setting in jobs(*overrides)[0]:
        config = applied(config, setting)
    assert (config, shared) == (fresh() | expected, fresh())


@pytest.mark.parametrize(
    ("overrides", "multirun", "message"),
    [
        (["a=1,2"], False, "add -m"),
        (["a=[1,2"], False, "Close its brackets"),
        (["a=range(0)"], True, "no values"),
        (["a=range(1,5,0)"], True, "over 10,000 values"),
        (["a=shuffle(range(1000000000000))"], True, "over 10,000 values"),
        (["grid.a=range(0,1,1e-9)"], False, "over 1,000,000 values"),
        (["a=range(200)", "b=range(200)"], True, "over 10,000 jobs"),
        (["a=interval(0,1)"], True, "only a list of values or a range"),
        (["a=" + "[" * 5000], False, "32 deep"),
        (["a..b=1"], False, "is not a key"),
    ],
)
def test_refuses(overrides, multirun, message):
    with pytest.raises(ConfigError, match=message):
        jobs(*overrides, multirun=multirun)
