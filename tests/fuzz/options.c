#include "targets.h"

#include "cssim/faults.h"
#include "record/event_spec.h"
#include "record/filter_spec.h"
#include "tree/description.h"

static void try_filters(char **texts, const char *program)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) filters = filter_spec_parse(texts, program, &error);

    g_clear_error(&error);
    g_autoptr(GArray) range = filter_spec_parse_data(*texts, program, &error);
}

static void try_platform(char **texts)
{
    g_autoptr(GError) error = NULL;
    AUTO(description) with_settings = description_load("full", NULL, texts, &error);

    g_clear_error(&error);
    AUTO(description) with_cpus = description_load("etm4", *texts, NULL, &error);
}

static void try_fault(const char *text)
{
    AUTO(description) description = description_load("mixed", NULL, NULL, NULL);
    struct cssim_platform_config config = description_config(description);
    struct cssim_fault fault;
    struct cssim_error error;

    cssim_fault_parse(&config, text, &fault, &error);
}

void fuzz_options(char **arguments, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    char *texts[] = {text, NULL};
    struct event_spec event;
    uint64_t bytes;

    event_spec_parse(text, &event, &error);
    g_clear_error(&error);
    buffer_size_parse(text, &bytes, &error);
    try_filters(texts, *arguments);
    try_platform(texts);
    try_fault(text);
}
