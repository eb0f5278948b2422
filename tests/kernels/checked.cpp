// Kernels for users' own checks, and for the warnings on weak inputs.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

// `how`: 0 takes the first of equal values, 1 the last, 2 repeats an index, 3 leaves one unwritten.
extern "C" void top_k(const float* x, float* values, int32_t* indices, int64_t rows, int64_t cols, int64_t k,
                      int how) {
  for (int64_t row = 0; row < rows; ++row, x += cols) {
    std::vector<int32_t> order(cols);
    std::iota(order.begin(), order.end(), 0);
    if (how == 1) std::reverse(order.begin(), order.end());
    std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) { return x[a] > x[b]; });
    if (how == 2) order[1] = order[0];
    for (int64_t i = 0; i < k; ++i) {
      values[row * k + i] = x[order[i]];
      if (how != 3 || i + row > 0) indices[row * k + i] = order[i];
    }
  }
}

extern "C" void matvec_tanh(const float* x, const float* w, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    y[row] = std::tanh(std::inner_product(w, w + cols, x + row * cols, 0.0f));
  }
}

extern "C" void row_max(const float* x, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) y[row] = *std::max_element(x + row * cols, x + (row + 1) * cols);
}

extern "C" void keep_flagged(const int32_t* x, const uint8_t* flags, int32_t* y, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] = flags[i] ? x[i] : 0;
}
