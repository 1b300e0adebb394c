/* The elements in the packets of PTM and ETMv3. OpenCSD keeps fields from earlier packets. */
#include "silicon/element_reader.h"

#include "cssim/etm3_elements.h"
#include "verify/protocols.h"

enum {
    ETMCR_CYCLE_ACCURATE = 1 << 12,
    TIMESTAMP_CLOCK_HAS_CHANGED = 1 << 2,
    P_HEADER_IDLE = 3,
    P_HEADER_TWO_ATOMS = 2,
    P_HEADER_EXTRA_ATOM = 4,
};

static void add(struct element_reader *reader, struct cssim_etm3_element element)
{
    const uint64_t fields[] = {element.type,    element.flag,   element.state, element.number,
                               element.address, element.cycles, element.value};
    uint8_t packets[CSSIM_ETM3_PACKER_ROOM];

    element_reader_add(reader, fields, G_N_ELEMENTS(fields), packets,
                       cssim_etm3_packer_put(reader->packer, &element, packets));
}

static void add_bare(struct element_reader *reader, enum cssim_etm3_element_type type,
                     uint64_t value)
{
    add(reader, (struct cssim_etm3_element){type, .value = value});
}

static uint8_t state_of(bool is_non_secure, bool is_hyp, bool is_thumbee)
{
    return (is_non_secure ? CSSIM_ETM3_NON_SECURE : 0) | (is_hyp ? CSSIM_ETM3_HYP : 0) |
           (is_thumbee ? CSSIM_ETM3_THUMBEE : 0);
}

static void add_ptm(struct element_reader *reader, const ocsd_ptm_pkt *packet, uint8_t header)
{
    const ptm_context_t *context = &packet->context;
    struct cssim_etm3_element element = {
        .address = (uint32_t)packet->addr.val | (packet->curr_isa != ocsd_isa_arm),
        .cycles = packet->cc_valid ? packet->cycle_count : 0,
    };
    uint8_t state = state_of(context->curr_NS, context->curr_Hyp, packet->curr_isa == ocsd_isa_tee);

    switch (packet->type) {
    case PTM_PKT_ATOM:
        for (unsigned i = 0; i < packet->atom.num; i++) {
            add(reader, (struct cssim_etm3_element){CSSIM_ETM3_ATOM, packet->atom.En_bits >> i & 1,
                                                    .cycles = element.cycles});
        }
        return;
    case PTM_PKT_I_SYNC:
        element.type = CSSIM_ETM3_INSTRUCTION_SYNC;
        element.state = state;
        element.number = (uint16_t)packet->i_sync_reason;
        element.value = context->updated_c ? context->ctxtID : 0;
        break;
    case PTM_PKT_BRANCH_ADDRESS:
        element.type = packet->exception.bits.present ? CSSIM_ETM3_EXCEPTION : CSSIM_ETM3_BRANCH;
        element.state = packet->exception.bits.present ? state : 0;
        element.number = packet->exception.bits.present ? packet->exception.number : 0;
        break;
    case PTM_PKT_WPOINT_UPDATE:
        element.type = CSSIM_ETM3_WAYPOINT_UPDATE;
        break;
    case PTM_PKT_TIMESTAMP:
        element =
            (struct cssim_etm3_element){CSSIM_ETM3_TIMESTAMP, header & TIMESTAMP_CLOCK_HAS_CHANGED,
                                        .cycles = element.cycles, .value = packet->timestamp};
        break;
    case PTM_PKT_CONTEXT_ID:
        element = (struct cssim_etm3_element){CSSIM_ETM3_CONTEXT_ID, .value = context->ctxtID};
        break;
    case PTM_PKT_VMID:
        element = (struct cssim_etm3_element){CSSIM_ETM3_VMID, .value = context->VMID};
        break;
    case PTM_PKT_TRIGGER:
        element = (struct cssim_etm3_element){CSSIM_ETM3_TRIGGER};
        break;
    case PTM_PKT_EXCEPTION_RET:
        element = (struct cssim_etm3_element){CSSIM_ETM3_EXCEPTION_RETURN};
        break;
    default:
        return;
    }
    add(reader, element);
}

static void add_p_header(struct element_reader *reader, const ocsd_etmv3_pkt *packet)
{
    unsigned format =
        reader->source->ids.config & ETMCR_CYCLE_ACCURATE ? packet->p_hdr_fmt : P_HEADER_EXTRA_ATOM;
    unsigned waits_first =
        format == P_HEADER_IDLE ? packet->cycle_count : format == P_HEADER_TWO_ATOMS;

    for (unsigned i = 0; i < waits_first; i++) {
        add_bare(reader, CSSIM_ETM3_WAIT, 0);
    }
    for (unsigned i = 0; i < packet->atom.num; i++) {
        if (format < P_HEADER_TWO_ATOMS) {
            add_bare(reader, CSSIM_ETM3_WAIT, 0);
        }
        add(reader, (struct cssim_etm3_element){CSSIM_ETM3_ATOM, packet->atom.En_bits >> i & 1});
    }
}

