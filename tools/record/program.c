#include "record/program.h"

#include "formats/elf_file.h"

#include <errno.h>
#include <string.h>

static const char *machine_name(const GElf_Ehdr *header)
{
    switch (header->e_machine) {
    case EM_X86_64:
    case EM_386:
        return "an x86";
    case EM_ARM:
        return "a big-endian";
    case EM_AARCH64:
        return "a big-endian or ILP32";
    default:
        return "another machine's";
    }
}

static bool check_file(const struct elf_file *file, const char *name, GError **error)
{
    if (!elf_file_architecture(file)) {
        return fail(error,
                    "%s is %s program; record needs an arm64 one or an armhf one, such as "
                    "aarch64-linux-gnu-gcc and arm-linux-gnueabihf-gcc make",
                    name, machine_name(&file->header));
    }
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN) {
        return fail(error, "%s is not a linked program; link it first", name);
    }
    return elf_file_is_whole(file) ||
           fail(error, "%s is cut short or damaged; copy or build it again", name);
}

static bool holds_loader(const struct program *program, const char *folder, const char *loader)
{
    g_autofree char *path = g_build_filename(folder, loader, NULL);
    AUTO(elf_file) file = elf_file_open(path, NULL);

    return file && elf_file_architecture(file) == program->architecture;
}

/* The root file system that the program lies in, or Debian's cross libraries, or the host's own. */
static char *find_sysroot(const struct program *program, const char *loader)
{
    g_autofree char *folder = g_path_get_dirname(program->path);
    g_autofree char *cross = g_build_filename("/usr", program->architecture->triplet, NULL);

    while (strcmp(folder, "/") != 0) {
        if (holds_loader(program, folder, loader) && strcmp(folder, "/usr") != 0) {
            return g_steal_pointer(&folder);
        }
        g_autofree char *child = g_steal_pointer(&folder);
        folder = g_path_get_dirname(child);
    }
    if (holds_loader(program, "/", loader)) {
        return g_strdup("/");
    }
    return holds_loader(program, cross, loader) ? g_steal_pointer(&cross) : NULL;
}

static bool choose_sysroot(struct program *program, const char *name, const char *loader,
                           const char *given, GError **error)
{
    if (given) {
        if (!g_file_test(given, G_FILE_TEST_IS_DIR)) {
            return fail(error, "--sysroot %s: there is no such folder", given);
        }
        program->sysroot = g_canonicalize_filename(given, NULL);
        return !loader || holds_loader(program, given, loader) ||
               holds_loader(program, "/", loader) ||
               fail(error, "--sysroot %s holds no %s %s, which %s needs; give the folder above lib",
                    given, program->architecture->name, loader, name);
    }
    return !loader || (program->sysroot = find_sysroot(program, loader)) ||
           fail(error,
                "%s needs the loader %s; install the package libc6-%s-cross, or give the folder "
                "of its libraries with --sysroot",
                name, loader, program->architecture->name);
}

static char *hex_build_id(const struct elf_file *file)
{
    g_autoptr(GBytes) id = elf_file_build_id(file);

    if (!id) {
        return NULL;
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < g_bytes_get_size(id); i++) {
        g_string_append_printf(text, "%02x", ((const guint8 *)g_bytes_get_data(id, NULL))[i]);
    }
    return g_string_free(text, false);
}

/* A bare name is looked for in the sysroot, then in PATH. */
static char *locate(const char *name, const char *sysroot)
{
    static const char *const folders[] = {"usr/local/bin", "usr/bin", "bin", "usr/sbin", "sbin"};

    if (strchr(name, '/')) {
        return g_strdup(name);
    }
    for (size_t i = 0; sysroot && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(sysroot, folders[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
            return g_steal_pointer(&path);
        }
    }
    return g_find_program_in_path(name);
}

struct program *program_find(const char *name, const char *sysroot, GError **error)
{
    AUTO(program) program = g_new0(struct program, 1);
    const char *located = program->launch_path = locate(name, sysroot);

    if (!located) {
        (void)fail(error, "cannot find %s in PATH; for a program in this folder write ./%s", name,
                   name);
        return NULL;
    }
    if (!(program->path = realpath(located, NULL))) {
        (void)fail(error, "cannot run %s: %s; give the path of an arm64 or armhf program", name,
                   g_strerror(errno));
        return NULL;
    }
    AUTO(elf_file) file = elf_file_open(program->path, NULL);
    if (!file) {
        (void)fail(error,
                   "%s is not a readable ELF program; for a script, record its Arm interpreter",
                   name);
        return NULL;
    }
    if (!check_file(file, located, error)) {
        return NULL;
    }
    if (!g_file_test(program->path, G_FILE_TEST_IS_EXECUTABLE)) {
        (void)fail(error, "%s is not executable; run chmod +x on it", name);
        return NULL;
    }
    g_autofree char *loader = elf_file_interpreter(file);
    program->architecture = elf_file_architecture(file);
    program->build_id = hex_build_id(file);
    return choose_sysroot(program, name, loader, sysroot, error) ? g_steal_pointer(&program) : NULL;
}

void program_free(struct program *program)
{
    g_free(program->launch_path);
    free(program->path);
    g_free(program->sysroot);
    g_free(program->build_id);
    g_free(program);
}
