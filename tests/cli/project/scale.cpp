// y = 2 * x by rows. Its time depends on `block_dim`, and some shapes meet planted faults.
#include <stdint.h>

#ifndef PASSES
#define PASSES 1
#endif

extern "C" void scale(const float* x, float* y, int64_t rows, int64_t columns, int64_t block_dim) {
  const int64_t written = columns == 100 ? 96 : columns;
  for (int pass = 0; pass < PASSES * (block_dim == 1 ? 8 : 1); ++pass) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t at = row * columns; at < row * columns + columns; ++at) {
        y[at] = at - row * columns < written && (rows != 40 || row < 32 || block_dim < 8) ? 2 * x[at] : 0;
      }
    }
    asm volatile("" : : "r"(x), "r"(y) : "memory");
  }
  if (rows == 7 && columns == 64) y[rows * columns] = 0;
}
