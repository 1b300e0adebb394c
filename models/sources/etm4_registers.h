/* The registers of ETMv4 and ETE. Their hooks are in etm4_registers.c. */
#ifndef CSSIM_ETM4_REGISTERS_H
#define CSSIM_ETM4_REGISTERS_H

#include "sources/etm4.h"

enum {
    TRCPRGCTLR_EN = BIT(0),
    TRCCONFIGR_BB = BIT(3),
    TRCCONFIGR_CCI = BIT(4),
    TRCCONFIGR_CID = BIT(6),
    TRCCONFIGR_VMID = BIT(7),
    TRCCONFIGR_TS = BIT(11),
    TRCCONFIGR_RS = BIT(12),
    TRCCONFIGR_QE = BIT(13) | BIT(14),
    TRCCONFIGR_VMIDOPT = BIT(15),
    TRCEVENTCTL1R_ATB = BIT(11),
    TRCEVENTCTL1R_LPOVERRIDE = BIT(12),
    TRCVICTLR_SSSTATUS = BIT(9),
    TRCVICTLR_TRCERR = BIT(11),
    TRCPDCR_PU = BIT(3),
    TRCPDSR_STICKYPD = BIT(1),

    TRCIDR0_RETSTACK = BIT(9),
    TRCIDR0_QFILT = BIT(14),
    TRCIDR0_QSUPP = BIT(15) | BIT(16),
    TRCIDR0_TSMARK = BIT(23),
    TRCIDR0_COMMOPT = BIT(29),
    TRCIDR2_VMIDOPT = BIT(29) | BIT(30),
    TRCIDR3_TRCERR = BIT(24),
    TRCIDR3_STALLCTL = BIT(26),
    TRCIDR5_ATBTRIG = BIT(22),
    TRCIDR5_LPOVERRIDE = BIT(23),
};

#define TRCSSCSR_STATUS BIT(31)

#define SETTING(mask) .writable = (mask), .rules = RULE_WHEN_IDLE
#define WIDE_SETTING(mask) SETTING(mask) | RULE_WIDE

#define OS_LOCK(ROW, name, offset)                                         \
    ROW(name, offset, .reset = 1, .writable = 1, .rules = RULE_WRITE_ONLY, \
        .written = control_written, .fields = "OSLK:0")

