/* The TRBE's registers, and how its bytes reach memory. */
#include "core/fault_kinds.h"
#include "core/faults.h"
#include "core/memory_port.h"
#include "sinks/trbe.h"

enum {
    PAGE_MASK = 0xFFF,
    LINE_BYTES = 64,
    CORRUPTION_PERIOD = 256,
    TRBLIMITR_E = BIT(0),
    TRBLIMITR_NVM = BIT(5),
    FILL_MODE_FILL = 0,
    FILL_MODE_WRAP = 1,
    TRIGGER_MODE_STOP = 0,
    TRIGGER_MODE_INTERRUPT = 1,

    TRBSR_SYNDROME = 0xFFFF,
    TRBSR_S = BIT(17),
    TRBSR_EA = BIT(18),
    TRBSR_WRAP = BIT(20),
    TRBSR_TRG = BIT(21),
    TRBSR_IRQ = BIT(22),
    CLASS_BUFFER = 0x00,
    CLASS_IMPLEMENTATION_DEFINED = 0x1F,
    CLASS_STAGE_1_ABORT = 0x24,
    REASON_FILLED = 1,
    REASON_TRIGGERED = 2,
    FAULT_EXTERNAL_ABORT = 0x10,
};

static void limit_written(struct node *node, uint32_t old);
static void base_written(struct node *node, uint32_t old);
static void status_written(struct node *node, uint32_t old);

#define WIDE .repeat = 1, .writable = ALL_BITS, .rules = RULE_WIDE

/* A register's offset is 8 times its op2. */
#define TRBE_REGISTERS(ROW)                                                        \
    ROW(TRBLIMITR_EL1, 0x00, WIDE, .written = limit_written,                       \
        .fields = "E:0 FM:2-1 TM:4-3 nVM:5 LIMIT:63-12")                           \
    ROW(TRBPTR_EL1, 0x08, WIDE)                                                    \
    ROW(TRBBASER_EL1, 0x10, WIDE, .written = base_written, .fields = "BASE:63-12") \
    ROW(TRBSR_EL1, 0x18, .writable = 0xFC76FFFF, .written = status_written,        \
        .fields = "MSS:15-0 S:17 EA:18 WRAP:20 TRG:21 IRQ:22 EC:31-26")            \
    ROW(TRBMAR_EL1, 0x20, .writable = 0x3FF, .fields = "Attr:7-0 SH:9-8")          \
    ROW(TRBTRG_EL1, 0x30, .writable = ALL_BITS)                                    \
    ROW(TRBIDR_EL1, 0x38, .fields = "Align:3-0 P:4 F:5")

enum {
    TRBE_REGISTERS(REGISTER_OFFSET)
};
const struct register_table cssim_trbe_registers = REGISTER_TABLE(TRBE_REGISTERS(REGISTER_INFO));

static uint64_t wide(const struct node *node, unsigned offset)
{
    return (uint64_t)REG(node, offset + 4) << 32 | REG(node, offset);
}

static uint64_t limit_of(const struct node *node)
{
    return wide(node, TRBLIMITR_EL1) & ~(uint64_t)PAGE_MASK;
}

static void set_pointer(struct node *node, uint64_t pointer)
{
    REG(node, TRBPTR_EL1) = (uint32_t)pointer;
    REG(node, TRBPTR_EL1 + 4) = (uint32_t)(pointer >> 32);
}

static unsigned fill_mode(const struct node *node)
{
    return field(REG(node, TRBLIMITR_EL1), 2, 1);
}

static unsigned trigger_mode(const struct node *node)
{
    return field(REG(node, TRBLIMITR_EL1), 4, 3);
}

bool cssim_trbe_is_enabled(const struct trbe *trbe)
{
    return REG(&trbe->node, TRBLIMITR_EL1) & TRBLIMITR_E;
}

static bool is_collecting(const struct trbe *trbe)
{
    return cssim_trbe_is_enabled(trbe) && !(REG(&trbe->node, TRBSR_EL1) & TRBSR_S);
}

