#include "explore/knobs.h"

#include "explore/bridge.h"
#include "support/pattern.h"
#include "tree/settings.h"

#include <string.h>

#define MOST_RATE (UINT64_C(1) << 40)
#define PRIORITY(port) [KNOB_PRIORITY + (port)] = {"priority" #port, CSSIM_UNIT_NUMBER, 0, 0, 7}

/* A link's clock is 0 while it is the bus's. */
static const struct cssim_setting table[KNOB_COUNT] = {
    [KNOB_PACE] = {"pace", CSSIM_UNIT_THOUSANDTHS, 1000, 10, 16000},
    [KNOB_LINK_WIDTH] = {"link-width", CSSIM_UNIT_BYTES, 4, 1, BRIDGE_WIDEST, true},
    [KNOB_LINK_CLOCK] = {"link-clock", CSSIM_UNIT_HERTZ, 0, 1000000, 2000000000},
    [KNOB_RATE] = {"rate", CSSIM_UNIT_BYTES, 100 << 20, 1 << 10, UINT64_C(1) << 35},
    [KNOB_PEAK] = {"peak", CSSIM_UNIT_BYTES, MOST_RATE, 1 << 10, MOST_RATE},
    [KNOB_BURST] = {"burst", CSSIM_UNIT_BYTES, 4, 1, 1 << 30},
    [KNOB_HOLD_TIME] = {"hold-time", CSSIM_UNIT_NUMBER, 8, 1, 15},
    PRIORITY(0),
    PRIORITY(1),
    PRIORITY(2),
    PRIORITY(3),
    PRIORITY(4),
    PRIORITY(5),
    PRIORITY(6),
    PRIORITY(7),
};

static const struct cssim_setting aux_size = {"aux-size", CSSIM_UNIT_BYTES, 0, 4096, 1 << 30};

void knobs_init(struct knobs *knobs, const struct description *description,
                struct source_places sources)
{
    knobs->sources = sources;
    knobs->values = g_malloc_n(description->nodes->len, sizeof(*knobs->values));
    for (guint node = 0; node < description->nodes->len; node++) {
        for (size_t knob = 0; knob < KNOB_COUNT; knob++) {
            knobs->values[node][knob] = table[knob].initial;
        }
    }
}

void knobs_clear(struct knobs *knobs)
{
    g_free(knobs->values);
}

static const char *property_of(const char *name)
{
    return strchr(name, '.') ? strchr(name, '.') + 1 : "";
}

static int find_knob(const char *name)
{
    for (int knob = 0; knob < KNOB_COUNT; knob++) {
        if (strcmp(property_of(name), table[knob].name) == 0) {
            return knob;
        }
    }
    return -1;
}

static bool has_knob(const struct knobs *knobs, const struct description *description, size_t index,
                     int knob)
{
    const struct cssim_node_config *node = description_node(description, index);
    const struct cssim_link_config *link = description_link_from(description, index);

    switch (knob) {
    case KNOB_PACE:
        return node->kind == CSSIM_KIND_CPU;
    case KNOB_LINK_WIDTH:
    case KNOB_LINK_CLOCK:
        return link && description_node(description, link->to)->kind != CSSIM_KIND_TRBE;
    case KNOB_RATE:
    case KNOB_PEAK:
    case KNOB_BURST:
        return node_is_source(node) && node->cpu - knobs->sources.first_cpu < knobs->sources.count;
    default:
        return node->kind == CSSIM_KIND_FUNNEL;
    }
}

static const char *owners_of(int knob)
{
    if (knob == KNOB_PACE) {
        return "a CPU";
    }
    if (knob <= KNOB_LINK_CLOCK) {
        return "a node with a link from it";
    }
    return knob <= KNOB_BURST ? "a synthetic source (see --sources)" : "a programmable funnel";
}

bool knobs_set(struct knobs *knobs, struct description *description, const char *name,
               const char *value, GError **error)
{
    g_autofree char *pattern = g_strndup(name, strcspn(name, "."));
    int knob = find_knob(name);
    bool was_set = false;
    uint64_t number;

    if (knob < 0) {
        g_autofree char *assignment = g_strconcat(name, "=", value, NULL);
        return settings_apply(description, assignment, error);
    }
    const struct cssim_setting *setting = &table[knob];
    if (!settings_parse(setting->unit, value, &number) || !cssim_setting_allows(setting, number)) {
        g_autofree char *minimum = settings_format(setting, setting->minimum);
        g_autofree char *maximum = settings_format(setting, setting->maximum);
        return fail(error, "%s cannot be '%s'; give %s from %s to %s", name, value,
                    setting->power_of_two ? "a power of two" : "a value", minimum, maximum);
    }
    for (guint node = 0; node < description->nodes->len; node++) {
        if (pattern_matches(pattern, description_node(description, node)->name) &&
            has_knob(knobs, description, node, knob)) {
            knobs->values[node][knob] = number;
            was_set = true;
        }
    }
    return was_set || fail(error, "%s belongs to %s, and '%s' matches none", setting->name,
                           owners_of(knob), pattern);
}

const struct cssim_setting *knobs_describe(const struct description *description, const char *name)
{
    g_autofree char *pattern = g_strndup(name, strcspn(name, "."));

    if (strcmp(name, KNOB_AUX_SIZE) == 0) {
        return &aux_size;
    }
    if (find_knob(name) >= 0) {
        return &table[find_knob(name)];
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        int index = settings_find(node, property_of(name), NULL);
        if (index >= 0 && pattern_matches(pattern, node->name)) {
            return &cssim_kind_describe(node->kind)->settings[index];
        }
    }
    return NULL;
}

bool knobs_is_memory_size(const char *name)
{
    return strcmp(name, KNOB_AUX_SIZE) == 0 || g_str_has_suffix(name, "buffer-size");
}
