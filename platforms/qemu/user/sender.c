/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writing end of the channel's ring. */
#include "qemu/osdep.h"

#include "adapter.h"

#include <sys/shm.h>

enum {
    FULL_RING_SLEEP_MICROSECONDS = 100
};

struct channel *channel;
static GMutex ring_lock;
static bool is_forked_child;

static void *map_private(void *address, size_t size, int protection, int flags)
{
    return mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1,
                0);
}

void sender_open(void)
{
    const char *id = getenv(CHANNEL_ID_VARIABLE);
    if (!id) {
        return;
    }
    /* Translated code finds the end of a slot from the low bits of its cursor. */
    void *space = map_private(NULL, sizeof(*channel) + CHANNEL_SLOT_BYTES, PROT_NONE, 0);
    channel =
        shmat((int)strtol(id, NULL, 10), QEMU_ALIGN_PTR_UP(space, CHANNEL_SLOT_BYTES), SHM_REMAP);
    if ((intptr_t)channel == -1) {
        g_error("cssim: cannot map the channel: %s", strerror(errno));
    }
    madvise(channel, sizeof(*channel), MADV_DONTDUMP);
}

/* A forked child keeps its instrumented code, so give that code private memory to write to. */
void sender_leave(void)
{
    is_forked_child = true;
    if (map_private(channel, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_FIXED) == MAP_FAILED) {
        g_error("cssim: cannot leave the channel: %s", strerror(errno));
    }
}

static void append(const struct channel_message *message, const void *payload)
{
    uint64_t written = atomic_load_explicit(&channel->written, memory_order_relaxed);
    uint64_t end = written + channel_message_bytes(message->payload_bytes);

    /* Both ends poll: waking the reader would cost this thread more than the copy does. */
    while (end - atomic_load_explicit(&channel->consumed, memory_order_acquire) >
           CHANNEL_RING_BYTES) {
        g_usleep(FULL_RING_SLEEP_MICROSECONDS);
    }
    uint8_t *place = channel->ring + written % CHANNEL_RING_BYTES;
    memcpy(place, message, sizeof(*message));
    if (payload) {
        memcpy(place + sizeof(*message), payload, message->payload_bytes);
    }
    atomic_store_explicit(&channel->written, end, memory_order_release);
}

bool sender_send(struct channel_message message, const void *payload)
{
    if (!channel || is_forked_child) {
        return false;
    }
    g_mutex_lock(&ring_lock);
    uint32_t to_end = CHANNEL_RING_BYTES - channel->written % CHANNEL_RING_BYTES;
    if (channel_message_bytes(message.payload_bytes) > to_end) {
        append(&(struct channel_message){.type = CHANNEL_PADDING,
                                         .payload_bytes = to_end - sizeof(message)},
               NULL);
    }
    append(&message, payload);
    g_mutex_unlock(&ring_lock);
    return true;
}
