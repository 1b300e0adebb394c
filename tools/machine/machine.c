#include "machine/machine.h"

enum {
    /* A fault can keep a status bit from ever changing. */
    POLL_LIMIT_WITH_FAULTS = 1 << 20
};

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

static uint64_t read_system_register(void *machine, unsigned cpu, unsigned encoding)
{
    uint64_t value;

    cssim_platform_system_read(((struct machine *)machine)->platform, cpu, encoding, &value);
    return value;
}

static void write_system_register(void *machine, unsigned cpu, unsigned encoding, uint64_t value)
{
    cssim_platform_system_write(((struct machine *)machine)->platform, cpu, encoding, value);
}

static void trace_barrier(void *machine, unsigned cpu)
{
    cssim_platform_trace_barrier(((struct machine *)machine)->platform, cpu);
}

static bool make_platform(struct machine *machine, const struct cssim_platform_config *config,
                          GError **error)
{
    struct cssim_error reason;

    if (machine->host) {
        machine->io = machine->host->io;
        machine->platform = machine->host->take(machine->io.context, config);
        return true;
    }
    return (machine->platform = cssim_platform_create(config, &reason)) ||
           fail(error, "%s: %s", machine->description->name, reason.message);
}

struct machine *machine_new(const struct description *description,
                            const struct machine_options *options, GError **error)
{
    struct machine *machine = g_new0(struct machine, 1);
    struct cssim_platform_config config = description_config(description);

    config.memory = options->memory;
    config.observer = (struct cssim_observer){machine, options->run ? keep_mark : NULL,
                                              options->run ? keep_register_write : NULL,
                                              options->trace_written, options->interrupt};
    config.step_every_cycle = options->step_every_cycle;
    machine->description = description;
    machine->host = options->host;
    machine->io = (struct cssim_fw_io){machine,      read_register,        write_register,
                                       UINT32_MAX,   read_system_register, write_system_register,
                                       trace_barrier};
    if (options->attachments->faults) {
        machine->io.poll_limit = POLL_LIMIT_WITH_FAULTS;
    }
    machine->blocks = g_array_set_size(g_array_new(false, true, sizeof(struct cssim_block)), 1);
    machine->code = code_image_new();
    machine->attachments = attachments_new(options->attachments, description, &config, error);
    if (options->amend) {
        options->amend(options->amend_context, &config);
    }
    if (machine->attachments && make_platform(machine, &config, error) &&
        attachments_start(machine->attachments, machine->platform, error) &&
        (!options->run || (machine->flow = flow_writer_new(options->run, error)))) {
        if (options->checks_driver) {
            machine->checker = checker_new(description, machine->platform, options->memory);
        }
        return machine;
    }
    machine_free(machine);
    return NULL;
}

void machine_free(struct machine *machine)
{
    g_clear_pointer(&machine->flow, flow_writer_free);
    g_clear_pointer(&machine->checker, checker_free);
    cssim_platform_destroy(machine->host ? NULL : machine->platform);
    g_clear_pointer(&machine->attachments, attachments_free);
    g_array_unref(machine->blocks);
    code_image_free(machine->code);
    g_free(machine);
}

uint32_t machine_add_block(struct machine *machine, const struct flow_code *code)
{
    struct cssim_block block = flow_code_describe(code);

    if (block.instructions == 0) {
        return 0;
    }
    g_array_append_val(machine->blocks, block);
    if (machine->flow) {
        flow_writer_code(machine->flow, code);
        if (code_image_add(machine->code, code->address, code->bytes, code->size, false) ==
                CODE_CONFLICTS &&
            machine->changed_blocks++ == 0) {
            machine->first_changed_address = code->address;
        }
    }
    return machine->blocks->len - 1;
}

void machine_feed(struct machine *machine, size_t node, const uint32_t *words, size_t count)
{
    const struct cssim_flow flow = {(const void *)machine->blocks->data, machine->blocks->len,
                                    words, count};

    if (machine->flow) {
        flow_writer_add(machine->flow,
                        (struct flow_record){FLOW_WORDS, (uint16_t)node,
                                             (uint32_t)(count * sizeof(uint32_t)),
                                             cssim_platform_now(machine->platform)},
                        words);
    }
    if (machine->host) {
        machine->host->feed(machine->io.context, node, &flow);
    } else {
        cssim_platform_feed(machine->platform, node, &flow);
    }
}

void machine_run(struct machine *machine, uint64_t cycles)
{
    if (machine->host) {
        machine->host->run(machine->io.context, cycles);
    } else {
        cssim_platform_run(machine->platform, cycles);
    }
}

struct cssim_fw_device machine_device(const struct machine *machine, size_t node)
{
    const struct cssim_node_config *config = description_node(machine->description, node);

    return (struct cssim_fw_device){&machine->io, config->base,
                                    cssim_kind_describe(config->kind)->has_system_registers,
                                    (unsigned)config->cpu};
}

const struct cssim_fw_source_driver *machine_driver(const struct machine *machine, size_t node)
{
    return node_is_armv7(description_node(machine->description, node)) ? &cssim_fw_etm3
                                                                       : &cssim_fw_etm4;
}

struct trace_source machine_describe_source(const struct machine *machine, size_t node)
{
    const struct cssim_node_config *config = description_node(machine->description, node);
    struct trace_source source = {.cpu = (unsigned)config->cpu, .kind = config->kind};

    g_strlcpy(source.name, config->name, sizeof(source.name));
    machine_driver(machine, node)->read_ids(machine_device(machine, node), &source.ids);
    return source;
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
