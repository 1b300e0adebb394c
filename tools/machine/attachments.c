#include "machine/attachments.h"

#include "cssim/component.h"
#include "cssim/faults.h"
#include "formats/run_directory.h"
#include "formats/vcd_writer.h"
#include "tree/settings.h"

#include <dlfcn.h>

struct attachments {
    const struct attachment_request *request;
    const struct description *description;
    GArray *modules;    /* struct cssim_module */
    GArray *components; /* struct cssim_component, one for each */
    struct vcd_writer *vcd;
    struct cssim_platform *platform;
};

struct window {
    uint64_t from;
    uint64_t until;
};

static bool parse_end(char *text, uint64_t *cycle)
{
    return !*g_strstrip(text) || settings_parse(CSSIM_UNIT_NUMBER, text, cycle);
}

static bool parse_window(const char *text, struct window *window, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text ? text : "-", "-", -1);
    uint64_t first = 0;
    uint64_t last = CSSIM_NEVER;

    if (g_strv_length(ends) != 2 || !parse_end(ends[0], &first) || !parse_end(ends[1], &last) ||
        first > last) {
        return fail(error, "--vcd-cycles %s: give FIRST-LAST, such as 1000-2000, 1000- or -2000",
                    text);
    }
    *window = (struct window){first, MAX(last, last + 1)};
    return true;
}

static bool is_inside(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return !run_directory_require_apart(parent, folder, NULL);
}

bool attachment_request_check(const struct attachment_request *request, const char *output,
                              GError **error)
{
    struct window window;

    if (!request->vcd) {
        return !request->vcd_cycles || fail(error, "--vcd-cycles needs --vcd FILE");
    }
    if (!*request->vcd) {
        return fail(error, "--vcd needs the name of a file");
    }
    if (output && is_inside(request->vcd, output)) {
        return fail(error, "--vcd %s: the run replaces all of %s; put the file elsewhere",
                    request->vcd, output);
    }
    return parse_window(request->vcd_cycles, &window, error);
}

/* The object stays loaded, since a simulator's run-time library may not survive unloading. */
static cssim_module_factory *open_factory(const char *path, GError **error)
{
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    void *object = dlopen(whole_path, RTLD_NOW | RTLD_LOCAL);
    g_autofree char *name = g_strdelimit(g_strdup("cssim_module_create_" CSSIM_VERSION), ".", '_');
    void *factory = object ? dlsym(object, name) : NULL;

    if (!object) {
        (void)fail(error, "%s", dlerror());
    } else if (!factory) {
        (void)fail(error, "it has no cssim_module_create for cssim " CSSIM_VERSION
                          "; export one, and build it against this version's headers");
    }
    return __extension__(cssim_module_factory *) factory;
}

static bool load(struct attachments *attachments, const struct cssim_platform_config *config,
                 const char *assignment, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    struct cssim_module module = {0};
    struct cssim_error reason = {{0}};

    if (g_strv_length(parts) != 2 || !*parts[1]) {
        return fail(error, "give NODE=FILE, such as funnel0=my_funnel.so");
    }
    int node = description_find(attachments->description, parts[0]);
    if (node < 0) {
        g_autofree char *names = description_names(attachments->description, NULL);
        return fail(error, "there is no node %s; there are %s", parts[0], names);
    }
    cssim_module_factory *factory = open_factory(parts[1], error);
    if (!factory) {
        return false;
    }
    if (!factory(config, (size_t)node, &module, &reason)) {
        return fail(error, "%s", reason.message);
    }
    module.component.node = (size_t)node;
    g_array_append_val(attachments->modules, module);
    g_array_append_val(attachments->components, module.component);
    return true;
}

struct attachments *attachments_new(const struct attachment_request *request,
                                    const struct description *description,
                                    struct cssim_platform_config *config, GError **error)
{
    struct attachments *attachments = g_new(struct attachments, 1);

    *attachments = (struct attachments){request, description,
                                        g_array_new(false, false, sizeof(struct cssim_module)),
                                        g_array_new(false, false, sizeof(struct cssim_component))};
    for (char **assignment = request->components; assignment && *assignment; assignment++) {
        if (!load(attachments, config, *assignment, error)) {
            g_prefix_error(error, "--component %s: ", *assignment);
            attachments_free(attachments);
            return NULL;
        }
    }
    config->components = (const void *)attachments->components->data;
    config->component_count = attachments->components->len;
    return attachments;
}

bool attachments_inject(struct attachments *attachments, const char *text, GError **error)
{
    const struct cssim_platform_config config = description_config(attachments->description);
    struct cssim_fault fault;
    struct cssim_error reason;

    return (cssim_fault_parse(&config, text, &fault, &reason) &&
            cssim_platform_inject(attachments->platform, &fault, &reason)) ||
           fail(error, "%s", reason.message);
}

bool attachments_start(struct attachments *attachments, struct cssim_platform *platform,
                       GError **error)
{
    const struct attachment_request *request = attachments->request;
    struct window window;

    attachments->platform = platform;
    for (char **text = request->faults; text && *text; text++) {
        if (!attachments_inject(attachments, *text, error)) {
            g_prefix_error(error, "--inject %s: ", *text);
            return false;
        }
    }
    return !request->vcd ||
           (parse_window(request->vcd_cycles, &window, error) &&
            (attachments->vcd = vcd_writer_new(request->vcd, attachments->description, platform,
                                               window.from, window.until, error)));
}

bool attachments_check(struct attachments *attachments, bool is_last, GError **error)
{
    struct cssim_error reason;

    for (guint i = 0; i < attachments->modules->len; i++) {
        const struct cssim_module *module =
            &g_array_index(attachments->modules, struct cssim_module, i);
        if (module->check && !module->check(module->component.context, is_last, &reason)) {
            /* The waves show what it did, and under QEMU nothing is freed after a failure. */
            if (attachments->vcd) {
                vcd_writer_finish(attachments->vcd, NULL);
            }
            return fail(error, "%s: %s",
                        description_node(attachments->description, module->component.node)->name,
                        reason.message);
        }
    }
    if (!attachments->vcd) {
        return true;
    }
    return is_last ? vcd_writer_finish(attachments->vcd, error)
                   : vcd_writer_check(attachments->vcd, error);
}

void attachments_free(struct attachments *attachments)
{
    for (guint i = 0; i < attachments->modules->len; i++) {
        const struct cssim_module *module =
            &g_array_index(attachments->modules, struct cssim_module, i);
        if (module->destroy) {
            module->destroy(module->component.context);
        }
    }
    g_clear_pointer(&attachments->vcd, vcd_writer_free);
    g_array_unref(attachments->modules);
    g_array_unref(attachments->components);
    g_free(attachments);
}
