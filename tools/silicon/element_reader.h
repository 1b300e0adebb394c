/* Reads one source's bytes as elements, with OpenCSD, and packs those as our units would. */
#ifndef CSSIM_ELEMENT_READER_H
#define CSSIM_ELEMENT_READER_H

#include "verify/decoder.h"

struct packet_place {
    uint64_t first_element; /* how many came before the packet */
    guint offset;           /* of its form */
    uint32_t size;
};

struct element_reading {
    GArray *packets;   /* struct packet_place, for all but those that fill space */
    GByteArray *forms; /* what each packet looks like: as a rule, its bytes */
    GByteArray *repacked;
    uint64_t element_count;
    uint64_t digest;       /* of the elements */
    uint64_t unread_bytes; /* before the first sync, or from a bad packet up to the next */
};

/* The packets are repacked as `unit` would make them. */
struct element_reading *element_reading_new(const struct trace_source *source,
                                            const struct trace_source *unit, GBytes *bytes,
                                            GError **error);
void element_reading_free(struct element_reading *reading);
DEFINE_AUTO(element_reading)

struct element_reader {
    const struct trace_source *source;
    struct element_reading *reading;
    void *packer;
    uint64_t read_until;
    uint32_t data_address; /* an ETMv3's last */
};

/* Counts an element, given as its fields, and keeps the packets that it completed. */
void element_reader_add(struct element_reader *reader, const uint64_t *fields, size_t count,
                        const uint8_t *packets, size_t packet_bytes);

/* For the packet that is being read, in place of its bytes. It then counts, element or not. */
void element_reader_set_form(struct element_reader *reader, const void *form, size_t size);

struct element_kind {
    void *(*create)(const struct trace_source *source);
    /* Adds a packet's elements. Returns true if it is sound even with none. */
    bool (*read_packet)(struct element_reader *reader, const struct decoder_packet *packet);
    /* Keeps what the packer still holds. */
    void (*flush)(struct element_reader *reader);
    void (*destroy)(void *packer);
};

/* Each in the file of its name. */
extern const struct element_kind etm4_elements;
extern const struct element_kind etm3_elements;
extern const struct element_kind stm_elements;

#endif
