#include "cli/commands.h"
#include "cli/show_graph.h"
#include "record/route.h"
#include "tree/findings.h"
#include "tree/settings.h"
#include "tree/source.h"

#include <stdio.h>
#include <string.h>

static const struct usage usage = {
    "[PLATFORM]",
    "Lists the presets, or draws a preset, a .dts or a .dtb with its settings.",
    "Examples:\n  cssim show\n  cssim show etm4 --set 'etm*.fifo-size=64'\n"
    "  cssim show board.dtb --dot >board.dot\n",
    false,
};

static bool list_presets(GError **error)
{
    for (const struct preset *preset = presets; preset->name; preset++) {
        AUTO(description) description = description_load(preset->name, NULL, NULL, error);
        if (!description) {
            return false;
        }
        printf("%-8s%s\n", preset->name, description->model);
    }
    return true;
}

static void print_label(const struct description *description, size_t index)
{
    g_autofree char *caption = show_caption(description, index);

    printf("%s (%s)", description_node(description, index)->name, caption);
}

static void draw_triggers(const struct description *description,
                          const struct cssim_node_config *cti)
{
    for (guint i = 0; i < 2 * description->nodes->len; i++) {
        g_autofree char *triggers = show_triggers(cti, i % 2, i / 2);
        if (*triggers) {
            printf("    trigger %s %s %s %s\n", i % 2 ? "out" : "in", triggers, i % 2 ? "->" : "<-",
                   description_node(description, i / 2)->name);
        }
    }
}

struct branch {
    size_t node;
    int depth;
    const struct cssim_link_config *link;
};

/* Draws a node with what feeds it below, unless that has been drawn already. */
static void draw_from(const struct description *description, size_t end, bool *is_drawn)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct branch));

    g_array_append_vals(stack, &(struct branch){end, 0, NULL}, 1);
    while (stack->len > 0) {
        struct branch branch = g_array_index(stack, struct branch, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        printf("%*s", 2 * branch.depth + 2, "");
        if (branch.link) {
            printf("in %u <- out %u of ", branch.link->to_port, branch.link->from_port);
        }
        print_label(description, branch.node);
        puts(is_drawn[branch.node] ? ", as above" : "");
        for (guint i = description->links->len; !is_drawn[branch.node] && i-- > 0;) {
            const struct cssim_link_config *link = description_link(description, i);
            if (link->to == branch.node) {
                g_array_append_vals(stack, &(struct branch){link->from, branch.depth + 1, link}, 1);
            }
        }
        is_drawn[branch.node] = true;
    }
}

static void draw(const struct description *description)
{
    bool feeds_another[CSSIM_MAX_NODES] = {false};
    bool is_drawn[CSSIM_MAX_NODES] = {false};

    for (guint i = 0; i < description->links->len; i++) {
        feeds_another[description_link(description, i)->from] = true;
    }
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_kind_info *info =
            cssim_kind_describe(description_node(description, i)->kind);
        if (!feeds_another[i] && (info->has_registers || info->inputs || info->outputs)) {
            draw_from(description, i, is_drawn);
            draw_triggers(description, description_node(description, i));
        }
    }
}

static bool are_alike(const struct cssim_node_config *a, const struct cssim_node_config *b)
{
    return a->kind == b->kind && memcmp(a->settings, b->settings, sizeof(a->settings)) == 0;
}

static void print_settings(const struct cssim_node_config *node)
{
    const struct cssim_kind_info *info = cssim_kind_describe(node->kind);

    for (size_t i = 0; i < info->setting_count; i++) {
        const struct cssim_setting *setting = &info->settings[i];
        g_autofree char *value = settings_format(setting, node->settings[i]);
        const char *origin = setting->source ? setting->source : "assumed";
        printf("    %-20s%-8s %s (%s)\n", setting->name, value, setting->meaning,
               node->settings[i] == setting->initial ? origin : "set");
    }
}

static void print_platform(const struct description *description)
{
    printf("%s%s%s\n\nEach node is fed by the ones below it:\n", description->name,
           description->model ? ": " : "", description->model ? description->model : "");
    draw(description);
    g_autoptr(GPtrArray) departures = findings_departures(description);
    for (guint i = 0; i < departures->len; i++) {
        printf("%s  %s\n", i ? "" : "\nWhere this differs from the tree:\n",
               (char *)departures->pdata[i]);
    }
    puts("\nSettings, for --set NODE.PROPERTY=VALUE:");
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (cssim_kind_describe(node->kind)->setting_count == 0) {
            continue;
        }
        printf("  %s", node->name);
        while (i + 1 < description->nodes->len &&
               are_alike(node, description_node(description, i + 1))) {
            printf(", %s", description_node(description, ++i)->name);
        }
        putchar('\n');
        print_settings(node);
    }
}

static void report_mistakes(const struct description *description)
{
    g_autoptr(GPtrArray) mistakes = findings_mistakes(description);
    g_autofree struct route *route = g_new(struct route, 1);
    g_autoptr(GError) gap = NULL;

    (void)fflush(stdout);
    for (guint i = 0; i < mistakes->len; i++) {
        say("warning: %s: %s", description->name, (char *)mistakes->pdata[i]);
    }
    if (!route_find(description, "", route, &gap)) {
        say("warning: %s", gap->message);
    }
}

int show_command(int argc, char **argv)
{
    g_auto(GStrv) settings = NULL;
    g_autofree char *platform = NULL;
    g_autofree char *cpus = NULL;
    gboolean as_graph = false;
    const GOptionEntry options[] = {
        {"platform", 'p', 0, G_OPTION_ARG_FILENAME, &platform, "The same as PLATFORM", "NAME|FILE"},
        CPUS_OPTION(&cpus),
        SET_OPTION(&settings),
        {"dot", 0, 0, G_OPTION_ARG_NONE, &as_graph, "Print the topology for Graphviz", NULL},
        G_OPTION_ENTRY_NULL,
    };
    char **operands = parse_options(argc, argv, options, &usage);
    g_autoptr(GError) error = NULL;

    if (!operands) {
        return STATUS_ERROR;
    }
    if (g_strv_length(operands) + (platform != NULL) > 1) {
        say("show takes one platform");
        return STATUS_ERROR;
    }
    const char *name = platform ? platform : operands[0];
    if (!name && !cpus && !settings && !as_graph) {
        list_presets(&error);
    } else {
        AUTO(description)
        description = description_load(name ? name : DEFAULT_PLATFORM, cpus, settings, &error);
        if (description) {
            (as_graph ? show_graph : print_platform)(description);
            report_mistakes(description);
        }
    }
    if (error) {
        say("%s", error->message);
    }
    return error ? STATUS_ERROR : STATUS_OK;
}
