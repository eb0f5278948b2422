"""Timed rows from real sweeps. Only bounds that a busy machine cannot break are asserted."""

import numpy as np
import pytest

from runner.backends.interface import DeviceInfo
from runner.timing.peaks import HostPeaks, device_peaks
from tests.bench.harness import HERE
from tests.conftest import build_library

FIXED = ("timing.warmup=2", "timing.repeat=5")


def test_no_launcher_is_timed_shorter_than_it_lasts(project, sweep):
    build_library(HERE / "known_length.cpp", project.path / "libknown_length.so")
    op = ("-cd", str(HERE / "conf"), "op=known_length", "impls=[timed]", "params.us=500")
    launchers = "grid.launcher=[queued,computing,syncing]"
    frame = sweep("-m", *op, launchers, *FIXED, "timing.timer=event,wall", "timing.cache=hot,cold")
    assert len(frame) == 12
    assert frame.passed.all()
    assert frame.min_us.min() >= 500
    assert frame[frame.param_launcher != "queued"].launch_us.min() >= 500
    assert not any("off_stream" in warnings for warnings in frame.warnings)


def test_the_columns_follow_from_the_samples(sweep):
    settings = ("baseline=aclnn", "timing.rounds=3", "timing.statistic=mean", "peaks.tflops={fp16:2}")
    frame = sweep("op=mhc_post", "dtypes=[fp16]", "timing.cache=hot", *FIXED, *settings).set_index("impl")
    for _, row in frame.iterrows():
        samples = np.array(row.samples_us)
        assert (row.warmup, row["repeat"], row.rounds, row.stop_reason) == (6, 15, 3, "count")
        assert row.time_us == row.mean_us == pytest.approx(samples.mean())
        assert row.std_us == pytest.approx(samples.std())
        assert list(row.rounds_us) == pytest.approx(samples.reshape(3, 5).mean(axis=1))
        assert row.bytes == 327688
        assert row.gbps == pytest.approx(327688 / row.time_us / 1e3)
        assert row.pct_peak_gbps == pytest.approx(100 * row.gbps / row.peak_gbps)
        assert row.pct_peak_tflops == pytest.approx(100 * row.tflops / 2)
        assert row.speedup == 1 if row.name == "aclnn" else row.speedup_low <= row.speedup <= row.speedup_high
    assert frame.phase1_us.isna().to_dict() == {"custom": True, "cpu": True, "aclnn": False}


def test_the_defaults_are_event_cold_and_auto(sweep):
    (row,) = sweep("op=relu", "dtypes=[fp32]", "timing.max_time_s=0.05").itertuples()
    assert (row.timer, row.cache, row.statistic) == ("event", "cold", "median")
    assert row.stop_reason in ("stable", "time_cap")
    assert row.warmup >= 1
    assert row.repeat == len(row.samples_us) >= 3


def test_a_peak_is_given_only_for_the_dtypes_that_it_holds_for():
    npu = DeviceInfo(
        "ascend", 0, "Ascend910B2", 1, 24, 48, 1, 1, "", "", peak_gbps=1750, peak_fp16_tflops=354
    )
    assert device_peaks(npu, None, "fp16") == (1750, 354)
    assert device_peaks(npu, None, "fp32") == (1750, None)
    assert device_peaks(npu, HostPeaks(40, 0.1), "int8") == (40, None)