/* TRCPRGCTLR is first, so that a reset in this order finds the unit idle. */
#define COMMON_REGISTERS(ROW)                                                                    \
    ROW(TRCPRGCTLR, 0x004, .writable = TRCPRGCTLR_EN, .written = control_written,                \
        .fields = "EN:0")                                                                        \
    ROW(TRCSTATR, 0x00C, .read = read_status, .fields = "IDLE:0 PMSTABLE:1")                     \
    ROW(TRCCONFIGR, 0x010, .reset = 1, SETTING(0xF8D8),                                          \
        .fields = "BB:3 CCI:4 CID:6 VMID:7 TS:11 RS:12 QE:14-13 VMIDOPT:15")                     \
    ROW(TRCAUXCTLR, 0x018, SETTING(ALL_BITS))                                                    \
    ROW(TRCEVENTCTL0R, 0x020, SETTING(0x9F9F9F9F),                                               \
        .fields = "EVENT0:7-0 EVENT1:15-8 EVENT2:23-16 EVENT3:31-24")                            \
    ROW(TRCEVENTCTL1R, 0x024, SETTING(0x180F), .fields = "INSTEN:3-0 ATB:11 LPOVERRIDE:12")      \
    ROW(TRCSTALLCTLR, 0x02C, SETTING(0x10C), .fields = "LEVEL:3-0 ISTALL:8 NOOVERFLOW:13")       \
    ROW(TRCTSCTLR, 0x030, SETTING(0x9F), .fields = "EVENT:7-0")                                  \
    ROW(TRCSYNCPR, 0x034, SETTING(0x1F), .fields = "PERIOD:4-0")                                 \
    ROW(TRCCCCTLR, 0x038, SETTING(0xFFF), .fields = "THRESHOLD:11-0")                            \
    ROW(TRCBBCTLR, 0x03C, SETTING(0x10F), .fields = "RANGE:7-0 MODE:8")                          \
    ROW(TRCTRACEIDR, 0x040, SETTING(0x7F), .fields = "TRACEID:6-0")                              \
    ROW(TRCQCTLR, 0x044, SETTING(0x10F), .fields = "RANGE:7-0 MODE:8")                           \
    ROW(TRCVICTLR, 0x080, SETTING(0x7B0E9F), .read = read_view_control,                          \
        .written = view_control_written,                                                         \
        .fields = "EVENT:7-0 SSSTATUS:9 TRCRESET:10 TRCERR:11 EXLEVEL_S:19-16 EXLEVEL_NS:23-20") \
    ROW(TRCVIIECTLR, 0x084, SETTING(0xF000F), .fields = "INCLUDE:7-0 EXCLUDE:23-16")             \
    ROW(TRCVISSCTLR, 0x088, SETTING(0xFF00FF), .fields = "START:15-0 STOP:31-16")                \
    ROW(TRCSEQEVR, 0x100, .repeat = ETM4_SEQUENCER_STATES - 2, SETTING(0x9F9F),                  \
        .fields = "F:7-0 B:15-8")                                                                \
    ROW(TRCSEQRSTEVR, 0x118, SETTING(0x9F), .fields = "RST:7-0")                                 \
    ROW(TRCSEQSTR, 0x11C, SETTING(0x3), .fields = "STATE:1-0")                                   \
    ROW(TRCCNTRLDVR, 0x140, .repeat = ETM4_COUNTERS - 1, SETTING(0xFFFF))                        \
    ROW(TRCCNTCTLR, 0x150, .repeat = ETM4_COUNTERS - 1, SETTING(0x39F9F),                        \
        .fields = "CNTEVENT:7-0 RLDEVENT:15-8 RLDSELF:16 CNTCHAIN:17")                           \
    ROW(TRCCNTVR, 0x160, .repeat = ETM4_COUNTERS - 1, SETTING(0xFFFF))                           \
    ROW(TRCIDR8, 0x180, .fields = "MAXSPEC:31-0")                                                \
    ROW(TRCIDR, 0x184, .repeat = 4, .first_index = 9)                                            \
    ROW(TRCIDR0, 0x1E0,                                                                          \
        .fields = "TRCBB:5 TRCCCI:7 RETSTACK:9 NUMEVENT:11-10 QFILT:14 QSUPP:16-15 TSMARK:23 "   \
                  "TSSIZE:28-24 COMMOPT:29")                                                     \
    ROW(TRCIDR1, 0x1E4, .fields = "REVISION:3-0 TRCARCHMIN:7-4 TRCARCHMAJ:11-8 DESIGNER:31-24")  \
    ROW(TRCIDR2, 0x1E8,                                                                          \
        .fields = "IASIZE:4-0 CIDSIZE:9-5 VMIDSIZE:14-10 CCSIZE:28-25 VMIDOPT:30-29")            \
    ROW(TRCIDR3, 0x1EC,                                                                          \
        .fields =                                                                                \
            "CCITMIN:11-0 EXLEVEL_S:19-16 EXLEVEL_NS:23-20 TRCERR:24 STALLCTL:26 SYSSTALL:27")   \
    ROW(TRCIDR4, 0x1F0,                                                                          \
        .fields = "NUMACPAIRS:3-0 NUMRSPAIR:19-16 NUMSSCC:23-20 NUMCIDC:27-24 NUMVMIDC:31-28")   \
    ROW(TRCIDR5, 0x1F4,                                                                          \
        .fields = "NUMEXTIN:8-0 NUMEXTINSEL:11-9 TRACEIDSIZE:21-16 ATBTRIG:22 LPOVERRIDE:23 "    \
                  "NUMSEQSTATE:27-25 NUMCNTR:30-28")                                             \
    ROW(TRCRSCTLR, 0x208, .repeat = ETM4_SELECTORS - 3, .first_index = 2, SETTING(0x3FFFFF),     \
        .fields = "SELECT:15-0 GROUP:19-16 INV:20 PAIRINV:21")                                   \
    ROW(TRCSSCCR0, 0x280, SETTING(0x10F00FF), .fields = "SAC:15-0 ARC:23-16 RST:24")             \
    ROW(TRCSSCSR0, 0x2A0, .reset = 1, SETTING(TRCSSCSR_STATUS), .fields = "INST:0 STATUS:31")    \
    ROW(TRCOSLSR, 0x304, .read = read_os_lock, .fields = "OSLK:1 OSLM:4-3")                      \
    ROW(TRCACVR, 0x400, .repeat = 2 * ETM4_COMPARATORS - 1, WIDE_SETTING(ALL_BITS))              \
    ROW(TRCACATR, 0x480, .repeat = 2 * ETM4_COMPARATORS - 1, WIDE_SETTING(0x7B0C),               \
        .fields = "CONTEXTTYPE:3-2 CONTEXT:6-4 EXLEVEL_S:11-8 EXLEVEL_NS:15-12")                 \
    ROW(TRCCIDCVR0, 0x600, .repeat = 1, WIDE_SETTING(ALL_BITS))                                  \
    ROW(TRCVMIDCVR0, 0x640, .repeat = 1, WIDE_SETTING(ALL_BITS))                                 \
    ROW(TRCCIDCCTLR0, 0x680, SETTING(0xF), .fields = "COMP0:7-0")                                \
    ROW(TRCVMIDCCTLR0, 0x688, SETTING(0xF), .fields = "COMP0:7-0")

