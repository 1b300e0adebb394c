/* The elements in the packets of STPv2. A packet can begin in the middle of a byte. */
#include "silicon/element_reader.h"

#include "cssim/stp.h"
#include "verify/protocols.h"

static void *create(const struct trace_source *source)
{
    (void)source;
    return g_new0(struct cssim_stp_packer, 1);
}

static bool read_packet(struct element_reader *reader, const struct decoder_packet *found)
{
    const ocsd_stm_pkt *packet = &found->as->stm;
    struct cssim_stp_element element = {0};
    uint8_t packets[CSSIM_STP_ROOM];

    if (stm_element_read(packet, &element)) {
        const uint64_t fields[] = {element.type,      element.master,       element.channel,
                                   element.timestamp, element.bits,         element.is_marked,
                                   element.value,     element.has_timestamp};
        /* The padding of our last byte is no element of the capture's. */
        element_reader_add(reader, fields,
                           element.type == CSSIM_STP_NULL ? 0 : G_N_ELEMENTS(fields), packets,
                           cssim_stp_put(reader->packer, &element, packets));
    }
    /* These settle its nibbles. */
    const uint64_t form[] = {packet->type,
                             packet->master,
                             packet->channel,
                             packet->pkt_has_ts ? 1U + packet->pkt_ts_bits : 0,
                             packet->pkt_has_marker,
                             packet->type == STM_PKT_VERSION ? packet->payload.D8 : element.value};
    element_reader_set_form(reader, form, sizeof(form));
    return true;
}

static void flush(struct element_reader *reader)
{
    uint8_t packets[CSSIM_STP_ROOM];

    g_byte_array_append(reader->reading->repacked, packets,
                        (guint)cssim_stp_put(reader->packer, NULL, packets));
}

const struct element_kind stm_elements = {create, read_packet, flush, g_free};
