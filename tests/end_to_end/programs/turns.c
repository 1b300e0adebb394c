/* Two threads take turns, which grow by one branch each to a little over perf's queue of 1023. */
#include <pthread.h>
#include <semaphore.h>

enum {
    FEWEST_BRANCHES = 940,
    MOST_BRANCHES = 1030,
};

static sem_t may_run[2];

static void *play(void *own)
{
    for (int branches = FEWEST_BRANCHES; branches < MOST_BRANCHES; branches++) {
        sem_wait(own);
        for (int i = 0; i < branches; i++) {
            __asm__ volatile("");
        }
        sem_post(&may_run[own == may_run]);
    }
    return NULL;
}

int main(void)
{
    pthread_t other;

    sem_init(&may_run[0], 0, 1);
    sem_init(&may_run[1], 0, 0);
    pthread_create(&other, NULL, play, &may_run[1]);
    play(&may_run[0]);
    return pthread_join(other, NULL);
}
