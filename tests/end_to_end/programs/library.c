/* A shared library. Two builds with different ROUNDS differ at the same addresses. */
#ifndef ROUNDS
#define ROUNDS 1
#endif

unsigned work_in_library(unsigned count);

unsigned work_in_library(unsigned count)
{
    volatile unsigned total = 0;

    for (unsigned i = 0; i < count; i++) {
        if (ROUNDS > 1 && i % ROUNDS == 0) {
            total /= 3;
        }
        total += i;
    }
    return total;
}
