/* The models inside QEMU, for Linux or firmware. Its hooks carry no context, so state is static. */
#include "boot/firmware.h"
#include "boot/plan.h"
#include "boot/preparation.h"
#include "formats/fault_stats.h"
#include "formats/stm_stats.h"
#include "machine/stimulus.h"
#include "plugin/lag.h"
#include "plugin/results.h"
#include "tree/guest_tree.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    /* Few blocks make more trace than this, so a TRBE's interrupt comes at most a little late. */
    BYTES_PER_BLOCK = 8,
    FEWEST_ENTRIES = 32,
    /* Bus cycles that a blocked path may stall a CPU for: more than any words take themselves. */
    LONGEST_STALL = 1 << 26,
    ETMCR = 0,
    ETMCR_DATA = 3 << 2,
};

static struct {
    struct machine *machine;
    uint64_t bus_hertz;
    uint64_t cpu_hertz; /* QEMU's nanoseconds are the CPUs' cycles */
    int sources[DESCRIPTION_MOST_CPUS];
    int trbes[DESCRIPTION_MOST_CPUS];
    uint64_t controls[CSSIM_MAX_NODES]; /* what was last written where an ETMv3 has ETMCR */
    struct execution execution;
    struct lag lag;
    struct results results;
    FILE *register_log;
    struct attachment_request attachments;
    gboolean is_firmware;
    gboolean is_debugged;
    gboolean steps;
    GError *error;
} state;

static void require(bool succeeded)
{
    if (!succeeded) {
        (void)fprintf(stderr, "%s\n", state.error->message);
        _exit(EXIT_FAILURE);
    }
}

static uint32_t number_block(struct plugin_code place, const void *code, size_t size)
{
    uint32_t number = execution_number(&state.execution, place, code, size);

    require(number != 0 || fail(&state.error,
                                "more than %d different blocks of code were traced, "
                                "which is cssim's limit",
                                1 << PLUGIN_NUMBER_BITS));
    return number;
}

static enum detail detail_now(unsigned cpu)
{
    size_t source = (size_t)state.sources[cpu];

    if (state.sources[cpu] < 0 || !cssim_platform_is_tracing(state.machine->platform, source)) {
        return DETAIL_NONE;
    }
    if (description_node(state.machine->description, source)->kind != CSSIM_KIND_ETM3) {
        return DETAIL_BLOCKS;
    }
    return state.controls[source] & ETMCR_DATA ? DETAIL_ACCESSES : DETAIL_CONDITIONS;
}

static struct outlook read_outlook(unsigned cpu)
{
    const struct cssim_platform *platform = state.machine->platform;
    uint64_t room =
        state.trbes[cpu] < 0 ? UINT64_MAX : cssim_platform_room(platform, (size_t)state.trbes[cpu]);
    return (struct outlook){detail_now(cpu),
                            state.sources[cpu] >= 0 &&
                                cssim_platform_can_stall(platform, (size_t)state.sources[cpu]),
                            room / BYTES_PER_BLOCK};
}

static enum detail detail(unsigned cpu)
{
    return lag_outlook(&state.lag, cpu).detail;
}

static void ran(unsigned cpu, const uint64_t *entries, size_t count)
{
    execution_add_blocks(&state.execution, cpu, entries, count);
}

static unsigned cut(uint64_t address)
{
    return execution_cut(&state.execution, address);
}

