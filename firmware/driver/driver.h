/*
 * A freestanding CoreSight driver. It needs no C library and no memory of its own, and reaches the
 * hardware only through struct cssim_fw_io, so it runs the same on the host and in a guest.
 *
 * Enable a path from its sink back to its source, and disable it in the other direction.
 */
#ifndef CSSIM_FW_DRIVER_H
#define CSSIM_FW_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cssim_fw_io {
    void *context;
    uint32_t (*read)(void *context, uint64_t address);
    void (*write)(void *context, uint64_t address, uint32_t value);
    /* How many reads to wait for a status bit. */
    uint32_t poll_limit;
    /* A CPU's MRS, MSR and TSB. Only an ETE and a TRBE need them. */
    uint64_t (*system_read)(void *context, unsigned cpu, unsigned encoding);
    void (*system_write)(void *context, unsigned cpu, unsigned encoding, uint64_t value);
    void (*trace_barrier)(void *context, unsigned cpu);
};

struct cssim_fw_device {
    const struct cssim_fw_io *io;
    uint64_t base;
    bool has_system_registers; /* and so no base */
    unsigned cpu;
};

enum cssim_fw_status {
    CSSIM_FW_OK,
    CSSIM_FW_CLAIMED,     /* someone else holds the device */
    CSSIM_FW_TIMEOUT,     /* a status bit did not change */
    CSSIM_FW_UNSUPPORTED, /* the ID registers say that the device cannot do it */
};

/* Unlocks a device and claims it for self-hosted use. All other calls need this first. */
enum cssim_fw_status cssim_fw_claim(struct cssim_fw_device device);
void cssim_fw_release(struct cssim_fw_device device);

/* Links. */

void cssim_fw_funnel_set(struct cssim_fw_device funnel, uint8_t enabled_inputs, unsigned hold_time,
                         uint32_t priorities);

/* A bit for each output that is to get trace. */
void cssim_fw_replicator_set(struct cssim_fw_device replicator, unsigned open_outputs);

/* Trace units. */

enum {
    CSSIM_FW_MAX_FILTERS = 4
};

enum cssim_fw_filter_type {
    CSSIM_FW_FILTER_RANGE,
    CSSIM_FW_FILTER_START,
    CSSIM_FW_FILTER_STOP,
};

struct cssim_fw_filter {
    enum cssim_fw_filter_type type;
    uint64_t first;
    uint64_t last; /* of a range */
};

struct cssim_fw_trace_options {
    uint8_t trace_id;
    uint8_t excluded_levels; /* a bit for each Non-secure exception level */
    bool context_id;
    bool timestamps;
    uint16_t cycle_threshold; /* 0 for no cycle counts */
    uint8_t sync_period;      /* as a power of two */
    bool stall;
    bool return_stack;
    bool branch_broadcast;
    bool q_elements; /* counts of instructions in place of atoms; not with `branch_broadcast` */
    struct cssim_fw_filter filters[CSSIM_FW_MAX_FILTERS];
    size_t filter_count;
    /* An ETMv3's data trace. With no range, it covers every address. */
    bool data_addresses;
    bool data_values;
    bool has_data_range;
    uint32_t data_first;
    uint32_t data_last;
};

/* What a decoder needs to know about a trace unit. */
struct cssim_fw_source_ids {
    uint32_t config; /* TRCCONFIGR, or ETMCR */
    uint32_t trace_id;
    uint32_t idr[14];
    uint32_t authentication;
    uint32_t architecture;
    uint32_t etmidr;
    uint32_t etmccer;
};

struct cssim_fw_source_driver {
    enum cssim_fw_status (*configure)(struct cssim_fw_device etm,
                                      const struct cssim_fw_trace_options *options);
    /* `started` is the state of the start/stop filter, which disabling returns. */
    enum cssim_fw_status (*enable)(struct cssim_fw_device etm, bool started);
    enum cssim_fw_status (*disable)(struct cssim_fw_device etm, bool *started);
    void (*read_ids)(struct cssim_fw_device etm, struct cssim_fw_source_ids *ids);
};

extern const struct cssim_fw_source_driver cssim_fw_etm4; /* and ETE */
extern const struct cssim_fw_source_driver cssim_fw_etm3; /* and PTM */

/* The TMC. */

enum {
    CSSIM_FW_PAGE_BYTES = 4096
};

enum cssim_fw_tmc_mode {
    CSSIM_FW_TMC_CIRCULAR,
    CSSIM_FW_TMC_SOFTWARE_FIFO,
    CSSIM_FW_TMC_HARDWARE_FIFO,
};

struct cssim_fw_etr_buffer {
    uint64_t address; /* of the buffer, or of its scatter-gather table */
    uint64_t size;
    const uint64_t *pages; /* the address of each; NULL for a flat buffer */
    unsigned max_burst;    /* memory words in a burst, less one */
};

/* The room that the table for a buffer of `size` takes: whole pages, in one piece. */
size_t cssim_fw_table_bytes(uint64_t size);
void cssim_fw_table_fill(const struct cssim_fw_etr_buffer *buffer, uint32_t *table);

/* `buffer` is NULL unless the TMC is an ETR. */
enum cssim_fw_status cssim_fw_tmc_enable(struct cssim_fw_device tmc, enum cssim_fw_tmc_mode mode,
                                         const struct cssim_fw_etr_buffer *buffer);

/* A flush is begun and then polled, so that the caller can empty the buffer in the meantime. */
void cssim_fw_tmc_begin_flush(struct cssim_fw_device tmc, bool then_stop);
bool cssim_fw_tmc_has_flushed(struct cssim_fw_device tmc);
void cssim_fw_tmc_disable(struct cssim_fw_device tmc);

bool cssim_fw_tmc_has_wrapped(struct cssim_fw_device tmc);
bool cssim_fw_tmc_has_memory_error(struct cssim_fw_device tmc);

/* Reads a software FIFO, or a stopped buffer from its oldest word. Returns the words read. */
size_t cssim_fw_tmc_read(struct cssim_fw_device tmc, uint32_t *words, size_t room);

/* How far into its buffer an ETR has written. `size` if it points outside it. */
uint64_t cssim_fw_etr_write_offset(struct cssim_fw_device etr,
                                   const struct cssim_fw_etr_buffer *buffer);

/* The TRBE, as a circular buffer. It needs no claim. */

/* `address` and `size` are whole pages. */
enum cssim_fw_status cssim_fw_trbe_enable(struct cssim_fw_device trbe, uint64_t address,
                                          uint64_t size);

/* Waits until the CPU's trace so far is in memory. */
void cssim_fw_trbe_flush(struct cssim_fw_device trbe);
void cssim_fw_trbe_disable(struct cssim_fw_device trbe);
uint64_t cssim_fw_trbe_write_offset(struct cssim_fw_device trbe);
bool cssim_fw_trbe_has_wrapped(struct cssim_fw_device trbe);
bool cssim_fw_trbe_has_failed(struct cssim_fw_device trbe);

#endif
