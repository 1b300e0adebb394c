#include "machine/ram.h"

#include <glib.h>
#include <string.h>

/* Region n starts at n + 1 times this. */
#define REGION_SPACING (UINT64_C(1) << 31)

struct ram {
    size_t count;
    struct {
        uint8_t *bytes;
        size_t size;
    } regions[CSSIM_MAX_NODES];
};

struct ram *ram_new(void)
{
    return g_new0(struct ram, 1);
}

void ram_free(struct ram *ram)
{
    for (size_t i = 0; i < ram->count; i++) {
        g_free(ram->regions[i].bytes);
    }
    g_free(ram);
}

uint64_t ram_add(struct ram *ram, size_t size)
{
    ram->regions[ram->count].bytes = g_malloc0(size);
    ram->regions[ram->count].size = size;
    return ++ram->count * REGION_SPACING;
}

uint8_t *ram_find(const struct ram *ram, uint64_t address, size_t size)
{
    uint64_t index = address / REGION_SPACING - 1;
    uint64_t offset = address % REGION_SPACING;

    return index < ram->count && offset + size <= ram->regions[index].size
               ? ram->regions[index].bytes + offset
               : NULL;
}

static bool read_bytes(void *ram, uint64_t address, void *data, size_t size)
{
    const uint8_t *place = ram_find(ram, address, size);
    return place && memcpy(data, place, size);
}

static bool write_bytes(void *ram, uint64_t address, const void *data, size_t size)
{
    uint8_t *place = ram_find(ram, address, size);
    return place && memcpy(place, data, size);
}

struct cssim_memory ram_interface(struct ram *ram)
{
    return (struct cssim_memory){ram, read_bytes, write_bytes};
}
