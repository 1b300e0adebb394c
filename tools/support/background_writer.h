/* Hands bytes to a thread of their own in large pieces, so that files cost the models no time. */
#ifndef CSSIM_BACKGROUND_WRITER_H
#define CSSIM_BACKGROUND_WRITER_H

#include "support/error.h"

struct background_writer;

/* Runs on the thread, until it first fails. */
typedef bool background_consumer(void *context, const void *data, size_t size, GError **error);

struct background_writer *background_writer_new(background_consumer *consume, void *context);
void background_writer_append(struct background_writer *writer, const void *data, size_t size);

/* False once the consumer has failed. What is appended after that is dropped. */
bool background_writer_check(struct background_writer *writer, GError **error);

/* Waits until all is consumed, and frees the writer. */
bool background_writer_finish(struct background_writer *writer, GError **error);

#endif
