/* Follows the in-ports and out-ports graph of a tree. */
#include "tree/loader.h"

#include <libfdt.h>

static const char remote_property[] = "remote-endpoint";

static unsigned port_number(const void *tree, int port)
{
    int size;
    const fdt32_t *reg = fdt_getprop(tree, port, "reg", &size);

    return reg && size == sizeof(*reg) ? fdt32_ld(reg) : 0;
}

static bool load_endpoint(struct tree_loader *loader, size_t node, bool is_output, int endpoint,
                          GError **error)
{
    const void *tree = loader->tree;
    const char *far_side = is_output ? "in-ports" : "out-ports";

    if (!fdt_getprop(tree, endpoint, remote_property, NULL)) {
        return true;
    }
    int remote = tree_follow(tree, endpoint, remote_property);
    if (remote < 0) {
        return fail(error, "its %s names no node", remote_property);
    }
    int remote_port = fdt_parent_offset(tree, remote);
    int remote_ports = remote_port < 0 ? -1 : fdt_parent_offset(tree, remote_port);
    if (remote_ports < 0 || strcmp(fdt_get_name(tree, remote_ports, NULL), far_side) != 0) {
        return fail(error, "its %s must be an endpoint under %s", remote_property, far_side);
    }
    if (tree_follow(tree, remote, remote_property) != endpoint) {
        return fail(error, "its %s does not point back; give both ends each other's label",
                    remote_property);
    }
    int device = fdt_parent_offset(tree, remote_ports);
    int far_node = tree_node_at(loader, device);
    if (far_node < 0) {
        return tree_is_disabled(tree, device) ||
               fail(error,
                    "it leads to %s, which is no component that cssim models; check that node's "
                    "compatible, or give it status = \"disabled\"",
                    fdt_get_name(tree, device, NULL));
    }
    if (is_output) {
        struct cssim_link_config link = {node, port_number(tree, fdt_parent_offset(tree, endpoint)),
                                         (size_t)far_node, port_number(tree, remote_port)};
        g_array_append_val(loader->description->links, link);
    }
    return true;
}

static bool load_ports(struct tree_loader *loader, size_t node, bool is_output, GError **error)
{
    const void *tree = loader->tree;
    int device = g_array_index(loader->description->offsets, int, node);
    int ports =
        device < 0 ? -1 : fdt_subnode_offset(tree, device, is_output ? "out-ports" : "in-ports");
    int port;
    int endpoint;

    if (ports < 0) {
        return true;
    }
    fdt_for_each_subnode(port, tree, ports)
    {
        fdt_for_each_subnode(endpoint, tree, port)
        {
            if (!load_endpoint(loader, node, is_output, endpoint, error)) {
                return tree_blame(tree, endpoint, error);
            }
        }
    }
    return true;
}

bool tree_load_links(struct tree_loader *loader, GError **error)
{
    for (size_t node = 0; node < loader->description->nodes->len; node++) {
        if (!load_ports(loader, node, true, error) || !load_ports(loader, node, false, error)) {
            return false;
        }
    }
    return true;
}
