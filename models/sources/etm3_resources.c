#include "sources/etm3_resources.h"

#include "sources/etm3_packer.h"

enum access_type {
    ACCESS_FETCH,
    ACCESS_EXECUTE,
    ACCESS_PASSED,
    ACCESS_FAILED,
    ACCESS_DATA,
    ACCESS_LOAD,
    ACCESS_STORE,
};

/* The numbers by which an event names its resources. */
enum {
    RESOURCE_SINGLE = 0x00,
    RESOURCE_RANGE = 0x10,
    RESOURCE_COUNTER = 0x40,
    RESOURCE_SEQUENCER = 0x50,
    RESOURCE_CONTEXT_ID = 0x58,
    RESOURCE_VMID = 0x5B,
    RESOURCE_STARTED = 0x5F,
    RESOURCE_INPUT = 0x60,
    RESOURCE_NON_SECURE = 0x6D,
};

enum {
    ETMSR_STARTED = BIT(2),
    ETMSR_TRIGGERED = BIT(3),
    ETMTECR1_EXCLUDE = BIT(24),
    ETMTECR1_START_STOP = BIT(25),
    ETMVDCR3_EXCLUDE_ONLY = BIT(16),
    ETMACTR_HYP = BIT(14),
    ETMACTR_VMID = BIT(15),
    SEQUENCER_STATES = 3,
};

/* A bit for each resource that is active. */
__extension__ typedef unsigned __int128 resource_set;

static resource_set only(unsigned first, uint32_t bits)
{
    return (resource_set)bits << first;
}

static uint32_t singles_in(resource_set active)
{
    return (uint32_t)(active >> RESOURCE_SINGLE) & 0xFFFF;
}

static uint32_t ranges_in(resource_set active)
{
    return (uint32_t)(active >> RESOURCE_RANGE) & 0xFF;
}

static bool is_true(uint32_t event, resource_set active)
{
    /* For each function, its result for the values of B and A from 0 to 3. */
    static const uint8_t truth_tables[] = {0xA, 0x5, 0x8, 0x4, 0x1, 0xE, 0xD, 0x7};
    unsigned a = active >> field(event, 6, 0) & 1;
    unsigned b = active >> field(event, 13, 7) & 1;

    return truth_tables[field(event, 16, 14)] >> (b << 1 | a) & 1;
}

static bool has_context_id(const struct node *node, const struct cssim_context *context)
{
    return ((context->context_id ^ REG(node, ETMCIDCVR1)) & ~REG(node, ETMCIDCMR)) == 0;
}

static bool has_vmid(const struct node *node, const struct cssim_context *context)
{
    return (REG(node, ETMCCER) & ETMCCER_VIRTUALIZATION) &&
           (context->vmid & 0xFF) == REG(node, ETMVMIDCVR);
}

static bool matches_context(const struct node *node, uint32_t type,
                            const struct cssim_context *context)
{
    if (field(type, 9, 8) != 0 && (field(type, 9, 8) != 1 || !has_context_id(node, context))) {
        return false;
    }
    /* Bit 11 alone leaves out Non-secure state. With bit 13 the two choose User or the rest. */
    if (!etm3_is_latest(REG(node, ETMIDR))) {
        return !field(type, 11, 11);
    }
    if ((type & ETMACTR_VMID) && !has_vmid(node, context)) {
        return false;
    }
    if (context->level == 2) {
        return (type & ETMACTR_HYP) || (!field(type, 13, 13) && !field(type, 11, 11));
    }
    return field(type, 13, 13) ? field(type, 11, 11) == (context->level == 0)
                               : !field(type, 11, 11);
}

static bool matches_value(const struct node *node, unsigned comparator, uint32_t type,
                          const struct cssim_access *access)
{
    if (!field(type, 5, 5) || comparator % 2 != 0 || comparator / 2 >= ETM3_DATA_COMPARATORS) {
        return true;
    }
    uint32_t compared = ~REG(node, ETMDCMR1 + 4 * comparator) & (~0U >> (32 - 8 * access->size));
    bool is_equal = ((access->value ^ REG(node, ETMDCVR1 + 4 * comparator)) & compared) == 0;
    return is_equal != field(type, 6, 6);
}

static bool matches_type(const struct node *node, unsigned comparator, uint32_t type,
                         const struct etm3_moment *moment)
{
    enum access_type wanted = field(type, 2, 0);

    if (!moment->access) {
        return wanted <= ACCESS_EXECUTE ||
               wanted == (moment->has_failed ? ACCESS_FAILED : ACCESS_PASSED);
    }
    return (wanted == ACCESS_DATA ||
            wanted == (moment->access->is_store ? ACCESS_STORE : ACCESS_LOAD)) &&
           matches_value(node, comparator, type, moment->access);
}

