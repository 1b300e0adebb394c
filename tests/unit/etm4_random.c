#include "etm4_random.h"

enum {
    TRCEVENTCTL0R = 0x020,
    TRCEVENTCTL1R = 0x024,
    TRCTSCTLR = 0x030,
    TRCBBCTLR = 0x03C,
    TRCQCTLR = 0x044,
    TRCVICTLR = 0x080,
    TRCVIIECTLR = 0x084,
    TRCSEQEVR = 0x100,
    TRCSEQRSTEVR = 0x118,
    TRCSEQSTR = 0x11C,
    TRCEXTINSELR = 0x120,
    TRCCNTRLDVR = 0x140,
    TRCCNTCTLR = 0x150,
    TRCCNTVR = 0x160,
    TRCRSCTLR = 0x200,
    TRCSSCCR = 0x280,
    TRCSSCSR = 0x2A0,
    TRCACVR = 0x400,
    TRCACATR = 0x480,
    TRCCIDCVR = 0x600,
    TRCVMIDCVR = 0x640,
    TRCCIDCCTLR0 = 0x680,
    TRCVMIDCCTLR0 = 0x688,
    SELECTORS = 16,
};

#define PICK(c, ...)                         \
    pick(c, (const uint32_t[]){__VA_ARGS__}, \
         sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static uint32_t below(const struct etm4_chooser *c, uint32_t limit)
{
    return c->below(c->context, limit);
}

static uint32_t pick(const struct etm4_chooser *c, const uint32_t *values, uint32_t count)
{
    return values[below(c, count)];
}

/* Each bit of a mask, once in four times. */
static uint32_t some_of(const struct etm4_chooser *c, uint32_t mask)
{
    uint32_t bits = mask & below(c, 1 << 30);
    return bits & below(c, 1 << 30);
}

static void put(const struct etm4_chooser *c, unsigned offset, uint32_t value)
{
    c->write(c->context, offset, value);
}

static const struct cssim_setting *setting(const struct etm4_chooser *c, const char *name)
{
    return &cssim_kind_describe(c->kind)->settings[cssim_setting_find(c->kind, name)];
}

static void set(const struct etm4_chooser *c, const char *name, uint64_t value)
{
    c->set(c->context, setting(c, name), value);
}

void etm4_choose_settings(const struct etm4_chooser *c)
{
    set(c, "core", below(c, (uint32_t)setting(c, "core")->maximum + 1));
    set(c, "return-stack-depth", 1 + below(c, 16));
    set(c, "q-elements", below(c, 2));
    set(c, "speculation-depth", PICK(c, 0, 0, 0, 0, 0, 1, 6, 40, 255));
    set(c, "speculation-seed", below(c, 1000));
    set(c, "commits-in-counts", below(c, 4) == 0);
    if (c->kind == CSSIM_KIND_ETE) {
        set(c, "source-addresses", below(c, 4) != 0);
        set(c, "timestamp-markers", below(c, 2));
    }
}

/* A selector or a pair, once in so many times. */
static uint32_t event(const struct etm4_chooser *c, uint32_t once_in)
{
    if (below(c, once_in) != 0) {
        return 0;
    }
    return below(c, 4) ? 2 + below(c, SELECTORS - 2) : 0x81 + below(c, SELECTORS / 2 - 1);
}

static void choose_comparators(const struct etm4_chooser *c)
{
    for (unsigned pair = 0; pair < 4; pair++) {
        const uint64_t first = c->address(c->context);
        const uint64_t second = c->address(c->context);
        const uint32_t access = below(c, 3) ? 0 : some_of(c, 0x700C);
        for (unsigned half = 0; half < 2; half++) {
            const uint64_t address = (first < second) == half ? second : first;
            put(c, TRCACVR + 16 * pair + 8 * half, (uint32_t)address);
            put(c, TRCACATR + 16 * pair + 8 * half, access);
            put(c, TRCACVR + 16 * pair + 8 * half + 4, (uint32_t)(address >> 32));
        }
    }
    put(c, TRCCIDCVR, 0x01010101 * below(c, 3));
    put(c, TRCCIDCCTLR0, PICK(c, 0, 0xE, 0xF));
    put(c, TRCVMIDCVR, below(c, 3));
    put(c, TRCVMIDCCTLR0, PICK(c, 0, 0xE));
    put(c, TRCVIIECTLR, below(c, 4) ? 0 : some_of(c, 0x3000F));
    put(c, TRCBBCTLR, PICK(c, 0, 1, 0x106));
    put(c, TRCQCTLR, PICK(c, 0, 0, 2, 0x10C));
}

static void choose_counters(const struct etm4_chooser *c, bool is_timed)
{
    for (unsigned counter = 0; counter < 2; counter++) {
        const uint32_t reload = PICK(c, 0, 1, 3, 20, is_timed ? 700 : 5);
        uint32_t control = is_timed && below(c, 2) ? 1 : event(c, 1);
        control |= event(c, 3) << 8;
        control |= below(c, 2 + 2 * counter) << 16;
        put(c, TRCCNTRLDVR + 4 * counter, reload);
        put(c, TRCCNTVR + 4 * counter, below(c, reload + 1));
        put(c, TRCCNTCTLR + 4 * counter, control);
    }
}

static void choose_selectors(const struct etm4_chooser *c, bool is_timed)
{
    static const uint32_t members[] = {0xF, 0, 0xF3, 1, 0xFF, 0xF, 1, 1};

    for (unsigned i = 2; i < SELECTORS; i++) {
        const uint32_t group = PICK(c, is_timed ? 0 : 4, 2, 2, 2, 3, 4, 4, 4, 4, 5, 6, 7);
        const uint32_t chosen = some_of(c, members[group]);
        const uint32_t inversions = below(c, 4) ? 0 : below(c, i % 2 ? 2 : 4);
        put(c, TRCRSCTLR + 4 * i, inversions << 20 | group << 16 | (chosen ? chosen : 1));
    }
    for (unsigned i = 0; c->kind == CSSIM_KIND_ETE && i < 4; i++) {
        put(c, TRCEXTINSELR + 4 * i, 0x4018 + below(c, 5));
    }
    if (c->kind != CSSIM_KIND_ETE) {
        put(c, TRCEXTINSELR, some_of(c, 0x03030303));
    }
}

/* Random wiring seldom lets a counter decide anything, so this leads from addresses through them.
 */
static void count_addresses(const struct etm4_chooser *c)
{
    put(c, TRCRSCTLR + 4 * 2, 0x400FF);
    put(c, TRCRSCTLR + 4 * 3, 0x40000 | some_of(c, 0xFF));
    for (unsigned i = 4; i < SELECTORS; i++) {
        put(c, TRCRSCTLR + 4 * i, 0x20000 | PICK(c, 1, 2, 2, 0x10, 0x20, 0xC0));
    }
    for (unsigned counter = 0; counter < 2; counter++) {
        uint32_t control = counter ? PICK(c, 0x20000, 0x30000, 0x30003, 2) : PICK(c, 0x10002, 2);
        control |= PICK(c, 0, 0x300);
        put(c, TRCCNTRLDVR + 4 * counter, 1 + below(c, 4));
        put(c, TRCCNTVR + 4 * counter, below(c, 5));
        put(c, TRCCNTCTLR + 4 * counter, control);
    }
    for (unsigned i = 0; i < 3; i++) {
        put(c, TRCSEQEVR + 4 * i, PICK(c, 0x0302, 0x0203, 0x0003));
    }
    put(c, TRCSEQRSTEVR, PICK(c, 0, 0, 3));
}

void etm4_choose_resources(const struct etm4_chooser *c)
{
    const bool is_timed = below(c, 2);
    uint32_t events = 0;

    choose_comparators(c);
    choose_counters(c, is_timed);
    choose_selectors(c, is_timed);
    for (unsigned i = 0; i < 3; i++) {
        const uint32_t forward = event(c, 1);
        put(c, TRCSEQEVR + 4 * i, event(c, 2) << 8 | forward);
    }
    put(c, TRCSEQRSTEVR, event(c, 4));
    if (!is_timed && below(c, 2)) {
        count_addresses(c);
    }
    put(c, TRCSEQSTR, below(c, 4));
    put(c, TRCSSCCR, some_of(c, 0x10F00FF));
    put(c, TRCSSCSR, 0);
    for (unsigned i = 0; i < 4; i++) {
        events |= event(c, 3) << 8 * i;
    }
    put(c, TRCEVENTCTL0R, events);
    events = below(c, 16);
    put(c, TRCEVENTCTL1R, events | PICK(c, 0, 0, 0, 0x800, 0x1000));
    put(c, TRCTSCTLR, below(c, 2) ? event(c, 2) : 1);
    events = below(c, 3) ? event(c, 1) : 1;
    put(c, TRCVICTLR, events | PICK(c, 0, 0x800, 0x600000, 0x600800));
}