static void take_exception(unsigned cpu, enum plugin_exception exception,
                           const struct plugin_context *context, uint64_t return_address,
                           uint64_t vector)
{
    static const enum cssim_exception numbers[] = {
        [PLUGIN_CALL] = CSSIM_EXCEPTION_CALL,
        [PLUGIN_TRAP] = CSSIM_EXCEPTION_TRAP,
        [PLUGIN_SYSTEM_ERROR] = CSSIM_EXCEPTION_SYSTEM_ERROR,
        [PLUGIN_INSTRUCTION_DEBUG] = CSSIM_EXCEPTION_INSTRUCTION_DEBUG,
        [PLUGIN_DATA_DEBUG] = CSSIM_EXCEPTION_DATA_DEBUG,
        [PLUGIN_ALIGNMENT] = CSSIM_EXCEPTION_ALIGNMENT,
        [PLUGIN_INSTRUCTION_FAULT] = CSSIM_EXCEPTION_INSTRUCTION_FAULT,
        [PLUGIN_DATA_FAULT] = CSSIM_EXCEPTION_DATA_FAULT,
        [PLUGIN_IRQ] = CSSIM_EXCEPTION_IRQ,
        [PLUGIN_FIQ] = CSSIM_EXCEPTION_FIQ,
    };

    execution_add_event(
        &state.execution, cpu,
        &(struct cssim_event){CSSIM_EVENT_EXCEPTION,
                              {.level = context->level, .is_aarch32 = context->is_aarch32},
                              numbers[exception],
                              return_address,
                              vector});
}

static void change_context(unsigned cpu, const struct plugin_context *context)
{
    execution_add_event(
        &state.execution, cpu,
        &(struct cssim_event){CSSIM_EVENT_CONTEXT,
                              {context->context_id, context->context_id_el2, context->level,
                               context->is_host, context->vmid, context->is_aarch32}});
}

static size_t room(unsigned cpu)
{
    size_t limit = CLAMP(lag_outlook(&state.lag, cpu).blocks_to_interrupt, FEWEST_ENTRIES,
                         PLUGIN_MOST_ENTRIES);

    return limit - MIN(limit, state.execution.words->len);
}

static uint64_t scale(uint64_t count, uint64_t multiplier, uint64_t divisor)
{
    return (uint64_t)(__extension__(unsigned __int128) count * multiplier / divisor);
}

/* Runs the words on the CPU's trace unit, up to the beginning of the last. */
static void run_words(struct machine *machine, const struct step *step)
{
    size_t source = (size_t)state.sources[step->cpu];

    machine_feed(machine, source, step->words, step->word_count);
    cssim_platform_run(machine->platform, LONGEST_STALL);
    /* Hardware would hang here, with no driver left running that could open the path. */
    while (cssim_platform_busy(machine->platform, source)) {
        cssim_platform_stop_stalling(machine->platform, source);
        cssim_platform_run(machine->platform, LONGEST_STALL);
    }
    require(!machine->flow || flow_writer_check(machine->flow, &state.error));
}

static void run_step(const struct step *step)
{
    struct machine *machine = state.machine;
    uint64_t cycle = scale((uint64_t)step->now, state.bus_hertz, state.cpu_hertz);

    for (size_t i = 0; i < step->code_count; i++) {
        machine_add_block(machine, &step->codes[i]);
    }
    if (step->word_count > 0) {
        run_words(machine, step);
    }
    cssim_platform_advance(machine->platform,
                           cycle - MIN(cycle, cssim_platform_now(machine->platform)));
    require(results_read_ports(&state.results, machine, &state.error));
}

static int64_t catch_up(unsigned cpu, int64_t now)
{
    if (lag_take_step(&state.lag, &state.execution, cpu, now)) {
        return now;
    }
    return (int64_t)scale(cssim_platform_now(state.machine->platform), state.cpu_hertz,
                          state.bus_hertz);
}

static void require_log(bool was_written)
{
    require(was_written ||
            fail(&state.error, "cannot keep the register log: %s", g_strerror(errno)));
}

static void perform(struct plugin_access *access, struct cssim_register_place place)
{
    struct cssim_platform *platform = state.machine->platform;
    uint32_t word = (uint32_t)access->value;

    /* QEMU treats TSB as a no-op, so every access to a TRBE stands in for one. */
    if ((int)place.node == state.trbes[access->cpu]) {
        cssim_platform_trace_barrier(platform, access->cpu);
    }
    if (access->is_write && state.results.sinks) {
        sinks_note_write(state.results.sinks, state.machine, place, access->value);
    }
    if (access->is_system_register && access->is_write) {
        cssim_platform_system_write(platform, access->cpu, (unsigned)access->address,
                                    access->value);
    } else if (access->is_system_register) {
        cssim_platform_system_read(platform, access->cpu, (unsigned)access->address,
                                   &access->value);
    } else if (access->is_write) {
        cssim_platform_write(platform, access->address, word);
    } else {
        cssim_platform_read(platform, access->address, &word);
        access->value = word;
    }
}

