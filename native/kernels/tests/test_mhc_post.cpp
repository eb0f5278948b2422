#include "device.h"
#include "mhc_post.h"
#include "numbers.h"

namespace {

using namespace numbers;

struct Variant {
  Format data;
  Format weights;
  decltype(&mhc_post_do) launch;
};

const Variant kVariants[] = {
    {kFp32, kFp32, mhc_post_do_fp32}, {kFp16, kFp16, mhc_post_do_fp16}, {kBf16, kFp32, mhc_post_do_bf16}};

struct Shape {
  int64_t batch, seq, dim, streams;
};

Values reference(const Format& format, Shape shape, const Values& x, const Values& h) {
  const int64_t plane = shape.seq * shape.dim;
  Values out;
  for (int64_t batch = 0; batch < shape.batch; ++batch) {
    for (double weight : h) {
      for (int64_t i = 0; i < plane; ++i)
        out.push_back(format.round(kFp32.round(x[batch * plane + i] * weight)));
    }
  }
  return out;
}

// `shift` moves x and out off alignment by that many elements.
void check(const Variant& variant, Shape shape, const Values& x, const Values& h, uint32_t block_dim = 0,
           size_t shift = 0) {
  const auto [batch, seq, dim, streams] = shape;
  const Format& format = variant.data;
  const device::Buffer x_buffer(format.encode(x), shift * format.bytes);
  const device::Buffer h_buffer(variant.weights.encode(h));
  const device::Buffer out(x.size() * streams * format.bytes, 3 * shift * format.bytes);
  variant.launch(block_dim, device::stream(), x_buffer.data(), h_buffer.data(), out.data(), batch, seq, dim,
                 streams);
  check_values(format.name + describe({batch, seq, dim, streams}), format.decode(out.read()),
               reference(format, shape, x, h));
}

void check_random(const Variant& variant, Shape shape, uint32_t block_dim = 0, size_t shift = 0) {
  check(variant, shape, variant.data.uniform(shape.batch * shape.seq * shape.dim, -1, 1, 1),
        variant.weights.uniform(shape.streams, 0.1, 1.1, 2), block_dim, shift);
}

void check_every_dtype(Shape shape, uint32_t block_dim = 0, size_t shift = 0) {
  for (const Variant& variant : kVariants) check_random(variant, shape, block_dim, shift);
}

}  // namespace

TEST(mhc_post_edge_shapes) {
  for (int64_t dim : {1, 7, 13, 63, 127}) check_every_dtype({2, 16, dim, 4});
  for (Shape shape : {Shape{2, 64, 256, 4},
                      {4, 32, 128, 8},
                      {64, 8, 64, 4},
                      {4, 1, 128, 4},
                      {4, 32, 64, 1},
                      {1, 1, 1, 1},
                      {1, 1, 7, 1},
                      {5, 3, 333, 3},
                      {17, 3, 40, 19}}) {
    check_every_dtype(shape);
  }
}

TEST(mhc_post_empty_tensors) {
  for (Shape shape : {Shape{0, 4, 8, 2}, {2, 0, 8, 2}, {2, 4, 0, 2}, {2, 4, 8, 0}}) check_every_dtype(shape);
}

TEST(mhc_post_any_block_dim_and_alignment) {
  for (uint32_t block_dim : {1u, 3u, 20u, UINT32_MAX}) {
    for (size_t shift : {0, 1}) check_every_dtype({3, 5, 1000, 2}, block_dim, shift);
  }
}

TEST(mhc_post_extreme_values) {
  for (const Variant& variant : kVariants) {
    Values x;
    for (int copy = 0; copy < 8; ++copy) {
      for (double value : variant.data.extremes()) x.push_back(value);
    }
    const Values h = variant.weights.extremes();
    check(variant, {1, 1, static_cast<int64_t>(x.size()), static_cast<int64_t>(h.size())}, x, h);
  }
}

TEST(mhc_post_rounds_every_16_bit_value) {
  for (const Variant& variant : {kVariants[1], kVariants[2]}) {
    Values x;
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) x.push_back(variant.data.from_bits(bits));
    check(variant, {1, 256, 256, 2}, x, {1.5, variant.weights.round(0.3)});
  }
}

// Large enough for the host to store past the cache, with streams that start in the middle of a line.
// Weights that are all 1 let the bytes be compared directly.
TEST(mhc_post_larger_than_the_cache) {
  if (!device::is_fast()) return;
  constexpr int64_t kPlane = 50021;
  for (const Variant& variant : kVariants) {
    const int64_t streams = 600 / variant.data.bytes;
    const Bytes x = variant.data.encode(variant.data.uniform(kPlane, -1, 1, 3));
    const device::Buffer x_buffer(x);
    const device::Buffer h(variant.weights.encode(Values(streams, 1.0)));
    const device::Buffer out(x.size() * streams);
    variant.launch(0, device::stream(), x_buffer.data(), h.data(), out.data(), 1, 1, kPlane, streams);
    const Bytes result = out.read();
    for (int64_t i = 0; i < streams; ++i) CHECK(std::equal(x.begin(), x.end(), &result[i * x.size()]));
  }
}

TEST(mhc_post_alias_is_fp32) { check_random({kFp32, kFp32, mhc_post_do}, {2, 3, 5, 4}); }
