#include "record/machine.h"

#include <string.h>

static uint8_t *find_memory(const struct machine *machine, uint64_t address, size_t size)
{
    uint64_t offset = address - MACHINE_MEMORY_BASE;
    return offset < machine->memory_size && size <= machine->memory_size - offset
               ? machine->memory + offset
               : NULL;
}

static bool read_memory(void *machine, uint64_t address, void *data, size_t size)
{
    const uint8_t *place = find_memory(machine, address, size);
    return place && memcpy(data, place, size);
}

static bool write_memory(void *machine, uint64_t address, const void *data, size_t size)
{
    uint8_t *place = find_memory(machine, address, size);
    return place && memcpy(place, data, size);
}

static void keep_mark(void *machine, size_t node, const struct cssim_mark *mark)
{
    flow_writer_mark(((struct machine *)machine)->flow, node, mark);
}

static void keep_register_write(void *context, size_t node, unsigned offset, uint32_t value)
{
    struct machine *machine = context;
    struct flow_register_write write = {offset, value};

    flow_writer_add(machine->flow,
                    (struct flow_record){FLOW_REGISTER_WRITE, (uint16_t)node, sizeof(write),
                                         cssim_platform_now(machine->platform)},
                    &write);
}

static uint32_t read_register(void *machine, uint64_t address)
{
    uint32_t value;

    cssim_platform_read(((struct machine *)machine)->platform, address, &value);
    return value;
}

static void write_register(void *machine, uint64_t address, uint32_t value)
{
    cssim_platform_write(((struct machine *)machine)->platform, address, value);
}

struct machine *machine_new(const struct description *description, const struct run_directory *run,
                            bool step_every_cycle, GError **error)
{
    struct machine *machine = g_new0(struct machine, 1);
    struct cssim_platform_config config = description_config(description);
    struct cssim_error reason;

    config.memory = (struct cssim_memory){machine, read_memory, write_memory};
    config.observer = (struct cssim_observer){machine, keep_mark, keep_register_write};
    config.step_every_cycle = step_every_cycle;
    machine->description = description;
    machine->io = (struct cssim_fw_io){machine, read_register, write_register, UINT32_MAX};
    machine->platform = cssim_platform_create(&config, &reason);
    if (!machine->platform) {
        (void)fail(error, "%s: %s", description->name, reason.message);
    } else if ((machine->flow = flow_writer_new(run, error))) {
        return machine;
    }
    machine_free(machine);
    return NULL;
}

void machine_free(struct machine *machine)
{
    g_clear_pointer(&machine->flow, flow_writer_free);
    cssim_platform_destroy(machine->platform);
    g_free(machine->memory);
    g_free(machine);
}

void machine_add_memory(struct machine *machine, size_t size)
{
    machine->memory = g_malloc0(size);
    machine->memory_size = size;
}

struct cssim_fw_device machine_device(const struct machine *machine, size_t node)
{
    return (struct cssim_fw_device){&machine->io,
                                    description_node(machine->description, node)->base};
}

void machine_feed(struct machine *machine, size_t node, const struct cssim_flow *flow)
{
    flow_writer_add(machine->flow,
                    (struct flow_record){FLOW_WORDS, (uint16_t)node,
                                         (uint32_t)(flow->word_count * sizeof(uint32_t)),
                                         cssim_platform_now(machine->platform)},
                    flow->words);
    cssim_platform_feed(machine->platform, node, flow);
}

bool machine_check(const struct machine *machine, size_t node, enum cssim_fw_status status,
                   GError **error)
{
    static const char *const problems[] = {
        [CSSIM_FW_CLAIMED] = "is claimed by someone else",
        [CSSIM_FW_TIMEOUT] = "does not respond",
        [CSSIM_FW_UNSUPPORTED] = "lacks a feature that the options need",
    };

    return status == CSSIM_FW_OK ||
           fail(error, "%s %s", description_node(machine->description, node)->name,
                problems[status]);
}
