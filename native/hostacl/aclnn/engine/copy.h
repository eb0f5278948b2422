// Copies between views, with conversion. They let a kernel handle contiguous tensors only.
#pragma once

#include "engine/plan.h"

namespace aclnn {

// `from` is broadcast to the shape of `to`.
void plan_copy(Plan& plan, const Tensor& to, const Tensor& from);

// `tensor` if it is contiguous and of `dtype`, else a copy in the workspace that is. Absent stays absent.
Tensor plan_contiguous(Plan& plan, const Tensor& tensor, aclDataType dtype);

// Where a kernel should write `output`: there if it is contiguous, else in the workspace.
// After the kernel, call plan_delivery.
Tensor plan_staging(Plan& plan, const Tensor& output);

// Copies `staged` to `output`, unless it is `output`.
void plan_delivery(Plan& plan, const Tensor& output, const Tensor& staged);

}  // namespace aclnn
