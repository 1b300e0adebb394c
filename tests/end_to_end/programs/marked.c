/* Passes two markers in known ways, and then makes much trace. */
enum {
    SYSTEM_CALL_EXIT = 93,
    SYSTEM_CALL_YIELD = 124,
};

#define CALLED __attribute__((noinline)) static void

CALLED start(void)
{
    __asm__ volatile("nop");
}

CALLED end(void)
{
    __asm__ volatile("yield");
}

static void system_call(long number)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = 0;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8) : "memory");
}

/* Each jump is indirect, and so takes an address packet. */
CALLED torrent(void)
{
    for (int i = 0; i < 100; i++) {
        __asm__ volatile(".rept 100\n nop\n nop\n adr x1, 1f\n br x1\n1:\n .endr" : : : "x1");
    }
}

void begin(void);

void begin(void)
{
    end();
    for (int i = 0; i < 100; i++) {
        start();
        __asm__ volatile(".rept 395\n nop\n .endr");
        end();
    }
    for (int i = 0; i < 10; i++) {
        start();
        system_call(SYSTEM_CALL_YIELD);
        end();
    }
    for (int i = 0; i < 5; i++) {
        start();
        start();
        end();
        end();
    }
    start();
    torrent();
    end();
    start();
    system_call(SYSTEM_CALL_EXIT);
}
