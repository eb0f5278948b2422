// ReduceSum. The order of additions depends on shapes and strides alone, not on the number of threads.
#include <numeric>

#include "aclnnop/aclnn_reduce_sum.h"
#include "engine/convert.h"
#include "engine/copy.h"
#include "engine/walk.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

constexpr int64_t kOutputsAtOnce = 2048;  // their totals take half of an L1 cache
constexpr int64_t kEnoughTasks = 64;      // with fewer, each sum is split into parts
constexpr int64_t kLeastPartTerms = 256;  // keeps the partial sums small beside the input

// Totals are DOUBLE, or UINT64 for integers, where overflow is defined.
aclDataType total_dtype(aclDataType dtype) { return kFloats.has(dtype) ? ACL_DOUBLE : ACL_UINT64; }

struct SumJob {
  static constexpr const char* kName = "Sum";

  Walk outputs;  // input, output
  Walk terms;    // input
  aclDataType in;
  aclDataType out;
  int64_t parts = 1;
  int64_t part_stride = 0;  // in the output

  // Whether the terms of one sum lie closer together than those of neighbouring sums.
  bool goes_along_terms() const {
    return outputs.size() == 1 || (terms.size() > 1 && terms.run_strides()[0] < outputs.run_strides()[0]);
  }
  int64_t outputs_per_task() const { return goes_along_terms() ? 1 : kOutputsAtOnce; }

  // Calls visit(values, start, count) on a run, chunk by chunk, converted to the type of the totals.
  template <class Total, class Visit>
  void for_each_chunk(const char* first, int64_t stride, int64_t length, Visit visit) const {
    Total values[kChunk];
    for (int64_t start = 0; start < length; start += kChunk) {
      const int64_t count = std::min(kChunk, length - start);
      convert({values, total_dtype(in)}, {first + start * stride * size_of(in), in, stride}, count);
      visit(values, start, count);
    }
  }

  // Adds a run of terms to one total.
  template <class Total>
  void add_along(Total& total, const char* first, int64_t length) const {
    const int64_t stride = terms.run_strides()[0];
    if constexpr (std::is_same_v<Total, double>) {
      if (stride == 1 && kVectorFloats.has(in)) {
        total += SIMD_DISPATCH(sum_run)(first, in, length);
        return;
      }
    }
    for_each_chunk<Total>(first, stride, length, [&](const Total* values, int64_t, int64_t count) {
      total += std::accumulate(values, values + count, Total{});
    });
  }

  // Adds a run of terms to each of `width` totals.
  template <class Total>
  void add_across(Total* totals, int64_t width, const char* first, int64_t length) const {
    const int64_t stride = outputs.run_strides()[0];
    const int64_t pitch = terms.run_strides()[0];
    if constexpr (std::is_same_v<Total, double>) {
      if (stride == 1 && kVectorFloats.has(in)) {
        return SIMD_DISPATCH(add_lines)(totals, first, in, pitch, length, width);
      }
    }
    for (int64_t term = 0; term < length; ++term) {
      const char* line = first + term * pitch * size_of(in);
      for_each_chunk<Total>(line, stride, width, [&](const Total* values, int64_t start, int64_t count) {
        for (int64_t i = 0; i < count; ++i) totals[start + i] += values[i];
      });
    }
  }

  template <class Total>
  void sum(const Block& block) const {
    const int64_t part = block.index % parts;
    const Range own_terms = share_of(terms.size(), part, parts);
    const Range own_outputs =
        share_of(outputs.size(), block.index / parts, block.count / parts, outputs_per_task());
    const bool along_terms = goes_along_terms();
    Total totals[kOutputsAtOnce];
    outputs.for_each_run(own_outputs, kOutputsAtOnce, [&](const Walk::Offsets& at, int64_t width) {
      std::fill_n(totals, width, Total{});
      for (int64_t i = 0; i < (along_terms ? width : 1); ++i) {
        terms.for_each_run(own_terms, kWholeRuns, [&](const Walk::Offsets& term, int64_t length) {
          const char* first = block.data[0] + (at[0] + i * outputs.run_strides()[0] + term[0]) * size_of(in);
          along_terms ? add_along(totals[i], first, length) : add_across(totals, width, first, length);
        });
      }
      char* target = block.data[1] + (part * part_stride + at[1]) * size_of(out);
      convert({target, out, outputs.run_strides()[1]}, {totals, total_dtype(in)}, width);
    });
  }

