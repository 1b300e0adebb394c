/* Random legal settings for PTM and ETMv3. The offsets are from Arm's manuals. */
#include "trial.h"

enum {
    ETMCR = 0x000,
    ETMTRIGGER = 0x008,
    ETMTSSCR = 0x018,
    ETMTECR2 = 0x01C,
    ETMTEEVR = 0x020,
    ETMTECR1 = 0x024,
    ETMFFLR = 0x02C,
    ETMVDEVR = 0x030,
    ETMVDCR1 = 0x034,
    ETMVDCR3 = 0x03C,
    ETMACVR = 0x040,
    ETMACTR = 0x080,
    ETMDCVR = 0x0C0,
    ETMDCMR = 0x100,
    ETMCNTRLDVR = 0x140,
    ETMCNTENR = 0x150,
    ETMCNTRLDEVR = 0x160,
    ETMCNTVR = 0x170,
    ETMSQ12EVR = 0x180,
    ETMSQR = 0x19C,
    ETMCIDCVR = 0x1B0,
    ETMCIDCMR = 0x1BC,
    ETMSYNCFR = 0x1E0,
    ETMTSEVR = 0x1F8,
    ETMTRACEIDR = 0x200,
    ETMVMIDCVR = 0x240,
    ETMOSLAR = 0x300,

    ALWAYS = 0x6F,
    NEVER = 0x406F,
    PROGRAMMING_AND_PORT = 0xC00,
};

static void choose_ptm(GRand *random, GPtrArray *settings)
{
    g_ptr_array_add(settings, g_strdup_printf("etm0.core=cortex-a%d", chance(random, 70) ? 15 : 9));
    g_ptr_array_add(settings, g_strdup_printf("etm0.return-stack-depth=%u", 1 + below(random, 16)));
}

static void choose_etm3(GRand *random, GPtrArray *settings)
{
    g_ptr_array_add(settings, g_strdup_printf("etm0.core=cortex-a%d", chance(random, 70) ? 7 : 8));
}

static bool is_etm3(const struct trial *trial)
{
    return description_node(trial->description, trial->node)->kind == CSSIM_KIND_ETM3;
}

/* Each of the bits, with this chance. */
static uint32_t some_of(GRand *random, uint32_t bits, int percent)
{
    uint32_t chosen = 0;

    for (; bits; bits &= bits - 1) {
        chosen |= chance(random, percent) ? bits & -bits : 0;
    }
    return chosen;
}

static uint32_t pick_event(GRand *random)
{
    static const uint8_t resources[] = {0x00, 0x01, 0x02, 0x05, 0x07, 0x10, 0x11, 0x12, 0x13, 0x40,
                                        0x41, 0x50, 0x51, 0x52, 0x58, 0x5B, 0x5F, 0x6D, 0x6E, 0x6F};

    return below(random, 8) << 14 | (uint32_t)resources[below(random, sizeof(resources))] << 7 |
           resources[below(random, sizeof(resources))];
}

static void program_comparators(const struct trial *trial, bool is_busy)
{
    GRand *random = trial->random;

    for (unsigned pair = 0; pair < 4; pair++) {
        bool is_data = is_etm3(trial) && pair < 2 && chance(random, 40);
        uint32_t type = is_data   ? (4 + below(random, 3)) | some_of(random, 0x78, 30)
                        : is_busy ? below(random, 4)
                                  : 1;
        uint32_t low = is_data ? WALKER_DATA + below(random, WALKER_DATA_BYTES)
                               : (uint32_t)trial_pick_address(trial);
        type |= some_of(random, 0xFD00, 10);
        trial_write(trial, ETMACVR + 8 * pair, low);
        trial_write(trial, ETMACVR + 8 * pair + 4, low + below(random, is_data ? 128 : 1200));
        trial_write(trial, ETMACTR + 8 * pair, type);
        trial_write(trial, ETMACTR + 8 * pair + 4, type);
        trial_write(trial, ETMDCVR + 8 * (pair % 2), below(random, 3));
        trial_write(trial, ETMDCMR + 8 * (pair % 2), some_of(random, 0xFF00FF01, 30));
    }
    trial_write(trial, ETMCIDCVR, WALKER_ID_STEP * below(random, WALKER_IDS));
    trial_write(trial, ETMCIDCMR, chance(random, 50) ? 0 : 0xFFFFFF01);
    trial_write(trial, ETMVMIDCVR, below(random, WALKER_IDS));
}

