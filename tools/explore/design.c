#include "explore/design.h"

#include "support/pattern.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    BUS_BYTES = 4,
    /* What perf gives root when it has no -m. */
    PERF_AUX_SIZE = 4 << 20,
    FIRST_TRACE_ID = 0x10,
    USER_LEVELS = 0x1,
    KERNEL_LEVELS = 0x6,
};

static const struct trace_request *recorded_request(const struct study *study)
{
    const struct workload *first = study->workloads->len ? study->workloads->pdata[0] : NULL;
    return first && first->provenance ? &first->provenance->request : NULL;
}

/* The terms of -e, to which those of --set perf.TERM are added. */
static bool begin_terms(struct design *design, GString *terms, GError **error)
{
    const struct study *study = design->study;
    const struct trace_request *recorded = recorded_request(study);
    const char *event = study->request.event || !recorded ? study->request.event : recorded->event;

    if (!event) {
        design->keeps_guest_options = true;
        return true;
    }
    /* A boot has a kernel, so its event may end in k alone. */
    g_autofree char *checked =
        g_strconcat(event, !recorded && g_str_has_suffix(event, "/k") ? "u" : "", NULL);
    if (!event_spec_parse(checked, &design->event, error)) {
        return false;
    }
    const char *first = strchr(event, '/') + 1;
    const char *levels = strrchr(event, '/');
    g_string_append_len(terms, first, (gssize)strcspn(first, "/"));
    if (strpbrk(levels, "ukh")) {
        design->excluded_levels =
            (strchr(levels, 'u') ? 0 : USER_LEVELS) | (strpbrk(levels, "kh") ? 0 : KERNEL_LEVELS);
    }
    return true;
}

static bool apply_point(struct design *design, size_t point, uint64_t *aux_size, GError **error)
{
    const struct study *study = design->study;
    g_autoptr(GString) event = g_string_new("cs_etm/");
    const char *size = study->request.buffer_size;
    unsigned sizes = size != NULL;
    bool sizes_etr = false;

    if (!begin_terms(design, event, error)) {
        return false;
    }
    for (guint i = 0; i < study->axes->len; i++) {
        const char *name = study_axis(study, i)->name;
        const char *value = axis_value(study_axis(study, i), point);
        if (strcmp(name, KNOB_AUX_SIZE) == 0) {
            size = value;
            sizes++;
        } else if (strcmp(name, KNOB_PERF "sink") == 0) {
            g_string_append_printf(event, ",@%s", value);
        } else if (g_str_has_prefix(name, KNOB_PERF)) {
            g_string_append_printf(event, ",%s=%s", name + strlen(KNOB_PERF), value);
        } else if (knobs_set(&design->knobs, design->description, name, value, error)) {
            sizes_etr |= knobs_is_memory_size(name);
        } else {
            return false;
        }
    }
    if (sizes + sizes_etr > 1) {
        return fail(error, "-m, " KNOB_AUX_SIZE " and an ETR's buffer-size all size the same "
                           "buffer; give only one");
    }
    if (study->request.is_as_recorded && recorded_request(study)) {
        size = recorded_request(study)->buffer_size;
    }
    design->terms = g_strdup(event->str);
    return event_spec_parse(g_string_append(event, "/u")->str, &design->event, error) &&
           (!size || buffer_size_parse(size, aux_size, error));
}

static bool set_clock(struct cssim_node_config *node, uint64_t hertz, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, hertz);
    return settings_set_text(node, cssim_setting_find(node->kind, "clock"), text, error);
}

static bool apply_pace(struct design *design, GError **error)
{
    for (size_t cpu = 0; cpu < description_count(design->description, CSSIM_KIND_CPU); cpu++) {
        struct cssim_node_config *node = description_node(design->description, cpu);
        uint64_t pace = design->knobs.values[cpu][KNOB_PACE];
        if (pace != 1000 &&
            !set_clock(node, cssim_node_config_get(node, "clock") * pace / 1000, error)) {
            g_prefix_error(error, "a pace of %g multiplies the clock, and ", (double)pace / 1000);
            return false;
        }
    }
    return true;
}

