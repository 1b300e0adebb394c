#include "core/fault_kinds.h"

#include "core/platform.h"
#include "sinks/formatter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_custom(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_CUSTOM || kind == CSSIM_KIND_STATIC_CUSTOM;
}

static bool has_output(enum cssim_kind kind)
{
    return cssim_kind_describe(kind)->outputs > 0 && !is_custom(kind);
}

static bool has_input(enum cssim_kind kind)
{
    return cssim_kind_describe(kind)->inputs > 0 && !is_custom(kind);
}

static bool has_registers(enum cssim_kind kind)
{
    const struct cssim_kind_info *info = cssim_kind_describe(kind);
    return (info->has_registers || info->has_system_registers) && cssim_node_type(kind)->registers;
}

static bool is_etm4(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETM4 || kind == CSSIM_KIND_ETE;
}

static bool is_ete(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETE;
}

static bool is_etr(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETR;
}

static bool is_trbe(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_TRBE;
}

static bool is_tpiu(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_TPIU;
}

static bool is_generator(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_TIMESTAMP_GENERATOR;
}

static bool writes_memory(enum cssim_kind kind)
{
    return is_etr(kind) || is_trbe(kind);
}

static bool has_formatter(enum cssim_kind kind)
{
    return kind == CSSIM_KIND_ETB || kind == CSSIM_KIND_ETF || kind == CSSIM_KIND_ETB10 ||
           is_etr(kind) || is_tpiu(kind);
}

static bool has_claim_tags(enum cssim_kind kind)
{
    return has_registers(kind) && cssim_management_register(cssim_node_type(kind), OFFSET_CLAIMCLR);
}

static bool can_lose_context(enum cssim_kind kind)
{
    return is_etm4(kind) || is_trbe(kind) || kind == CSSIM_KIND_FUNNEL ||
           kind == CSSIM_KIND_REPLICATOR || kind == CSSIM_KIND_CTI || kind == CSSIM_KIND_CATU;
}

static bool is_authenticated(enum cssim_kind kind)
{
    return is_etm4(kind) || is_etr(kind);
}

const struct fault_kind cssim_fault_kinds[CSSIM_FAULT_KINDS] = {
    [CSSIM_FAULT_WITHHELD_FLUSH] = {"withheld-flush", has_output},
    [CSSIM_FAULT_EARLY_FLUSH] = {"early-flush", has_output, .other_names = {"853172"}},
    [CSSIM_FAULT_HELD_ATOMS] = {"held-atoms", is_etm4, .other_names = {"852071"}},
    [CSSIM_FAULT_STALLED_BUS] = {"stalled-bus", has_input},
    [CSSIM_FAULT_STALLED_MEMORY] = {"stalled-memory", is_etr},
    [CSSIM_FAULT_STALLED_TABLE] = {"stalled-table", is_etr},
    [CSSIM_FAULT_MEMORY_ERROR] = {"memory-error", writes_memory},
    [CSSIM_FAULT_STALE_CLAIM] = {"stale-claim", has_claim_tags, FAULT_TAKES_VALUE, 0xF},
    [CSSIM_FAULT_LOST_POWER] = {"lost-power", is_etm4},
    [CSSIM_FAULT_LOST_CONTEXT] = {"lost-context", can_lose_context, .is_instant = true},
    [CSSIM_FAULT_STOPPED_CLOCK] = {"stopped-clock", is_tpiu},
    [CSSIM_FAULT_STUCK_TIMESTAMPS] = {"stuck-timestamps", is_generator, FAULT_TAKES_VALUE,
                                      UINT64_MAX},
    [CSSIM_FAULT_DENIED_AUTHENTICATION] = {"denied-authentication", is_authenticated},
    [CSSIM_FAULT_DAMAGED_FRAMES] = {"damaged-frames", has_formatter, FAULT_TAKES_COUNT,
                                    .usual_count = 1, .most_count = UINT32_MAX},
    [CSSIM_FAULT_STRAY_SYNCS] = {"stray-syncs", has_formatter,
                                 FAULT_TAKES_COUNT | FAULT_TAKES_OFFSET, .usual_count = 1,
                                 .most_count = 4},
    [CSSIM_FAULT_STUCK_BITS] = {"stuck-bits", has_registers,
                                FAULT_TAKES_REGISTER | FAULT_TAKES_VALUE | FAULT_TAKES_MASK,
                                UINT32_MAX},
    [CSSIM_FAULT_STRAY_WRITE] = {"stray-write", has_registers,
                                 FAULT_TAKES_REGISTER | FAULT_TAKES_VALUE, UINT32_MAX,
                                 .is_instant = true},
    [CSSIM_FAULT_TRBE_OVERWRITE] = {"trbe-overwrite", is_trbe, FAULT_TAKES_COUNT,
                                    .usual_count = 192, .most_count = 256,
                                    .other_names = {"trbe-workaround-overwrite-fill-mode",
                                                    "2119858", "2139208"}},
    [CSSIM_FAULT_TRBE_OUT_OF_RANGE] = {"trbe-out-of-range", is_trbe, FAULT_TAKES_COUNT,
                                       .usual_count = 64, .most_count = 64,
                                       .other_names = {"trbe-workaround-write-out-of-range",
                                                       "2224489", "2253138"}},
    [CSSIM_FAULT_TRBE_LOST_WRITES] = {"trbe-lost-writes", is_trbe,
                                      .other_names = {"trbe-needs-drain-after-disable", "2064142"}},
    [CSSIM_FAULT_TRBE_CORRUPTION] = {"trbe-corruption", is_trbe,
                                     .other_names = {"trbe-is-broken", "1902691"}},
    [CSSIM_FAULT_TRBE_TSB_FAILURE] = {"trbe-tsb-failure", is_ete,
                                      .other_names = {"tsb-flush-failure", "2054223", "2067961"}},
};

