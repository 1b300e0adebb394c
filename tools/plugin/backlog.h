/* What QEMU has run and the models have yet to: batches of steps, for either thread to take. */
#ifndef CSSIM_PLUGIN_BACKLOG_H
#define CSSIM_PLUGIN_BACKLOG_H

#include "formats/flow_file.h"
#include "plugin/second_thread.h"

/* The models learn new blocks, run one CPU's words, and then go on to a time. */
struct step {
    const struct flow_code *codes;
    size_t code_count;
    const uint32_t *words;
    size_t word_count;
    unsigned cpu;
    int64_t now;
};

typedef void step_runner(const struct step *step);

struct backlog *backlog_new(struct second_thread *thread, step_runner *run);

/* Copies the step, but not the bytes of its codes. */
void backlog_add(struct backlog *backlog, const struct step *step);

/* In words, and a few for each step: what nobody has begun, and that with what the thread has. */
size_t backlog_waiting(const struct backlog *backlog);
size_t backlog_unfinished(const struct backlog *backlog);

/* Only while the second thread is not busy: gives it the steps that wait, or runs them here. */
void backlog_hand_over(struct backlog *backlog);
void backlog_run(struct backlog *backlog);

#endif
