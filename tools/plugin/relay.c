#include "plugin/relay.h"

#include "tree/description.h"

#include <string.h>

enum {
    PAGE_BYTES = 1 << PLUGIN_PAGE_BITS,
    PAGES_AHEAD = 128,
};

/* A write, whose bytes are kept apart, or with no size a change of a CPU's interrupt. */
struct effect {
    uint64_t address;
    size_t size;
    unsigned cpu;
    bool level;
};

struct fetched_page {
    bool is_valid;
    uint64_t address;
    uint8_t bytes[PAGE_BYTES];
};

struct fetched_translations {
    uint64_t first_page;
    uint64_t count;
    struct plugin_translation pages[PAGES_AHEAD];
};

struct relay {
    const struct plugin_host *host;
    struct second_thread *thread;
    GArray *effects;
    GByteArray *written;
    struct fetched_page page;
    uint64_t cpus_with_translations;
    unsigned asking_cpu;
    struct fetched_translations translations[DESCRIPTION_MOST_CPUS];
};

_Static_assert(DESCRIPTION_MOST_CPUS <= 64, "a word has a bit for each CPU");

struct relay *relay_new(const struct plugin_host *host, struct second_thread *thread)
{
    struct relay *relay = g_new0(struct relay, 1);

    relay->host = host;
    relay->thread = thread;
    relay->effects = g_array_new(false, false, sizeof(struct effect));
    relay->written = g_byte_array_new();
    return relay;
}

void relay_deliver(struct relay *relay)
{
    const uint8_t *bytes = relay->written->data;

    for (guint i = 0; i < relay->effects->len; i++) {
        const struct effect *effect = &g_array_index(relay->effects, struct effect, i);
        if (effect->size == 0) {
            relay->host->set_interrupt(effect->cpu, effect->level);
        } else {
            relay->host->write(effect->address, bytes, effect->size);
            bytes += effect->size;
        }
    }
    g_array_set_size(relay->effects, 0);
    g_byte_array_set_size(relay->written, 0);
}

void relay_forget(struct relay *relay)
{
    relay->page.is_valid = false;
    relay->cpus_with_translations = 0;
}

void relay_set_interrupt(struct relay *relay, unsigned cpu, bool level)
{
    if (second_thread_is_busy(relay->thread)) {
        g_array_append_vals(relay->effects, &(struct effect){.cpu = cpu, .level = level}, 1);
    } else {
        relay->host->set_interrupt(cpu, level);
    }
}

static void hold_write(struct relay *relay, uint64_t address, const void *data, size_t size)
{
    guint count = relay->effects->len;
    struct effect *last = count ? &g_array_index(relay->effects, struct effect, count - 1) : NULL;

    if (last && last->size > 0 && last->address + last->size == address) {
        last->size += size;
    } else {
        g_array_append_vals(relay->effects, &(struct effect){address, size}, 1);
    }
    g_byte_array_append(relay->written, data, (guint)size);
    if (address < relay->page.address + PAGE_BYTES && relay->page.address < address + size) {
        relay->page.is_valid = false;
    }
}

static bool write_memory(void *context, uint64_t address, const void *data, size_t size)
{
    struct relay *relay = context;

    if (!relay->host->is_ram(address, size)) {
        return false;
    }
    if (!second_thread_is_busy(relay->thread)) {
        relay->host->write(address, data, size);
    } else if (size > 0) {
        hold_write(relay, address, data, size);
    }
    return true;
}

static void fetch_page(void *context)
{
    struct relay *relay = context;

    relay_deliver(relay);
    relay->host->read(relay->page.address, relay->page.bytes, PAGE_BYTES);
    relay->page.is_valid = true;
}

static bool read_memory(void *context, uint64_t address, void *data, size_t size)
{
    struct relay *relay = context;

    if (!relay->host->is_ram(address, size)) {
        return false;
    }
    if (!second_thread_is_busy(relay->thread)) {
        relay->host->read(address, data, size);
        return true;
    }
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % PAGE_BYTES;
        if (!relay->page.is_valid || relay->page.address != address + done - offset) {
            relay->page.address = address + done - offset;
            second_thread_ask(relay->thread, fetch_page, relay);
        }
        part = MIN(size - done, PAGE_BYTES - offset);
        memcpy((uint8_t *)data + done, relay->page.bytes + offset, part);
    }
    return true;
}

static void fetch_translations(void *context)
{
    struct relay *relay = context;
    struct fetched_translations *fetched = &relay->translations[relay->asking_cpu];

    /* A fault is the end of the buffer's mapping. */
    for (fetched->count = 0; fetched->count < PAGES_AHEAD;) {
        struct plugin_translation *next = &fetched->pages[fetched->count];
        *next = relay->host->translate(relay->asking_cpu,
                                       (fetched->first_page + fetched->count++) * PAGE_BYTES);
        if (next->fault_stage) {
            break;
        }
    }
    relay->cpus_with_translations |= UINT64_C(1) << relay->asking_cpu;
}

static struct plugin_translation translate_ahead(struct relay *relay, unsigned cpu,
                                                 uint64_t address)
{
    struct fetched_translations *fetched = &relay->translations[cpu];
    uint64_t page = address / PAGE_BYTES;

    if (!(relay->cpus_with_translations >> cpu & 1) ||
        page - fetched->first_page >= fetched->count) {
        fetched->first_page = page;
        relay->asking_cpu = cpu;
        second_thread_ask(relay->thread, fetch_translations, relay);
    }
    struct plugin_translation result = fetched->pages[page - fetched->first_page];
    result.address += result.fault_stage ? 0 : address % PAGE_BYTES;
    return result;
}

static struct cssim_translation translate(void *context, size_t cpu, uint64_t address)
{
    struct relay *relay = context;
    struct plugin_translation result = second_thread_is_busy(relay->thread)
                                           ? translate_ahead(relay, (unsigned)cpu, address)
                                           : relay->host->translate((unsigned)cpu, address);

    return (struct cssim_translation){result.address, result.fault_stage, result.fault_status};
}

struct cssim_memory relay_memory(struct relay *relay)
{
    return (struct cssim_memory){relay, read_memory, write_memory, translate};
}
