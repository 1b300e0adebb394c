/* Does one awkward thing, named by its first argument. */
#define _GNU_SOURCE /* NOLINT: the C library asks for this name */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 6,
#ifdef __arm__
    NOP = 0xE320F000,
    RET = 0xE12FFF1E,
    SKIP_ONE = 0xEA000000,
#else
    NOP = 0xD503201F,
    RET = 0xD65F03C0,
    SKIP_ONE = 0x14000002,
#endif
};

#ifdef __arm__
#define FAULT(a64, aarch32) __asm__ volatile(aarch32 ::"r"(pair + 13) : "r3", "cc")
#else
#define FAULT(a64, aarch32) __asm__ volatile(a64 ::"r"(pair + 13) : "x9")
#endif

static sigjmp_buf recovery;
static atomic_int events;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void count_event(int number)
{
    (void)number;
    events++;
}

static void cause_fault(int kind)
{
    static _Alignas(16) char pair[32];

    switch (kind) {
    case 0:
        FAULT("nop\n mov x9, #8\n str xzr, [x9]\n nop",
              "movs r3, #8\n ittt ne\n nopne\n strne r3, [r3]\n nopne");
        break;
    case 1:
        FAULT("nop\n udf #1\n nop", "nop\n udf #2\n nop");
        break;
    case 2:
        FAULT("nop\n brk #1\n nop", "nop\n bkpt #1\n nop");
        break;
    case 3:
        FAULT("mov x9, #64\n br x9", "mov r3, #65\n bx r3");
        break;
    case 4:
        FAULT("adr x9, . + 2\n br x9", "mov r3, #64\n bx r3");
        break;
    case 5:
        FAULT("ldxr x9, [%0]", "ldrex r3, [%0]");
        break;
    default:
        FAULT("mov x9, #8\n b 1f\n1: ldr x9, [x9]", "mov r3, #8\n b 1f\n1: ldr r3, [r3]");
        break;
    }
}

static int faults(char **arguments)
{
    const int signals[] = {SIGSEGV, SIGILL, SIGTRAP, SIGBUS};

    (void)arguments;
    for (size_t i = 0; i < 4; i++) {
        (void)signal(signals[i], recover);
    }
    for (volatile int kind = 0; kind < 7; kind++) {
        if (sigsetjmp(recovery, 1) == 0) {
            cause_fault(kind);
            return 1;
        }
    }
    return 0;
}

static int timer(char **arguments)
{
    (void)arguments;
    (void)signal(SIGALRM, count_event);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (events < 20) {
    }
    return 0;
}

static int crash(char **arguments)
{
    (void)arguments;
    cause_fault(0);
    return 0;
}

static int spin(char **arguments)
{
    (void)arguments;
    printf("spinning\n");
    (void)fflush(stdout);
    while (events == 0) {
        for (volatile int i = 0; i < 100000; i++) {
        }
        usleep(2000);
    }
    return 0;
}

void *work_in_thread(void *turns);

void *work_in_thread(void *turns)
{
    for (int i = 0; !turns || i < *(int *)turns; i++) {
        events++;
    }
    return NULL;
}

static int threads(char **arguments)
{
    pthread_t started[THREADS];
    int turns = 40000;

    for (int i = 0; i < THREADS; i++) {
        pthread_create(&started[i], NULL, work_in_thread, arguments[0] ? NULL : &turns);
    }
    /* With an argument, exit while they are still running. */
    for (int i = 0; !arguments[0] && i < THREADS; i++) {
        pthread_join(started[i], NULL);
    }
    while (events < THREADS * turns) {
    }
    return 0;
}

static int child(char **arguments)
{
    int status = 1;

    if (fork() == 0) {
        for (volatile int i = 0; i < 100000; i++) {
        }
        execv(arguments[0], arguments);
        _exit(99);
    }
    wait(&status);
    return WEXITSTATUS(status);
}

static int replace(char **arguments)
{
    execv("/no/such/program", arguments);
    return execv(arguments[0], arguments);
}

static int generate_code(char **arguments)
{
    uint32_t *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*function)(void);

    (void)arguments;
    memcpy((void *)&function, (void *)&code, sizeof(function));
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 8; i++) {
            code[i] = i == round % 5 ? SKIP_ONE : NOP;
        }
        code[8] = RET;
        __builtin___clear_cache((char *)code, (char *)(code + 9));
        function();
    }
    return 0;
}

static int swap_libraries(char **arguments)
{
    for (; *arguments; arguments++) {
        void *library = dlopen(*arguments, RTLD_NOW);
        unsigned (*work)(unsigned) = (unsigned (*)(unsigned))dlsym(library, "work_in_library");
        work(100);
        dlclose(library);
    }
    return 0;
}

/* Each of these differs from run to run on a real machine. */
static int observe(char **arguments)
{
    struct timespec before;
    struct timespec deadline;
    struct timespec after;
    struct rusage usage;
    unsigned long values[3];

    getrandom(&values[0], sizeof(values[0]), 0);
    if (read(open("/dev/urandom", O_RDONLY), &values[1], sizeof(values[1])) < 0) {
        return 1;
    }
#ifdef __arm__
    values[2] = (unsigned long)times(NULL);
#else
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(values[2]));
#endif
    getrusage(RUSAGE_SELF, &usage);
    printf("%lx %lx %lx %ld\n", values[0], values[1], values[2], (long)usage.ru_utime.tv_usec);
    printf("%d %d %d %d\n", getpid(), getppid(), gettid(), sched_getcpu());
    printf("%p %p %p\n", (void *)arguments, sbrk(0), (void *)printf);
    printf("%ld %s\n", (long)time(NULL), getenv("COLOUR"));

    clock_gettime(CLOCK_MONOTONIC, &before);
    deadline = (struct timespec){before.tv_sec, before.tv_nsec + 300000000};
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    clock_gettime(CLOCK_MONOTONIC, &after);
    printf("slept %ld ms\n", (long)(after.tv_sec - before.tv_sec) * 1000 +
                                 (after.tv_nsec - before.tv_nsec) / 1000000);

    (void)signal(SIGUSR1, count_event);
    kill(getpid(), SIGUSR1);
    (void)raise(SIGUSR1);
    return events != 2;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } behaviours[] = {
        {"faults", faults},   {"timer", timer},       {"crash", crash},
        {"spin", spin},       {"threads", threads},   {"child", child},
        {"replace", replace}, {"jit", generate_code}, {"swap", swap_libraries},
        {"observe", observe},
    };

    for (size_t i = 0; count > 1 && i < sizeof(behaviours) / sizeof(behaviours[0]); i++) {
        if (strcmp(arguments[1], behaviours[i].name) == 0) {
            return behaviours[i].run(arguments + 2);
        }
    }
    return 42;
}
