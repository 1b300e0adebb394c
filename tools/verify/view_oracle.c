#include "verify/view_oracle.h"

#include <string.h>

/* Word offsets. */
enum {
    TRCPRGCTLR = 0x004 / 4,
    TRCCONFIGR = 0x010 / 4,
    TRCEVENTCTL1R = 0x024 / 4,
    TRCRSR = 0x028 / 4,
    TRCQCTLR = 0x044 / 4,
    TRCVICTLR = 0x080 / 4,
    TRCVIIECTLR = 0x084 / 4,
    TRCVISSCTLR = 0x088 / 4,
    TRCOSLAR = 0x300 / 4,
    TRCACVR = 0x400 / 4,
    TRCACATR = 0x480 / 4,
    TRCCIDCVR = 0x600 / 4,
    TRCVMIDCVR = 0x640 / 4,
    TRCCIDCCTLR = 0x680 / 4,
    TRCVMIDCCTLR = 0x688 / 4,
    TRFCR_EL1 = 0x1000 / 4,
    TRFCR_EL2,
    OSLAR_EL1,
    REGISTER_WORDS,
};

enum {
    COMPARATORS = 8,
    PAIRS_MASK = 0xF,
    EVENTS_MASK = 0xF,
    EVENT_MASK = 0x9F,
    EVENT_ALWAYS = 1,
    STARTED_BIT = 9,
    ERRORS_BIT = 11,
    VIEW_LEVELS_BIT = 20,
    NEEDS_CONTEXT_ID_BIT = 2,
    NEEDS_VMID_BIT = 3,
    COMPARATOR_LEVELS_BIT = 12,
    SECOND_HALF_BIT = 16,
    CONTEXT_ID_BIT = 6,
    VMID_BIT = 7,
    Q_BIT = 13,
    Q_INCLUDES_BIT = 8,
    VMID_OPTION_BIT = 15,
    EL2_CONTEXT_BIT = 3,
};

static bool bit(const struct view_oracle *view, unsigned word, unsigned number)
{
    return view->registers[word] >> number & 1;
}

static uint8_t traced_events(const struct view_oracle *view)
{
    return view->registers[TRCEVENTCTL1R] & EVENTS_MASK;
}

static uint32_t view_event(const struct view_oracle *view)
{
    return view->registers[TRCVICTLR] & EVENT_MASK;
}

/* Resources that have no effect on the trace are not followed, and so become unknown. */
static void enable(struct view_oracle *view)
{
    view->follows_resources = view_event(view) > EVENT_ALWAYS || traced_events(view);
    if (!view->follows_resources) {
        view->resources = (struct resource_oracle){{0}, {UNKNOWN, UNKNOWN}, UNKNOWN, MAYBE};
    }
    view->resources.held = (struct matches){0};
    view->unsure_events = (uint8_t)(view->registers[TRCRSR] >> 8);
    view->registers[TRCRSR] = 0;
    view->is_steady = false;
    view->has_waited = false;
    view_oracle_wait(view);
}

void view_oracle_write(struct view_oracle *view, uint32_t offset, uint32_t value)
{
    const unsigned word = offset / 4 % REGISTER_WORDS;
    const bool was_enabled = view_oracle_is_enabled(view);

    view->registers[word] = value;
    resource_oracle_write(&view->resources, offset, value);
    if (word == TRCOSLAR || word == OSLAR_EL1) {
        view->is_unlocked = !(value & 1);
    } else if (word == TRCVICTLR) {
        view->is_started = bit(view, TRCVICTLR, STARTED_BIT);
    }
    if (!view_oracle_is_enabled(view)) {
        view->follows_resources = false;
    } else if (!was_enabled) {
        enable(view);
    }
}

bool view_oracle_is_enabled(const struct view_oracle *view)
{
    return view->is_unlocked && bit(view, TRCPRGCTLR, 0);
}

static uint32_t vmid_of(const struct view_oracle *view, const struct cssim_context *context)
{
    if (view->is_ete) {
        return bit(view, TRFCR_EL2, EL2_CONTEXT_BIT) ? context->context_id_el2 : 0;
    }
    if (bit(view, TRCCONFIGR, VMID_OPTION_BIT)) {
        return context->context_id_el2;
    }
    return view->has_short_vmid ? (uint8_t)context->vmid : context->vmid;
}

struct traced_context view_oracle_context(const struct view_oracle *view,
                                          const struct cssim_context *context)
{
    struct traced_context traced = {context->level, bit(view, TRCCONFIGR, CONTEXT_ID_BIT),
                                    bit(view, TRCCONFIGR, VMID_BIT)};

    traced.context_id = traced.has_context_id ? context->context_id : 0;
    traced.vmid = traced.has_vmid ? vmid_of(view, context) : 0;
    return traced;
}

static bool may_trace(const struct view_oracle *view, const struct cssim_context *context)
{
    bool is_allowed = context->level == 0
                          ? bit(view, context->is_host ? TRFCR_EL2 : TRFCR_EL1, 0)
                          : bit(view, context->level == 2 ? TRFCR_EL2 : TRFCR_EL1, 1);

    return view_oracle_is_enabled(view) && context->level < 3 && (is_allowed || !view->is_ete);
}

bool view_oracle_allows(const struct view_oracle *view, const struct cssim_context *context)
{
    return may_trace(view, context) && view_event(view) != 0 &&
           !bit(view, TRCVICTLR, VIEW_LEVELS_BIT + context->level);
}

