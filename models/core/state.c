/*
 * A saved state holds the words in which the wires and nodes differ from how they were made. A
 * pointer keeps its first value, so none is carried from one platform into another, and no
 * component needs code of its own for this. A CPU's pointers into its flow are the exception.
 */
#include "cssim/state.h"

#include "core/cpu.h"
#include "core/custom.h"
#include "core/platform.h"

#include <string.h>

#define MAGIC "cssimsav"
#define FNV_BASIS UINT64_C(0xCBF29CE484222325)
#define FNV_PRIME UINT64_C(0x100000001B3)

enum {
    WORD_BYTES = 8
};

struct header {
    char magic[8];
    uint64_t checksum; /* of all that follows it */
    uint64_t fingerprint;
    uint64_t now;
    uint64_t next_stream_attempt;
    uint64_t stream_pause;
    uint64_t stepped_cycles;
    uint64_t awake_count;
};

/* The header is followed by one of these for each node. */
struct node_record {
    uint64_t words_left; /* of its CPU's flow */
    uint64_t block_count;
    uint64_t awake; /* the node in this place of the list */
};

/* Bytes that differ, which follow it. One with no size ends a region. */
struct difference {
    uint64_t offset;
    uint64_t size;
};

struct output {
    uint8_t *bytes;
    size_t room;
    size_t size;
};

static uint64_t hash(uint64_t sum, const void *data, size_t size)
{
    for (const uint8_t *byte = data; size > 0; size--) {
        sum = (sum ^ *byte++) * FNV_PRIME;
    }
    return sum;
}

static uint64_t checksum(const uint8_t *state, size_t size)
{
    const size_t start = offsetof(struct header, fingerprint);
    return hash(FNV_BASIS, state + start, size - start);
}

static uint64_t fingerprint(const struct cssim_platform *platform)
{
    uint64_t sum = hash(FNV_BASIS, CSSIM_VERSION, sizeof(CSSIM_VERSION));

    for (size_t i = 0; i < platform->node_count; i++) {
        const struct node *node = platform->nodes[i];
        const struct cssim_component *component = cssim_custom_component(node);
        const struct cssim_node_config *config = &node->config;
        const uint64_t facts[] = {config->kind,
                                  config->base,
                                  config->cpu,
                                  config->rom_table,
                                  config->stimulus_base,
                                  config->etr,
                                  node->type->size,
                                  node_storage_size(node),
                                  component ? component->state_size : 0};
        sum = hash(sum, facts, sizeof(facts));
        sum = hash(sum, config->settings, sizeof(config->settings));
        sum = hash(sum, config->trigger_inputs, sizeof(config->trigger_inputs));
        sum = hash(sum, config->trigger_outputs, sizeof(config->trigger_outputs));
        for (unsigned port = 0; port < node->type->info.outputs; port++) {
            const struct atb_wire *wire = node->outputs[port];
            const uint64_t ends[] = {(uint64_t)(wire - platform->wires),
                                     wire->to ? wire->to->index : NEVER, wire->to_port};
            sum = hash(sum, ends, sizeof(ends));
        }
    }
    return sum;
}

static struct cpu *cpu_of(struct node *node)
{
    return node->type->source ? node->type->source->cpu(node) : NULL;
}

static void put(struct output *output, const void *data, size_t size)
{
    if (size > 0 && output->size + size <= output->room) {
        memcpy(output->bytes + output->size, data, size);
    }
    output->size += size;
}

static bool differs(const uint8_t *bytes, const uint8_t *first, size_t offset, size_t size)
{
    static const uint8_t zeros[WORD_BYTES];
    return memcmp(bytes + offset, first ? first + offset : zeros,
                  min_u64(WORD_BYTES, size - offset)) != 0;
}

/* `first` is what the region began as, or NULL for zeros. */
static void put_region(struct output *output, const void *region, const uint8_t *first, size_t size)
{
    const uint8_t *bytes = region;

    for (size_t offset = 0; offset < size; offset += WORD_BYTES) {
        size_t start = offset;
        while (offset < size && differs(bytes, first, offset, size)) {
            offset += WORD_BYTES;
        }
        if (offset > start) {
            const struct difference difference = {start, min_u64(offset, size) - start};
            put(output, &difference, sizeof(difference));
            put(output, bytes + start, difference.size);
        }
    }
    put(output, &(struct difference){0}, sizeof(struct difference));
}

static const uint8_t *take_region(const uint8_t *input, void *region)
{
    struct difference difference;

    do {
        memcpy(&difference, input, sizeof(difference));
        input += sizeof(difference);
        memcpy((uint8_t *)region + difference.offset, input, difference.size);
        input += difference.size;
    } while (difference.size > 0);
    return input;
}

static void put_records(struct output *output, const struct cssim_platform *platform)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct cpu *cpu = cpu_of(platform->nodes[i]);
        struct node_record record = {.awake =
                                         i < platform->awake_count ? platform->awake[i]->index : 0};
        if (cpu && cpu_is_busy(cpu)) {
            record.words_left = (uint64_t)(cpu->end - cpu->word);
            record.block_count = cpu->block_count;
        }
        put(output, &record, sizeof(record));
    }
}

