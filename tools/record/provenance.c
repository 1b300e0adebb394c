#include "record/provenance.h"

#include "record/filter_spec.h"
#include "support/unescape.h"

#include <string.h>

static const char *const filter_types[] = {[CSSIM_FW_FILTER_RANGE] = "filter",
                                           [CSSIM_FW_FILTER_START] = "start",
                                           [CSSIM_FW_FILTER_STOP] = "stop"};

static void set_if_given(json_object *object, const char *key, const char *text)
{
    if (text) {
        stats_set_text(object, key, text);
    }
}

static json_object *describe_filters(const GArray *filters)
{
    json_object *list = json_object_new_array();

    for (guint i = 0; i < filters->len; i++) {
        const struct filter_spec *filter = &g_array_index(filters, struct filter_spec, i);
        json_object *element = json_object_new_object();
        g_autofree char *path = g_strescape(filter->path, NULL);
        stats_set_text(element, "type", filter_types[filter->type]);
        stats_set_text(element, "path", path);
        stats_set_number(element, "file_offset", filter->file_offset);
        stats_set_number(element, "size", filter->size);
        json_object_array_add(list, element);
    }
    return list;
}

void provenance_write(json_object *stats, const struct recording *recording,
                      const struct program_outcome *outcome)
{
    const struct trace_request *request = recording->request;
    json_object *options = json_object_new_object();
    json_object *flow = json_object_new_object();
    json_object *program = json_object_new_object();
    json_object *versions = json_object_object_get(stats, "versions");

    stats_set_text(versions, "qemu", outcome->qemu_version);
    stats_set_text(versions, "guest", outcome->build_id ? outcome->build_id : "unknown");
    stats_set_command(stats, outcome->arguments, outcome->exit_status);

    set_if_given(options, "cpus", request->cpus);
    stats_set_list(options, "set", request->settings);
    set_if_given(options, "event", request->event);
    set_if_given(options, "mmap_pages", request->buffer_size);
    stats_set_number(options, "software_fifo", request->software_fifo != 0);
    json_object_object_add(options, "filters", describe_filters(recording->filters));
    json_object_object_add(options, "data_ranges", describe_filters(recording->data_ranges));
    json_object_object_add(stats, "options", options);

    stats_set_number(flow, "aarch32", recording->content.is_aarch32);
    stats_set_number(flow, "conditions", recording->content.detail >= DETAIL_CONDITIONS);
    stats_set_number(flow, "data", recording->content.detail >= DETAIL_ACCESSES);
    json_object_object_add(stats, "flow", flow);

    stats_set_text(program, "path", outcome->path);
    stats_set_number(program, "signal", (uint64_t)outcome->signal);
    stats_set_number(program, "forks", outcome->forks);
    set_if_given(program, "executed", outcome->executed_path);
    json_object_object_add(stats, "program", program);
}

static char **borrow_list(json_object *object, const char *key)
{
    json_object *list = json_object_object_get(object, key);
    char **texts = g_new0(char *, stats_length(list) + 1);

    for (size_t i = 0; i < stats_length(list); i++) {
        texts[i] = (char *)json_object_get_string(json_object_array_get_idx(list, i));
    }
    return texts;
}

static bool read_filters(json_object *list, GArray *filters)
{
    for (size_t i = 0; i < stats_length(list); i++) {
        json_object *element = json_object_array_get_idx(list, i);
        size_t type = 0;
        while (type < G_N_ELEMENTS(filter_types) &&
               g_strcmp0(filter_types[type], stats_string(element, "type")) != 0) {
            type++;
        }
        if (i == CSSIM_FW_MAX_FILTERS || type == G_N_ELEMENTS(filter_types) ||
            !stats_string(element, "path")) {
            return false;
        }
        struct filter_spec filter = {
            (enum cssim_fw_filter_type)type, unescape(stats_string(element, "path")),
            stats_number(element, "file_offset"), stats_number(element, "size")};
        g_array_append_val(filters, filter);
    }
    return true;
}

static struct flow_content read_content(json_object *flow)
{
    struct flow_content content = {stats_number(flow, "aarch32") != 0, DETAIL_BLOCKS};

    if (stats_number(flow, "conditions")) {
        content.detail = stats_number(flow, "data") ? DETAIL_ACCESSES : DETAIL_CONDITIONS;
    }
    return content;
}

struct provenance *provenance_read(json_object *stats, GError **error)
{
    AUTO(provenance) provenance = g_new0(struct provenance, 1);
    json_object *options = json_object_object_get(stats, "options");
    json_object *program = json_object_object_get(stats, "program");
    json_object *versions = json_object_object_get(stats, "versions");

    provenance->request = (struct trace_request){
        .platform = (char *)stats_string(stats, "platform"),
        .cpus = (char *)stats_string(options, "cpus"),
        .settings = borrow_list(options, "set"),
        .event = (char *)stats_string(options, "event"),
        .buffer_size = (char *)stats_string(options, "mmap_pages"),
        .software_fifo = stats_number(options, "software_fifo") != 0,
    };
    provenance->outcome = (struct program_outcome){
        .arguments = borrow_list(stats, "command"),
        .path = stats_string(program, "path"),
        .build_id = stats_string(versions, "guest"),
        .qemu_version = stats_string(versions, "qemu"),
        .exit_status = (uint8_t)stats_number(stats, "exit_status"),
        .signal = (uint8_t)stats_number(program, "signal"),
        .forks = (unsigned)stats_number(program, "forks"),
        .executed_path = stats_string(program, "executed"),
    };
    provenance->content = read_content(json_object_object_get(stats, "flow"));
    provenance->filters = filter_spec_parse(NULL, NULL, NULL);
    provenance->data_ranges = filter_spec_parse(NULL, NULL, NULL);
    if (!provenance->request.platform || !provenance->outcome.arguments[0] ||
        !provenance->outcome.path || !provenance->outcome.qemu_version ||
        !read_filters(json_object_object_get(options, "filters"), provenance->filters) ||
        !read_filters(json_object_object_get(options, "data_ranges"), provenance->data_ranges)) {
        (void)fail(error, "its " RUN_STATS " is damaged: it does not say how the run was made");
        return NULL;
    }
    return g_steal_pointer(&provenance);
}

void provenance_free(struct provenance *provenance)
{
    g_free(provenance->request.settings);
    g_free((void *)provenance->outcome.arguments);
    g_array_unref(provenance->filters);
    g_array_unref(provenance->data_ranges);
    g_free(provenance);
}
