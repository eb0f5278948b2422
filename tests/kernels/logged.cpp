// Kernels that append "kernel n device start_ns end_ns" to launches.txt, one line per launch.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"

namespace {

long long now_ns() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int current_device() {
    int32_t device = -1;
    aclrtGetDevice(&device);
    return device;
}

// Each launch lasts NAP_US.
void log_launch(const char* kernel, int64_t n) {
    const long long start = now_ns();
    if (const char* nap = getenv("NAP_US")) usleep(atoi(nap));
    FILE* file = fopen("launches.txt", "a");
    const long long size = n;
    fprintf(file, "%s %lld %d %lld %lld\n", kernel, size, current_device(), start, now_ns());
    fclose(file);
}

off_t file_size(const char* path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

// Counts the fault as one byte of faults.txt.
void counted_fault(void* stream) {
    FILE* file = fopen("faults.txt", "a");
    fputc('.', file);
    fclose(file);
    fault(stream);
}

// Keeps a sound device from emptying the queue before the other has faulted often enough.
void await_faults(int count) {
    while (file_size("faults.txt") < count) usleep(2000);
}

}  // namespace

TWICE(logged) {
    log_launch(__func__, n);
    twice(x, y, n);
}

TWICE(logged_too) {
    log_launch(__func__, n);
    twice(x, y, n);
}

TWICE(faults_on_device_1) {
    if (current_device() == 1) return counted_fault(stream);
    await_faults(3);
    usleep(20000);
    twice(x, y, n);
}

// Faults on every device, for some shapes only.
TWICE(faults_from_100) {
    if (n >= 100) return counted_fault(stream);
    await_faults(3);
    twice(x, y, n);
}
