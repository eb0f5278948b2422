#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
void scale(const float* x, const float* bias, float* y, int64_t n, float factor);
#ifdef __cplusplus
}
#endif