static bool access_register(struct plugin_access *access)
{
    struct cssim_platform *platform = state.machine->platform;
    struct cssim_register_place place;

    lag_settle(&state.lag);
    if (access->is_system_register ? !cssim_platform_system_locate(
                                         platform, access->cpu, (unsigned)access->address, &place)
                                   : !cssim_platform_locate(platform, access->address, &place)) {
        return false;
    }
    uint64_t ignored = cssim_platform_ignored_writes(platform, place.node);
    checker_set_caller(state.machine->checker, access->pc);
    perform(access, place);
    bool was_ignored = cssim_platform_ignored_writes(platform, place.node) != ignored;
    if (access->is_write && !was_ignored && place.offset == ETMCR) {
        state.controls[place.node] = access->value;
    }
    if (state.register_log) {
        const struct logged_access logged = {cssim_platform_now(platform),
                                             access->pc,
                                             access->value,
                                             (uint16_t)place.node,
                                             (uint16_t)place.offset,
                                             (uint16_t)access->cpu,
                                             access->is_write,
                                             was_ignored};
        require_log(fwrite(&logged, sizeof(logged), 1, state.register_log) == 1);
    }
    return true;
}

static void stimulate(const struct plugin_stimulus *stimulus)
{
    struct cssim_register_place place;

    lag_settle(&state.lag);
    if (!cssim_stm_locate(state.machine->platform, stimulus->address, &place)) {
        return;
    }
    const struct cssim_stimulus write = {stimulus->value,     place.offset,
                                         stimulus->size,      stimulus->cpu,
                                         stimulus->is_secure, stimulus->is_aarch32};
    require(machine_stimulate(state.machine, place.node, &write) ||
            fail(&state.error,
                 "CPU %u would hang on a guaranteed write to %s, whose path takes no trace",
                 stimulus->cpu, description_node(state.machine->description, place.node)->name));
}

/* With a run directory, they are part of its summary. */
static void print_warnings(void)
{
    g_autoptr(GPtrArray) warnings =
        stm_stats_warnings(state.machine->description, state.machine->platform);

    g_ptr_array_extend_and_steal(warnings, fault_stats_lines(state.machine->platform));
    for (guint i = 0; !state.results.run && i < warnings->len; i++) {
        (void)dprintf(BOOT_FILE_ERRORS, "cssim: %s\n", (char *)warnings->pdata[i]);
    }
}

static void finish(const struct plugin_totals *totals, struct plugin_ending ending)
{
    lag_settle(&state.lag);
    g_autoptr(json_object) checks = checker_finish(state.machine->checker);

    print_warnings();
    require(json_object_to_fd(BOOT_FILE_CHECKS, checks, JSON_C_TO_STRING_PLAIN) == 0 ||
            fail(&state.error, "cannot keep the driver checker's results"));
    require_log(!state.register_log || fflush(state.register_log) == 0);
    require(!state.results.run ||
            results_finish(&state.results, state.machine, totals, &state.error));
    require(attachments_check(state.machine->attachments, true, &state.error));
    if (state.is_firmware) {
        (void)dprintf(BOOT_FILE_REPORT, "ending=%d %" PRIu64 "\n", ending.cause, ending.value);
    }
}

static void keep_trace(void *machine, size_t node, const uint8_t *data, size_t size)
{
    require(results_add_trace(&state.results, machine, node, data, size, &state.error));
}

static void set_interrupt(void *machine, size_t node, bool level, uint64_t cycle)
{
    const struct description *description = ((struct machine *)machine)->description;

    (void)cycle;
    relay_set_interrupt(state.lag.relay, (unsigned)description_node(description, node)->cpu, level);
}

