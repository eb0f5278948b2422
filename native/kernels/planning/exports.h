// The public headers, as the libraries see them: what they declare is exported, and nothing else is.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(default)
#include "../include/mhc_post.h"
#include "../include/relu_reduce_sum.h"
#include "../include/vec_add.h"
#include "../include/w8a16_matmul.h"
#pragma GCC visibility pop