/* A range ends below its second address, and takes its type from the first. */
static resource_set compare(const struct node *node, const struct etm3_moment *moment)
{
    const struct cssim_access *access = moment->access;
    uint64_t first = access ? access->address : moment->address & ~1U;
    uint64_t end = first + (access ? access->size : 1);
    resource_set matches = 0;

    for (unsigned i = 0; i < ETM3_COMPARATORS; i++) {
        uint32_t type = REG(node, ETMACTR + 4 * i);
        uint64_t address = REG(node, ETMACVR + 4 * i) & (access ? ~0U : ~1U);
        bool is_hit = address < end && first <= address + (access ? field(type, 4, 3) : 0);
        bool is_inside = i % 2 == 0 && address < end && first < REG(node, ETMACVR + 4 * i + 4);
        if ((is_hit || is_inside) && matches_type(node, i, type, moment) &&
            matches_context(node, type, moment->context)) {
            matches |= only(RESOURCE_SINGLE + i, is_hit) | only(RESOURCE_RANGE + i / 2, is_inside);
        }
    }
    return matches;
}

static resource_set with_state(const struct node *node, const struct etm3_resources *resources,
                               const struct cssim_context *context, resource_set matches)
{
    for (unsigned i = 0; i < ETM3_COUNTERS; i++) {
        matches |= only(RESOURCE_COUNTER + i, resources->counters[i] == 0);
    }
    return matches | only(RESOURCE_SEQUENCER, BIT(resources->sequencer)) |
           only(RESOURCE_CONTEXT_ID, has_context_id(node, context)) |
           only(RESOURCE_VMID, has_vmid(node, context)) |
           only(RESOURCE_STARTED, resources->started) | only(RESOURCE_INPUT, resources->inputs) |
           only(RESOURCE_NON_SECURE, 1) | only(ETM3_ALWAYS, 1);
}

static bool enables_trace(const struct node *node, resource_set active)
{
    uint32_t control = REG(node, ETMTECR1);
    bool is_listed = (ranges_in(active) & control) || (singles_in(active) & REG(node, ETMTECR2));

    return is_true(REG(node, ETMTEEVR), active) && is_listed != !!(control & ETMTECR1_EXCLUDE) &&
           (!(control & ETMTECR1_START_STOP) || (active >> RESOURCE_STARTED & 1));
}

static bool views_data(const struct node *node, resource_set active)
{
    uint32_t singles = REG(node, ETMVDCR1);
    uint32_t ranges = REG(node, ETMVDCR3);

    return is_true(REG(node, ETMVDEVR), active) &&
           ((ranges & ETMVDCR3_EXCLUDE_ONLY) || (singles_in(active) & singles) ||
            (ranges_in(active) & ranges)) &&
           !(singles_in(active) & singles >> 16) && !(ranges_in(active) & ranges >> 8);
}

bool cssim_etm3_would_enable(const struct node *node, const struct etm3_resources *resources,
                             const struct etm3_moment *moment)
{
    return moment->context->is_aarch32 &&
           enables_trace(node, with_state(node, resources, moment->context, compare(node, moment)));
}

/* With both ways out of a state open, it stays. */
static uint8_t next_state(const struct node *node, uint8_t state, resource_set active)
{
    static const uint16_t ways[SEQUENCER_STATES][2] = {
        {ETMSQ12EVR, ETMSQ13EVR}, {ETMSQ23EVR, ETMSQ21EVR}, {ETMSQ31EVR, ETMSQ32EVR}};

    return (uint8_t)((state + is_true(REG(node, ways[state][0]), active) +
                      2 * is_true(REG(node, ways[state][1]), active)) %
                     SEQUENCER_STATES);
}

static unsigned output_count(const struct node *node)
{
    return field(REG(node, ETMCCR), 22, 20);
}

