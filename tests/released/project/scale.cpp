#include "scale.h"

struct Tiling {
    int64_t n;
    float factor;
};

void scale(const float* x, const float* bias, float* y, int64_t n, float factor) {
    for (int64_t i = 0; i < n; ++i) y[i] = x[i] * factor + (bias ? *bias : 0);
}

extern "C" void make_tiling(Tiling* tiling, int64_t n, float factor) { *tiling = {n, factor}; }

extern "C" void scale_tiled(const float* x, float* y, const Tiling* tiling) {
    scale(x, nullptr, y, tiling->n, tiling->factor);
}
