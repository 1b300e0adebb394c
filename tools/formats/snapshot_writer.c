#include "formats/snapshot.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Pages this close together share a region, since decoders search the regions one by one. */
    LARGEST_GAP_PAGES = 16
};

static bool put(const struct run_directory *run, const char *name, const GString *text,
                GError **error)
{
    g_autofree char *path = g_strdup_printf(RUN_SNAPSHOT "/%s.ini", name);
    return run_directory_put(run, path, text->str, error);
}

static const struct code_page *page_at(const GPtrArray *pages, guint index)
{
    return pages->pdata[index];
}

static bool shares_region(const struct code_page *page, const struct code_page *next,
                          bool keeps_changed)
{
    return (keeps_changed || (!page->has_changed && !next->has_changed)) &&
           next->address - page->address <= (uint64_t)LARGEST_GAP_PAGES * CODE_PAGE_BYTES;
}

static bool write_region(const struct run_directory *run, const struct code_image *code,
                         const char *name, uint64_t start, uint64_t length, GError **error)
{
    static const struct code_page empty;
    g_autofree char *path = g_build_filename(RUN_SNAPSHOT, name, NULL);
    FILE *file = run_directory_create(run, path, error);
    bool written = file != NULL;

    for (uint64_t done = 0; written && done < length; done += CODE_PAGE_BYTES) {
        const struct code_page *page = code_image_page(code, start + done);
        written =
            run_directory_write(run, file, (page ? page : &empty)->bytes, CODE_PAGE_BYTES, error);
    }
    return run_directory_close(run, &file, written ? error : NULL) && written;
}

static void list_dump(GString *dumps, guint number, const char *name, uint64_t address,
                      uint64_t length)
{
    g_string_append_printf(dumps,
                           "\n[dump%u]\nfile=%s\naddress=0x%" PRIx64 "\nlength=0x%" PRIx64 "\n",
                           number, name, address, length);
}

/* Each region gets a file and a [dump] section. OpenCSD 1.3 misreads regions that share a file. */
static bool write_code(const struct run_directory *run, const struct code_image *code,
                       bool keeps_changed, GString *dumps, GError **error)
{
    g_autoptr(GPtrArray) pages = code_image_pages(code);

    for (guint first = 0, last = 0, region = 0; first < pages->len; first = ++last) {
        if (!keeps_changed && page_at(pages, first)->has_changed) {
            continue;
        }
        while (last + 1 < pages->len &&
               shares_region(page_at(pages, last), page_at(pages, last + 1), keeps_changed)) {
            last++;
        }
        uint64_t start = page_at(pages, first)->address;
        uint64_t length = page_at(pages, last)->address - start + CODE_PAGE_BYTES;
        g_autofree char *name = g_strdup_printf("code%u.bin", region);

        list_dump(dumps, region++, name, start, length);
        if (!write_region(run, code, name, start, length, error)) {
            return false;
        }
    }
    return true;
}

static void describe_core(const struct trace_source *source, GString *text)
{
    const char *usual_core = source_is_armv7(source)          ? "ARMv7-A"
                             : source->kind == CSSIM_KIND_ETE ? "ARM-AA64"
                                                              : "ARMv8-A";

    g_string_printf(text, "[device]\nname=cpu%u\nclass=core\ntype=%s\n\n[regs]\n%s\nCPSR=0\n",
                    source->cpu, *source->core_type ? source->core_type : usual_core,
                    source_is_armv7(source) ? "R15=0\nR13=0"
                                            : "PC(size:64)=0\nSP(size:64)=0\nSCTLR_EL1=0x1007");
}

static void describe_unit(const struct trace_source *source, GString *text)
{
    const struct cssim_fw_source_ids *ids = &source->ids;

    g_string_printf(text, "[device]\nname=%s\nclass=trace_source\ntype=", source->name);
    if (source->kind == CSSIM_KIND_STM) {
        g_string_append_printf(text, "STM\n\n[regs]\nSTMTCSR=0x%08X\n", ids->config);
        return;
    }
    if (source_is_armv7(source)) {
        g_string_append_printf(text,
                               "%s.%u\n\n[regs]\nETMCR=0x%08X\nETMTRACEIDR=0x%08X\nETMIDR=0x%08X\n"
                               "ETMCCER=0x%08X\n",
                               source->kind == CSSIM_KIND_PTM ? "PTM1" : "ETM3",
                               ids->etmidr >> 4 & 0xF, ids->config, ids->trace_id, ids->etmidr,
                               ids->etmccer);
        return;
    }
    g_string_append_printf(text,
                           "%s\n\n[regs]\nTRCCONFIGR=0x%08X\nTRCTRACEIDR=0x%08X\n"
                           "TRCAUTHSTATUS=0x%08X\nTRCDEVARCH=0x%08X\n",
                           source->kind == CSSIM_KIND_ETE ? "ETE" : "ETM4", ids->config,
                           ids->trace_id, ids->authentication, ids->architecture);
    for (size_t n = 0; n < G_N_ELEMENTS(ids->idr); n++) {
        g_string_append_printf(text, "TRCIDR%zu=0x%08X\n", n, ids->idr[n]);
    }
}