  void run(const Block& block) const { kFloats.has(in) ? sum<double>(block) : sum<uint64_t>(block); }
};

// The axes of `tensor` whose bits are set in `axes`.
Tensor select_axes(const Tensor& tensor, unsigned axes) {
  Tensor selected = tensor.reshaped({});
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (!(axes >> axis & 1)) continue;
    selected.shape.append(tensor.shape[axis]);
    selected.strides.append(tensor.strides[axis]);
  }
  return selected;
}

// The real (0) or the imaginary (1) parts of a complex tensor.
Tensor select_part(Tensor tensor, int index) {
  tensor.dtype = part_of(tensor.dtype);
  tensor.place.offset += index * size_of(tensor.dtype);
  for (int axis = 0; axis < tensor.rank(); ++axis) tensor.strides[axis] *= 2;
  return tensor;
}

// `out` has only the axes that are not in `reduced`. Both are complex, or neither.
void plan_sum(Plan& plan, const Tensor& out, const Tensor& in, unsigned reduced) {
  if (kComplex.has(in.dtype)) {
    for (const int part : {0, 1}) plan_sum(plan, select_part(out, part), select_part(in, part), reduced);
    return;
  }
  const Tensor kept = select_axes(in, ~reduced);
  const Tensor summed = select_axes(in, reduced);
  const auto job_for = [&](const Tensor& target) {
    return SumJob{Walk(kept.shape, {kept.strides, target.strides}), Walk(summed.shape, {summed.strides}),
                  in.dtype, target.dtype};
  };
  const int64_t tasks = ceil_div(out.size(), job_for(out).outputs_per_task());
  const int64_t parts = std::min(
      {ceil_div(kEnoughTasks, tasks), summed.size() / kLeastPartTerms, in.size() / kLeastBlockElements});
  if (parts <= 1) {
    return plan.launch(std::min(tasks, blocks_for(in.size())), job_for(out), {in.place, out.place});
  }
  const Tensor partial = plan.scratch(total_dtype(in.dtype), out.shape.with(0, parts));
  SumJob job = job_for(select_axes(partial, ~1u));
  job.parts = parts;
  job.part_stride = out.size();
  plan.launch(parts * std::min(tasks, ceil_div(blocks_for(in.size()), parts)), job,
              {in.place, partial.place});
  plan_sum(plan, out, partial, 1);
}

unsigned reduced_axes(const Tensor& self, const std::vector<int64_t>& dims) {
  unsigned axes = 0;
  for (const int64_t dim : dims) {
    const int axis = self.wrap_axis(dim);
    ACLNN_REQUIRE(!(axes >> axis & 1), "dims names axis %d twice.", axis);
    axes |= 1u << axis;
  }
  return dims.empty() ? ~0u : axes;
}

Dims shape_keeping_dims(Dims shape, unsigned reduced) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (reduced >> axis & 1) shape[axis] = 1;
  }
  return shape;
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnReduceSumGetWorkspaceSize(const aclTensor* self, const aclIntArray* dims, bool keepDims,
                                           aclDataType dtype, aclTensor* out, uint64_t* workspaceSize,
                                           aclOpExecutor** executor) {
  return plan_op("aclnnReduceSum", workspaceSize, executor, [&](Plan& plan) {
    Tensor input = plan.input(self, "self", kArithmeticTypes);
    const unsigned reduced = reduced_axes(input, plan.int_array(dims, "dims"));
    const Tensor output = plan.output(out, "out", kArithmeticTypes);
    output.require_dtype(dtype, "the dtype argument");
    if (keepDims) {
      output.require_shape(shape_keeping_dims(input.shape, reduced), "keepDims is true");
    } else {
      output.require_shape(select_axes(input, ~reduced).shape, "keepDims is false");
    }
    if (output.size() == 0) return;
    const bool is_widening = kFloats.has(input.dtype) == kFloats.has(dtype) &&
                             kComplex.has(input.dtype) == kComplex.has(dtype) &&
                             promote(input.dtype, dtype) == dtype;
    if (!is_widening) input = plan_contiguous(plan, input, dtype);
    plan_sum(plan, keepDims ? select_axes(output, ~reduced) : output, input, reduced);
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnReduceSum)
