/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting programs: their environment, their loader's failure, and those that the guest runs. */
#include "qemu/osdep.h"

#include "adapter.h"

#include "elf.h"
#include "loader.h"
#include <sys/syscall.h>

WRAP(int, loader_exec,
     (int fd, const char *name, char **argv, char **envp, struct target_pt_regs *registers,
      struct image_info *info, struct linux_binprm *parameters));

/* The guest's variables carry a prefix, so that neither QEMU nor the host's loader obeys them. */
int wrap_loader_exec(int fd, const char *name, char **argv, char **envp,
                     struct target_pt_regs *registers, struct image_info *info,
                     struct linux_binprm *parameters)
{
    GPtrArray *guest = g_ptr_array_new();
    for (char **variable = envp; *variable; variable++) {
        if (g_str_has_prefix(*variable, CHANNEL_GUEST_PREFIX)) {
            g_ptr_array_add(guest, g_strdup(*variable + strlen(CHANNEL_GUEST_PREFIX)));
        }
    }
    g_ptr_array_add(guest, NULL);
    return real_loader_exec(fd, name, argv, (char **)g_ptr_array_free(guest, false), registers,
                            info, parameters);
}

/* glibc's loader gives up with one writev to standard error, in which this is a piece. */
static const char load_failure[] = "error while loading shared libraries";

bool exec_divert_load_failure(const long *arguments)
{
    const struct iovec *pieces = (const struct iovec *)arguments[1];
    g_autoptr(GString) reason = NULL;

    for (long i = 0; channel && arguments[0] == STDERR_FILENO && i < arguments[2]; i++) {
        if (reason) {
            g_string_append_len(reason, pieces[i].iov_base, MIN(pieces[i].iov_len, PATH_MAX));
        } else if (pieces[i].iov_len == strlen(load_failure) &&
                   memcmp(pieces[i].iov_base, load_failure, strlen(load_failure)) == 0) {
            reason = g_string_new(NULL);
        }
    }
    return reason &&
           sender_send((struct channel_message){.type = CHANNEL_LOAD_FAILED,
                                                .payload_bytes = MIN(reason->len, PATH_MAX)},
                       reason->str);
}

static bool is_guest_program(const char *path)
{
    Elf64_Ehdr header;
    int fd = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0) {
        return false;
    }
    bool whole = read(fd, &header, sizeof(header)) == sizeof(header);
    close(fd);
    return whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           header.e_machine == (IS_AARCH32 ? EM_ARM : EM_AARCH64);
}

/* The host cannot run such a program, so this QEMU does, with no channel. */
static long exec_through_qemu(int *pending, char *path, char **argv, char **envp)
{
    const char *options[] = {IS_AARCH32 ? "qemu-arm" : "qemu-aarch64", "-0", argv[0] ? argv[0] : "",
                             "--", path};
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        g_ptr_array_add(command, g_strdup(options[i]));
    }
    for (char **argument = argv[0] ? argv + 1 : argv; *argument; argument++) {
        g_ptr_array_add(command, g_strdup(*argument));
    }
    for (char **variable = environ; *variable; variable++) {
        if (g_str_has_prefix(*variable, "QEMU_CPU=") ||
            g_str_has_prefix(*variable, "QEMU_LD_PREFIX=")) {
            g_ptr_array_add(variables, g_strdup(*variable));
        }
    }
    for (char **variable = envp; *variable; variable++) {
        g_ptr_array_add(variables, g_strconcat(CHANNEL_GUEST_PREFIX, *variable, NULL));
    }
    g_ptr_array_add(command, NULL);
    g_ptr_array_add(variables, NULL);
    return host_syscall(
        pending, SYS_execve,
        (long[6]){(long)"/proc/self/exe", (long)command->pdata, (long)variables->pdata});
}

long exec_program(int *pending, long number, long *arguments)
{
    long *own = number == SYS_execveat ? arguments + 1 : arguments;
    char *path = (char *)own[0];
    bool from_working_directory = number == SYS_execve || (int)arguments[0] == AT_FDCWD;

    sender_send(
        (struct channel_message){.type = CHANNEL_EXEC, .payload_bytes = strnlen(path, PATH_MAX)},
        path);
    long result = (from_working_directory || path[0] == '/') && is_guest_program(path)
                      ? exec_through_qemu(pending, path, (char **)own[1], (char **)own[2])
                      : host_syscall(pending, number, arguments);
    int error = errno;
    sender_send((struct channel_message){.type = CHANNEL_EXEC_FAILED}, NULL);
    errno = error;
    return result;
}
