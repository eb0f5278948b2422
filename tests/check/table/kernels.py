"""Each op's kernel, with its honest variants and the faults that real kernels of its kind have."""

import numpy as np

from runner.check.rules import Rule
from tests.check.table import goldens
from tests.check.table.kind import F32, integers, kind, normal, uniform

WIDTH = 1000  # not a multiple of a tile of 64
PADDED = 1024
ROWS = {"x": normal(32, WIDTH)}
GAMMA = uniform(WIDTH, low=0.5, high=1.5)


def whole_tiles(core, values):
    return values[..., : values.shape[-1] // 64 * 64] if core("sum_skips_tail") else values


def rsqrt(core, values):
    exact = 1 / np.sqrt(values)
    if core("raw_rsqrt_estimate"):  # 8 bits, with no Newton step
        return (exact.view(np.uint32) & np.uint32(0xFFFF0000)).view(F32)
    return exact


def exp(core, values):
    return np.exp2(values * F32(1.442695)) if core("exp2") else np.exp(values)


def sigmoid(core, values):
    return 1 / (1 + exp(core, -values))


def row_softmax(core, x):
    weights = exp(core, x - (0 if core("no_max") else x.max(-1, keepdims=True)))
    total = core.sum(whole_tiles(core, weights))
    if core("padding_counts"):
        total = total + 24 * np.exp(-x.max(-1, keepdims=True))
    return weights * (1 / total) if core("reciprocal") else weights / total


# Norms


@kind(
    goldens.rms_norm,
    {**ROWS, "gamma": GAMMA},
    "sum_skips_tail padded_count eps_outside raw_rsqrt_estimate no_gamma",
    "rounds_before_gamma",
    sums=True,
)
def rms_norm(core, x, gamma):
    square = core.sum(whole_tiles(core, x * x)) / F32(PADDED if core("padded_count") else WIDTH)
    scale = 1 / (np.sqrt(square) + F32(1e-5)) if core("eps_outside") else rsqrt(core, square + F32(1e-5))
    return core.stored(x * scale, "rounds_before_gamma") * (1 if core("no_gamma") else gamma)


@kind(
    goldens.add_rms_norm,
    {**ROWS, "residual": normal(32, WIDTH), "gamma": GAMMA},
    "sum_skips_tail padded_count norm_before_add",
    "rounds_the_sum",
    sums=True,
)
def add_rms_norm(core, x, residual, gamma):
    total = core.stored(x + residual, "rounds_the_sum")
    return rms_norm(core, x if core("norm_before_add") else total, gamma), total


def normalised(core, x):
    mean = core.stored(core.sum(whole_tiles(core, x)) / F32(x.shape[-1]), "rounds_the_mean")
    if core("one_pass_variance"):
        variance = core.mean(x * x) - mean * mean
    else:
        variance = core.sum((x - mean) ** 2) / F32(x.shape[-1] - core("sample_variance"))
    scale = rsqrt(core, variance + F32(0 if core("no_eps") else 1e-5))
    return (x - mean) * scale, scale


@kind(
    goldens.layer_norm,
    {"x": normal(32, WIDTH, std=0.05), "gamma": GAMMA, "beta": normal(WIDTH, std=0.1)},
    "sum_skips_tail sample_variance no_eps raw_rsqrt_estimate",
    "one_pass_variance",
    sums=True,
)
def layer_norm(core, x, gamma, beta):
    return normalised(core, x)[0] * gamma + beta


@kind(
    goldens.layer_norm,
    {"x": normal(16, 4100, mean=100), "gamma": uniform(4100), "beta": uniform(4100)},
    "sum_skips_tail one_pass_variance",
    sums=True,
    stepwise=False,  # the sum overflows fp16
)
def offset_layer_norm(core, x, gamma, beta):
    return normalised(core, x)[0] * gamma + beta


@kind(
    goldens.group_norm,
    {"x": normal(4, 32, 50), "gamma": uniform(32)},
    "sum_skips_tail sample_variance wrong_groups",
    "one_pass_variance",
    sums=True,
)
def group_norm(core, x, gamma):
    groups = x.reshape(len(x), 4 if core("wrong_groups") else 8, -1)
    return normalised(core, groups)[0].reshape(x.shape) * gamma[:, None]


@kind(
    goldens.layer_norm_backward, {**ROWS, "dy": normal(32, WIDTH)}, "sum_skips_tail no_mean_term", sums=True
)
def layer_norm_backward(core, x, dy):
    unit, scale = normalised(core, x)
    return (dy - (0 if core("no_mean_term") else core.mean(dy)) - unit * core.mean(dy * unit)) * scale


# Softmax and its kin


@kind(goldens.softmax, ROWS, "sum_skips_tail padding_counts", "reciprocal exp2", sums=True)
def softmax(core, x):
    return row_softmax(core, x)


@kind(goldens.softmax, {"x": normal(2, 32040, std=3)}, "no_rescale", "online", sums=True)
def long_softmax(core, x):
    if not (core("online") or core("no_rescale")):
        return row_softmax(core, x)
    top, total = np.full((len(x), 1), -np.inf, F32), F32(0)
    for tile in np.array_split(x, 32, -1):
        before, top = top, np.maximum(top, tile.max(-1, keepdims=True))
        total = total * (1 if core("no_rescale") else np.exp(before - top)) + core.sum(np.exp(tile - top))
    return np.exp(x - top) / total


@kind(goldens.logsumexp, {"x": normal(64, WIDTH, std=4)}, "sum_skips_tail log2", "exp2", sums=True)
def logsumexp(core, x):
    top = x.max(-1, keepdims=True)
    total = core.sum(whole_tiles(core, exp(core, x - top)))
    return (top + (np.log2 if core("log2") else np.log)(total))[:, 0]


@kind(goldens.log_softmax, {"x": normal(32, WIDTH, std=2)}, "sum_skips_tail log2", "exp2", sums=True)
def log_softmax(core, x):
    return x - logsumexp(core, x)[:, None]


@kind(
    goldens.cross_entropy,
    {"x": normal(64, WIDTH, std=2), "labels": integers(64, high=WIDTH)},
    "sum_skips_tail label_off_by_one",
    sums=True,
)
def cross_entropy(core, x, labels):
    return logsumexp(core, x) - x[np.arange(len(x)), labels - core("label_off_by_one")]


@kind(
    goldens.softmax_backward, {**ROWS, "dy": normal(32, WIDTH)}, "sum_skips_tail no_dot", "saved_y", sums=True
)
def softmax_backward(core, x, dy):
    y = core.stored(row_softmax(core, x), "saved_y")
    return y * (dy - (0 if core("no_dot") else core.sum(dy * y)))


# Attention

HEADS = {"q": normal(2, 200, 64), "k": normal(2, 200, 64), "v": normal(2, 200, 64)}


def attend(core, q, k, v, mask=None):
    scores = core.matmul(q, k.swapaxes(-1, -2)) / F32(np.sqrt(q.shape[-1] * (1 + core("wrong_scale"))))
    if mask is not None:
        scores = np.where(mask, scores, F32(-1e4 if core("finite_mask") else -np.inf))
    return core.matmul(core.stored(row_softmax(core, scores), "rounds_weights"), v)


@kind(goldens.attention, HEADS, "wrong_scale sum_skips_tail padding_counts", "rounds_weights exp2", sums=True)
def attention(core, q, k, v):
    return attend(core, q, k, v)


@kind(
    lambda q, k, v: goldens.attention(q, k, v, causal=True),
    HEADS,
    "wrong_scale sees_next_token",
    "rounds_weights finite_mask",
    sums=True,
)
def causal_attention(core, q, k, v):
    return attend(core, q, k, v, np.tri(q.shape[1], k=int(core("sees_next_token")), dtype=bool))


@kind(
    goldens.attention,
    {"q": normal(4, 1, 64, std=2), "k": normal(4, 1100, 64), "v": normal(4, 1100, 64)},
    "wrong_scale skips_last_page",
    "rounds_weights",
    sums=True,
)
def decode_attention(core, q, k, v):
    length = 1024 if core("skips_last_page") else 1100
    return attend(core, q, k[:, :length], v[:, :length])


# Matmuls

PRODUCT = {"x": uniform(32, 2048), "w": uniform(2048, 64)}


@kind(np.matmul, PRODUCT, "drops_last_term", "split_k", sums=True)
def matmul(core, x, w):
    if core("split_k"):
        return sum(core.stored(a @ b) for a, b in zip(np.split(x, 4, 1), np.split(w, 4), strict=True))
    return core.matmul(x, w)


@kind(
    lambda x, w, bias: np.maximum(x @ w + bias, 0),
    {**PRODUCT, "bias": uniform(64)},
    "drops_last_term bias_after_relu leaky",
    "rounds_product",
    sums=True,
)
def matmul_bias_relu(core, x, w, bias):
    product = core.stored(core.matmul(x, w), "rounds_product")
    if core("bias_after_relu"):
        return np.maximum(product, 0) + bias
    return np.maximum(product + bias, (product + bias) * F32(0.01 * core("leaky")))


@kind(lambda x, w: goldens.silu(x @ w), PRODUCT, "drops_last_term relu", "rounds_product exp2", sums=True)
def matmul_silu(core, x, w):
    product = core.stored(core.matmul(x, w), "rounds_product")
    return np.maximum(product, 0) if core("relu") else product * sigmoid(core, product)


@kind(lambda x, w: np.tanh(x @ w), PRODUCT, "drops_last_term hard_tanh", "rounds_product", sums=True)
def matmul_tanh(core, x, w):
    product = core.stored(core.matmul(x, w), "rounds_product")
    return np.clip(product, -1, 1) if core("hard_tanh") else np.tanh(product)


@kind(
    goldens.swiglu, PRODUCT, "drops_last_term halves_swapped", "rounds_product", sums=True, stepwise=False
)  # exp overflows fp16
def swiglu(core, x, w):
    gate, up = np.split(core.stored(core.matmul(x, w), "rounds_product"), 2, -1)
    gate, up = (up, gate) if core("halves_swapped") else (gate, up)
    return gate * sigmoid(core, gate) * up


@kind(
    lambda x, w: goldens.softmax(x @ w), PRODUCT, "drops_last_term", "reciprocal", sums=True, stepwise=False
)  # 16-bit logits cost bf16 a fifth
def router(core, x, w):
    return row_softmax(core, core.matmul(x, w))


@kind(
    lambda x, q, scale: x @ (q * scale),
    {
        "x": normal(16, 1024),
        "q": integers(1024, 64, low=-128, high=128, dtype=np.int8),
        "scale": uniform(64, low=0.005, high=0.02),
    },
    "drops_last_term unsigned_weights one_scale",
    "rounds_weights",
    sums=True,
)
def weight_quant_matmul(core, x, q, scale):
    weights = (q.view(np.uint8) if core("unsigned_weights") else q) * (
        scale[0] if core("one_scale") else scale
    )
    return core.matmul(x, core.stored(weights, "rounds_weights"))


@kind(goldens.conv1d, {"x": normal(32, 200), "w": normal(16, 32, 5)}, "drops_last_term flipped", sums=True)
def conv1d(core, x, w):
    taps = range(5)[::-1] if core("flipped") else range(5)
    columns = np.concatenate([x[:, tap : tap + 196] for tap in taps])
    return core.matmul(w.swapaxes(1, 2).reshape(16, -1), columns)


# Elementwise


@kind(
    goldens.rope,
    {"x": normal(4, 64, 128), "angle": uniform(64, 64, low=0, high=60)},
    "wrong_sign interleaved position_off_by_one",
    "rounds_table",
)
def rope(core, x, angle):
    angle = np.roll(angle, int(core("position_off_by_one")), 0)
    cos, sin = (core.stored(each(angle), "rounds_table") for each in (np.cos, np.sin))
    a, b = (x[..., ::2], x[..., 1::2]) if core("interleaved") else np.split(x, 2, -1)
    sin = -sin if core("wrong_sign") else sin
    return np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)


