/* Follows the in-ports and out-ports graph of a tree. */
#include "tree/loader.h"

static unsigned port_number(const struct tree_index *index, int endpoint)
{
    int size;
    const fdt32_t *reg = fdt_getprop(index->tree, tree_parent(index, endpoint), "reg", &size);

    return reg && size == sizeof(*reg) ? fdt32_ld(reg) : 0;
}

static bool check_remote(const struct tree_index *index, int endpoint, int remote, bool is_output,
                         GError **error)
{
    const char *far_side = is_output ? "in-ports" : "out-ports";

    if (remote < 0) {
        return fail(error, "its %s names no node", TREE_REMOTE);
    }
    if (tree_device_of(index, remote) < 0 ||
        strcmp(fdt_get_name(index->tree, tree_parent(index, tree_parent(index, remote)), NULL),
               far_side) != 0) {
        return fail(error, "its %s must be an endpoint under %s", TREE_REMOTE, far_side);
    }
    return tree_follow(index, remote, TREE_REMOTE) == endpoint ||
           fail(error, "its %s does not point back; give both ends each other's label",
                TREE_REMOTE);
}

/* A vendor's port numbers can be large, and its inputs many: they are packed, and chained. */
static bool enter_pass_through(struct description *description, struct cssim_link_config *link,
                               GError **error)
{
    while ((link->to_port = description_free_input(description, link->to)) >= CSSIM_MAX_PORTS - 1) {
        const struct cssim_link_config *last =
            description_link_to(description, link->to, CSSIM_MAX_PORTS - 1);
        if (last) {
            link->to = last->from;
        } else if (description->nodes->len == CSSIM_MAX_NODES) {
            return fail(error, "a platform has at most %d nodes", CSSIM_MAX_NODES);
        } else {
            struct cssim_link_config chain = *link;
            chain.from_port = 0;
            link->to = chain.from =
                description_add(description, *description_node(description, link->to), -1);
            g_array_append_val(description->links, chain);
        }
    }
    return true;
}

static bool add_link(struct description *description, struct cssim_link_config link, GError **error)
{
    const struct cssim_node_config *from = description_node(description, link.from);
    struct cssim_node_config *to = description_node(description, link.to);

    if (to->kind == CSSIM_KIND_CATU) {
        to->etr = link.from;
        return from->kind == CSSIM_KIND_ETR || fail(error, "only an ETR can lead to a CATU");
    }
    if (node_is_stand_in(from) && !description_link_from(description, link.from)) {
        link.from_port = 0;
    }
    if (to->kind == CSSIM_KIND_PASS_THROUGH && !enter_pass_through(description, &link, error)) {
        return false;
    }
    g_array_append_val(description->links, link);
    return true;
}

static bool load_endpoint(struct tree_loader *loader, size_t node, bool is_output, int endpoint,
                          GError **error)
{
    const void *tree = loader->tree;
    const struct tree_index *index = loader->index;

    if (!fdt_getprop(tree, endpoint, TREE_REMOTE, NULL)) {
        return true;
    }
    int remote = tree_follow(index, endpoint, TREE_REMOTE);
    if (!check_remote(index, endpoint, remote, is_output, error)) {
        return false;
    }
    int device = tree_device_of(index, remote);
    int far_node = tree_node_at(loader, device);
    if (far_node < 0) {
        return tree_is_disabled(tree, device) ||
               fail(error,
                    "it leads to %s, which is no component that cssim models; check that node's "
                    "compatible, or give it status = \"disabled\"",
                    fdt_get_name(tree, device, NULL));
    }
    return !is_output ||
           add_link(loader->description,
                    (struct cssim_link_config){node, port_number(index, endpoint), (size_t)far_node,
                                               port_number(index, remote)},
                    error);
}

static bool load_ports(struct tree_loader *loader, size_t node, bool is_output, GError **error)
{
    g_autoptr(GArray) endpoints =
        tree_endpoints(loader->tree, description_offset(loader->description, node), is_output);

    for (guint i = 0; i < endpoints->len; i++) {
        int endpoint = g_array_index(endpoints, int, i);
        if (!load_endpoint(loader, node, is_output, endpoint, error)) {
            return tree_blame(loader->tree, endpoint, error);
        }
    }
    return true;
}

/* Whether a link leads back to a node that trace has passed, with two ETFs on the way round. */
static bool closes_ring(const struct description *description, const int *came_from,
                        const struct cssim_link_config *link)
{
    unsigned buffers = 0;

    for (int node = (int)link->from; node >= 0; node = came_from[node]) {
        buffers += description_node(description, (size_t)node)->kind == CSSIM_KIND_ETF;
        if ((size_t)node == link->to) {
            return buffers >= 2;
        }
    }
    return false;
}

/*
 * Some chips have two subsystems that can each send trace to the other's ETF, which makes a ring.
 * No trace unit needs the link that closes it. Any other loop is a mistake.
 */
static void open_rings(struct tree_loader *loader)
{
    struct description *description = loader->description;
    int came_from[CSSIM_MAX_NODES];
    bool is_reached[CSSIM_MAX_NODES] = {false};
    size_t queue[CSSIM_MAX_NODES];
    size_t count = 0;

    for (size_t node = 0; node < description->nodes->len; node++) {
        came_from[node] = -1;
        if (node_is_source(description_node(description, node))) {
            is_reached[queue[count++] = node] = true;
        }
    }
    for (size_t next = 0; next < count; next++) {
        for (guint i = description->links->len; i-- > 0;) {
            const struct cssim_link_config link = *description_link(description, i);
            if (link.from == queue[next] && !is_reached[link.to]) {
                came_from[link.to] = (int)link.from;
                is_reached[queue[count++] = link.to] = true;
            } else if (link.from == queue[next] && closes_ring(description, came_from, &link)) {
                g_autofree char *path =
                    tree_path(loader->tree, description_offset(description, link.from));
                g_ptr_array_add(description->notes,
                                g_strdup_printf("%s: its link to %s closes a ring, and is left out",
                                                path,
                                                description_node(description, link.to)->name));
                g_array_remove_index(description->links, i);
            }
        }
    }
}

bool tree_load_links(struct tree_loader *loader, GError **error)
{
    for (size_t node = 0; node < loader->description->nodes->len; node++) {
        if (!load_ports(loader, node, true, error) || !load_ports(loader, node, false, error)) {
            return false;
        }
    }
    open_rings(loader);
    return true;
}
