/* The statements that say what a CPU runs. */
#include "scenario/cpu.h"

#include <inttypes.h>

enum {
    MOST_PLAIN_INSTRUCTIONS = 1 << 20,
    MOST_RANDOM_BLOCKS = 16 << 20,
    HIGHEST_LEVEL = 2,
};

static void choose_cpu(struct scenario *scenario, struct statement *s)
{
    struct cpus *cpus = scenario->cpus;

    cpus->chosen = (unsigned)statement_number(s, "the number", 0, MAX(cpus->count, 1) - 1);
    statement_end(s);
}

static enum instruction_set read_set(struct statement *s, const struct cpu *cpu,
                                     enum instruction_set otherwise)
{
    if (statement_flag(s, "a64")) {
        if (cpu->is_armv7) {
            statement_fail(s, "a PTM or an ETMv3 traces only A32 and T32");
        }
        return A64;
    }
    return statement_flag(s, "a32") ? A32 : statement_flag(s, "t32") ? T32 : otherwise;
}

/* With a sign, it counts from where the CPU is. */
static uint64_t read_address(struct statement *s, const struct cpu *cpu, enum instruction_set set)
{
    const char *text = statement_next(s, "the address")->text;
    const bool has_sign = *text == '+' || *text == '-';
    const uint64_t here = cpu->place.address & ~UINT64_C(1);
    uint64_t address = statement_parse_number(s, text + has_sign, 0, UINT64_MAX);
    unsigned alignment = set == T32 ? 2 : 4;

    if (has_sign) {
        address = *text == '+' ? here + address : here - address;
    }
    if (address % alignment) {
        statement_fail(s, "0x%" PRIx64 " is not a multiple of %u%s", address, alignment,
                       address & 1 && set != A64 ? "; for T32, give the even address and 't32'"
                                                 : "");
    } else if (set != A64 && address > UINT32_MAX) {
        statement_fail(s, "0x%" PRIx64 " is past the last address of AArch32", address);
    }
    return address | (set == T32);
}

/* Without an address, it is the place that `stack` has kept. */
static struct place read_target(struct statement *s, const struct cpu *cpu, GArray *stack,
                                bool changes_level)
{
    const bool is_kept = stack && stack->len > 0;
    struct place target = is_kept ? g_array_index(stack, struct place, stack->len - 1) : cpu->place;

    if (is_kept) {
        g_array_set_size(stack, stack->len - 1);
    }
    target.level = changes_level
                       ? (uint8_t)statement_number_option(s, "el", 0, HIGHEST_LEVEL, target.level)
                       : cpu->place.level;
    const enum instruction_set set = read_set(s, cpu, target.set);
    if (!changes_level && (set == A64) != (cpu->place.set == A64)) {
        statement_fail(s, "only 'exception', 'eret' and 'at' go between AArch64 and AArch32");
    }
    if (!is_kept || set != target.set || statement_has_more(s)) {
        target.address = read_address(s, cpu, set);
    }
    target.set = set;
    return target;
}

static void at(struct cpu *cpu, struct statement *s)
{
    if (cpu->is_traced) {
        statement_fail(s, "the CPU is being traced, so it needs a branch or an exception to move");
    }
    cpu_fail_transactions(cpu, s);
    cpu->place = read_target(s, cpu, NULL, true);
    cpu->has_told_context = false;
    statement_end(s);
}

static void context(struct cpu *cpu, struct statement *s)
{
    struct cssim_context *now = &cpu->walker.context;

    now->context_id = (uint32_t)statement_number_option(s, "id", 0, UINT32_MAX, now->context_id);
    now->context_id_el2 =
        (uint32_t)statement_number_option(s, "id-el2", 0, UINT32_MAX, now->context_id_el2);
    now->vmid = (uint32_t)statement_number_option(s, "vmid", 0, UINT16_MAX, now->vmid);
    now->is_host = statement_switch(s, "host", now->is_host);
    if (statement_end(s)) {
        cpu_tell_context(cpu, s);
    }
}

static void run(struct cpu *cpu, struct statement *s)
{
    uint64_t count = statement_number(s, "the count", 1, MOST_PLAIN_INSTRUCTIONS);

    if (statement_end(s)) {
        cpu_run_plain(cpu, s, count);
    }
}

static void skip(struct cpu *cpu, struct statement *s)
{
    if (statement_end(s) && (cpu->place.set == A32 ||
                             statement_fail(s, "only A32 gives every instruction a condition"))) {
        cpu_run_one(cpu, s, PLAIN, true, 0);
        cpu_add_event(cpu, s, (struct cssim_event){CSSIM_EVENT_FAILED_CONDITION});
    }
}

