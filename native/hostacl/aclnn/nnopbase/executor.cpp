// aclOpExecutor: what phase 1 hands to phase 2.
#include <cstring>

#include "descriptor.h"

namespace aclnn {
namespace {

struct Executor : Object {
  static constexpr Kind kKind = Kind::executor;

  explicit Executor(const hostaclOp& op)
      : name(op.name),
        launch(op.launch),
        tensors(op.tensors, op.tensors + op.inputCount + op.outputCount),
        attributes(op.attributes, op.attributes + op.attributeCount),
        input_count(op.inputCount),
        state(new unsigned char[op.stateSize]),
        workspace_size(op.workspaceSize),
        refuses_repeatable(op.refusesRepeatable) {
    if (op.stateSize > 0) std::memcpy(state.get(), op.state, op.stateSize);
  }

  ~Executor() override {
    if (release) release(state.get());
  }

  std::string name;
  hostaclOpLaunch launch;
  std::vector<const aclTensor*> tensors;
  std::vector<const void*> attributes;
  size_t input_count;
  std::unique_ptr<unsigned char[]> state;
  void (*release)(const void*) = nullptr;
  uint64_t workspace_size;
  bool refuses_repeatable;
  bool repeatable = false;
};

void require_alive(const void* descriptor) {
  if (!descriptor || is_alive(descriptor)) return;
  refuse_lifetime(
      "a descriptor given to phase 1 was destroyed. Keep them all until the executor's last "
      "launch.");
}

void check_workspace(const Executor& executor, void* workspace, uint64_t size) {
  if (size > 0) require_pointer(workspace, "workspace");
  ACLNN_REQUIRE(size >= executor.workspace_size, "the workspace has %lu bytes, but phase 1 asked for %lu.",
                size, executor.workspace_size);
  if (size == 0) return;
  ACLNN_REQUIRE(reinterpret_cast<uintptr_t>(workspace) % kDataAlignment == 0,
                "the workspace at %p is not 32-byte aligned.", workspace);
  ACLNN_REQUIRE(hostaclIsDeviceRange(workspace, size),
                "the workspace (%lu bytes at %p) is not inside a live aclrtMalloc block.", size, workspace);
}

void* first_element(const Executor& executor, size_t index) {
  require_alive(executor.tensors[index]);
  if (!executor.tensors[index]) return nullptr;
  const auto tensor = find<TensorDescriptor>(executor.tensors[index]);
  if (tensor->elements == 0) return nullptr;
  const bool is_input = index < executor.input_count;
  const char* role = is_input ? "input" : "output";
  const size_t number = is_input ? index : index - executor.input_count;
  if (!tensor->data) refuse(ACLNN_ERR_PARAM_NULLPTR, "the data of %s %zu is NULL.", role, number);
  ACLNN_REQUIRE(hostaclIsDeviceRange(tensor->data, tensor->storage_bytes),
                "the storage of %s %zu (%ld bytes at %p) is not inside a live aclrtMalloc block.", role,
                number, tensor->storage_bytes, tensor->data);
  return static_cast<char*>(tensor->data) + tensor->offset_bytes;
}

enum class Among { inputs, outputs, all };

aclnnStatus move_tensor(const char* function, aclOpExecutor* handle, Among among, size_t index,
                        aclTensor* tensor, void* address) {
  return guarded(function, [&] {
    if (!handle || !tensor) refuse(ACLNN_ERR_INNER_NULLPTR, "the executor or the tensor is NULL.");
    const auto executor = find<Executor>(handle);
    const size_t first = among == Among::outputs ? executor->input_count : 0;
    const size_t end = among == Among::inputs ? executor->input_count : executor->tensors.size();
    ACLNN_REQUIRE(index < end - first, "index %zu is out of range: there are %zu.", index, end - first);
    ACLNN_REQUIRE(executor->tensors[first + index] == tensor,
                  "the tensor is not the one that phase 1 received at index %zu.", index);
    find<TensorDescriptor>(tensor)->move_to(address);
  });
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus hostaclCreateExecutor(const hostaclOp* op, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return guarded(op && op->name ? op->name : __func__, [&] {
    if (!op || !op->name || !op->launch) refuse(ACLNN_ERR_PARAM_NULLPTR, "op needs a name and a launch.");
    if (op->inputCount + op->outputCount > 0) require_pointer(op->tensors, "op.tensors");
    if (op->attributeCount > 0) require_pointer(op->attributes, "op.attributes");
    if (op->stateSize > 0) require_pointer(op->state, "op.state");
    require_pointer(workspaceSize, "workspaceSize");
    require_pointer(executor, "executor");
    const auto made = std::make_shared<Executor>(*op);
    for (const aclTensor* tensor : made->tensors) {
      if (tensor) find<TensorDescriptor>(tensor);
    }
    *executor = static_cast<aclOpExecutor*>(enrol(Kind::executor, made));
    *workspaceSize = made->workspace_size;
    made->release = op->release;
  });
}

aclnnStatus hostaclRunExecutor(const char* name, void* workspace, uint64_t workspaceSize,
                               aclOpExecutor* handle, aclrtStream stream) {
  aclnnStatus launched = ACLNN_SUCCESS;  // the launch sets its own error text
  const aclnnStatus checked = guarded(name ? name : __func__, [&] {
    const auto executor = find<Executor>(handle);
    if (!executor->repeatable) withdraw(Kind::executor, handle);
    ACLNN_REQUIRE(name && executor->name == name, "the executor belongs to %s.", executor->name.c_str());
    for (const void* attribute : executor->attributes) require_alive(attribute);
    std::vector<void*> data(executor->tensors.size());
    for (size_t index = 0; index < data.size(); ++index) data[index] = first_element(*executor, index);
    check_workspace(*executor, workspace, workspaceSize);
    launched = executor->launch(executor->state.get(), data.data(), workspace, stream);
  });
  return checked != ACLNN_SUCCESS ? checked : launched;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* handle) {
  return guarded(__func__, [&] {
    const auto executor = find<Executor>(handle);
    if (executor->refuses_repeatable) {
      refuse(ACLNN_ERR_INNER, "an executor of %s is good for one launch only. Run phase 1 before each.",
             executor->name.c_str());
    }
    executor->repeatable = true;
  });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return guarded(__func__, [&] { withdraw(Kind::executor, executor); });
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, const size_t index, aclTensor* tensor,
                                  void* addr) {
  return move_tensor(__func__, executor, Among::inputs, index, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, const size_t index, aclTensor* tensor,
                                   void* addr) {
  return move_tensor(__func__, executor, Among::outputs, index, tensor, addr);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, const size_t index, aclTensor* tensor, void* addr) {
  return move_tensor(__func__, executor, Among::all, index, tensor, addr);
}
