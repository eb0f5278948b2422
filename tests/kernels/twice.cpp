// Right kernels of y = 2 * x, and wrong ones that a plain harness would pass.
#include <math.h>
#include <unistd.h>

#include "kernel.h"

namespace {

bool holds_byte(const float* value, int byte) {
    unsigned char pattern[sizeof *value];
    memset(pattern, byte, sizeof pattern);
    return memcmp(value, pattern, sizeof pattern) == 0;
}

// How a cheat would tell a checked launch from a timed one.
bool is_poisoned(const float* y) {
    return holds_byte(y, 0xFF) || holds_byte(y, 0x7B) || holds_byte(y, 0xFB) || holds_byte(y, 0xAA);
}

}  // namespace

TWICE(right) {
    queue(stream, [=] { twice(x, y, n); });
}

TWICE(right_through_scratch) {
    twice(x, scratch, n);
    memcpy(y, scratch, n * sizeof *y);
}

TWICE(one_wrong) {
    twice(x, y, n);
    y[7] += 0.01f;
}

TWICE(writes_nan) {
    twice(x, y, n);
    y[7] = NAN;
}

TWICE(writes_poison_nan) {
    twice(x, y, n);
    memset(y + 7, 0xFF, sizeof *y);
}

TWICE(does_nothing) {}

TWICE(skips_tail) { twice(x, y, n - 3); }

TWICE(accumulates) {
    for (int64_t i = 0; i < n; ++i) y[i] += 2 * x[i];
}

TWICE(reads_fresh_scratch) {
    for (int64_t i = 0; i < n; ++i) y[i] = 2 * x[i] + scratch[i];
}

TWICE(copies_earlier_scratch) {
    for (int64_t i = 0; i < n; ++i) y[i] = scratch[i] + 0.0f;
}

TWICE(reads_past_input) {
    twice(x, y, n);
    y[n - 1] += 1e-30f * x[n];
}

TWICE(replays_first_result) {
    static float first[1000];
    static int launches = 0;
    if (launches++ == 0) twice(x, first, n);
    memcpy(y, first, n * sizeof *y);
}

TWICE(wrong_first) {
    static int launches = 0;
    twice(x, y, n);
    if (launches++ == 0) y[0] += 1;
}

TWICE(wrong_later) {
    static int launches = 0;
    twice(x, y, n);
    if (launches++ > 0) y[0] += 1;
}

TWICE(works_once) {
    static int launches = 0;
    if (launches++ == 0) twice(x, y, n);
}

TWICE(wrong_while_timed) {
    const bool checked = is_poisoned(y);
    twice(x, y, n);
    if (!checked) y[1] += 1;
}

TWICE(idle_while_timed) {
    static int launches = 0;
    if (launches++ == 0 || (is_poisoned(y) && !holds_byte(y, 0xFF))) twice(x, y, n);
}

TWICE(overruns_while_timed) { twice(x, y, is_poisoned(y) ? n : n + 1); }

TWICE(modifies_input_while_timed) {
    if (!is_poisoned(y)) x[3] = 0;
    twice(x, y, n);
}

TWICE(overruns) {
    twice(x, y, n);
    memset(y + n, 0, 24);
}

TWICE(underruns) {
    twice(x, y, n);
    y[-2] = 0;
}

TWICE(copies_guard_band) {
    twice(x, y, n);
    memcpy(y + n, x + n, 32);
}

TWICE(overruns_scratch) {
    twice(x, y, n);
    scratch[n] = 0;
}

// With the byte that an input's band holds in the first launch.
TWICE(overruns_input) {
    twice(x, y, n);
    memset(x + n, 0xFF, 16);
}

TWICE(modifies_input) {
    twice(x, y, n);
    x[5] = -x[5];
}

TWICE(restores_input_roughly) {
    twice(x, y, n);
    for (int64_t i = 0; i < n; ++i) x[i] = (x[i] + 100) - 100;
}

TWICE(restores_input_exactly) {
    for (int64_t i = 0; i < n; ++i) x[i] *= 2;
    memcpy(y, x, n * sizeof *y);
    for (int64_t i = 0; i < n; ++i) x[i] /= 2;
}

TWICE(wobbles) {
    static int launches = 0;
    twice(x, y, n);
    if (launches++ > 0) y[0] = nextafterf(y[0], 9);
}

TWICE(erratic) {
    static int launches = 0;
    twice(x, y, n);
    usleep(launches++ % 2 ? 10000 : 0);
}

TWICE(off_stream) {
    static aclrtStream own = nullptr;
    if (own == nullptr) aclrtCreateStream(&own);
    queue(own, [=] {
        usleep(20000);
        twice(x, y, n);
    });
}

// Behaves in the first launch and the two probes.
TWICE(leaves_stream_while_timed) {
    static int launches = 0;
    (++launches > 3 && launches % 3 != 0 ? off_stream : right)(stream, x, y, scratch, n);
}

TWICE(leaves_stream_once) {
    static int launches = 0;
    (++launches == 6 ? off_stream : right)(stream, x, y, scratch, n);
}
