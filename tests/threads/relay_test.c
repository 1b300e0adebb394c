/*
 * A boot's second thread, against a mock guest. Random steps read, write, translate and interrupt
 * through the relay. Whichever thread runs them, they must see and leave the same.
 */
#include "plugin/backlog.h"
#include "plugin/relay.h"

#include <string.h>

enum {
    PAGE_BYTES = 1 << PLUGIN_PAGE_BITS,
    RAM_BYTES = 8 * PAGE_BYTES,
    MAPPED_PAGES = 300,
    LARGEST_ACCESS = 600,
    CPUS = 3,
    STEPS = 20000,
};

struct outcome {
    uint8_t ram[RAM_BYTES];
    uint64_t interrupts; /* a digest of each, with what RAM then held */
    uint64_t seen;       /* a digest of all that the steps were told */
};

static struct outcome outcome;
static struct relay *relay;
static GThread *first_thread;
static unsigned steps_elsewhere;

static void mix(uint64_t *digest, uint64_t value)
{
    *digest = *digest * 1000003 + value;
}

static bool is_ram(uint64_t address, size_t size)
{
    return address + size <= RAM_BYTES;
}

static void read_ram(uint64_t address, void *data, size_t size)
{
    g_assert_true(g_thread_self() == first_thread);
    memcpy(data, outcome.ram + address, size);
}

static void write_ram(uint64_t address, const void *data, size_t size)
{
    g_assert_true(g_thread_self() == first_thread);
    memcpy(outcome.ram + address, data, size);
}

static struct plugin_translation translate(unsigned cpu, uint64_t address)
{
    uint64_t page = address / PAGE_BYTES;

    g_assert_true(g_thread_self() == first_thread);
    return page >= MAPPED_PAGES
               ? (struct plugin_translation){0, 1, 7}
               : (struct plugin_translation){(page * 7 + cpu) * PAGE_BYTES + address % PAGE_BYTES};
}

static void set_interrupt(unsigned cpu, bool level)
{
    g_assert_true(g_thread_self() == first_thread);
    mix(&outcome.interrupts, cpu * 2 + level);
    mix(&outcome.interrupts, outcome.ram[PAGE_BYTES]);
}

static void run_step(const struct step *step)
{
    const struct cssim_memory memory = relay_memory(relay);
    const uint64_t address = step->words[1] % (RAM_BYTES + LARGEST_ACCESS);
    const size_t size = 1 + step->words[2] % LARGEST_ACCESS;
    uint8_t bytes[LARGEST_ACCESS];
    struct cssim_translation translation;

    steps_elsewhere += g_thread_self() != first_thread;
    memset(bytes, (int)step->now, size);
    switch (step->words[0] % 4) {
    case 0:
        mix(&outcome.seen, memory.write(memory.context, address, bytes, size));
        mix(&outcome.seen, memory.write(memory.context, address + size, bytes, 1));
        break;
    case 1:
        mix(&outcome.seen, memory.read(memory.context, address, bytes, size));
        mix(&outcome.seen, bytes[0] + 256U * bytes[size - 1]);
        break;
    case 2:
        translation = memory.translate(memory.context, step->cpu,
                                       step->words[1] % ((MAPPED_PAGES + 9) * PAGE_BYTES));
        mix(&outcome.seen, translation.address + translation.fault_stage);
        break;
    default:
        relay_set_interrupt(relay, step->cpu, size & 1);
    }
}

static struct outcome run_all(bool hands_over)
{
    static const struct plugin_host host = {.is_ram = is_ram,
                                            .read = read_ram,
                                            .write = write_ram,
                                            .translate = translate,
                                            .set_interrupt = set_interrupt};
    struct second_thread *thread = second_thread_new();
    struct backlog *backlog = backlog_new(thread, run_step);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    relay = relay_new(&host, thread);
    outcome = (struct outcome){0};
    for (int i = 1; i <= STEPS; i++) {
        const uint32_t words[] = {g_rand_int(random), g_rand_int(random), g_rand_int(random)};
        backlog_add(backlog, &(struct step){NULL, 0, words, G_N_ELEMENTS(words), i % CPUS, i});
        if (i % 50 != 0) {
            continue;
        }
        second_thread_wait(thread);
        relay_deliver(relay);
        if (hands_over && i % 1000 != 0) {
            backlog_hand_over(backlog);
        } else {
            relay_forget(relay);
            backlog_run(backlog);
        }
    }
    g_assert_cmpuint(backlog_unfinished(backlog), ==, 0);
    return outcome;
}

int main(void)
{
    first_thread = g_thread_self();
    const struct outcome alone = run_all(false);
    const struct outcome shared = run_all(true);

    g_assert_cmpuint(steps_elsewhere, >, STEPS / 2);
    g_assert_cmpuint(shared.seen, ==, alone.seen);
    g_assert_cmpuint(shared.interrupts, ==, alone.interrupts);
    g_assert_cmpmem(shared.ram, RAM_BYTES, alone.ram, RAM_BYTES);
    return 0;
}