/* Leaves in the route the CPUs that are used, in the order of the lanes, and only their links. */
static bool find_route(struct design *design, GError **error)
{
    const struct study *study = design->study;
    g_autofree struct route *all = g_new(struct route, 1);
    struct route *route = &design->route;

    if (!route_find(design->description, design->event.sink, all, error)) {
        return false;
    }
    *route = *all;
    route->source_count = study->lanes->len + study->sources.count;
    for (size_t i = 0; i < route->source_count; i++) {
        int unit = study->request.is_as_recorded ? study_lane(study, i).unit : ANY_UNIT;
        int source = unit == ANY_UNIT ? description_source_of(design->description, i) : unit;
        size_t place = 0;
        while (place < all->source_count && (int)all->sources[place] != source) {
            place++;
        }
        if (place == all->source_count) {
            return fail(error, "cpu%zu has no path to the sink; name another with -e", i);
        }
        route->sources[i] = all->sources[place];
        route->sinks[i] = all->sinks[place];
    }
    return true;
}

static struct bridge link_as_bridge(const struct design *design, size_t link, uint64_t home_hertz)
{
    const uint64_t *values =
        design->knobs.values[description_link(design->description, link)->from];
    uint64_t hertz = values[KNOB_LINK_CLOCK] ? values[KNOB_LINK_CLOCK] : home_hertz;

    return (struct bridge){.width = (unsigned)values[KNOB_LINK_WIDTH],
                           .hertz = hertz,
                           .is_asynchronous = hertz != home_hertz};
}

static void insert_bridge(struct design *design, size_t link, struct bridge bridge)
{
    struct description *description = design->description;
    struct cssim_link_config rest = *description_link(description, link);
    g_autofree char *name = g_strconcat(design_name(design, rest.from), "_link", NULL);
    struct cssim_node_config node = cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, name, 0);

    bridge.node = description->nodes->len;
    bridge.bus_hertz = design->bus_hertz;
    g_array_append_val(description->nodes, node);
    g_array_append_vals(description->offsets, &(int){-1}, 1);
    g_array_append_val(design->bridges, bridge);
    description_link(description, link)->to = rest.from = bridge.node;
    description_link(description, link)->to_port = rest.from_port = 0;
    design->route.next_link[bridge.node] = (int)description->links->len;
    g_array_append_val(description->links, rest);
}

/* The components run at a multiple of the bus's clock that keeps up with the fastest link. */
static bool add_bridges(struct design *design, GError **error)
{
    struct description *description = design->description;
    const struct route *route = &design->route;
    uint64_t home = description_setting(description, CSSIM_KIND_BUS, "clock");
    guint link_count = description->links->len;
    g_autofree bool *is_used = g_new0(bool, link_count);
    uint64_t multiple = 1;

    for (size_t i = 0; i < route->source_count; i++) {
        for (int link = route->next_link[route->sources[i]]; link >= 0;
             link = route->next_link[description_link(description, (size_t)link)->to]) {
            struct bridge bridge = link_as_bridge(design, (size_t)link, home);
            uint64_t beats = bridge.hertz * MAX(bridge.width / BUS_BYTES, 1);
            size_t to = description_link(description, (size_t)link)->to;
            is_used[link] = description_node(description, to)->kind != CSSIM_KIND_TRBE;
            multiple = MAX(multiple, (beats + home - 1) / home);
        }
    }
    design->bus_hertz = home * multiple;
    if (multiple > 1 &&
        !set_clock(description_node(description, (size_t)description_find(description, "bus")),
                   design->bus_hertz, NULL)) {
        return fail(error,
                    "a link is too fast: %" PRIu64 " times the bus's rate is more than 8 GB/s",
                    multiple);
    }
    for (guint link = 0; link < link_count; link++) {
        struct bridge bridge = link_as_bridge(design, link, home);
        if (is_used[link] && (bridge.width != BUS_BYTES || bridge.hertz != design->bus_hertz)) {
            insert_bridge(design, link, bridge);
        }
    }
    return true;
}

