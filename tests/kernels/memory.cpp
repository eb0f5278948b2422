// Kernels that depend on what memory held before, or that keep something from an earlier launch.
#include <math.h>
#include <stdint.h>
#include <unistd.h>

#include <vector>

namespace {

void row_max(const float* x, float* y, int64_t rows, int64_t columns, bool initialises) {
    for (int64_t i = 0; i < rows; ++i) {
        if (initialises) y[i] = -INFINITY;
        for (int64_t j = 0; j < columns; ++j) y[i] = fmaxf(y[i], x[i * columns + j]);
    }
}

void scale(const float* x, const float* w, float* y, int64_t n) {
    for (int64_t i = 0; i < n; ++i) y[i] = x[i] * w[i];
}

}  // namespace

#define ROW_MAX(name) \
    extern "C" void name(const float* x, float* y, [[maybe_unused]] void* work, int64_t rows, int64_t columns)

ROW_MAX(max_right) { row_max(x, y, rows, columns, true); }

ROW_MAX(max_into_output) { row_max(x, y, rows, columns, false); }

ROW_MAX(max_into_bytes) {
    row_max(x, static_cast<float*>(work), rows, columns, false);
    for (int64_t i = 0; i < rows; ++i) y[i] = static_cast<float*>(work)[i];
}

ROW_MAX(min_into_bytes) {
    auto* const least = static_cast<float*>(work);
    for (int64_t i = 0; i < rows; ++i) {
        for (int64_t j = 0; j < columns; ++j) least[i] = fminf(least[i], -x[i * columns + j]);
        y[i] = -least[i];
    }
}

ROW_MAX(max_one_too_far) {
    row_max(x, y, rows, columns, true);
    y[rows - 1] = fmaxf(y[rows - 1], x[rows * columns]);
}

#define SCALE(name) \
    extern "C" void name(const float* x, const float* w, float* y, int64_t n, [[maybe_unused]] int64_t k)

SCALE(scale_right) { scale(x, w, y, n); }

SCALE(remembers_result) {
    static std::vector<float> kept;
    if (kept.empty()) {
        kept.resize(n);
        scale(x, w, kept.data(), n);
    }
    for (int64_t i = 0; i < n; ++i) y[i] = kept[i];
}

SCALE(remembers_half) {
    static std::vector<float> kept;
    scale(x, w, y, n);
    if (kept.empty()) kept.assign(y + n / 2, y + n);
    for (int64_t i = n / 2; i < n; ++i) y[i] = kept[i - n / 2];
}

SCALE(remembers_weights) {
    static std::vector<float> kept(w, w + n);
    scale(x, kept.data(), y, n);
}

SCALE(remembers_tail) {
    scale(x, w, y, n);
    static const float kept = y[n - 1];
    y[n - 1] = kept;
}

SCALE(remembers_weights_and_scatters) {
    static int launches = 0;
    remembers_weights(x, w, y, n, k);
    y[0] = nextafterf(y[0], ++launches % 2 ? 9 : -9);
}

// Right only while the first weight stays, though every output follows both inputs.
SCALE(remembers_a_factor) {
    static const float first = w[0];
    for (int64_t i = 0; i < n; ++i) y[i] = x[i] * w[i] * (w[0] / first);
}

SCALE(sleeps) {
    usleep(1000 * k);
    scale(x, w, y, n);
}

SCALE(seldom_wrong) {
    static int launches = 0;
    scale(x, w, y, n);
    if (++launches % 50 == 0) y[3] += 1;
}

// Only some sets of inputs begin like that.
SCALE(wrong_on_some_data) {
    scale(x, w, y, n);
    if (x[0] > 0.8f && w[0] > 0) y[0] += 1;
}

SCALE(peeks_past_the_end) {
    scale(x, w, y, n);
    static_cast<void>(*reinterpret_cast<const volatile char*>(reinterpret_cast<const char*>(w + n) + k));
}

extern "C" void negate(float* w, int64_t n) {
    for (int64_t i = 0; i < n; ++i) w[i] = -w[i];
}

SCALE(scale_by_negated) {
    for (int64_t i = 0; i < n; ++i) y[i] = x[i] * -w[i];
}

// Writes every fourth element, and `k` more after each.
SCALE(scale_strided) {
    for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j <= k; ++j) y[4 * i + j] = x[i] * w[i];
    }
}

// Its input has the same gaps, and `k` of their elements are copied along.
SCALE(scale_both_strided) {
    for (int64_t i = 0; i < n; ++i) {
        y[4 * i] = x[4 * i] * w[i];
        for (int64_t j = 1; j <= k; ++j) y[4 * i + j] = x[4 * i + j];
    }
}

SCALE(max_with_input_gap) {
    for (int64_t i = 0; i < n; ++i) y[i] = fmaxf(x[2 * i], k ? x[2 * i + 1] : -INFINITY) * w[i];
}
