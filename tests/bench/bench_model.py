"""AscendC on the model: its speed beside C++ loops, the cost of checking, and the wait after an edit."""

import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cffi
import ml_dtypes
import numpy as np

import runner
from runner.backends.acl.chips import DEFAULT_CHIP
from runner.backends.acl.model import loaded_model
from runner.bundle import bundled_libraries
from tests.bench.harness import RUNNER, Table, run_process, scratch_project
from tests.conftest import Project
from tests.test_tutorial import blocks, follow

ROUNDS = 5
SHAPE = {"batch": 16, "seq": 512, "dim": 4096, "streams": 4}
DTYPES = {"fp32": np.float32, "fp16": np.float16, "bf16": ml_dtypes.bfloat16}
ACL = """
int aclInit(const char*); int aclrtSetDevice(int32_t); int aclrtCreateStream(void**);
int aclrtSynchronizeStream(void*); int aclrtMalloc(void**, size_t, int); int aclrtFree(void*);
"""
LAUNCHER = "void mhc_post_do_{}(uint32_t, void*, void*, void*, void*, int64_t, int64_t, int64_t, int64_t);"
MATMUL = """
uint64_t w8a16_matmul_workspace(int64_t, int64_t, int64_t);
int32_t w8a16_matmul_do(uint32_t, void*, void*, void*, void*, void*, int64_t, int64_t, int64_t, float, float);
"""


def open_device(ffi, library):
    stream, model = ffi.new("void**"), loaded_model()
    assert library.aclInit(ffi.NULL) == library.aclrtSetDevice(0) == library.aclrtCreateStream(stream) == 0
    model.configure(DEFAULT_CHIP, auto_sync=True, saturate=False, allowed=())
    return stream[0], model


def allocate(ffi, library, count, dtype, value=0.5):
    memory, size = ffi.new("void**"), count * np.dtype(dtype).itemsize
    assert library.aclrtMalloc(memory, size, 0) == 0
    pointer = ffi.gc(memory[0], library.aclrtFree)
    np.frombuffer(ffi.buffer(pointer, size), dtype)[:] = value
    return pointer


def timed_launches():
    sizes = [f"params.{name}={size}" for name, size in SHAPE.items()]
    method = ("check.golden=none", "timing={cache: hot, warmup: 1, repeat: 5, rounds: 3}")
    run_process(*RUNNER, "backend=host", "op=mhc_post", "impls=[custom,cpu]", *sizes, *method)
    rows = runner.load("outputs/latest").set_index(["dtype", "impl"])
    caption = f"Timed launches of mhc_post at {' x '.join(map(str, SHAPE.values()))}. Bar: 0.5x."
    table = Table(caption, "dtype", "custom, on the model", "cpu", "Speed")
    for dtype in DTYPES:
        custom, cpu = (rows.time_us[dtype, impl] / 1e3 for impl in ("custom", "cpu"))
        table.row(dtype, f"{custom:.1f} ms", f"{cpu:.1f} ms", f"{cpu / custom:.2f}x", met=cpu >= custom / 2)
    return table.missed


def checked_matmul():
    """Both launchers in turn, on the same tensors and threads."""
    side, ffi = 2048, cffi.FFI()
    ffi.cdef(ACL + MATMUL)
    custom, cpu = (
        ffi.dlopen(str(bundled_libraries("host") / f"libw8a16_matmul_{kind}.so"))
        for kind in ("kernel", "cpu")
    )
    stream, model = open_device(ffi, custom)
    tensors = [allocate(ffi, custom, side**2, dtype, 1) for dtype in (np.float16, np.int8, np.float16)]
    sizes = (side, side, side)
    workspace = allocate(
        ffi, custom, max(each.w8a16_matmul_workspace(*sizes) for each in (custom, cpu)), np.uint8, 0
    )

    def launch_seconds(library, is_checked):
        model.set_checked(is_checked)
        start = time.perf_counter()
        assert library.w8a16_matmul_do(0, stream, *tensors, workspace, *sizes, 0.5, 1) == 0
        assert custom.aclrtSynchronizeStream(stream) == 0
        seconds, report = time.perf_counter() - start, model.take_report()
        assert (report.launches, report.findings) == (int(library is custom), [])
        assert (np.frombuffer(ffi.buffer(tensors[2], 2 * side**2), np.float16) == side).all()
        return seconds

    turns = [
        [launch_seconds(*each) for each in ((custom, True), (custom, False), (cpu, False))]
        for _ in range(ROUNDS)
    ]
    checked, unchecked, loops = np.median(turns, axis=0) * 1e3
    table = Table(
        f"\nw8a16_matmul at {side}^3. Bar: checked, 10x the time of cpu.",
        "custom, checked",
        "Unchecked",
        "cpu",
        "Time",
    )
    table.row(
        *(f"{each:.0f} ms" for each in (checked, unchecked, loops)),
        f"{checked / loops:.1f}x",
        met=checked <= 10 * loops,
    )
    return table.missed


