/* OpenCSD, set up for one source in a buffer of frames or of its own bytes. */
#ifndef CSSIM_DECODER_H
#define CSSIM_DECODER_H

#include "formats/snapshot.h"

#include <opencsd/c_api/opencsd_c_api.h>

enum packet_role {
    PACKET_OTHER,
    PACKET_SYNC,
    PACKET_UNSYNCED, /* bytes before a sync */
    PACKET_CUT_SHORT,
    PACKET_BAD,
    PACKET_DATA, /* an ETMv3's, of which OpenCSD makes no element */
};

union any_packet {
    ocsd_etmv4_i_pkt etm4;
    ocsd_ptm_pkt ptm;
    ocsd_etmv3_pkt etm3;
    ocsd_stm_pkt stm;
};

struct decoder_packet {
    uint64_t offset; /* in the buffer, as trc_pkt_lister gives it */
    uint32_t size;
    enum packet_role role;
    const union any_packet *as;
    const uint8_t *bytes;
};

/* A callback returns false to end the decode. A packet comes before the elements that it makes. */
struct decoder_client {
    void *context;
    bool (*packet)(void *context, const struct decoder_packet *packet);
    /* With these two NULL, only packets are decoded. */
    bool (*element)(void *context, uint64_t offset, const ocsd_generic_trace_elem *element);
    const struct code_image *code;
    bool skips_bad_packets; /* up to the next sync, in place of giving up */
};

struct decoder;

size_t decoder_sync_bytes(const struct trace_source *source);

struct decoder *decoder_new(const struct trace_source *source, const struct decoder_client *client,
                            GError **error);
void decoder_free(struct decoder *decoder);
DEFINE_AUTO(decoder)

/* Decodes a buffer from one offset to another, afresh. Returns NULL, or why OpenCSD gave up. */
char *decoder_run(struct decoder *decoder, const uint8_t *buffer, size_t start, size_t end);

/* Call after changing the code, since OpenCSD keeps a copy of what it has read. */
void decoder_forget_code(struct decoder *decoder);

/* The recent packet at an offset, or else the last one, as "at byte N, packet ...". */
char *decoder_describe_packet(const struct decoder *decoder, uint64_t offset);

#endif