#define ETM4_REGISTERS(ROW)                                                       \
    ROW(TRCEXTINSELR, 0x120, SETTING(ALL_BITS),                                   \
        .fields = "SEL0:7-0 SEL1:15-8 SEL2:23-16 SEL3:31-24")                     \
    OS_LOCK(ROW, TRCOSLAR, 0x300)                                                 \
    ROW(TRCPDCR, 0x310, .writable = TRCPDCR_PU, .written = power_control_written, \
        .fields = "PU:3")                                                         \
    ROW(TRCPDSR, 0x314, .reset = TRCPDSR_STICKYPD, .read = read_power_status,     \
        .fields = "POWER:0 STICKYPD:1 OSLK:5")

#define ETE_REGISTERS(ROW)                                                              \
    ROW(TRCRSR, 0x028, SETTING(0x1F0F), .fields = "EXTIN:3-0 EVENT:11-8 TA:12")         \
    ROW(TRCEXTINSELR, 0x120, .repeat = UNIT_INPUTS - 1, SETTING(0xFFFF),                \
        .fields = "EVTCOUNT:15-0")                                                      \
    ROW(TRFCR_EL1, OFFSET_TRFCR_EL1, .writable = 0x63, .written = trace_filter_written, \
        .fields = "E0TRE:0 E1TRE:1 TS:6-5")                                             \
    ROW(TRFCR_EL2, OFFSET_TRFCR_EL2, .writable = 0x6B, .written = trace_filter_written, \
        .fields = "E0HTRE:0 E2TRE:1 CX:3 TS:6-5")                                       \
    OS_LOCK(ROW, OSLAR_EL1, OFFSET_OSLAR_EL1)

enum {
    COMMON_REGISTERS(REGISTER_OFFSET) ETM4_REGISTERS(REGISTER_OFFSET)
};

enum {
    TRCRSR = 0x028,
    FIRST_MANAGEMENT_REGISTER = 0xF00,
    TRCCLAIMSET = 0xFA0,
    TRCCLAIMCLR = 0xFA4,
    TRCLAR = 0xFB0,
    TRCLSR = 0xFB4,
    TRCDEVARCH = 0xFBC,
    TRCPIDR0 = 0xFE0,
};

static inline bool etm4_faults_under_os_lock(const struct etm4 *etm)
{
    return !etm4_is_ete(etm) && etm4_setting(etm, ETM4_OS_LOCK_FAULTS);
}

#endif
