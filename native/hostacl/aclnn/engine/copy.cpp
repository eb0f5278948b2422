#include "engine/copy.h"

#include "engine/convert.h"
#include "engine/walk.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

// A transposing copy goes strip by strip, so that a source line is used up while it is still cached.
constexpr int64_t kTransposeStrip = 64;

struct CopyJob {
  static constexpr const char* kName = "Copy";

  Walk walk;  // target, source
  int64_t strip;
  aclDataType to;
  aclDataType from;
  bool streams;

  void copy_run(char* target, const char* source, int64_t count) const {
    if (streams) return SIMD_DISPATCH(convert_floats)(target, to, source, from, count, true);
    convert({target, to, walk.run_strides()[0]}, {source, from, walk.run_strides()[1]}, count);
  }

  void run(const Block& block) const {
    for (int64_t start = 0; start < walk.run_length(); start += strip) {
      const Walk part = walk.with_run_length(std::min(strip, walk.run_length() - start));
      const Walk::Offsets first = walk.offsets_of(start);
      const Range share = block.share(part.size(), kCacheLine);
      part.for_each_run(share, kWholeRuns, [&](const Walk::Offsets& at, int64_t count) {
        copy_run(block.data[0] + (first[0] + at[0]) * size_of(to),
                 block.data[1] + (first[1] + at[1]) * size_of(from), count);
      });
    }
    if (streams) SIMD_DISPATCH(end_streaming)();
  }
};

}  // namespace

void plan_copy(Plan& plan, const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  Walk walk(to.shape, {to.strides, from.broadcast(to.shape).strides});
  const bool transposes = walk.run_strides()[1] > 1 && walk.bring_inward(1);
  const bool is_vector = walk.run_strides()[0] == 1 && walk.run_strides()[1] == 1 &&
                         kVectorFloats.has(to.dtype) && kVectorFloats.has(from.dtype);
  const bool streams = is_vector && walk.run_length() >= kChunk && is_worth_streaming(to);
  const CopyJob job{walk, transposes ? kTransposeStrip : walk.run_length(), to.dtype, from.dtype, streams};
  plan.launch(blocks_for(to.size()), job, {to.place, from.place});
}

Tensor plan_contiguous(Plan& plan, const Tensor& tensor, aclDataType dtype) {
  if (!tensor.is_present() || (tensor.dtype == dtype && tensor.is_contiguous())) return tensor;
  const Tensor copy = plan.scratch(dtype, tensor.shape);
  plan_copy(plan, copy, tensor);
  return copy;
}

Tensor plan_staging(Plan& plan, const Tensor& output) {
  return !output.is_present() || output.is_contiguous() ? output : plan.scratch(output.dtype, output.shape);
}

void plan_delivery(Plan& plan, const Tensor& output, const Tensor& staged) {
  if (staged.place.slot != output.place.slot) plan_copy(plan, output, staged);
}

}  // namespace aclnn
