#include "support/background_writer.h"

#include <string.h>

enum {
    PIECE_BYTES = 512 << 10,
    PIECES = 8,
};

struct piece {
    size_t size;
    bool is_last;
    unsigned char bytes[PIECE_BYTES];
};

struct background_writer {
    background_consumer *consume;
    void *context;
    GThread *thread;
    GAsyncQueue *filled;
    GAsyncQueue *empty;
    struct piece *current;
    GError *failure;
    struct piece pieces[PIECES];
};

static void *consume_pieces(void *data)
{
    struct background_writer *writer = data;

    for (bool is_last = false; !is_last;) {
        struct piece *piece = g_async_queue_pop(writer->filled);
        GError *error = NULL;
        if (!writer->failure &&
            !writer->consume(writer->context, piece->bytes, piece->size, &error)) {
            g_atomic_pointer_set(&writer->failure, error);
        }
        is_last = piece->is_last;
        piece->size = 0;
        g_async_queue_push_front(writer->empty, piece);
    }
    return NULL;
}

struct background_writer *background_writer_new(background_consumer *consume, void *context)
{
    struct background_writer *writer = g_new0(struct background_writer, 1);

    writer->consume = consume;
    writer->context = context;
    writer->filled = g_async_queue_new();
    writer->empty = g_async_queue_new();
    writer->current = &writer->pieces[0];
    for (size_t i = 1; i < PIECES; i++) {
        g_async_queue_push(writer->empty, &writer->pieces[i]);
    }
    writer->thread = g_thread_new("writer", consume_pieces, writer);
    return writer;
}

void background_writer_append(struct background_writer *writer, const void *data, size_t size)
{
    const unsigned char *next = data;

    while (size > 0) {
        struct piece *piece = writer->current;
        size_t part = MIN(size, PIECE_BYTES - piece->size);
        memcpy(piece->bytes + piece->size, next, part);
        piece->size += part;
        next += part;
        size -= part;
        if (piece->size == PIECE_BYTES) {
            g_async_queue_push(writer->filled, piece);
            writer->current = g_async_queue_pop(writer->empty);
        }
    }
}

bool background_writer_check(struct background_writer *writer, GError **error)
{
    const GError *failure = g_atomic_pointer_get(&writer->failure);

    if (failure) {
        g_propagate_error(error, g_error_copy(failure));
    }
    return !failure;
}

bool background_writer_finish(struct background_writer *writer, GError **error)
{
    writer->current->is_last = true;
    g_async_queue_push(writer->filled, writer->current);
    g_thread_join(writer->thread);
    bool succeeded = background_writer_check(writer, error);
    g_clear_error(&writer->failure);
    g_async_queue_unref(writer->filled);
    g_async_queue_unref(writer->empty);
    g_free(writer);
    return succeeded;
}
