#include "checker/path.h"

#include "cssim/watch.h"

enum {
    /* No working sink keeps a beat waiting for this many cycles. */
    LONGEST_WAIT = 1 << 20
};

struct walk {
    const struct checker *checker;
    struct path *path;
    GString *dead_ends;
    uint8_t trace_id;
    /* Links that are yet to be followed. */
    int links[CSSIM_MAX_NODES];
    size_t link_count;
};

G_GNUC_PRINTF(2, 3) static void dead_end(const struct walk *walk, const char *format, ...)
{
    va_list arguments;

    if (walk->dead_ends) {
        va_start(arguments, format);
        g_string_append(walk->dead_ends, walk->dead_ends->len ? "; " : "");
        g_string_append_vprintf(walk->dead_ends, format, arguments);
        va_end(arguments);
    }
}

static void leave(struct walk *walk, size_t node, unsigned port)
{
    int link = walk->checker->histories[node].links_out[port];

    walk->path->passages[node] = PASSAGE_THROUGH;
    if (link < 0) {
        dead_end(walk, "output %u of %s leads nowhere", port,
                 checker_node(walk->checker, node)->name);
    } else {
        walk->links[walk->link_count++] = link;
    }
}

static void arrive(struct walk *walk, size_t node)
{
    walk->path->passages[node] = PASSAGE_INTO;
    walk->path->sinks++;
}

static void enter_replicator(struct walk *walk, size_t node, bool has_filters)
{
    for (unsigned port = 0; port < 2; port++) {
        if (has_filters &&
            (checker_peek(walk->checker, node, IDFILTER0 + 4 * port) >> (walk->trace_id >> 4) &
             1)) {
            dead_end(walk, "%s.IDFILTER%u drops ID 0x%02x", checker_node(walk->checker, node)->name,
                     port, walk->trace_id);
        } else {
            leave(walk, node, port);
        }
    }
}

static void enter_formatter(struct walk *walk, size_t node)
{
    const struct checker *checker = walk->checker;
    const struct cssim_node_config *config = checker_node(checker, node);
    bool is_port = config->kind == CSSIM_KIND_TPIU;

    if (is_port && !checker->histories[node].was_written) {
        dead_end(walk, "%s has not been set up", config->name);
    } else if (!is_port && !(checker_peek(checker, node, TMC_CTL) & ENABLE)) {
        dead_end(walk, "%s is disabled (CTL.TraceCaptEn=0)", config->name);
    } else if (checker_peek(checker, node, TMC_FFSR) & FFSR_STOPPED) {
        dead_end(walk, "%s has stopped (FFSR.FtStopped=1)", config->name);
    } else if (config->kind == CSSIM_KIND_ETF &&
               checker_peek(checker, node, TMC_MODE) == MODE_HARDWARE_FIFO) {
        leave(walk, node, 0);
    } else {
        arrive(walk, node);
    }
}

static void enter_trbe(struct walk *walk, size_t node)
{
    const char *name = checker_node(walk->checker, node)->name;

    if (!(checker_peek(walk->checker, node, TRBLIMITR) & ENABLE)) {
        dead_end(walk, "%s is disabled (TRBLIMITR_EL1.E=0)", name);
        if (walk->checker->histories[node].links_out[0] >= 0) {
            leave(walk, node, 0);
        }
        return;
    }
    walk->path->uses_id = false;
    if (checker_peek(walk->checker, node, TRBSR) & TRBSR_STOPPED) {
        dead_end(walk, "%s has stopped (TRBSR_EL1.S=1)", name);
    } else {
        arrive(walk, node);
    }
}

static void enter(struct walk *walk, size_t node, unsigned port)
{
    const struct cssim_node_config *config = checker_node(walk->checker, node);

    if (!cssim_platform_is_modelled(walk->checker->platform, node)) {
        /* A user's component may be a sink, for all that can be seen of it. */
        walk->path->sinks++;
    } else if (config->kind == CSSIM_KIND_TRBE) {
        enter_trbe(walk, node);
    } else if (node_is_sink(config)) {
        enter_formatter(walk, node);
    } else if (config->kind == CSSIM_KIND_REPLICATOR ||
               config->kind == CSSIM_KIND_STATIC_REPLICATOR) {
        enter_replicator(walk, node, config->kind == CSSIM_KIND_REPLICATOR);
    } else if (config->kind == CSSIM_KIND_FUNNEL &&
               !(checker_peek(walk->checker, node, FUNCTL) >> port & 1)) {
        dead_end(walk, "input %u of %s is disabled (FUNCTL.EnS)", port, config->name);
    } else if (walk->path->passages[node] == PASSAGE_NONE) {
        leave(walk, node, 0);
    }
}

void path_follow(const struct checker *checker, size_t source, struct path *path,
                 GString *dead_ends)
{
    struct walk walk = {checker, path, dead_ends, checker->histories[source].trace_id};

    *path = (struct path){.uses_id = true};
    leave(&walk, source, 0);
    while (walk.link_count > 0) {
        const struct cssim_link_config *link =
            description_link(checker->description, (size_t)walk.links[--walk.link_count]);
        enter(&walk, link->to, link->to_port);
    }
}

static int refusing_neighbour(const struct checker *checker, size_t node)
{
    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        int link = checker->histories[node].links_out[port];
        struct cssim_atb wires =
            link < 0 ? (struct cssim_atb){0} : cssim_platform_link(checker->platform, (size_t)link);
        if (wires.valid && !wires.ready) {
            return (int)description_link(checker->description, (size_t)link)->to;
        }
    }
    return -1;
}

int path_find_stall(const struct checker *checker, size_t source)
{
    int last = -1;

    if (cssim_platform_next_activity(checker->platform) <
        cssim_platform_now(checker->platform) + LONGEST_WAIT) {
        return -1;
    }
    for (int next = refusing_neighbour(checker, source); next >= 0;
         next = refusing_neighbour(checker, (size_t)next)) {
        last = next;
    }
    return last;
}
