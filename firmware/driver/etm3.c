/* The ETMv3 and PTM trace units. */
#include "driver/access.h"

enum {
    ETMCR = 0x000,
    ETMCCR = 0x004,
    ETMTRIGGER = 0x008,
    ETMSR = 0x010,
    ETMSCR = 0x014,
    ETMTSSCR = 0x018,
    ETMTEEVR = 0x020,
    ETMTECR1 = 0x024,
    ETMFFRR = 0x028,
    ETMFFLR = 0x02C,
    ETMVDEVR = 0x030,
    ETMVDCR1 = 0x034,
    ETMVDCR3 = 0x03C,
    ETMACVR = 0x040,
    ETMACTR = 0x080,
    ETMSYNCFR = 0x1E0,
    ETMIDR = 0x1E4,
    ETMCCER = 0x1E8,
    ETMTSEVR = 0x1F8,
    ETMTRACEIDR = 0x200,
    ETMOSLAR = 0x300,

    CONTROL_DATA_VALUES = 1 << 2,
    CONTROL_DATA_ADDRESSES = 1 << 3,
    CONTROL_STALL = 1 << 7,
    CONTROL_BRANCH_BROADCAST = 1 << 8,
    CONTROL_PROGRAMMING = 1 << 10,
    CONTROL_PORT = 1 << 11,
    CONTROL_CYCLE_ACCURATE = 1 << 12,
    CONTROL_CONTEXT_ID = 3 << 14,
    CONTROL_TIMESTAMPS = 1 << 28,
    CONTROL_RETURN_STACK = 1 << 29,
    STATUS_PROGRAMMING = 1 << 1,
    STATUS_STARTED = 1 << 2,
    ENABLE_EXCLUDES = 1 << 24,
    ENABLE_START_STOP = 1 << 25,
    VIEW_DATA_EXCLUDES_ONLY = 1 << 16,
    EVENT_ALWAYS = 0x6F,
    EVENT_NEVER = 0x406F,
    EVENT_RANGE = 0x10,
    ACCESS_EXECUTE = 1,
    ACCESS_LOAD_OR_STORE = 4,
    /* Non-secure User mode only, and Non-secure modes but User. */
    ACCESS_USER = 1 << 11 | 1 << 13,
    ACCESS_PRIVILEGED = 1 << 13,
    PTM_ARCHITECTURE = 3,
    STALL_ROOM = 1,
    LONGEST_SYNC_PERIOD = 0xFFF,
    COMPARATOR_PAIRS = 0xF,
    LEVEL_USER = 1 << 0,
    LEVEL_KERNEL = 1 << 1,
};

static uint32_t control_for(const struct cssim_fw_trace_options *options)
{
    return CONTROL_PROGRAMMING | (options->data_values ? CONTROL_DATA_VALUES : 0) |
           (options->data_addresses ? CONTROL_DATA_ADDRESSES : 0) |
           (options->branch_broadcast ? CONTROL_BRANCH_BROADCAST : 0) |
           (options->cycle_threshold ? CONTROL_CYCLE_ACCURATE : 0) |
           (options->context_id ? CONTROL_CONTEXT_ID : 0) |
           (options->timestamps ? CONTROL_TIMESTAMPS : 0) |
           (options->return_stack ? CONTROL_RETURN_STACK : 0);
}

/* A range ends below its second address. */
static void set_range(struct cssim_fw_device etm, unsigned pair, uint64_t first, uint64_t last,
                      uint32_t access)
{
    set(etm, ETMACVR + 8 * pair, first < UINT32_MAX ? (uint32_t)first : UINT32_MAX);
    set(etm, ETMACVR + 8 * pair + 4, last < UINT32_MAX ? (uint32_t)last + 1 : UINT32_MAX);
    set(etm, ETMACTR + 8 * pair, access);
    set(etm, ETMACTR + 8 * pair + 4, access);
}

static bool is_ptm(struct cssim_fw_device etm)
{
    return (get(etm, ETMIDR) >> 8 & 0xF) == PTM_ARCHITECTURE;
}

/* From PTM 1.1 and ETMv3.5. */
static bool knows_modes(struct cssim_fw_device etm)
{
    return (get(etm, ETMIDR) >> 4 & 0xF) >= (is_ptm(etm) ? 1U : 5U);
}

