#include "tree/reading.h"

enum {
    PATH_BYTES = 1024
};

char *tree_path(const void *tree, int offset)
{
    char path[PATH_BYTES];

    return g_strdup(fdt_get_path(tree, offset, path, sizeof(path)) == 0
                        ? path
                        : fdt_get_name(tree, offset, NULL));
}

bool tree_blame(const void *tree, int offset, GError **error)
{
    g_autofree char *path = tree_path(tree, offset);

    g_prefix_error(error, "%s: ", path);
    return false;
}

const char *tree_string(const void *tree, int offset, const char *property)
{
    return fdt_stringlist_get(tree, offset, property, 0, NULL);
}

uint64_t tree_cells(const fdt32_t *cells, int count)
{
    uint64_t value = 0;

    for (int i = 0; i < count; i++) {
        value = value << 32 | fdt32_ld(&cells[i]);
    }
    return value;
}

int tree_follow(const struct tree_index *index, int offset, const char *property)
{
    int size;
    const fdt32_t *phandle = fdt_getprop(index->tree, offset, property, &size);

    return phandle && size == sizeof(*phandle) ? tree_find_phandle(index, fdt32_ld(phandle)) : -1;
}

bool tree_is_disabled(const void *tree, int offset)
{
    const char *status = tree_string(tree, offset, "status");
    return status && !g_str_has_prefix(status, "ok");
}

int tree_device_of(const struct tree_index *index, int endpoint)
{
    return tree_parent(index, tree_parent(index, tree_parent(index, endpoint)));
}

GArray *tree_endpoints(const void *tree, int device, bool is_output)
{
    GArray *endpoints = g_array_new(false, false, sizeof(int));
    int ports =
        device < 0 ? -1 : fdt_subnode_offset(tree, device, is_output ? "out-ports" : "in-ports");
    int port;
    int endpoint;

    if (ports < 0) {
        return endpoints;
    }
    fdt_for_each_subnode(port, tree, ports)
    {
        fdt_for_each_subnode(endpoint, tree, port)
        {
            g_array_append_val(endpoints, endpoint);
        }
    }
    return endpoints;
}

/* From the addresses of a bus's children to those of the bus's parent. */
static uint64_t translate(const void *tree, int bus, int parent, uint64_t address)
{
    int child_cells = fdt_address_cells(tree, bus);
    int parent_cells = fdt_address_cells(tree, parent);
    int size_cells = fdt_size_cells(tree, bus);
    int stride = child_cells + parent_cells + size_cells;
    int size;
    const fdt32_t *range = fdt_getprop(tree, bus, "ranges", &size);

    if (!range || child_cells < 0 || parent_cells < 0 || size_cells < 0) {
        return address;
    }
    for (int left = size / 4; left >= stride; left -= stride, range += stride) {
        uint64_t inside = address - tree_cells(range, child_cells);
        if (inside < tree_cells(range + child_cells + parent_cells, size_cells)) {
            return tree_cells(range + child_cells, parent_cells) + inside;
        }
    }
    return address;
}

bool tree_read_range(const struct tree_index *index, int offset, int entry,
                     struct tree_range *range)
{
    const void *tree = index->tree;
    int bus = tree_parent(index, offset);
    int cells = bus < 0 ? -1 : fdt_address_cells(tree, bus);
    int size_cells = bus < 0 ? 0 : MAX(fdt_size_cells(tree, bus), 0);
    int start = entry * (cells + size_cells);
    int bytes = 0;
    const fdt32_t *reg = fdt_getprop(tree, offset, "reg", &bytes);

    if (!reg || cells < 0 || entry < 0 || bytes / 4 < start + cells) {
        return false;
    }
    range->base = tree_cells(reg + start, cells);
    range->size = tree_cells(reg + start + cells, MIN(size_cells, bytes / 4 - start - cells));
    for (int parent; (parent = tree_parent(index, bus)) >= 0; bus = parent) {
        range->base = translate(tree, bus, parent, range->base);
    }
    return true;
}
