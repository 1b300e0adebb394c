#include "plugin/backlog.h"

enum {
    /* So that steps with no words do not pile up. */
    WORDS_PER_STEP = 16
};

struct batch {
    step_runner *run;
    GArray *steps;
    GArray *codes;
    GArray *words;
};

struct backlog {
    struct second_thread *thread;
    struct batch waiting;
    struct batch handed;
    size_t handed_size;
};

static struct batch make_batch(step_runner *run)
{
    return (struct batch){run, g_array_new(false, false, sizeof(struct step)),
                          g_array_sized_new(false, false, sizeof(struct flow_code), 1),
                          g_array_sized_new(false, false, sizeof(uint32_t), 1)};
}

struct backlog *backlog_new(struct second_thread *thread, step_runner *run)
{
    struct backlog *backlog = g_new(struct backlog, 1);

    *backlog = (struct backlog){thread, make_batch(run), make_batch(run)};
    return backlog;
}

void backlog_add(struct backlog *backlog, const struct step *step)
{
    g_array_append_vals(backlog->waiting.steps, step, 1);
    g_array_append_vals(backlog->waiting.codes, step->codes, (guint)step->code_count);
    g_array_append_vals(backlog->waiting.words, step->words, (guint)step->word_count);
}

size_t backlog_waiting(const struct backlog *backlog)
{
    return backlog->waiting.words->len + (size_t)backlog->waiting.steps->len * WORDS_PER_STEP;
}

size_t backlog_unfinished(const struct backlog *backlog)
{
    return backlog_waiting(backlog) +
           (second_thread_is_busy(backlog->thread) ? backlog->handed_size : 0);
}

static void run_batch(void *data)
{
    const struct batch *batch = data;
    const struct flow_code *codes = (const void *)batch->codes->data;
    const uint32_t *words = (const void *)batch->words->data;

    for (guint i = 0; i < batch->steps->len; i++) {
        struct step step = g_array_index(batch->steps, struct step, i);
        step.codes = codes;
        step.words = words;
        batch->run(&step);
        codes += step.code_count;
        words += step.word_count;
    }
    g_array_set_size(batch->steps, 0);
    g_array_set_size(batch->codes, 0);
    g_array_set_size(batch->words, 0);
}

void backlog_hand_over(struct backlog *backlog)
{
    struct batch empty = backlog->handed;

    backlog->handed_size = backlog_waiting(backlog);
    backlog->handed = backlog->waiting;
    backlog->waiting = empty;
    second_thread_start(backlog->thread, run_batch, &backlog->handed);
}

void backlog_run(struct backlog *backlog)
{
    run_batch(&backlog->waiting);
}
