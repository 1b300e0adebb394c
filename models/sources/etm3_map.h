/* The registers of PTM and ETMv3. Their hooks are in etm3_registers.c. */
#ifndef CSSIM_ETM3_MAP_H
#define CSSIM_ETM3_MAP_H

#include "core/registers.h"
#include "core/util.h"

enum {
    ETM3_COMPARATORS = 8,
    ETM3_DATA_COMPARATORS = 2,
    ETM3_COUNTERS = 2,
    ETM3_OUTPUTS = 2,
    ETM3_TRANSITIONS = 6,
    ETM3_ALWAYS = 0x006F,
    ETM3_NEVER = 0x406F,

    ETMCR_POWER_DOWN = BIT(0),
    ETMCR_DATA_VALUES = BIT(2),
    ETMCR_DATA_ADDRESSES = BIT(3),
    ETMCR_STALL = BIT(7),
    ETMCR_BRANCH_BROADCAST = BIT(8),
    ETMCR_PROGRAMMING = BIT(10),
    ETMCR_PORT = BIT(11),
    ETMCR_SUPPRESS_DATA = BIT(18),
    ETMCR_TIMESTAMPS = BIT(28),
    ETMCR_RETURN_STACK = BIT(29),
    ETMCR_VMID = BIT(30),
    ETMCCR_FIFOFULL = BIT(23),
    ETMSCR_FIFOFULL = BIT(8),
    ETMCCER_TIMESTAMPS = BIT(22),
    ETMCCER_RETURN_STACK = BIT(23),
};

#define ETM3_SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE
#define ETM3_EVENT \
    .reset = ETM3_NEVER, ETM3_SETTING(0x1FFFF), .fields = "A:6-0 B:13-7 FUNCTION:16-14"
#define ETMCR_FIELDS                                                                           \
    "POWERDOWN:0 DATA:3-2 STALL:7 BRANCH:8 PROG:10 PORT:11 CYCACC:12 CTXID:15-14 SUPPRESS:18 " \
    "TS:28 RETSTACK:29 VMID:30"

#define ETM3_COMMON_REGISTERS(ROW)                                                                 \
    ROW(ETMCCR, 0x004,                                                                             \
        .fields = "PAIRS:3-0 DATA:7-4 COUNTERS:15-13 SEQ:16 EXTIN:19-17 EXTOUT:22-20 FIFOFULL:23") \
    ROW(ETMTRIGGER, 0x008, ETM3_EVENT)                                                             \
    ROW(ETMSR, 0x010, ETM3_SETTING(0xC), .read = read_status,                                      \
        .fields = "OVERFLOW:0 PROG:1 STARTED:2 TRIGGER:3")                                         \
    ROW(ETMSCR, 0x014, .fields = "FIFOFULL:8 NOFETCH:17")                                          \
    ROW(ETMTSSCR, 0x018, ETM3_SETTING(0xFF00FF), .fields = "START:15-0 STOP:31-16")                \
    ROW(ETMTEEVR, 0x020, ETM3_EVENT)                                                               \
    ROW(ETMTECR1, 0x024, ETM3_SETTING(0x300000F), .fields = "RANGES:7-0 EXCLUDE:24 STARTSTOP:25")  \
    ROW(ETMFFLR, 0x02C, ETM3_SETTING(0xFF))                                                        \
    ROW(ETMACVR, 0x040, .repeat = ETM3_COMPARATORS - 1, .first_index = 1, ETM3_SETTING(ALL_BITS))  \
    ROW(ETMCNTRLDVR, 0x140, .repeat = ETM3_COUNTERS - 1, .first_index = 1, ETM3_SETTING(0xFFFF))   \
    ROW(ETMCNTENR, 0x150, .repeat = ETM3_COUNTERS - 1, .first_index = 1, ETM3_EVENT)               \
    ROW(ETMCNTRLDEVR, 0x160, .repeat = ETM3_COUNTERS - 1, .first_index = 1, ETM3_EVENT)            \
    ROW(ETMCNTVR1, 0x170, ETM3_SETTING(0xFFFF), .read = read_first_counter)                        \
    ROW(ETMCNTVR2, 0x174, ETM3_SETTING(0xFFFF), .read = read_second_counter)                       \
    ROW(ETMSQ12EVR, 0x180, ETM3_EVENT)                                                             \
    ROW(ETMSQ21EVR, 0x184, ETM3_EVENT)                                                             \
    ROW(ETMSQ23EVR, 0x188, ETM3_EVENT)                                                             \
    ROW(ETMSQ31EVR, 0x18C, ETM3_EVENT)                                                             \
    ROW(ETMSQ32EVR, 0x190, ETM3_EVENT)                                                             \
    ROW(ETMSQ13EVR, 0x194, ETM3_EVENT)                                                             \
    ROW(ETMSQR, 0x19C, ETM3_SETTING(0x3), .read = read_sequencer)                                  \
    ROW(ETMEXTOUTEVR, 0x1A0, .repeat = ETM3_OUTPUTS - 1, .first_index = 1, ETM3_EVENT)             \
    ROW(ETMCIDCVR1, 0x1B0, ETM3_SETTING(ALL_BITS))                                                 \
    ROW(ETMCIDCMR, 0x1BC, ETM3_SETTING(ALL_BITS))                                                  \
    ROW(ETMSYNCFR, 0x1E0, .reset = 0x400, ETM3_SETTING(0xFFF))                                     \
    ROW(ETMIDR, 0x1E4, .fields = "REVISION:3-0 MINOR:7-4 MAJOR:11-8 IMPLEMENTER:31-24")            \
    ROW(ETMCCER, 0x1E8, .fields = "TS:22 RETSTACK:23 VIRT:26 TSBINARY:28 TS64:29")                 \
    ROW(ETMEXTINSELR, 0x1EC, ETM3_SETTING(0xFFFF))                                                 \
    ROW(ETMTSEVR, 0x1F8, ETM3_EVENT)                                                               \
    ROW(ETMAUXCR, 0x1FC, ETM3_SETTING(0xF))                                                        \
    ROW(ETMTRACEIDR, 0x200, ETM3_SETTING(0x7F), .fields = "TRACEID:6-0")                           \
    ROW(ETMVMIDCVR, 0x240, ETM3_SETTING(0xFF))                                                     \
    /* Linux clears the OS lock before it opens the software lock. */                              \
    ROW(ETMOSLAR, 0x300, .writable = ALL_BITS, .rules = RULE_WRITE_ONLY | RULE_IGNORES_LOCK,       \
        .written = control_written)                                                                \
    ROW(ETMOSLSR, 0x304, .read = read_os_lock, .fields = "LOCKED:1 MODEL:3")                       \
    ROW(ETMPDCR, 0x310, .writable = BIT(3), .fields = "PU:3")                                      \
    ROW(ETMPDSR, 0x314, .reset = 0x3, .read = read_power_status, .fields = "POWER:0 STICKY:1")

