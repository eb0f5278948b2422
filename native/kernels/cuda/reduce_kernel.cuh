// One pass of a reduction. A block is a team of threads for each of several outputs: the members of a
// team take turns along the terms, then add up their sums in a fixed tree. There are no atomics.
#pragma once

#include "pack.cuh"
#include "../planning/reduce_axes.h"
#include "../planning/sizes.h"

namespace kernels {

constexpr int kReduceThreads = 256;

// Loads that a thread has in flight. They are added in their own type, and only then in fp64.
constexpr int kReduceLoads = 4;

struct ReducePass {
  ReduceTiling packs;  // the innermost axis counted in packs
  int64_t outputs;     // in packs too, unless the lanes of a pack are terms of one sum
  int64_t split_terms;
  int64_t tiles;
  int team;  // a power of two
};

// Steps through an output's terms, `team` at a time, without a division for each.
class TermCursor {
 public:
  __device__ TermCursor(const ReducePass& pass, int64_t output, int64_t term) {
    const ReduceTiling& shape = pass.packs;
    const int64_t run = shape.reduced * shape.inner;
    const int64_t slab = shape.kept * run;
    const int64_t row = output / shape.inner;
    length_ = shape.reduced;
    place_ = term % length_;
    offset_ = (row / shape.kept * shape.outer_reduced + term / length_) * slab + row % shape.kept * run +
              place_ * shape.inner + output % shape.inner;
    place_step_ = pass.team % length_;
    offset_step_ = pass.team / length_ * slab + place_step_ * shape.inner;
    carry_ = slab - run;
  }

  __device__ int64_t next() {
    const int64_t offset = offset_;
    offset_ += offset_step_;
    place_ += place_step_;
    if (place_ >= length_) {
      place_ -= length_;
      offset_ += carry_;
    }
    return offset;
  }

 private:
  int64_t offset_;
  int64_t place_;  // along `reduced`
  int64_t length_;
  int64_t offset_step_;
  int64_t place_step_;
  int64_t carry_;  // from the end of one run of terms to the start of the next
};

// Adds x + addend over kCount terms to sums. With a single sum, all the lanes go into it.
template <int kCount, class T, int kLanes, int kSums>
__device__ void add_terms(const Pack<T, kLanes>* __restrict__ x, T addend, TermCursor& cursor,
                          SumOf<T> (&sums)[kSums]) {
  Pack<T, kLanes> terms[kCount];
#pragma unroll
  for (int load = 0; load < kCount; ++load) terms[load] = x[cursor.next()];
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    T group = 0;
#pragma unroll
    for (int load = 0; load < kCount; ++load) group += terms[load].lane[i] + addend;
    sums[i % kSums] += group;
  }
}

// Leaves each team's totals with its member 0. Neighbouring members are `spacing` threads apart.
template <class Sum, int kSums>
__device__ void join_team(Sum (&sums)[kSums], int member, int team, int spacing) {
  __shared__ Sum offered[kSums][kReduceThreads];
  for (int half = team / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) {
#pragma unroll
      for (int i = 0; i < kSums; ++i) offered[i][threadIdx.x] = sums[i];
    }
    __syncthreads();  // each thread offers once, so a later round overwrites nothing
    if (member < half) {
#pragma unroll
      for (int i = 0; i < kSums; ++i) sums[i] += offered[i][threadIdx.x + half * spacing];
    }
  }
  __syncthreads();  // the block's next task offers again
}

// Writes y, or with several splits their parts[split][output].
// kTrailing: the terms of a sum are neighbours in memory, so the members of a team are neighbours too.
template <class T, class Out, int kLanes, bool kTrailing>
__global__ void __launch_bounds__(kReduceThreads)
    reduce(const Pack<T, kLanes>* __restrict__ x, T addend, Out* y, SumOf<T>* parts, ReducePass pass) {
  constexpr int kSums = kTrailing ? 1 : kLanes;
  const int teams = kReduceThreads / pass.team;
  const int member = kTrailing ? threadIdx.x % pass.team : threadIdx.x / teams;
  const int slot = kTrailing ? threadIdx.x / pass.team : threadIdx.x % teams;
  const int64_t term_total = pass.packs.outer_reduced * pass.packs.reduced;

  for (int64_t task = blockIdx.x; task < pass.tiles * pass.packs.splits; task += gridDim.x) {
    const int64_t split = task / pass.tiles;
    const int64_t output = task % pass.tiles * teams + slot;
    const Range terms = piece(split, pass.split_terms, term_total);
    SumOf<T> sums[kSums] = {};
    if (output < pass.outputs && member < terms.size()) {
      TermCursor cursor(pass, output, terms.begin + member);
      int64_t left = ceil_div(terms.size() - member, pass.team);
#pragma unroll 2
      for (; left >= kReduceLoads; left -= kReduceLoads) add_terms<kReduceLoads>(x, addend, cursor, sums);
#pragma unroll 1
      for (; left > 0; --left) add_terms<1>(x, addend, cursor, sums);
    }
    join_team(sums, member, pass.team, kTrailing ? 1 : teams);
    if (member != 0 || output >= pass.outputs) continue;
#pragma unroll
    for (int i = 0; i < kSums; ++i) {
      if (pass.packs.splits > 1) {
        parts[(split * pass.outputs + output) * kSums + i] = sums[i];
      } else {
        y[output * kSums + i] = relu(sums[i]);
      }
    }
  }
}

}  // namespace kernels