static void access_memory(struct cpu *cpu, struct statement *s)
{
    struct cssim_access access = {.is_store = word_is(statement_word(s, 0), "store")};

    access.size = (uint8_t)statement_number_option(s, "size", 1, 4, 4);
    if (access.size == 3) {
        statement_fail(s, "the size is 1, 2 or 4");
    }
    access.address = (uint32_t)statement_number(s, "the address", 0, UINT32_MAX);
    access.value =
        (uint32_t)statement_number(s, "the value", 0, UINT32_MAX >> (32 - 8 * access.size));
    if (statement_end(s)) {
        cpu_run_one(cpu, s, MEMORY, false, 0);
    }
    if (cpu->place.set != A64) {
        cpu_add_event(cpu, s, (struct cssim_event){CSSIM_EVENT_ACCESS, .access = access});
    }
}

static void branch(struct cpu *cpu, struct statement *s)
{
    const bool falls_through = statement_flag(s, "not-taken");
    const bool is_conditional = falls_through || statement_flag(s, "taken");
    const uint64_t target = read_address(s, cpu, cpu->place.set);

    if (statement_end(s)) {
        cpu_run_one(cpu, s, BRANCH, is_conditional, target);
    }
    if (is_conditional && target == cpu->place.address) {
        statement_fail(s, "a branch to the next instruction is the same, taken or not");
    }
    cpu->place.address = falls_through ? cpu->place.address : target;
}

static void call(struct cpu *cpu, struct statement *s)
{
    const bool is_indirect = statement_flag(s, "indirect");
    const struct place target = read_target(s, cpu, NULL, false);
    const enum operation direct = target.set == cpu->place.set ? CALL : CALL_OTHER_SET;

    if (statement_end(s)) {
        cpu_run_one(cpu, s, is_indirect ? CALL_REGISTER : direct, false, target.address);
        g_array_append_val(cpu->calls, cpu->place);
        cpu->place = target;
    }
}

/* T32's own jump, a table branch, cannot change the instruction set. */
static void jump(struct cpu *cpu, struct statement *s)
{
    const bool is_return = word_is(statement_word(s, 0), "return");
    const struct place target = read_target(s, cpu, is_return ? cpu->calls : NULL, false);

    if (statement_end(s)) {
        cpu_run_one(cpu, s, is_return || target.set != cpu->place.set ? RETURN : JUMP, false, 0);
        cpu->place = target;
    }
}

static void isb(struct cpu *cpu, struct statement *s)
{
    if (statement_end(s)) {
        cpu_run_one(cpu, s, BARRIER, false, 0);
    }
}

static void tstart(struct cpu *cpu, struct statement *s)
{
    if (statement_end(s) &&
        (cpu->place.set == A64 || statement_fail(s, "only A64 has transactions"))) {
        cpu_run_one(cpu, s, TRANSACTION_START, false, 0);
        cpu_add_event(cpu, s, (struct cssim_event){CSSIM_EVENT_TRANSACTION_START});
        cpu->after_failure = cpu->walker.transactions++ ? cpu->after_failure : cpu->place.address;
    }
}

static void end_transaction(struct cpu *cpu, struct statement *s)
{
    if (!statement_end(s) ||
        (cpu->walker.transactions == 0 && !statement_fail(s, "no transaction is open"))) {
        return;
    }
    if (word_is(statement_word(s, 0), "tfail")) {
        cpu_fail_transactions(cpu, s);
    } else {
        cpu_run_one(cpu, s, TRANSACTION_COMMIT, false, 0);
        cpu_add_event(cpu, s, (struct cssim_event){CSSIM_EVENT_TRANSACTION_COMMIT});
        cpu->walker.transactions--;
    }
}

static bool is_outside_transaction(const struct cpu *cpu, struct statement *s)
{
    return cpu->walker.transactions == 0 ||
           statement_fail_at(s, 0, "a transaction is open; end it with 'tcommit' or 'tfail'");
}

static struct place read_vector(struct statement *s, const struct cpu *cpu, uint8_t level,
                                enum instruction_set set)
{
    if (set != A64 && cpu->place.set == A64) {
        statement_fail(s, "an exception cannot go from AArch64 to AArch32");
    }
    return (struct place){read_address(s, cpu, set), set, level};
}

