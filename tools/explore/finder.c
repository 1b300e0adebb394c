/* --find tries every value, so it assumes nothing about how loss falls. This reads the results. */
#include "explore/diagnosis.h"
#include "explore/sweep.h"
#include "support/pattern.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <libfdt.h>
#include <string.h>

enum {
    PATH_BYTES = 512,
    MOST_LINES = 24,
};

struct search {
    const struct study *study;
    const struct axis *axis;
    json_object *rows;
    bool counts_overflow;
    bool counts_wrap;
};

static json_object *row_at(const struct search *search, size_t point)
{
    return json_object_array_get_idx(search->rows, point);
}

static bool overflows(const struct search *search, json_object *row)
{
    return search->counts_overflow && stats_number(row, "overflow_bytes") > 0;
}

static bool passes(const struct search *search, size_t point)
{
    json_object *row = row_at(search, point);
    double history = search->study->history * 1e6;

    return !overflows(search, row) &&
           (!search->counts_wrap || !stats_number(row, "wrap_bytes") ||
            (history > 0 && json_get_real(row, "history_us") >= history));
}

static bool is_at_assumed_pace(const struct search *search, size_t point)
{
    const struct study *study = search->study;
    const struct axis *pace = study->axes->len > 1 ? study_axis(study, study->axes->len - 2) : NULL;

    return !study->has_own_paces || !pace || strcmp(axis_value(pace, point), "1") == 0;
}

/* The index of the smallest value that passes with all the other settings, or their count. */
static size_t smallest_for_all(const struct search *search)
{
    size_t count = search->axis->count;
    size_t value = 0;

    for (size_t first = 0; value < count && first < search->study->point_count;) {
        bool fails = is_at_assumed_pace(search, first) && !passes(search, first + value);
        first = fails ? 0 : first + count;
        value += fails;
    }
    return value;
}

static void add_answer(json_object *lines, const struct search *search, size_t first)
{
    const struct study *study = search->study;
    const struct axis *axis = search->axis;
    g_autofree char *others = study_name_point(study, first, study->axes->len - 1);
    g_autoptr(GString) line = g_string_new(others);
    size_t value = 0;

    while (value < axis->count && !passes(search, first + value)) {
        value++;
    }
    g_string_append_printf(line, "%s%s", *others ? ": " : "",
                           value < axis->count ? axis->values[value] : "none");
    json_object *smaller = value > 0 ? row_at(search, first + value - 1) : NULL;
    if (!smaller) {
        g_string_append(line, " (the smallest tried)");
    } else if (study->history > 0 && !overflows(search, smaller)) {
        g_string_append_printf(line, " (%s holds %g us)", axis->values[value - 1],
                               json_get_real(smaller, "history_us"));
    } else {
        bool is_overflow = overflows(search, smaller);
        g_string_append_printf(line, " (%s loses %" PRIu64 " bytes by %s)", axis->values[value - 1],
                               stats_number(smaller, is_overflow ? "overflow_bytes" : "wrap_bytes"),
                               is_overflow ? "overflow" : "wrap");
    }
    for (const char *separator = "; but these larger ones fail:"; value < axis->count; value++) {
        if (!passes(search, first + value)) {
            g_string_append_printf(line, "%s %s", separator, axis->values[value]);
            separator = "";
        }
    }
    lines_add(lines, "  %s", line->str);
}

static void add_perf_line(json_object *lines, uint64_t bytes)
{
    /* perf takes only powers of two. */
    g_autofree char *size = settings_format(&(struct cssim_setting){.unit = CSSIM_UNIT_BYTES},
                                            UINT64_C(1) << g_bit_storage(bytes - 1));
    lines_add(lines, "  perf record -m ,%s", size);
}

static void add_tree_lines(json_object *lines, const struct description *description,
                           const char *name, const char *text)
{
    g_autofree char *pattern = g_strndup(name, strcspn(name, "."));
    const void *tree = g_bytes_get_data(description->tree, NULL);
    char path[PATH_BYTES];

    for (guint i = 0; i < description->nodes->len; i++) {
        struct cssim_node_config node = *description_node(description, i);
        int index = settings_find(&node, name + strlen(pattern) + 1, NULL);
        if (index < 0 || !pattern_matches(pattern, node.name) ||
            fdt_get_path(tree, g_array_index(description->offsets, int, i), path, sizeof(path)) !=
                0) {
            continue;
        }
        const char *property = cssim_kind_describe(node.kind)->settings[index].name;
        if (strcmp(property, "buffer-size") == 0 || strcmp(property, "max-burst-size") == 0) {
            settings_set_text(&node, index, text, NULL);
            lines_add(lines, "  &{%s} { arm,%s = <%#" PRIx64 ">; };", path, property,
                      node.settings[index]);
        } else {
            lines_add(lines, "  &{%s} { cssim,%s = \"%s\"; };", path, property, text);
        }
    }
}

static void add_advice(json_object *lines, const struct search *search, const char *value)
{
    const char *name = search->axis->name;
    uint64_t bytes;

    lines_add(lines, "use %s=%s%s", name, value,
              search->study->has_own_paces ? ", if the CPUs keep the assumed pace" : "");
    if (knobs_is_memory_size(name) && settings_parse(CSSIM_UNIT_BYTES, value, &bytes)) {
        add_perf_line(lines, bytes);
    }
    add_tree_lines(lines, search->study->description, name, value);
}

bool finder_add_verdict(json_object *lines, const struct study *study, json_object *rows)
{
    const struct axis *axis = study_axis(study, study->axes->len - 1);
    struct search search = {study, axis, rows, true, true};
    g_autofree char *aim = study->history > 0
                               ? g_strconcat("holds ", study->request.history, " of history", NULL)
                               : g_strdup("loses nothing");
    bool is_found = smallest_for_all(&search) < axis->count;

    /* The other kind of loss needs another setting, so answer for the kind that this one can cure.
     */
    if (!is_found) {
        search.counts_wrap =
            knobs_is_memory_size(axis->name) ||
            (g_str_has_suffix(axis->name, "ram-size") &&
             strcmp(json_text(row_at(&search, 0), "programming"),
                    json_text(row_at(&search, axis->count - 1), "programming")) != 0);
        search.counts_overflow = !search.counts_wrap;
        lines_add(lines, "no value of %s %s", axis->name, aim);
    }
    size_t value = smallest_for_all(&search);
    if (is_found) {
        lines_add(lines, "the smallest %s that %s:", axis->name, aim);
    } else {
        lines_add(lines, "leaving aside loss by %s, the smallest that does:",
                  search.counts_wrap ? "overflow, which needs a larger FIFO or a faster path"
                                     : "wrap, which needs a larger buffer");
    }
    for (size_t i = 0; i < MIN(study->point_count / axis->count, MOST_LINES); i++) {
        add_answer(lines, &search, i * axis->count);
    }
    if (study->point_count / axis->count > MOST_LINES) {
        lines_add(lines, "  and more in the table");
    }
    if (value < axis->count) {
        add_advice(lines, &search, axis->values[value]);
    }
    return is_found;
}