static struct etm3_outcome advance(const struct node *node, struct etm3_resources *resources,
                                   resource_set active)
{
    struct etm3_outcome outcome = {
        .triggers = !resources->triggered && is_true(REG(node, ETMTRIGGER), active),
        .wants_timestamp =
            REG(node, ETMTSEVR) != ETM3_ALWAYS && is_true(REG(node, ETMTSEVR), active),
    };

    for (unsigned i = 0; i < output_count(node); i++) {
        outcome.outputs |= (uint8_t)(is_true(REG(node, ETMEXTOUTEVR + 4 * i), active) << i);
    }
    for (unsigned i = 0; i < ETM3_COUNTERS; i++) {
        if (is_true(REG(node, ETMCNTRLDEVR + 4 * i), active)) {
            resources->counters[i] = (uint16_t)REG(node, ETMCNTRLDVR + 4 * i);
        } else if (resources->counters[i] > 0 && is_true(REG(node, ETMCNTENR + 4 * i), active)) {
            resources->counters[i]--;
        }
    }
    resources->sequencer = next_state(node, resources->sequencer, active);
    resources->triggered |= outcome.triggers;
    resources->started &= !(singles_in(active) & REG(node, ETMTSSCR) >> 16);
    resources->inputs = 0;
    resources->is_known = false;
    return outcome;
}

struct etm3_outcome cssim_etm3_resources_step(const struct node *node,
                                              struct etm3_resources *resources,
                                              const struct etm3_moment *moment)
{
    resource_set matches = compare(node, moment);

    resources->started |= (singles_in(matches) & REG(node, ETMTSSCR)) != 0;
    resource_set active = with_state(node, resources, moment->context, matches);
    struct etm3_outcome outcome =
        matches || !moment->access ? advance(node, resources, active) : (struct etm3_outcome){0};
    outcome.is_viewed =
        moment->access
            ? views_data(node, active | compare(node, &(struct etm3_moment){moment->context,
                                                                            moment->address}))
            : enables_trace(node, active);
    return outcome;
}

bool cssim_etm3_resources_learn(const struct node *node, struct etm3_resources *resources,
                                const struct cssim_context *context,
                                const struct cssim_block *block)
{
    /* These units cannot follow A64, so they treat it as a region where trace is prohibited. */
    if (!context->is_aarch32 || block->instructions > CSSIM_AARCH32_BLOCK_INSTRUCTIONS) {
        resources->is_known = false;
        resources->is_enabled = false;
        return true;
    }
    if (!resources->is_steady || etm3_resources_know(resources, block)) {
        return resources->is_steady;
    }
    resources->is_known = true;
    resources->is_enabled = cssim_etm3_would_enable(
        node, resources, &(struct etm3_moment){context, (uint32_t)block->address});
    resources->low = 0;
    resources->last = UINT32_MAX;
    for (unsigned i = 0; i < ETM3_COMPARATORS; i++) {
        uint64_t edge = REG(node, ETMACVR + 4 * i) & ~1U;
        if (edge + 1 < block->address) {
            resources->low = max_u64(resources->low, edge + 2);
        } else if (edge > block->address) {
            resources->last = min_u64(resources->last, edge - 1);
        } else {
            resources->is_known = false;
        }
    }
    return etm3_resources_know(resources, block);
}

static bool are_never_true(const struct node *node, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (REG(node, first + 4 * i) != ETM3_NEVER) {
            return false;
        }
    }
    return true;
}

bool cssim_etm3_has_outputs(const struct node *node)
{
    return !are_never_true(node, ETMTRIGGER, 1) ||
           !are_never_true(node, ETMEXTOUTEVR, output_count(node));
}

static bool is_steady(const struct node *node)
{
    for (unsigned i = 0; i < ETM3_COMPARATORS; i++) {
        enum access_type type = field(REG(node, ETMACTR + 4 * i), 2, 0);
        if (type == ACCESS_PASSED || type == ACCESS_FAILED ||
            (type >= ACCESS_DATA && (REG(node, ETMTSSCR) & (BIT(i) | BIT(16 + i))))) {
            return false;
        }
    }
    return REG(node, ETMTEEVR) == ETM3_ALWAYS && !cssim_etm3_has_outputs(node) &&
           (REG(node, ETMTSEVR) == ETM3_ALWAYS || are_never_true(node, ETMTSEVR, 1)) &&
           are_never_true(node, ETMCNTENR, ETM3_COUNTERS) &&
           are_never_true(node, ETMCNTRLDEVR, ETM3_COUNTERS) &&
           are_never_true(node, ETMSQ12EVR, ETM3_TRANSITIONS);
}

struct etm3_resources cssim_etm3_resources_load(const struct node *node)
{
    return (struct etm3_resources){
        .started = REG(node, ETMSR) & ETMSR_STARTED,
        .triggered = REG(node, ETMSR) & ETMSR_TRIGGERED,
        .sequencer = (uint8_t)(REG(node, ETMSQR) % SEQUENCER_STATES),
        .counters = {(uint16_t)REG(node, ETMCNTVR1), (uint16_t)REG(node, ETMCNTVR2)},
        .is_steady = is_steady(node),
    };
}
