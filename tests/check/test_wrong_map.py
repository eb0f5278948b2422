import numpy as np
import pytest

from runner.check.judge import judge
from runner.check.rules import Rule
from runner.dtypes import DTYPES


def picture(wrong):
    got = wrong.astype(np.float32)
    return judge(got, np.zeros(wrong.shape), DTYPES["fp32"], Rule("exact")).wrong_map


def test_a_small_output_has_a_cell_for_each_element():
    wrong = np.zeros((2, 5, 1), bool)
    assert picture(wrong) is None
    wrong[1, 3:] = True
    assert picture(wrong) == "axis 1 (5) across, axis 0 (2) down\n.....\n...##"


def test_a_vector_is_one_line():
    assert picture(np.arange(640) >= 625) == "axis 0 (640) across\n" + "." * 62 + "+#"
    assert picture(np.ones((), bool)) == "axis 0 (1) across\n#"


@pytest.mark.parametrize("shape", [(17, 65), (3, 7, 100), (5, 1000, 333), (1, 2_000_003)])
def test_each_cell_tells_of_its_own_elements(shape):
    rng = np.random.default_rng(0)
    wrong = rng.random(shape) < 300 / np.prod(shape)
    wrong[..., : shape[-1] // 5] = True
    flat = wrong.reshape(-1, shape[-1])
    y, x = np.indices(flat.shape)
    rows, columns = min(len(flat), 16), min(shape[-1], 64)
    cell = (y * rows // len(flat) * columns + x * columns // shape[-1]).ravel()
    share = np.bincount(cell, flat.ravel()) / np.bincount(cell)
    expected = np.select([share == 0, share == 1], [".", "#"], "+").reshape(rows, columns)
    assert picture(wrong).splitlines()[1:] == list(map("".join, expected))
