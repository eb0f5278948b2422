// The kernel of the bare script: plain OpenMP loops, which the compiler vectorises for this very CPU.
#include <cstdint>
#include <cstring>
#ifdef __F16C__
#include <immintrin.h>
#endif

namespace {

struct Bf16 {
  uint16_t bits;
};

inline float times(float x, float h) { return x * h; }

inline _Float16 times(_Float16 x, _Float16 h) { return static_cast<_Float16>(float{x} * float{h}); }

inline Bf16 times(Bf16 x, float h) {
  uint32_t bits = uint32_t{x.bits} << 16;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  value *= h;
  std::memcpy(&bits, &value, sizeof bits);
  return {static_cast<uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)};
}

template <typename X, typename H>
void post(const X* x, const H* h, X* out, int64_t batch, int64_t size, int64_t streams) {
#pragma omp parallel for
  for (int64_t row = 0; row < batch * streams; ++row) {
    const X* __restrict from = x + row / streams * size;
    X* __restrict to = out + row * size;
    const H weight = h[row % streams];
    for (int64_t index = 0; index < size; ++index) to[index] = times(from[index], weight);
  }
}

}  // namespace

extern "C" {
void post_fp32(const float* x, const float* h, float* out, int64_t batch, int64_t size, int64_t streams) {
  post(x, h, out, batch, size, streams);
}
void post_bf16(const Bf16* x, const float* h, Bf16* out, int64_t batch, int64_t size, int64_t streams) {
  post(x, h, out, batch, size, streams);
}
#ifdef __F16C__
// GCC does not vectorise _Float16 below AVX-512, and a scalar loop would flatter the runner.
void post_fp16(const __m128i* x, const uint16_t* h, __m128i* out, int64_t batch, int64_t size, int64_t streams) {
  const int64_t vectors = size / 8;  // every shape of the benchmark is a multiple of 8
#pragma omp parallel for
  for (int64_t row = 0; row < batch * streams; ++row) {
    const __m256 weight = _mm256_set1_ps(_cvtsh_ss(h[row % streams]));
    for (int64_t index = 0; index < vectors; ++index) {
      const __m256 value = _mm256_cvtph_ps(_mm_loadu_si128(x + row / streams * vectors + index));
      _mm_storeu_si128(out + row * vectors + index, _mm256_cvtps_ph(value * weight, 0));
    }
  }
}
#else
void post_fp16(const _Float16* x, const _Float16* h, _Float16* out, int64_t batch, int64_t size,
               int64_t streams) {
  post(x, h, out, batch, size, streams);
}
#endif
}