static bool add_synthetics(struct design *design, GError **error)
{
    for (size_t i = design->study->lanes->len; i < design->route.source_count; i++) {
        size_t index = design->route.sources[i];
        struct cssim_node_config *node = description_node(design->description, index);
        const uint64_t *values = design->knobs.values[index];
        struct synthetic source = {
            index,
            (uint8_t)(FIRST_TRACE_ID + i),
            design->bus_hertz,
            values[KNOB_RATE],
            values[KNOB_PEAK],
            values[KNOB_BURST],
            cssim_node_config_get(node, "fifo-size"),
            .from = CSSIM_NEVER,
            .until = CSSIM_NEVER,
        };
        if (description_trbe_of(design->description, node->cpu) >= 0) {
            return fail(error, "%s would stand on a CPU with a TRBE; use a platform such as etm4",
                        node->name);
        }
        if (source.peak < source.rate) {
            return fail(error, "the peak of %s is below its rate; raise it", node->name);
        }
        *node = cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, node->name, 0);
        g_array_append_val(design->synthetics, source);
    }
    return true;
}

static bool plan_sink(const struct design *design, size_t node, uint64_t aux_size,
                      struct sink_plan *plan, GError **error)
{
    const struct cssim_node_config *sink = description_node(design->description, node);
    const struct trace_request *recorded = recorded_request(design->study);

    if (design->study->request.is_as_recorded) {
        return sink_plan_make(design->description, node, *design->event.sink, aux_size,
                              recorded && recorded->software_fifo, plan, error);
    }
    if (!aux_size && cssim_kind_uses_memory(sink->kind)) {
        aux_size = cssim_node_config_get(sink, "buffer-size");
        aux_size = aux_size ? aux_size + -aux_size % CSSIM_FW_PAGE_BYTES : PERF_AUX_SIZE;
    }
    return sink_plan_make(design->description, node, true, aux_size, false, plan, error);
}

static bool plan_sinks(struct design *design, uint64_t aux_size, GError **error)
{
    bool is_planned[CSSIM_MAX_NODES] = {0};
    struct sink_plan plan = {0};

    for (size_t i = 0; i < design->route.source_count; i++) {
        size_t node = design->route.sinks[i];
        if (is_planned[node]) {
            continue;
        }
        is_planned[node] = true;
        if (!plan_sink(design, node, aux_size, &plan, error)) {
            return false;
        }
        g_array_append_val(design->sinks, plan);
    }
    design->stalls = design->event.stall == EVENT_STALL_IF_LOSSLESS
                         ? design->study->request.is_as_recorded &&
                               recorded_request(design->study) && !plan.wraps
                         : design->event.stall;
    return true;
}

static bool check_lanes(const struct design *design, GError **error)
{
    for (guint i = 0; i < design->study->lanes->len; i++) {
        const struct workload *workload = study_lane(design->study, i).workload;
        const struct cssim_node_config *unit =
            description_node(design->description, design->route.sources[i]);
        bool has_data = design->event.data_addresses || design->event.data_values;
        enum detail needed = has_data ? DETAIL_ACCESSES : DETAIL_CONDITIONS;
        if (node_is_armv7(unit) && !workload->content.is_aarch32) {
            return fail(error, "%s traces only 32-bit code, and %s is arm64", unit->name,
                        workload->path);
        }
        if (unit->kind == CSSIM_KIND_ETM3 ? workload->content.detail < needed : has_data) {
            return fail(error,
                        "%s needs an ETMv3 and a run that was recorded for it, and %s on %s "
                        "is not that; record with the same -p and -e",
                        has_data ? "data trace" : "this", workload->path, unit->name);
        }
    }
    return true;
}

