#include "tree/settings.h"

#include "support/pattern.h"

#include <inttypes.h>
#include <string.h>

static const char multiples[] = "KMG";

static bool parse_switch(const char *text, uint64_t *value)
{
    static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* What a suffix multiplies by; 0 if it does not go with the unit. */
static uint64_t suffix_factor(enum cssim_unit unit, const char *suffix)
{
    const char *multiple = *suffix ? strchr(multiples, g_ascii_toupper(*suffix)) : NULL;
    uint64_t factor = unit == CSSIM_UNIT_THOUSANDTHS ? 1000 : 1;

    if (multiple && (unit == CSSIM_UNIT_BYTES || unit == CSSIM_UNIT_HERTZ)) {
        for (const char *step = multiples; step <= multiple; step++) {
            factor *= unit == CSSIM_UNIT_BYTES ? 1024 : 1000;
        }
        suffix += unit == CSSIM_UNIT_BYTES && g_ascii_tolower(suffix[1]) == 'i' ? 2 : 1;
    }
    bool is_known = !*suffix || (unit == CSSIM_UNIT_BYTES && !g_ascii_strcasecmp(suffix, "B")) ||
                    (unit == CSSIM_UNIT_HERTZ && !g_ascii_strcasecmp(suffix, "Hz"));
    return is_known ? factor : 0;
}

bool settings_parse(enum cssim_unit unit, const char *text, uint64_t *value)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:0[xX]([[:xdigit:]]{1,15})|(\\d{1,15})(?:\\.(\\d{1,9}))?) *([[:alpha:]]*)$", trimmed,
        G_REGEX_RAW, 0);

    if (unit == CSSIM_UNIT_SWITCH) {
        return parse_switch(trimmed, value);
    }
    if (g_strv_length(parts) < 5) {
        return false;
    }
    uint64_t factor = suffix_factor(unit, parts[4]);
    uint64_t whole =
        *parts[1] ? g_ascii_strtoull(parts[1], NULL, 16) : g_ascii_strtoull(parts[2], NULL, 10);
    uint64_t fraction = g_ascii_strtoull(parts[3], NULL, 10) * factor;
    for (const char *digit = parts[3]; *digit; digit++) {
        if (fraction % 10 != 0) {
            return false;
        }
        fraction /= 10;
    }
    return factor != 0 && g_uint64_checked_mul(value, whole, factor) &&
           g_uint64_checked_add(value, *value, fraction);
}

char *settings_format(const struct cssim_setting *setting, uint64_t value)
{
    enum cssim_unit unit = setting->unit;
    uint64_t step = unit == CSSIM_UNIT_BYTES ? 1024 : 1000;
    char multiple[2] = "";

    if (unit == CSSIM_UNIT_CHOICE) {
        return g_strdup(setting->choices[value]);
    }
    if (unit == CSSIM_UNIT_SWITCH) {
        return g_strdup(value ? "on" : "off");
    }
    if (unit == CSSIM_UNIT_THOUSANDTHS) {
        return g_strdup_printf("%g", (double)value / 1000);
    }
    for (const char *next = multiples;
         unit != CSSIM_UNIT_NUMBER && *next && value > 0 && value % step == 0; next++) {
        multiple[0] = *next;
        value /= step;
    }
    return g_strdup_printf("%" PRIu64 "%s%s", value, multiple,
                           unit == CSSIM_UNIT_HERTZ ? "Hz" : "");
}

int settings_find(const struct cssim_node_config *node, const char *property, GError **error)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);
    bool has_vendor = g_str_has_prefix(property, "cssim,") || g_str_has_prefix(property, "arm,");
    int index = cssim_setting_find(node->kind, has_vendor ? strchr(property, ',') + 1 : property);

    if (index < 0) {
        g_autoptr(GString) names = g_string_new(info->setting_count ? "" : "none");
        for (size_t i = 0; i < info->setting_count; i++) {
            g_string_append_printf(names, "%s%s", i ? ", " : "", info->settings[i].name);
        }
        (void)fail(error, "%s has no property '%s'; it has %s", node->name, property, names->str);
    }
    return index;
}

static bool set_choice(struct cssim_node_config *node, int index, const char *text, GError **error)
{
    const struct cssim_setting *setting = &cssim_kind_describe(node->kind)->settings[index];
    g_autofree char *name = g_strstrip(g_strdup(text));
    g_autoptr(GString) names = g_string_new(NULL);

    for (uint64_t value = 0; value <= setting->maximum; value++) {
        if (g_ascii_strcasecmp(name, setting->choices[value]) == 0) {
            node->settings[index] = value;
            return true;
        }
        g_string_append_printf(names, "%s%s", value ? ", " : "", setting->choices[value]);
    }
    return fail(error, "%s.%s cannot be '%s'; give one of %s", node->name, setting->name, text,
                names->str);
}

bool settings_set_text(struct cssim_node_config *node, int index, const char *text, GError **error)
{
    const struct cssim_setting *setting = &cssim_kind_describe(node->kind)->settings[index];
    uint64_t value;

    if (setting->unit == CSSIM_UNIT_CHOICE) {
        return set_choice(node, index, text, error);
    }
    if (settings_parse(setting->unit, text, &value) && cssim_setting_allows(setting, value)) {
        node->settings[index] = value;
        return true;
    }
    if (setting->unit == CSSIM_UNIT_SWITCH) {
        return fail(error, "%s.%s cannot be '%s'; give on or off", node->name, setting->name, text);
    }
    g_autofree char *minimum = settings_format(setting, setting->minimum);
    g_autofree char *maximum = settings_format(setting, setting->maximum);
    return fail(error, "%s.%s cannot be '%s'; give %s from %s to %s", node->name, setting->name,
                text, setting->power_of_two ? "a power of two" : "a value", minimum, maximum);
}

bool settings_apply(struct description *description, const char *assignment, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*([^.=\\s]+)\\.([^=\\s]+)\\s*=(.*)$", assignment, G_REGEX_RAW, 0);
    int first_match = -1;
    bool was_set = false;

    if (g_strv_length(parts) < 4) {
        return fail(error, "write it as NODE.PROPERTY=VALUE, such as tmc_etf0.ram-size=4K");
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        struct cssim_node_config *node = description_node(description, i);
        if (!pattern_matches(parts[1], node->name)) {
            continue;
        }
        first_match = first_match < 0 ? (int)i : first_match;
        int index = settings_find(node, parts[2], NULL);
        if (index >= 0 && !settings_set_text(node, index, parts[3], error)) {
            return false;
        }
        was_set |= index >= 0;
    }
    if (first_match < 0) {
        g_autofree char *names = description_names(description, NULL);
        return fail(error, "no node matches '%s'; the nodes are %s", parts[1], names);
    }
    return was_set ||
           settings_find(description_node(description, (size_t)first_match), parts[2], error) >= 0;
}

bool settings_apply_all(struct description *description, char *const *assignments, GError **error)
{
    for (; assignments && *assignments; assignments++) {
        if (!settings_apply(description, *assignments, error)) {
            g_prefix_error(error, "--set %s: ", *assignments);
            return false;
        }
    }
    return true;
}
