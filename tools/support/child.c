#include "support/child.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNAL_STATUS_BASE = 128
};

static volatile sig_atomic_t signal_target;
static volatile sig_atomic_t last_signal;
static _Thread_local pid_t parent;

static void note_parent(void)
{
    parent = getpid();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(note_parent, NULL, NULL);
}

void child_prepare(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* The parent may have died before that. */
    if (parent != 0 && getppid() != parent) {
        _exit(1);
    }
    (void)signal(SIGXFSZ, SIG_DFL);
}

static void forward_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;

    (void)context;
    last_signal = number;
    /* One from the terminal has reached the child already. */
    if (signal_target > 0 && (info->si_code != SI_KERNEL || number == SIGHUP)) {
        kill(signal_target, number);
    }
    errno = saved_errno;
}

void child_forward_signals(GPid pid)
{
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

    signal_target = pid;
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++) {
        sigaction(forwarded[i], &action, NULL);
    }
}

int child_last_signal(void)
{
    return last_signal;
}

int child_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}
