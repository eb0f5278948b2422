"""The bundled ops that are written in PyTorch, and the manual's page on pytest."""

import pytest
import torch

from runner.goldens import paged_kv, swiglu_quant
from tests.test_tutorial import blocks, follow


@pytest.mark.parametrize(("experiment", "rows"), [("swiglu_quant", 16), ("paged_kv_write", 12)])
def test_an_experiment_passes(sweep, experiment, rows):
    frame = sweep(f"experiment={experiment}", "timing.timer=none", "model.auto_sync=false")
    assert frame.status.tolist() == ["pass"] * rows, set(frame.message)
    assert not any(map(len, frame.warnings))
    assert frame.model.notna().tolist() == (frame.impl == "custom").tolist()


def test_the_swiglu_check_takes_only_the_nearest_step():
    x = torch.tensor([[30.0, 30.0, 30.0, 127.0, 10.5, -3.7]])  # silu(30) is 30
    y, scale = swiglu_quant.golden(x.double())
    assert (y[0, [0, 2]].tolist(), scale.item()) == ([127, -4], pytest.approx(30))

    def check(steps, factor=1.0):
        return swiglu_quant.check(x, torch.tensor([steps]), factor * scale.float(), {"scale": scale.float()})

    assert check([127, 10, -4]) is check([127, 11, -4]) is None
    assert "first at [0, 2]" in check([127, 10, -3])
    with pytest.raises(AssertionError):
        check([127, 10, -4], 1.0001)


def test_the_paged_write_follows_the_table():
    key, cache = torch.tensor([1.0, 2, 3]), torch.zeros(3, 2)
    offsets, cached, table = map(torch.tensor, ([0, 2, 2, 3], [1, 0, 0], [[2, 0], [-1, -1], [1, -1]]))
    keys, values = paged_kv.golden(key, -key, cache, cache.clone(), offsets, cached, table, page_size=2)
    assert keys.tolist() == (-values).tolist() == [[2, 0], [3, 0], [0, 1]]


def test_the_page_on_pytest(project, cli):
    follow(blocks("docs/pytest.md"), project, cli)
    assert len(list(project.path.glob("outputs/my_rms_norm/*/results.parquet"))) == 2
