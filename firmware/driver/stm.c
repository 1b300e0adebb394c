/* The System Trace Macrocell. */
#include "driver/access.h"
#include "driver/system.h"

enum {
    STMHEER = 0xD00,
    STMHEBSR = 0xD60,
    STMHEMCR = 0xD64,
    STMHEFEAT1R = 0xDF8,
    STMSPER = 0xE00,
    STMSPSCR = 0xE60,
    STMSPTRIGCSR = 0xE70,
    STMTCSR = 0xE80,
    STMTSFREQR = 0xE8C,
    STMSYNCR = 0xE90,
    STMFEAT2R = 0xEA4,

    HEMCR_ON_WITH_ERRORS = 0x5,
    SPTRIGCSR_DIRECT_TO_BUS = 1 << 4,
    TCSR_EN = 1 << 0,
    TCSR_TSEN = 1 << 1,
    TCSR_COMPEN = 1 << 5,
    TCSR_BUSY = 1 << 23,

    CHANNEL_BYTES = 0x100,
    PLACE_DATA_TIMESTAMPED = 0x10,
    PLACE_DATA = 0x18,
    PLACE_FLAG = 0x68,
    PLACE_TRIGGER_TIMESTAMPED = 0x70,
    PLACE_INVARIANT = 0x80,
};

void cssim_fw_stm_enable(struct cssim_fw_device stm, const struct cssim_fw_stm_options *options)
{
    uint32_t banks = (get(stm, STMHEFEAT1R) >> 15 & 0x1FF) / 32;

    for (uint32_t bank = banks < 2 ? banks : 2; bank-- > 0;) {
        set(stm, STMHEBSR, bank);
        set(stm, STMHEER, (uint32_t)(options->events >> (32 * bank)));
    }
    set(stm, STMHEMCR, options->events ? HEMCR_ON_WITH_ERRORS : 0);
    set(stm, STMSPTRIGCSR, SPTRIGCSR_DIRECT_TO_BUS);
    set(stm, STMSPSCR, 0);
    set(stm, STMSPER, UINT32_MAX);
    set(stm, STMTSFREQR, options->timestamp_hertz);
    set(stm, STMSYNCR, options->sync_period);
    set(stm, STMTCSR,
        (uint32_t)options->trace_id << 16 | (options->compress ? TCSR_COMPEN : 0) |
            (options->timestamps ? TCSR_TSEN : 0) | TCSR_EN);
}

enum cssim_fw_status cssim_fw_stm_disable(struct cssim_fw_device stm)
{
    set(stm, STMTCSR, get(stm, STMTCSR) & ~(uint32_t)TCSR_EN);
    return await(stm, STMTCSR, TCSR_BUSY, 0);
}

unsigned cssim_fw_stm_data_bytes(struct cssim_fw_device stm)
{
    return get(stm, STMFEAT2R) >> 12 & 0xF ? 8 : 4;
}

static void store(const struct cssim_fw_stm_channel *channel, unsigned place, uint64_t value,
                  unsigned size)
{
    unsigned offset =
        channel->number * CHANNEL_BYTES + place + (channel->may_drop ? PLACE_INVARIANT : 0);

    channel->store(channel->context, channel->stimulus_base + offset, value, size);
}

void cssim_fw_stm_send(const struct cssim_fw_stm_channel *channel, const void *message, size_t size)
{
    const uint8_t *bytes = message;
    unsigned width = channel->data_bytes;

    for (size_t sent = 0; sent < size; sent += width) {
        uint64_t value = 0;
        while (width > size - sent) {
            width /= 2;
        }
        for (unsigned byte = width; byte-- > 0;) {
            value = value << 8 | bytes[sent + byte];
        }
        store(channel, sent == 0 ? PLACE_DATA_TIMESTAMPED : PLACE_DATA, value, width);
    }
    store(channel, PLACE_FLAG, 0, 1);
}

void cssim_fw_stm_trigger(const struct cssim_fw_stm_channel *channel)
{
    store(channel, PLACE_TRIGGER_TIMESTAMPED, 0, 1);
}