static void program_events(const struct trial *trial, bool is_busy)
{
    GRand *random = trial->random;

    for (unsigned i = 0; i < 2; i++) {
        trial_write(trial, ETMCNTRLDVR + 4 * i, below(random, 200));
        trial_write(trial, ETMCNTVR + 4 * i, below(random, 200));
        trial_write(trial, ETMCNTENR + 4 * i, is_busy ? pick_event(random) : NEVER);
        trial_write(trial, ETMCNTRLDEVR + 4 * i,
                    is_busy ? (chance(random, 50) ? 0x40 + i : pick_event(random)) : NEVER);
    }
    for (unsigned i = 0; i < 6; i++) {
        trial_write(trial, ETMSQ12EVR + 4 * i,
                    is_busy && chance(random, 60) ? pick_event(random) : NEVER);
    }
    trial_write(trial, ETMSQR, below(random, 3));
    trial_write(trial, ETMTEEVR, is_busy && chance(random, 70) ? pick_event(random) : ALWAYS);
    trial_write(trial, ETMVDEVR, chance(random, 30) ? pick_event(random) : ALWAYS);
    trial_write(trial, ETMTRIGGER, is_busy && chance(random, 40) ? pick_event(random) : NEVER);
    trial_write(trial, ETMTSEVR,
                is_busy              ? pick_event(random)
                : chance(random, 50) ? ALWAYS
                                     : NEVER);
}

static void program(struct trial *trial)
{
    GRand *random = trial->random;
    /* Half of the sessions leave the counters and the sequencer alone, as the fast path needs. */
    bool is_busy = chance(random, 50);
    bool excludes = chance(random, 60);

    trial_write(trial, ETMOSLAR, 0);
    trial_write(trial, ETMCR,
                PROGRAMMING_AND_PORT | some_of(random, 0x7000C080, 50) |
                    some_of(random, 0x4110C, 22));
    program_comparators(trial, is_busy);
    program_events(trial, is_busy);
    trial_write(trial, ETMTSSCR, some_of(random, 0xFF00FF, 20));
    trial_write(trial, ETMTECR1,
                some_of(random, 0xF, excludes ? 20 : 80) | (uint32_t)excludes << 24 |
                    some_of(random, 1U << 25, 25));
    trial_write(trial, ETMTECR2, some_of(random, 0xFF, 10));
    trial_write(trial, ETMVDCR1, some_of(random, 0xFF00FF, 15));
    trial_write(trial, ETMVDCR3, some_of(random, 0x1000F, 50) | some_of(random, 0xF00, 15));
    trial_write(trial, ETMFFLR, below(random, 64));
    trial_write(trial, ETMSYNCFR, 100 + below(random, 1000));
    trial_write(trial, ETMTRACEIDR, 0x10);
}

#define NEEDS_NO_PADDING \
    "It pads a port or a FIFO of fixed width. The ATB here carries part of a beat"

static const struct absence ptm_absences[] = {{"IGNORE", NEEDS_NO_PADDING}, {NULL, NULL}};

static const struct absence etm3_absences[] = {
    {"IGNORE", NEEDS_NO_PADDING},
    {"OOO_*", "QEMU completes loads in order"},
    {"STORE_FAIL", "A store-exclusive that fails makes no access in the flow"},
    {"EXCEPTION_ENTRY", "Only M-profile cores send it. `replay` of their snapshots keeps it"},
    {NULL, NULL},
};

const struct unit_under_test ptm_under_test = {"ptm",   "PTM", choose_ptm,
                                               program, NULL,  ptm_absences};
const struct unit_under_test etm3_under_test = {"etm3",  "ETMv3", choose_etm3,
                                                program, NULL,    etm3_absences};
