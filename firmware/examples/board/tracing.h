/* The steps that the examples share. Each exits with a message if the hardware does not comply. */
#ifndef EXAMPLES_TRACING_H
#define EXAMPLES_TRACING_H

#include "board/board.h"

/* What the ROM table lists, in its order. */
size_t discover(const struct cssim_fw_component **components);
size_t count_of(enum cssim_fw_class class_of);

/* Claims the `index`th component of a class. */
struct cssim_fw_device claim(enum cssim_fw_class class_of, size_t index);

/*
 * A ROM table does not say how components are linked. So this opens every funnel and replicator,
 * and for `passes_etfs` makes every ETF a FIFO. A sink that is off drops what it is sent.
 */
void open_links(bool passes_etfs);

struct trace_unit {
    const struct cssim_fw_source_driver *driver;
    struct cssim_fw_device device;
};

/* Sets up the first CPU's unit: an ETMv4, a PTM, an ETMv3, or else an ETE. */
struct trace_unit configure_trace_unit(void);
void start_trace(struct trace_unit unit);
void stop_trace(struct trace_unit unit);

/* Flushes a TMC, and waits until it has stopped. */
void stop_tmc(struct cssim_fw_device tmc);

/* Reads a stopped ETF through its data register, turns it off, and says how much it held. */
void empty_etf(struct cssim_fw_device etf);

void print_size(const char *sink, uint64_t bytes);

#endif
