// Batched matrix products. Each block converts panels of the operands to FLOAT and hands them to BLAS.
#pragma once

#include "engine/plan.h"

namespace aclnn {

// out = a @ b + bias, for a (..., m, k), b (..., k, n) and out (..., m, n) with checked shapes.
struct Product {
  Tensor a;
  Tensor b;  // may be FRACTAL_NZ, or INT8 or INT4 with a scale
  Tensor out;
  Tensor bias = {};  // n elements

  // b stands for (b + offset) * scale, with both steps rounded to a's dtype. Scale and offset broadcast
  // to (ceil(k / group_size), n).
  Tensor scale = {};
  Tensor offset = {};
  int64_t group_size = 0;
};

// Whether a matrix is read column by column.
bool is_transposed(const Tensor& matrix);

void plan_product(Plan& plan, Product product);

}  // namespace aclnn
