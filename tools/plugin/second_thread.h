/* A thread that does one job at a time for QEMU's, and can have that one do things in return. */
#ifndef CSSIM_PLUGIN_SECOND_THREAD_H
#define CSSIM_PLUGIN_SECOND_THREAD_H

#include <stdbool.h>

typedef void second_thread_job(void *data);

struct second_thread *second_thread_new(void);

/* True from a job's start until the wait for it ends, so that it never depends on a race. */
bool second_thread_is_busy(const struct second_thread *thread);

/* Only while it is not busy. */
void second_thread_start(struct second_thread *thread, second_thread_job *job, void *data);
void second_thread_wait(struct second_thread *thread);

/* From within a job: has the first thread do this once it waits, and returns when it has. */
void second_thread_ask(struct second_thread *thread, second_thread_job *job, void *data);

#endif