static struct description *read_plan(void)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(BOOT_FILE_PLAN, false, &state.error);
    g_autoptr(GVariant) description = NULL;
    g_autofree char *run = NULL;
    g_autofree char *draft = NULL;
    gboolean logs_registers;

    require(file != NULL);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autoptr(GVariant) plan =
        g_variant_new_from_bytes(G_VARIANT_TYPE(BOOT_PLAN_TYPE), bytes, true);
    g_variant_get(plan, BOOT_PLAN_FORMAT, &description, &run, &draft, &logs_registers,
                  &state.attachments.vcd, &state.attachments.vcd_cycles,
                  &state.attachments.components, &state.steps, &state.is_firmware,
                  &state.is_debugged, &state.attachments.faults);
    if (!*state.attachments.vcd) {
        g_clear_pointer(&state.attachments.vcd, g_free);
    }
    state.results.run = *run ? run_directory_join(run, draft) : NULL;
    state.results.sinks = *run && state.is_firmware ? g_new0(struct sinks, 1) : NULL;
    state.register_log = logs_registers ? fdopen(BOOT_FILE_REGISTERS, "w") : NULL;
    return description_unpack(description);
}

__attribute__((visibility("default"))) plugin_start cssim_plugin_start;

const struct plugin *cssim_plugin_start(const struct plugin_host *host)
{
    static struct plugin plugin = {
        .number_block = number_block,
        .detail = detail,
        .ran = ran,
        .cut = cut,
        .exception = take_exception,
        .context = change_context,
        .room = room,
        .catch_up = catch_up,
        .access = access_register,
        .stimulate = stimulate,
        .finish = finish,
    };
    const struct description *description = read_plan();

    /* Firmware and a debugger may watch a buffer fill, and a fault may do anything. */
    bool may_lag = !state.is_firmware && !state.is_debugged && !*state.attachments.faults &&
                   !state.attachments.vcd;
    lag_init(&state.lag,
             (struct lag_options){host, run_step, read_outlook,
                                  description_count(description, CSSIM_KIND_CPU), may_lag});
    const struct machine_options options = {
        .run = state.results.run,
        .memory = relay_memory(state.lag.relay),
        .trace_written = state.results.run ? keep_trace : NULL,
        .step_every_cycle = state.steps,
        .checks_driver = true,
        .interrupt = set_interrupt,
        .attachments = &state.attachments,
    };

    state.cpu_hertz = description_setting(description, CSSIM_KIND_CPU, "clock");
    plugin.counter_hertz = description_timestamp_hertz(description);
    state.bus_hertz = description_setting(description, CSSIM_KIND_BUS, "clock");
    require(guest_tree_add(description, host->tree, PLUGIN_TRBE_PPI, &state.error) &&
            (state.machine = machine_new(description, &options, &state.error)));
    execution_init(&state.execution);
    for (size_t cpu = 0; cpu < DESCRIPTION_MOST_CPUS; cpu++) {
        state.sources[cpu] = description_source_of(description, cpu);
        state.trbes[cpu] = description_trbe_of(description, cpu);
    }
    for (size_t i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (cssim_kind_describe(node->kind)->has_registers) {
            host->map_registers(node->base, CSSIM_REGISTER_BYTES);
        }
        if (node->kind == CSSIM_KIND_STM) {
            host->map_stimulus(node->stimulus_base, cssim_stm_stimulus_bytes(node));
        }
        if (node->kind == CSSIM_KIND_TPIU && state.results.run) {
            state.results.ports[state.results.port_count++].node = i;
        }
    }
    plugin.has_trace_registers = description_count(description, CSSIM_KIND_ETE) > 0;
    plugin.has_trace_buffer = description_count(description, CSSIM_KIND_TRBE) > 0;
    plugin.has_coprocessor_registers = preparation_architecture(description) == &architecture_armhf;
    plugin.ends_when_stuck = state.is_firmware && !state.is_debugged;
    plugin.rom_table = firmware_rom_table(description);
    return &plugin;
}
