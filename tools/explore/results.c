#include "explore/results.h"

#include "support/unescape.h"

#include <errno.h>
#include <string.h>

#define POINTS "points"
#define OPTION(name)                                \
    {                                               \
#name, offsetof(struct study_request, name) \
    }

static const struct {
    const char *key;
    size_t offset;
} options[] = {
    OPTION(platform), OPTION(cpus),    OPTION(event), OPTION(buffer_size), OPTION(sources),
    OPTION(duration), OPTION(markers), OPTION(find),  OPTION(history),
};

/* Names of files need not be UTF-8. */
static json_object *escaped(const char *text, bool may_be_file)
{
    bool is_file = may_be_file && g_file_test(text, G_FILE_TEST_EXISTS);
    g_autofree char *whole = is_file ? g_canonicalize_filename(text, NULL) : g_strdup(text);
    g_autofree char *plain = g_strescape(whole, NULL);

    return json_object_new_string(plain);
}

/* Of all that the results depend on, beyond the options. */
static char *digest_inputs(const struct study *study)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    GBytes *tree = study->description->tree;

    g_checksum_update(checksum, g_bytes_get_data(tree, NULL), (gssize)g_bytes_get_size(tree));
    for (guint i = 0; i < study->workloads->len; i++) {
        const struct workload *workload = study->workloads->pdata[i];
        g_checksum_update(checksum, (const guchar *)json_object_to_json_string(workload->stats),
                          -1);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static json_object *describe_plan(const struct study *study)
{
    const struct study_request *request = &study->request;
    json_object *plan = json_object_new_object();
    g_autofree char *digest = digest_inputs(study);

    stats_set_number(plan, "format_version", 1);
    stats_set_text(plan, "cssim", CSSIM_VERSION);
    stats_set_text(plan, "inputs", digest);
    json_object *runs = json_put_list(plan, "runs");
    for (char **run = request->runs; run && *run; run++) {
        json_append(runs, escaped(*run, true));
    }
    json_object *settings = json_put_list(plan, "settings");
    for (char **setting = request->settings; setting && *setting; setting++) {
        json_append(settings, escaped(*setting, false));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *text = G_STRUCT_MEMBER(char *, request, options[i].offset);
        if (text) {
            json_put(plan, options[i].key,
                     escaped(text, text == request->platform && strchr(text, '.')));
        }
    }
    return plan;
}

static json_object *read_json(const char *folder, const char *name)
{
    g_autoptr(GBytes) bytes = run_directory_read(folder, name, NULL);
    g_autofree char *text =
        bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;

    return text ? json_tokener_parse(text) : NULL;
}

/* The file appears whole or not at all. */
static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

/* Another shard may be writing the plan, under a longer name. */
static bool holds_only_a_plan(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, RESULTS_PLAN ".")) {
            return false;
        }
    }
    return true;
}

bool results_begin(const char *folder, const struct study *study, GError **error)
{
    g_autoptr(json_object) plan = describe_plan(study);
    g_autofree char *points = g_build_filename(folder, POINTS, NULL);

    if (g_mkdir_with_parents(folder, 0777) != 0) {
        return fail(error, "cannot make %s: %s", folder, g_strerror(errno));
    }
    if (holds_only_a_plan(folder) &&
        !write_file(folder, RESULTS_PLAN,
                    json_object_to_json_string_ext(plan, JSON_C_TO_STRING_PRETTY |
                                                             JSON_C_TO_STRING_NOSLASHESCAPE),
                    error)) {
        return false;
    }
    g_autoptr(json_object) earlier = read_json(folder, RESULTS_PLAN);
    if (!json_object_equal(plan, earlier)) {
        return fail(error, "%s holds %s; remove it, or give another -o", folder,
                    earlier ? "a sweep with other options or runs" : "files that are no sweep's");
    }
    if (g_file_test(points, G_FILE_TEST_IS_SYMLINK)) {
        return fail(error, "%s is a link, which could lead out of the sweep; remove it", points);
    }
    return g_mkdir_with_parents(points, 0777) == 0 ||
           fail(error, "cannot make %s: %s", points, g_strerror(errno));
}

json_object *results_get(const char *folder, size_t point)
{
    g_autofree char *name = g_strdup_printf(POINTS "/%zu.json", point);
    g_autoptr(json_object) row = read_json(folder, name);

    return stats_string(row, "programming") ? g_steal_pointer(&row) : NULL;
}

