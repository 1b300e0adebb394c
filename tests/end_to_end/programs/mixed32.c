/* A32 and T32 with no C library, so that any QEMU runs the very same instructions. */
enum {
    SYSTEM_CALL_EXIT = 1,
    SYSTEM_CALL_KILL = 37,
    SYSTEM_CALL_GETPID = 20,
    SYSTEM_CALL_SIGACTION = 174,
    SIGNAL = 10,
    HAS_RESTORER = 0x04000000,
    ROUNDS = 120,
};

typedef unsigned work(unsigned n);

int system_call(int first, const void *second, int third, int size, int number);
void return_from_signal(void);
work in_a32, in_t32, by_table, across_pages, with_helper;
void begin(void);

__asm__(".syntax unified\n"
        ".macro function name, state\n"
        "    .balign 4; .\\state; .type \\name, %function; \\name:\n"
        ".endm\n"

        "function system_call, arm\n"
        "    push {r7, lr}; ldr r7, [sp, #8]; svc #0; pop {r7, pc}\n"
        "function return_from_signal, thumb\n"
        "    movs r7, #119; svc #0\n"

        /* Every condition, calls of both states, and each kind of conditional return. */
        "function in_a32, arm\n"
        "    push {r4, lr}; lsl r1, r0, #29; cmp r1, #0x60000000\n"
        "    .irp cond, eq, ne, cs, cc, mi, pl, vs, vc, hi, ls, ge, lt, gt, le\n"
        "    add\\cond r0, r0, #3\n"
        "    .endr\n"
        "    tst r0, #1; blne 1f; blx short_t32\n"
        "    tst r0, #2; ldr r4, =short_t32; blxeq r4\n"
        "    mcr p15, 0, r0, c7, c5, 4; add r0, r0, #1; isb\n"
        "    tst r0, #4; popne {r4, pc}\n"
        "    and r1, r0, #3; add pc, pc, r1, lsl #2; nop; add r0, #1; add r0, #1; add r0, #1\n"
        "    pop {r4}; tst r0, #1; ldreq pc, [sp], #4; pop {lr}\n"
        "1:  tst r0, #8; bxeq lr; tst r0, #16; movne pc, lr; bx lr\n"
        "    .ltorg\n"
        "function short_t32, thumb\n"
        "    adds r0, #5; bx lr\n"
        "function short_a32, arm\n"
        "    add r0, r0, #7; bx lr\n"

        /* The first IT block lies across the 16th instruction, and 0x0000 is MOVS. */
        "function in_t32, thumb\n"
        "    push {r4, lr}; .rept 12; movs r0, r0; .endr; tst r0, #1\n"
        "    itete eq; addeq r0, #1; addne.w r0, r0, #300; eoreq r0, r0, #5; subne r0, #2\n"
        "    cmp r0, #50; itt hi; cmphi r0, #200; addhi r0, #1\n"
        "    ands r1, r0, #2; cbz r1, 1f; blx short_a32\n"
        "1:  tst r0, #4; it ne; blne short_t32\n"
        "    tst r0, #8; itt eq; addeq r0, #1; popeq {r4, pc}\n"
        "    pop {r4, lr}; tst r0, #1; it ne; bxne lr; b.w short_t32\n"

        "function by_table, thumb\n"
        "    and r1, r0, #1; tbb [pc, r1]\n"
        "1:  .byte (2f - 1b) / 2, (3f - 1b) / 2\n"
        "2:  adds r0, #2\n"
        "3:  ubfx r1, r0, #1, #1; tbh [pc, r1, lsl #1]\n"
        "4:  .short (5f - 4b) / 2, (6f - 4b) / 2\n"
        "5:  adds r0, #9\n"
        "6:  bx lr\n"

        /* Linux's helper for the thread pointer. */
        "function with_helper, thumb\n"
        "    push {r0, lr}; ldr r1, =0xFFFF0FE0; blx r1; pop {r0, pc}\n"
        "    .ltorg\n"

        /* An instruction of an IT block starts in the last two bytes of a page. */
        ".balign 4096; .space 4088\n"
        "function across_pages, thumb\n"
        "    tst r0, #2; ite ne; addne.w r0, r0, #1000; addeq r0, #1; bx lr\n");

static volatile unsigned signals;

__attribute__((target("arm"))) static void count_signal(void)
{
    signals++;
}

static unsigned with_signal(unsigned n)
{
    system_call(system_call(0, 0, 0, 0, SYSTEM_CALL_GETPID), (const void *)SIGNAL, 0, 0,
                SYSTEM_CALL_KILL);
    return n;
}

void begin(void)
{
    static const struct {
        void (*handler)(void);
        unsigned flags;
        void (*restorer)(void);
        unsigned mask[2];
    } action = {count_signal, HAS_RESTORER, return_from_signal};
    static work *volatile const functions[] = {in_a32,       in_t32,      by_table,
                                               across_pages, with_helper, with_signal};
    unsigned total = 0;

    system_call(SIGNAL, &action, 0, sizeof(action.mask), SYSTEM_CALL_SIGACTION);
    for (unsigned i = 0; i < ROUNDS; i++) {
        for (unsigned j = 0; j < sizeof(functions) / sizeof(functions[0]); j++) {
            total += functions[j](i + j);
        }
    }
    system_call(signals != ROUNDS || total == 0, 0, 0, 0, SYSTEM_CALL_EXIT);
}
