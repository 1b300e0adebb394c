#include "verify/protocols.h"

#include <string.h>

/*
 * OpenCSD's C API has no packet callbacks for ETE. Its ETE decoder is its ETMv4 decoder with the
 * version from TRCDEVARCH, so this puts that version where TRCIDR1 has it.
 */
static uint32_t ete_version(uint32_t architecture)
{
    return (architecture >> 12 & 0xF) << 8 | (architecture >> 16 & 0xF) << 4;
}

static union any_config configure_etm4(const struct trace_source *source)
{
    const struct cssim_fw_source_ids *ids = &source->ids;
    bool is_ete = source->kind == CSSIM_KIND_ETE;

    return (union any_config){.etm4 = {
                                  .reg_idr0 = ids->idr[0],
                                  .reg_idr1 = is_ete ? ete_version(ids->architecture) : ids->idr[1],
                                  .reg_idr2 = ids->idr[2],
                                  .reg_idr8 = ids->idr[8],
                                  .reg_configr = ids->config,
                                  .reg_traceidr = ids->trace_id,
                                  .arch_ver = is_ete ? ARCH_AA64 : ARCH_V8,
                                  .core_prof = profile_CortexA,
                              }};
}

static union any_config configure_ptm(const struct trace_source *source)
{
    const struct cssim_fw_source_ids *ids = &source->ids;

    return (union any_config){
        .ptm = {ids->etmidr, ids->config, ids->etmccer, ids->trace_id, ARCH_V7, profile_CortexA}};
}

/* M-profile cores number their exceptions in more bits. */
static union any_config configure_etm3(const struct trace_source *source)
{
    const struct cssim_fw_source_ids *ids = &source->ids;
    bool is_m_profile = strstr(source->core_type, "-M") || strstr(source->core_type, "-m");

    return (union any_config){.etm3 = {ids->etmidr, ids->config, ids->etmccer, ids->trace_id,
                                       ARCH_V7, is_m_profile ? profile_CortexM : profile_CortexA}};
}

static enum packet_role role_in_etm4(const union any_packet *packet)
{
    switch (packet->etm4.type) {
    case ETM4_PKT_I_ASYNC:
        return PACKET_SYNC;
    case ETM4_PKT_I_NOTSYNC:
        return PACKET_UNSYNCED;
    case ETM4_PKT_I_INCOMPLETE_EOT:
        return PACKET_CUT_SHORT;
    case ETM4_PKT_I_BAD_SEQUENCE:
    case ETM4_PKT_I_BAD_TRACEMODE:
    case ETM4_PKT_I_RESERVED:
    case ETM4_PKT_I_RESERVED_CFG:
        return PACKET_BAD;
    default:
        return PACKET_OTHER;
    }
}

static enum packet_role role_in_ptm(const union any_packet *packet)
{
    switch (packet->ptm.type) {
    case PTM_PKT_A_SYNC:
        return PACKET_SYNC;
    case PTM_PKT_NOTSYNC:
        return PACKET_UNSYNCED;
    case PTM_PKT_BAD_SEQUENCE:
    case PTM_PKT_RESERVED:
        return PACKET_BAD;
    default:
        return PACKET_OTHER;
    }
}

static enum packet_role role_in_etm3(const union any_packet *packet)
{
    ocsd_etmv3_pkt_type type = packet->etm3.type;

    if (type >= ETM3_PKT_STORE_FAIL && type <= ETM3_PKT_VAL_NOT_TRACED) {
        return PACKET_DATA;
    }
    if (type <= ETM3_PKT_NOTSYNC) {
        return PACKET_UNSYNCED;
    }
    return type == ETM3_PKT_A_SYNC         ? PACKET_SYNC
           : type >= ETM3_PKT_BAD_SEQUENCE ? PACKET_BAD
                                           : PACKET_OTHER;
}

const struct protocol_info *protocol_of(const struct trace_source *source)
{
    static const struct protocol_info etm4 = {OCSD_BUILTIN_DCD_ETMV4I,  OCSD_PROTOCOL_ETMV4I,
                                              sizeof(ocsd_etmv4_i_pkt), 12,
                                              configure_etm4,           role_in_etm4};
    static const struct protocol_info ptm = {OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM,
                                             sizeof(ocsd_ptm_pkt), 6,
                                             configure_ptm,        role_in_ptm};
    static const struct protocol_info etm3 = {OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3,
                                              sizeof(ocsd_etmv3_pkt), 6,
                                              configure_etm3,         role_in_etm3};

    return source->kind == CSSIM_KIND_PTM ? &ptm : source->kind == CSSIM_KIND_ETM3 ? &etm3 : &etm4;
}

struct etm3_data etm3_data_read(const struct decoder_packet *packet, uint32_t etmcr,
                                uint32_t last_address)
{
    const uint8_t *next = packet->bytes + 1;
    const uint8_t *end = packet->bytes + packet->size;
    bool is_normal = packet->as->etm3.type == ETM3_PKT_NORM_DATA;
    struct etm3_data data = {
        .has_address =
            (etmcr & ETM3_TRACES_ADDRESSES) && (*packet->bytes & (is_normal ? 0x20 : 0x10)),
        .has_value = is_normal,
        .address = last_address,
    };
    bool continues = data.has_address;

    for (unsigned shift = 0; continues && shift < 32 && next < end; shift += 7, next++) {
        data.address = (data.address & ~(0x7FU << shift)) | (*next & 0x7FU) << shift;
        continues = *next & 0x80;
    }
    memcpy(&data.value, next, MIN((size_t)(end - next), sizeof(data.value)));
    return data;
}