#define PTM_REGISTERS(ROW)                                                                \
    ROW(ETMCR, 0x000, .reset = 0x401, .writable = 0x7000D781, .written = control_written, \
        .fields = ETMCR_FIELDS)                                                           \
    ROW(ETMACTR, 0x080, .repeat = ETM3_COMPARATORS - 1, .first_index = 1, .reset = 1,     \
        ETM3_SETTING(0xFF00), .fields = "TYPE:2-0 CTXID:9-8 MODES:13-10 HYP:14 VMID:15")

#define ETM3_REGISTERS(ROW)                                                                     \
    ROW(ETMCR, 0x000, .reset = 0x461, .writable = 0x5004DF8D, .written = control_written,       \
        .fields = ETMCR_FIELDS)                                                                 \
    ROW(ETMTECR2, 0x01C, ETM3_SETTING(0xFF))                                                    \
    ROW(ETMFFRR, 0x028, ETM3_SETTING(0x100000F))                                                \
    ROW(ETMVDEVR, 0x030, ETM3_EVENT)                                                            \
    ROW(ETMVDCR1, 0x034, ETM3_SETTING(0xFF00FF), .fields = "INCLUDE:15-0 EXCLUDE:31-16")        \
    ROW(ETMVDCR3, 0x03C, ETM3_SETTING(0x10F0F), .fields = "INCLUDE:7-0 EXCLUDE:15-8 ALL:16")    \
    ROW(ETMACTR, 0x080, .repeat = ETM3_COMPARATORS - 1, .first_index = 1, ETM3_SETTING(0xFFFF), \
        .fields = "TYPE:2-0 SIZE:4-3 DATA:6-5 EXACT:7 CTXID:9-8 MODES:13-10 HYP:14 VMID:15")    \
    ROW(ETMDCVR1, 0x0C0, ETM3_SETTING(ALL_BITS))                                                \
    ROW(ETMDCVR3, 0x0C8, ETM3_SETTING(ALL_BITS))                                                \
    ROW(ETMDCMR1, 0x100, ETM3_SETTING(ALL_BITS))                                                \
    ROW(ETMDCMR3, 0x108, ETM3_SETTING(ALL_BITS))

enum {
    ETM3_COMMON_REGISTERS(REGISTER_OFFSET) ETM3_REGISTERS(REGISTER_OFFSET)
};

/* ETMv3.5 and PTM 1.1, whose comparators know modes, and whose OS lock is set at reset. */
static inline bool etm3_is_latest(uint32_t etmidr)
{
    return field(etmidr, 11, 4) == 0x25 || field(etmidr, 11, 4) == 0x31;
}

#endif