static bool is_on_a_path(const struct design *design, const char *pattern)
{
    const struct route *route = &design->route;
    bool is_found = strcmp(pattern, "bus") == 0 || g_str_has_prefix(pattern, "cpu") ||
                    strcmp(pattern, "perf") == 0;

    for (size_t i = 0; i < route->source_count; i++) {
        is_found |= pattern_matches(pattern, design_name(design, route->sinks[i]));
        for (size_t node = route->sources[i]; route->next_link[node] >= 0;
             node = description_link(design->description, (size_t)route->next_link[node])->to) {
            is_found |= pattern_matches(pattern, design_name(design, node));
        }
    }
    return is_found;
}

/* Any size would do for a part that the trace does not reach. */
static bool check_find(const struct design *design, GError **error)
{
    const struct study *study = design->study;
    const char *name = study->request.find ? study_axis(study, study->axes->len - 1)->name : NULL;
    g_autofree char *pattern = name ? g_strndup(name, strcspn(name, ".")) : NULL;

    return !name || is_on_a_path(design, pattern) ||
           fail(error,
                "no trace reaches %s, since it goes to %s; name another sink with -e, or "
                "find " KNOB_AUX_SIZE,
                pattern, design_name(design, design->route.sinks[0]));
}

struct design *design_new(const struct study *study, size_t point, GError **error)
{
    AUTO(design) design = g_new0(struct design, 1);
    g_autoptr(GVariant) packed = g_variant_ref_sink(description_pack(study->description));
    uint64_t aux_size = 0;

    design->study = study;
    design->description = description_unpack(packed);
    design->sinks = g_array_new(false, false, sizeof(struct sink_plan));
    design->synthetics = g_array_new(false, false, sizeof(struct synthetic));
    design->bridges = g_array_new(false, false, sizeof(struct bridge));
    knobs_init(&design->knobs, design->description, study->sources);
    bool is_sound = apply_point(design, point, &aux_size, error) && apply_pace(design, error) &&
                    find_route(design, error) && check_lanes(design, error) &&
                    check_find(design, error) && add_bridges(design, error) &&
                    add_synthetics(design, error) && plan_sinks(design, aux_size, error);
    return is_sound ? g_steal_pointer(&design) : NULL;
}

void design_free(struct design *design)
{
    knobs_clear(&design->knobs);
    description_free(design->description);
    g_array_unref(design->sinks);
    g_array_unref(design->synthetics);
    g_array_unref(design->bridges);
    g_free(design->terms);
    g_free(design);
}

struct cssim_fw_trace_options design_trace_options(const struct design *design, size_t lane)
{
    const struct workload *workload = study_lane(design->study, lane).workload;
    struct cssim_fw_trace_options options = workload->options;
    const struct event_spec *event = &design->event;
    bool takes_all = workload->provenance || !design->keeps_guest_options;

#define TAKE(field, term, value) \
    options.field = takes_all || strstr(design->terms, "," term) ? (value) : options.field
    TAKE(context_id, "contextid", event->contextid != 0);
    TAKE(timestamps, "timestamp", event->timestamp != 0);
    TAKE(cycle_threshold, "cycacc", (uint16_t)(event->cycacc ? event->cc_threshold : 0));
    TAKE(sync_period, "sync_period", (uint8_t)event->sync_period);
    TAKE(return_stack, "retstack", event->retstack != 0);
    TAKE(branch_broadcast, "branch_broadcast", event->branch_broadcast != 0);
    TAKE(q_elements, "q_elements", event->q_elements != 0);
    if (takes_all && !workload->provenance) {
        options.excluded_levels = design->excluded_levels;
    }
    options.has_data_range &= event->data_addresses || event->data_values;
    options.data_addresses = event->data_addresses;
    options.data_values = event->data_values;
    options.stall = design->stalls;
    options.trace_id = (uint8_t)(FIRST_TRACE_ID + lane);
    return options;
}

uint64_t design_link_capacity(const struct design *design, size_t link)
{
    const struct cssim_link_config *ends = description_link(design->description, link);

    for (guint i = 0; i < design->bridges->len; i++) {
        const struct bridge *bridge = &g_array_index(design->bridges, struct bridge, i);
        if (bridge->node == ends->from || bridge->node == ends->to) {
            return bridge->width * bridge->hertz;
        }
    }
    return BUS_BYTES * design->bus_hertz;
}
