#include "verify/etm3_oracle.h"

/* The manual's register numbers. */
enum {
    CONTROL = 0x00,
    TRIGGER_EVENT = 0x02,
    STATUS = 0x04,
    START_STOP = 0x06,
    ENABLE_SINGLES = 0x07,
    ENABLE_EVENT = 0x08,
    ENABLE_CONTROL = 0x09,
    DATA_EVENT = 0x0C,
    DATA_SINGLES = 0x0D,
    DATA_RANGES = 0x0F,
    ADDRESSES = 0x10,
    TYPES = 0x20,
    DATA_VALUES = 0x30,
    DATA_MASKS = 0x40,
    RELOAD_VALUES = 0x50,
    COUNT_EVENTS = 0x54,
    RELOAD_EVENTS = 0x58,
    COUNTS = 0x5C,
    TRANSITION_EVENTS = 0x60,
    SEQUENCER = 0x67,
    CONTEXT_ID = 0x6C,
    CONTEXT_ID_MASK = 0x6F,
    VMID = 0x90,
    OS_LOCK = 0xC0,
};

enum {
    COMPARATORS = 8,
    COUNTERS = 2,
    TRANSITIONS = 6,
    NEVER = 0x406F,
    STARTED_BIT = 2,
    TRIGGERED_BIT = 3,
};

static const uint8_t events[] = {
    TRIGGER_EVENT, ENABLE_EVENT, DATA_EVENT, 0x54, 0x55, 0x58, 0x59,
    0x60,          0x61,         0x62,       0x63, 0x64, 0x65,
};

static uint32_t bits(const struct etm3_oracle *oracle, unsigned number, unsigned low,
                     unsigned count)
{
    return oracle->registers[number] >> low & ((1U << count) - 1);
}

void etm3_oracle_init(struct etm3_oracle *oracle, const struct trace_source *source)
{
    bool is_ptm = source->kind == CSSIM_KIND_PTM;
    bool is_recent = (source->ids.etmidr >> 4 & 0xF) >= (is_ptm ? 1U : 5U);

    *oracle = (struct etm3_oracle){.registers[CONTROL] = 1,
                                   .is_ptm = is_ptm,
                                   .knows_modes = is_recent,
                                   .knows_vmid = source->ids.etmccer >> 26 & 1,
                                   .is_locked = is_recent};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        oracle->registers[events[i]] = NEVER;
    }
}

void etm3_oracle_write(struct etm3_oracle *oracle, uint32_t offset, uint32_t value)
{
    oracle->registers[offset / 4 % G_N_ELEMENTS(oracle->registers)] = value;
    if (offset / 4 == OS_LOCK) {
        oracle->is_locked = value == 0xC5ACCE55;
    }
    oracle->has_state = oracle->registers[START_STOP] != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        oracle->has_state |= events[i] != ENABLE_EVENT && events[i] != DATA_EVENT &&
                             oracle->registers[events[i]] != NEVER;
    }
}

bool etm3_oracle_is_on(const struct etm3_oracle *oracle)
{
    return !oracle->is_locked && !bits(oracle, CONTROL, 0, 1) && !bits(oracle, CONTROL, 10, 1) &&
           (oracle->is_ptm || bits(oracle, CONTROL, 11, 1));
}

uint32_t etm3_oracle_options(const struct etm3_oracle *oracle)
{
    const uint32_t cycles_and_context = 0x1000D000;

    return oracle->registers[CONTROL] &
           (cycles_and_context | (oracle->is_ptm ? 1U << 29 : 0x4000C) |
            (oracle->knows_vmid ? 1U << 30 : 0));
}

bool etm3_oracle_has_inputs(const struct etm3_oracle *oracle)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (bits(oracle, events[i], 2, 5) == 0x18 || bits(oracle, events[i], 9, 5) == 0x18) {
            return true;
        }
    }
    return false;
}

static bool context_id_matches(const struct etm3_oracle *oracle)
{
    uint32_t ignored = oracle->registers[CONTEXT_ID_MASK];
    return (oracle->context.context_id | ignored) == (oracle->registers[CONTEXT_ID] | ignored);
}

static bool vmid_matches(const struct etm3_oracle *oracle)
{
    return oracle->knows_vmid && (uint8_t)oracle->context.vmid == bits(oracle, VMID, 0, 8);
}

static bool mode_matches(const struct etm3_oracle *oracle, unsigned type)
{
    unsigned level = oracle->context.level;

    switch (bits(oracle, type, 11, 1) |
            (oracle->knows_modes ? bits(oracle, type, 13, 1) << 1 : 0)) {
    case 0:
        return true;
    case 2:
        return level == 1 || (level == 2 && bits(oracle, type, 14, 1));
    default:
        return oracle->knows_modes && ((level == 0 && bits(oracle, type, 13, 1)) ||
                                       (level == 2 && bits(oracle, type, 14, 1)));
    }
}

