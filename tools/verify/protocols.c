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

static union any_config configure_stm(const struct trace_source *source)
{
    return (union any_config){.stm = {.reg_tcsr = source->ids.trace_id << 16,
                                      .reg_feat3r = UINT8_MAX,
                                      .reg_devid = UINT16_MAX + 1}};
}

static enum packet_role role_in_stm(const union any_packet *packet)
{
    ocsd_stm_pkt_type type = packet->stm.type;

    if (type < STM_PKT_ASYNC) {
        return type == STM_PKT_INCOMPLETE_EOT ? PACKET_CUT_SHORT : PACKET_UNSYNCED;
    }
    return type == STM_PKT_ASYNC          ? PACKET_SYNC
           : type >= STM_PKT_BAD_SEQUENCE ? PACKET_BAD
                                          : PACKET_OTHER;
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

    static const struct protocol_info stm = {OCSD_BUILTIN_DCD_STM, OCSD_PROTOCOL_STM,
                                             sizeof(ocsd_stm_pkt), 0,
                                             configure_stm,        role_in_stm};

    return source->kind == CSSIM_KIND_STM    ? &stm
           : source->kind == CSSIM_KIND_PTM  ? &ptm
           : source->kind == CSSIM_KIND_ETM3 ? &etm3
                                             : &etm4;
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

static uint64_t stm_data(const ocsd_stm_pkt *packet)
{
    return packet->type == STM_PKT_D64   ? packet->payload.D64
           : packet->type == STM_PKT_D32 ? packet->payload.D32
           : packet->type == STM_PKT_D16 ? packet->payload.D16
                                         : packet->payload.D8;
}

bool stm_element_read(const ocsd_stm_pkt *packet, struct cssim_stp_element *element)
{
    *element =
        (struct cssim_stp_element){CSSIM_STP_DATA, packet->master, packet->channel,
                                   packet->pkt_has_ts, packet->pkt_has_ts ? packet->timestamp : 0};
    switch (packet->type) {
    case STM_PKT_VERSION:
        *element = (struct cssim_stp_element){CSSIM_STP_SYNC};
        return true;
    case STM_PKT_FREQ:
        *element = (struct cssim_stp_element){CSSIM_STP_FREQUENCY, .value = packet->payload.D32};
        return true;
    case STM_PKT_NULL:
        *element = (struct cssim_stp_element){CSSIM_STP_NULL};
        return true;
    case STM_PKT_GERR:
    case STM_PKT_MERR:
        *element = (struct cssim_stp_element){packet->type == STM_PKT_MERR ? CSSIM_STP_MASTER_ERROR
                                                                           : CSSIM_STP_GLOBAL_ERROR,
                                              packet->master, .value = packet->payload.D8};
        return true;
    case STM_PKT_TRIG:
        element->type = CSSIM_STP_TRIGGER;
        element->value = packet->payload.D8;
        return true;
    case STM_PKT_FLAG:
        element->type = CSSIM_STP_FLAG;
        return true;
    default:
        if (packet->type < STM_PKT_D4 || packet->type > STM_PKT_D64) {
            return false;
        }
        element->bits = (uint8_t)(4U << (packet->type - STM_PKT_D4));
        element->is_marked = packet->pkt_has_marker;
        element->value = stm_data(packet);
        return true;
    }
}
