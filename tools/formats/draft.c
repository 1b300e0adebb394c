#include "formats/draft.h"

#include "qemu/user/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

enum {
    OPEN_FOLDERS = 8,
    TRIES = 16,
};

/* The paths of this process's drafts. A child that was forked must not remove its parent's. */
static GSList *volatile live_paths;
static volatile pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void end_by_signal(int number)
{
    /* The main thread must stand still, or it could put a half-removed draft in its place. */
    if (gettid() != getpid()) {
        tgkill(getpid(), getpid(), number);
        return;
    }
    /* A signal handler may not call nftw. */
    for (GSList *link = owner == getpid() ? live_paths : NULL; link; link = link->next) {
        pid_t remover = _Fork();
        if (remover == 0) {
            execl("/bin/rm", "rm", "-rf", "--", (char *)link->data, NULL);
            _exit(1);
        }
        waitpid(remover, NULL, 0);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that is ignored, or that goes on to QEMU, does not end the process. */
static void remove_on_signals(char *path)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_RESTART};
    struct sigaction earlier;

    live_paths = g_slist_prepend(owner == getpid() ? live_paths : NULL, path);
    owner = getpid();
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (sigaction(endings[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL) {
            sigaction(endings[i], &action, NULL);
        }
    }
}

static int open_entry(const char *path)
{
    return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static char *prefix_for(const char *place)
{
    g_autofree char *base = g_path_get_basename(place);
    return g_strdup_printf(".%.200s" CHANNEL_DRAFT_MARK, base);
}

void draft_remove_dead(const char *place)
{
    g_autofree char *parent = g_path_get_dirname(place);
    g_autofree char *prefix = prefix_for(place);
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(parent, entry, NULL);
        int descriptor = g_str_has_prefix(entry, prefix) ? open_entry(path) : -1;
        if (descriptor < 0) {
            continue;
        }
        /* A shared lock needs no write access under NFS, and a live draft's lock still bars it. */
        if (flock(descriptor, LOCK_SH | LOCK_NB) == 0) {
            remove_tree(path);
        }
        close(descriptor);
    }
}

/* Until it is locked, another process can take it for a dead one. The result is then ENOENT. */
static int make_locked(char *template, bool is_folder)
{
    int descriptor = !is_folder ? g_mkstemp_full(template, O_RDWR | O_CLOEXEC, 0666)
                     : g_mkdtemp_full(template, 0777) ? open_entry(template)
                                                      : -1;

    if (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0 && access(template, F_OK) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

struct draft *draft_new(const char *place, bool is_folder)
{
    g_autofree char *parent = g_path_get_dirname(place);
    g_autofree char *prefix = prefix_for(place);
    struct draft *draft = NULL;
    sigset_t all;
    sigset_t earlier;

    draft_remove_dead(place);
    /* A signal waits until its handler knows of the draft. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    for (int try = 0; !draft && try < TRIES; try++) {
        g_autofree char *path = g_strdup_printf("%s/%sXXXXXX", parent, prefix);
        int descriptor = make_locked(path, is_folder);
        if (descriptor >= 0) {
            draft = g_new(struct draft, 1);
            *draft = (struct draft){g_steal_pointer(&path), descriptor};
            remove_on_signals(draft->path);
        } else if (errno != ENOENT) {
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return draft;
}

void draft_free(struct draft *draft)
{
    GSList *link = g_slist_find(live_paths, draft->path);

    remove_tree(draft->path);
    /* The handler may run between any two of these steps. */
    live_paths = g_slist_remove_link(live_paths, link);
    g_slist_free_1(link);
    close(draft->descriptor);
    g_free(draft->path);
    g_free(draft);
}
