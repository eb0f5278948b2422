#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "device.h"
#include "numbers.h"
#include "relu_reduce_sum.h"

namespace {

using namespace numbers;
using Sizes = std::vector<int64_t>;

struct Problem {
  Sizes shape;
  Sizes dims;
  uint32_t cores = 3;

  int64_t elements() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
  }
  std::string label() const { return "shape" + describe(shape) + " dims" + describe(dims); }
};

struct Plan {
  ReduceTiling tiling{};
  uint32_t block_dim = 0;
  uint64_t workspace_bytes = 0;
  int32_t status;

  explicit Plan(const Problem& problem)
      : status(relu_reduce_sum_tiling(problem.shape.data(), problem.shape.size(), problem.dims.data(),
                                      problem.dims.size(), problem.cores, &tiling, &block_dim,
                                      &workspace_bytes)) {}
};

// The sums of term(x) over the problem's dims, by walking every index.
template <class T>
Values sum_over_dims(const Problem& problem, const std::vector<T>& x, double (*term)(double)) {
  const int64_t rank = problem.shape.size();
  Sizes kept = problem.shape;
  for (int64_t dim : problem.dims) kept[dim < 0 ? dim + rank : dim] = 1;
  Values sums(Problem{kept, {}}.elements());
  for (size_t flat = 0; flat < x.size(); ++flat) {
    int64_t output = 0;
    for (int64_t axis = rank - 1, rest = flat, stride = 1; axis >= 0; stride *= kept[axis--]) {
      if (kept[axis] > 1) output += rest % kept[axis] * stride;
      rest /= problem.shape[axis];
    }
    sums[output] += term(x[flat]);
  }
  return sums;
}

constexpr uint32_t kPlanned = UINT32_MAX - 1;  // in place of a block_dim: the one that the tiling gave

template <class T>
Values run(const Problem& problem, const std::vector<T>& x, size_t outputs, uint32_t block_dim = kPlanned,
           size_t shift = 0) {
  const Plan plan(problem);
  CHECK_EQ(plan.status, 0);
  CHECK(plan.block_dim > 0);
  const device::Buffer x_buffer(x, shift * sizeof(T));
  const device::Buffer y(outputs * sizeof(T), shift * sizeof(T));
  const device::Buffer workspace(plan.workspace_bytes);
  const auto launch = std::is_same_v<T, float> ? relu_reduce_sum_do_fp32 : relu_reduce_sum_do_int32;
  launch(block_dim == kPlanned ? plan.block_dim : block_dim, device::stream(), x_buffer.data(), y.data(),
         workspace.data(), plan.tiling);
  workspace.read();  // checks its guards
  const Bytes bytes = y.read();
  const T* const values = reinterpret_cast<const T*>(bytes.data());
  return {values, values + outputs};
}

void check_fp32(const Problem& problem, const std::vector<float>& x, size_t shift = 0) {
  Values expected = sum_over_dims(problem, x, [](double value) { return value + 1; });
  for (double& sum : expected) sum = sum < 0 ? 0 : sum;
  // However long the sum, no term passes through more than 16 roundings to fp32.
  const Values slack = sum_over_dims(problem, x, [](double value) { return 0x1p-20 * std::fabs(value + 1); });
  check_values("fp32 " + problem.label(), run(problem, x, expected.size(), kPlanned, shift), expected, slack);
}

void check_int32(const Problem& problem, const std::vector<int32_t>& x, size_t shift = 0) {
  Values expected = sum_over_dims(problem, x, [](double value) { return value + 1; });
  for (double& sum : expected) sum = std::max(static_cast<int32_t>(static_cast<int64_t>(sum)), 0);
  check_values("int32 " + problem.label(), run(problem, x, expected.size(), kPlanned, shift), expected);
}

// x + 1 has both signs and a mean just above zero, so some sums are clipped and some are not.
template <class T>
std::vector<T> random_terms(const Problem& problem) {
  std::minstd_rand generator(problem.elements());
  std::vector<T> x(problem.elements());
  for (T& value : x) value = static_cast<T>(2020.0 * generator() / generator.max() - 1001);
  return x;
}

void check_both(const Problem& problem, size_t shift = 0) {
  check_fp32(problem, random_terms<float>(problem), shift);
  check_int32(problem, random_terms<int32_t>(problem), shift);
}

