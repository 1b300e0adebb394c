#include "formats/stats.h"

#include "formats/fault_stats.h"
#include "formats/stm_stats.h"

#include <inttypes.h>

static json_object *stats_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

void stats_set_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, stats_text(text));
}

void stats_set_number(json_object *object, const char *key, uint64_t value)
{
    json_object_object_add(object, key, json_object_new_uint64(value));
}

static void add_to(json_object *object, const char *key, uint64_t value)
{
    stats_set_number(object, key, stats_number(object, key) + value);
}

static json_object *add_member(json_object *object, const char *key, json_object *member)
{
    json_object_object_add(object, key, member);
    return member;
}

static json_object *add_element(json_object *stats, const char *key)
{
    json_object *element = json_object_new_object();

    json_object_array_add(json_object_object_get(stats, key), element);
    return element;
}

json_object *stats_add_buffer(json_object *stats, const char *name, bool is_raw, uint64_t bytes)
{
    json_object *buffer = add_element(stats, "buffers");

    stats_set_text(buffer, "name", name);
    stats_set_text(buffer, "format", is_raw ? "raw" : "frames");
    stats_set_number(buffer, "bytes", bytes);
    add_to(stats, "trace_bytes", bytes);
    return buffer;
}

void stats_add_note(json_object *stats, const char *text)
{
    json_object_array_add(json_object_object_get(stats, "notes"), stats_text(text));
}

void stats_set_list(json_object *object, const char *key, char *const *texts)
{
    json_object *list = add_member(object, key, json_object_new_array());

    for (; texts && *texts; texts++) {
        json_object_array_add(list, stats_text(*texts));
    }
}

void stats_set_command(json_object *stats, char *const *arguments, int exit_status)
{
    stats_set_list(stats, "command", arguments);
    stats_set_number(stats, "exit_status", (uint64_t)exit_status);
}

void stats_add_loss(json_object *stats, const char *component, const char *cause, uint64_t bytes)
{
    if (bytes == 0) {
        return;
    }
    json_object *loss = add_element(stats, "losses");
    stats_set_text(loss, "component", component);
    stats_set_text(loss, "cause", cause);
    stats_set_number(loss, "bytes", bytes);
    add_to(stats, "lost_bytes", bytes);
}

static json_object *setting_value(const struct cssim_setting *setting, uint64_t value)
{
    enum cssim_unit unit = setting->unit;

    if (unit == CSSIM_UNIT_CHOICE) {
        return json_object_new_string(setting->choices[value]);
    }
    if (unit == CSSIM_UNIT_THOUSANDTHS) {
        g_autofree char *text =
            g_strdup_printf("%" PRIu64 ".%03u", value / 1000, (unsigned)(value % 1000));
        return json_object_new_double_s((double)value / 1000, text);
    }
    return unit == CSSIM_UNIT_SWITCH ? json_object_new_boolean(value != 0)
                                     : json_object_new_uint64(value);
}

static void add_node(json_object *stats, const struct cssim_node_config *node, size_t index,
                     const struct cssim_platform *platform)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);
    json_object *component = add_member(json_object_object_get(stats, "components"), node->name,
                                        json_object_new_object());

    stats_set_text(component, "kind", info->name);
    stats_set_number(component, "node", index);
    for (size_t i = 0; i < info->counter_count; i++) {
        stats_set_number(component, info->counters[i],
                         cssim_platform_counter(platform, index, info->counters[i]));
    }
    if (info->has_registers || info->has_system_registers) {
        stats_set_number(component, "ignored_writes",
                         cssim_platform_ignored_writes(platform, index));
    }
    for (size_t i = 0; i < info->setting_count; i++) {
        g_autofree char *key = g_strconcat(node->name, ".", info->settings[i].name, NULL);
        add_member(json_object_object_get(stats, "settings"), key,
                   setting_value(&info->settings[i], node->settings[i]));
    }
    add_to(stats, "instructions", stats_number(component, "instructions"));
    add_to(stats, "cycles", stats_number(component, "cycles"));
    add_to(stats, "stall_cycles", stats_number(component, "stall_cycles"));
    stats_add_loss(stats, node->name, "overflow", stats_number(component, "bytes_lost"));
}

json_object *stats_begin(const char *made_by)
{
    json_object *stats = json_object_new_object();

    stats_set_number(stats, "format_version", RUN_FORMAT_VERSION);
    stats_set_text(stats, "made_by", made_by);
    stats_set_text(add_member(stats, "versions", json_object_new_object()), "cssim", CSSIM_VERSION);
    stats_set_number(stats, "trace_bytes", 0);
    add_member(stats, "buffers", json_object_new_array());
    add_member(stats, "notes", json_object_new_array());
    return stats;
}

