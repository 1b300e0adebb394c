#include "scenario/cpu.h"

#include <inttypes.h>

enum {
    FIRST_ADDRESS = 0x10000,
    CODE_BYTES_A_CPU = 0x1000,
    FIRST_CONTEXT_ID = 1,
};

struct cpus *cpus_new(struct bench *bench)
{
    const size_t count = description_count(bench->description, CSSIM_KIND_CPU);
    struct cpus *cpus = g_malloc0(sizeof(*cpus) + count * sizeof(struct cpu));

    *cpus = (struct cpus){bench, .blocks = walker_blocks_new(), .budget = code_budget_make(0),
                          .count = (unsigned)count};
    for (unsigned i = 0; i < count; i++) {
        int node = description_source_of(bench->description, i);
        struct cpu *cpu = &cpus->all[i];
        cpu->cpus = cpus;
        cpu->calls = g_array_new(false, false, sizeof(struct place));
        cpu->interrupts = g_array_new(false, false, sizeof(struct place));
        cpu->walker = (struct walker){.random = g_rand_new_with_seed(i + 1),
                                      .machine = bench->machine,
                                      .blocks = cpus->blocks,
                                      .budget = &cpus->budget,
                                      .context.context_id = FIRST_CONTEXT_ID};
        if (node >= 0) {
            const struct cssim_node_config *unit =
                description_node(bench->description, (size_t)node);
            cpu->source = bench_source(bench, (size_t)node);
            cpu->is_armv7 = node_is_armv7(unit);
            cpu->walker.words = cpu->source->words;
            cpu->walker.has_details = unit->kind == CSSIM_KIND_ETM3;
        }
        cpu->place =
            (struct place){FIRST_ADDRESS + i * CODE_BYTES_A_CPU, cpu->is_armv7 ? A32 : A64};
    }
    return cpus;
}

void cpus_free(struct cpus *cpus)
{
    for (unsigned i = 0; i < cpus->count; i++) {
        g_array_unref(cpus->all[i].calls);
        g_array_unref(cpus->all[i].interrupts);
        g_rand_free(cpus->all[i].walker.random);
    }
    g_hash_table_unref(cpus->blocks);
    code_budget_clear(&cpus->budget);
    g_free(cpus->program);
    g_free(cpus);
}

static bool is_tracing(const struct cpu *cpu)
{
    return cssim_platform_is_tracing(cpu->walker.machine->platform, cpu->source->node);
}

void cpus_note_stops(struct cpus *cpus)
{
    for (unsigned i = 0; i < cpus->count; i++) {
        cpus->all[i].is_traced = cpus->all[i].is_traced && is_tracing(&cpus->all[i]);
    }
}

unsigned cpus_chosen(const struct cpus *cpus)
{
    return cpus->chosen;
}

bool cpus_chosen_is_aarch32(const struct cpus *cpus)
{
    return cpus->chosen < cpus->count && cpus->all[cpus->chosen].place.set != A64;
}

struct cpu *cpus_present(struct cpus *cpus, struct statement *s)
{
    if (cpus->chosen >= cpus->count || !cpus->all[cpus->chosen].source) {
        statement_fail_at(s, 0, "cpu%u has no trace unit, so it can run nothing", cpus->chosen);
        return NULL;
    }
    return &cpus->all[cpus->chosen];
}

static struct cssim_context context_at(struct cpu *cpu, struct place place)
{
    cpu->walker.context.level = place.level;
    cpu->walker.context.is_aarch32 = place.set != A64;
    return cpu->walker.context;
}

void cpu_tell_context(struct cpu *cpu, struct statement *s)
{
    const struct cssim_event event = {CSSIM_EVENT_CONTEXT, context_at(cpu, cpu->place)};
    GError *failure = NULL;

    statement_check(s, 0, bench_allow_cut(cpu->source, &failure), &failure);
    walker_add_event(&cpu->walker, event);
    bench_note_context_id(cpu->cpus->bench, event.context.context_id);
    cpu->has_told_context = true;
}

/* Before a block or an exception. */
static void begin(struct cpu *cpu, struct statement *s)
{
    GError *failure = NULL;

    if (!cpu->has_told_context) {
        cpu_tell_context(cpu, s);
    }
    statement_check(s, 0, bench_allow_cut(cpu->source, &failure), &failure);
    cpu->is_traced = is_tracing(cpu);
}

static void check_code(const struct cpu *cpu, struct statement *s)
{
    const struct machine *machine = cpu->walker.machine;

    if (!code_budget_holds(&cpu->cpus->budget)) {
        statement_fail_at(s, 0,
                          "this makes over %d MiB of code, which is the limit; branch back to run "
                          "the same code again",
                          CODE_BUDGET_MIB);
    }
    if (machine->changed_blocks) {
        statement_fail_at(s, 0,
                          "other instructions have run at 0x%" PRIx64 " or just after it, and a "
                          "snapshot holds one version of the code; use another address",
                          machine->first_changed_address & ~UINT64_C(1));
    }
}