static bool counts_to_trigger(const struct node *node)
{
    return (REG(node, TRBSR_EL1) & TRBSR_TRG) && REG(node, TRBTRG_EL1) > 0;
}

static void set_status(struct trbe *trbe, uint32_t bits)
{
    const struct cssim_observer *observer = &trbe->node.platform->observer;
    bool level = (REG(&trbe->node, TRBSR_EL1) |= bits) & TRBSR_IRQ;

    if (level != trbe->interrupt) {
        trbe->interrupt = level;
        trbe->interrupts += level;
        if (observer->interrupt) {
            observer->interrupt(observer->context, trbe->node.index, level,
                                max_u64(trbe->store_cycle, trbe->node.platform->now));
        }
    }
}

static void stop(struct trbe *trbe, uint32_t event_class, uint32_t syndrome)
{
    REG(&trbe->node, TRBSR_EL1) &= (BIT(26) - 1) & ~(uint32_t)TRBSR_SYNDROME;
    trbe->faults += event_class != CLASS_BUFFER;
    set_status(trbe, event_class << 26 | TRBSR_S | TRBSR_IRQ | syndrome);
}

/* A decoder must be able to start wherever collection does. */
static void restart_if(struct trbe *trbe, bool was_held)
{
    trbe->has_page = false;
    if (was_held && is_collecting(trbe)) {
        trbe->inlet.sync_request = true;
    }
    if (!is_collecting(trbe)) {
        trbe->wants_stop = false;
    }
}

static void limit_written(struct node *node, uint32_t old)
{
    REG(node, TRBLIMITR_EL1) &= ~(uint32_t)PAGE_MASK | 0x3F;
    if (has_fault(node, CSSIM_FAULT_TRBE_LOST_WRITES) &&
        (old & ~REG(node, TRBLIMITR_EL1) & TRBLIMITR_E)) {
        node->faults |= FAULT_IS_UNDRAINED;
    }
    restart_if((struct trbe *)node, !(old & TRBLIMITR_E));
}

static void base_written(struct node *node, uint32_t old)
{
    (void)old;
    REG(node, TRBBASER_EL1) &= ~(uint32_t)PAGE_MASK;
}

static void status_written(struct node *node, uint32_t old)
{
    restart_if((struct trbe *)node, old & TRBSR_S);
    set_status((struct trbe *)node, 0);
}

void cssim_trbe_reset(struct trbe *trbe, uint64_t alignment)
{
    REG(&trbe->node, TRBIDR_EL1) = (uint32_t)__builtin_ctzll(alignment);
}

static void trigger_event(struct trbe *trbe)
{
    if (trigger_mode(&trbe->node) == TRIGGER_MODE_STOP) {
        trbe->wants_stop = is_collecting(trbe);
    } else if (trigger_mode(&trbe->node) == TRIGGER_MODE_INTERRUPT) {
        set_status(trbe, TRBSR_IRQ);
    }
}

void cssim_trbe_detect_trigger(struct trbe *trbe)
{
    struct node *node = &trbe->node;

    if (!is_collecting(trbe) || trigger_mode(node) > TRIGGER_MODE_INTERRUPT ||
        (REG(node, TRBSR_EL1) & TRBSR_TRG)) {
        return;
    }
    set_status(trbe, TRBSR_TRG);
    if (REG(node, TRBTRG_EL1) == 0) {
        trigger_event(trbe);
    }
}

void cssim_trbe_stop_for_trigger(struct trbe *trbe)
{
    if (trbe->wants_stop && is_collecting(trbe)) {
        stop(trbe, CLASS_BUFFER, REASON_TRIGGERED);
    }
    trbe->wants_stop = false;
}

static struct cssim_translation translate(const struct node *node, uint64_t page)
{
    const struct cssim_memory *memory = node_memory(node);

    return memory->translate && !(REG(node, TRBLIMITR_EL1) & TRBLIMITR_NVM)
               ? memory->translate(memory->context, node->config.cpu, page)
               : (struct cssim_translation){page};
}

