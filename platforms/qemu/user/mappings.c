/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports the file behind a piece of code, the first time that the code is translated. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "qemu/selfmap.h"

static IntervalTreeRoot reported;

static void report(uint64_t start, uint64_t size, uint64_t file_offset, const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    g_autofree struct channel_mapping *mapping = g_malloc(sizeof(*mapping) + path_bytes);

    mapping->size = size;
    mapping->file_offset = file_offset;
    memcpy(mapping->path, path, path_bytes);
    sender_send((struct channel_message){.type = CHANNEL_MAPPING,
                                         .address = start,
                                         .payload_bytes = sizeof(*mapping) + path_bytes},
                mapping);

    IntervalTreeNode *range = g_new0(IntervalTreeNode, 1);
    range->start = start;
    range->last = start + size - 1;
    interval_tree_insert(range, &reported);
}

void mappings_report(CPUArchState *env, uint64_t address)
{
    if (interval_tree_iter_first(&reported, address, address)) {
        return;
    }
    /* A filter moves at this report. Its place must not depend on how fast events fill the slot. */
    if (IS_AARCH32) {
        thread_report(env, CHANNEL_STOP_NONE, flow_pc(env));
    }
    uint64_t page = address & TARGET_PAGE_MASK;
    if (page == get_task_state(env_cpu(env))->info->vdso) {
        report(page, TARGET_PAGE_SIZE, 0, CHANNEL_VDSO_NAME);
        return;
    }

    uintptr_t host_address = (uintptr_t)g2h_untagged(address);
    IntervalTreeRoot *maps = read_self_maps();
    IntervalTreeNode *range =
        maps ? interval_tree_iter_first(maps, host_address, host_address) : NULL;
    const MapInfo *map = range ? container_of(range, MapInfo, itree) : NULL;
    if (map && map->path && map->path[0] == '/') {
        /* QEMU's write protection of translated pages can split a mapping; the parts still fit. */
        report(h2g_nocheck(range->start), range->last - range->start + 1, map->offset, map->path);
    } else {
        report(page, TARGET_PAGE_SIZE, 0, "");
    }
    free_self_maps(maps);
}

void mappings_forget(uint64_t address, uint64_t size)
{
    IntervalTreeNode *range;
    while ((range = interval_tree_iter_first(&reported, address, address + size - 1))) {
        interval_tree_remove(range, &reported);
        g_free(range);
    }
}
