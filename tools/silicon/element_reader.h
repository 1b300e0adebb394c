/* Reads one source's bytes as elements, with OpenCSD. */
#ifndef CSSIM_ELEMENT_READER_H
#define CSSIM_ELEMENT_READER_H

#include "cssim/elements.h"
#include "formats/snapshot.h"

struct packet_place {
    uint64_t first_element; /* how many came before the packet */
    uint64_t offset;
    uint32_t size;
};

struct element_reading {
    GArray *packets; /* struct packet_place, for each that holds an element */
    uint64_t element_count;
    char *digest;          /* of the elements */
    uint64_t unread_bytes; /* before the first sync, or from a bad packet up to the next */
};

/* `take` may be NULL. */
struct element_reading *element_reading_new(const struct trace_source *source, GBytes *bytes,
                                            void (*take)(void *context,
                                                         const struct cssim_element *element),
                                            void *context, GError **error);
void element_reading_free(struct element_reading *reading);
DEFINE_AUTO(element_reading)

#endif
