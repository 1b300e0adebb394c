/* The ETMv4 and ETE trace units. */
#include "driver/access.h"

enum {
    TRCPRGCTLR = 0x004,
    TRCSTATR = 0x00C,
    TRCCONFIGR = 0x010,
    TRCEVENTCTL0R = 0x020,
    TRCEVENTCTL1R = 0x024,
    TRCSTALLCTLR = 0x02C,
    TRCTSCTLR = 0x030,
    TRCSYNCPR = 0x034,
    TRCCCCTLR = 0x038,
    TRCBBCTLR = 0x03C,
    TRCTRACEIDR = 0x040,
    TRCQCTLR = 0x044,
    TRCVICTLR = 0x080,
    TRCVIIECTLR = 0x084,
    TRCVISSCTLR = 0x088,
    TRCIDR8 = 0x180,
    TRCIDR0 = 0x1E0,
    TRCIDR2 = 0x1E8,
    TRCIDR3 = 0x1EC,
    TRCIDR4 = 0x1F0,
    TRCOSLAR = 0x300,
    TRCACVR = 0x400,
    TRCACATR = 0x480,
    TRCAUTHSTATUS = 0xFB8,
    TRCDEVARCH = 0xFBC,
    OSLAR_EL1 = ENCODING(2, 0, 1, 0, 4),
    TRFCR_EL1 = ENCODING(3, 0, 1, 2, 1),

    STATUS_IDLE = 1 << 0,
    STATUS_STABLE = 1 << 1,
    CONFIG_BRANCH_BROADCAST = 1 << 3,
    CONFIG_CYCLE_COUNTS = 1 << 4,
    CONFIG_CONTEXT_ID = 1 << 6,
    CONFIG_TIMESTAMPS = 1 << 11,
    CONFIG_RETURN_STACK = 1 << 12,
    CONFIG_COUNTED_Q_ELEMENTS = 1 << 13,
    STALL_INSTRUCTIONS = 1 << 8,
    VIEW_STARTED = 1 << 9,
    TRFCR_LEVELS = 0x3,
    EVENT_NEVER = 0,
    EVENT_ALWAYS = 1,

    IDR0_BRANCH_BROADCAST = 1 << 5,
    IDR0_CYCLE_COUNTS = 1 << 7,
    IDR0_RETURN_STACK = 1 << 9,
    IDR0_Q_FILTER = 1 << 14,
    IDR0_COUNTED_Q_ELEMENTS = 1 << 15,
    IDR0_TIMESTAMP_SIZE = 0x1F << 24,
    IDR2_CONTEXT_ID_SIZE = 0x1F << 5,
    IDR3_CAN_STALL = 1 << 26,
    IDR4_COMPARATOR_PAIRS = 0xF,
};

static bool supports(struct cssim_fw_device etm, const struct cssim_fw_trace_options *options)
{
    uint32_t features = get(etm, TRCIDR0);

    return (!options->cycle_threshold || (features & IDR0_CYCLE_COUNTS)) &&
           (!options->return_stack || (features & IDR0_RETURN_STACK)) &&
           (!options->branch_broadcast || (features & IDR0_BRANCH_BROADCAST)) &&
           (!options->q_elements ||
            ((features & IDR0_COUNTED_Q_ELEMENTS) && !options->branch_broadcast)) &&
           (!options->timestamps || (features & IDR0_TIMESTAMP_SIZE)) &&
           (!options->context_id || (get(etm, TRCIDR2) & IDR2_CONTEXT_ID_SIZE)) &&
           options->filter_count <= (get(etm, TRCIDR4) & IDR4_COMPARATOR_PAIRS);
}

/* Each filter takes one pair of comparators. */
static void set_filters(struct cssim_fw_device etm, const struct cssim_fw_trace_options *options)
{
    uint32_t ranges = 0;
    uint32_t points = 0;

    for (unsigned pair = 0; pair < options->filter_count; pair++) {
        const struct cssim_fw_filter *filter = &options->filters[pair];
        set_pair(etm, TRCACVR + 16 * pair, filter->first);
        set_pair(etm, TRCACVR + 16 * pair + 8, filter->last);
        set_pair(etm, TRCACATR + 16 * pair, 0);
        set_pair(etm, TRCACATR + 16 * pair + 8, 0);
        if (filter->type == CSSIM_FW_FILTER_RANGE) {
            ranges |= 1U << pair;
        } else {
            points |= 1U << (2 * pair + (filter->type == CSSIM_FW_FILTER_STOP ? 16 : 0));
        }
    }
    set(etm, TRCVIIECTLR, ranges);
    set(etm, TRCVISSCTLR, points);
    set(etm, TRCVICTLR, (uint32_t)options->excluded_levels << 20 | EVENT_ALWAYS);
}