static void run_code(struct cpu *cpu, struct statement *s, const uint8_t *bytes, uint32_t size)
{
    const uint64_t address = cpu->place.address;

    begin(cpu, s);
    if (cpu->cpus->program && code_holds(cpu->cpus->program, address)) {
        statement_fail_at(s, 0,
                          "the CPU is at 0x%" PRIx64 ", in the random program; leave it with "
                          "'exception' first",
                          address & ~UINT64_C(1));
    } else if (address > (cpu->place.set == A64 ? UINT64_MAX : UINT32_MAX) - size) {
        statement_fail_at(s, 0, "this runs past the last address");
    } else {
        walker_add_block(&cpu->walker,
                         &(struct flow_code){address, bytes, size, cpu->place.set != A64});
        cpu->place.address += size;
        check_code(cpu, s);
    }
}

void cpu_run_plain(struct cpu *cpu, struct statement *s, uint64_t count)
{
    const enum instruction_set set = cpu->place.set;
    const uint64_t most = set == A64 ? CSSIM_BLOCK_MAX_BYTES / CSSIM_A64_INSTRUCTION_BYTES
                                     : CSSIM_AARCH32_BLOCK_INSTRUCTIONS;
    uint8_t bytes[CSSIM_BLOCK_MAX_BYTES];

    for (uint64_t part; count > 0 && !s->failure; count -= part) {
        uint32_t size = 0;
        part = MIN(count, most);
        for (uint64_t i = 0; i < part; i++) {
            size += code_assemble(set, &(struct instruction){.operation = PLAIN}, 0, bytes + size);
        }
        run_code(cpu, s, bytes, size);
    }
}

void cpu_run_one(struct cpu *cpu, struct statement *s, enum operation operation,
                 bool is_conditional, uint64_t target)
{
    const struct place place = cpu->place;
    const struct instruction instruction = {
        .address = place.address, .operation = operation, .is_conditional = is_conditional};
    uint8_t bytes[sizeof(uint32_t)];
    uint32_t size = code_assemble(place.set, &instruction, target, bytes);

    if (size == 0) {
        statement_fail(s,
                       "that is too far for this instruction at 0x%" PRIx64 "; use 'jump', or "
                       "'call' with 'indirect'",
                       place.address & ~UINT64_C(1));
    } else {
        run_code(cpu, s, bytes, size);
    }
}

void cpu_add_event(struct cpu *cpu, struct statement *s, struct cssim_event event)
{
    if (!s->failure) {
        walker_add_event(&cpu->walker, event);
    }
}

void cpu_fail_transactions(struct cpu *cpu, struct statement *s)
{
    if (cpu->walker.transactions > 0) {
        cpu->walker.transactions = 0;
        cpu->place.address = cpu->after_failure;
        cpu_add_event(
            cpu, s,
            (struct cssim_event){CSSIM_EVENT_TRANSACTION_FAILURE, .vector = cpu->after_failure});
    }
}

void cpu_take_exception(struct cpu *cpu, struct statement *s, enum cssim_exception exception,
                        struct place vector)
{
    begin(cpu, s);
    cpu_fail_transactions(cpu, s);
    cpu_add_event(cpu, s,
                  (struct cssim_event){CSSIM_EVENT_EXCEPTION, context_at(cpu, vector), exception,
                                       cpu->place.address, vector.address});
    g_array_append_val(cpu->interrupts, cpu->place);
    cpu->place = vector;
}

void cpus_make_program(struct cpus *cpus, uint32_t seed, bool is_aarch32)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    bool has_armv7 = false;

    for (unsigned i = 0; i < cpus->count; i++) {
        has_armv7 |= cpus->all[i].is_armv7;
    }
    cpus->program = code_new(random, is_aarch32 || has_armv7, has_armv7);
    for (uint32_t i = 0; i < WALKER_IDS; i++) {
        bench_note_context_id(cpus->bench, i * WALKER_ID_STEP);
    }
}

static struct place place_in_program(const struct walker *walker)
{
    const struct region *region = walker->next->region;

    return (struct place){walker->next->address, region->set,
                          region->is_kernel ? walker->kernel_level : 0};
}

/* A CPU that is being traced can only get there by an exception. */
static void enter_program(struct cpu *cpu, struct statement *s)
{
    struct walker *walker = &cpu->walker;

    cpu_fail_transactions(cpu, s);
    walker->code = cpu->cpus->program;
    walker->kernel_level = MAX(cpu->place.level, 1);
    walker->next = code_pick(walker->code, walker->random, cpu->is_traced || cpu->place.level > 0);
    if (cpu->is_traced) {
        cpu_take_exception(cpu, s, CSSIM_EXCEPTION_IRQ, place_in_program(walker));
    } else {
        cpu->place = place_in_program(walker);
        cpu_tell_context(cpu, s);
    }
}

static bool can_walk_on(const struct cpu *cpu)
{
    const struct walker *walker = &cpu->walker;

    return walker->next && cpu->place.address == walker->next->address &&
           cpu->place.level == place_in_program(walker).level &&
           cpu->place.set == walker->next->region->set &&
           (walker->transactions == 0 || code_holds(walker->code, cpu->after_failure));
}

void cpu_run_random(struct cpu *cpu, struct statement *s, uint64_t blocks)
{
    struct walker *walker = &cpu->walker;

    if (!can_walk_on(cpu)) {
        enter_program(cpu, s);
    }
    for (; blocks > 0 && !s->failure; blocks--) {
        begin(cpu, s);
        walker_step(walker);
    }
    cpu->place = place_in_program(walker);
    cpu->after_failure = walker->transactions > 0 ? walker->after_failure->address : 0;
    check_code(cpu, s);
}
