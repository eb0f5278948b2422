// What a chip reports for a read that no mapping covers.
#include "hostacl/launch.h"

extern "C" void fault_do(void* stream, void*, void*) {
  const auto block = [](uint32_t, uint32_t, const void*) {
    hostaclFault(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "the fault that doctor asked for");
  };
  hostaclLaunch(stream, 1, block, nullptr, 0);
}