@kind(goldens.gelu, {"x": normal(16, WIDTH, std=2)}, "quick_gelu no_cubic_term")
def gelu(core, x):
    if core("quick_gelu") or core("no_cubic_term"):
        return x * sigmoid(core, F32(1.702 if core("quick_gelu") else 1.5957691) * x)
    return x * F32(0.5) * (1 + goldens.erf(x * F32(0.70710678)).astype(F32))


@kind(
    lambda gate, up: goldens.silu(gate) * up,
    {"gate": normal(32, WIDTH, std=2), "up": normal(32, WIDTH)},
    "hard_swish",
    "rounds_silu exp2",
)
def silu_mul(core, gate, up):
    share = np.clip(gate / 6 + F32(0.5), 0, 1) if core("hard_swish") else sigmoid(core, gate)
    return core.stored(gate * share, "rounds_silu") * up


@kind(lambda x, y: x + 0.3 * y, {"x": normal(300_000), "y": normal(300_000)}, "wrong_alpha", "rounds_product")
def long_axpy(core, x, y):
    return x + core.stored(F32(0.3125 if core("wrong_alpha") else 0.3) * y, "rounds_product")


@kind(lambda x: np.maximum(x, 0), ROWS, "leaky floor_above_zero")
def relu(core, x):
    return np.maximum(x, x * F32(0.01) if core("leaky") else F32(1e-3 * core("floor_above_zero")))


