"""The peer of mhc_post_sweep: the script that one would write by hand, with no guards and no config."""

import sys
import time

import cffi
import ml_dtypes
import numpy as np
import pandas as pd

SHAPES = [
    *((batch, 128, 256) for batch in (1, 2, 4, 8)),
    (4, 256, 512),
    (4, 512, 1024),
    (8, 128, 2048),
    (16, 64, 4096),
]
STREAMS = 4
DTYPES = {
    "fp32": (np.float32, np.float32, 1e-6),
    "fp16": (np.float16, np.float16, 1e-3),
    "bf16": (ml_dtypes.bfloat16, np.float32, 4e-3),
}


def main(library):
    ffi = cffi.FFI()
    ffi.cdef("".join(f"void post_{name}(void*, void*, void*, int64_t, int64_t, int64_t);" for name in DTYPES))
    kernels = ffi.dlopen(library)
    rng = np.random.default_rng(0)
    rows = []
    for name, (dtype, weight_dtype, tolerance) in DTYPES.items():
        for batch, seq, dim in SHAPES:
            x = rng.uniform(-1, 1, (batch, seq, dim)).astype(dtype)
            h = rng.uniform(0.1, 1.1, STREAMS).astype(weight_dtype)
            out = np.empty((batch, STREAMS, seq, dim), dtype)
            pointers = [ffi.cast("void*", array.ctypes.data) for array in (x, h, out)]
            samples = []
            for _ in range(13):
                start = time.perf_counter()
                getattr(kernels, f"post_{name}")(*pointers, batch, seq * dim, STREAMS)
                samples.append((time.perf_counter() - start) * 1e6)
            golden = x.astype(np.float64)[:, None] * h.astype(np.float64)[None, :, None, None]
            assert np.allclose(out.astype(np.float64), golden, rtol=tolerance, atol=tolerance)
            rows.append({"dtype": name, "batch": batch, "seq": seq, "dim": dim, "us": np.mean(samples[3:])})
    pd.DataFrame(rows).to_parquet("bare.parquet")


if __name__ == "__main__":
    main(sys.argv[1])
