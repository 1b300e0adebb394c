#include "verify/decoder.h"

#include "formats/frames.h"

#include <inttypes.h>
#include <string.h>

enum {
    RECENT_PACKETS = 8,
    SYNC_BYTES = 12,
    PIECE_BYTES = 4096,
    TEXT_BYTES = 512,
    HIGHEST_TRACE_ID = 0x6F,
};

struct recent_packet {
    uint64_t offset;
    ocsd_etmv4_i_pkt packet;
};

struct decoder {
    dcd_tree_handle_t tree;
    struct decoder_client client;
    bool is_raw;
    bool was_ended;
    uint64_t piece_offset;
    struct recent_packet recent[RECENT_PACKETS];
    uint64_t packet_count;
};

/* OpenCSD's offsets have 32 bits. */
static uint64_t full_offset(const struct decoder *decoder, ocsd_trc_index_t index)
{
    return decoder->piece_offset +
           (uint64_t)(int64_t)(int32_t)((uint32_t)index - (uint32_t)decoder->piece_offset);
}

static void on_packet(const void *context, const ocsd_datapath_op_t operation,
                      const ocsd_trc_index_t index, const void *packet, const uint32_t size,
                      const uint8_t *bytes)
{
    struct decoder *decoder = (struct decoder *)context;

    if (operation != OCSD_OP_DATA || decoder->was_ended) {
        return;
    }
    struct recent_packet *recent = &decoder->recent[decoder->packet_count++ % RECENT_PACKETS];
    *recent =
        (struct recent_packet){full_offset(decoder, index), *(const ocsd_etmv4_i_pkt *)packet};
    /* OpenCSD calls each zero before the first sync a sync too. */
    if (recent->packet.type == ETM4_PKT_I_ASYNC && size != SYNC_BYTES) {
        recent->packet.type = ETM4_PKT_I_NOTSYNC;
    }
    decoder->was_ended = !decoder->client.packet(
        decoder->client.context,
        &(struct decoder_packet){recent->offset, size, &recent->packet, bytes});
}

static ocsd_datapath_resp_t on_element(const void *context, const ocsd_trc_index_t index,
                                       const uint8_t trace_id,
                                       const ocsd_generic_trace_elem *element)
{
    struct decoder *decoder = (struct decoder *)context;

    (void)trace_id;
    if (!decoder->was_ended) {
        decoder->was_ended =
            !decoder->client.element(decoder->client.context, full_offset(decoder, index), element);
    }
    return OCSD_RESP_CONT;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
                          const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *bytes)
{
    const struct decoder *decoder = context;
    const struct code_page *page = code_image_page(decoder->client.code, address);
    uint32_t offset = (uint32_t)(address % CODE_PAGE_BYTES);
    uint32_t size = page && !decoder->was_ended ? MIN(wanted, CODE_PAGE_BYTES - offset) : 0;

    (void)space;
    if (size) {
        memcpy(bytes, page->bytes + offset, size);
    }
    return size;
}

static bool offer_code(struct decoder *decoder)
{
    return ocsd_dt_add_callback_mem_acc(decoder->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code,
                                        decoder) == OCSD_OK;
}

void decoder_forget_code(struct decoder *decoder)
{
    ocsd_dt_remove_mem_acc(decoder->tree, 0, OCSD_MEM_SPACE_ANY);
    offer_code(decoder);
}

/*
 * OpenCSD's C API has no packet callbacks for ETE. Its ETE decoder is its ETMv4 decoder with the
 * version from TRCDEVARCH, so this puts that version where TRCIDR1 has it.
 */
static uint32_t ete_version(uint32_t architecture)
{
    return (architecture >> 12 & 0xF) << 8 | (architecture >> 16 & 0xF) << 4;
}

