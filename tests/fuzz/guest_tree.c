#include "targets.h"

#include "tree/guest_tree.h"

#include <libfdt.h>

enum {
    ROOM_BYTES = 256 << 10,
    TRBE_INTERRUPT = 8,
};

void fuzz_guest_tree(G_GNUC_UNUSED char **arguments, const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    AUTO(description) description = description_load_tree("tree", bytes, NULL, NULL, &error);

    if (!description) {
        return;
    }
    g_autofree void *machine = g_malloc(ROOM_BYTES);
    fdt_create_empty_tree(machine, ROOM_BYTES);
    int cpus = fdt_add_subnode(machine, 0, "cpus");
    for (uint32_t cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        g_autofree char *name = g_strdup_printf("cpu@%u", cpu);
        fdt_setprop_u32(machine, fdt_add_subnode(machine, cpus, name), "phandle", cpu + 1);
    }
    guest_tree_place(description);
    guest_tree_add(description, machine, TRBE_INTERRUPT, &error);
}
