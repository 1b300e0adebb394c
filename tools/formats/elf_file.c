#include "formats/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

struct elf_file *elf_file_open(const char *path, GError **error)
{
    AUTO(elf_file) file = g_new0(struct elf_file, 1);

    /* Writable, and so private: libelf may convert in place. */
    int fd = g_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
    if (fd < 0) {
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    file->mapped = g_mapped_file_new_from_fd(fd, true, NULL);
    close(fd);
    elf_version(EV_CURRENT);
    if (file->mapped) {
        file->elf = elf_memory(g_mapped_file_get_contents(file->mapped),
                               g_mapped_file_get_length(file->mapped));
    }
    if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
        (void)fail(error, "%s is not an ELF file", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void elf_file_free(struct elf_file *file)
{
    elf_end(file->elf);
    g_clear_pointer(&file->mapped, g_mapped_file_unref);
    g_free(file);
}

static bool fits(const struct elf_file *file, const GElf_Phdr *segment)
{
    size_t length = g_mapped_file_get_length(file->mapped);
    return segment->p_filesz == 0 ||
           (segment->p_offset <= length && segment->p_filesz <= length - segment->p_offset);
}

/* Moves `index` to the next whole segment of a type. */
static bool find_segment(const struct elf_file *file, uint32_t type, int *index, GElf_Phdr *segment)
{
    for (; gelf_getphdr(file->elf, *index, segment); ++*index) {
        if (segment->p_type == type && fits(file, segment)) {
            return true;
        }
    }
    return false;
}

bool elf_file_is_whole(const struct elf_file *file)
{
    GElf_Phdr segment;

    for (int i = 0; i < file->header.e_phnum; i++) {
        if (!gelf_getphdr(file->elf, i, &segment) || !fits(file, &segment)) {
            return false;
        }
    }
    return true;
}

char *elf_file_interpreter(const struct elf_file *file)
{
    GElf_Phdr segment;
    int index = 0;

    return find_segment(file, PT_INTERP, &index, &segment) && segment.p_filesz > 0
               ? g_strndup(g_mapped_file_get_contents(file->mapped) + segment.p_offset,
                           segment.p_filesz)
               : NULL;
}

GBytes *elf_file_build_id(const struct elf_file *file)
{
    GElf_Phdr segment;

    for (int i = 0; find_segment(file, PT_NOTE, &i, &segment); i++) {
        Elf_Data *notes = elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
                                               segment.p_filesz, ELF_T_NHDR);
        GElf_Nhdr note;
        size_t name;
        size_t value;
        for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &value));) {
            const char *bytes = notes->d_buf;
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
                memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
                return g_bytes_new(bytes + value, note.n_descsz);
            }
        }
    }
    return NULL;
}

static void add_functions(const struct elf_file *file, Elf_Data *table, size_t names,
                          const GElf_Phdr *segment, GArray *functions)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        uint64_t inside = symbol.st_value - segment->p_vaddr;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
            inside >= segment->p_filesz) {
            continue;
        }
        struct elf_symbol function = {elf_strptr(file->elf, names, symbol.st_name),
                                      segment->p_offset + inside,
                                      MIN(symbol.st_size, segment->p_filesz - inside)};
        if (function.name) {
            g_array_append_val(functions, function);
        }
    }
}

GArray *elf_file_functions(const struct elf_file *file)
{
    GArray *functions = g_array_new(false, false, sizeof(struct elf_symbol));
    GElf_Shdr header;
    GElf_Phdr segment;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
            continue;
        }
        for (int i = 0; find_segment(file, PT_LOAD, &i, &segment); i++) {
            if (segment.p_flags & PF_X) {
                add_functions(file, elf_getdata(section, NULL), header.sh_link, &segment,
                              functions);
            }
        }
    }
    return functions;
}
