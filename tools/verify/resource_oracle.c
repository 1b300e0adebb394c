#include "verify/resource_oracle.h"

#include <glib.h>
#include <string.h>

/* Word offsets. */
enum {
    TRCEVENTCTL0R = 0x020 / 4,
    TRCVICTLR = 0x080 / 4,
    TRCSEQEVR = 0x100 / 4,
    TRCSEQRSTEVR = 0x118 / 4,
    TRCSEQSTR = 0x11C / 4,
    TRCCNTRLDVR = 0x140 / 4,
    TRCCNTCTLR = 0x150 / 4,
    TRCCNTVR = 0x160 / 4,
    TRCRSCTLR = 0x200 / 4,
    TRCSSCCR = 0x280 / 4,
    TRCSSCSR = 0x2A0 / 4,
};

enum {
    SELECTORS = 16,
    LAST_STATE = 3,
    SELF_RELOAD = 1 << 16,
    CHAIN = 1 << 17,
};

/* What the selectors see in one step. */
struct moment {
    const uint32_t *registers;
    const struct resource_oracle *oracle;
    uint8_t singles;
    enum truth inputs;
    enum truth shot;
    enum truth expiries[ORACLE_COUNTERS]; /* of the counters that reload themselves */
};

static enum truth truth_of(bool value)
{
    return value ? YES : NO;
}

static enum truth flip_if(bool flips, enum truth value)
{
    return flips ? YES - value : value;
}

static enum truth both(enum truth first, enum truth second)
{
    return MIN(first, second);
}

static enum truth either(enum truth first, enum truth second)
{
    return MAX(first, second);
}

static enum truth equals(int32_t value, int32_t wanted)
{
    return value == UNKNOWN ? MAYBE : truth_of(value == wanted);
}

static enum truth counters_and_states(const struct moment *m, uint32_t chosen)
{
    enum truth any = NO;

    for (int i = 0; i < ORACLE_COUNTERS; i++) {
        if (chosen >> i & 1) {
            any = either(any, m->registers[TRCCNTCTLR + i] & SELF_RELOAD
                                  ? m->expiries[i]
                                  : equals(m->oracle->counts[i], 0));
        }
    }
    for (int state = 0; state <= LAST_STATE; state++) {
        any = chosen >> (4 + state) & 1 ? either(any, equals(m->oracle->state, state)) : any;
    }
    return any;
}

static enum truth selector(const struct moment *m, unsigned number)
{
    if (number < 2 || number >= SELECTORS) {
        return truth_of(number == 1);
    }
    const uint32_t control = m->registers[TRCRSCTLR + number];
    const struct matches *held = &m->oracle->held;
    const enum truth groups[16] = {
        control & 0xF ? m->inputs : NO,        NO,
        counters_and_states(m, control),       control & 1 ? m->shot : NO,
        truth_of(control & m->singles),        truth_of(control & held->ranges),
        truth_of(control & held->context_ids), truth_of(control & held->vmids),
    };
    return flip_if(control >> 20 & 1, groups[control >> 16 & 0xF]);
}

/* The event in one byte of a register. */
static enum truth event(const struct moment *m, int word, unsigned byte)
{
    const uint32_t code = m->registers[word] >> 8 * byte;
    const unsigned low = 2 * (code & 0xF);

    if (!(code & 0x80)) {
        return selector(m, code & 0x1F);
    }
    return low == 0 || low >= SELECTORS ? NO
                                        : flip_if(m->registers[TRCRSCTLR + low] >> 21 & 1,
                                                  both(selector(m, low), selector(m, low + 1)));
}

static struct moment without_pulses(const struct resource_oracle *oracle, const uint32_t *registers)
{
    return (struct moment){registers, oracle};
}

/* An instruction counts only if it makes a pulse of the event. A level counts cycles. */
static enum truth ticks(const struct moment *m, bool is_waiting, int word, unsigned byte)
{
    const struct moment still = without_pulses(m->oracle, m->registers);

    return is_waiting ? both(event(m, word, byte), MAYBE)
                      : both(event(m, word, byte), flip_if(true, event(&still, word, byte)));
}

static enum truth counts(const struct moment *m, bool is_waiting, int counter)
{
    enum truth result = ticks(m, is_waiting, TRCCNTCTLR + counter, 0);

    if (counter == 1 && (m->registers[TRCCNTCTLR + 1] & CHAIN)) {
        result = either(result, either(m->expiries[0], ticks(m, is_waiting, TRCCNTCTLR, 1)));
    }
    return result;
}