json_object *stats_new(const char *made_by, const struct description *description,
                       const struct cssim_platform *platform)
{
    static const char *const totals[] = {"instructions", "cycles", "stall_cycles", "lost_bytes"};
    json_object *stats = stats_begin(made_by);

    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        stats_set_number(stats, totals[i], 0);
    }
    stats_set_number(stats, "bus_cycles", cssim_platform_now(platform));
    add_member(stats, "losses", json_object_new_array());
    stats_set_text(stats, "platform", description->name);
    add_member(stats, "components", json_object_new_object());
    add_member(stats, "links", json_object_new_array());
    add_member(stats, "settings", json_object_new_object());
    for (guint i = 0; i < description->nodes->len; i++) {
        add_node(stats, description_node(description, i), i, platform);
    }
    fault_stats_add(stats, platform);
    for (guint i = 0; i < description->links->len; i++) {
        const struct cssim_link_config *config = description_link(description, i);
        struct cssim_link_counters counters = cssim_platform_link_counters(platform, i);
        json_object *link = add_element(stats, "links");
        stats_set_text(link, "from", description_node(description, config->from)->name);
        stats_set_text(link, "to", description_node(description, config->to)->name);
        stats_set_number(link, "transfers", counters.transfers);
        stats_set_number(link, "bytes", counters.bytes);
        stats_set_number(link, "stall_cycles", counters.stall_cycles);
    }
    stm_stats_add(stats, description, platform);
    return stats;
}

bool stats_write(const struct run_directory *run, json_object *stats, GError **error)
{
    g_autofree char *text = g_strconcat(
        json_object_to_json_string_ext(stats, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                  JSON_C_TO_STRING_NOSLASHESCAPE),
        "\n", NULL);
    return run_directory_put(run, RUN_STATS, text, error);
}

static json_object *read_any_version(const char *run_path, GError **error)
{
    g_autoptr(GBytes) bytes = run_directory_read(run_path, RUN_STATS, error);

    if (!bytes) {
        g_prefix_error(error, "it is not a run directory: ");
        return NULL;
    }
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    enum json_tokener_error problem;
    g_autoptr(json_object) stats = json_tokener_parse_verbose(text ? text : "", &problem);
    if (problem == json_tokener_error_depth) {
        (void)fail(error, "its " RUN_STATS " nests more than %d deep", JSON_TOKENER_DEFAULT_DEPTH);
        return NULL;
    }
    if (!stats_number(stats, "format_version") ||
        !stats_string(json_object_object_get(stats, "versions"), "cssim")) {
        (void)fail(error, "its " RUN_STATS " is damaged, or is not one that cssim wrote");
        return NULL;
    }
    return g_steal_pointer(&stats);
}

bool stats_exist(const char *run_path)
{
    g_autoptr(json_object) stats = read_any_version(run_path, NULL);
    return stats != NULL;
}

json_object *stats_read(const char *run_path, GError **error)
{
    g_autoptr(json_object) stats = read_any_version(run_path, error);
    uint64_t version = stats_number(stats, "format_version");

    if (version > RUN_FORMAT_VERSION) {
        (void)fail(error, "it has format version %" PRIu64 "; use a newer cssim", version);
        return NULL;
    }
    return g_steal_pointer(&stats);
}

uint64_t stats_number(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

const char *stats_string(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

size_t stats_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *stats_component(json_object *stats, const char *name)
{
    return json_object_object_get(json_object_object_get(stats, "components"), name);
}

json_object *stats_find(json_object *stats, const char *list, const char *key, const char *text)
{
    json_object *array = json_object_object_get(stats, list);

    for (size_t i = 0; i < stats_length(array); i++) {
        json_object *element = json_object_array_get_idx(array, i);
        if (g_strcmp0(stats_string(element, key), text) == 0) {
            return element;
        }
    }
    return NULL;
}

bool stats_is_boot(json_object *stats)
{
    const char *made_by = stats_string(stats, "made_by");

    return g_strcmp0(made_by, "boot") == 0 || g_strcmp0(made_by, STATS_MADE_BY_FIRMWARE) == 0;
}

bool stats_require_flow(json_object *stats, GError **error)
{
    return g_strcmp0(stats_string(stats, "made_by"), STATS_MADE_FROM_SNAPSHOT) != 0 ||
           fail(error, "it was made from a snapshot, so it has no flow that says what ran");
}
