"""The kernels in C++ beside the same maths in PyTorch, and beside a device-to-device copy.

Run it as `python -m tests.bench.bench_kernels [WORD ...]`; words choose the rows whose name has one.
Both sides get the same thread count, the same inputs, and preallocated memory from the same allocator.
"""

import math
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cffi
import torch

from runner.bundle import native_dir

ROUNDS = 5
ROUND_S = 0.04  # each contender's share of a round; a slow one still gets one sample
QUIET_S = 0.02  # longer than either side's idle threads keep spinning
SPEED_BAR = 1.0
COPY_BAR = 0.8
COPY_BYTES = 256 << 20
BEYOND_CACHE_BYTES = 128 << 20  # rows that move less are not held to the copy's bandwidth
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
ACL_DTYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 27}
ACL_FORMAT_ND = 2
ACL_MEMCPY_DEVICE_TO_DEVICE = 3
KERNELS = ("mhc_post", "vec_add", "relu_reduce_sum", "w8a16_matmul")

ACL = """
int aclInit(const char*); int aclrtSetDevice(int32_t); int aclrtCreateStream(void**);
int aclrtSynchronizeStream(void*); int aclrtMalloc(void**, size_t, int); int aclrtFree(void*);
int aclrtMemcpyAsync(void*, size_t, const void*, size_t, int, void*);
const char* aclGetRecentErrMsg(void); const char* aclrtGetSocName(void); uint32_t hostaclThreadCount(void);
void* aclCreateTensor(const int64_t*, uint64_t, int, const int64_t*, int64_t, int, const int64_t*, uint64_t,
                      void*);
int aclDestroyTensor(void*);
int aclnnAddRmsNormGetWorkspaceSize(void*, void*, void*, double, void*, void*, void*, uint64_t*, void**);
int aclnnAddRmsNorm(void*, uint64_t, void*, void*);
"""


class Host:
    """hostacl and the kernel libraries, with device memory seen as torch tensors."""

    def __init__(self):
        self.ffi = ffi = cffi.FFI()
        ffi.cdef(ACL)
        self.acl, self.nnopbase, self.opapi = (
            ffi.dlopen(str(native_dir() / f"hostacl/lib64/lib{name}.so"))
            for name in ("ascendcl", "nnopbase", "opapi")
        )
        self.kernels = {name: self._open_kernel(name) for name in KERNELS}
        self.check(self.acl.aclInit(ffi.NULL))
        self.check(self.acl.aclrtSetDevice(0))
        self.stream = self._created(self.acl.aclrtCreateStream)
        self.threads = self.acl.hostaclThreadCount()

    def _open_kernel(self, name):
        header = (native_dir() / f"kernels/include/{name}.h").read_text()
        self.ffi.cdef(re.sub(r'^(#.*|extern "C" \{|\})$', "", header, flags=re.MULTILINE))
        return self.ffi.dlopen(str(native_dir() / f"kernels/host/lib{name}_cpu.so"))

    def _created(self, create, *arguments):
        handle = self.ffi.new("void**")
        self.check(create(handle, *arguments))
        return handle[0]

    def check(self, status):
        if status:
            text = self.acl.aclGetRecentErrMsg()
            raise RuntimeError(f"error {status}: {self.ffi.string(text).decode() if text else ''}")

    def empty(self, shape, dtype=torch.uint8):
        size = max(math.prod(shape), 1) * dtype.itemsize
        memory = self.ffi.gc(self._created(self.acl.aclrtMalloc, size, 0), self.acl.aclrtFree)
        flat = torch.frombuffer(self.ffi.buffer(memory, size), dtype=dtype)
        return flat[: math.prod(shape)].view(shape)

    def uniform(self, shape, dtype, low=-1.0, high=1.0):
        return self.empty(shape, dtype).uniform_(low, high)

    def pointer(self, tensor, ctype="void*"):
        return self.ffi.cast(ctype, tensor.data_ptr())

    def describe(self, tensor):
        shape, strides, rank = list(tensor.shape), list(tensor.stride()), tensor.dim()
        dtype, data = ACL_DTYPES[tensor.dtype], self.pointer(tensor)
        handle = self.nnopbase.aclCreateTensor(
            shape, rank, dtype, strides, 0, ACL_FORMAT_ND, shape, rank, data
        )
        return self.ffi.gc(handle, self.nnopbase.aclDestroyTensor)

    def call(self, launcher, *arguments, block_dim=0):
        """A function that launches and waits. It keeps the tensors among `arguments` alive."""
        types = self.ffi.typeof(launcher).args[2:]
        values = [
            self.pointer(argument, ctype) if torch.is_tensor(argument) else argument
            for argument, ctype in zip(arguments, types, strict=True)
        ]

        def run(_alive=arguments):
            self.check(launcher(block_dim, self.stream, *values))
            self.sync()

        return run

    def sync(self):
        self.check(self.acl.aclrtSynchronizeStream(self.stream))