static void add_data(struct element_reader *reader, const struct decoder_packet *packet)
{
    struct etm3_data data =
        etm3_data_read(packet, reader->source->ids.config, reader->data_address);

    reader->data_address = data.address;
    add(reader, (struct cssim_etm3_element){
                    data.has_value ? CSSIM_ETM3_DATA : CSSIM_ETM3_DATA_ADDRESS, data.has_address,
                    .address = data.address, .value = data.value});
}

static void add_etm3_address(struct element_reader *reader, const ocsd_etmv3_pkt *packet)
{
    const etmv3_context_t *context = &packet->context;
    bool is_t32 = packet->curr_isa == ocsd_isa_thumb2 || packet->curr_isa == ocsd_isa_tee;
    struct cssim_etm3_element element = {
        .state = state_of(context->curr_NS, context->curr_Hyp, packet->curr_isa == ocsd_isa_tee),
        .address = (uint32_t)packet->addr.val | is_t32,
    };

    if (packet->type != ETM3_PKT_BRANCH_ADDRESS) {
        element.type = CSSIM_ETM3_INSTRUCTION_SYNC;
        element.flag = packet->type == ETM3_PKT_I_SYNC_CYCLE;
        element.number = (uint16_t)packet->isync_info.reason;
        element.cycles = element.flag ? packet->cycle_count : 0;
        element.value = context->updated_c ? context->ctxtID : 0;
    } else if (packet->exception.bits.present) {
        element.type = CSSIM_ETM3_EXCEPTION;
        element.flag = packet->exception.bits.cancel;
        element.number = packet->exception.number;
        element.value = packet->exception.bits.cm_resume;
    } else {
        element = (struct cssim_etm3_element){CSSIM_ETM3_BRANCH, .address = element.address};
    }
    add(reader, element);
}

static void add_etm3(struct element_reader *reader, const struct decoder_packet *found)
{
    const ocsd_etmv3_pkt *packet = &found->as->etm3;

    switch (packet->type) {
    case ETM3_PKT_P_HDR:
        add_p_header(reader, packet);
        break;
    case ETM3_PKT_BRANCH_ADDRESS:
    case ETM3_PKT_I_SYNC:
    case ETM3_PKT_I_SYNC_CYCLE:
        add_etm3_address(reader, packet);
        break;
    case ETM3_PKT_NORM_DATA:
    case ETM3_PKT_VAL_NOT_TRACED:
        add_data(reader, found);
        break;
    case ETM3_PKT_CYCLE_COUNT:
        add(reader,
            (struct cssim_etm3_element){CSSIM_ETM3_CYCLE_COUNT, .cycles = packet->cycle_count});
        break;
    case ETM3_PKT_TIMESTAMP:
        add(reader, (struct cssim_etm3_element){CSSIM_ETM3_TIMESTAMP,
                                                *found->bytes & TIMESTAMP_CLOCK_HAS_CHANGED,
                                                .value = packet->timestamp});
        break;
    case ETM3_PKT_CONTEXT_ID:
        add_bare(reader, CSSIM_ETM3_CONTEXT_ID, packet->context.ctxtID);
        break;
    case ETM3_PKT_VMID:
        add_bare(reader, CSSIM_ETM3_VMID, packet->context.VMID);
        break;
    case ETM3_PKT_TRIGGER:
        add_bare(reader, CSSIM_ETM3_TRIGGER, 0);
        break;
    case ETM3_PKT_DATA_SUPPRESSED:
        add_bare(reader, CSSIM_ETM3_DATA_SUPPRESSED, 0);
        break;
    case ETM3_PKT_EXCEPTION_ENTRY:
        add_bare(reader, CSSIM_ETM3_EXCEPTION_ENTRY, 0);
        break;
    case ETM3_PKT_EXCEPTION_EXIT:
        add_bare(reader, CSSIM_ETM3_EXCEPTION_RETURN, 0);
        break;
    default:
        break;
    }
}

static void *create(const struct trace_source *source)
{
    return cssim_etm3_packer_create(source->ids.config, source->ids.etmidr, source->ids.etmccer);
}

static bool read_packet(struct element_reader *reader, const struct decoder_packet *packet)
{
    if (packet->role == PACKET_SYNC) {
        add_bare(reader, CSSIM_ETM3_SYNC, 0);
        return false;
    }
    if (reader->source->kind == CSSIM_KIND_PTM) {
        add_ptm(reader, &packet->as->ptm, *packet->bytes);
        return packet->as->ptm.type == PTM_PKT_IGNORE;
    }
    add_etm3(reader, packet);
    return packet->as->etm3.type == ETM3_PKT_IGNORE;
}

static void flush(struct element_reader *reader)
{
    uint8_t packets[CSSIM_ETM3_PACKER_ROOM];

    g_byte_array_append(reader->reading->repacked, packets,
                        (guint)cssim_etm3_packer_put(reader->packer, NULL, packets));
}

static void destroy(void *packer)
{
    cssim_etm3_packer_destroy(packer);
}

const struct element_kind etm3_elements = {create, read_packet, flush, destroy};
