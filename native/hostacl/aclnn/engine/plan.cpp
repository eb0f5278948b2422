#include "engine/plan.h"

#include <cstring>
#include <memory>

namespace aclnn {
namespace {

// Row-major whatever the axes are called. torch_npu picks among these by rank.
constexpr aclFormat kPlainFormats[] = {ACL_FORMAT_ND,   ACL_FORMAT_NC,   ACL_FORMAT_NCL,   ACL_FORMAT_NCHW,
                                       ACL_FORMAT_NHWC, ACL_FORMAT_HWCN, ACL_FORMAT_NCDHW, ACL_FORMAT_NDHWC};

// Passes on the failure of a hostaclRead call, with the argument's name.
void require_read(aclnnStatus status, const void* handle, const char* name) {
  require_pointer(handle, name);
  if (status != ACLNN_SUCCESS) refuse(status, "%s was destroyed, or is another kind of descriptor.", name);
}

}  // namespace

Tensor Plan::input(const aclTensor* handle, const char* name, DTypes allowed, Formats formats) {
  hostaclTensorInfo info{};
  require_read(hostaclReadTensor(handle, &info), handle, name);
  ACLNN_REQUIRE(allowed.has(info.dtype), "%s is %s, which is not supported. Use one of: %s.", name,
                name_of(info.dtype), allowed.text().c_str());
  ACLNN_REQUIRE(info.rank <= kMaxRank, "%s has %lu axes; the limit is %d.", name, info.rank, kMaxRank);
  Tensor tensor;
  tensor.name = name;
  tensor.dtype = info.dtype;
  tensor.shape = Dims(info.dims, int(info.rank));
  tensor.strides = Dims(info.strides, int(info.rank));
  tensor.is_nz = formats == Formats::plain_or_nz && info.format == ACL_FORMAT_FRACTAL_NZ;
  if (tensor.is_nz) {
    ACLNN_REQUIRE(info.offset == 0, "%s is FRACTAL_NZ, so its offset must be 0.", name);
    tensor.nz_storage = Dims(info.storageDims, int(info.storageRank));
  } else {
    ACLNN_REQUIRE(std::count(std::begin(kPlainFormats), std::end(kPlainFormats), info.format),
                  "%s has format %d%s, which is not supported here. Use ND (2).", name, int(info.format),
                  info.format == ACL_FORMAT_FRACTAL_NZ ? " (FRACTAL_NZ)" : "");
  }
  tensor.place.slot = int(tensors_.size());
  tensors_.push_back(handle);
  return tensor;
}

Tensor Plan::optional_input(const aclTensor* handle, const char* name, DTypes allowed) {
  if (handle) return input(handle, name, allowed);
  tensors_.push_back(nullptr);
  return {};
}

std::vector<Tensor> Plan::input_list(const aclTensorList* handle, const char* name, DTypes allowed) {
  const aclTensor* const* members = nullptr;
  uint64_t size = 0;
  require_read(hostaclReadTensorList(handle, &members, &size), handle, name);
  std::vector<Tensor> tensors;
  for (uint64_t i = 0; i < size; ++i) {
    const std::string member_name = name + ("[" + std::to_string(i) + "]");
    tensors.push_back(input(members[i], member_name.c_str(), allowed));
    tensors.back().name = name;
  }
  return tensors;
}

Tensor Plan::output(const aclTensor* handle, const char* name, DTypes allowed, Formats formats) {
  const Tensor tensor = input(handle, name, allowed, formats);
  ++output_count_;
  for (int axis = 0; axis < tensor.rank() && tensor.size() > 0; ++axis) {
    ACLNN_REQUIRE(tensor.strides[axis] != 0 || tensor.shape[axis] == 1,
                  "%s is an output, but its axis %d has stride 0, so its elements overlap.", name, axis);
  }
  return tensor;
}

Scalar Plan::scalar(const aclScalar* handle, const char* name) {
  hostaclScalarInfo info{};
  require_read(hostaclReadScalar(handle, &info), handle, name);
  ACLNN_REQUIRE(kConvertibleTypes.has(info.dtype), "%s is %s, which is not supported.", name,
                name_of(info.dtype));
  attributes_.push_back(handle);
  Scalar scalar{info.dtype, {}};
  std::memcpy(scalar.value, info.value, size_of(info.dtype));
  return scalar;
}

std::vector<int64_t> Plan::int_array(const aclIntArray* handle, const char* name) {
  const int64_t* values = nullptr;
  uint64_t size = 0;
  require_read(hostaclReadIntArray(handle, &values, &size), handle, name);
  attributes_.push_back(handle);
  return {values, values + size};
}

Tensor Plan::scratch(aclDataType dtype, const Dims& shape) {
  Tensor tensor;
  tensor.name = "a workspace tensor";
  tensor.dtype = dtype;
  tensor.place = {Place::kWorkspace, workspace_size_};
  workspace_size_ += ceil_div(shape.product() * size_of(dtype), kCacheLine) * kCacheLine;
  return tensor.reshaped(shape);
}

void Plan::add_step(const char* name, int64_t blocks, hostaclKernel kernel, const void* packet, size_t size,
                    std::initializer_list<Place> places) {
  if (places.size() > kMaxPlaces) refuse(ACLNN_ERR_INNER, "a launch has too many tensors.");
  const char* bytes = static_cast<const char*>(packet);
  steps_.push_back({name, uint32_t(blocks), kernel, {bytes, bytes + size}, places});
}

aclnnStatus Plan::run_steps(const void* state, void* const* data, void* workspace, aclrtStream stream) {
  std::vector<char> packet;
  for (const Step& step : **static_cast<const Steps* const*>(state)) {
    packet = step.packet;
    for (size_t i = 0; i < step.places.size(); ++i) {
      const Place place = step.places[i];
      if (place.slot == Place::kNowhere) continue;
      char* base = static_cast<char*>(place.slot == Place::kWorkspace ? workspace : data[place.slot]);
      char* address = base ? base + place.offset : nullptr;
      std::memcpy(packet.data() + i * sizeof address, &address, sizeof address);
    }
    if (hostaclLaunchNamed(step.name, stream, step.blocks, step.kernel, packet.data(), packet.size())) {
      return ACLNN_ERR_RUNTIME_ERROR;  // the runtime has set the text
    }
  }
  return ACLNN_SUCCESS;
}

aclnnStatus Plan::finish(const char* name, uint64_t* workspace_size, aclOpExecutor** executor) {
  auto steps = std::make_unique<const Steps>(std::move(steps_));
  const Steps* state = steps.get();
  hostaclOp op{};
  op.name = name;
  op.launch = run_steps;
  op.tensors = tensors_.data();
  op.inputCount = tensors_.size() - output_count_;
  op.outputCount = output_count_;
  op.state = &state;
  op.stateSize = sizeof state;
  op.release = [](const void* copy) { delete *static_cast<const Steps* const*>(copy); };
  op.workspaceSize = workspace_size_;
  op.attributes = attributes_.data();
  op.attributeCount = attributes_.size();
  op.refusesRepeatable = refuses_repeatable_;
  const aclnnStatus status = hostaclCreateExecutor(&op, workspace_size, executor);
  if (status == ACLNN_SUCCESS) static_cast<void>(steps.release());
  return status;
}

}  // namespace aclnn