@dataclass(frozen=True)
class Contest:
    ours: Callable
    peers: Sequence[Callable]  # the quickest counts; each leaves its result in `theirs`
    outputs: Sequence[torch.Tensor]
    theirs: Sequence[torch.Tensor]
    moved: Sequence[torch.Tensor] = ()  # what a memory-bound kernel must read or write
    atol: float = 0.0
    rtol: float = 0.0


def mhc_post(shape, name, host):
    batch, seq, dim, streams = shape
    x = host.uniform((batch, 1, seq, dim), DTYPES[name])
    weights = host.uniform((1, streams, 1, 1), DTYPES[name], 0.1, 1.1)
    # The bf16 kernel takes fp32 weights. torch gets bf16 ones, as mixed dtypes would slow it down.
    h = host.empty((streams,), torch.float16 if name == "fp16" else torch.float32).copy_(weights.flatten())
    out, theirs = (host.empty((batch, streams, seq, dim), x.dtype) for _ in range(2))
    ours = host.call(getattr(host.kernels["mhc_post"], f"mhc_post_do_{name}"), x, h, out, *shape)
    return Contest(ours, [partial(torch.mul, x, weights, out=theirs)], [out], [theirs], [x, out])


def vec_add(shape, name, host):
    x, y = (host.uniform(shape, DTYPES[name]) for _ in range(2))
    out, theirs = (host.empty(shape, x.dtype) for _ in range(2))
    ours = host.call(getattr(host.kernels["vec_add"], f"vec_add_do_{name}"), x, y, out, x.numel())
    return Contest(ours, [partial(torch.add, x, y, out=theirs)], [out], [theirs], [x, y, out])


def relu_reduce_sum(shape, dims, host):
    library, new = host.kernels["relu_reduce_sum"], host.ffi.new
    tiling, block_dim, size = new("ReduceTiling*"), new("uint32_t*"), new("uint64_t*")
    plan = (shape, len(shape), dims, len(dims), host.threads, tiling, block_dim, size)
    host.check(library.relu_reduce_sum_tiling(*plan))
    x = host.uniform(shape, torch.float32, -2.0, 0.01)
    kept = [extent for axis, extent in enumerate(shape) if axis not in dims]
    y, theirs = (host.empty(kept, x.dtype) for _ in range(2))
    terms = x.numel() // y.numel()

    def peer():  # adding the ones after the sum spares torch a pass over x
        torch.sum(x, dims, out=theirs).add_(terms).relu_()

    workspace = host.empty((size[0],))
    ours = host.call(library.relu_reduce_sum_do_fp32, x, y, workspace, tiling[0], block_dim=block_dim[0])
    return Contest(ours, [peer], [y], [theirs], [x, y], atol=terms * 2**-20)  # torch's sum is near -terms


def w8a16_matmul(shape, host, scale=1.5, zero_point=0.0999755859375):
    m, n, k = shape
    library = host.kernels["w8a16_matmul"]
    a, q = host.uniform((m, k), torch.float16, -5, 5), host.empty((k, n), torch.int8).random_(-8, 9)
    c, theirs, w = (host.empty(size, torch.float16) for size in ((m, n), (m, n), (k, n)))
    a32, w32, c32 = (host.empty(like.shape, torch.float32) for like in (a, w, c))

    def dequantise():
        return w.copy_(q).add_(zero_point).mul_(scale)

    def in_fp16():
        torch.mm(a, dequantise(), out=theirs)

    def in_fp32():
        theirs.copy_(torch.mm(a32.copy_(a), w32.copy_(dequantise()), out=c32))

    workspace = host.empty((library.w8a16_matmul_workspace(m, n, k),))
    ours = host.call(library.w8a16_matmul_do, a, q, c, workspace, m, n, k, scale, zero_point)
    peers = [in_fp32, in_fp16] if fp16_product_competes() else [in_fp32]
    return Contest(ours, peers, [c], [theirs], atol=2**-8, rtol=2**-9)


def fp16_product_competes():
    """Without hardware for it, torch's fp16 product is so slow that a large one takes minutes."""
    halves, floats = torch.rand(256, 256).half(), torch.rand(256, 256)
    half_s, float_s = median_seconds([partial(torch.mm, side, side) for side in (halves, floats)])
    return half_s < 10 * float_s


