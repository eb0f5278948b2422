// aclnnInit and aclnnFinalize. The library keeps no state that they would have to set up.
#include <unistd.h>

#include "refusal.h"

aclnnStatus aclnnInit(const char* configPath) {
  return aclnn::guarded(__func__, [&] {
    if (!configPath || !*configPath) return;
    ACLNN_REQUIRE(access(configPath, R_OK) == 0, "cannot read %s. Pass NULL for no config.", configPath);
  });
}

aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }
