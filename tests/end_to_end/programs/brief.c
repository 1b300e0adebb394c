/* A few dozen instructions with calls, data and a system call, for arm64 and for armhf. */
static volatile unsigned total;

static void add(unsigned n)
{
    total += n % 2 ? n : 1;
}

void begin(void);

void begin(void)
{
    static void (*volatile const step)(unsigned) = add;

    for (unsigned i = 0; i < 4; i++) {
        step(i);
    }
#ifdef __aarch64__
    __asm__ volatile("mov x0, #0; mov x8, #93; svc #0");
#else
    __asm__ volatile("movs r0, #0; movs r7, #1; svc #0");
#endif
}
