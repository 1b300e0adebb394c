/* fuzzer [LIBFUZZER_FLAG...] [CORPUS] -ignore_remaining_args=1 TARGET ARGUMENT... */
#include "targets.h"

#include <string.h>

static const struct target {
    const char *name;
    void (*run)(char **arguments, const uint8_t *data, size_t size);
} targets[] = {{"file", fuzz_file},
               {"guest_tree", fuzz_guest_tree},
               {"options", fuzz_options},
               {"registers", fuzz_registers}};

static const struct target *chosen;
static char **arguments;

static void on_log(G_GNUC_UNUSED const char *domain, GLogLevelFlags level,
                   G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *context)
{
    g_assert_true(level > G_LOG_LEVEL_WARNING);
}

/* NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's names */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    for (int i = 1; i + 1 < *argc; i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(targets); k++) {
            if (strcmp((*argv)[i], "-ignore_remaining_args=1") == 0 &&
                strcmp((*argv)[i + 1], targets[k].name) == 0) {
                chosen = &targets[k];
                arguments = *argv + i + 2;
            }
        }
    }
    g_assert_nonnull(chosen);
    g_log_set_default_handler(on_log, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run(arguments, data, size);
    return 0;
}
/* NOLINTEND(readability-identifier-naming, readability-non-const-parameter) */
