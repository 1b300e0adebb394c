/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writing end of the channel's ring. */
#include "qemu/osdep.h"

#include "adapter.h"

enum {
    FULL_RING_SLEEP_MICROSECONDS = 100
};

struct channel *channel;
static GMutex ring_lock;
static bool is_forked_child;

static struct channel *map_channel(void *address, int flags, int fd)
{
    void *mapped = mmap(address, sizeof(*channel), PROT_READ | PROT_WRITE, flags, fd, 0);
    if (mapped == MAP_FAILED) {
        g_error("cssim: cannot map the channel: %s", strerror(errno));
    }
    madvise(mapped, sizeof(*channel), MADV_DONTDUMP);
    return mapped;
}

void sender_open(void)
{
    const char *descriptor = getenv(CHANNEL_FD_VARIABLE);
    if (!descriptor) {
        return;
    }
    int fd = (int)strtol(descriptor, NULL, 10);

    /* Translated code finds the end of a slot from the low bits of its cursor. */
    void *space = mmap(NULL, sizeof(*channel) + CHANNEL_SLOT_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    channel = map_channel(QEMU_ALIGN_PTR_UP(space, CHANNEL_SLOT_BYTES), MAP_SHARED | MAP_FIXED, fd);
    close(fd);
}

/* A forked child keeps its instrumented code, so give that code private memory to write to. */
void sender_leave(void)
{
    is_forked_child = true;
    map_channel(channel, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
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

void sender_send(struct channel_message message, const void *payload)
{
    if (!channel || is_forked_child) {
        return;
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
}