static bool value_matches(const struct etm3_oracle *oracle, unsigned comparator)
{
    unsigned comparison = bits(oracle, TYPES + comparator, 5, 2);
    uint32_t different = (oracle->access->value ^ oracle->registers[DATA_VALUES + comparator]) &
                         ~oracle->registers[DATA_MASKS + comparator];

    if (comparison % 2 == 0 || (comparator != 0 && comparator != 2)) {
        return true;
    }
    return (different << (32 - 8 * oracle->access->size) == 0) == (comparison == 1);
}

/* Everything but the address. */
static bool conditions_hold(const struct etm3_oracle *oracle, unsigned comparator, bool for_access)
{
    unsigned type = TYPES + comparator;
    unsigned kind = oracle->is_ptm ? 1 : bits(oracle, type, 0, 3);
    unsigned context = bits(oracle, type, 8, 2);
    bool is_of_kind = for_access ? (kind == 4 || kind == 5U + oracle->access->is_store) &&
                                       value_matches(oracle, comparator)
                                 : kind < 2 || kind == 2U + oracle->has_failed;

    return is_of_kind && mode_matches(oracle, type) &&
           (context == 0 || (context == 1 && context_id_matches(oracle))) &&
           (!oracle->knows_modes || !bits(oracle, type, 15, 1) || vmid_matches(oracle));
}

/* Whether the instruction, or a byte of its access, lies from `low` up to `end`. */
static bool touches(const struct etm3_oracle *oracle, uint64_t low, uint64_t end, bool for_access)
{
    if (!for_access) {
        return oracle->address >= low - low % 2 && oracle->address < end;
    }
    return (uint64_t)oracle->access->address + oracle->access->size > low &&
           oracle->access->address < end;
}

/* Whether any single comparator, or any range, that `chosen` has a bit for matches. */
static bool any_single(const struct etm3_oracle *oracle, uint32_t chosen, bool for_access)
{
    for (unsigned i = 0; i < COMPARATORS && chosen >> i; i++) {
        uint64_t address = oracle->registers[ADDRESSES + i];
        uint64_t size = 1 + (for_access ? bits(oracle, TYPES + i, 3, 2) : 0);
        if ((chosen >> i & 1) && touches(oracle, address, address + size, for_access) &&
            conditions_hold(oracle, i, for_access)) {
            return true;
        }
    }
    return false;
}

static bool any_range(const struct etm3_oracle *oracle, uint32_t chosen, bool for_access)
{
    for (unsigned i = 0; i < COMPARATORS && chosen >> i / 2; i += 2) {
        if ((chosen >> i / 2 & 1) &&
            touches(oracle, oracle->registers[ADDRESSES + i], oracle->registers[ADDRESSES + i + 1],
                    for_access) &&
            conditions_hold(oracle, i, for_access)) {
            return true;
        }
    }
    return false;
}

/* What the comparators look at. */
enum scope {
    INSTRUCTION = 1,
    ACCESS = 2,
};

static bool any_match(const struct etm3_oracle *oracle, uint32_t singles, uint32_t ranges,
                      unsigned scope)
{
    return ((scope & INSTRUCTION) &&
            (any_single(oracle, singles, false) || any_range(oracle, ranges, false))) ||
           ((scope & ACCESS) &&
            (any_single(oracle, singles, true) || any_range(oracle, ranges, true)));
}

static bool resource(const struct etm3_oracle *oracle, unsigned number, unsigned scope)
{
    unsigned index = number % 16;

    switch (number / 16) {
    case 0:
        return any_match(oracle, 1U << index, 0, scope);
    case 1:
        return any_match(oracle, 0, 1U << index, scope);
    case 4:
        return index < COUNTERS && bits(oracle, COUNTS + index, 0, 16) == 0;
    case 5:
        return index == bits(oracle, SEQUENCER, 0, 2) % 3 ||
               (index == 8 && context_id_matches(oracle)) ||
               (index == 11 && vmid_matches(oracle)) ||
               (index == 15 && bits(oracle, STATUS, STARTED_BIT, 1));
    default:
        return number == 0x6D || number == 0x6F;
    }
}

static bool event(const struct etm3_oracle *oracle, unsigned number, unsigned scope)
{
    if (oracle->registers[number] == NEVER) {
        return false;
    }
    unsigned function = bits(oracle, number, 14, 3);
    bool a = resource(oracle, bits(oracle, number, 0, 7), scope);
    bool b = function > 1 && resource(oracle, bits(oracle, number, 7, 7), scope);
    const bool results[] = {a, !a, a && b, !a && b, !a && !b, a || b, !a || b, !a || !b};

    return results[function];
}

static bool trace_enable(const struct etm3_oracle *oracle)
{
    bool is_listed = any_match(oracle, bits(oracle, ENABLE_SINGLES, 0, 16),
                               bits(oracle, ENABLE_CONTROL, 0, 8), INSTRUCTION);

    return (bits(oracle, ENABLE_CONTROL, 24, 1) ? !is_listed : is_listed) &&
           (!bits(oracle, ENABLE_CONTROL, 25, 1) || bits(oracle, STATUS, STARTED_BIT, 1)) &&
           event(oracle, ENABLE_EVENT, INSTRUCTION);
}