bool view_oracle_uses_addresses(const struct view_oracle *view)
{
    return view_oracle_is_enabled(view) &&
           (view->registers[TRCVIIECTLR] || view->registers[TRCVISSCTLR] ||
            view->follows_resources);
}

static uint64_t address_of(const struct view_oracle *view, unsigned comparator)
{
    return (uint64_t)view->registers[TRCACVR + 2 * comparator + 1] << 32 |
           view->registers[TRCACVR + 2 * comparator];
}

static bool is_id(const struct view_oracle *view, unsigned value, unsigned mask, uint32_t id)
{
    uint32_t wrong = view->registers[value] ^ id;

    for (unsigned byte = 0; wrong; byte++, wrong >>= 8) {
        if ((uint8_t)wrong && !bit(view, mask, byte)) {
            return false;
        }
    }
    return true;
}

static struct matches compare(const struct view_oracle *view, const struct cssim_context *context,
                              uint64_t address)
{
    if (!may_trace(view, context)) {
        return (struct matches){0};
    }
    struct matches matches = {
        .context_ids = is_id(view, TRCCIDCVR, TRCCIDCCTLR, context->context_id),
        .vmids = is_id(view, TRCVMIDCVR, TRCVMIDCCTLR, vmid_of(view, context)),
    };
    for (unsigned i = 0; i < COMPARATORS; i++) {
        const unsigned access = TRCACATR + 2 * i;
        bool is_single = address == address_of(view, i);
        bool is_inside =
            i % 2 == 0 && address >= address_of(view, i) && address <= address_of(view, i + 1);
        if ((is_single || is_inside) &&
            !bit(view, access, COMPARATOR_LEVELS_BIT + context->level) &&
            (matches.context_ids || !bit(view, access, NEEDS_CONTEXT_ID_BIT)) &&
            (matches.vmids || !bit(view, access, NEEDS_VMID_BIT))) {
            matches.singles |= (uint8_t)(is_single << i);
            matches.ranges |= (uint8_t)(is_inside << i / 2);
        }
    }
    return matches;
}

static bool passes(const struct view_oracle *view, const struct cssim_context *context,
                   unsigned ranges)
{
    const uint32_t included = view->registers[TRCVIIECTLR] & PAIRS_MASK;

    return view->is_started && view_oracle_allows(view, context) &&
           !(ranges & view->registers[TRCVIIECTLR] >> SECOND_HALF_BIT) &&
           (!included || (ranges & included));
}

static struct verdict run_resources(struct view_oracle *view, struct matches matches)
{
    const struct resource_oracle before = view->resources;

    if (!view->is_steady || memcmp(&matches, &before.held, sizeof(matches)) != 0) {
        view->last_verdict = resource_oracle_run(&view->resources, view->registers, matches);
        view->is_steady = memcmp(&before, &view->resources, sizeof(before)) == 0;
        view->unsure_events |= view->last_verdict.possible_events;
        view->last_verdict.events &= traced_events(view);
        view->has_waited = false;
    }
    return view->last_verdict;
}

struct verdict view_oracle_run(struct view_oracle *view, const struct cssim_context *context,
                               uint64_t address)
{
    const struct matches matches = compare(view, context, address);
    const uint32_t points = view->registers[TRCVISSCTLR];
    struct verdict verdict =
        view->follows_resources ? run_resources(view, matches) : (struct verdict){YES};

    if (matches.singles & points) {
        view->is_started = true;
    }
    verdict.is_viewed = passes(view, context, matches.ranges) ? verdict.is_viewed : NO;
    if (matches.singles & points >> SECOND_HALF_BIT) {
        view->is_started = false;
    }
    return verdict;
}

void view_oracle_wait(struct view_oracle *view)
{
    const struct resource_oracle before = view->resources;

    if (view->follows_resources && !view->has_waited) {
        view->unsure_events |= resource_oracle_wait(&view->resources, view->registers);
        view->is_steady &= memcmp(&before, &view->resources, sizeof(before)) == 0;
        view->has_waited = true;
    }
}

enum truth view_oracle_includes(const struct view_oracle *view, const struct cssim_context *context,
                                uint64_t address)
{
    if (!passes(view, context,
                view->registers[TRCVIIECTLR] ? compare(view, context, address).ranges : 0)) {
        return NO;
    }
    return view->follows_resources ? resource_oracle_views(&view->resources, view->registers) : YES;
}

bool view_oracle_forces(const struct view_oracle *view, const struct cssim_context *context,
                        enum cssim_exception exception)
{
    return exception == CSSIM_EXCEPTION_SYSTEM_ERROR && bit(view, TRCVICTLR, ERRORS_BIT) &&
           may_trace(view, context);
}

bool view_oracle_uses_q(const struct view_oracle *view)
{
    return bit(view, TRCCONFIGR, Q_BIT) || bit(view, TRCCONFIGR, Q_BIT + 1);
}

bool view_oracle_allows_q(const struct view_oracle *view, const struct cssim_context *context,
                          uint64_t address)
{
    return bit(view, TRCQCTLR, Q_INCLUDES_BIT) ==
           ((compare(view, context, address).ranges & view->registers[TRCQCTLR]) != 0);
}

uint8_t view_oracle_unsure_events(const struct view_oracle *view)
{
    return view->unsure_events & traced_events(view);
}
