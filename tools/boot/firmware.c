#include "boot/firmware.h"

#include "cssim/stm.h"

#include <inttypes.h>

enum {
    /* Where the presets have theirs. */
    USUAL_ROM_TABLE = 0x0C00F000
};

static bool check_kind(const char *path, const struct elf_file *file, GError **error)
{
    g_autofree char *interpreter = elf_file_interpreter(file);

    if (!elf_file_architecture(file)) {
        return fail(error, "%s is not for little-endian arm64 or armhf", path);
    }
    if (interpreter || elf_file_needs_linux(file)) {
        return fail(error,
                    "%s is a Linux program, not bare-metal firmware; use 'cssim record', or link "
                    "it with -static -nostdlib",
                    path);
    }
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN) {
        return fail(error, "%s is not a linked program; link it first", path);
    }
    return elf_file_is_whole(file) || fail(error, "%s is cut short", path);
}

static bool is_in_ram(const GElf_Phdr *segment)
{
    uint64_t offset = segment->p_paddr - FIRMWARE_RAM_START;

    return offset < FIRMWARE_RAM_BYTES && segment->p_memsz <= FIRMWARE_RAM_BYTES - offset;
}

static bool overlaps_earlier(const struct elf_file *file, int index, const GElf_Phdr *segment)
{
    GElf_Phdr other;

    while (index-- > 0 && gelf_getphdr(file->elf, index, &other)) {
        if (other.p_type == PT_LOAD && other.p_filesz > 0 && segment->p_filesz > 0 &&
            other.p_paddr < segment->p_paddr + segment->p_filesz &&
            segment->p_paddr < other.p_paddr + other.p_filesz) {
            return true;
        }
    }
    return false;
}

static bool check_layout(const char *path, const struct elf_file *file, GError **error)
{
    uint64_t entry = file->header.e_entry;
    bool has_entry = false;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0) {
            continue;
        }
        if (!is_in_ram(&segment)) {
            return fail(error,
                        "%s loads %" PRIu64 " bytes at 0x%" PRIx64 ", and RAM is from 0x%" PRIx64
                        " to 0x%" PRIx64 "; link it to fit there",
                        path, segment.p_memsz, segment.p_paddr, FIRMWARE_RAM_START,
                        FIRMWARE_RAM_START + FIRMWARE_RAM_BYTES - 1);
        }
        if (overlaps_earlier(file, i, &segment)) {
            return fail(error, "%s loads two segments over each other, one at 0x%" PRIx64, path,
                        segment.p_paddr);
        }
        has_entry |= entry - segment.p_vaddr < segment.p_filesz ||
                     entry - segment.p_paddr < segment.p_filesz;
    }
    return has_entry ||
           fail(error, "%s starts at 0x%" PRIx64 ", where it loads nothing", path, entry);
}

struct elf_file *firmware_open(const char *path, GError **error)
{
    AUTO(elf_file) file = elf_file_open(path, error);

    return file && check_kind(path, file, error) && check_layout(path, file, error)
               ? g_steal_pointer(&file)
               : NULL;
}

char *firmware_list_symbols(const struct elf_file *file)
{
    g_autoptr(GArray) labels = elf_file_labels(file);
    GString *text = g_string_new("symbols\n");

    for (guint i = 0; i < labels->len; i++) {
        const struct elf_symbol *label = &g_array_index(labels, struct elf_symbol, i);
        g_autofree char *name = g_strescape(label->name, NULL);
        g_string_append_printf(text, "%" PRIx64 " t %s\n", label->address, name);
    }
    return g_string_free(text, false);
}

uint64_t firmware_rom_table(const struct description *description)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        if (description_node(description, i)->kind == CSSIM_KIND_ROM_TABLE) {
            return description_node(description, i)->base;
        }
    }
    return 0;
}

static bool is_taken(const struct description *description, uint64_t base)
{
    for (guint i = 0; i < description->nodes->len; i++) {
        const struct cssim_node_config *node = description_node(description, i);
        if (node->base == base || base - node->stimulus_base < cssim_stm_stimulus_bytes(node)) {
            return true;
        }
    }
    return false;
}

bool firmware_add_rom_table(struct description *description, GError **error)
{
    uint64_t base = USUAL_ROM_TABLE;

    if (description_count(description, CSSIM_KIND_ROM_TABLE) > 0) {
        return true;
    }
    if (description->nodes->len >= CSSIM_MAX_NODES) {
        return fail(error, "%s has no ROM table, and too many components to be given one",
                    description->name);
    }
    while (is_taken(description, base)) {
        base += CSSIM_REGISTER_BYTES;
    }
    description_add(description, cssim_node_config_make(CSSIM_KIND_ROM_TABLE, "", base), -1);
    return true;
}