static bool view_data(const struct etm3_oracle *oracle)
{
    const unsigned both = INSTRUCTION | ACCESS;

    return event(oracle, DATA_EVENT, both) &&
           !any_match(oracle, bits(oracle, DATA_SINGLES, 16, 16), bits(oracle, DATA_RANGES, 8, 8),
                      both) &&
           (bits(oracle, DATA_RANGES, 16, 1) || any_match(oracle, bits(oracle, DATA_SINGLES, 0, 16),
                                                          bits(oracle, DATA_RANGES, 0, 8), both));
}

static uint32_t next_sequencer_state(const struct etm3_oracle *oracle, unsigned scope)
{
    static const uint8_t from[TRANSITIONS] = {0, 1, 1, 2, 2, 0};
    static const uint8_t to[TRANSITIONS] = {1, 0, 2, 0, 1, 2};
    uint32_t state = bits(oracle, SEQUENCER, 0, 2) % 3;
    uint32_t next = state;
    unsigned open = 0;

    for (unsigned i = 0; i < TRANSITIONS; i++) {
        if (from[i] == state && event(oracle, TRANSITION_EVENTS + i, scope)) {
            next = to[i];
            open++;
        }
    }
    return open == 1 ? next : state;
}

/* Every event sees the state as it was before any of it moves on. */
static void move_on(struct etm3_oracle *oracle, unsigned scope)
{
    uint32_t *registers = oracle->registers;
    uint32_t state = next_sequencer_state(oracle, scope);
    bool triggers = !bits(oracle, STATUS, TRIGGERED_BIT, 1) && event(oracle, TRIGGER_EVENT, scope);
    uint32_t counts[COUNTERS];

    for (unsigned i = 0; i < COUNTERS; i++) {
        counts[i] = bits(oracle, COUNTS + i, 0, 16);
        counts[i] = event(oracle, RELOAD_EVENTS + i, scope)
                        ? registers[RELOAD_VALUES + i]
                        : counts[i] - (counts[i] > 0 && event(oracle, COUNT_EVENTS + i, scope));
    }
    registers[COUNTS] = counts[0];
    registers[COUNTS + 1] = counts[1];
    registers[SEQUENCER] = state;
    registers[STATUS] |= (uint32_t)triggers << TRIGGERED_BIT;
    oracle->triggers += triggers;
    if (any_match(oracle, bits(oracle, START_STOP, 16, 16), 0, scope)) {
        registers[STATUS] &= ~(1U << STARTED_BIT);
    }
}

static void start_if_asked(struct etm3_oracle *oracle, unsigned scope)
{
    if (any_match(oracle, bits(oracle, START_STOP, 0, 16), 0, scope)) {
        oracle->registers[STATUS] |= 1U << STARTED_BIT;
    }
}

/* False if the unit does not see it. */
static bool look_at(struct etm3_oracle *oracle, const struct cssim_context *context,
                    uint32_t address, bool has_failed)
{
    oracle->context = *context;
    oracle->address = address & ~1U;
    oracle->has_failed = has_failed;
    return context->is_aarch32 && etm3_oracle_is_on(oracle);
}

bool etm3_oracle_includes(struct etm3_oracle *oracle, const struct cssim_context *context,
                          uint32_t address)
{
    return look_at(oracle, context, address, false) && trace_enable(oracle);
}

bool etm3_oracle_run(struct etm3_oracle *oracle, const struct cssim_context *context,
                     uint32_t address, bool has_failed)
{
    if (!look_at(oracle, context, address, has_failed)) {
        return false;
    }
    start_if_asked(oracle, INSTRUCTION);
    bool is_enabled = trace_enable(oracle);
    if (oracle->has_state) {
        move_on(oracle, INSTRUCTION);
    }
    return is_enabled;
}

struct etm3_stretch etm3_oracle_stretch(struct etm3_oracle *oracle,
                                        const struct cssim_context *context, uint32_t address)
{
    struct etm3_stretch stretch = {0, UINT64_C(1) << 32, MAYBE};

    if (oracle->has_state) {
        return stretch;
    }
    const bool if_failed = look_at(oracle, context, address, true) && trace_enable(oracle);
    if (if_failed == etm3_oracle_includes(oracle, context, address)) {
        stretch.is_included = if_failed ? YES : NO;
    }
    /* A comparator's answer changes only at the halfword that it holds, or at the next. */
    for (unsigned i = 0; i < 2 * COMPARATORS; i++) {
        const uint64_t edge = (uint64_t)(oracle->registers[ADDRESSES + i / 2] / 2 + i % 2) * 2;
        if (edge <= address) {
            stretch.first = MAX(stretch.first, edge);
        } else {
            stretch.end = MIN(stretch.end, edge);
        }
    }
    return stretch;
}

bool etm3_oracle_access(struct etm3_oracle *oracle, const struct cssim_access *access)
{
    oracle->access = access;
    start_if_asked(oracle, ACCESS);
    bool is_viewed = view_data(oracle);
    if (oracle->has_state && any_match(oracle, 0xFF, 0xF, ACCESS)) {
        move_on(oracle, ACCESS);
    }
    return is_viewed;
}
