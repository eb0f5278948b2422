#include "device.h"
#include "numbers.h"
#include "vec_add.h"

namespace {

using namespace numbers;

struct Variant {
  Format format;
  decltype(&vec_add_do_fp32) launch;
};

const Variant kVariants[] = {{kFp32, vec_add_do_fp32}, {kFp16, vec_add_do_fp16}, {kBf16, vec_add_do_bf16}};

Values reference(const Format& format, const Values& x, const Values& y) {
  Values sums;
  for (size_t i = 0; i < x.size(); ++i) sums.push_back(format.round(x[i] + y[i]));
  return sums;
}

// Bits 0, 1 and 2 of `misaligned` move x, y and out by one element.
void check(const Variant& variant, const Values& x, const Values& y, uint32_t block_dim = 0,
           int misaligned = 0) {
  const Format& format = variant.format;
  const int64_t n = x.size();
  const device::Buffer x_buffer(format.encode(x), misaligned & 1 ? format.bytes : 0);
  const device::Buffer y_buffer(format.encode(y), misaligned & 2 ? format.bytes : 0);
  const device::Buffer out(n * format.bytes, misaligned & 4 ? format.bytes : 0);
  variant.launch(block_dim, device::stream(), x_buffer.data(), y_buffer.data(), out.data(), n);
  check_values(format.name + describe({n}), format.decode(out.read()), reference(format, x, y));
}

void check_every_dtype(int64_t n, uint32_t block_dim = 0, int misaligned = 0) {
  for (const Variant& variant : kVariants) {
    check(variant, variant.format.uniform(n, -1, 1, 1), variant.format.uniform(n, -9, 9, 2), block_dim,
          misaligned);
  }
}

Bytes repeated(const Bytes& part, int64_t times) {
  Bytes whole;
  for (int64_t i = 0; i < times; ++i) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace

TEST(vec_add_every_tail) {
  for (int64_t n = 0; n <= 70; ++n) check_every_dtype(n);
  for (int64_t n : {2047, 2049, 4096, 4099, 16384, 70001}) check_every_dtype(n);
}

TEST(vec_add_any_block_dim_and_alignment) {
  for (uint32_t block_dim : {1u, 3u, 8u, UINT32_MAX}) {
    for (int misaligned : {0, 1, 2, 4}) check_every_dtype(13001, block_dim, misaligned);
  }
}

TEST(vec_add_extreme_values) {
  for (const Variant& variant : kVariants) {
    Values x, y;
    for (double left : variant.format.extremes()) {
      for (double right : variant.format.extremes()) {
        x.push_back(left);
        y.push_back(right);
      }
    }
    check(variant, x, y);
  }
}

// On a fast device, large enough for the host to store past the cache.
TEST(vec_add_in_place) {
  for (const auto& [format, launch] : kVariants) {
    const int64_t times = device::is_fast() ? 10000 / format.bytes : 5;
    const Values x = format.uniform(1009, -1, 1, 3);
    const Values y = format.uniform(1009, -1, 1, 4);
    const device::Buffer x_buffer(repeated(format.encode(x), times), format.bytes);
    const device::Buffer y_buffer(repeated(format.encode(y), times));
    launch(0, device::stream(), x_buffer.data(), y_buffer.data(), x_buffer.data(), x.size() * times);
    CHECK(x_buffer.read() == repeated(format.encode(reference(format, x, y)), times));
  }
}
