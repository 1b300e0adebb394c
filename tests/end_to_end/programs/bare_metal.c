/* Firmware that ends in the way that the linker's --entry chooses. It needs no board support. */
#include <stdint.h>

enum {
    SYS_OPEN = 0x01,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_FLEN = 0x0C,
    SYS_SYSTEM = 0x12,
    SYS_EXIT_EXTENDED = 0x20,
    UART = 0x09000000,
    UART_FLAGS = 6,
    RECEIVE_EMPTY = 1 << 4,
};

uintptr_t semihost(uintptr_t call, const void *parameter);

#ifdef __aarch64__
__asm__(".text\n"
        "semihost: hlt #0xF000; ret\n"
        ".macro entry name\n"
        ".global \\name; \\name: mov x0, #0x50000000; mov sp, x0; b \\name\\()_in_c\n"
        ".endm\n"
        ".global powers_off; powers_off: mov w0, #0x84000000; orr w0, w0, #8; hvc #0\n"
        ".global resets; resets: mov w0, #0x84000000; add w0, w0, #9; hvc #0\n"
        ".global starts_another; starts_another: mov w0, #0xC4000000; add w0, w0, #3\n"
        "mov x1, #3; adr x2, leave_on_stack; mov x3, #7; hvc #0; b .\n"
        ".global forgets_to_unlock; forgets_to_unlock: mov x0, #0xC000000; add x0, x0, #0x2000\n"
        "str wzr, [x0, #0xFB0]; str wzr, [x0, #0x28]; b powers_off\n"
        ".global tells_level; tells_level: mrs x0, currentel; lsr x0, x0, #2\n"
        "leave_on_stack: mov x1, #0x50000000; mov sp, x1; b leave\n");
#else
__asm__(".text; .thumb\n"
        ".thumb_func; semihost: svc #0xAB; bx lr\n"
        ".macro entry name\n"
        ".global \\name; .thumb_func; \\name: mov r0, #0x50000000; mov sp, r0; b \\name\\()_in_c\n"
        ".endm\n");
#endif
__asm__("entry talks; entry echoes; entry crashes; entry spins; entry sleeps; entry counts");

void leave(uintptr_t status)
{
    semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){0x20026, status});
    semihost(SYS_WRITE0, "after the exit");
}

static uintptr_t call(uintptr_t number, uintptr_t first, uintptr_t second, uintptr_t third)
{
    return semihost(number, (uintptr_t[]){first, second, third});
}

#define OPEN(name, mode) call(SYS_OPEN, (uintptr_t)(name), mode, sizeof(name) - 1)

void talks_in_c(void)
{
    static char features[5];
    uintptr_t handle = OPEN(":semihosting-features", 0);

    *(volatile uint32_t *)UART = 'a';
    semihost(SYS_WRITEC, "b");
    semihost(SYS_WRITE0, "c ");
    call(SYS_READ, handle, (uintptr_t)features, call(SYS_FLEN, handle, 0, 0));
    call(SYS_WRITE, OPEN(":tt", 4), (uintptr_t)features, 4);
    leave(OPEN("made", 4) == UINTPTR_MAX &&
                  call(SYS_SYSTEM, (uintptr_t) "touch made", 10, 0) == UINTPTR_MAX
              ? 40 + features[4]
              : 1);
}

void echoes_in_c(void)
{
    volatile uint32_t *uart = (void *)UART;

    while (uart[UART_FLAGS] & RECEIVE_EMPTY) {
    }
    *uart = *uart + 1;
    leave(0);
}

void crashes_in_c(void)
{
    __asm__ volatile("udf #0");
}

void spins_in_c(void)
{
    for (;;) {
    }
}

void sleeps_in_c(void)
{
    for (;;) {
        __asm__ volatile("wfi");
    }
}

void counts_in_c(void)
{
    for (volatile uint32_t count = 0;; count++) {
    }
}
