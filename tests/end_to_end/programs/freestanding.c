/* No C library, so that any QEMU runs the very same instructions. */
enum {
    SYSTEM_CALL_EXIT = 93,
    SYSTEM_CALL_YIELD = 124,
};

static void system_call(long number, long argument)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = argument;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8) : "memory");
}

static unsigned long collatz(unsigned long n)
{
    unsigned long steps = 0;
    for (n++; n != 1; steps++) {
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
    return steps;
}

static unsigned long straight(unsigned long n)
{
    /* Longer than a page, and than any block that QEMU makes. */
    __asm__ volatile(".rept 1500\n nop\n .endr");
    return n;
}

static unsigned long barrier(unsigned long n)
{
    __asm__ volatile("isb\n yield\n wfe\n dsb sy\n cbz xzr, 1f\n nop\n1: b 2f\n2:");
    system_call(SYSTEM_CALL_YIELD, 0);
    return n;
}

void begin(void);

void begin(void)
{
    static unsigned long (*volatile const functions[])(unsigned long) = {collatz, straight,
                                                                         barrier};
    unsigned long total = 0;

    for (unsigned long i = 0; i < 300; i++) {
        total += functions[(total + i) % 3](i);
    }
    system_call(SYSTEM_CALL_EXIT, total == 0);
}
