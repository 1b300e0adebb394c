#include "explore/functions.h"

enum {
    /* How far back to look for a function that holds smaller ones. */
    MOST_NESTED = 16
};

static void clear_function(void *function)
{
    g_free(((struct function *)function)->name);
}

static int compare(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;

    if (a->address != b->address) {
        return a->address < b->address ? -1 : 1;
    }
    return (a->size < b->size) - (a->size > b->size);
}

GArray *functions_parse(GBytes *text)
{
    GArray *functions = g_array_new(false, false, sizeof(struct function));
    g_autofree char *copy = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    g_auto(GStrv) lines = g_strsplit(copy ? copy : "", "\n", -1);

    g_array_set_clear_func(functions, clear_function);
    for (char **line = lines; *line; line++) {
        char *rest = *line;
        struct function function = {.address = g_ascii_strtoull(rest, &rest, 16)};
        function.size = g_ascii_strtoull(rest, &rest, 16);
        if (*rest == ' ') {
            g_autofree char *name = g_strcompress(rest + 1);
            function.name = g_utf8_make_valid(name, -1);
            g_array_append_val(functions, function);
        }
    }
    g_array_sort(functions, compare);
    return g_array_prepend_vals(functions, &(struct function){0, 0, g_strdup("(no symbol)")}, 1);
}

uint32_t functions_find(const GArray *functions, uint64_t address)
{
    uint32_t low = 0;

    for (uint32_t high = functions->len; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(function_at(functions, middle)->address <= address ? &low : &high) = middle;
    }
    for (uint32_t i = low; i > 0 && low - i < MOST_NESTED; i--) {
        if (address - function_at(functions, i)->address < function_at(functions, i)->size) {
            return i;
        }
    }
    return 0;
}