/* An ETE has its CPU's OS lock, and TRFCR in front of its own filters. */
static void allow_trace(struct cssim_fw_device etm, const struct cssim_fw_trace_options *options)
{
    if (etm.has_system_registers) {
        set_system(etm, OSLAR_EL1, 0);
        set_system(etm, TRFCR_EL1, ~(unsigned)options->excluded_levels & TRFCR_LEVELS);
    } else {
        set(etm, TRCOSLAR, 0);
    }
}

static enum cssim_fw_status configure(struct cssim_fw_device etm,
                                      const struct cssim_fw_trace_options *options)
{
    /* Some systems allow no other access under the OS lock. */
    allow_trace(etm, options);
    set(etm, TRCPRGCTLR, 0);
    if (!supports(etm, options)) {
        return CSSIM_FW_UNSUPPORTED;
    }
    if (await(etm, TRCSTATR, STATUS_IDLE, STATUS_IDLE) != CSSIM_FW_OK) {
        return CSSIM_FW_TIMEOUT;
    }
    set(etm, TRCCONFIGR,
        (options->cycle_threshold ? CONFIG_CYCLE_COUNTS : 0) |
            (options->return_stack ? CONFIG_RETURN_STACK : 0) |
            (options->branch_broadcast ? CONFIG_BRANCH_BROADCAST : 0) |
            (options->q_elements ? CONFIG_COUNTED_Q_ELEMENTS : 0) |
            (options->context_id ? CONFIG_CONTEXT_ID : 0) |
            (options->timestamps ? CONFIG_TIMESTAMPS : 0));
    if (options->branch_broadcast) {
        set(etm, TRCBBCTLR, 0);
    }
    if (options->q_elements && (get(etm, TRCIDR0) & IDR0_Q_FILTER)) {
        set(etm, TRCQCTLR, 0);
    }
    set(etm, TRCEVENTCTL0R, 0);
    set(etm, TRCEVENTCTL1R, 0);
    if (get(etm, TRCIDR3) & IDR3_CAN_STALL) {
        set(etm, TRCSTALLCTLR, options->stall ? STALL_INSTRUCTIONS : 0);
    }
    set(etm, TRCTSCTLR, options->timestamps ? EVENT_ALWAYS : EVENT_NEVER);
    set(etm, TRCSYNCPR, options->sync_period);
    set(etm, TRCCCCTLR, options->cycle_threshold);
    set(etm, TRCTRACEIDR, options->trace_id);
    set_filters(etm, options);
    return CSSIM_FW_OK;
}

static enum cssim_fw_status enable(struct cssim_fw_device etm, bool started)
{
    uint32_t view = get(etm, TRCVICTLR) & ~(uint32_t)VIEW_STARTED;

    set(etm, TRCVICTLR, view | (started ? VIEW_STARTED : 0));
    set(etm, TRCPRGCTLR, 1);
    return await(etm, TRCSTATR, STATUS_IDLE, 0);
}

static enum cssim_fw_status disable(struct cssim_fw_device etm, bool *started)
{
    set(etm, TRCPRGCTLR, 0);
    enum cssim_fw_status status = await(etm, TRCSTATR, STATUS_STABLE, STATUS_STABLE);
    *started = get(etm, TRCVICTLR) & VIEW_STARTED;
    return status;
}

static void read_ids(struct cssim_fw_device etm, struct cssim_fw_source_ids *ids)
{
    ids->config = get(etm, TRCCONFIGR);
    ids->trace_id = get(etm, TRCTRACEIDR);
    for (unsigned n = 0; n < sizeof(ids->idr) / sizeof(ids->idr[0]); n++) {
        ids->idr[n] = get(etm, n < 8 ? TRCIDR0 + 4 * n : TRCIDR8 + 4 * (n - 8));
    }
    ids->authentication = get(etm, TRCAUTHSTATUS);
    ids->architecture = get(etm, TRCDEVARCH);
}

const struct cssim_fw_source_driver cssim_fw_etm4 = {configure, enable, disable, read_ids};
