/* A platform that a driver can reach, and whose every input is also written to the flow. */
#ifndef CSSIM_MACHINE_H
#define CSSIM_MACHINE_H

#include "checker/checker.h"
#include "driver/driver.h"
#include "formats/flow_file.h"
#include "formats/snapshot.h"
#include "machine/attachments.h"
#include "tree/description.h"

/* A simulator that holds the platform, and that the driver and the flow reach it through. */
struct machine_host {
    struct cssim_fw_io io; /* its context is also that of the functions here */
    struct cssim_platform *(*take)(void *context, const struct cssim_platform_config *config);
    void (*feed)(void *context, size_t node, const struct cssim_flow *flow);
    void (*run)(void *context, uint64_t cycles);
};

struct machine_options {
    const struct run_directory *run; /* NULL to keep no flow */
    struct cssim_memory memory;
    bool step_every_cycle;
    bool checks_driver;
    /* As in struct cssim_observer, with the machine as their context. */
    void (*trace_written)(void *machine, size_t node, const uint8_t *data, size_t size);
    void (*interrupt)(void *machine, size_t node, bool level, uint64_t cycle);
    const struct attachment_request *attachments;
    const struct machine_host *host; /* NULL for none */
    /* If not NULL, has the last word on what the platform is made from. */
    void (*amend)(void *context, struct cssim_platform_config *config);
    void *amend_context;
};

struct machine {
    const struct description *description;
    struct cssim_platform *platform;
    struct flow_writer *flow;
    struct cssim_fw_io io;
    struct attachments *attachments;
    const struct machine_host *host;
    struct checker *checker; /* NULL unless the options ask for it */

    GArray *blocks; /* struct cssim_block, by number */
    struct code_image *code;
    uint64_t changed_blocks;
    uint64_t first_changed_address;
};

struct machine *machine_new(const struct description *description,
                            const struct machine_options *options, GError **error);
void machine_free(struct machine *machine);

/* Returns the block's number, or 0 if the code is no block. Not while a CPU is busy. */
uint32_t machine_add_block(struct machine *machine, const struct flow_code *code);
void machine_feed(struct machine *machine, size_t node, const uint32_t *words, size_t count);
/* See cssim_platform_run. */
void machine_run(struct machine *machine, uint64_t cycles);

struct cssim_fw_device machine_device(const struct machine *machine, size_t node);
const struct cssim_fw_source_driver *machine_driver(const struct machine *machine, size_t node);

/* Reads from a trace unit what a decoder must know about it. */
struct trace_source machine_describe_source(const struct machine *machine, size_t node);

/* Turns what the driver says about a node into an error. */
bool machine_check(const struct machine *machine, size_t node, enum cssim_fw_status status,
                   GError **error);

#endif