bool cssim_trbe_peek(const struct node *node,
                     void (*take)(void *context, const uint8_t *data, size_t size), void *context)
{
    const struct cssim_memory *memory = node_memory(node);
    uint64_t base = wide(node, TRBBASER_EL1);
    uint64_t size = limit_of(node) - min_u64(base, limit_of(node));
    uint64_t end = wide(node, TRBPTR_EL1) - base;
    bool has_wrapped = REG(node, TRBSR_EL1) & TRBSR_WRAP;
    uint64_t at = has_wrapped ? end : 0;
    uint8_t bytes[PAGE_MASK + 1];

    for (uint64_t left = end >= size ? 0 : has_wrapped ? size : end; left > 0 && memory->read;) {
        uint64_t inside = at & PAGE_MASK;
        size_t part = min_u64(left, sizeof(bytes) - inside);
        struct cssim_translation page = translate(node, base + at - inside);
        if (page.fault_stage ||
            !memory->read(memory->context, page.address + inside, bytes, part)) {
            break;
        }
        take(context, bytes, part);
        at = (at + part) % size;
        left -= part;
    }
    return has_wrapped;
}

static bool find_page(struct trbe *trbe, uint64_t page)
{
    if (trbe->has_page && trbe->page == page) {
        return true;
    }
    struct cssim_translation translation = translate(&trbe->node, page);
    if (translation.fault_stage) {
        stop(trbe, CLASS_STAGE_1_ABORT + translation.fault_stage - 1U, translation.fault_status);
    }
    trbe->page = page;
    trbe->physical_page = translation.address;
    return trbe->has_page = !translation.fault_stage;
}

/* Erratum 1902691. Chosen: the last byte of every 256 is inverted. */
static void corrupt(const struct trbe *trbe, uint64_t inside, const uint8_t *data, size_t size)
{
    const struct cssim_memory *memory = node_memory(&trbe->node);

    for (uint64_t at = inside | (CORRUPTION_PERIOD - 1);
         at < inside + size && cssim_fault_strike(&trbe->node, CSSIM_FAULT_TRBE_CORRUPTION);
         at += CORRUPTION_PERIOD) {
        uint8_t byte = (uint8_t)~data[at - inside];
        memory->write(memory->context, trbe->physical_page + at, &byte, 1);
    }
}

static bool write_memory(struct trbe *trbe, uint64_t pointer, const uint8_t *data, size_t size)
{
    const struct node *node = &trbe->node;
    const struct cssim_memory *memory = node_memory(node);
    uint64_t inside = pointer & PAGE_MASK;

    if (!find_page(trbe, pointer - inside)) {
        return false;
    }
    if (!memory->write ||
        (has_fault(node, CSSIM_FAULT_MEMORY_ERROR) &&
         cssim_fault_strike(node, CSSIM_FAULT_MEMORY_ERROR)) ||
        !memory->write(memory->context, trbe->physical_page + inside, data, size)) {
        stop(trbe, CLASS_STAGE_1_ABORT, TRBSR_EA | FAULT_EXTERNAL_ABORT);
        return false;
    }
    uint64_t delay = pointer % LINE_BYTES + size >= LINE_BYTES ? memory_delay(memory) : 0;
    if (delay > 0) {
        trbe->ready_at = node->platform->now + 1 + delay_cycles(delay, node->platform->bus_hertz);
    }
    if (has_fault(node, CSSIM_FAULT_TRBE_CORRUPTION)) {
        corrupt(trbe, inside, data, size);
    }
    return true;
}

uint64_t cssim_trbe_room_without_delay(const struct trbe *trbe)
{
    const struct cssim_memory *memory = node_memory(&trbe->node);
    uint64_t pointer = wide(&trbe->node, TRBPTR_EL1);
    uint64_t inside = pointer & PAGE_MASK;
    uint64_t rest = PAGE_MASK + 1 - inside;

    if (!memory->delay || !is_collecting(trbe)) {
        return UINT64_MAX;
    }
    bool is_known = trbe->has_page && trbe->page == pointer - inside;
    return is_known && memory_forecast(memory, trbe->physical_page + inside, rest) == 0
               ? rest
               : LINE_BYTES - 1 - pointer % LINE_BYTES;
}

