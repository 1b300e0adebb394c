#include "explore/functions.h"

#include "support/unescape.h"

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

static uint32_t innermost(const GArray *functions, uint32_t index, uint64_t address)
{
    while (index > 0 && address - function_at(functions, index)->address >=
                            function_at(functions, index)->size) {
        index = function_at(functions, index)->outer;
    }
    return index;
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
            g_autofree char *name = unescape(rest + 1);
            function.name = g_utf8_make_valid(name, -1);
            g_array_append_val(functions, function);
        }
    }
    g_array_sort(functions, compare);
    g_array_prepend_vals(functions, &(struct function){0, 0, g_strdup("(no symbol)")}, 1);
    for (uint32_t i = 1; i < functions->len; i++) {
        struct function *function = &g_array_index(functions, struct function, i);
        function->outer = innermost(functions, i - 1, function->address);
    }
    return functions;
}

uint32_t functions_find(const GArray *functions, uint64_t address)
{
    uint32_t low = 0;

    for (uint32_t high = functions->len; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(function_at(functions, middle)->address <= address ? &low : &high) = middle;
    }
    return innermost(functions, low, address);
}
