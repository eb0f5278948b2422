#include <cmath>
#include <random>

#include "device.h"
#include "numbers.h"
#include "w8a16_matmul.h"

namespace {

using namespace numbers;

struct Product {
  int64_t m, n, k;
  float scale = 1.5f;
  float zero_point = 0.1f;
  Values a = kFp16.uniform(m * k, -5, 5, 1);
  std::vector<int8_t> q = random_weights(k * n);

  static std::vector<int8_t> random_weights(int64_t count) {
    std::minstd_rand generator(2);
    std::vector<int8_t> weights(count);
    for (int8_t& weight : weights) weight = static_cast<int8_t>(generator() >> 8);
    return weights;
  }

  Values weights() const {
    Values by_value;
    for (int value = -128; value < 128; ++value) {
      by_value.push_back(kFp16.round(kFp16.round(value + kFp16.round(zero_point)) * kFp16.round(scale)));
    }
    Values w;
    for (int8_t value : q) w.push_back(by_value[value + 128]);
    return w;
  }

  // `shift` moves every buffer off alignment by that many elements.
  Values run(uint32_t block_dim = 0, size_t shift = 0) const {
    const device::Buffer a_buffer(kFp16.encode(a), 2 * shift);
    const device::Buffer q_buffer(q, shift);
    const device::Buffer c(m * n * 2, 2 * shift);
    const device::Buffer workspace(w8a16_matmul_workspace(m, n, k), shift);
    CHECK_EQ(w8a16_matmul_do(block_dim, device::stream(), a_buffer.data(),
                             reinterpret_cast<int8_t*>(q_buffer.data()), c.data(), workspace.data(), m, n, k,
                             scale, zero_point),
             0);
    workspace.read();  // checks its guards
    return kFp16.decode(c.read());
  }
};

void check(const Product& product, uint32_t block_dim = 0, size_t shift = 0) {
  const int64_t m = product.m, n = product.n, k = product.k;
  const Values w = product.weights();
  Values expected(m * n), slack(m * n);
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t depth = 0; depth < k; ++depth) {
      for (int64_t column = 0; column < n; ++column) {
        const double term = product.a[row * k + depth] * w[depth * n + column];
        expected[row * n + column] += term;
        slack[row * n + column] += 0x1p-21 * std::fabs(term);  // fp32's error in a sum of such terms
      }
    }
  }
  for (int64_t i = 0; i < m * n; ++i) slack[i] += 0x1p-11 * std::fabs(expected[i]);  // half a place of fp16
  check_values("m, n, k" + describe({m, n, k}), product.run(block_dim, shift), expected, slack);
}

}  // namespace

TEST(w8a16_ragged_shapes) {
  for (int64_t m : {1, 17, 64}) {
    for (int64_t n : {1, 24, 131}) {
      for (int64_t k : {1, 64, 100}) check({m, n, k});
    }
  }
  check({70, 40, 1030});
  check({1, 1100, 600});
  check({3, 2, 65540, 0.01f});  // longer rows than a cube core copies in one instruction
}

// Enough tiles for each of the GPU's larger tile shapes, and more than one round of the host's.
TEST(w8a16_many_tiles) {
  check({600, 650, 8});
  check({1160, 1160, 3}, 7);
  check({33, 6400, 260}, 9);
  check({65, 12700, 130}, 9);
}

TEST(w8a16_empty_matrices) {
  check({0, 5, 7});
  check({5, 0, 7});
  check({5, 7, 0});
}

// The identity matrix lays the weights bare, so every bit of them can be checked.
TEST(w8a16_rounds_every_weight_twice) {
  for (const auto& [scale, zero_point] : {std::pair{1.5f, 0.1f}, {0.0123f, -3.337f}, {1e-6f, 0.5001f}}) {
    Product product{16, 16, 16, scale, zero_point};
    for (int i = 0; i < 256; ++i) {
      product.a[i] = i / 16 == i % 16;
      product.q[i] = static_cast<int8_t>(i - 128);
    }
    check_values("weights", product.run(), product.weights());
  }
}

TEST(w8a16_keeps_a_nan_in_its_row) {
  Product product{3, 9, 5};
  product.a[5] = NAN;
  check(product);
}

TEST(w8a16_gives_the_same_bits_for_any_block_dim_and_alignment) {
  const Product product{100, 72, 320};
  const Values chosen = product.run();
  for (uint32_t block_dim : {1u, 5u, UINT32_MAX}) check_values("block_dim", product.run(block_dim), chosen);
  check_values("misaligned", product.run(0, 1), chosen);
}

TEST(w8a16_refuses_bad_arguments) {
  const device::Buffer buffer(4096);
  uint8_t* const data = buffer.data();
  const auto* const q = reinterpret_cast<int8_t*>(data);
  CHECK(w8a16_matmul_do(0, device::stream(), data, q, data, data, -1, 1, 1, 1, 0) != 0);
  CHECK(w8a16_matmul_do(0, device::stream(), nullptr, q, data, data, 1, 1, 1, 1, 0) != 0);
  CHECK(w8a16_matmul_do(0, device::stream(), data, q, data, nullptr, 1, 1, 1, 1, 0) != 0);
}