bool results_put(const char *folder, size_t point, json_object *row, GError **error)
{
    g_autofree char *name = g_strdup_printf(POINTS "/%zu.json", point);
    return write_file(folder, name, json_object_to_json_string(row), error);
}

json_object *results_get_all(const char *folder, const struct study *study, size_t *missing)
{
    g_autoptr(json_object) rows = json_object_new_array();

    *missing = 0;
    for (size_t point = 0; point < study->point_count; point++) {
        *missing += !json_append(rows, results_get(folder, point));
    }
    return *missing ? NULL : g_steal_pointer(&rows);
}

/* A spreadsheet would take a cell that starts like a formula for one, even in quotes. */
static void add_cell(GString *csv, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) cell = g_string_new(valid);
    const char *first = valid + strspn(valid, " \t\r\n");

    if (*first && strchr("=+-@", *first)) {
        g_string_prepend_c(cell, '\'');
    }
    if (strpbrk(valid, ",;\"\t\r\n")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(cell, '"'), '"');
    }
    g_string_append_printf(csv, "%s,", cell->str);
}

/* With no row, it adds the names of the columns. */
static void add_line(GString *csv, const struct study *study, json_object *columns,
                     json_object *row, size_t point)
{
    for (guint i = 0; i < study->axes->len; i++) {
        const struct axis *axis = study_axis(study, i);
        add_cell(csv, row ? axis_value(axis, point) : axis->name);
    }
    json_object_object_foreach(columns, name, unused)
    {
        const char *text = row ? json_object_get_string(json_object_object_get(row, name)) : name;
        (void)unused;
        add_cell(csv, text ? text : "");
    }
    csv->str[csv->len - 1] = '\n';
}

bool results_write_csv(const char *folder, const struct study *study, json_object *rows,
                       GError **error)
{
    json_object *columns = json_object_array_get_idx(rows, 0);
    g_autoptr(GString) csv = g_string_new(NULL);

    add_line(csv, study, columns, NULL, 0);
    for (size_t point = 0; point < study->point_count; point++) {
        add_line(csv, study, columns, json_object_array_get_idx(rows, point), point);
    }
    return write_file(folder, RESULTS_CSV, csv->str, error);
}

static void *keep(struct earlier_sweep *sweep, void *memory)
{
    g_ptr_array_add(sweep->texts, memory);
    return memory;
}

static char *read_text(struct earlier_sweep *sweep, json_object *text)
{
    return text ? keep(sweep, unescape(json_object_get_string(text))) : NULL;
}

static char **read_list(struct earlier_sweep *sweep, json_object *plan, const char *key)
{
    char **texts = keep(sweep, g_new0(char *, json_count(plan, key) + 1));

    for (size_t i = 0; i < json_count(plan, key); i++) {
        texts[i] = read_text(sweep, json_at(plan, key, i));
    }
    return texts;
}

struct earlier_sweep *earlier_sweep_open(const char *folder, GError **error)
{
    AUTO(earlier_sweep) sweep = g_new0(struct earlier_sweep, 1);
    g_autoptr(json_object) plan = read_json(folder, RESULTS_PLAN);

    sweep->texts = g_ptr_array_new_with_free_func(g_free);
    if (stats_number(plan, "format_version") != 1) {
        (void)fail(error, "%s: its " RESULTS_PLAN " is damaged, or is from a newer cssim", folder);
        return NULL;
    }
    sweep->request.runs = read_list(sweep, plan, "runs");
    sweep->request.settings = read_list(sweep, plan, "settings");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        G_STRUCT_MEMBER(char *, &sweep->request, options[i].offset) =
            read_text(sweep, json_object_object_get(plan, options[i].key));
    }
    if (!(sweep->study = study_new(&sweep->request, error))) {
        g_prefix_error(error, "%s needs the runs and the platform that it was made from: ", folder);
        return NULL;
    }
    g_autofree char *digest = digest_inputs(sweep->study);
    if (strcmp(digest, json_text(plan, "inputs")) != 0) {
        (void)fail(error, "the runs or the platform of %s have changed; sweep again", folder);
        return NULL;
    }
    return g_steal_pointer(&sweep);
}

void earlier_sweep_free(struct earlier_sweep *sweep)
{
    g_clear_pointer(&sweep->study, study_free);
    g_ptr_array_unref(sweep->texts);
    g_free(sweep);
}