/* Only a comparator can tell the modes apart, so one that covers all stands in for no range. */
static bool set_filters(struct cssim_fw_device etm, const struct cssim_fw_trace_options *options)
{
    uint32_t access = ACCESS_EXECUTE | (!knows_modes(etm)                         ? 0
                                        : options->excluded_levels & LEVEL_KERNEL ? ACCESS_USER
                                        : options->excluded_levels & LEVEL_USER ? ACCESS_PRIVILEGED
                                                                                : 0);
    uint32_t ranges = 0;
    uint32_t points = 0;
    unsigned pair = 0;

    for (; pair < options->filter_count; pair++) {
        const struct cssim_fw_filter *filter = &options->filters[pair];
        set_range(etm, pair, filter->first, filter->last, access);
        if (filter->type == CSSIM_FW_FILTER_RANGE) {
            ranges |= 1U << pair;
        } else {
            points |= 1U << (2 * pair + (filter->type == CSSIM_FW_FILTER_STOP ? 16 : 0));
        }
    }
    if (!ranges) {
        set_range(etm, pair, 0, UINT32_MAX, access);
        ranges = 1U << pair++;
    }
    set(etm, ETMTSSCR, points);
    set(etm, ETMTECR1, ranges | (points ? ENABLE_START_STOP : 0));
    set(etm, ETMTEEVR, EVENT_ALWAYS);
    if (options->data_addresses || options->data_values) {
        set(etm, ETMVDEVR, EVENT_ALWAYS);
        set(etm, ETMVDCR1, 0);
        set(etm, ETMVDCR3, options->has_data_range ? 1U << pair : VIEW_DATA_EXCLUDES_ONLY);
    }
    if (options->has_data_range) {
        set_range(etm, pair++, options->data_first, options->data_last, ACCESS_LOAD_OR_STORE);
    }
    return pair <= (get(etm, ETMCCR) & COMPARATOR_PAIRS);
}

static enum cssim_fw_status configure(struct cssim_fw_device etm,
                                      const struct cssim_fw_trace_options *options)
{
    uint32_t control = control_for(options) | (is_ptm(etm) ? 0 : CONTROL_PORT);
    uint32_t sync_period =
        options->sync_period < 12 ? 1U << options->sync_period : LONGEST_SYNC_PERIOD;

    set(etm, ETMOSLAR, 0);
    set(etm, ETMCR, CONTROL_PROGRAMMING);
    if (await(etm, ETMSR, STATUS_PROGRAMMING, STATUS_PROGRAMMING) != CSSIM_FW_OK) {
        return CSSIM_FW_TIMEOUT;
    }
    /* A bit that the unit lacks reads as zero. One that cannot stall still traces. */
    set(etm, ETMCR, control | (options->stall ? CONTROL_STALL : 0));
    if ((get(etm, ETMCR) & control) != control || !set_filters(etm, options)) {
        return CSSIM_FW_UNSUPPORTED;
    }
    if (get(etm, ETMCR) & CONTROL_STALL) {
        set(etm, ETMFFLR, STALL_ROOM);
    }
    if (!is_ptm(etm)) {
        set(etm, ETMFFRR, ENABLE_EXCLUDES);
    }
    set(etm, ETMTRIGGER, EVENT_NEVER);
    if (options->timestamps) {
        set(etm, ETMTSEVR, EVENT_ALWAYS);
    }
    set(etm, ETMSYNCFR, sync_period);
    set(etm, ETMTRACEIDR, options->trace_id);
    return CSSIM_FW_OK;
}

static enum cssim_fw_status enable(struct cssim_fw_device etm, bool started)
{
    set(etm, ETMSR, started ? STATUS_STARTED : 0);
    set(etm, ETMCR, get(etm, ETMCR) & ~(uint32_t)CONTROL_PROGRAMMING);
    return await(etm, ETMSR, STATUS_PROGRAMMING, 0);
}

static enum cssim_fw_status disable(struct cssim_fw_device etm, bool *started)
{
    /* The status waits for the FIFO to drain, which a full sink would hold up. */
    set(etm, ETMCR, get(etm, ETMCR) | CONTROL_PROGRAMMING);
    *started = get(etm, ETMSR) & STATUS_STARTED;
    return CSSIM_FW_OK;
}

static void read_ids(struct cssim_fw_device etm, struct cssim_fw_source_ids *ids)
{
    *ids = (struct cssim_fw_source_ids){
        .config = get(etm, ETMCR) & ~(uint32_t)CONTROL_PROGRAMMING,
        .trace_id = get(etm, ETMTRACEIDR),
        .etmidr = get(etm, ETMIDR),
        .etmccer = get(etm, ETMCCER),
    };
}

const struct cssim_fw_source_driver cssim_fw_etm3 = {configure, enable, disable, read_ids};
