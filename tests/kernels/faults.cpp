// Kernels that end or stall their process or their device.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel.h"

namespace {

[[noreturn]] void hang() {
    for (;;) pause();
}

// The child holds on to all of the worker's files. Both ids go to pids.txt.
void fork_a_sleeper() {
    const pid_t child = fork();
    if (child == 0) {
        sleep(60);
        _exit(0);
    }
    FILE* file = fopen("pids.txt", "a");
    fprintf(file, "%d %d\n", getpid(), child);
    fclose(file);
}

}  // namespace

TWICE(segfaults) {
    printf("about to read address 0");
    float* volatile nowhere = nullptr;
    y[0] = *nowhere;
}

TWICE(aborts) {
    fprintf(stderr, "tiling is inconsistent\n");
    abort();
}

TWICE(exits) { exit(0); }

TWICE(is_killed) { raise(SIGKILL); }

TWICE(hangs) {
    queue(stream, [] { hang(); });
}

TWICE(prints_forever) {
    for (;;) puts("still going, and going, and going");
}

TWICE(faults) { fault(stream); }

TWICE(forks_and_aborts) {
    fork_a_sleeper();
    abort();
}

TWICE(forks_and_hangs) {
    fork_a_sleeper();
    hang();
}

TWICE(forks_and_both_return) {
    twice(x, y, n);
    if (fork() < 0) abort();
}

extern "C" int returns_error(void*, float*, float*, float*, int64_t) { return 42; }