@kind(
    goldens.adam,
    {"p": normal(9000), "grad": normal(9000), "m": normal(9000), "v": uniform(9000, low=0.1)},
    "old_moment betas_swapped",
    "rounds_moments",
)
def adam(core, p, grad, m, v):
    first, second = (F32(0.99), F32(0.9)) if core("betas_swapped") else (F32(0.9), F32(0.99))
    new_m = core.stored(first * m + (1 - first) * grad, "rounds_moments")
    new_v = core.stored(second * v + (1 - second) * grad * grad, "rounds_moments")
    return p - F32(0.1) * (m if core("old_moment") else new_m) / (np.sqrt(new_v) + F32(1e-8)), new_m, new_v


# Quantisers, and other goldens that jump


def to_whole(core, values):
    if core("cast_truncates"):
        return np.trunc(values)
    return np.floor(values + F32(0.5)) if core("half_up") else np.rint(values)


@kind(
    goldens.quantise_rows,
    ROWS,
    "cast_truncates max_without_abs range_128",
    "reciprocal",
    stepwise=False,
    rule=Rule("quantised"),
)
def quantise_rows(core, x):
    top = (x if core("max_without_abs") else np.abs(x)).max(-1, keepdims=True)
    scale = top / F32(128 if core("range_128") else 127)
    scaled = x * (127 / top) if core("reciprocal") else x / scale
    return np.clip(to_whole(core, scaled), -128, 127).astype(np.int8), scale[:, 0]


