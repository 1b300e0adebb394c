#include "cli/show_graph.h"

#include <inttypes.h>
#include <stdio.h>

char *show_caption(const struct description *description, size_t index)
{
    const struct cssim_node_config *node = description_node(description, index);
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);
    GString *text = g_string_new(info->name);

    if (node_has_cpu(node) || node->kind == CSSIM_KIND_CATU) {
        g_string_append_printf(
            text, " of %s",
            description_node(description, node_has_cpu(node) ? node->cpu : node->etr)->name);
    }
    if (info->has_registers) {
        g_string_append_printf(text, " at 0x%" PRIx64, node->base);
    }
    if (node->kind == CSSIM_KIND_STM) {
        g_string_append_printf(text, ", channels at 0x%" PRIx64, node->stimulus_base);
    }
    return g_string_free(text, false);
}

char *show_triggers(const struct cssim_node_config *cti, bool is_output, size_t node)
{
    const struct cssim_trigger_wire *wires = is_output ? cti->trigger_outputs : cti->trigger_inputs;
    GString *text = g_string_new(NULL);

    for (unsigned n = 0; n < CSSIM_MAX_TRIGGERS; n++) {
        if (wires[n].is_connected && wires[n].node == node) {
            g_string_append_printf(text, "%s%u", text->len ? " " : "", n);
        }
    }
    return g_string_free(text, false);
}

static const char *shape_of(const struct cssim_node_config *node)
{
    if (node_is_sink(node)) {
        return "cylinder";
    }
    return node->kind == CSSIM_KIND_CTI ? "hexagon" : "box";
}

static void print_triggers(const struct description *description,
                           const struct cssim_node_config *cti)
{
    for (guint i = 0; i < 2 * description->nodes->len; i++) {
        bool is_output = i % 2;
        const char *other = description_node(description, i / 2)->name;
        g_autofree char *triggers = show_triggers(cti, is_output, i / 2);
        if (*triggers) {
            printf("  \"%s\" -> \"%s\" [label=\"%s\", style=dashed, color=gray50, "
                   "fontcolor=gray50];\n",
                   is_output ? cti->name : other, is_output ? other : cti->name, triggers);
        }
    }
}

void show_graph(const struct description *description)
{
    puts("digraph platform {\n  rankdir=LR;");
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        g_autofree char *caption = show_caption(description, i);
        if (node->kind == CSSIM_KIND_CPU || node->kind == CSSIM_KIND_BUS) {
            continue;
        }
        printf("  \"%s\" [label=\"%s\\n%s\", shape=%s%s];\n", node->name, node->name, caption,
               shape_of(node), node_is_stand_in(node) ? ", style=dotted" : "");
        if (node->kind == CSSIM_KIND_CTI) {
            print_triggers(description, node);
        } else if (node->kind == CSSIM_KIND_CATU) {
            printf("  \"%s\" -> \"%s\" [style=bold];\n",
                   description_node(description, node->etr)->name, node->name);
        }
    }
    for (guint i = 0; i < description->links->len; i++) {
        const struct cssim_link_config *link = description_link(description, i);
        printf("  \"%s\" -> \"%s\" [taillabel=%u, headlabel=%u];\n",
               description_node(description, link->from)->name,
               description_node(description, link->to)->name, link->from_port, link->to_port);
    }
    puts("}");
}
