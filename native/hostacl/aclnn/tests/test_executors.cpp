// Executor lifetimes, on an operator written against hostacl/op.h as a third party would.
#include <thread>

#include "array.h"

namespace {

constexpr uint64_t kWorkspace = 64;
int releases = 0;

struct Args {
  int64_t count;
  const float* x;
  float* y;
};

void negate(uint32_t block, uint32_t blocks, const void* packed) {
  const Args& args = *static_cast<const Args*>(packed);
  for (int64_t i = block; i < args.count; i += blocks) args.y[i] = -args.x[i];
}

aclOpExecutor* plan_negate(const aclTensor* x, const aclTensor* y, const void* attribute = nullptr) {
  hostaclTensorInfo info{};
  CHECK_EQ(hostaclReadTensor(x, &info), 0);
  const aclTensor* tensors[] = {x, nullptr, y};
  hostaclOp op{};
  op.name = "aclnnNegate";
  op.launch = [](const void* state, void* const* data, void*, aclrtStream stream) {
    const Args args{*static_cast<const int64_t*>(state), static_cast<float*>(data[0]),
                    static_cast<float*>(data[2])};
    return hostaclLaunch(stream, 2, negate, &args, sizeof args);
  };
  op.tensors = tensors;
  op.inputCount = 2;
  op.outputCount = 1;
  op.state = &info.elements;
  op.stateSize = sizeof info.elements;
  op.release = [](const void*) { __atomic_add_fetch(&releases, 1, __ATOMIC_RELAXED); };
  op.workspaceSize = kWorkspace;
  op.attributes = &attribute;
  op.attributeCount = 1;
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  CHECK(hostaclCreateExecutor(&op, &size, &executor) == 0 && size == kWorkspace);
  return executor;
}

struct Fixture {
  Array x{ACL_FLOAT, {3}, {1, 2, 3}, Layout::shifted};
  Array y{ACL_FLOAT, {3}};
  Memory workspace{4 * kWorkspace};

  aclnnStatus launch(aclOpExecutor* executor) const { return launch(executor, workspace.data(), kWorkspace); }
  aclnnStatus launch(aclOpExecutor* executor, void* space, uint64_t size) const {
    const aclnnStatus status = hostaclRunExecutor("aclnnNegate", space, size, executor, test_stream());
    return status ? status : aclrtSynchronizeStream(test_stream());
  }
};

}  // namespace

TEST(an_executor_is_single_use) {
  const Fixture f;
  const int released = releases;
  const uint64_t errors = hostaclLifetimeErrors();
  aclOpExecutor* executor = plan_negate(f.x, f.y);
  CHECK_EQ(hostaclLiveExecutors(), 1u);
  CHECK_EQ(f.launch(executor), 0);
  CHECK_VALUES(f.y.read(), {-1, -2, -3});
  CHECK_EQ(f.launch(executor), ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "already launched");
  CHECK_EQ(aclDestroyAclOpExecutor(executor), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(hostaclLifetimeErrors(), errors + 2);
  CHECK_EQ(releases, released + 1);
}

TEST(an_executor_dies_in_a_failed_launch) {
  const Fixture f;
  alignas(64) char on_host[kWorkspace];
  CHECK_EQ(f.launch(plan_negate(f.x, f.y), nullptr, kWorkspace), ACLNN_ERR_PARAM_NULLPTR);
  CHECK_EQ(f.launch(plan_negate(f.x, f.y), f.workspace.data(), kWorkspace - 1), ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "asked for 64");
  CHECK_EQ(f.launch(plan_negate(f.x, f.y), f.workspace.data() + 8, kWorkspace), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(f.launch(plan_negate(f.x, f.y), on_host, kWorkspace), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(hostaclRunExecutor("aclnnAdd", nullptr, 0, plan_negate(f.x, f.y), nullptr),
           ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "belongs to aclnnNegate");
  CHECK_EQ(hostaclLiveExecutors(), 0u);
}

TEST(tensors_must_lie_in_device_memory) {
  const Fixture f;
  alignas(64) float on_host[3];
  CHECK_EQ(f.launch(plan_negate(f.x, view(on_host, ACL_FLOAT, {3}, {}, {3}))), ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "output 0");
  CHECK_EQ(f.launch(plan_negate(view(nullptr, ACL_FLOAT, {3}, {}, {3}), f.y)), ACLNN_ERR_PARAM_NULLPTR);
  CHECK_EQ(f.launch(plan_negate(view(f.x.data(), ACL_FLOAT, {3}, {}, {4096}), f.y)), ACLNN_ERR_PARAM_INVALID);
}

TEST(a_repeatable_executor_follows_its_tensors) {
  const Fixture f;
  const Array elsewhere(ACL_FLOAT, {3});
  aclOpExecutor* executor = plan_negate(f.x, f.y);
  CHECK_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  CHECK_EQ(f.launch(executor, nullptr, 0), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(f.launch(executor), 0);
  CHECK_EQ(aclSetInputTensorAddr(executor, 0, f.y, elsewhere.data()), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(aclSetTensorAddr(executor, 3, f.y, elsewhere.data()), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(aclSetOutputTensorAddr(executor, 0, f.y, elsewhere.data()), 0);
  CHECK_EQ(f.launch(executor), 0);
  CHECK_VALUES(elsewhere.read(), {-1, -2, -3});
  CHECK_EQ(aclDestroyAclOpExecutor(executor), 0);
  CHECK_EQ(f.launch(executor), ACLNN_ERR_PARAM_INVALID);
}

TEST(an_executor_needs_its_descriptors) {
  const Fixture f;
  aclOpExecutor* without_tensor = plan_negate(OwnedTensor(f.x.describe()), f.y);
  aclOpExecutor* without_scalar = plan_negate(f.x, f.y, +real(1));
  for (aclOpExecutor* executor : {without_tensor, without_scalar}) {
    CHECK_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
    CHECK_EQ(f.launch(executor), ACLNN_ERR_PARAM_INVALID);
    CHECK_CONTAINS(aclGetRecentErrMsg(), "was destroyed");
    CHECK_EQ(aclDestroyAclOpExecutor(executor), 0);
  }
}

TEST(threads_share_the_handles) {
  const Fixture f;
  const auto churn = [&] {
    for (int i = 0; i < 500; ++i) aclDestroyAclOpExecutor(plan_negate(OwnedTensor(f.x.describe()), f.y));
  };
  const int released = releases;
  std::thread other(churn);
  churn();
  other.join();
  CHECK_EQ(releases, released + 1000);
}
