#include "testing/check.h"
#include "vector_checks.h"

namespace checks {

void failed(const char* file, int line, const char* condition) { testing::fail(file, line, condition); }

TEST(dispatch_picks_the_requested_width) {
  CHECK_EQ(SIMD_DISPATCH(vector_bytes)(), 16 << static_cast<int>(simd::requested_isa()));
}

TEST(conversions_match_the_definition) { SIMD_DISPATCH(conversions)(); }
TEST(tails_touch_only_their_elements) { SIMD_DISPATCH(tails)(); }
TEST(streaming_stores_match_plain_ones) { SIMD_DISPATCH(streaming)(); }
TEST(arithmetic_matches_scalars) { SIMD_DISPATCH(arithmetic)(); }

}  // namespace checks

int main(int argc, char** argv) {
  return simd::isa_missing() ? simd::skip_exit_code : testing::run_all(argc, argv);
}
