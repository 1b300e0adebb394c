/*
 * Which instructions and accesses a PTM or an ETMv3 should trace, worked out from the writes to its
 * registers. This shares no code with the model, so that each checks the other.
 */
#ifndef CSSIM_ETM3_ORACLE_H
#define CSSIM_ETM3_ORACLE_H

#include "cssim/flow.h"
#include "formats/snapshot.h"
#include "verify/resource_oracle.h"

struct etm3_oracle {
    uint32_t registers[1024];
    bool is_ptm;
    bool knows_modes;
    bool knows_vmid;
    bool is_locked;
    bool has_state; /* that an instruction can change */
    uint64_t triggers;

    /* The instruction that is running, and the access that it is making, if any. */
    struct cssim_context context;
    uint32_t address;
    bool has_failed;
    const struct cssim_access *access;
};

void etm3_oracle_init(struct etm3_oracle *oracle, const struct trace_source *source);
void etm3_oracle_write(struct etm3_oracle *oracle, uint32_t offset, uint32_t value);
bool etm3_oracle_is_on(const struct etm3_oracle *oracle);
/* ETMCR, without the options that the unit lacks. */
uint32_t etm3_oracle_options(const struct etm3_oracle *oracle);
/* Whether an event listens to an external input, which is not in the flow. */
bool etm3_oracle_has_inputs(const struct etm3_oracle *oracle);

/* Whether an instruction would be traced, and the same for one that runs. */
bool etm3_oracle_includes(struct etm3_oracle *oracle, const struct cssim_context *context,
                          uint32_t address);
bool etm3_oracle_run(struct etm3_oracle *oracle, const struct cssim_context *context,
                     uint32_t address, bool has_failed);

/* Addresses from `first` up to `end`. Unless the answer is MAYBE, none needs etm3_oracle_run. */
struct etm3_stretch {
    uint64_t first;
    uint64_t end;
    enum truth is_included;
};

/* The stretch around an address, which holds until the registers or the context change. */
struct etm3_stretch etm3_oracle_stretch(struct etm3_oracle *oracle,
                                        const struct cssim_context *context, uint32_t address);

/* For an access by the instruction that ran last. */
bool etm3_oracle_access(struct etm3_oracle *oracle, const struct cssim_access *access);

#endif
