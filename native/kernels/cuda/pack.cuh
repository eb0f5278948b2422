// Neighbouring elements that a thread moves in one access.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace kernels {

// The widest access that a thread can make.
constexpr int kPackBytes = 16;

template <class T>
constexpr int kFullPack = kPackBytes / sizeof(T);

template <class T, int kLanes>
struct alignas(sizeof(T) * kLanes) Pack {
  T lane[kLanes];
};

template <class... Pointers>
bool pack_aligned(Pointers... pointers) {
  return (reinterpret_cast<uintptr_t>(pointers) | ...) % kPackBytes == 0;
}

__device__ inline float to_float(float value) { return value; }
__device__ inline float to_float(__half value) { return __half2float(value); }
__device__ inline float to_float(__nv_bfloat16 value) { return __bfloat162float(value); }

__device__ inline void round_into(float& to, float value) { to = value; }
__device__ inline void round_into(__half& to, float value) { to = __float2half_rn(value); }
__device__ inline void round_into(__nv_bfloat16& to, float value) { to = __float2bfloat16_rn(value); }

}  // namespace kernels
