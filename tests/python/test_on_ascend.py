"""A Python impl on the backend `ascend`, with stand-ins for CANN and torch_npu."""

from pathlib import Path

from tests.backends.trees import cann_8_1
from tests.python.conftest import verdicts

QUEUEING = """
import time

import torch
import torch_npu

def axpy(x, y, a, out, stream):
    assert torch_npu.QUEUE_SETTING == "0"
    assert stream == torch_npu.state.stream.npu_stream
    torch_npu.queued += [lambda: time.sleep(0.02), lambda: torch.add(y, x, alpha=a, out=out)]
"""


def test_it_shares_torchs_stream_and_no_sample_overtakes_the_queue(run, project, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(cann_8_1(project.path / "cann")))
    monkeypatch.delenv("TASK_QUEUE_ENABLE", raising=False)
    monkeypatch.syspath_prepend(Path(__file__).parent / "stand_in")
    project.write("queueing.py", QUEUEING)
    frame = run(
        *("op=axpy", "op.arrays=numpy", "op.golden=in_numpy.py:axpy", "backend=ascend", "isolate=true"),
        *("impls=[writing,in_numpy]", "op.impls.writing.python=queueing.py:axpy"),
        *("timing.timer=wall", "timing.cache=hot", "timing.warmup=0", "timing.repeat=3"),
    )
    assert verdicts(frame) == {"writing": "pass", "in_numpy": "skipped requires"}, frame.message.tolist()
    assert frame.min_us[0] > 20_000