def edit_to_verdict():
    """The README's kernel. Each edit is new to the cache, which starts empty."""
    cache = Path("cache").absolute()
    os.environ["RUNNER_BUILD_CACHE"] = str(cache)
    files = [block for block in blocks("README.md", "## Your own kernel") if block[0] not in ("sh", "text")]
    follow(files, Project(Path.cwd()), None)
    source, command = Path("scale.asc"), (*RUNNER, "backend=host", "op=scale", "dtypes=[fp32]")
    run_process(*command)
    seconds, builds = {True: [], False: []}, {True: 0, False: 0}
    for edits in [True, False] * ROUNDS:
        if edits:
            source.write_text(f"{source.read_text()}constexpr int edit{len(seconds[edits])} = 0;\n")
        before = set(cache.glob("*/*.so"))
        seconds[edits].append(run_process(*command).seconds)
        builds[edits] += len(set(cache.glob("*/*.so")) - before)
    caption = "\nThe README's kernel, checked and timed, as a whole process. Bar: 3 s, and no needless build."
    table = Table(caption, "Source", "Time", f"Builds in {ROUNDS} runs")
    for edits, name in ((True, "Edited"), (False, "Unchanged")):
        median = statistics.median(seconds[edits])
        table.row(
            name, f"{median:.2f} s", str(builds[edits]), met=median <= 3 and builds[edits] == edits * ROUNDS
        )
    return table.missed


def checked_launches():
    os.environ["HOSTACL_THREADS"] = "1"
    ffi = cffi.FFI()
    ffi.cdef(ACL + "".join(map(LAUNCHER.format, DTYPES)))
    library = ffi.dlopen(str(bundled_libraries("host") / "libmhc_post_kernel.so"))
    stream, model = open_device(ffi, library)

    def launch_seconds(dtype, tensors, is_checked):
        model.set_checked(is_checked)
        start = time.perf_counter()
        getattr(library, f"mhc_post_do_{dtype}")(0, stream, *tensors, *SHAPE.values())
        assert library.aclrtSynchronizeStream(stream) == 0
        seconds, report = time.perf_counter() - start, model.take_report()
        assert (report.launches, report.findings) == (1, [])
        return seconds

    outputs = int(np.prod(list(SHAPE.values())))
    caption = "\nThe same launch on one core, in G output elements a second. Bar: 1 when checked."
    table = Table(caption, "dtype", "Checked", "Unchecked")
    for dtype, kind in DTYPES.items():
        weights = allocate(ffi, library, SHAPE["streams"], np.float32 if dtype == "bf16" else kind)
        tensors = (
            allocate(ffi, library, outputs // SHAPE["streams"], kind),
            weights,
            allocate(ffi, library, outputs, kind),
        )
        turns = [[launch_seconds(dtype, tensors, each) for each in (True, False)] for _ in range(ROUNDS)]
        checked, unchecked = outputs / np.median(turns, axis=0) / 1e9
        table.row(dtype, f"{checked:.2f}", f"{unchecked:.2f}", met=checked >= 1)
    return table.missed


def in_own_process(part):
    """hostacl starts once in a process, and keeps its number of threads."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(part).result()


def main(names):
    parts = [timed_launches, edit_to_verdict, checked_launches, checked_matmul]
    with scratch_project():
        missed = [in_own_process(part) for part in parts if not names or part.__name__ in names]
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