const char *cssim_fault_name(enum cssim_fault_kind kind)
{
    return cssim_fault_kinds[kind].name;
}

bool cssim_cue_suits(enum cssim_cue_type type, enum cssim_kind kind)
{
    switch (type) {
    case CSSIM_CUE_WRITE:
    case CSSIM_CUE_READ:
        return has_registers(kind);
    case CSSIM_CUE_FLUSH:
        return has_input(kind) || has_output(kind);
    case CSSIM_CUE_FULL:
        return is_trbe(kind) || (has_formatter(kind) && !is_tpiu(kind));
    case CSSIM_CUE_COUNT:
        return cssim_kind_describe(kind)->counter_count > 0;
    default:
        return false;
    }
}

void cssim_list_choice(struct cssim_error *error, const char *choice)
{
    static const char more[] = "...";
    size_t used = strlen(error->message);
    size_t room = sizeof(error->message) - used;
    bool is_first = used == 0 || error->message[used - 1] == ' ';

    if ((size_t)snprintf(error->message + used, room, "%s%s", is_first ? "" : ", ", choice) >=
        room) {
        memcpy(error->message + sizeof(error->message) - sizeof(more), more, sizeof(more));
    }
}

static bool check_node(struct node_list list, const struct cssim_fault *fault,
                       struct cssim_error *error)
{
    const struct fault_kind *kind = &cssim_fault_kinds[fault->kind];
    bool is_any = fault->node == CSSIM_EVERY_NODE;
    size_t suited = 0;

    if (!is_any && fault->node >= list.count) {
        return cssim_fail(error, "there is no node %zu", fault->node);
    }
    if (!is_any && kind->suits(list.at(list.nodes, fault->node)->kind)) {
        return true;
    }
    if (is_any) {
        cssim_fail(error, "%s needs a node: one of ", kind->name);
    } else {
        cssim_fail(error, "%s cannot have %s; these can: ", list.at(list.nodes, fault->node)->name,
                   kind->name);
    }
    for (size_t i = 0; i < list.count; i++) {
        if (kind->suits(list.at(list.nodes, i)->kind)) {
            cssim_list_choice(error, list.at(list.nodes, i)->name);
            suited++;
        }
    }
    if (suited == 0) {
        return cssim_fail(error, "no node of this platform can have %s", kind->name);
    }
    return is_any && !(kind->options & FAULT_TAKES_REGISTER);
}

static bool is_register(enum cssim_kind kind, unsigned offset)
{
    struct cssim_register_name name;
    return offset % 4 == 0 && cssim_register_describe(kind, offset, &name);
}

static bool check_cue(struct node_list list, const struct cssim_cue *cue, struct cssim_error *error)
{
    if (cue->type == CSSIM_CUE_NONE) {
        return true;
    }
    if (cue->node >= list.count) {
        return cssim_fail(error, "there is no node %zu", cue->node);
    }
    const struct cssim_node_config *node = list.at(list.nodes, cue->node);
    bool is_access = cue->type == CSSIM_CUE_WRITE || cue->type == CSSIM_CUE_READ;
    if (!cssim_cue_suits(cue->type, node->kind) ||
        (is_access && !is_register(node->kind, cue->index)) ||
        (cue->type == CSSIM_CUE_COUNT &&
         cue->index >= cssim_kind_describe(node->kind)->counter_count)) {
        return cssim_fail(error, "%s has no such event", node->name);
    }
    if (cue->value & ~cue->mask) {
        return cssim_fail(error, "the value %#x has bits outside its mask", cue->value);
    }
    return cue->nth > 0 || cssim_fail(error, "events are counted from 1");
}

static bool check_options(struct node_list list, const struct cssim_fault *fault,
                          struct cssim_error *error)
{
    const struct fault_kind *kind = &cssim_fault_kinds[fault->kind];
    uint64_t syncs = fault_count_option(fault);

    if ((kind->options & FAULT_TAKES_REGISTER) &&
        (!fault->has_value ||
         !is_register(list.at(list.nodes, fault->node)->kind, fault->offset))) {
        return cssim_fail(error, "%s needs register= and value=", kind->name);
    }
    if (fault->value > kind->most_value) {
        return cssim_fail(error, "the value of %s can be at most %#" PRIx64, kind->name,
                          kind->most_value);
    }
    if (fault->count > kind->most_count) {
        return cssim_fail(error, "the count of %s can be at most %u", kind->name, kind->most_count);
    }
    if ((kind->options & FAULT_TAKES_OFFSET) && fault->offset + 4 * syncs > FRAME_BYTES) {
        return cssim_fail(error, "the syncs must end inside a frame of %d bytes", FRAME_BYTES);
    }
    if (kind->is_instant && (fault->duration || fault->until.type != CSSIM_CUE_NONE)) {
        return cssim_fail(error, "%s happens once, so it takes no for= or until=", kind->name);
    }
    return true;
}

bool cssim_fault_check(struct node_list list, const struct cssim_fault *fault,
                       struct cssim_error *error)
{
    if ((unsigned)fault->kind >= CSSIM_FAULT_KINDS) {
        return cssim_fail(error, "there is no fault of kind %d", (int)fault->kind);
    }
    return check_node(list, fault, error) && check_cue(list, &fault->on, error) &&
           check_cue(list, &fault->until, error) && check_options(list, fault, error);
}
