#include "formats/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

struct elf_file *elf_file_open(const char *path, GError **error)
{
    AUTO(elf_file) file = g_new0(struct elf_file, 1);

    /* Merely opening a device can have an effect. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not an ELF file", path);
        return NULL;
    }
    int fd = g_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
    if (fd < 0) {
        (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* Writable, and so private: libelf may convert in place. */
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

const struct architecture *elf_file_architecture(const struct elf_file *file)
{
    const GElf_Ehdr *header = &file->header;
    const struct architecture *architecture =
        header->e_machine == EM_ARM ? &architecture_armhf : &architecture_arm64;

    return header->e_machine == architecture->elf_machine &&
                   header->e_ident[EI_CLASS] == architecture->elf_class &&
                   header->e_ident[EI_DATA] == ELFDATA2LSB
               ? architecture
               : NULL;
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

static GBytes *find_gnu_note(const struct elf_file *file, uint32_t type)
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
            if (note.n_type == type && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
                memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
                return g_bytes_new(bytes + value, note.n_descsz);
            }
        }
    }
    return NULL;
}

GBytes *elf_file_build_id(const struct elf_file *file)
{
    return find_gnu_note(file, NT_GNU_BUILD_ID);
}

bool elf_file_needs_linux(const struct elf_file *file)
{
    g_autoptr(GBytes) tag = find_gnu_note(file, NT_GNU_ABI_TAG);
    return tag != NULL;
}

/* Gives the symbol its place by a segment of code, if it is of the kind that is wanted. */
typedef bool symbol_placer(const GElf_Sym *symbol, const GElf_Phdr *code,
                           struct elf_symbol *placed);

static bool place_function(const GElf_Sym *symbol, const GElf_Phdr *code, struct elf_symbol *placed)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    /* Bit 0 marks a T32 function. */
    uint64_t inside = (symbol->st_value & ~UINT64_C(1)) - code->p_vaddr;

    placed->file_offset = code->p_offset + inside;
    placed->size = MIN(symbol->st_size, code->p_filesz - inside);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && inside < code->p_filesz;
}

static bool place_label(const GElf_Sym *symbol, const GElf_Phdr *code, struct elf_symbol *placed)
{
    placed->address = symbol->st_value & ~UINT64_C(1);
    return place_function(symbol, code, placed) ||
           (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && symbol->st_shndx != SHN_ABS &&
            placed->address - code->p_vaddr < code->p_filesz);
}

static bool place_variable(const GElf_Sym *symbol, const GElf_Phdr *code, struct elf_symbol *placed)
{
    placed->file_offset = code->p_offset + symbol->st_value - code->p_vaddr;
    placed->size = symbol->st_size;
    return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

static void add_symbols(const struct elf_file *file, Elf_Data *table, size_t names,
                        const GElf_Phdr *code, symbol_placer *place, GArray *symbols)
{
    GElf_Sym symbol;
    struct elf_symbol placed = {0};

    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF && place(&symbol, code, &placed) &&
            (placed.name = elf_strptr(file->elf, names, symbol.st_name))) {
            g_array_append_val(symbols, placed);
        }
    }
}

static GArray *list_symbols(const struct elf_file *file, symbol_placer *place)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct elf_symbol));
    GElf_Shdr header;
    GElf_Phdr segment;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
            continue;
        }
        for (int i = 0; find_segment(file, PT_LOAD, &i, &segment); i++) {
            if (segment.p_flags & PF_X) {
                add_symbols(file, elf_getdata(section, NULL), header.sh_link, &segment, place,
                            symbols);
            }
        }
    }
    return symbols;
}

GArray *elf_file_functions(const struct elf_file *file)
{
    return list_symbols(file, place_function);
}

GArray *elf_file_labels(const struct elf_file *file)
{
    return list_symbols(file, place_label);
}

GArray *elf_file_variables(const struct elf_file *file)
{
    return list_symbols(file, place_variable);
}
