/* The elements in the packets of ETMv4 and ETE. */
#include "silicon/element_reader.h"

#include "cssim/elements.h"

enum {
    TRCIDR0_COMMOPT = 1 << 29,
    HEADER_CYCLES_UNKNOWN = 0x0F,
    HEADER_TIMESTAMP_WITH_CYCLES = 0x03,
    ADDRESS_IS_TARGET_TOO = 2,
};

static void add(struct element_reader *reader, struct cssim_element element)
{
    const uint64_t fields[] = {element.type,   element.flag,       element.value, element.count,
                               element.cycles, element.context_id, element.vmid};
    uint8_t packets[CSSIM_PACKER_ROOM];

    element_reader_add(reader, fields, G_N_ELEMENTS(fields), packets,
                       cssim_packer_put(reader->packer, &element, packets));
}

static void add_atoms(struct element_reader *reader, const ocsd_etmv4_i_pkt *packet)
{
    for (unsigned i = 0; i < packet->atom.num; i++) {
        add(reader,
            (struct cssim_element){CSSIM_ELEMENT_ATOM, .value = packet->atom.En_bits >> i & 1});
    }
}

static void add_address(struct element_reader *reader, enum cssim_element_type type,
                        const ocsd_etmv4_i_pkt *packet)
{
    add(reader,
        (struct cssim_element){type, .value = packet->v_addr.val | (packet->v_addr_ISA != 0)});
}

static void add_context(struct element_reader *reader, const etmv4_context_t *context)
{
    add(reader, (struct cssim_element){
                    .type = CSSIM_ELEMENT_CONTEXT,
                    .value = context->EL | (context->NSE ? CSSIM_CONTEXT_NSE : 0U) |
                             (context->SF ? CSSIM_CONTEXT_AARCH64 : 0U) |
                             (context->NS ? CSSIM_CONTEXT_NON_SECURE : 0U) |
                             (context->updated_v ? CSSIM_CONTEXT_HAS_VMID : 0U) |
                             (context->updated_c ? CSSIM_CONTEXT_HAS_CONTEXT_ID : 0U),
                    .context_id = context->updated_c ? context->ctxtID : 0,
                    .vmid = context->updated_v ? context->VMID : 0,
                });
}

static bool add_addresses(struct element_reader *reader, const ocsd_etmv4_i_pkt *packet)
{
    if (packet->type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 &&
        packet->type <= ETM4_PKT_I_ADDR_CTXT_L_64IS1) {
        add_context(reader, &packet->context);
    } else if (packet->type >= ETE_PKT_I_SRC_ADDR_MATCH &&
               packet->type <= ETE_PKT_I_SRC_ADDR_L_64IS1) {
        add_address(reader, CSSIM_ELEMENT_SOURCE_ADDRESS, packet);
        return true;
    } else if (packet->type == ETM4_PKT_I_Q) {
        bool is_counted = packet->Q_pkt.count_present;
        add(reader, (struct cssim_element){CSSIM_ELEMENT_Q, is_counted,
                                           .count = is_counted ? packet->Q_pkt.q_count : 0});
        if (!packet->Q_pkt.addr_present) {
            return true;
        }
    } else if (packet->type < ETM4_PKT_I_ADDR_MATCH || packet->type > ETM4_PKT_I_ADDR_L_64IS1) {
        return false;
    }
    add_address(reader, CSSIM_ELEMENT_ADDRESS, packet);
    return true;
}

static bool add_if_bare(struct element_reader *reader, ocsd_etmv4_i_pkt_type type)
{
    static const struct {
        ocsd_etmv4_i_pkt_type packet;
        enum cssim_element_type element;
    } bare[] = {
        {ETM4_PKT_I_ASYNC, CSSIM_ELEMENT_SYNC},
        {ETM4_PKT_I_TRACE_ON, CSSIM_ELEMENT_TRACE_ON},
        {ETM4_PKT_I_EXCEPT_RTN, CSSIM_ELEMENT_EXCEPTION_RETURN},
        {ETM4_PKT_I_OVERFLOW, CSSIM_ELEMENT_OVERFLOW},
        {ETM4_PKT_I_DISCARD, CSSIM_ELEMENT_DISCARD},
        {ETE_PKT_I_TS_MARKER, CSSIM_ELEMENT_TIMESTAMP_MARKER},
        {ETE_PKT_I_TRANS_ST, CSSIM_ELEMENT_TRANSACTION_START},
        {ETE_PKT_I_TRANS_COMMIT, CSSIM_ELEMENT_TRANSACTION_COMMIT},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(bare); i++) {
        if (bare[i].packet == type) {
            add(reader, (struct cssim_element){bare[i].element});
            return true;
        }
    }
    return false;
}

