#include "tree/index.h"

#include <libfdt.h>

/* A place is stored plus one, so that one that is missing reads as -1. */
static void put_place(GHashTable *table, uint32_t key, int offset)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(key), GINT_TO_POINTER(offset + 1));
}

static int get_place(GHashTable *table, uint32_t key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(table, GUINT_TO_POINTER(key))) - 1;
}

struct tree_index *tree_index_new(const void *tree)
{
    struct tree_index *index = g_new(struct tree_index, 1);
    g_autoptr(GArray) above = g_array_new(false, false, sizeof(int));
    int depth = 0;

    *index = (struct tree_index){tree, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    for (int offset = 0; offset >= 0 && depth >= 0; offset = fdt_next_node(tree, offset, &depth)) {
        uint32_t phandle = fdt_get_phandle(tree, offset);
        if (depth > 0) {
            put_place(index->parents, (uint32_t)offset, g_array_index(above, int, depth - 1));
        }
        if (phandle != 0 && phandle <= FDT_MAX_PHANDLE && get_place(index->phandles, phandle) < 0) {
            put_place(index->phandles, phandle, offset);
        }
        g_array_append_val(g_array_set_size(above, (guint)depth), offset);
    }
    return index;
}

void tree_index_free(struct tree_index *index)
{
    g_hash_table_unref(index->parents);
    g_hash_table_unref(index->phandles);
    g_free(index);
}

int tree_parent(const struct tree_index *index, int offset)
{
    return get_place(index->parents, (uint32_t)offset);
}

int tree_find_phandle(const struct tree_index *index, uint32_t phandle)
{
    return get_place(index->phandles, phandle);
}
