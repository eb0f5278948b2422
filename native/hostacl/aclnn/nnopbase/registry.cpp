#include "registry.h"

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "refusal.h"

namespace aclnn {
namespace {

constexpr const char* kKindNames[] = {"aclTensor",    "aclScalar",     "aclIntArray",   "aclFloatArray",
                                      "aclBoolArray", "aclTensorList", "aclScalarList", "aclOpExecutor"};

constexpr uintptr_t kHandleStep = 16;  // handles look aligned, as addresses from new would

struct Entry {
  Kind kind;
  std::shared_ptr<Object> object;
};

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, Entry> entries;
  uintptr_t last_handle = 0;
  uint64_t executors = 0;
};

// Never destroyed: at exit, the library whose code would release a leaked executor may be gone.
Registry& registry() {
  static Registry* const instance = new Registry;
  return *instance;
}

std::atomic<uint64_t> lifetime_errors{0};

const char* name_of(Kind kind) { return kKindNames[int(kind)]; }

// The caller holds the mutex.
Entry& entry_of(Kind kind, const void* handle) {
  if (!handle) refuse(ACLNN_ERR_PARAM_NULLPTR, "the %s is NULL.", name_of(kind));
  const auto found = registry().entries.find(handle);
  if (found == registry().entries.end()) {
    if (kind == Kind::executor) {
      refuse_lifetime(
          "the aclOpExecutor was already launched or destroyed. Run phase 1 again, or call "
          "aclSetAclOpExecutorRepeatable before the first launch.");
    }
    refuse_lifetime((std::string("the ") + name_of(kind) +
                     " was already destroyed, or never created. "
                     "Destroying a list destroys its members too.")
                        .c_str());
  }
  ACLNN_REQUIRE(found->second.kind == kind, "expected an %s, got an %s.", name_of(kind),
                name_of(found->second.kind));
  return found->second;
}

}  // namespace

void* enrol(Kind kind, std::shared_ptr<Object> object) {
  const std::lock_guard lock(registry().mutex);
  void* handle = reinterpret_cast<void*>(registry().last_handle += kHandleStep);
  registry().entries.emplace(handle, Entry{kind, std::move(object)});
  registry().executors += kind == Kind::executor;
  return handle;
}

std::shared_ptr<Object> look_up(Kind kind, const void* handle) {
  const std::lock_guard lock(registry().mutex);
  return entry_of(kind, handle).object;
}

std::shared_ptr<Object> withdraw(Kind kind, const void* handle) {
  const std::lock_guard lock(registry().mutex);
  std::shared_ptr<Object> object = std::move(entry_of(kind, handle).object);
  registry().entries.erase(handle);
  registry().executors -= kind == Kind::executor;
  return object;
}

bool is_alive(const void* handle) {
  const std::lock_guard lock(registry().mutex);
  return registry().entries.count(handle) != 0;
}

void refuse_lifetime(const char* reason) {
  ++lifetime_errors;
  refuse(ACLNN_ERR_PARAM_INVALID, "%s", reason);
}

}  // namespace aclnn

uint64_t hostaclLiveDescriptors() {
  const std::lock_guard lock(aclnn::registry().mutex);
  return aclnn::registry().entries.size() - aclnn::registry().executors;
}

uint64_t hostaclLiveExecutors() {
  const std::lock_guard lock(aclnn::registry().mutex);
  return aclnn::registry().executors;
}

uint64_t hostaclLifetimeErrors() { return aclnn::lifetime_errors; }
