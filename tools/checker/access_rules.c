/* What is wrong with an access by itself: hardware did not take it, or its value is reserved. */
#include "checker/register_text.h"
#include "checker/state.h"

#include <inttypes.h>

#define KIND(name) (UINT32_C(1) << CSSIM_KIND_##name)
#define ETM4_KINDS (KIND(ETM4) | KIND(ETE))
#define ETM3_KINDS (KIND(ETM3) | KIND(PTM))
#define TMC_KINDS (KIND(ETB) | KIND(ETF) | KIND(ETR))

/* Values from `first` to `last`, in the field under `mask`. */
static const struct reserved_values {
    uint32_t kinds;
    unsigned offset;
    const char *field;
    uint32_t mask;
    uint32_t first;
    uint32_t last;
    unsigned further_registers; /* of an array */
} reserved_values[] = {
    {ETM4_KINDS, TRCCONFIGR, "QE", TRCCONFIGR_QE, 2, 2},
    {ETM4_KINDS, TRCSYNCPR, "PERIOD", 0x1F, 1, 7},
    {ETM4_KINDS, TRCSYNCPR, "PERIOD", 0x1F, 21, 31},
    {ETM4_KINDS, TRCRSCTLR2, "GROUP", 0xF0000, 8, 15, 29},
    {ETM3_KINDS, ETMSQR, "the state", 0x3, 3, 3},
    {KIND(ETM3), ETMACTR1, "TYPE", 0x7, 7, 7, 15},
    {KIND(STM), STMSPSCR, "PORTCTL", 0x3, 2, 2},
    {KIND(STM), STMSPOVERRIDER, "OVERCTL", 0x3, 3, 3},
    {KIND(FUNNEL), FUNCTL, "HT", 0xF00, 15, 15},
    {TMC_KINDS, TMC_MODE, "MODE", 0x3, 3, 3},
    {KIND(ETB) | KIND(ETR), TMC_MODE, "MODE", 0x3, MODE_HARDWARE_FIFO, MODE_HARDWARE_FIFO},
    {TMC_KINDS, TMC_PSCR, "PSCount", 0x1F, 1, 6},
    {TMC_KINDS, TMC_PSCR, "PSCount", 0x1F, 28, 31},
    {KIND(TRBE), TRBLIMITR, "FM", 0x6, 2, 2},
    {KIND(TRBE), TRBLIMITR, "TM", 0x18, 2, 2},
};

static void check_encodings(struct checker *checker, enum cssim_kind kind)
{
    const struct cssim_register_access *access = &checker->now.access;

    for (size_t i = 0; i < G_N_ELEMENTS(reserved_values); i++) {
        const struct reserved_values *row = &reserved_values[i];
        uint32_t value = (access->value & row->mask) >> __builtin_ctz(row->mask);
        if ((row->kinds >> kind & 1) &&
            access->offset - row->offset <= 4 * row->further_registers && value >= row->first &&
            value <= row->last) {
            finding_add(checker, RULE_RESERVED_VALUE, &checker->now,
                        "%" PRIu32 " is reserved for %s in this %s", value, row->field,
                        cssim_kind_describe(kind)->name);
        }
    }
}

/* A bit that is no field's, and does not read as 1 either. */
static void check_reserved_bits(struct checker *checker, enum cssim_kind kind)
{
    const struct cssim_register_access *access = &checker->now.access;
    uint32_t bits = access->value & ~access->writable;
    struct cssim_register_name name;

    /* Claim tags and trigger channels beyond the last are ignored by design. */
    if (bits == 0 || kind == CSSIM_KIND_CTI ||
        access->offset - FIRST_MANAGEMENT_REGISTER <
            CSSIM_REGISTER_BYTES - FIRST_MANAGEMENT_REGISTER ||
        !cssim_register_describe(kind, access->offset, &name)) {
        return;
    }
    for (struct register_field field; register_next_field(&name.fields, &field);) {
        bits &= ~(uint32_t)(name.is_upper_half ? field.mask >> 32 : field.mask);
    }
    bits &= ~checker_peek(checker, access->node, access->offset);
    if (bits != 0) {
        finding_add(checker, RULE_RESERVED_VALUE, &checker->now,
                    "the bits 0x%" PRIx32 " are reserved, and were dropped", bits);
    }
}

static const char *how_to_idle(const struct cssim_node_config *node)
{
    if (node_is_armv7(node)) {
        return "set ETMCR.PROG and wait for ETMSR.PROG";
    }
    if (node_is_source(node)) {
        return "clear TRCPRGCTLR.EN and wait for TRCSTATR.IDLE";
    }
    return node->kind == CSSIM_KIND_CATU ? "clear CONTROL.ENABLE"
                                         : "stop it and wait for FFSR.FtStopped";
}

void check_access(struct checker *checker)
{
    const struct moment *now = &checker->now;
    const struct cssim_node_config *node = checker_node(checker, now->access.node);

    switch (now->access.result) {
    case CSSIM_ACCESS_TAKEN:
        if (now->access.is_write) {
            check_encodings(checker, node->kind);
            check_reserved_bits(checker, node->kind);
        }
        break;
    case CSSIM_ACCESS_LOCKED:
        finding_add(checker, RULE_LOCKED, now,
                    "ignored, since the software lock is set; write 0xc5acce55 to LAR first");
        break;
    case CSSIM_ACCESS_RUNNING:
        finding_add(checker, RULE_RUNNING, now, "ignored, since it is running; %s first",
                    how_to_idle(node));
        break;
    case CSSIM_ACCESS_READ_ONLY:
        finding_add(checker, RULE_READ_ONLY, now, "ignored, since the register is read-only");
        break;
    case CSSIM_ACCESS_NO_REGISTER:
        if (node->kind == CSSIM_KIND_TPIU && now->access.offset == TPIU_CSPSR) {
            finding_add(checker, RULE_RESERVED_VALUE, now,
                        "ignored, since it must be one of the bits that are set in SSPSR");
        } else if (now->access.value != 0 && now->access.offset != LAR) {
            /* Software may write zeros to what is reserved, and open a lock that is not there. */
            finding_add(checker, RULE_NO_REGISTER, now, "ignored, since %s has no such register",
                        node->name);
        }
        break;
    case CSSIM_ACCESS_BUS_ERROR:
        finding_add(checker, RULE_NO_ANSWER, now,
                    "a bus error, since %s has no power or its OS lock is set", node->name);
        break;
    }
}
