#include "formats/vcd_writer.h"

#include "cssim/watch.h"
#include "formats/output_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define PICOSECONDS UINT64_C(1000000000000)
/* A value that is drawn as x, and one that no variable has. */
#define UNKNOWN UINT64_MAX
#define UNWRITTEN (UINT64_MAX - 1)

enum {
    LINK_SIGNALS = 8,
    CODE_DIGITS = '~' - '!' + 1,
    NUMBER_BITS = 64,
};

static const struct {
    const char *name;
    unsigned bits;
} link_signals[LINK_SIGNALS] = {
    {"atvalid", 1}, {"atready", 1}, {"atid", 7},    {"atbytes", 2},
    {"atdata", 32}, {"afvalid", 1}, {"afready", 1}, {"syncreq", 1},
};

/* Variables are numbered: the cycle, each link's signals, then each node's gauges. */
struct vcd_writer {
    char *path;
    struct output_file *file; /* NULL once it is in its place */
    int failure;              /* an errno */
    const struct description *description;
    struct cssim_platform *platform;
    uint64_t hertz;
    uint64_t from;
    uint64_t until;
    GArray *values; /* uint64_t, as last written */
    GString *text;
};

static void add_code(GString *text, size_t variable)
{
    do {
        g_string_append_c(text, (char)('!' + variable % CODE_DIGITS));
        variable /= CODE_DIGITS;
    } while (variable > 0);
}

static void write_text(struct vcd_writer *writer)
{
    if (writer->file && !writer->failure && fputs(writer->text->str, writer->file->stream) == EOF) {
        writer->failure = errno;
    }
    g_string_truncate(writer->text, 0);
}

static void declare(GString *text, const char *type, unsigned bits, size_t variable,
                    const char *name)
{
    g_string_append_printf(text, "$var %s %u ", type, bits);
    add_code(text, variable);
    g_string_append_printf(text, " %s", name);
    if (bits > 1 && bits < NUMBER_BITS) {
        g_string_append_printf(text, " [%u:0]", bits - 1);
    }
    g_string_append(text, " $end\n");
}

/* A link appears under both of its ends, as the same variables. */
static void declare_links(struct vcd_writer *writer, size_t node)
{
    const struct description *description = writer->description;

    for (size_t i = 0; i < description->links->len; i++) {
        const struct cssim_link_config *link = description_link(description, i);
        if (link->from != node && link->to != node) {
            continue;
        }
        g_string_append_printf(writer->text, "$scope module %s%u $end\n",
                               link->to == node ? "in" : "out",
                               link->to == node ? link->to_port : link->from_port);
        for (size_t k = 0; k < LINK_SIGNALS; k++) {
            declare(writer->text, "wire", link_signals[k].bits, 1 + i * LINK_SIGNALS + k,
                    link_signals[k].name);
        }
        g_string_append(writer->text, "$upscope $end\n");
    }
}

static void write_header(struct vcd_writer *writer)
{
    const struct description *description = writer->description;
    GString *text = writer->text;
    size_t variable = 1 + (size_t)description->links->len * LINK_SIGNALS;

    g_string_append(text, "$version cssim " CSSIM_VERSION " $end\n$timescale 1ps $end\n"
                          "$scope module platform $end\n");
    declare(text, "integer", NUMBER_BITS, 0, "cycle");
    for (size_t node = 0; node < description->nodes->len; node++) {
        const struct cssim_node_config *config = description_node(description, node);
        const struct cssim_kind_info *info = cssim_kind_describe(config->kind);
        struct cssim_gauge gauges[CSSIM_MAX_GAUGES];
        size_t count = cssim_platform_gauges(writer->platform, node, gauges);
        if (count + info->inputs + info->outputs == 0) {
            continue;
        }
        g_string_append_printf(text, "$scope module %s $end\n", config->name);
        for (size_t k = 0; k < count; k++) {
            declare(text, gauges[k].state ? "string" : "integer", gauges[k].state ? 1 : NUMBER_BITS,
                    variable++, gauges[k].name);
        }
        declare_links(writer, node);
        g_string_append(text, "$upscope $end\n");
    }
    g_string_append(text, "$upscope $end\n$enddefinitions $end\n");
    write_text(writer);
    while (writer->values->len < variable) {
        g_array_append_vals(writer->values, &(uint64_t){UNWRITTEN}, 1);
    }
}

