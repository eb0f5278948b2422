#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void die() {
    puts("a static constructor failed");
    abort();
}
