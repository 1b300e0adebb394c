/* The types of packet in each protocol, by OpenCSD's names and numbers. */
#ifndef CSSIM_VERIFY_PACKET_NAMES_H
#define CSSIM_VERIFY_PACKET_NAMES_H

#include "verify/decoder.h"

enum {
    PACKET_TYPES = 0x410
};

int packet_type(const struct decoder_packet *packet);

/* NULL for a number that is no packet of the protocol, or one of the decoder's own states. */
char *packet_name(enum cssim_kind kind, int type);

/* In any case. -1 for none. */
int packet_type_of(enum cssim_kind kind, const char *name);

/* All of them, with spaces between. */
char *packet_names(enum cssim_kind kind);

#endif
