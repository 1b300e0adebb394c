/* Writes random values to the etm4 preset's registers through /dev/mem, while it is traced. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    WINDOW = 0x0C000000,
    WINDOW_BYTES = 0x104000,
    ROUNDS = 200000,
    LAR = 0xFB0,
    ETR = 0x4000,
    DBAHI = 0x11C,
};

static uint64_t state;

static uint32_t next(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

int main(int argc, char **argv)
{
    static const unsigned pages[] = {0,      0x1000,   0x2000,   0x3000,   ETR,
                                     0x5000, 0x100000, 0x101000, 0x102000, 0x103000};
    static const unsigned spans[] = {0x40, 0x40, 0x140, 0x320, 0x1000};
    volatile uint32_t *registers = mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                                        open("/dev/mem", O_RDWR | O_SYNC), WINDOW);

    if (argc < 2 || registers == MAP_FAILED) {
        return 1;
    }
    state = strtoull(argv[1], NULL, 10);
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned page = pages[next() % (sizeof(pages) / sizeof(pages[0]))];
        unsigned offset = next() % spans[next() % (sizeof(spans) / sizeof(spans[0]))] & ~3U;
        const uint32_t values[] = {0, 1, 1, 0x201, UINT32_MAX, next() & 0xFF, next()};
        /* The ETR may aim anywhere but at the guest's own memory, which it would rightly ruin. */
        registers[(ETR + LAR) / 4] = 0xC5ACCE55;
        registers[(ETR + DBAHI) / 4] = 1 + next() % 0xFE;
        registers[(page + LAR) / 4] = 0xC5ACCE55;
        registers[(page + offset) / 4] = values[next() % (sizeof(values) / sizeof(values[0]))];
        (void)registers[(page + next() % 0x400 / 4 * 4) / 4];
    }
    return 0;
}
