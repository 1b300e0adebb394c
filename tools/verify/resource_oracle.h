/*
 * What the events of an ETMv4 should do, worked out from its registers and the flow. The flow says
 * nothing of cycles or of external inputs, so whatever they could change becomes unknown.
 */
#ifndef CSSIM_RESOURCE_ORACLE_H
#define CSSIM_RESOURCE_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

/* In this order, so that "and" is the lesser and "or" the greater. */
enum truth {
    NO,
    MAYBE,
    YES,
};

/* A bit for each comparator that an instruction matches. */
struct matches {
    uint8_t singles;
    uint8_t ranges;
    uint8_t context_ids;
    uint8_t vmids;
};

enum {
    ORACLE_COUNTERS = 2,
    UNKNOWN = -1,
};

struct resource_oracle {
    struct matches held;
    int32_t counts[ORACLE_COUNTERS]; /* or UNKNOWN */
    int32_t state;                   /* or UNKNOWN */
    enum truth has_shot;
};

struct verdict {
    enum truth is_viewed;
    uint8_t events;
    uint8_t possible_events; /* that may or may not have happened */
};

/* `registers` is the unit's memory map, by word. */
void resource_oracle_write(struct resource_oracle *oracle, uint32_t offset, uint32_t value);
struct verdict resource_oracle_run(struct resource_oracle *oracle, const uint32_t *registers,
                                   struct matches matches);

/* Lets any number of cycles and input pulses pass. Returns the events that they could raise. */
uint8_t resource_oracle_wait(struct resource_oracle *oracle, const uint32_t *registers);

/* The ViewInst event between instructions. */
enum truth resource_oracle_views(const struct resource_oracle *oracle, const uint32_t *registers);

#endif