static bool create(struct decoder *decoder, const struct trace_source *source)
{
    const struct cssim_fw_source_ids *ids = &source->ids;
    /* Raw trace may have been made under many IDs, or none. */
    const uint32_t id = source->is_raw ? 1 : ids->trace_id;
    const ocsd_etmv4_cfg config = {
        .reg_idr0 = ids->idr[0],
        .reg_idr1 = source->kind == CSSIM_KIND_ETE ? ete_version(ids->architecture) : ids->idr[1],
        .reg_idr2 = ids->idr[2],
        .reg_idr8 = ids->idr[8],
        .reg_configr = ids->config,
        .reg_traceidr = id,
        .arch_ver = source->kind == CSSIM_KIND_ETE ? ARCH_AA64 : ARCH_V8,
        .core_prof = profile_CortexA,
    };
    bool decodes = decoder->client.element != NULL;
    int flags = (decodes ? OCSD_CREATE_FLG_FULL_DECODER : OCSD_CREATE_FLG_PACKET_PROC) |
                (decoder->client.skips_bad_packets
                     ? OCSD_OPFLG_PKTPROC_NOFWD_BAD_PKTS | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS
                     : 0);
    unsigned char trace_id;
    union {
        FnDefPktDataMon function;
        void *pointer;
    } monitor = {on_packet};

    decoder->tree =
        ocsd_create_dcd_tree(source->is_raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
                             OCSD_DFRMTR_FRAME_MEM_ALIGN);
    return decoder->tree && id > 0 && id <= HIGHEST_TRACE_ID &&
           ocsd_dt_create_decoder(decoder->tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &config,
                                  &trace_id) == OCSD_OK &&
           ocsd_dt_attach_packet_callback(decoder->tree, trace_id, OCSD_C_API_CB_PKT_MON,
                                          monitor.pointer, decoder) == OCSD_OK &&
           (!decodes ||
            (ocsd_dt_set_gen_elem_outfn(decoder->tree, on_element, decoder) == OCSD_OK &&
             offer_code(decoder)));
}

struct decoder *decoder_new(const struct trace_source *source, const struct decoder_client *client,
                            GError **error)
{
    AUTO(decoder) decoder = g_new0(struct decoder, 1);

    decoder->client = *client;
    decoder->is_raw = source->is_raw;
    if (!create(decoder, source)) {
        (void)fail(error, "OpenCSD does not accept the registers of %s", source->name);
        return NULL;
    }
    return g_steal_pointer(&decoder);
}

void decoder_free(struct decoder *decoder)
{
    if (decoder->tree) {
        ocsd_destroy_dcd_tree(decoder->tree);
    }
    g_free(decoder);
}

static char *last_error(void)
{
    char text[TEXT_BYTES] = "";
    ocsd_trc_index_t index;
    uint8_t trace_id;

    ocsd_get_last_err(&index, &trace_id, text, sizeof(text));
    return g_strdup(*g_strstrip(text) ? text : "it gives no reason");
}

char *decoder_run(struct decoder *decoder, const uint8_t *buffer, size_t start, size_t end)
{
    ocsd_datapath_resp_t response = OCSD_RESP_CONT;
    uint32_t used = 1;

    end -= decoder->is_raw ? 0 : end % FRAME_BYTES;
    if (decoder->packet_count > 0) {
        ocsd_dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    }
    for (size_t done = start; done < end && !decoder->was_ended; done += used) {
        decoder->piece_offset = done;
        response =
            ocsd_dt_process_data(decoder->tree, OCSD_OP_DATA, (ocsd_trc_index_t)done,
                                 (uint32_t)MIN(end - done, PIECE_BYTES), buffer + done, &used);
        if (!decoder->was_ended && (response != OCSD_RESP_CONT || used == 0)) {
            return last_error();
        }
    }
    if (!decoder->was_ended) {
        response = ocsd_dt_process_data(decoder->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    }
    return decoder->was_ended || response == OCSD_RESP_CONT ? NULL : last_error();
}

char *decoder_describe_packet(const struct decoder *decoder, uint64_t offset)
{
    const struct recent_packet *found = NULL;
    char text[TEXT_BYTES] = "";

    for (uint64_t age = 1; age <= MIN(decoder->packet_count, RECENT_PACKETS); age++) {
        const struct recent_packet *recent =
            &decoder->recent[(decoder->packet_count - age) % RECENT_PACKETS];
        found = !found || recent->offset == offset ? recent : found;
    }
    if (!found) {
        return g_strdup("at byte 0, before any packet");
    }
    ocsd_pkt_str(OCSD_PROTOCOL_ETMV4I, &found->packet, text, sizeof(text));
    return g_strdup_printf("at byte %" PRIu64 ", packet %s", found->offset, g_strstrip(text));
}
