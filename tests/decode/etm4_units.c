/* Random legal settings for ETMv4 and ETE. */
#include "trial.h"

static void choose_settings(GRand *random, GPtrArray *settings)
{
    g_ptr_array_add(settings, g_strdup_printf("et*.return-stack-depth=%u", 1 + below(random, 16)));
}

static void program(struct trial *trial)
{
    /* A decoder is told the options once, so they are the same in each session. */
    g_autoptr(GRand) fixed = g_rand_new_with_seed(~trial->seed);
    GRand *random = trial->random;
    struct cssim_fw_trace_options options = {
        .trace_id = 0x10,
        .excluded_levels = (uint8_t)(chance(random, 30) ? 6 : 0),
        .context_id = chance(fixed, 50),
        .timestamps = chance(fixed, 50),
        .cycle_threshold = (uint16_t)(chance(fixed, 40) ? 4 + below(random, 100) : 0),
        .sync_period = (uint8_t)(8 + below(random, 4)),
        .stall = chance(random, 60),
        .return_stack = chance(fixed, 40),
        .branch_broadcast = chance(fixed, 20),
        .filter_count = chance(random, 40) ? below(random, CSSIM_FW_MAX_FILTERS + 1) : 0,
    };

    for (size_t i = 0; i < options.filter_count; i++) {
        uint64_t first = trial_pick_address(trial);
        options.filters[i] =
            (struct cssim_fw_filter){below(random, 3), first, first + below(random, 800)};
    }
    g_assert(cssim_fw_etm4.configure(machine_device(trial->machine, trial->node), &options) ==
             CSSIM_FW_OK);
}

static const struct absence absences[] = {{NULL, NULL}};

const struct unit_under_test etm4_under_test = {"etm4",  "ETMv4", choose_settings,
                                                program, NULL,    absences};
const struct unit_under_test ete_under_test = {"ete",   "ETE", choose_settings,
                                               program, NULL,  absences};
