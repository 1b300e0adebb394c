#include "checker/state.h"

static void after_access(void *context, const struct cssim_register_access *access)
{
    struct checker *checker = context;

    checker->now.access = *access;
    checker->now.cycle = cssim_platform_now(checker->platform);
    coverage_add(checker->coverage, checker_node(checker, access->node)->kind, access);
    check_access(checker);
}

struct checker *checker_new(const struct description *description, struct cssim_platform *platform,
                            struct cssim_memory memory)
{
    struct checker *checker = g_new(struct checker, 1);

    *checker = (struct checker){
        .description = description,
        .platform = platform,
        .memory = memory,
        .histories = g_new0(struct history, description->nodes->len),
        .coverage = coverage_new(),
        .findings = g_ptr_array_new_with_free_func(finding_free),
    };
    cssim_platform_tap(platform, (struct cssim_tap){checker, NULL, after_access});
    return checker;
}

void checker_free(struct checker *checker)
{
    cssim_platform_tap(checker->platform, (struct cssim_tap){0});
    g_ptr_array_unref(checker->findings);
    coverage_free(checker->coverage);
    g_free(checker->histories);
    g_free(checker);
}

void checker_set_caller(struct checker *checker, uint64_t caller)
{
    checker->now.caller = caller;
}

bool checker_count(const struct checker *checker, const char *rule, uint64_t *count)
{
    int index = rule_find(rule);

    *count = index < 0 ? 0 : checker->counts[index];
    return index >= 0;
}

json_object *checker_finish(struct checker *checker)
{
    json_object *results = json_object_new_object();
    json_object *findings = json_object_new_array();
    g_autofree char *coverage = coverage_describe(checker->coverage, checker->description);

    cssim_platform_tap(checker->platform, (struct cssim_tap){0});
    for (guint i = 0; i < checker->findings->len; i++) {
        json_object_array_add(findings, finding_describe(checker, checker->findings->pdata[i]));
    }
    json_object_object_add(results, "findings", findings);
    stats_set_text(results, "coverage", coverage);
    return results;
}
