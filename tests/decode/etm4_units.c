/* Random legal settings for ETMv4 and ETE. */
#include "../unit/etm4_random.h"
#include "trial.h"

#include "cssim/power.h"
#include "tree/settings.h"

enum {
    TRCCONFIGR = 0x010,
    TRCIDR8 = 0x180,
    TRCIDR0 = 0x1E0,
    TRFCR_EL2 = CSSIM_SYSTEM_REGISTER(3, 4, 1, 2, 1),
    CONFIG_VMID = 1 << 7,
    CONFIG_UNCOUNTED_Q = 1 << 14,
    CONFIG_VMID_OPTION = 1 << 15,
    IDR0_RETURN_STACK = 1 << 9,
    IDR0_Q_ELEMENTS = 1 << 15,
    IDR0_COMMITS_APART = 1 << 29,
    COMMITS_IN_COUNTS_VERSION = 0x010601,
};

struct choice {
    GRand *random;
    GPtrArray *settings;
    struct trial *trial;
};

static uint32_t choose_below(void *choice, uint32_t limit)
{
    return below(((struct choice *)choice)->random, limit);
}

static void add_setting(void *choice, const struct cssim_setting *setting, uint64_t value)
{
    g_autofree char *text = settings_format(setting, value);
    g_ptr_array_add(((struct choice *)choice)->settings,
                    g_strdup_printf("et*.%s=%s", setting->name, text));
}

static uint64_t choose_address(void *choice)
{
    return trial_pick_address(((struct choice *)choice)->trial);
}

static void write_register(void *choice, unsigned offset, uint32_t value)
{
    trial_write(((struct choice *)choice)->trial, offset, value);
}

static struct etm4_chooser chooser(struct choice *choice, enum cssim_kind kind)
{
    return (struct etm4_chooser){choice,      kind,           choose_below,
                                 add_setting, choose_address, write_register};
}

static void choose_etm4_settings(GRand *random, GPtrArray *settings)
{
    struct choice choice = {random, settings};
    const struct etm4_chooser choices = chooser(&choice, CSSIM_KIND_ETM4);
    etm4_choose_settings(&choices);
}

static void choose_ete_settings(GRand *random, GPtrArray *settings)
{
    struct choice choice = {random, settings};
    const struct etm4_chooser choices = chooser(&choice, CSSIM_KIND_ETE);
    etm4_choose_settings(&choices);
}

static bool can_decode_cycle_counts(const struct trial *trial)
{
    return trial_read(trial, TRCIDR8) == 0 || (trial_read(trial, TRCIDR0) & IDR0_COMMITS_APART) ||
           ocsd_get_version() >= COMMITS_IN_COUNTS_VERSION;
}

/* A decoder is told some of them once, so those are the same in each session. */
static struct cssim_fw_trace_options choose_options(struct trial *trial, GRand *fixed)
{
    const uint32_t features = trial_read(trial, TRCIDR0);
    GRand *random = trial->random;
    struct cssim_fw_trace_options options = {
        .trace_id = 0x10,
        .excluded_levels = (uint8_t)(chance(random, 30) ? 6 : 0),
        .context_id = chance(fixed, 50),
        .timestamps = chance(fixed, 50),
        .cycle_threshold =
            (uint16_t)(chance(fixed, 40) && can_decode_cycle_counts(trial) ? 4 + below(random, 100)
                                                                           : 0),
        .sync_period = (uint8_t)(8 + below(random, 4)),
        .stall = chance(random, 60),
        .return_stack = chance(fixed, 40) && (features & IDR0_RETURN_STACK),
        .branch_broadcast = chance(fixed, 20),
        .filter_count = chance(random, 30) ? below(random, CSSIM_FW_MAX_FILTERS + 1) : 0,
    };

    options.q_elements =
        chance(random, 50) && (features & IDR0_Q_ELEMENTS) && !options.branch_broadcast;
    for (size_t i = 0; i < options.filter_count; i++) {
        uint64_t first = trial_pick_address(trial);
        options.filters[i] =
            (struct cssim_fw_filter){below(random, 3), first, first + below(random, 800)};
    }
    return options;
}

static void program(struct trial *trial)
{
    g_autoptr(GRand) fixed = g_rand_new_with_seed(~trial->seed);
    const struct cssim_fw_device device = machine_device(trial->machine, trial->node);
    struct choice choice = {trial->random, .trial = trial};
    const struct etm4_chooser choices =
        chooser(&choice, description_node(trial->description, trial->node)->kind);
    const struct cssim_fw_trace_options options = choose_options(trial, fixed);

    if (chance(trial->random, 30)) {
        cssim_platform_set_power(trial->machine->platform, trial->node, false);
        cssim_platform_set_power(trial->machine->platform, trial->node, true);
    }
    g_assert(cssim_fw_etm4.configure(device, &options) == CSSIM_FW_OK);
    uint32_t more = chance(fixed, 40) ? CONFIG_VMID : 0;
    more |= chance(fixed, 50) ? CONFIG_VMID_OPTION : 0;
    more |= options.q_elements && chance(trial->random, 50) ? CONFIG_UNCOUNTED_Q : 0;
    trial_write(trial, TRCCONFIGR, trial_read(trial, TRCCONFIGR) | more);
    if (device.has_system_registers) {
        device.io->system_write(device.io->context, device.cpu, TRFCR_EL2,
                                chance(trial->random, 70) ? 0xB : 0x2);
    }
    if (chance(trial->random, 60)) {
        etm4_choose_resources(&choices);
    }
}

static void pulse_input(struct trial *trial)
{
    cssim_platform_signal(trial->machine->platform, trial->node,
                          CSSIM_SIGNAL_EXTERNAL_INPUT + below(trial->random, 4));
}

#define COMMON_ABSENCES                                                                    \
    {"I_COND_*", "Conditional instructions are not traced, as on Arm's A-profile cores"},  \
        {"*_DS_MKR", "Data trace is not offered, as on Arm's A-profile cores"},            \
        {"I_COMMIT_WIN_MV", "It is reserved in ETE, and OpenCSD does not decode it"},      \
        {"*_ADDR_L_64IS1",                                                                 \
         "T32 code lies below 4 GB, and is entered from above only with a context"},       \
        {"I_ITE", "Instrumentation came with ETE 1.3, and the cores here go up to 1.1"},   \
        {"I_FUNC_RET", "Only M-profile cores send it"},                                    \
        {"I_PE_RESET", "A flow has no reset of the CPU. `replay` of a snapshot keeps it"}, \
        {"I_IGNORE", "It is padding, which software adds. The ATB here carries part of a beat"},

static const struct absence etm4_absences[] = {
    {"I_TRANS_*", "Only an ETE has transactions"},
    {"I_S??_ADDR_*", "Only an ETE has source addresses"},
    {"I_TS_MARKER", "It came with ETMv4.6, and the cores here go up to 4.2"},
    {"I_CTXT", "Arm's cores send a context with its address. `replay` of a snapshot keeps it"},
    COMMON_ABSENCES{NULL, NULL},
};

static const struct absence ete_absences[] = {
    {"I_EXCEPT_RTN", "ETE has no such packet"},
    COMMON_ABSENCES{NULL, NULL},
};

const struct unit_under_test etm4_under_test = {
    "etm4", "ETMv4", choose_etm4_settings, program, NULL, etm4_absences, pulse_input};
const struct unit_under_test ete_under_test = {"ete", "ETE",        choose_ete_settings, program,
                                               NULL,  ete_absences, pulse_input};
