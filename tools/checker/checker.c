#include "checker/state.h"

#include <string.h>

static void before_access(void *context, const struct cssim_register_access *access)
{
    struct checker *checker = context;
    const struct cssim_node_config *node = checker_node(checker, access->node);

    checker->now.access = *access;
    checker->now.cycle = cssim_platform_now(checker->platform);
    if (!access->is_write || !cssim_platform_is_modelled(checker->platform, access->node)) {
        return;
    }
    if (node_is_sink(node)) {
        check_sink_before_write(checker);
    } else if (node_is_armv7(node) && access->offset == ETMCR) {
        checker->old_value = checker_peek(checker, access->node, ETMCR);
    }
}

static void after_access(void *context, const struct cssim_register_access *access)
{
    struct checker *checker = context;
    const struct cssim_node_config *node = checker_node(checker, access->node);

    checker->now.access = *access;
    coverage_add(checker->coverage, node->kind, access);
    if (!cssim_platform_is_modelled(checker->platform, access->node)) {
        return;
    }
    check_access(checker);
    if (access->result != CSSIM_ACCESS_TAKEN) {
        return;
    }
    bool sets_up = access->is_write && (access->offset < FIRST_MANAGEMENT_REGISTER ||
                                        access->offset >= CSSIM_REGISTER_BYTES);
    checker->histories[access->node].was_written |= sets_up;
    if (node_is_sink(node)) {
        check_sink_access(checker);
    } else if (sets_up && (node_is_source(node) || node->kind == CSSIM_KIND_STM)) {
        check_source_write(checker);
    } else if (sets_up && cssim_kind_describe(node->kind)->inputs > 0) {
        check_paths(checker, true);
    }
}

static struct history *make_histories(const struct description *description)
{
    struct history *histories = g_new0(struct history, description->nodes->len);

    for (guint i = 0; i < description->nodes->len; i++) {
        memset(histories[i].links_out, -1, sizeof(histories[i].links_out));
    }
    for (guint i = 0; i < description->links->len; i++) {
        const struct cssim_link_config *link = description_link(description, i);
        histories[link->from].links_out[link->from_port] = (int)i;
    }
    return histories;
}

struct checker *checker_new(const struct description *description, struct cssim_platform *platform,
                            struct cssim_memory memory)
{
    struct checker *checker = g_new(struct checker, 1);

    *checker = (struct checker){
        .description = description,
        .platform = platform,
        .memory = memory,
        .histories = make_histories(description),
        .coverage = coverage_new(),
        .findings = g_ptr_array_new_with_free_func(finding_free),
        .finding_index = finding_index_new(),
        .stop_pointers = g_hash_table_new(NULL, NULL),
    };
    cssim_platform_tap(platform, (struct cssim_tap){checker, before_access, after_access});
    return checker;
}

void checker_free(struct checker *checker)
{
    cssim_platform_tap(checker->platform, (struct cssim_tap){0});
    g_hash_table_unref(checker->stop_pointers);
    g_hash_table_unref(checker->finding_index);
    g_ptr_array_unref(checker->findings);
    coverage_free(checker->coverage);
    for (guint i = 0; i < checker->description->nodes->len; i++) {
        g_clear_pointer(&checker->histories[i].sound_pages, g_array_unref);
    }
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
    check_sources_at_end(checker);
    for (guint i = 0; i < checker->findings->len; i++) {
        json_object_array_add(findings, finding_describe(checker, checker->findings->pdata[i]));
    }
    json_object_object_add(results, "findings", findings);
    stats_set_text(results, "coverage", coverage);
    return results;
}