void check_every_set_of_axes(const Sizes& shape) {
  const int64_t rank = shape.size();
  for (int chosen = 0; chosen < 1 << rank; ++chosen) {
    Sizes dims;
    for (int64_t axis = rank - 1; axis >= 0; --axis) {
      if (chosen >> axis & 1) dims.push_back(axis % 2 ? axis - rank : axis);
    }
    check_both({shape, dims});
  }
}

// Few outputs and many terms, in each pattern of axes.
const Problem kSplitProblems[] = {
    {{200003}, {0}},      {{3, 70000}, {1}},       {{70001, 3}, {0}},         {{4200, 36}, {0}},
    {{2, 3001, 40}, {1}}, {{1201, 2, 76}, {0, 2}}, {{2, 97, 2, 501}, {1, 3}}, {{150, 2, 99, 8}, {0, 2}},
};

}  // namespace

TEST(reduce_every_set_of_axes) {
  for (const Sizes& shape : {Sizes{1},
                             {333},
                             {8, 1024},
                             {131, 67},
                             {5, 1, 9},
                             {3, 140, 5},
                             {3, 5, 7, 2},
                             {4, 8, 12, 16},
                             {2, 1, 1, 2100}}) {
    check_every_set_of_axes(shape);
  }
}

TEST(reduce_more_outputs_than_a_tile_holds) {
  for (const Problem& problem : {Problem{{2, 9, 8300}, {1}}, {{8300, 3}, {1}}, {{2, 2, 4200, 2}, {1, 3}}}) {
    check_both(problem);
  }
}

TEST(reduce_empty_tensors) {
  for (const Sizes& shape : {Sizes{0}, {0, 5}, {3, 0, 4}, {2, 3, 4, 0}}) check_every_set_of_axes(shape);
}

TEST(reduce_split_sums) {
  for (const Problem& problem : kSplitProblems) {
    CHECK(Plan(problem).workspace_bytes > 0);
    check_both(problem);
  }
}

TEST(reduce_misaligned_tensors) {
  for (const Problem& problem : {Problem{{8, 1024}, {0}}, {{8, 1024}, {1}}, {{3, 70000}, {1}}})
    check_both(problem, 1);
}

TEST(reduce_gives_the_same_bits_for_any_block_dim) {
  for (const Problem& problem :
       {kSplitProblems[1], kSplitProblems[4], Problem{{9, 5000}, {0}}, {{70, 4000}, {0}}}) {
    const auto x = random_terms<float>(problem);
    const size_t outputs = sum_over_dims(problem, x, [](double) { return 0.0; }).size();
    const Values planned = run(problem, x, outputs);
    for (uint32_t block_dim : {0u, 1u, 5u, UINT32_MAX}) {
      check_values(problem.label(), run(problem, x, outputs, block_dim), planned);
    }
  }
}

// A running fp32 sum of these terms would be wrong by a thousandth or more.
TEST(reduce_long_sums_do_not_drift) {
  for (const Problem& problem : {Problem{{1 << 20}, {0}, 1}, {{1 << 19, 2}, {0}, 1}}) {
    check_fp32(problem, std::vector<float>(problem.elements(), 0.1f));
  }
}

TEST(reduce_keeps_nan_and_infinity) {
  for (const Problem& problem : {Problem{{40, 40}, {0}}, {{40, 40}, {1}}, kSplitProblems[2]}) {
    auto x = random_terms<float>(problem);
    x[0] = NAN;
    x[x.size() / 2 + 1] = INFINITY;
    x.back() = -INFINITY;
    check_fp32(problem, x);
  }
}

TEST(reduce_int32_wraps_round) { check_int32({{2, 2}, {1}}, {INT32_MAX, 5, INT32_MIN, -9}); }

TEST(reduce_refuses_bad_arguments) {
  const int64_t huge = int64_t{1} << 40;
  for (const Problem& problem : {Problem{{}, {}},
                                 {{2, 2, 2, 2, 2}, {0}},
                                 {{2, -1}, {0}},
                                 {{2, 2}, {2}},
                                 {{2, 2}, {-3}},
                                 {{2, 2}, {1, -1}},
                                 {{huge, huge}, {0}},
                                 {{2}, {0}, 0}}) {
    CHECK(Plan(problem).status != 0);
  }
}

TEST(reduce_plans_beyond_32_bits) {
  const Plan plan({{int64_t{1} << 33, 3}, {0}});
  CHECK_EQ(plan.status, 0);
  CHECK_EQ(plan.tiling.reduced, int64_t{1} << 33);
}
