/* A platform with its memory, whose every input is also written to the flow. */
#ifndef CSSIM_MACHINE_H
#define CSSIM_MACHINE_H

#include "driver/driver.h"
#include "formats/flow_file.h"
#include "tree/description.h"

#define MACHINE_MEMORY_BASE UINT64_C(0x80000000)

struct machine {
    const struct description *description;
    struct cssim_platform *platform;
    struct flow_writer *flow;
    struct cssim_fw_io io;
    uint8_t *memory;
    size_t memory_size;
};

struct machine *machine_new(const struct description *description, const struct run_directory *run,
                            bool step_every_cycle, GError **error);
void machine_free(struct machine *machine);

/* Gives the machine `size` bytes of memory, from MACHINE_MEMORY_BASE. */
void machine_add_memory(struct machine *machine, size_t size);

struct cssim_fw_device machine_device(const struct machine *machine, size_t node);
void machine_feed(struct machine *machine, size_t node, const struct cssim_flow *flow);

/* Turns what the driver says about a node into an error. */
bool machine_check(const struct machine *machine, size_t node, enum cssim_fw_status status,
                   GError **error);

#endif
