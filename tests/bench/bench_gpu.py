"""On an NVIDIA GPU: the CUDA kernels beside a copy and PyTorch, and our timers beside torch.profiler.

`make gpu` runs it, as `python -m tests.bench.bench_gpu`. It needs `make cuda` and a CUDA build of torch,
which brings triton. It exits 1 if a bar is missed, and 2 if it cannot run.
"""

import re
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from unittest import mock

import cffi
import torch

import runner
from runner.bundle import native_dir
from tests.bench.bench_kernels import (
    DTYPES,
    KERNELS,
    Contest,
    Host,
    mhc_post,
    relu_reduce_sum,
    vec_add,
    verify,
)

DEVICE = "cuda"
KERNEL_FOLDER = "kernels/cuda"
COPY_BYTES = 512 << 20
FLUSH_BYTES = 256 << 20  # what do_bench writes; more than any card's L2
PROFILED_LAUNCHES = 200
LONG_KERNEL_US = 50  # from here our timer is held to TIMER_BAR too
TIMER_BAR = 0.05
KERNEL_TIMER_BAR = 0.02
ROTATING_BAR = 0.05
MOST_ROTATING_SETS = 4096
NOT_A_DECLARATION = re.compile(r'^(#.*|extern "C" \{|\})$', re.MULTILINE)
MHC_PARAMETERS = ("param_batch", "param_seq", "param_dim", "param_streams")


class Gpu(Host):
    """The CUDA builds of the kernels, launched on torch's tensors and stream."""

    def __init__(self):
        self.ffi = cffi.FFI()
        self.kernels = {name: self._open_kernel(name) for name in KERNELS}
        self.stream = self.ffi.cast("void*", torch.cuda.current_stream().cuda_stream)
        self.threads = torch.cuda.get_device_properties(0).multi_processor_count

    def _open_kernel(self, name):
        header = (native_dir() / f"kernels/include/{name}.h").read_text()
        self.ffi.cdef(NOT_A_DECLARATION.sub("", header))
        return self.ffi.dlopen(str(native_dir() / KERNEL_FOLDER / f"lib{name}_kernel.so"))

    def check(self, status):
        if status:
            raise RuntimeError(f"a launcher returned {status}")

    def empty(self, shape, dtype=torch.uint8):
        return torch.empty(tuple(shape), dtype=dtype, device=DEVICE)

    def sync(self):
        """Launches stay asynchronous, as torch's are."""


def w8a16_matmul(shape, gpu, scale=1.5, zero_point=0.0999755859375):
    m, n, k = shape
    library = gpu.kernels["w8a16_matmul"]
    a, q = gpu.uniform((m, k), torch.float16, -5, 5), gpu.empty((k, n), torch.int8).random_(-8, 9)
    c, theirs, weight = (gpu.empty(size, torch.float16) for size in ((m, n), (m, n), (k, n)))

    def peer():
        torch.mm(a, weight.copy_(q).add_(zero_point).mul_(scale), out=theirs)

    workspace = gpu.empty((library.w8a16_matmul_workspace(m, n, k),))
    ours = gpu.call(library.w8a16_matmul_do, a, q, c, workspace, m, n, k, scale, zero_point)
    # Both sum k terms of about 16 in fp32, in different orders, and tensor cores truncate.
    return Contest(ours, [peer], [c], [theirs], atol=k * 2**-14, rtol=2**-9)


def kernel_rows():
    """Name, shape, builder, and the bars against torch and against the copy."""
    for name in DTYPES:
        shape = (16, 512, 4096, 4)
        yield f"mhc_post {name}", shape, partial(mhc_post, shape, name), 1.0, 0.90
    for name in DTYPES:
        yield f"vec_add {name}", (1 << 26,), partial(vec_add, (1 << 26,), name), 1.0, 0.90
    for shape, axis in [((16384, 8192), 0), ((16384, 8192), 1), ((128, 1024, 1024), 1)]:
        yield f"relu_reduce_sum axis {axis}", shape, partial(relu_reduce_sum, shape, (axis,)), 1.0, 0.85
    for shape, bar in [((256, 512, 1024), 1.0), ((4096, 4096, 4096), 0.7)]:
        yield "w8a16_matmul", shape, partial(w8a16_matmul, shape), bar, None


