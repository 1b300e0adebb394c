/* The GICv3, the timer and the system registers of an arm64 CPU. */
#include "board/board.h"

#define READ(name)                                        \
    __extension__({                                       \
        uint64_t value_;                                  \
        __asm__ volatile("mrs %0, " name : "=r"(value_)); \
        value_;                                           \
    })
#define WRITE(name, value) \
    __asm__ volatile("msr " name ", %0; isb" : : "r"((uint64_t)(value)) : "memory")

enum {
    GICD_CTLR = BOARD_GIC_DISTRIBUTOR,
    GICR_WAKER = 0x080A0014,
    GICR_IGROUPR0 = 0x080B0080,
    GICR_ISENABLER0 = 0x080B0100,
    ROUTE_BY_AFFINITY_GROUP_1 = 0x12,
    LOWEST_PRIORITY = 0xFF,
};

/* An MRS or an MSR has its register in the instruction, so arm64_start.S has one of each. */
struct accessors {
    uint32_t encoding;
    uint32_t read[2];
    uint32_t write[3];
};
extern const struct accessors board_accessors[];

static const struct accessors *find(unsigned encoding)
{
    const struct accessors *entry = board_accessors;

    /* The ETE's come first, in order. */
    if (encoding - entry->encoding < 1024) {
        return entry + (encoding - entry->encoding);
    }
    for (entry += 1024; entry->encoding != encoding; entry++) {
        require(entry->encoding != 0, "the driver wants a system register that has no accessor");
    }
    return entry;
}

static uint64_t system_read(void *context, unsigned cpu, unsigned encoding)
{
    (void)context, (void)cpu;
    return ((uint64_t(*)(void))(uintptr_t)find(encoding)->read)();
}

static void system_write(void *context, unsigned cpu, unsigned encoding, uint64_t value)
{
    (void)context, (void)cpu;
    ((void (*)(uint64_t))(uintptr_t)find(encoding)->write)(value);
}

static void trace_barrier(void *context, unsigned cpu)
{
    (void)context, (void)cpu;
    /* The hint is TSB CSYNC. */
    __asm__ volatile("isb; hint #18; dsb nsh" : : : "memory");
}

const struct cssim_fw_io board_io = {NULL,        mmio_read,    mmio_write,   100000,
                                     system_read, system_write, trace_barrier};

uint64_t board_rom_table(void)
{
    return READ("mdrar_el1") & ~UINT64_C(0xFFF);
}

uint32_t board_counter_hertz(void)
{
    return (uint32_t)READ("cntfrq_el0");
}

void board_set_timer(uint32_t counts)
{
    WRITE("cntv_tval_el0", counts);
    WRITE("cntv_ctl_el0", 1);
}

void board_enable_interrupts(void)
{
    WORD_AT(GICD_CTLR) = ROUTE_BY_AFFINITY_GROUP_1;
    WORD_AT(GICR_WAKER) = 0;
    WORD_AT(GICR_IGROUPR0) = 1U << BOARD_TIMER_INTERRUPT;
    WORD_AT(GICR_ISENABLER0) = 1U << BOARD_TIMER_INTERRUPT;
    WRITE("icc_sre_el1", 1);
    WRITE("icc_pmr_el1", LOWEST_PRIORITY);
    WRITE("icc_igrpen1_el1", 1);
    __asm__ volatile("msr daifclr, #2" : : : "memory");
}

void board_disable_interrupts(void)
{
    __asm__ volatile("msr daifset, #2" : : : "memory");
    WRITE("cntv_ctl_el0", 0);
}

void board_interrupt(void)
{
    uint64_t number = READ("icc_iar1_el1");

    if (number == BOARD_TIMER_INTERRUPT) {
        board_tick();
        WRITE("icc_eoir1_el1", number);
    }
}
