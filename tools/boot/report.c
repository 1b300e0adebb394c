#include "boot/report.h"

#include "formats/symbols.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* The list gives no sizes, and a module's last function has nothing after it. */
    LARGEST_FUNCTION = 64 << 10
};

static int by_address(const void *a, const void *b)
{
    uint64_t first = ((const struct kernel_symbol *)a)->address;
    uint64_t second = ((const struct kernel_symbol *)b)->address;

    return (first > second) - (first < second);
}

static void measure_symbols(GArray *list)
{
    struct kernel_symbol *symbols = (struct kernel_symbol *)list->data;

    g_array_sort(list, by_address);
    for (guint i = 0; i + 1 < list->len; i++) {
        symbols[i].size = MIN(symbols[i].size, symbols[i + 1].address - symbols[i].address);
    }
}

/* ADDRESS TYPE NAME, and then a module's name after a tab. */
static void add_symbol(GArray *list, char *line)
{
    char *rest;
    uint64_t address = g_ascii_strtoull(line, &rest, 16);

    if (strlen(rest) > 3 && strchr("tTwW", rest[1]) && rest[3] != '$') {
        rest[strcspn(rest, "\t")] = '\0';
        g_array_append_vals(list, &(struct kernel_symbol){address, LARGEST_FUNCTION, rest + 3}, 1);
    }
}

static const char *value_of(const char *line, const char *key)
{
    return g_str_has_prefix(line, key) ? line + strlen(key) : NULL;
}

struct report *report_parse(char *text)
{
    struct report *report = g_new(struct report, 1);
    GArray *list = NULL;
    const char *value;

    *report = (struct report){.text = text,
                              .status = -1,
                              .symbol_lists =
                                  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (char *line; (line = strsep(&text, "\n"));) {
        if (strcmp(line, "symbols") == 0) {
            list = g_array_new(false, false, sizeof(struct kernel_symbol));
            g_ptr_array_add(report->symbol_lists, list);
        } else if ((value = value_of(line, "release="))) {
            report->release = value;
        } else if ((value = value_of(line, "error="))) {
            report->error = value;
        } else if ((value = value_of(line, "status="))) {
            report->status = (uint8_t)g_ascii_strtoull(value, NULL, 10);
        } else if ((value = value_of(line, "tainted="))) {
            report->taints = g_ascii_strtoull(value, NULL, 10);
        } else if ((value = value_of(line, "ending="))) {
            char *rest;
            report->ending.cause = (enum plugin_end)g_ascii_strtoull(value, &rest, 10);
            report->ending.value = g_ascii_strtoull(rest, NULL, 10);
        } else if (list) {
            add_symbol(list, line);
        }
    }
    for (guint i = 0; i < report->symbol_lists->len; i++) {
        measure_symbols(report->symbol_lists->pdata[i]);
    }
    return report;
}

void report_free(struct report *report)
{
    g_ptr_array_unref(report->symbol_lists);
    g_free(report->text);
    g_free(report);
}

static int locate_address(const void *key, const void *element)
{
    const struct kernel_symbol *symbol = element;
    uint64_t address = *(const uint64_t *)key;

    return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

void report_name_address(const struct report *report, uint64_t address, GString *text)
{
    const struct kernel_symbol *named = NULL;

    for (guint i = 0; i < report->symbol_lists->len; i++) {
        const GArray *list = report->symbol_lists->pdata[i];
        const struct kernel_symbol *symbol =
            list->len ? bsearch(&address, list->data, list->len, sizeof(*symbol), locate_address)
                      : NULL;
        if (symbol && (!named || strcmp(named->name, symbol->name) != 0)) {
            g_string_append_printf(text, "%s%s+0x%" PRIx64, named ? "|" : "", symbol->name,
                                   address - symbol->address);
            named = symbol;
        }
    }
    if (!named) {
        g_string_append_printf(text, "0x%" PRIx64, address);
    }
}

char *report_list_symbols(const struct report *report)
{
    const GPtrArray *lists = report->symbol_lists;
    const GArray *last = lists->len ? lists->pdata[lists->len - 1] : NULL;
    GString *text = g_string_new(NULL);

    for (guint i = 0; last && i < last->len; i++) {
        const struct kernel_symbol *symbol = &g_array_index(last, struct kernel_symbol, i);
        symbols_append(text, symbol->address, symbol->size, symbol->name);
    }
    return g_string_free(text, false);
}
