/*
 * The timing of an AXI manager port, in its own clock. A write burst holds the data channel for
 * its size over the bandwidth, and is answered `latency` cycles later. Reads have their own
 * channel. Memory with a timing of its own adds a `delay`, in picoseconds.
 */
#ifndef CSSIM_MEMORY_PORT_H
#define CSSIM_MEMORY_PORT_H

#include "core/clock.h"
#include "cssim/platform.h"

#define PICOSECONDS UINT64_C(1000000000000)

struct memory_port {
    struct clock_ratio from_bus;
    struct clock_ratio to_bus;
    uint32_t bytes_per_cycle;
    uint64_t latency;
    uint64_t channel_free_at;
    uint64_t hertz;
    /* Other managers hold the channel for the first `traffic_cycles` of each period. */
    uint64_t traffic_cycles;
    uint64_t traffic_period;
};

/* What the last access to memory took. */
static inline uint64_t memory_delay(const struct cssim_memory *memory)
{
    return memory->delay ? memory->delay(memory->context) : 0;
}

/* What a write would take, or NEVER if that cannot be known. */
static inline uint64_t memory_forecast(const struct cssim_memory *memory, uint64_t address,
                                       size_t size)
{
    if (!memory->delay) {
        return 0;
    }
    return memory->forecast ? memory->forecast(memory->context, address, size) : NEVER;
}

static inline uint64_t delay_cycles(uint64_t delay, uint64_t hertz)
{
    return delay ? (uint64_t)(((uint128_t)delay * hertz + PICOSECONDS - 1) / PICOSECONDS) : 0;
}

static inline struct memory_port memory_port_make(uint64_t bus_hertz, uint64_t hertz,
                                                  uint32_t bytes_per_cycle, uint64_t latency)
{
    return (struct memory_port){clock_ratio_make(bus_hertz, hertz),
                                clock_ratio_make(hertz, bus_hertz),
                                bytes_per_cycle,
                                latency,
                                0,
                                hertz};
}

/* Writes a burst that is ready in bus cycle `ready`. Returns the bus cycle of its response. */
static inline uint64_t memory_port_write(struct memory_port *port, uint64_t ready, uint32_t size,
                                         uint64_t delay)
{
    uint64_t start = max_u64(clock_ceiling(port->from_bus, ready), port->channel_free_at);

    if (port->traffic_cycles > 0) {
        start = max_u64(start, start - start % port->traffic_period + port->traffic_cycles);
    }
    port->channel_free_at = start + (size + port->bytes_per_cycle - 1) / port->bytes_per_cycle;
    return clock_ceiling(port->to_bus,
                         port->channel_free_at + port->latency + delay_cycles(delay, port->hertz));
}

/* Makes small reads, each after the last, from bus cycle `ready`. Returns when the last ends. */
static inline uint64_t memory_port_read(const struct memory_port *port, uint64_t ready,
                                        unsigned reads, uint64_t delay)
{
    return clock_ceiling(port->to_bus, clock_ceiling(port->from_bus, ready) +
                                           reads * (port->latency + 1) +
                                           delay_cycles(delay, port->hertz));
}

#endif