def do_bench_us(launch, cache="cold"):
    """do_bench always flushes the cache. For a hot figure it gets an empty buffer to flush with."""
    import triton.testing

    empty = partial(torch.empty, 0, dtype=torch.int, device=DEVICE)
    no_flush = mock.patch.object(triton.runtime.driver.active, "get_empty_cache_for_benchmark", empty)
    with no_flush if cache == "hot" else nullcontext():
        return 1000 * triton.testing.do_bench(launch, return_mode="median")


def profile(steps, repeats=PROFILED_LAUNCHES):
    """The microseconds of each kernel's runs, by name, over repeats of the steps."""
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=activities) as profiler:
        for step in steps * repeats:
            step()
        torch.cuda.synchronize()
    durations = defaultdict(list)
    for event in profiler.events():
        if event.device_type == torch.autograd.DeviceType.CUDA:
            durations[event.name].append(event.time_range.elapsed_us())
    return durations


def kernel_us(launch, cache, flush):
    """The truth: how long the launcher's one kernel runs, by the profiler."""
    return our_kernel_us(profile([flush, launch] if cache == "cold" else [launch]))


def rotating_us(shape, gpu):
    """Cold with no flush: each launch has buffers that the others pushed out. None for a tiny shape."""
    contests = [mhc_post(shape, "fp32", gpu)]
    count = max(2, -(-FLUSH_BYTES // sum(tensor.nbytes for tensor in contests[0].moved)))
    if count > MOST_ROTATING_SETS:
        return None
    contests += (mhc_post(shape, "fp32", gpu) for _ in range(count - 1))
    return our_kernel_us(profile([each.ours for each in contests], repeats=1 + PROFILED_LAUNCHES // count))


def our_kernel_us(durations):
    ours = [times for name, times in durations.items() if "kernels" in name]  # their C++ namespace
    if len(ours) != 1:
        raise RuntimeError(f"Expected one kernel of ours, but the profiler saw {list(durations)}")
    return statistics.median(ours[0])


def our_timer_us(timer):
    """By shape and cache, from a real sweep."""
    timing = (f"timer={timer}", "cache=hot,cold", "warmup=auto", "repeat=auto", "statistic=median")
    with tempfile.TemporaryDirectory() as folder:
        sweep = ("-m", "experiment=mhc_post_sweep", "backend=cuda", "dtypes=[fp32]", f"output_dir='{folder}'")
        rows = runner.run(*sweep, *(f"timing.{setting}" for setting in timing), quiet=True)
    for row in rows.itertuples():
        if row.status != "pass" or row.timer != timer:
            raise RuntimeError(f"The sweep gave {row.status} under the timer {row.timer}: {row.message}")
    return {
        (tuple(int(row[name]) for name in MHC_PARAMETERS), row["cache"]): float(row["time_us"])
        for _, row in rows.iterrows()
    }


def print_row(label, shape, cells, met):
    size = " x ".join(map(str, shape))
    print(f"| {label} | {size} | {' | '.join(cells)} | {'met' if met else 'missed'} |", flush=True)
    return met


def verify_in_fp32(contest):
    """Only while checking must torch keep its partial sums in fp32; it is timed as it comes."""
    matmul = torch.backends.cuda.matmul
    allowed, matmul.allow_fp16_reduced_precision_reduction = (
        matmul.allow_fp16_reduced_precision_reduction,
        False,
    )
    verify(contest)
    matmul.allow_fp16_reduced_precision_reduction = allowed


def kernel_table(gpu):
    """Yields whether each row met its bars."""
    source, target = gpu.empty((COPY_BYTES,)).random_(), gpu.empty((COPY_BYTES,))
    print("\nKernels, all by do_bench's median from a cold cache:\n")
    print("| Kernel | Shape | Ours, us | torch, us | Speed-up | GB/s | Copy, GB/s | Of copy | Bar | Result |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|---|")
    for label, shape, build, speed_bar, copy_bar in kernel_rows():
        contest = build(gpu)
        verify_in_fp32(contest)
        ours_us, peer_us = do_bench_us(contest.ours), min(map(do_bench_us, contest.peers))
        cells = [f"{ours_us:.1f}", f"{peer_us:.1f}", f"{peer_us / ours_us:.2f}x"]
        met = peer_us / ours_us >= speed_bar
        if copy_bar is None:
            cells += ["", "", "", f"{speed_bar:.1f}x"]
        else:
            gbps = sum(tensor.nbytes for tensor in contest.moved) / ours_us / 1000
            copy_gbps = 2 * COPY_BYTES / do_bench_us(partial(target.copy_, source)) / 1000
            cells += [f"{gbps:.0f}", f"{copy_gbps:.0f}", f"{gbps / copy_gbps:.0%}"]
            cells.append(f"{speed_bar:.1f}x, {copy_bar:.0%}")
            met = met and gbps / copy_gbps >= copy_bar
        yield print_row(label, shape, cells, met)


def reading_flush(gpu):
    """As the runner's, it leaves no dirty lines."""
    return gpu.empty((FLUSH_BYTES // 4,), torch.float32).fill_(1).sum


def kernel_timer_table(gpu, ours_us):
    """Yields whether each row met its bars."""
    flush = reading_flush(gpu)
    print("\nThe timer `kernel` on the same, against the profiler, and against rotating buffers:\n")
    print("| Cache | Shape | Ours, us | Profiler, us | Error | Rotating, us | Error | Result |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for (shape, cache), ours in ours_us.items():
        truth = kernel_us(mhc_post(shape, "fp32", gpu).ours, cache, flush)
        rotating = rotating_us(shape, gpu) if cache == "cold" else None
        cells = [f"{ours:.2f}", f"{truth:.2f}", f"{ours / truth - 1:+.1%}"]
        cells += [f"{rotating:.2f}", f"{ours / rotating - 1:+.1%}"] if rotating else ["", ""]
        met = abs(ours / truth - 1) <= KERNEL_TIMER_BAR
        yield print_row(cache, shape, cells, met and abs(ours / (rotating or ours) - 1) <= ROTATING_BAR)


def timer_table(gpu, ours_us):
    """Yields whether each row met its bars."""
    flush = reading_flush(gpu)
    print("\nTimers on mhc_post in fp32, as medians, with their errors against the profiler:\n")
    print("| Cache | Shape | Profiler, us | Ours, us | Error | do_bench, us | Error | Bar | Result |")
    print("|---|---|--:|--:|--:|--:|--:|---|---|")
    for (shape, cache), ours in ours_us.items():
        launch = mhc_post(shape, "fp32", gpu).ours
        theirs = do_bench_us(launch, cache)
        truth = kernel_us(launch, cache, flush)
        our_error, their_error = ours / truth - 1, theirs / truth - 1
        is_long = truth >= LONG_KERNEL_US
        met = abs(our_error) <= abs(their_error) and (not is_long or abs(our_error) <= TIMER_BAR)
        cells = [f"{truth:.2f}", f"{ours:.2f}", f"{our_error:+.1%}", f"{theirs:.2f}", f"{their_error:+.1%}"]
        yield print_row(cache, shape, [*cells, f"do_bench, {TIMER_BAR:.0%}" if is_long else "do_bench"], met)


def obstacle():
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} sees no GPU. Install a CUDA build that suits the driver."
    if find_spec("triton") is None:
        return "triton is not installed. Run `pip install triton`."
    if not (native_dir() / KERNEL_FOLDER / "libmhc_post_kernel.so").is_file():
        return "The CUDA kernels are not built. Run `make cuda`."
    return None


def main():
    if problem := obstacle():
        print(problem, file=sys.stderr)
        return 2
    # First, while this process has no context that could share the card.
    by_events, by_kernels = our_timer_us("event"), our_timer_us("kernel")
    torch.manual_seed(0)
    gpu = Gpu()
    print(f"{torch.cuda.get_device_name(0)}, torch {torch.__version__}")
    results = [*kernel_table(gpu), *timer_table(gpu, by_events), *kernel_timer_table(gpu, by_kernels)]
    print(f"\n{sum(results)} of {len(results)} rows met their bars.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
