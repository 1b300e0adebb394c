#include "explore/study.h"

#include "tree/settings.h"

#include <string.h>

static bool parse_time(const char *option, const char *text, double *seconds, GError **error)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    char *unit;

    if (!text) {
        return true;
    }
    *seconds = g_ascii_strtod(text, &unit);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (strcmp(unit + strspn(unit, " "), units[i]) == 0 && *seconds > 0 && *seconds <= 3600) {
            return true;
        }
        *seconds /= 1000;
    }
    return fail(error, "%s %s: give a time of up to an hour, such as 2s, 1.5ms or 100us", option,
                text);
}

static bool open_workloads(struct study *study, GError **error)
{
    for (char **path = study->request.runs; path && *path; path++) {
        struct workload *workload = NULL;
        for (guint i = 0; i < study->workloads->len; i++) {
            struct workload *earlier = study->workloads->pdata[i];
            workload = strcmp(earlier->path, *path) == 0 ? earlier : workload;
        }
        if (!workload) {
            if (!(workload = workload_open(*path, error))) {
                return false;
            }
            g_ptr_array_add(study->workloads, workload);
        }
        if (workload->units->len == 0 && !study->request.is_as_recorded) {
            return fail(error, "%s: nothing ran while a trace unit was on", *path);
        }
        for (guint i = 0; i < (workload->provenance ? 1 : workload->units->len); i++) {
            struct lane lane = {
                workload, workload->provenance ? ANY_UNIT : g_array_index(workload->units, int, i)};
            g_array_append_val(study->lanes, lane);
        }
    }
    return true;
}

static bool place_sources(struct study *study, GError **error)
{
    const struct study_request *request = &study->request;
    uint64_t count = 0;

    if (request->sources && (!settings_parse(CSSIM_UNIT_NUMBER, request->sources, &count) ||
                             count > DESCRIPTION_MOST_CPUS)) {
        return fail(error, "--sources %s: give a number from 0 to %d", request->sources,
                    DESCRIPTION_MOST_CPUS);
    }
    study->sources = (struct source_places){study->lanes->len, count};
    if (study->workloads->len == 0 && (count == 0 || !request->duration)) {
        return fail(error, "give a run of record or boot, or --sources and --duration");
    }
    if (study->lanes->len > 0 && request->duration) {
        return fail(error, "synthetic sources last as long as the runs; leave out --duration");
    }
    return true;
}

static bool describe(struct study *study, GError **error)
{
    const struct study_request *request = &study->request;
    size_t needed = study->lanes->len + study->sources.count;

    study->description = study->workloads->len
                             ? workload_description(study->workloads->pdata[0], request->platform,
                                                    request->cpus, error)
                             : description_load(request->platform ? request->platform : "etm4",
                                                request->cpus, NULL, error);
    if (!study->description) {
        return false;
    }
    size_t cpus = description_count(study->description, CSSIM_KIND_CPU);
    if (needed > cpus) {
        return fail(error, "the runs and sources need %zu CPUs, and %s has %zu; add --cpus %zu",
                    needed, study->description->name, cpus, needed);
    }
    for (size_t i = 0; i < study->sources.count; i++) {
        int node = description_source_of(study->description, study->sources.first_cpu + i);
        if (node >= 0) {
            g_snprintf(description_node(study->description, (size_t)node)->name, CSSIM_NAME_BYTES,
                       "source%zu", i);
        }
    }
    return true;
}

/* With no step, each value is twice the last. */
static void add_range(GPtrArray *values, const struct cssim_setting *setting, uint64_t low,
                      uint64_t high, uint64_t step)
{
    for (uint64_t value = low; value <= high && values->len <= STUDY_MOST_POINTS;
         value += step ? step : MAX(value, 1)) {
        g_ptr_array_add(values, settings_format(setting, value));
    }
}

static bool add_values(GPtrArray *values, const struct cssim_setting *setting, const char *text,
                       GError **error)
{
    static const struct cssim_setting any_number = {.maximum = UINT32_MAX};
    g_auto(GStrv) parts = g_regex_split_simple("\\.\\.|:", text, G_REGEX_RAW, 0);
    uint64_t numbers[3] = {0};

    if (!strstr(text, "..")) {
        g_ptr_array_add(values, g_strstrip(g_strdup(text)));
        return true;
    }
    setting = setting ? setting : &any_number;
    bool is_sound = g_strv_length(parts) <= 3 && setting->unit != CSSIM_UNIT_CHOICE;
    for (size_t i = 0; is_sound && parts[i]; i++) {
        is_sound = settings_parse(setting->unit, parts[i], &numbers[i]) && (i < 2 || numbers[i]);
    }
    if (!is_sound || numbers[0] > numbers[1] || MAX(numbers[1], numbers[2]) > UINT64_MAX / 2) {
        return fail(error, "write a range as LOW..HIGH, which doubles, or as LOW..HIGH:STEP");
    }
    add_range(values, setting, numbers[0], numbers[1], numbers[2]);
    return true;
}

