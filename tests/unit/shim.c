#include "shim.h"

#include <string.h>

#include "core/clock.h"
#include "core/node.h"
#include "sinks/formatter.h"
#include "sources/etm4_atoms.h"

size_t shim_pack_atoms(const char *atoms, uint8_t *packets)
{
    struct atom_tables tables;
    unsigned state = ATOMS_EMPTY;
    uint8_t *out = packets;

    cssim_atom_tables_build(&tables);
    for (; *atoms; atoms++) {
        out += put_atom(out, &tables, &state, *atoms == 'E' ? ATOM_E : ATOM_N);
    }
    return (size_t)(put_atom_ending(out, tables.endings, &state) - packets);
}

size_t shim_format(const struct shim_beat *beats, size_t count, uint8_t *frames)
{
    struct formatter formatter;
    size_t size = 0;

    cssim_formatter_reset(&formatter, false);
    for (size_t i = 0; i < count; i++) {
        size += cssim_formatter_put(&formatter, beats[i].id, beats[i].data, beats[i].size,
                                    frames + size);
    }
    if (!formatter_is_empty(&formatter)) {
        cssim_formatter_pad(&formatter, frames + size);
        size += FRAME_BYTES;
    }
    return size;
}

uint64_t shim_clock_floor(uint64_t from_hertz, uint64_t to_hertz, uint64_t cycle)
{
    return clock_floor(clock_ratio_make(from_hertz, to_hertz), cycle);
}

uint64_t shim_clock_ceiling(uint64_t from_hertz, uint64_t to_hertz, uint64_t cycle)
{
    return clock_ceiling(clock_ratio_make(from_hertz, to_hertz), cycle);
}

bool shim_register_row(enum cssim_kind kind, size_t index, struct shim_register *row)
{
    const struct register_table *table = cssim_node_type(kind)->registers;

    if (index >= table->count) {
        return false;
    }
    const struct register_info *info = &table->rows[index];
    /* The settings decide these. */
    bool depends_on_core = kind == CSSIM_KIND_ETM4 && (strncmp(info->name, "TRCIDR", 6) == 0 ||
                                                       strcmp(info->name, "TRCCONFIGR") == 0 ||
                                                       strcmp(info->name, "TRCQCTLR") == 0);
    *row = (struct shim_register){info->name,
                                  info->offset,
                                  info->reset,
                                  info->writable,
                                  !info->read && !info->written && !depends_on_core,
                                  info->rules & RULE_WHEN_IDLE};
    return true;
}