def add_rms_norm(shape, name, host, epsilon=1e-6):
    x1, x2, gamma = (host.uniform(size, DTYPES[name]) for size in (shape, shape, shape[-1:]))
    y, x, their_y, their_x = (host.empty(shape, x1.dtype) for _ in range(4))
    rstd = host.empty((shape[0], 1), torch.float32)
    inputs, outputs = ([host.describe(one) for one in group] for group in ((x1, x2, gamma), (y, rstd, x)))
    size, executor = host.ffi.new("uint64_t*"), host.ffi.new("void**")

    def ours(_alive=rstd):
        host.check(host.opapi.aclnnAddRmsNormGetWorkspaceSize(*inputs, epsilon, *outputs, size, executor))
        workspace = host.empty((size[0],)) if size[0] else None
        address = host.ffi.NULL if workspace is None else host.pointer(workspace)
        host.check(host.opapi.aclnnAddRmsNorm(address, size[0], executor[0], host.stream))
        host.sync()

    def peer():  # functional.rms_norm has no out=, and its fresh temporaries make it several times slower
        norm = torch.linalg.vector_norm(torch.add(x1, x2, out=their_x), dim=-1, keepdim=True).float()
        factor = norm.square_().div_(shape[-1]).add_(epsilon).rsqrt_().to(x1.dtype)
        torch.mul(their_x, factor, out=their_y).mul_(gamma)

    rtol = 8 * torch.finfo(x1.dtype).eps  # torch rounds five times on the way
    return Contest(ours, [peer], [y, x], [their_y, their_x], [x1, x2, y, x], atol=1e-6, rtol=rtol)


def rows():
    upstream = [(4, 512, 1024, 4), (8, 128, 2048, 4), (16, 64, 4096, 4)]
    for shape in [*upstream, (16, 512, 4096, 4)]:
        for name in DTYPES:
            yield f"mhc_post {name}", shape, partial(mhc_post, shape, name)
    for name in DTYPES:
        yield f"vec_add {name}", (1 << 25,), partial(vec_add, (1 << 25,), name)
    for shape, dims in [((8192, 8192), (0,)), ((8192, 8192), (1,)), ((64, 1024, 1024), (1,))]:
        yield f"relu_reduce_sum axis {dims[0]}", shape, partial(relu_reduce_sum, shape, dims)
    for shape in [(256, 512, 1024), (2048, 2048, 2048)]:
        yield "w8a16_matmul", shape, partial(w8a16_matmul, shape)
    for name in DTYPES:
        yield f"AddRmsNorm {name}", (8192, 4096), partial(add_rms_norm, (8192, 4096), name)


def median_seconds(contenders):
    """Takes turns, so that all see the same noise. Each turn starts quiet, and then warms up."""
    samples = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for run, times in zip(contenders, samples, strict=True):
            time.sleep(QUIET_S)
            run()
            deadline = time.perf_counter() + ROUND_S
            while (start := time.perf_counter()) < deadline:
                run()
                times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in samples]


def verify(contest):
    contest.ours()
    for peer in contest.peers:
        peer()
        torch.testing.assert_close(contest.outputs, contest.theirs, atol=contest.atol, rtol=contest.rtol)


def copier(host):
    source, target = host.empty((COPY_BYTES,)).random_(), host.empty((COPY_BYTES,))

    def copy():
        ends = (host.pointer(target), COPY_BYTES, host.pointer(source), COPY_BYTES)
        host.check(host.acl.aclrtMemcpyAsync(*ends, ACL_MEMCPY_DEVICE_TO_DEVICE, host.stream))
        host.sync()

    return copy


def measure(contest, copy):
    """The row's figures, and whether it met its bars."""
    verify(contest)
    moved = sum(tensor.nbytes for tensor in contest.moved)
    copies = [copy] if moved >= BEYOND_CACHE_BYTES else []
    ours_s, *others = median_seconds([contest.ours, *contest.peers, *copies])
    peer_s = min(others[: len(contest.peers)])
    cells = [f"{ours_s * 1e3:.2f}", f"{peer_s * 1e3:.2f}", f"{peer_s / ours_s:.2f}x"]
    cells.append(f"{moved / ours_s / 1e9:.1f}" if moved else "")
    met = peer_s / ours_s >= SPEED_BAR
    if not copies:
        return [*cells, "", "", f"{SPEED_BAR:.1f}x"], met
    copy_rate = 2 * COPY_BYTES / others[-1]
    share = moved / ours_s / copy_rate
    cells += [f"{copy_rate / 1e9:.1f}", f"{share:.0%}", f"{SPEED_BAR:.1f}x, {COPY_BAR:.0%}"]
    return cells, met and share >= COPY_BAR


def main(words):
    host = Host()
    torch.set_num_threads(host.threads)
    torch.manual_seed(0)
    copy = copier(host)
    device = host.ffi.string(host.acl.aclrtGetSocName()).decode()
    print(f"{device}, {host.threads} threads, torch {torch.__version__}; medians of launch and sync\n")
    print("| Kernel | Shape | Ours, ms | torch, ms | Speed-up | GB/s | Copy, GB/s | Of copy | Bar | Result |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|---|")
    missed = 0
    for name, shape, build in rows():
        if words and not any(word in name for word in words):
            continue
        cells, met = measure(build(host), copy)
        missed += not met
        size = " x ".join(map(str, shape))
        print(f"| {name} | {size} | {' | '.join(cells)} | {'met' if met else 'missed'} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