static int compare_values(const void *left, const void *right, void *setting)
{
    enum cssim_unit unit = ((const struct cssim_setting *)setting)->unit;
    uint64_t a = 0;
    uint64_t b = 0;

    settings_parse(unit, *(char *const *)left, &a);
    settings_parse(unit, *(char *const *)right, &b);
    return (a > b) - (a < b);
}

static bool list_values(const struct study *study, const char *name, const char *list, bool to_find,
                        GPtrArray *values, GError **error)
{
    const struct cssim_setting *setting = knobs_describe(study->description, name);
    g_auto(GStrv) texts = g_strsplit(list ? list : "", ",", -1);

    if (to_find && (!setting || setting->unit >= CSSIM_UNIT_SWITCH)) {
        return fail(error, "give a size, a clock or another number that 'cssim show' lists, such "
                           "as tmc_etr0.buffer-size or 'etm*.fifo-size'");
    }
    for (char **text = texts; *text; text++) {
        if (!add_values(values, setting, *text, error)) {
            return false;
        }
    }
    if (to_find && !list) {
        bool is_short = !setting->power_of_two && setting->maximum - setting->minimum < 32;
        add_range(values, setting, setting->minimum, setting->maximum, is_short);
    }
    if (to_find) {
        g_ptr_array_sort_with_data(values, compare_values, (void *)setting);
    }
    return values->len > 0 ||
           fail(error, "write it as NODE.PROPERTY=VALUE,..., such as 'etm*.fifo-size=64,128'");
}

static bool add_axis(struct study *study, const char *text, bool to_find, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*text ? text : "=", "=", 2);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    const char *name = g_strstrip(parts[0]);

    if (!list_values(study, name, parts[1], to_find, values, error)) {
        g_prefix_error(error, "%s %s: ", to_find ? "--find" : "--set", text);
        return false;
    }
    for (guint i = 0; i < study->axes->len; i++) {
        if (strcmp(study_axis(study, i)->name, name) == 0) {
            return fail(error, "%s is given twice; list all its values in one option", name);
        }
    }
    if ((study->point_count *= values->len) > STUDY_MOST_POINTS) {
        return fail(error, "the grid has more than %d points; give fewer values",
                    STUDY_MOST_POINTS);
    }
    struct axis axis = {g_strdup(name), NULL, values->len};
    g_ptr_array_add(values, NULL);
    axis.values = (char **)g_ptr_array_free(g_steal_pointer(&values), false);
    g_array_append_val(study->axes, axis);
    return true;
}

static bool make_grid(struct study *study, GError **error)
{
    const struct study_request *request = &study->request;
    bool has_pace = request->find && strstr(request->find, ".pace");

    for (char **text = request->settings; text && *text; text++) {
        has_pace |= strstr(*text, ".pace") != NULL;
        if (!add_axis(study, *text, false, error)) {
            return false;
        }
    }
    study->has_own_paces = request->find && !has_pace && study->lanes->len > 0;
    if (study->has_own_paces && !add_axis(study, STUDY_PACE "=0.5,1,2", false, error)) {
        return false;
    }
    if (request->find && !add_axis(study, request->find, true, error)) {
        return false;
    }
    size_t stride = study->point_count;
    for (guint i = 0; i < study->axes->len; i++) {
        struct axis *axis = &g_array_index(study->axes, struct axis, i);
        axis->stride = stride /= axis->count;
    }
    return true;
}

static void clear_axis(void *data)
{
    struct axis *axis = data;

    g_free(axis->name);
    g_strfreev(axis->values);
}

struct study *study_new(const struct study_request *request, GError **error)
{
    AUTO(study) study = g_new0(struct study, 1);

    study->request = *request;
    study->workloads = g_ptr_array_new_with_free_func((GDestroyNotify)workload_free);
    study->lanes = g_array_new(false, false, sizeof(struct lane));
    study->axes = g_array_new(false, false, sizeof(struct axis));
    g_array_set_clear_func(study->axes, clear_axis);
    study->point_count = 1;
    bool is_sound = (!request->history || request->find ||
                     fail(error, "--history is what --find looks for; add --find NODE.PROPERTY")) &&
                    parse_time("--duration", request->duration, &study->duration, error) &&
                    parse_time("--history", request->history, &study->history, error) &&
                    open_workloads(study, error) && place_sources(study, error) &&
                    describe(study, error) && make_grid(study, error);
    return is_sound ? g_steal_pointer(&study) : NULL;
}

void study_free(struct study *study)
{
    g_clear_pointer(&study->description, description_free);
    g_ptr_array_unref(study->workloads);
    g_array_unref(study->lanes);
    g_array_unref(study->axes);
    g_free(study);
}

char *study_name_point(const struct study *study, size_t point, size_t axis_count)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < axis_count; i++) {
        const struct axis *axis = study_axis(study, i);
        if (axis->count > 1) {
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", axis->name,
                                   axis_value(axis, point));
        }
    }
    return g_string_free(text, false);
}
