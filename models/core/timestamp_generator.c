/*
 * The timestamp generator of SoC-400 (DDI 0480), by its control frame. It runs from reset, since
 * Linux has no driver for it. Halt-on-debug is stored and does nothing. A platform without one
 * stamps its trace with the bus cycle.
 */
#include "core/clock.h"
#include "core/faults.h"

struct generator {
    struct node node;
    struct clock_ratio ratio;
    /* While it runs, the count is the clock's cycle plus this. Otherwise it is this. */
    uint64_t offset;
    bool is_held;
};

enum {
    CNTCR_EN = BIT(0)
};

static void control_written(struct node *node, uint32_t old);
static void count_written(struct node *node, uint32_t old);
static uint32_t read_low(struct node *node);
static uint32_t read_high(struct node *node);

#define GENERATOR_REGISTERS(ROW)                                                          \
    ROW(CNTCR, 0x000, .reset = CNTCR_EN, .writable = 0x3, .written = control_written,     \
        .fields = "EN:0 HDBG:1")                                                          \
    ROW(CNTSR, 0x004, .reset = 0)                                                         \
    ROW(CNTCVL, 0x008, .writable = ALL_BITS, .read = read_low)                            \
    ROW(CNTCVU, 0x00C, .writable = ALL_BITS, .read = read_high, .written = count_written) \
    ROW(CNTFID0, 0x020, .writable = ALL_BITS)

enum {
    GENERATOR_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(GENERATOR_REGISTERS(REGISTER_INFO));

static const struct cssim_setting settings[] = {
    {"clock", CSSIM_UNIT_HERTZ, GIGA, KILO, 4 * GIGA, .meaning = "counts a second",
     .source = "the counter frequency that Armv8.6 fixes"},
};

static uint64_t elapsed(const struct generator *generator, uint32_t control, uint64_t cycle)
{
    return (control & CNTCR_EN) && !generator->is_held ? clock_floor(generator->ratio, cycle) : 0;
}

uint64_t cssim_timestamp_at(const struct cssim_platform *platform, uint64_t cycle)
{
    const struct generator *generator = (const struct generator *)platform->timestamp_generator;

    if (generator && UNLIKELY(generator->is_held)) {
        cssim_fault_strike(&generator->node, CSSIM_FAULT_STUCK_TIMESTAMPS);
    }
    return generator ? generator->offset + elapsed(generator, REG(&generator->node, CNTCR), cycle)
                     : cycle;
}

void cssim_timestamp_hold(struct node *node, const uint64_t *count)
{
    struct generator *generator = (struct generator *)node;

    generator->offset =
        count ? *count
              : generator->offset + elapsed(generator, REG(node, CNTCR), node->platform->now);
    generator->is_held = true;
}

void cssim_timestamp_release(struct node *node)
{
    struct generator *generator = (struct generator *)node;

    generator->is_held = false;
    generator->offset -= elapsed(generator, REG(node, CNTCR), node->platform->now);
}

static void control_written(struct node *node, uint32_t old)
{
    struct generator *generator = (struct generator *)node;
    uint64_t now = node->platform->now;

    generator->offset += elapsed(generator, old, now) - elapsed(generator, REG(node, CNTCR), now);
}

static void count_written(struct node *node, uint32_t old)
{
    struct generator *generator = (struct generator *)node;

    (void)old;
    generator->offset = ((uint64_t)REG(node, CNTCVU) << 32 | REG(node, CNTCVL)) -
                        elapsed(generator, REG(node, CNTCR), node->platform->now);
}

static uint32_t read_low(struct node *node)
{
    return (uint32_t)cssim_timestamp_at(node->platform, node->platform->now);
}

static uint32_t read_high(struct node *node)
{
    return (uint32_t)(cssim_timestamp_at(node->platform, node->platform->now) >> 32);
}

static void init(struct node *node)
{
    uint64_t hertz = node->config.settings[0];

    ((struct generator *)node)->ratio = clock_ratio_make(node->platform->bus_hertz, hertz);
    REG(node, CNTFID0) = (uint32_t)hertz;
}

const struct node_type cssim_timestamp_generator_type = {
    .info = {.name = "timestamp generator", .has_registers = true, KIND_SETTINGS(settings)},
    .size = sizeof(struct generator),
    .identity = {.part = 0x101, .component_class = CLASS_GENERIC},
    .registers = &registers,
    .init = init,
};
