#include <string>

#include "../span.h"
#include "testing/check.h"

namespace {

struct Small {
  int32_t whole;
  float part;
};

struct Large {
  int64_t values[12];
};

std::string order;

int note(void* text, void* status) {
  order += static_cast<const char*>(text);
  return *static_cast<int*>(status);
}

// More integers and more floats than there are registers, with structs among them.
int32_t crowded(uint8_t a, float b, Small small, int64_t c, double d, Large large, int16_t e, int64_t f,
                int64_t g, int64_t h, int64_t i, int64_t j, float k, float l, float m, float n, float o,
                float p, double q, uint32_t r) {
  order += "launch ";
  const bool integers =
      a == 1 && c == -3 && e == -5 && f == 6 && g == 7 && h == 8 && i == 9 && j == 10 && r == 18;
  const bool floats = b == 2.5F && d == 4.5 && k + l + m + n + o == 65 && p == 16 && q == 17;
  const bool structs =
      small.whole == 20 && small.part == 21 && large.values[0] == 22 && large.values[11] == 23;
  return integers && floats && structs ? -7 : 0;
}

int32_t call_crowded(void* function) {
  Large large{{22}};
  large.values[11] = 23;
  return reinterpret_cast<decltype(&crowded)>(function)(1, 2.5F, {20, 21}, -3, 4.5, large, -5, 6, 7, 8, 9,
                                                        10, 11, 12, 13, 14, 15, 16, 17, 18);
}

}  // namespace

TEST(arguments_and_result_pass_through_between_the_hooks) {
  char begin[] = "begin ";
  char end[] = "end";
  int statuses[] = {0, 507015};
  for (const int32_t count : {1, 2}) {
    void* const target = reinterpret_cast<void*>(&crowded);
    loops_span span{};
    span.begin = {note, begin, statuses, 1};
    span.end = {note, end, statuses + 1, 0};
    span.targets[0] = span.targets[1] = target;
    span.count = count;
    order.clear();
    loops_open_span(&span);
    for (int32_t index = 0; index < count; ++index) CHECK_EQ(call_crowded(loops_relay()), -7);
    CHECK_EQ(order, std::string(count == 1 ? "begin launch end" : "begin launch launch end"));
    CHECK_EQ(span.begin.status, 0);
    CHECK_EQ(span.end.status, 507015);
    CHECK(0 < span.start_ns && span.start_ns <= span.launched_ns && span.launched_ns <= span.stop_ns);
  }
}

int main(int argc, char** argv) { return testing::run_all(argc, argv); }
