"""C launchers and the op format, on a kernel library that the runner has never heard of."""

import pytest

from tests.conftest import run_runner


@pytest.fixture(scope="module")
def rows(run_there):
    return run_there("-m", "op=affine,stored").set_index("impl")


def test_every_style_of_launcher_passes_and_is_timed(rows):
    right = rows[~rows.index.str.startswith("bad_")]
    assert len(right) == 16
    assert dict(right.message[right.status != "pass"]) == {}
    assert (right.time_us > 0).all()


@pytest.mark.parametrize(
    ("impl", "words"),
    [
        ("bad_status", "507000"),
        ("bad_name", "Near matches:\n  kernels::run_affine("),
        ("bad_choice", "Choose one with `symbol`"),
        ("bad_choice", "as `symbol: _ZN7kernels10run_affineEPKfPfRKlffPv`"),
        ("bad_width", "parameter 4 is float, not double"),
        ("bad_pointer", "parameter 3 is const long&, not int64_t"),
        ("bad_struct", "parameter 2 is const Tiling&, not Tiling"),
        ("bad_library", "libabsent.so was not found"),
    ],
)
def test_what_cannot_launch_says_why(rows, impl, words):
    assert rows.status[impl] == "error"
    assert words in rows.message[impl]


def test_a_wrong_twin_exits_1(folder):
    ended = run_runner("op=affine", "impls=[by_name,bad_twin]", "timing.timer=none", cwd=folder)
    assert ended.code == 1
    assert "1 pass" in ended.out
    assert "mismatch" in ended.out