@kind(
    goldens.quantise_static,
    ROWS,
    "cast_truncates wraps no_zero_point",
    stepwise=False,
    rule=Rule("quantised"),
)
def quantise_static(core, x):
    whole = to_whole(core, x * 40).astype(np.int32) + (0 if core("no_zero_point") else 3)
    return (whole if core("wraps") else np.clip(whole, -128, 127)).astype(np.int8)


@kind(goldens.snap, ROWS, "cast_truncates half_up")
def fake_quantise(core, x):
    return to_whole(core, x * 16) / 16


@kind(goldens.top_k_gates, {"x": normal(64, 200)}, "skips_tail skips_ties softmax_first", "reciprocal")
def top_k_gates(core, x):
    x = x[:, :192] if core("skips_tail") else x
    ranked = [np.unique(row) if core("skips_ties") else np.sort(row) for row in x]
    top = np.stack([row[::-1][:8] for row in ranked])
    if core("softmax_first"):
        return np.exp(top) / core.sum(np.exp(x))
    return row_softmax(core, top)


@kind(lambda x: x.argmax(-1).astype(np.int32), {"x": normal(256, 200)}, "skips_tail compares_bits")
def argmax(core, x):
    x = x[:, :192] if core("skips_tail") else x
    return (x.view(np.uint32) if core("compares_bits") else x).argmax(-1).astype(np.int32)


# Scatter, gather and reductions


@kind(
    goldens.scatter_add,
    {"rows": normal(2000, 64), "index": integers(2000, high=32)},
    "loses_an_update overwrites",
    "backwards",
)
def scatter_add(core, rows, index):
    result = np.zeros((32, 64), F32)
    order = np.arange(core("loses_an_update"), len(index))[:: -1 if core("backwards") else 1]
    if core("overwrites"):
        result[index] = rows
    else:
        np.add.at(result, index[order], rows[order])
    return result


@kind(
    lambda table, index: table[index],
    {"table": normal(500, 64), "index": integers(200, high=500)},
    "byte_index",
)
def gather(core, table, index):
    return table[index.astype(np.uint8) if core("byte_index") else index]


@kind(lambda x: x.sum(-1), {"x": normal(64, 4100)}, "sum_skips_tail", sums=True)
def row_sum(core, x):
    return core.sum(whole_tiles(core, x))[:, 0]


@kind(lambda x: x.var(-1), {"x": normal(64, 200, mean=1)}, "sum_skips_tail sample_variance", sums=True)
def variance(core, x):
    squares = whole_tiles(core, (x - core.mean(x)) ** 2)
    return core.sum(squares)[:, 0] / F32(200 - core("sample_variance"))


@kind(lambda x: x.max(-1), {"x": normal(256, 200, mean=-2.5)}, "skips_tail starts_at_zero")
def row_max(core, x):
    return (x[:, :192] if core("skips_tail") else x).max(-1, initial=0 if core("starts_at_zero") else -np.inf)


@kind(lambda x: x.cumsum(-1), {"x": normal(8, 4096)}, "exclusive loses_carry", "tiled")
def cumsum(core, x):
    if core("tiled") or core("loses_carry"):
        tiles = x.reshape(8, -1, 256).cumsum(-1)
        carry = tiles[..., -1:].cumsum(1) - tiles[..., -1:]
        return (tiles + (0 if core("loses_carry") else carry)).reshape(x.shape)
    return x.cumsum(-1) - (x if core("exclusive") else 0)
