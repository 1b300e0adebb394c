/*
 * The CoreSight formatter (IHI 0029), which packs bytes from several IDs into 16-byte frames.
 * As on Arm's silicon, the current ID is repeated at the first beat that comes 8 frames after the
 * last ID, so that a wrapped buffer can be read.
 */
#ifndef CSSIM_FORMATTER_H
#define CSSIM_FORMATTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FRAME_BYTES = 16,
    FRAMES_BETWEEN_IDS = 8,
};

struct formatter {
    bool bypass; /* bytes go out as they are */
    /* The frame so far. An ID's slot holds the ID over its auxiliary bit, as a data byte would. */
    uint8_t slots[FRAME_BYTES];
    uint8_t id_flags[FRAME_BYTES];
    size_t fill;
    int id; /* negative until the first one */
    size_t frames_since_id;
};

void cssim_formatter_reset(struct formatter *formatter, bool bypass);

/*
 * How many full beats of `id` one call of cssim_formatter_put may take, so that the `frames`th
 * frame from now is finished by its last beat at the earliest.
 */
size_t cssim_formatter_beats_for(const struct formatter *formatter, uint8_t id, size_t frames);

/*
 * Adds one beat, or as many as cssim_formatter_beats_for allows. Writes the frames that this
 * finishes to `out`, and returns their size. If `out` is NULL it only counts.
 */
size_t cssim_formatter_put(struct formatter *formatter, uint8_t id, const uint8_t *data,
                           size_t size, uint8_t *out);

/* True unless padding is needed to get the last byte out. */
static inline bool formatter_is_empty(const struct formatter *formatter)
{
    return formatter->fill == 0;
}

/* Makes the next bytes start with their ID, so that they can be read on their own. */
static inline void formatter_forget_id(struct formatter *formatter)
{
    formatter->id = -1;
}

/* Writes one frame: the unfinished one padded with ID 0, or else one of padding alone. */
void cssim_formatter_pad(struct formatter *formatter, uint8_t *out);

#endif