static bool write_devices(const struct run_directory *run, const struct trace_source *source,
                          const GString *dumps, GError **error)
{
    g_autofree char *cpu = g_strdup_printf("cpu%u", source->cpu);
    g_autoptr(GString) core = g_string_new(NULL);
    g_autoptr(GString) unit = g_string_new(NULL);

    describe_core(source, core);
    describe_unit(source, unit);
    return (source->kind == CSSIM_KIND_STM ||
            put(run, cpu, g_string_append(core, dumps->str), error)) &&
           put(run, source->name, unit, error);
}

char *snapshot_buffer_path(const char *buffer)
{
    return g_strdup_printf(RUN_SNAPSHOT "/%s.bin", buffer);
}

bool snapshot_is_first_in_buffer(const GArray *sources, size_t index)
{
    const struct trace_source *source = &g_array_index(sources, struct trace_source, index);

    for (const struct trace_source *other = source - index; other < source; other++) {
        if (strcmp(other->buffer, source->buffer) == 0) {
            return false;
        }
    }
    return true;
}

static bool write_trace_index(const struct run_directory *run, const GArray *sources,
                              GError **error)
{
    g_autoptr(GString) text = g_string_new("[trace_buffers]\nbuffers=");
    g_autoptr(GString) buffers = g_string_new(NULL);
    g_autoptr(GString) writers = g_string_new(NULL);
    g_autoptr(GString) cores = g_string_new(NULL);

    for (guint i = 0; i < sources->len; i++) {
        const struct trace_source *source = &g_array_index(sources, struct trace_source, i);
        if (snapshot_is_first_in_buffer(sources, i)) {
            g_string_append_printf(text, "%sbuffer%u", i ? "," : "", i);
            g_string_append_printf(buffers, "\n[buffer%u]\nname=%s\nfile=%s.bin\nformat=%s\n", i,
                                   source->buffer, source->buffer,
                                   source->is_raw ? "source_data" : "coresight");
        }
        g_string_append_printf(writers, "%s=%s\n", source->name, source->buffer);
        if (source->kind != CSSIM_KIND_STM) {
            g_string_append_printf(cores, "cpu%u=%s\n", source->cpu, source->name);
        }
    }
    g_string_append_printf(text, "\n%s\n[source_buffers]\n%s\n[core_trace_sources]\n%s",
                           buffers->str, writers->str, cores->str);
    return put(run, "trace", text, error);
}

static bool write_indexes(const struct run_directory *run, const GArray *sources, GError **error)
{
    g_autoptr(GString) index = g_string_new("[snapshot]\nversion=1.0\n\n[device_list]\n");

    for (guint i = 0; i < sources->len; i++) {
        const struct trace_source *source = &g_array_index(sources, struct trace_source, i);
        if (source->kind != CSSIM_KIND_STM) {
            g_string_append_printf(index, "device%u=cpu%u.ini\n", 2 * i, source->cpu);
        }
        g_string_append_printf(index, "device%u=%s.ini\n", 2 * i + 1, source->name);
    }
    g_string_append(index, "\n[trace]\nmetadata=trace.ini\n");
    return put(run, "snapshot", index, error) && write_trace_index(run, sources, error);
}

bool snapshot_write(const struct run_directory *run, const GArray *sources,
                    const struct code_image *code, bool keeps_changed, GError **error)
{
    g_autoptr(GString) dumps = g_string_new(NULL);
    bool written = write_code(run, code, keeps_changed, dumps, error);

    for (guint i = 0; written && i < sources->len; i++) {
        written = write_devices(run, &g_array_index(sources, struct trace_source, i), dumps, error);
    }
    return written && write_indexes(run, sources, error);
}

static bool copy_dumps(const struct run_directory *run, const GArray *dumps, guint *number,
                       GString *text, GError **error)
{
    for (guint i = 0; i < dumps->len; i++) {
        const struct code_dump *dump = &g_array_index(dumps, struct code_dump, i);
        g_autofree char *name = g_strdup_printf("code%u.bin", *number);
        g_autofree char *path = g_build_filename(RUN_SNAPSHOT, name, NULL);

        list_dump(text, (*number)++, name, dump->address, g_bytes_get_size(dump->bytes));
        if (*dump->space) {
            g_string_append_printf(text, "space=%s\n", dump->space);
        }
        if (!run_directory_put_bytes(run, path, dump->bytes, error)) {
            return false;
        }
    }
    return true;
}

bool snapshot_write_with_dumps(const struct run_directory *run, const struct snapshot *snapshot,
                               GError **error)
{
    guint dump_count = 0;

    for (guint i = 0; i < snapshot->sources->len; i++) {
        const struct trace_source *source =
            &g_array_index(snapshot->sources, struct trace_source, i);
        g_autoptr(GString) dumps = g_string_new(NULL);

        if (!copy_dumps(run, snapshot->dumps->pdata[i], &dump_count, dumps, error) ||
            !write_devices(run, source, dumps, error)) {
            return false;
        }
    }
    return write_indexes(run, snapshot->sources, error);
}
