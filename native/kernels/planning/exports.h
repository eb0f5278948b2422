// The public headers, as the libraries see them: what they declare is exported, and nothing else is.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)
#include "mhc_post.h"
#include "relu_reduce_sum.h"
#include "vec_add.h"
#include "w8a16_matmul.h"
#pragma GCC visibility pop