static void exception(struct cpu *cpu, struct statement *s)
{
    static const char *const names[] = {"irq",
                                        "fiq",
                                        "serror",
                                        "call",
                                        "trap",
                                        "alignment",
                                        "instruction-fault",
                                        "data-fault",
                                        "instruction-debug",
                                        "data-debug",
                                        NULL};
    static const enum cssim_exception types[] = {
        CSSIM_EXCEPTION_IRQ,
        CSSIM_EXCEPTION_FIQ,
        CSSIM_EXCEPTION_SYSTEM_ERROR,
        CSSIM_EXCEPTION_CALL,
        CSSIM_EXCEPTION_TRAP,
        CSSIM_EXCEPTION_ALIGNMENT,
        CSSIM_EXCEPTION_INSTRUCTION_FAULT,
        CSSIM_EXCEPTION_DATA_FAULT,
        CSSIM_EXCEPTION_INSTRUCTION_DEBUG,
        CSSIM_EXCEPTION_DATA_DEBUG,
    };
    const bool is_svc = word_is(statement_word(s, 0), "svc");
    const uint8_t lowest = MAX(cpu->place.level, 1);
    const uint8_t level = (uint8_t)statement_number_option(s, "el", lowest, HIGHEST_LEVEL, lowest);
    const bool stays_aarch32 =
        cpu->is_armv7 || (cpu->place.set != A64 && level == cpu->place.level);
    const enum instruction_set set = read_set(s, cpu, stays_aarch32 ? A32 : A64);
    const enum cssim_exception type =
        is_svc ? CSSIM_EXCEPTION_CALL : types[statement_choice(s, "an exception", names)];
    const struct place vector = read_vector(s, cpu, level, set);

    if (statement_end(s) && is_svc && is_outside_transaction(cpu, s)) {
        cpu_run_one(cpu, s, SYSTEM_CALL, false, 0);
    }
    cpu_take_exception(cpu, s, type, vector);
}

static void eret(struct cpu *cpu, struct statement *s)
{
    const struct place target = read_target(s, cpu, cpu->interrupts, true);

    if (cpu->place.level == 0 || target.level > cpu->place.level) {
        statement_fail_at(s, 0, "an exception cannot return from EL%u to EL%u", cpu->place.level,
                          target.level);
    }
    if (statement_end(s) && is_outside_transaction(cpu, s)) {
        cpu_run_one(cpu, s, EXCEPTION_RETURN, false, 0);
        cpu->place = target;
        cpu_tell_context(cpu, s);
    }
}

static void program(struct scenario *scenario, struct statement *s)
{
    uint32_t seed = (uint32_t)statement_number_option(s, "seed", 0, UINT32_MAX, 1);
    bool is_aarch32 = statement_flag(s, "aarch32");

    if (statement_end(s) &&
        (!scenario->cpus->program ||
         statement_fail_at(s, 0, "a scenario has one program, which comes before 'random'"))) {
        cpus_make_program(scenario->cpus, seed, is_aarch32);
    }
}

static void run_random(struct cpu *cpu, struct statement *s)
{
    const struct word *seed = statement_option(s, "seed");

    if (seed) {
        g_rand_set_seed(cpu->walker.random,
                        (uint32_t)statement_parse_number(s, seed->text, 0, UINT32_MAX));
    }
    uint64_t blocks = statement_number(s, "the count", 1, MOST_RANDOM_BLOCKS);
    if (!cpu->cpus->program) {
        cpus_make_program(cpu->cpus, 1, false);
    }
    if (statement_end(s)) {
        cpu_run_random(cpu, s, blocks);
    }
}

#define SETS "[a64|a32|t32]"

const struct statement_type execution_statements[] = {
    {"cpu", PHASE_EXECUTION, "NUMBER", choose_cpu},
    {"at", PHASE_EXECUTION, "ADDRESS [el=N] " SETS, .run_on_cpu = at},
    {"context", PHASE_EXECUTION, "[id=N] [id-el2=N] [vmid=N] [host=on|off]", .run_on_cpu = context},
    {"run", PHASE_EXECUTION, "COUNT", .run_on_cpu = run},
    {"skip", PHASE_EXECUTION, "", .run_on_cpu = skip},
    {"load", PHASE_EXECUTION, "ADDRESS VALUE [size=1|2|4]", .run_on_cpu = access_memory},
    {"store", PHASE_EXECUTION, "ADDRESS VALUE [size=1|2|4]", .run_on_cpu = access_memory},
    {"branch", PHASE_EXECUTION, "ADDRESS [taken|not-taken]", .run_on_cpu = branch},
    {"call", PHASE_EXECUTION, "ADDRESS [indirect] [a32|t32]", .run_on_cpu = call},
    {"jump", PHASE_EXECUTION, "ADDRESS [a32|t32]", .run_on_cpu = jump},
    {"return", PHASE_EXECUTION, "[ADDRESS] [a32|t32]", .run_on_cpu = jump},
    {"isb", PHASE_EXECUTION, "", .run_on_cpu = isb},
    {"tstart", PHASE_EXECUTION, "", .run_on_cpu = tstart},
    {"tcommit", PHASE_EXECUTION, "", .run_on_cpu = end_transaction},
    {"tfail", PHASE_EXECUTION, "", .run_on_cpu = end_transaction},
    {"svc", PHASE_EXECUTION, "VECTOR [el=N] " SETS, .run_on_cpu = exception},
    {"exception", PHASE_EXECUTION, "TYPE VECTOR [el=N] " SETS, .run_on_cpu = exception},
    {"eret", PHASE_EXECUTION, "[ADDRESS] [el=N] " SETS, .run_on_cpu = eret},
    {"program", PHASE_EXECUTION, "[seed=N] [aarch32]", program},
    {"random", PHASE_EXECUTION, "BLOCKS [seed=N]", .run_on_cpu = run_random},
    {0},
};
