/* The device-tree loader, as the installed library offers it. */
#include "cssim/tree.h"

#include "tree/description.h"

struct cssim_tree {
    struct description *description;
};

struct cssim_tree *cssim_tree_load(const struct cssim_tree_request *request,
                                   struct cssim_error *error)
{
    g_autoptr(GBytes) blob = request->blob ? g_bytes_new(request->blob, request->blob_size) : NULL;
    g_autofree char *cpus = request->cpus ? g_strdup_printf("%u", request->cpus) : NULL;
    g_autoptr(GError) reason = NULL;

    if (!request->name && !blob) {
        g_strlcpy(error->message, "a tree needs a name or a blob", sizeof(error->message));
        return NULL;
    }
    const struct cssim_tree tree = {
        description_load_tree(request->name ? request->name : "tree", blob, cpus,
                              (char *const *)request->settings, &reason)};
    if (!tree.description) {
        g_strlcpy(error->message, reason->message, sizeof(error->message));
        return NULL;
    }
    return g_memdup2(&tree, sizeof(tree));
}

void cssim_tree_free(struct cssim_tree *tree)
{
    if (tree) {
        description_free(tree->description);
    }
    g_free(tree);
}

struct cssim_platform_config cssim_tree_config(const struct cssim_tree *tree)
{
    return description_config(tree->description);
}
