/*
 * decode_tests PRESET PAGE [--rewrite]
 *
 * Runs seeded trials on the preset's trace unit, and checks the table of packets in PAGE.
 * CSSIM_SEEDS gives the number of trials, and CSSIM_FIRST_SEED where they start.
 */
#include "packet_table.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_SEEDS = 300
};

static uint32_t number_in(const char *variable, uint32_t usual)
{
    return g_getenv(variable) ? (uint32_t)g_ascii_strtoull(g_getenv(variable), NULL, 10) : usual;
}

static bool run_trials(const struct unit_under_test *unit, struct totals *totals)
{
    const uint32_t first = number_in("CSSIM_FIRST_SEED", 0);
    const struct tally *tally = &totals->tally;
    unsigned failures = 0;

    for (uint32_t seed = first; seed < first + number_in("CSSIM_SEEDS", USUAL_SEEDS); seed++) {
        g_autofree char *failure = trial_run(unit, seed, totals);
        if (failure) {
            printf("seed %" PRIu32 ": %s\n", seed, failure);
            failures++;
        }
    }
    printf("%u failed; %" PRIu64 " instructions run, %" PRIu64 " compared, %" PRIu64
           " filtered, %" PRIu64 " lost; %" PRIu64 " exceptions and %" PRIu64
           " accesses compared\n",
           failures, tally->run, tally->compared, tally->filtered, tally->lost, tally->exceptions,
           tally->accesses);
    /* Trials that filtered or lost nearly all, or nothing, would show little. */
    return failures == 0 && tally->run == tally->compared + tally->filtered + tally->lost &&
           tally->compared > tally->run / 8 && tally->filtered > 0 && tally->lost > 0;
}

int main(int argc, char **argv)
{
    const struct unit_under_test *const units[] = {&etm4_under_test, &ete_under_test,
                                                   &ptm_under_test, &etm3_under_test};
    static struct totals totals;
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; argc >= 3 && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(argv[1], units[i]->preset) != 0) {
            continue;
        }
        if (!run_trials(units[i], &totals)) {
            return EXIT_FAILURE;
        }
        if (!packet_table_check(units[i], &totals, argv[2], g_strcmp0(argv[3], "--rewrite") == 0,
                                &error)) {
            printf("%s\n", error->message);
            return EXIT_FAILURE;
        }
        return EXIT_SUCCESS;
    }
    printf("usage: decode_tests etm4|ete|ptm|etm3 PAGE [--rewrite]\n");
    return EXIT_FAILURE;
}
