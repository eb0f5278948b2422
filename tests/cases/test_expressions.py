import math
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.cases.expressions import NotYetKnownError, Scope, whole_number

NAMES = {"n": 12, "m": -5, "half": 0.5, "xs": [3, 1, 4], "dtype": "fp16"}
SCOPE = Scope(NAMES | {"device": SimpleNamespace(count=2, secret=1)})
PYTHON = {"prod": math.prod, "cdiv": lambda a, b: -(-a // b)}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

FORMS = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "//", "%", "<", ">=", "==", "!=", "and", "or")),
    "{} - {} * {}",
    "({} < {} <= {})",
    "({} if {} else {})",
    "(not {})",
    "(-{})",
    "({}) ** 2",
    "min({}, {})",
    "max([{}, *xs])",
    "cdiv({}, {})",
    "xs[int({}) % 3]",
    "({} in xs[1:])",
    "sum(i * {} for i in xs if i > {})",
    "prod([i + j + {} for i in range(2) for j in xs[:1]])",
]
LEAVES = st.sampled_from(["n", "m", "half", "0", "1", "7", "2.5", "len(xs)", "True"])
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=9,
)
TOKENS = "n xs device . count __class__ ( ) [ ] { } : , * ** << % - for in if else lambda 9 999999 'a' range"


@seeded
@given(EXPRESSIONS)
def test_agrees_with_python(text):
    try:
        expected = eval(text, PYTHON | NAMES)
    except ZeroDivisionError:
        with pytest.raises(ValueError, match=r"by zero|modulo"):
            SCOPE.evaluate(text)
    else:
        assert repr(SCOPE.evaluate(text)) == repr(expected)


@seeded
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=9).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_data_or_a_value_error(text):
    with suppress(ValueError):
        value = SCOPE.evaluate(text)
        assert isinstance(value, int | float | str | bytes | list | tuple | dict | SimpleNamespace | None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'BNSD'", "BNSD"),
        ("dtype == float16", True),
        ("ACL_BF16", "bf16"),
        ("nbytes(dtype) * n", 24),
        ("device.count", 2),
        ("[true, null]", [True, None]),
        (["n", {"a": "n + 1"}, 2], [12, {"a": 13}, 2]),
    ],
)
def test_words_and_containers(text, expected):
    assert SCOPE.evaluate(text) == expected


def test_indexing_a_long_list_is_cheap():
    assert Scope({"xs": [1] * 5000}).evaluate("sum(xs[i] for i in range(5000))") == 5000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9 ** 9 ** 9", "256 bits"),
        ("1 << 9999", "256 bits"),
        ("prod([99] * 9999)", "256 bits"),
        ("range(10 ** 30)", "10,000 items"),
        ("[0] * 10 ** 12", "cannot evaluate"),
        ("[[[0] * 999] * 999] * 999", "steps"),
        ("[range(9999) for i in range(9999)]", "steps"),
        ("'%9999999999d' % 1", "numbers only"),
        pytest.param("1+" * 99999 + "1", "10,000 characters", id="long"),
        pytest.param("-" * 5000 + "1", "expression", id="deep"),
        ("__import__('os')", "not a function"),
        ("n.__class__", "not a known name"),
        ("device.secret", "not a known name"),
        ("[device.count for device in [xs]]", "plain name"),
        ("[1 for xs[0] in xs]", "plain name"),
        ("lambda: 1", "Lambda"),
        ("f'{n}'", "JoinedStr"),
        ("m ** half", "real root"),
        ("1j", "no real number"),
        ("xss", "Did you mean 'xs'"),
        ("cdv(n, 2)", "Did you mean 'cdiv'"),
        ("min(n", "quote this"),
        ("{n}", "needs no braces"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(ValueError, match=message):
        SCOPE.evaluate(text)


def test_an_incomplete_scope_defers_unknown_names():
    with pytest.raises(NotYetKnownError):
        Scope({}, complete=False).evaluate("tiles + 1")


@pytest.mark.parametrize("value", [2.5, True, "2", None, -1, math.nan])
def test_what_is_no_size(value):
    with pytest.raises(ValueError, match=r"whole number|too small"):
        whole_number(value)
