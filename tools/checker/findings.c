#include "checker/register_text.h"
#include "checker/state.h"

static guint hash_place(const void *key)
{
    const struct finding *finding = key;
    const struct moment *first = &finding->first;

    return g_int64_hash(&first->caller) * 31 + (guint)first->access.node + first->access.offset;
}

static gboolean is_same_place(const void *one, const void *other)
{
    const struct finding *a = one;
    const struct finding *b = other;

    return a->rule == b->rule && a->first.caller == b->first.caller &&
           a->first.access.node == b->first.access.node &&
           a->first.access.offset == b->first.access.offset;
}

GHashTable *finding_index_new(void)
{
    return g_hash_table_new(hash_place, is_same_place);
}

void finding_add(struct checker *checker, enum rule rule, const struct moment *moment,
                 const char *format, ...)
{
    struct finding *finding =
        g_hash_table_lookup(checker->finding_index, &(struct finding){rule, *moment});

    if (!finding) {
        va_list arguments;
        va_start(arguments, format);
        finding = g_new(struct finding, 1);
        *finding = (struct finding){rule, *moment, 0, g_strdup_vprintf(format, arguments)};
        va_end(arguments);
        g_ptr_array_add(checker->findings, finding);
        g_hash_table_add(checker->finding_index, finding);
    }
    finding->count++;
    checker->counts[rule]++;
}

void finding_free(void *finding)
{
    g_free(((struct finding *)finding)->message);
    g_free(finding);
}

json_object *finding_describe(const struct checker *checker, const struct finding *finding)
{
    const struct cssim_register_access *access = &finding->first.access;
    const struct cssim_node_config *node = checker_node(checker, access->node);
    json_object *object = json_object_new_object();
    g_autoptr(GString) name = g_string_new(NULL);

    register_append_name(name, node->kind, access->offset);
    stats_set_text(object, "rule", rule_names[finding->rule]);
    stats_set_text(object, "component", node->name);
    stats_set_text(object, "register", name->str);
    if (access->is_write) {
        stats_set_number(object, "value", access->value);
    }
    stats_set_number(object, "cycle", finding->first.cycle);
    stats_set_number(object, "caller", finding->first.caller);
    stats_set_number(object, "count", finding->count);
    stats_set_text(object, "message", finding->message);
    return object;
}