static void wrap(struct trbe *trbe)
{
    struct node *node = &trbe->node;

    set_pointer(node, wide(node, TRBBASER_EL1));
    trbe->wraps++;
    trbe->spilt_bytes = 0;
    if (fill_mode(node) == FILL_MODE_FILL) {
        stop(trbe, CLASS_BUFFER, TRBSR_WRAP | REASON_FILLED);
    } else {
        set_status(trbe, TRBSR_WRAP | (fill_mode(node) == FILL_MODE_WRAP ? TRBSR_IRQ : 0));
    }
}

static bool has_filled(const struct trbe *trbe)
{
    uint32_t status = REG(&trbe->node, TRBSR_EL1);

    return cssim_trbe_is_enabled(trbe) && (status & TRBSR_S) &&
           field(status, 31, 26) == CLASS_BUFFER && (status & TRBSR_SYNDROME) == REASON_FILLED;
}

/* Two errata write on after a fill: at the base, which moves the pointer, or past the limit. */
static void spill(struct trbe *trbe, const uint8_t *data, size_t size)
{
    static const enum cssim_fault_kind errata[] = {CSSIM_FAULT_TRBE_OVERWRITE,
                                                   CSSIM_FAULT_TRBE_OUT_OF_RANGE};
    struct node *node = &trbe->node;
    const uint64_t done = trbe->spilt_bytes;

    for (size_t i = 0; i < COUNT_OF(errata) && size > 0 && has_filled(trbe); i++) {
        const struct injected_fault *fault = cssim_fault_strike(node, errata[i]);
        bool is_at_base = errata[i] == CSSIM_FAULT_TRBE_OVERWRITE;
        uint64_t place = (is_at_base ? wide(node, TRBBASER_EL1) : limit_of(node)) + done;
        uint64_t end = fault ? min_u64(done + size, fault_count_option(&fault->plan)) : 0;

        if (end > done && write_memory(trbe, place, data, end - done)) {
            trbe->spilt_bytes = (uint32_t)max_u64(trbe->spilt_bytes, end);
            set_pointer(node, is_at_base ? place + end - done : wide(node, TRBPTR_EL1));
        }
    }
}

void cssim_trbe_store(struct trbe *trbe, const uint8_t *data, size_t size,
                      const struct atb_burst *burst)
{
    struct node *node = &trbe->node;

    while (size > 0 && is_collecting(trbe)) {
        uint64_t pointer = wide(node, TRBPTR_EL1);
        bool counts = counts_to_trigger(node);
        size_t part = min_u64(size, PAGE_MASK + 1 - (pointer & PAGE_MASK));

        part = counts ? min_u64(part, REG(node, TRBTRG_EL1)) : part;
        if (burst) {
            trbe->store_cycle = atb_burst_cycle(burst, (size_t)(data - burst->data) / ATB_BYTES);
        }
        if (pointer < wide(node, TRBBASER_EL1) || pointer >= limit_of(node)) {
            stop(trbe, CLASS_IMPLEMENTATION_DEFINED, 0);
            break;
        }
        if (!write_memory(trbe, pointer, data, part)) {
            break;
        }
        trbe->bytes_stored += part;
        data += part;
        size -= part;
        set_pointer(node, pointer + part);
        if (pointer + part == limit_of(node)) {
            wrap(trbe);
        }
        if (counts && (REG(node, TRBTRG_EL1) -= (uint32_t)part) == 0) {
            trigger_event(trbe);
        }
    }
    if (UNLIKELY(node->faults)) {
        spill(trbe, data, size);
    }
    trbe->bytes_dropped += size;
}

uint64_t cssim_trbe_room(const struct node *node)
{
    uint64_t pointer = wide(node, TRBPTR_EL1);
    uint64_t room = counts_to_trigger(node) ? REG(node, TRBTRG_EL1) - 1 : UINT64_MAX;

    if (!is_collecting((const struct trbe *)node)) {
        return UINT64_MAX;
    }
    if (fill_mode(node) <= FILL_MODE_WRAP) {
        room = min_u64(room, pointer < limit_of(node) ? limit_of(node) - pointer - 1 : 0);
    }
    return room;
}
