/* Turns what QEMU says of a CPU's execution into words of the flow. */
#ifndef CSSIM_PLUGIN_EXECUTION_H
#define CSSIM_PLUGIN_EXECUTION_H

#include "plugin/backlog.h"
#include "qemu/system/plugin.h"
#include "tree/description.h"

struct execution {
    GArray *translations; /* struct translation, by the number that QEMU was given */
    GHashTable *numbers;  /* of translations, by their code and offset */
    GHashTable *blocks;   /* the flow's number for each entry */
    GArray *instructions; /* uint16_t, of each block of the flow */
    struct cssim_context contexts[DESCRIPTION_MOST_CPUS];

    /* What one CPU has run since the last step. */
    unsigned cpu;
    GArray *new_codes; /* struct flow_code */
    GArray *words;
    uint64_t last_entry; /* 0 unless the words end with a block, and its events, that may be cut */
    guint last_block_word;
};

void execution_init(struct execution *execution);

/* See struct plugin. 0 once the numbers have run out. */
uint32_t execution_number(struct execution *execution, struct plugin_code place, const void *code,
                          size_t size);
void execution_add_blocks(struct execution *execution, unsigned cpu, const uint64_t *entries,
                          size_t count);
unsigned execution_cut(struct execution *execution, uint64_t address);
void execution_add_event(struct execution *execution, unsigned cpu,
                         const struct cssim_event *event);

/* Ends a step at this time, and adds it. */
void execution_end_step(struct execution *execution, int64_t now, struct backlog *backlog);

#endif
