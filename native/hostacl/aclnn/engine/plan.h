// Phase 1 of a built-in operator: read the arguments, reserve workspace, and list the launches.
#pragma once

#include <type_traits>
#include <vector>

#include "engine/block.h"
#include "nnopbase/refusal.h"

namespace aclnn {

struct Scalar {
  aclDataType dtype;
  alignas(double) char value[size_of(ACL_COMPLEX128)];
};

enum class Formats { plain, plain_or_nz };

class Plan {
 public:
  // Read all inputs before the first output, in the order of the signature.
  Tensor input(const aclTensor* handle, const char* name, DTypes allowed, Formats formats = Formats::plain);
  Tensor optional_input(const aclTensor* handle, const char* name, DTypes allowed);
  std::vector<Tensor> input_list(const aclTensorList* handle, const char* name, DTypes allowed);
  Tensor output(const aclTensor* handle, const char* name, DTypes allowed, Formats formats = Formats::plain);
  Scalar scalar(const aclScalar* handle, const char* name);
  std::vector<int64_t> int_array(const aclIntArray* handle, const char* name);

  // A contiguous tensor in the workspace.
  Tensor scratch(aclDataType dtype, const Dims& shape);

  // In phase 2, after the earlier launches, calls job.run(block) for each of `blocks` blocks.
  // A profiler shows Job::kName.
  template <class Job>
  void launch(int64_t blocks, const Job& job, std::initializer_list<Place> places);

  void refuse_repeatable() { refuses_repeatable_ = true; }

  aclnnStatus finish(const char* name, uint64_t* workspace_size, aclOpExecutor** executor);

 private:
  static constexpr size_t kMaxPlaces = 8;

  template <class Job>
  struct Packet {
    char* data[kMaxPlaces];  // filled in at each launch
    Job job;
  };

  struct Step {
    const char* name;
    uint32_t blocks;
    hostaclKernel kernel;
    std::vector<char> packet;
    std::vector<Place> places;
  };
  using Steps = std::vector<Step>;

  void add_step(const char* name, int64_t blocks, hostaclKernel kernel, const void* packet, size_t size,
                std::initializer_list<Place> places);
  static aclnnStatus run_steps(const void* state, void* const* data, void* workspace, aclrtStream stream);

  std::vector<const aclTensor*> tensors_;
  std::vector<const void*> attributes_;
  size_t output_count_ = 0;
  int64_t workspace_size_ = 0;
  bool refuses_repeatable_ = false;
  Steps steps_;
};

template <class Job>
void Plan::launch(int64_t blocks, const Job& job, std::initializer_list<Place> places) {
  static_assert(std::is_trivially_copyable_v<Job>, "hostaclLaunch copies a job byte by byte");
  const hostaclKernel kernel = [](uint32_t index, uint32_t count, const void* arguments) {
    const auto& packet = *static_cast<const Packet<Job>*>(arguments);
    packet.job.run(Block{index, count, packet.data});
  };
  const Packet<Job> packet{{}, job};
  add_step(Job::kName, blocks, kernel, &packet, sizeof packet, places);
}

// All of phase 1 for the operator `name`. `build` receives the plan and throws to refuse.
template <class Build>
aclnnStatus plan_op(const char* name, uint64_t* workspace_size, aclOpExecutor** executor,
                    Build build) noexcept {
  try {
    Plan plan;
    build(plan);
    return plan.finish(name, workspace_size, executor);
  } catch (...) {
    return report_exception(name);
  }
}

}  // namespace aclnn

#define ACLNN_DEFINE_PHASE_TWO(name)                                                                       \
  aclnnStatus name(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) { \
    return hostaclRunExecutor(#name, workspace, workspaceSize, executor, stream);                          \
  }
