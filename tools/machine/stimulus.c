#include "machine/stimulus.h"

enum {
    STMTCSR = 0xE80
};

bool machine_stimulate(struct machine *machine, size_t node, const struct cssim_stimulus *write)
{
    struct cssim_platform *platform = machine->platform;
    uint64_t cycle = cssim_platform_now(platform);
    uint64_t dropped = machine->flow ? cssim_platform_counter(platform, node, "writes_dropped") : 0;

    if (cssim_stm_write(platform, node, write, 1) == 0) {
        return false;
    }
    if (machine->flow) {
        const struct flow_stimulus kept = {
            write->value,
            write->offset,
            write->size,
            write->cpu,
            (write->is_secure ? FLOW_STIMULUS_SECURE : 0) |
                (write->is_aarch32 ? FLOW_STIMULUS_AARCH32 : 0),
            (uint8_t)(cssim_platform_counter(platform, node, "writes_dropped") - dropped),
        };
        flow_writer_add(machine->flow,
                        (struct flow_record){FLOW_STIMULUS, (uint16_t)node, sizeof(kept), cycle},
                        &kept);
    }
    return true;
}

struct trace_source machine_describe_stm(const struct machine *machine, size_t node)
{
    const struct cssim_node_config *config = description_node(machine->description, node);
    struct trace_source source = {.kind = config->kind};

    g_strlcpy(source.name, config->name, sizeof(source.name));
    source_set_stm_control(&source, machine->io.read(machine->io.context, config->base + STMTCSR));
    return source;
}