static void add_value(struct vcd_writer *writer, size_t variable, unsigned bits, uint64_t value,
                      const char *state)
{
    uint64_t *last = &g_array_index(writer->values, uint64_t, variable);
    GString *text = writer->text;

    if (*last == value) {
        return;
    }
    *last = value;
    if (state) {
        g_string_append_printf(text, "s%s ", state);
    } else if (bits == 1) {
        g_string_append_c(text, value ? '1' : '0');
    } else if (value == UNKNOWN) {
        g_string_append(text, "bx ");
    } else {
        g_string_append_c(text, 'b');
        for (unsigned bit = g_bit_storage(value); bit-- > 0;) {
            g_string_append_c(text, value >> bit & 1 ? '1' : '0');
        }
        g_string_append_c(text, ' ');
    }
    add_code(text, variable);
    g_string_append_c(text, '\n');
}

static void add_link(struct vcd_writer *writer, size_t link)
{
    struct cssim_atb atb = cssim_platform_link(writer->platform, link);
    const uint64_t values[LINK_SIGNALS] = {
        atb.valid,
        atb.ready,
        atb.valid ? atb.id : UNKNOWN,
        atb.valid ? atb.bytes - 1U : UNKNOWN,
        atb.valid ? atb.data & ((UINT64_C(1) << 8 * atb.bytes) - 1) : UNKNOWN,
        atb.afvalid,
        atb.afready,
        atb.syncreq,
    };

    for (size_t k = 0; k < LINK_SIGNALS; k++) {
        add_value(writer, 1 + link * LINK_SIGNALS + k, link_signals[k].bits, values[k], NULL);
    }
}

/* Writes the time, and then the changes that the text holds. */
static void write_changes(struct vcd_writer *writer, uint64_t cycle)
{
    char time[32];

    g_snprintf(time, sizeof(time), "#%" PRIu64 "\n",
               (uint64_t)(__extension__(unsigned __int128) cycle * PICOSECONDS / writer->hertz));
    add_value(writer, 0, NUMBER_BITS, cycle, NULL);
    g_string_prepend(writer->text, time);
    write_text(writer);
}

static void write_cycle(void *context, uint64_t cycle)
{
    struct vcd_writer *writer = context;
    const struct description *description = writer->description;
    size_t variable = 1 + (size_t)description->links->len * LINK_SIGNALS;

    for (size_t link = 0; link < description->links->len; link++) {
        add_link(writer, link);
    }
    for (size_t node = 0; node < description->nodes->len; node++) {
        struct cssim_gauge gauges[CSSIM_MAX_GAUGES];
        size_t count = cssim_platform_gauges(writer->platform, node, gauges);
        for (size_t k = 0; k < count; k++) {
            add_value(writer, variable++, NUMBER_BITS, gauges[k].value, gauges[k].state);
        }
    }
    if (writer->text->len > 0) {
        write_changes(writer, cycle);
    }
}

struct vcd_writer *vcd_writer_new(const char *path, const struct description *description,
                                  struct cssim_platform *platform, uint64_t from, uint64_t until,
                                  GError **error)
{
    struct vcd_writer *writer = g_new(struct vcd_writer, 1);

    *writer = (struct vcd_writer){
        .path = g_strdup(path),
        .description = description,
        .platform = platform,
        .hertz = description_setting(description, CSSIM_KIND_BUS, "clock"),
        .from = from,
        .until = until,
        .values = g_array_new(false, false, sizeof(uint64_t)),
        .text = g_string_new(NULL),
    };
    writer->file = output_file_open(path);
    writer->failure = writer->file ? 0 : errno;
    if (!vcd_writer_check(writer, error)) {
        vcd_writer_free(writer);
        return NULL;
    }
    write_header(writer);
    cssim_platform_watch(platform, (struct cssim_watch){writer, write_cycle, from, until});
    return writer;
}

bool vcd_writer_check(const struct vcd_writer *writer, GError **error)
{
    return !writer->failure ||
           fail(error, "--vcd %s: %s", writer->path, g_strerror(writer->failure));
}

bool vcd_writer_finish(struct vcd_writer *writer, GError **error)
{
    uint64_t end = MIN(cssim_platform_now(writer->platform), writer->until);

    if (end > writer->from) {
        write_changes(writer, end);
    } else {
        say("%s is empty: the run ended at cycle %" PRIu64 ", before its window", writer->path,
            end);
    }
    if (writer->file && !output_file_close(g_steal_pointer(&writer->file)) && !writer->failure) {
        writer->failure = errno;
    }
    return vcd_writer_check(writer, error);
}

void vcd_writer_free(struct vcd_writer *writer)
{
    /* The waves of a run that failed help to find out why. */
    g_clear_pointer(&writer->file, output_file_close);
    g_array_unref(writer->values);
    g_string_free(writer->text, true);
    g_free(writer->path);
    g_free(writer);
}
