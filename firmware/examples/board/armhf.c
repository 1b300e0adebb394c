/* The GICv2 and the timer of an Armv7 CPU. Its trace unit is reached through memory. */
#include "board/board.h"

#define READ(name)                                    \
    __extension__({                                   \
        uint32_t value_;                              \
        __asm__ volatile("mrc " name : "=r"(value_)); \
        value_;                                       \
    })
#define WRITE(name, value) __asm__ volatile("mcr " name "; isb" : : "r"(value) : "memory")

#define DBGDRAR "p14, 0, %0, c1, c0, 0"
#define CNTFRQ "p15, 0, %0, c14, c0, 0"
#define CNTV_TVAL "p15, 0, %0, c14, c3, 0"
#define CNTV_CTL "p15, 0, %0, c14, c3, 1"

enum {
    GICD_CTLR = BOARD_GIC_DISTRIBUTOR,
    GICD_ISENABLER0 = BOARD_GIC_DISTRIBUTOR + 0x100,
    GICC_CTLR = 0x08010000,
    GICC_PMR = 0x08010004,
    GICC_IAR = 0x0801000C,
    GICC_EOIR = 0x08010010,
    LOWEST_PRIORITY = 0xFF,
};

const struct cssim_fw_io board_io = {NULL, mmio_read, mmio_write, 100000};

uint64_t board_rom_table(void)
{
    return READ(DBGDRAR) & ~0xFFFU;
}

uint32_t board_counter_hertz(void)
{
    return READ(CNTFRQ);
}

void board_set_timer(uint32_t counts)
{
    WRITE(CNTV_TVAL, counts);
    WRITE(CNTV_CTL, 1);
}

void board_enable_interrupts(void)
{
    WORD_AT(GICD_CTLR) = 1;
    WORD_AT(GICD_ISENABLER0) = 1U << BOARD_TIMER_INTERRUPT;
    WORD_AT(GICC_PMR) = LOWEST_PRIORITY;
    WORD_AT(GICC_CTLR) = 1;
    __asm__ volatile("cpsie i" : : : "memory");
}

void board_disable_interrupts(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
    WRITE(CNTV_CTL, 0);
}

void board_interrupt(void)
{
    uint32_t number = WORD_AT(GICC_IAR);

    if (number == BOARD_TIMER_INTERRUPT) {
        board_tick();
        WORD_AT(GICC_EOIR) = number;
    }
}
