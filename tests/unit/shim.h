/* The C side of the unit tests: the library's insides, which C++ cannot include. */
#ifndef CSSIM_TEST_SHIM_H
#define CSSIM_TEST_SHIM_H

#ifdef __cplusplus
extern "C" {
#endif

#include "cssim/elements.h"
#include "cssim/platform.h"
#include "cssim/power.h"
#include "driver/driver.h"
#include "etm4_random.h"

/* Packs a run of atoms, such as "EEN". Returns the number of packets. */
size_t shim_pack_atoms(const char *atoms, uint8_t *packets);

struct shim_beat {
    uint8_t id;
    uint8_t size;
    uint8_t data[4];
};

/* Formats beats and pads the last frame. Returns the size of the frames. */
size_t shim_format(const struct shim_beat *beats, size_t count, uint8_t *frames);

uint64_t shim_clock_floor(uint64_t from_hertz, uint64_t to_hertz, uint64_t cycle);
uint64_t shim_clock_ceiling(uint64_t from_hertz, uint64_t to_hertz, uint64_t cycle);

struct shim_register {
    const char *name;
    unsigned offset;
    uint32_t reset;
    uint32_t writable;
    bool is_plain; /* it only stores what is written */
    bool needs_idle;
};

/* A row of a kind's register table. False past the last. */
bool shim_register_row(enum cssim_kind kind, size_t index, struct shim_register *row);

#ifdef __cplusplus
}
#endif

#endif
