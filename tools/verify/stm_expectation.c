#include "verify/stm_expectation.h"

#include <string.h>

/* Word offsets. */
enum {
    PORT_ENABLES = 0xE00 / 4,
    PORT_SELECT = 0xE60 / 4,
    MASTER_SELECT = 0xE64 / 4,
    PORT_OVERRIDE = 0xE68 / 4,
    MASTER_OVERRIDE = 0xE6C / 4,
    CONTROL = 0xE80 / 4,
    REGISTER_WORDS = 1024,
};

struct stm_oracle {
    uint32_t registers[REGISTER_WORDS];
    uint64_t channels;
    uint64_t first_master;
    bool has_master_per_cpu;
    bool is_32_bit;
    const char *wide_writes;
    GArray *messages;
};

static json_object *setting(json_object *stats, const char *name, const char *property)
{
    g_autofree char *key = g_strconcat(name, ".", property, NULL);
    return json_object_object_get(json_object_object_get(stats, "settings"), key);
}

/* The selector's bits above its lowest 1 must equal the number's upper bits. */
static bool is_selected(uint32_t selector, uint32_t number)
{
    int ignored = g_bit_nth_lsf(selector, -1);
    return ignored < 0 || selector >> (ignored + 1) == number >> ignored;
}

static bool has_master(const struct stm_oracle *oracle, unsigned word, uint8_t master)
{
    return !(oracle->registers[word] & 1) ||
           is_selected(oracle->registers[word] >> 15 & 0xFF, master);
}

static bool is_traced(const struct stm_oracle *oracle, const struct flow_stimulus *write,
                      uint8_t master)
{
    const uint32_t *registers = oracle->registers;
    uint32_t channel = write->offset >> 8;
    unsigned place = write->offset >> 5 & 3;

    return (registers[CONTROL] & 1) && channel < oracle->channels && (place == 0 || place == 3) &&
           (write->size == 1 || write->size == 2 || write->size == 4 || write->size == 8) &&
           (registers[PORT_ENABLES] >> channel % 32 & 1) &&
           ((registers[PORT_SELECT] & 3) != 3 ||
            (is_selected(registers[PORT_SELECT] >> 20, channel / 32) &&
             has_master(oracle, MASTER_SELECT, master)));
}

static void add_message(struct stm_oracle *oracle, struct stm_message message, unsigned bits,
                        uint64_t value)
{
    bool compresses = oracle->registers[CONTROL] >> 5 & 1;

    if (message.element.type == CSSIM_STP_DATA) {
        message.element.value = bits == 64 ? value : value & ((UINT64_C(1) << bits) - 1);
        message.element.bits = (uint8_t)bits;
    }
    for (unsigned fewer = 4; compresses && fewer < message.element.bits; fewer *= 2) {
        message.element.bits =
            message.element.value >> fewer ? message.element.bits : (uint8_t)fewer;
    }
    g_array_append_val(oracle->messages, message);
}

/* False if it is ignored. */
static bool take_write(struct stm_oracle *oracle, const struct flow_stimulus *write)
{
    uint64_t number = oracle->first_master + (oracle->has_master_per_cpu ? write->cpu : 0);
    uint8_t master = (uint8_t)(number % 64 + (write->flags & FLOW_STIMULUS_SECURE ? 0 : 64));
    uint32_t override = oracle->registers[PORT_OVERRIDE];
    bool is_data = !(write->offset & 0x60);
    bool is_first_pair = !(write->offset & 0x10);

    if (!is_traced(oracle, write, master)) {
        return false;
    }
    if (!is_selected(override >> 15, write->offset >> 8) ||
        !has_master(oracle, MASTER_OVERRIDE, master)) {
        override = 0;
    }
    struct stm_message message = {
        .element = {is_data         ? CSSIM_STP_DATA
                    : is_first_pair ? CSSIM_STP_FLAG
                                    : CSSIM_STP_TRIGGER,
                    master, (uint16_t)(write->offset >> 8), .is_marked = is_data && is_first_pair},
        .wants_timestamp =
            (oracle->registers[CONTROL] & 2) && (!(write->offset & 8) || (override & 4)),
        .may_drop = (override & 3) == 2 || ((override & 3) != 1 && (write->offset & 0x80)),
        .dropped = write->dropped,
        .has_second_half = write->size == 8 &&
                           (oracle->is_32_bit || ((write->flags & FLOW_STIMULUS_AARCH32) &&
                                                  g_strcmp0(oracle->wide_writes, "whole") != 0)),
    };
    if (!message.has_second_half) {
        add_message(oracle, message, 8U * write->size, write->value);
        return true;
    }
    unsigned first_shift = g_strcmp0(oracle->wide_writes, "high-first") == 0 ? 32 : 0;
    add_message(oracle, message, 32, write->value >> first_shift);
    message.has_second_half = false;
    add_message(oracle, message, 32, write->value >> (32 - first_shift));
    return true;
}

GArray *stm_expect_messages(GBytes *events, json_object *stats, const char *name, uint64_t *ignored,
                            GError **error)
{
    g_autoptr(GArray) messages = g_array_new(false, false, sizeof(struct stm_message));
    struct stm_oracle oracle = {
        .channels = json_object_get_uint64(setting(stats, name, "channels")),
        .first_master = json_object_get_uint64(setting(stats, name, "first-master")),
        .has_master_per_cpu = json_object_get_boolean(setting(stats, name, "master-per-cpu")),
        .is_32_bit = g_strcmp0(json_object_get_string(setting(stats, name, "model")), "stm") == 0,
        .wide_writes = json_object_get_string(setting(stats, name, "wide-writes")),
        .messages = messages,
    };
    const uint64_t node = stats_number(stats_component(stats, name), "node");
    AUTO(flow_reader) reader = flow_reader_new(events, error);
    struct flow_record record;
    const uint32_t *payload;
    GError *damage = NULL;

    while (reader && flow_reader_next(reader, &record, &payload, &damage)) {
        struct flow_stimulus write;
        if (record.node == node && record.type == FLOW_REGISTER_WRITE) {
            oracle.registers[payload[0] / 4 % REGISTER_WORDS] = payload[1];
        } else if (record.node == node && record.type == FLOW_STIMULUS) {
            memcpy(&write, payload, sizeof(write));
            *ignored += !take_write(&oracle, &write);
        }
    }
    if (damage) {
        g_propagate_error(error, damage);
    }
    return reader && !damage ? g_steal_pointer(&messages) : NULL;
}