static bool can_be_saved(const struct cssim_platform *platform, struct cssim_error *error)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct cssim_component *component = cssim_custom_component(platform->nodes[i]);
        if (component && !component->state) {
            return cssim_fail(error, "the component for %s does not say where its state is",
                              platform->nodes[i]->config.name);
        }
    }
    return true;
}

size_t cssim_platform_save(const struct cssim_platform *platform, void *state, size_t room,
                           struct cssim_error *error)
{
    struct output output = {state, room, sizeof(struct header)};
    const uint8_t *first = platform->pristine;

    if (!can_be_saved(platform, error)) {
        return 0;
    }
    put_records(&output, platform);
    put_region(&output, platform->wires, first, wires_size(platform));
    first += wires_size(platform);
    for (size_t i = 0; i < platform->node_count; i++) {
        const struct node *node = platform->nodes[i];
        const struct cssim_component *component = cssim_custom_component(node);
        put_region(&output, node, first, node->type->size);
        put_region(&output, node->storage, NULL, node_storage_size(node));
        if (component) {
            put(&output, component->state, component->state_size);
        }
        first += node->type->size;
    }
    if (output.size <= room) {
        struct header header = {
            .fingerprint = fingerprint(platform),
            .now = platform->now,
            .next_stream_attempt = platform->next_stream_attempt,
            .stream_pause = platform->stream_pause,
            .stepped_cycles = platform->stepped_cycles,
            .awake_count = platform->awake_count,
        };
        memcpy(header.magic, MAGIC, sizeof(header.magic));
        memcpy(state, &header, sizeof(header));
        header.checksum = checksum(state, output.size);
        memcpy(state, &header, sizeof(header));
    }
    return output.size;
}

static struct node_record record_of(const uint8_t *state, size_t node)
{
    struct node_record record;

    memcpy(&record, state + sizeof(struct header) + node * sizeof(record), sizeof(record));
    return record;
}

static bool read_header(const struct cssim_platform *platform, const uint8_t *state, size_t size,
                        struct header *header, struct cssim_error *error)
{
    if (size < sizeof(*header) || memcmp(state, MAGIC, sizeof(header->magic)) != 0) {
        return cssim_fail(error, "this is no saved state of a platform");
    }
    memcpy(header, state, sizeof(*header));
    if (header->checksum != checksum(state, size)) {
        return cssim_fail(error, "the saved state is damaged or cut off");
    }
    return header->fingerprint == fingerprint(platform) ||
           cssim_fail(error, "the state was saved with other nodes, links or settings, or by "
                             "another version of cssim");
}

static bool check_flows(const struct cssim_platform *platform, const uint8_t *state,
                        const struct cssim_flow *flows, struct cssim_error *error)
{
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node_record record = record_of(state, i);
        if (record.words_left > 0 && (!flows || flows[i].word_count < record.words_left ||
                                      flows[i].block_count < record.block_count)) {
            return cssim_fail(error, "%s was busy, and needs the flow that it had been fed",
                              platform->nodes[i]->config.name);
        }
    }
    return true;
}

static void resume_flow(struct cpu *cpu, struct node_record record, const struct cssim_flow *flow)
{
    cpu->blocks = flow ? flow->blocks : NULL;
    cpu->end = flow ? flow->words + flow->word_count : NULL;
    cpu->word = flow ? cpu->end - record.words_left : NULL;
}

bool cssim_platform_restore(struct cssim_platform *platform, const void *state, size_t size,
                            const struct cssim_flow *flows, struct cssim_error *error)
{
    struct header header = {0};

    if (!can_be_saved(platform, error) || !read_header(platform, state, size, &header, error) ||
        !check_flows(platform, state, flows, error)) {
        return false;
    }
    cssim_platform_rewind(platform);
    platform->now = header.now;
    platform->next_stream_attempt = header.next_stream_attempt;
    platform->stream_pause = header.stream_pause;
    platform->stepped_cycles = header.stepped_cycles;
    platform->awake_count = header.awake_count;

    const uint8_t *input = state;
    input += sizeof(header) + platform->node_count * sizeof(struct node_record);
    input = take_region(input, platform->wires);
    for (size_t i = 0; i < platform->node_count; i++) {
        struct node *node = platform->nodes[i];
        const struct cssim_component *component = cssim_custom_component(node);
        struct node_record record = record_of(state, i);
        input = take_region(input, node);
        input = take_region(input, node->storage);
        if (component) {
            memcpy(component->state, input, component->state_size);
            input += component->state_size;
        }
        if (cpu_of(node)) {
            resume_flow(cpu_of(node), record, record.words_left ? &flows[i] : NULL);
        }
        platform->awake[i] = platform->nodes[record.awake];
    }
    return true;
}
