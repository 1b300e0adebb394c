#include "verify/view_oracle.h"

/* Word offsets. */
enum {
    TRCPRGCTLR = 0x004 / 4,
    TRCCONFIGR = 0x010 / 4,
    TRCVICTLR = 0x080 / 4,
    TRCVIIECTLR = 0x084 / 4,
    TRCVISSCTLR = 0x088 / 4,
    TRCOSLAR = 0x300 / 4,
    TRCACVR = 0x400 / 4,
    TRCACATR = 0x480 / 4,
    TRFCR_EL1 = 0x1000 / 4,
    TRFCR_EL2,
    OSLAR_EL1,
    REGISTER_WORDS,
};

enum {
    COMPARATORS = 8,
    EVENT_MASK = 0xFF,
    EVENT_ALWAYS = 1,
    STARTED_BIT = 9,
    VIEW_LEVELS_BIT = 20,
    COMPARATOR_LEVELS_BIT = 12,
    SECOND_HALF_BIT = 16,
    CONTEXT_ID_BIT = 6,
    VMID_BIT = 7,
    VMID_OPTION_BIT = 15,
    EL2_CONTEXT_BIT = 3,
    FORBIDDEN = 3,
};

static bool bit(const struct view_oracle *view, unsigned word, unsigned number)
{
    return view->registers[word] >> number & 1;
}

void view_oracle_write(struct view_oracle *view, uint32_t offset, uint32_t value)
{
    unsigned word = offset / 4 % REGISTER_WORDS;

    view->registers[word] = value;
    if (word == TRCOSLAR || word == OSLAR_EL1) {
        view->is_unlocked = !(value & 1);
    } else if (word == TRCVICTLR) {
        view->is_started = bit(view, TRCVICTLR, STARTED_BIT);
    }
}

bool view_oracle_is_enabled(const struct view_oracle *view)
{
    return view->is_unlocked && bit(view, TRCPRGCTLR, 0);
}

struct traced_context view_oracle_context(const struct view_oracle *view,
                                          const struct cssim_context *context)
{
    struct traced_context traced = {context->level, bit(view, TRCCONFIGR, CONTEXT_ID_BIT),
                                    bit(view, TRCCONFIGR, VMID_BIT)};

    traced.context_id = traced.has_context_id ? context->context_id : 0;
    if (traced.has_vmid && view->is_ete) {
        traced.vmid = bit(view, TRFCR_EL2, EL2_CONTEXT_BIT) ? context->context_id_el2 : 0;
    } else if (traced.has_vmid) {
        traced.vmid =
            bit(view, TRCCONFIGR, VMID_OPTION_BIT) ? context->context_id_el2 : context->vmid;
    }
    return traced;
}

unsigned view_oracle_level(const struct view_oracle *view, const struct cssim_context *context)
{
    bool is_allowed = context->level == 0
                          ? bit(view, context->is_host ? TRFCR_EL2 : TRFCR_EL1, 0)
                          : bit(view, context->level == 2 ? TRFCR_EL2 : TRFCR_EL1, 1);

    return is_allowed || !view->is_ete ? context->level : FORBIDDEN;
}

bool view_oracle_allows_level(const struct view_oracle *view, unsigned level)
{
    return level != FORBIDDEN && view_oracle_is_enabled(view) &&
           (view->registers[TRCVICTLR] & EVENT_MASK) == EVENT_ALWAYS &&
           !bit(view, TRCVICTLR, VIEW_LEVELS_BIT + level);
}

bool view_oracle_uses_addresses(const struct view_oracle *view)
{
    return view_oracle_is_enabled(view) &&
           (view->registers[TRCVIIECTLR] || view->registers[TRCVISSCTLR]);
}

static uint64_t address_of(const struct view_oracle *view, unsigned comparator)
{
    return (uint64_t)view->registers[TRCACVR + 2 * comparator + 1] << 32 |
           view->registers[TRCACVR + 2 * comparator];
}

static bool compares(const struct view_oracle *view, unsigned comparator, unsigned level)
{
    return level != FORBIDDEN &&
           !bit(view, TRCACATR + 2 * comparator, COMPARATOR_LEVELS_BIT + level);
}

bool view_oracle_includes(const struct view_oracle *view, unsigned level, uint64_t address)
{
    bool has_include_ranges = false;
    bool is_included = false;

    if (!view->is_started || !view_oracle_allows_level(view, level)) {
        return false;
    }
    for (unsigned pair = 0; view->registers[TRCVIIECTLR] && pair < COMPARATORS / 2; pair++) {
        bool is_inside = compares(view, 2 * pair, level) && address >= address_of(view, 2 * pair) &&
                         address <= address_of(view, 2 * pair + 1);
        if (is_inside && bit(view, TRCVIIECTLR, SECOND_HALF_BIT + pair)) {
            return false;
        }
        has_include_ranges |= bit(view, TRCVIIECTLR, pair);
        is_included |= is_inside && bit(view, TRCVIIECTLR, pair);
    }
    return is_included || !has_include_ranges;
}

static bool hits_point(const struct view_oracle *view, unsigned first_bit, unsigned level,
                       uint64_t address)
{
    for (unsigned i = 0; view->registers[TRCVISSCTLR] && i < COMPARATORS; i++) {
        if (bit(view, TRCVISSCTLR, first_bit + i) && compares(view, i, level) &&
            address == address_of(view, i)) {
            return true;
        }
    }
    return false;
}

bool view_oracle_run(struct view_oracle *view, unsigned level, uint64_t address)
{
    if (hits_point(view, 0, level, address)) {
        view->is_started = true;
    }
    bool is_included = view_oracle_includes(view, level, address);
    if (hits_point(view, SECOND_HALF_BIT, level, address)) {
        view->is_started = false;
    }
    return is_included;
}
