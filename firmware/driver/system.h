/* The driver for the rest of a trace system: ROM tables, the STM, CTIs, and the other sinks. */
#ifndef CSSIM_FW_SYSTEM_H
#define CSSIM_FW_SYSTEM_H

#include "driver/driver.h"

/* ROM tables. */

enum cssim_fw_class {
    CSSIM_FW_UNKNOWN,
    CSSIM_FW_ROM_TABLE,
    CSSIM_FW_TIMESTAMP_GENERATOR,
    CSSIM_FW_ETM4,
    CSSIM_FW_ETM3, /* or a PTM */
    CSSIM_FW_STM,
    CSSIM_FW_FUNNEL,
    CSSIM_FW_REPLICATOR,
    CSSIM_FW_TMC_ETB,
    CSSIM_FW_TMC_ETF,
    CSSIM_FW_TMC_ETR,
    CSSIM_FW_CATU,
    CSSIM_FW_ETB10,
    CSSIM_FW_TPIU,
    CSSIM_FW_CTI,
};

struct cssim_fw_component {
    uint64_t base;
    uint16_t part;
    enum cssim_fw_class class_of;
};

/*
 * Lists the components of a ROM table and of the tables in it, in their order, up to `room` of
 * them. Returns how many there are.
 */
size_t cssim_fw_discover(struct cssim_fw_device table, struct cssim_fw_component *found,
                         size_t room);

/* The STM. */

struct cssim_fw_stm_options {
    uint8_t trace_id;
    bool timestamps;
    uint32_t timestamp_hertz;
    bool compress;
    uint16_t sync_period; /* in bytes, below 4096; 0 for none */
    uint64_t events;      /* a bit for each hardware event to trace */
};

/* With every channel on. A write to a trigger location also puts a trigger on the trace bus. */
void cssim_fw_stm_enable(struct cssim_fw_device stm, const struct cssim_fw_stm_options *options);

/* Waits until all its trace has left. */
enum cssim_fw_status cssim_fw_stm_disable(struct cssim_fw_device stm);

/* The widest store that makes one packet: 4 or 8 bytes. */
unsigned cssim_fw_stm_data_bytes(struct cssim_fw_device stm);

struct cssim_fw_stm_channel {
    void *context;
    /* One store of 1, 2, 4 or 8 bytes. */
    void (*store)(void *context, uint64_t address, uint64_t value, unsigned size);
    uint64_t stimulus_base;
    unsigned number;
    unsigned data_bytes;
    bool may_drop; /* rather than stall */
};

/* Sends bytes as Linux's basic protocol does: a timestamp on the first packet, and a flag last. */
void cssim_fw_stm_send(const struct cssim_fw_stm_channel *channel, const void *message,
                       size_t size);
void cssim_fw_stm_trigger(const struct cssim_fw_stm_channel *channel);

/* CTIs. `channels` has a bit for each. */

void cssim_fw_cti_map_input(struct cssim_fw_device cti, unsigned trigger, uint32_t channels);
void cssim_fw_cti_map_output(struct cssim_fw_device cti, unsigned trigger, uint32_t channels);
/* `shared_channels` cross the matrix. */
void cssim_fw_cti_enable(struct cssim_fw_device cti, uint32_t shared_channels);
void cssim_fw_cti_disable(struct cssim_fw_device cti);
void cssim_fw_cti_pulse(struct cssim_fw_device cti, uint32_t channels);

/* Makes a running TMC, legacy ETB or TPIU mark a trigger, flush its sources, and then stop. */
void cssim_fw_stop_on_trigger(struct cssim_fw_device sink);
bool cssim_fw_has_stopped(struct cssim_fw_device sink);

/* The CATU. Its ETR gets a flat buffer at CSSIM_FW_CATU_INPUT. */

enum {
    CSSIM_FW_CATU_INPUT = 1 << 20
};

/* The room that the tables for a buffer of `size` take: whole pages, in one piece. */
size_t cssim_fw_catu_table_bytes(uint64_t size);
/* `buffer` has the address of the tables, and the pages. */
void cssim_fw_catu_table_fill(const struct cssim_fw_etr_buffer *buffer, uint64_t *tables);

/* With no buffer it passes addresses through. */
enum cssim_fw_status cssim_fw_catu_enable(struct cssim_fw_device catu,
                                          const struct cssim_fw_etr_buffer *buffer);
void cssim_fw_catu_disable(struct cssim_fw_device catu);

/* The legacy ETB and the TPIU. They are flushed with the TMC's calls. */

/* From an empty buffer. cssim_fw_tmc_disable and cssim_fw_tmc_has_wrapped serve it too. */
void cssim_fw_etb10_enable(struct cssim_fw_device etb);
uint32_t cssim_fw_etb10_words_held(struct cssim_fw_device etb);
/* Of a stopped buffer: goes to its oldest word, and then reads on from there. */
void cssim_fw_etb10_rewind(struct cssim_fw_device etb);
void cssim_fw_etb10_read(struct cssim_fw_device etb, uint32_t *words, size_t count);

/* Starts it on all its pins. It runs from reset, so stop one that is not used. */
void cssim_fw_tpiu_enable(struct cssim_fw_device tpiu);
enum cssim_fw_status cssim_fw_tpiu_stop(struct cssim_fw_device tpiu);

#endif