/* OpenCSD keeps fields from earlier packets, so only those that this one has are taken. */
static void add_elements(struct element_reader *reader, const ocsd_etmv4_i_pkt *packet,
                         uint8_t header)
{
    bool has_cycles = header == HEADER_TIMESTAMP_WITH_CYCLES;
    bool has_commits = !(reader->source->ids.idr[0] & TRCIDR0_COMMOPT);

    if (add_if_bare(reader, packet->type) || add_addresses(reader, packet)) {
        return;
    }
    add_atoms(reader, packet);
    switch (packet->type) {
    case ETM4_PKT_I_TRACE_INFO:
        add(reader,
            (struct cssim_element){
                CSSIM_ELEMENT_TRACE_INFO,
                .value = packet->pkt_valid.bits.trace_info_valid ? packet->trace_info.val : 0,
                .count = packet->pkt_valid.bits.spec_depth_valid ? packet->curr_spec_depth : 0,
                .cycles = packet->pkt_valid.bits.cc_thresh_valid ? packet->cc_threshold : 0});
        break;
    case ETM4_PKT_I_CTXT:
        if (header & 1) {
            add_context(reader, &packet->context);
        } else {
            add(reader, (struct cssim_element){CSSIM_ELEMENT_SAME_CONTEXT});
        }
        break;
    case ETM4_PKT_I_EXCEPT:
    case ETE_PKT_I_PE_RESET:
    case ETE_PKT_I_TRANS_FAIL:
        add(reader,
            (struct cssim_element){CSSIM_ELEMENT_EXCEPTION,
                                   packet->exception_info.addr_interp == ADDRESS_IS_TARGET_TOO,
                                   packet->exception_info.exceptionType});
        break;
    case ETM4_PKT_I_TIMESTAMP:
        add(reader,
            (struct cssim_element){CSSIM_ELEMENT_TIMESTAMP, has_cycles, packet->ts.timestamp,
                                   .cycles = has_cycles ? packet->cycle_count : 0});
        break;
    case ETM4_PKT_I_CCNT_F1:
    case ETM4_PKT_I_CCNT_F2:
    case ETM4_PKT_I_CCNT_F3:
        add(reader,
            (struct cssim_element){CSSIM_ELEMENT_CYCLE_COUNT, header != HEADER_CYCLES_UNKNOWN,
                                   .count = has_commits ? packet->commit_elements : 0,
                                   .cycles = packet->cycle_count});
        break;
    case ETM4_PKT_I_EVENT:
        add(reader, (struct cssim_element){CSSIM_ELEMENT_EVENT, .value = packet->event_val});
        break;
    case ETM4_PKT_I_COMMIT:
        add(reader, (struct cssim_element){CSSIM_ELEMENT_COMMIT, .count = packet->commit_elements});
        break;
    case ETM4_PKT_I_CANCEL_F1:
    case ETM4_PKT_I_CANCEL_F1_MISPRED:
    case ETM4_PKT_I_CANCEL_F2:
    case ETM4_PKT_I_CANCEL_F3:
    case ETM4_PKT_I_MISPREDICT:
        add(reader,
            (struct cssim_element){CSSIM_ELEMENT_CANCEL, packet->type != ETM4_PKT_I_CANCEL_F1,
                                   .count = packet->cancel_elements});
        break;
    default:
        break;
    }
}

static void *create(const struct trace_source *source)
{
    return cssim_packer_create(source->kind == CSSIM_KIND_ETE, source->ids.idr[0],
                               source->ids.idr[2]);
}

static bool read_packet(struct element_reader *reader, const struct decoder_packet *packet)
{
    add_elements(reader, &packet->as->etm4, packet->bytes[0]);
    return packet->as->etm4.type == ETM4_PKT_I_IGNORE;
}

static void flush(struct element_reader *reader)
{
    uint8_t packets[CSSIM_PACKER_ROOM];

    g_byte_array_append(reader->reading->repacked, packets,
                        (guint)cssim_packer_put(reader->packer, NULL, packets));
}

static void destroy(void *packer)
{
    cssim_packer_destroy(packer);
}

const struct element_kind etm4_elements = {create, read_packet, flush, destroy};
