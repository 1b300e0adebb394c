/* How OpenCSD knows each protocol. */
#ifndef CSSIM_VERIFY_PROTOCOLS_H
#define CSSIM_VERIFY_PROTOCOLS_H

#include "cssim/stp.h"
#include "verify/decoder.h"

/* In ETMCR. */
enum {
    ETM3_TRACES_VALUES = 1 << 2,
    ETM3_TRACES_ADDRESSES = 1 << 3,
    ETM3_TRACES_DATA = ETM3_TRACES_VALUES | ETM3_TRACES_ADDRESSES,
};

union any_config {
    ocsd_etmv4_cfg etm4;
    ocsd_ptm_cfg ptm;
    ocsd_etmv3_cfg etm3;
    ocsd_stm_cfg stm;
};

struct protocol_info {
    const char *decoder_name;
    ocsd_trace_protocol_t number;
    size_t packet_bytes; /* of OpenCSD's struct */
    uint32_t sync_bytes; /* 0 for STPv2, which is not made of whole bytes */
    union any_config (*configure)(const struct trace_source *source);
    enum packet_role (*role)(const union any_packet *packet);
};

const struct protocol_info *protocol_of(const struct trace_source *source);

struct etm3_data {
    bool has_address;
    bool has_value;
    uint32_t address;
    uint32_t value;
};

/*
 * Reads a packet of normal data, or one whose value is not traced, after one with `last_address`.
 * OpenCSD finds where such a packet ends, but reads only the first byte of its address.
 */
struct etm3_data etm3_data_read(const struct decoder_packet *packet, uint32_t etmcr,
                                uint32_t last_address);

/* False for a packet that only prepares the next, or is none. */
bool stm_element_read(const ocsd_stm_pkt *packet, struct cssim_stp_element *element);

#endif