static void find_expiries(struct moment *m, bool is_waiting)
{
    static const int turns[] = {0, 1, 0};

    for (size_t turn = 0; turn < G_N_ELEMENTS(turns); turn++) {
        int i = turns[turn];
        if (m->registers[TRCCNTCTLR + i] & SELF_RELOAD) {
            m->expiries[i] = either(
                m->expiries[i], both(equals(m->oracle->counts[i], 0), counts(m, is_waiting, i)));
        }
    }
}

static int32_t choose(enum truth condition, int32_t if_so, int32_t if_not)
{
    return condition == YES || if_so == if_not ? if_so : condition == NO ? if_not : UNKNOWN;
}

static int32_t next_count(const struct moment *m, bool is_waiting, int counter)
{
    const int32_t count = m->oracle->counts[counter];
    enum truth reloads = either(m->expiries[counter], event(m, TRCCNTCTLR + counter, 1));

    return choose(both(reloads, is_waiting ? MAYBE : YES),
                  (int32_t)(m->registers[TRCCNTRLDVR + counter] & 0xFFFF),
                  choose(counts(m, is_waiting, counter), count > 0 ? count - 1 : count, count));
}

static int32_t go_forward(const struct moment *m, int32_t state)
{
    int32_t reached = LAST_STATE;

    for (int32_t from = LAST_STATE - 1; from >= state; from--) {
        reached = choose(event(m, TRCSEQEVR + from, 0), reached, from);
    }
    return reached;
}

static int32_t go_back(const struct moment *m, int32_t state)
{
    int32_t reached = 0;

    for (int32_t to = 0; to < state; to++) {
        reached =
            choose(both(event(m, TRCSEQEVR + to, 1), flip_if(true, event(m, TRCSEQEVR + to, 0))),
                   reached, to + 1);
    }
    return reached;
}

static int32_t next_state(const struct moment *m)
{
    const int32_t state = m->oracle->state;
    const int32_t ahead = state == UNKNOWN ? UNKNOWN : go_forward(m, state);

    return choose(event(m, TRCSEQRSTEVR, 0), 0,
                  state != UNKNOWN && ahead == state ? go_back(m, state) : ahead);
}

/* While waiting there may be no step at all, so nothing is sure to change. */
static struct verdict step(struct resource_oracle *oracle, struct moment *m, bool is_waiting)
{
    int32_t counts_after[ORACLE_COUNTERS];

    find_expiries(m, is_waiting);
    for (int i = 0; i < ORACLE_COUNTERS; i++) {
        counts_after[i] = next_count(m, is_waiting, i);
    }
    memcpy(oracle->counts, counts_after, sizeof(counts_after));
    oracle->state = choose(is_waiting ? MAYBE : YES, next_state(m), oracle->state);

    struct verdict verdict = {event(m, TRCVICTLR, 0)};
    for (unsigned i = 0; i < 4; i++) {
        enum truth happens = event(m, TRCEVENTCTL0R, i);
        verdict.events |= (uint8_t)((happens == YES) << i);
        verdict.possible_events |= (uint8_t)((happens == MAYBE) << i);
    }
    return verdict;
}

void resource_oracle_write(struct resource_oracle *oracle, uint32_t offset, uint32_t value)
{
    const uint32_t word = offset / 4;

    if (word - TRCCNTVR < ORACLE_COUNTERS) {
        oracle->counts[word - TRCCNTVR] = (int32_t)(value & 0xFFFF);
    } else if (word == TRCSEQSTR) {
        oracle->state = (int32_t)(value & LAST_STATE);
    } else if (word == TRCSSCSR) {
        oracle->has_shot = truth_of(value >> 31);
    }
}

struct verdict resource_oracle_run(struct resource_oracle *oracle, const uint32_t *registers,
                                   struct matches matches)
{
    const uint32_t control = registers[TRCSSCCR];
    struct moment moment = {registers, oracle, matches.singles};

    oracle->held = matches;
    if ((control & matches.singles) || (control >> 16 & matches.ranges)) {
        moment.shot = control >> 24 & 1 ? YES : flip_if(true, oracle->has_shot);
        oracle->has_shot = YES;
    }
    return step(oracle, &moment, false);
}

uint8_t resource_oracle_wait(struct resource_oracle *oracle, const uint32_t *registers)
{
    struct resource_oracle before;
    uint8_t events = 0;

    /* Each round makes more unknown, or is the last. */
    do {
        struct moment moment = {registers, oracle, .inputs = MAYBE};
        before = *oracle;
        struct verdict verdict = step(oracle, &moment, true);
        events |= verdict.events | verdict.possible_events;
    } while (memcmp(&before, oracle, sizeof(before)) != 0);
    return events;
}

enum truth resource_oracle_views(const struct resource_oracle *oracle, const uint32_t *registers)
{
    const struct moment still = without_pulses(oracle, registers);
    return event(&still, TRCVICTLR, 0);
}
