/* Output on the PL011 UART, and the exit by semihosting. */
#include "board/board.h"

enum {
    UARTDR = BOARD_UART + 0x00,
    UARTFR = BOARD_UART + 0x18,
    UARTCR = BOARD_UART + 0x30,
    FLAG_TRANSMIT_FULL = 1 << 5,
    CONTROL_ON_AND_TRANSMIT = 0x101,

    SYS_EXIT_EXTENDED = 0x20,
    APPLICATION_EXIT = 0x20026,
};

void print(const char *text)
{
    for (; *text; text++) {
        while (WORD_AT(UARTFR) & FLAG_TRANSMIT_FULL) {
        }
        WORD_AT(UARTDR) = (uint8_t)*text;
    }
}

static void print_in_base(uint32_t number, uint32_t base)
{
    char digits[sizeof("4294967295")] = "";
    char *first = digits + sizeof(digits) - 1;

    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0);
    print(first);
}

void print_decimal(uint32_t number)
{
    print_in_base(number, 10);
}

void print_hex(uint32_t number)
{
    print("0x");
    print_in_base(number, 16);
}

static void exit_with(int status)
{
    const uintptr_t block[] = {APPLICATION_EXIT, (uintptr_t)status};

    board_semihost(SYS_EXIT_EXTENDED, block);
}

void require(bool holds, const char *what)
{
    if (!holds) {
        print("failed: ");
        print(what);
        print("\n");
        exit_with(1);
    }
}

void board_crash(void)
{
    require(false, "an exception came that is no interrupt");
}

void board_start(void)
{
    WORD_AT(UARTCR) = CONTROL_ON_AND_TRANSMIT;
    exit_with(main());
}
