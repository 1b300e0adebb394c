#include "verify/decoder.h"

#include "formats/frames.h"
#include "support/mapped.h"
#include "verify/protocols.h"

#include <inttypes.h>
#include <string.h>

enum {
    RECENT_PACKETS = 8,
    RECENT_PAGES = 256,
    PIECE_BYTES = 4096,
    TEXT_BYTES = 512,
    HIGHEST_TRACE_ID = 0x6F,
};

struct recent_packet {
    uint64_t offset;
    union any_packet packet;
};

struct recent_page {
    uint64_t number;
    const struct code_page *page;
};

struct decoder {
    const struct protocol_info *protocol;
    dcd_tree_handle_t tree;
    /* OpenCSD cannot decode a trace that has data, so this gets all the other packets. */
    dcd_tree_handle_t instruction_tree;
    bool instructions_failed;
    bool is_synced;
    bool is_ending;
    struct decoder_client client;
    bool is_raw;
    bool was_ended;
    uint64_t piece_offset;
    struct recent_packet recent[RECENT_PACKETS];
    uint64_t packet_count;
    struct recent_page pages[RECENT_PAGES];
};

/* OpenCSD's offsets have 32 bits. */
static uint64_t full_offset(const struct decoder *decoder, ocsd_trc_index_t index)
{
    return decoder->piece_offset +
           (uint64_t)(int64_t)(int32_t)((uint32_t)index - (uint32_t)decoder->piece_offset);
}

size_t decoder_sync_bytes(const struct trace_source *source)
{
    return protocol_of(source)->sync_bytes;
}

static struct decoder_packet describe(struct decoder *decoder, uint64_t offset,
                                      const union any_packet *found, uint32_t size,
                                      const uint8_t *bytes)
{
    struct decoder_packet packet = {offset, size, decoder->protocol->role(found), found, bytes};
    uint32_t sync_bytes = decoder->protocol->sync_bytes;

    /* OpenCSD calls a zero before the first sync a sync too, or else counts it as part of one. */
    if (packet.role == PACKET_SYNC && size < sync_bytes) {
        packet.role = PACKET_UNSYNCED;
    } else if (packet.role == PACKET_SYNC && !decoder->is_synced && sync_bytes > 0) {
        packet = (struct decoder_packet){packet.offset + size - sync_bytes, sync_bytes, PACKET_SYNC,
                                         packet.as, bytes + size - sync_bytes};
    }
    decoder->is_synced |= packet.role == PACKET_SYNC;
    if (decoder->is_ending || !decoder->is_synced) {
        packet.role = decoder->is_synced ? PACKET_CUT_SHORT : PACKET_UNSYNCED;
    }
    return packet;
}

static void on_packet(const void *context, const ocsd_datapath_op_t operation,
                      const ocsd_trc_index_t index, const void *found, const uint32_t size,
                      const uint8_t *bytes)
{
    struct decoder *decoder = (struct decoder *)context;
    uint32_t used;

    if (operation != OCSD_OP_DATA || decoder->was_ended) {
        return;
    }
    struct recent_packet *recent = &decoder->recent[decoder->packet_count++ % RECENT_PACKETS];
    recent->offset = full_offset(decoder, index);
    memcpy(&recent->packet, found, decoder->protocol->packet_bytes);
    const struct decoder_packet packet = describe(decoder, recent->offset, found, size, bytes);
    decoder->was_ended = !decoder->client.packet(decoder->client.context, &packet);
    if (decoder->instruction_tree && packet.role <= PACKET_SYNC) {
        decoder->instructions_failed |=
            ocsd_dt_process_data(decoder->instruction_tree, OCSD_OP_DATA, index, packet.size,
                                 packet.bytes, &used) != OCSD_RESP_CONT;
    }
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
    /* Further on in a damaged trace, OpenCSD could crash. */
    return decoder->was_ended ? OCSD_RESP_FATAL_SYS_ERR : OCSD_RESP_CONT;
}

/* OpenCSD keeps so little code that it asks again after most calls and returns. */
static const struct code_page *find_page(struct decoder *decoder, uint64_t address)
{
    const uint64_t number = address / CODE_PAGE_BYTES;
    struct recent_page *recent = &decoder->pages[number % RECENT_PAGES];

    if (!recent->page || recent->number != number) {
        *recent = (struct recent_page){number, code_image_page(decoder->client.code, address)};
    }
    return recent->page;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
                          const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *bytes)
{
    struct decoder *decoder = (struct decoder *)context;
    uint32_t done = 0;

    (void)space;
    /* OpenCSD reads 4 bytes for any T32 instruction, so also past a page's last halfword. */
    while (done < wanted && !decoder->was_ended) {
        const struct code_page *page = find_page(decoder, address + done);
        uint32_t offset = (uint32_t)((address + done) % CODE_PAGE_BYTES);
        uint32_t size = MIN(wanted - done, CODE_PAGE_BYTES - offset);
        if (!page && done == sizeof(uint16_t)) {
            memset(bytes + done, 0, sizeof(uint16_t));
            return 2 * done;
        }
        if (!page) {
            break;
        }
        /* For memcpy, GCC would put a slow string instruction here. */
        memmove(bytes + done, page->bytes + offset, size);
        done += size;
    }
    return done;
}

static dcd_tree_handle_t tree_with_code(const struct decoder *decoder)
{
    return decoder->instruction_tree ? decoder->instruction_tree : decoder->tree;
}

static bool offer_code(struct decoder *decoder)
{
    return ocsd_dt_add_callback_mem_acc(tree_with_code(decoder), 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
                                        read_code, decoder) == OCSD_OK;
}

void decoder_forget_code(struct decoder *decoder)
{
    ocsd_dt_remove_mem_acc(tree_with_code(decoder), 0, OCSD_MEM_SPACE_ANY);
    offer_code(decoder);
}

static bool create_tree(dcd_tree_handle_t *tree, struct trace_source source, int flags,
                        unsigned char *trace_id)
{
    /* Raw trace may have been made under many IDs, or none. */
    source.ids.trace_id = source.is_raw ? 1 : source.ids.trace_id;
    const union any_config config = protocol_of(&source)->configure(&source);

    *tree = ocsd_create_dcd_tree(source.is_raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
                                 OCSD_DFRMTR_FRAME_MEM_ALIGN);
    return *tree && source.ids.trace_id > 0 && source.ids.trace_id <= HIGHEST_TRACE_ID &&
           ocsd_dt_create_decoder(*tree, protocol_of(&source)->decoder_name, flags, &config,
                                  trace_id) == OCSD_OK;
}

static bool create(struct decoder *decoder, const struct trace_source *source)
{
    bool decodes = decoder->client.element != NULL;
    bool has_data = source->kind == CSSIM_KIND_ETM3 && (source->ids.config & ETM3_TRACES_DATA);
    int flags =
        (decodes && !has_data ? OCSD_CREATE_FLG_FULL_DECODER : OCSD_CREATE_FLG_PACKET_PROC) |
        (decoder->client.skips_bad_packets
             ? OCSD_OPFLG_PKTPROC_NOFWD_BAD_PKTS | OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS
             : 0);
    struct trace_source without_data = *source;
    unsigned char trace_id;
    union {
        FnDefPktDataMon function;
        void *pointer;
    } monitor = {on_packet};

    without_data.is_raw = true;
    without_data.ids.config &= ~(uint32_t)ETM3_TRACES_DATA;
    return create_tree(&decoder->tree, *source, flags, &trace_id) &&
           ocsd_dt_attach_packet_callback(decoder->tree, trace_id, OCSD_C_API_CB_PKT_MON,
                                          monitor.pointer, decoder) == OCSD_OK &&
           (!decodes ||
            ((!has_data || create_tree(&decoder->instruction_tree, without_data,
                                       OCSD_CREATE_FLG_FULL_DECODER, &trace_id)) &&
             ocsd_dt_set_gen_elem_outfn(tree_with_code(decoder), on_element, decoder) == OCSD_OK &&
             offer_code(decoder)));
}

struct decoder *decoder_new(const struct trace_source *source, const struct decoder_client *client,
                            GError **error)
{
    AUTO(decoder) decoder = g_new0(struct decoder, 1);

    decoder->protocol = protocol_of(source);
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
    if (decoder->instruction_tree) {
        ocsd_destroy_dcd_tree(decoder->instruction_tree);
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

static ocsd_datapath_resp_t tell_trees(const struct decoder *decoder, ocsd_datapath_op_t operation)
{
    ocsd_datapath_resp_t response =
        ocsd_dt_process_data(decoder->tree, operation, 0, 0, NULL, NULL);

    return decoder->instruction_tree && response == OCSD_RESP_CONT
               ? ocsd_dt_process_data(decoder->instruction_tree, operation, 0, 0, NULL, NULL)
               : response;
}

char *decoder_run(struct decoder *decoder, const uint8_t *buffer, size_t start, size_t end)
{
    ocsd_datapath_resp_t response = OCSD_RESP_CONT;
    uint32_t used = 1;

    end -= decoder->is_raw ? 0 : end % FRAME_BYTES;
    if (decoder->packet_count > 0) {
        tell_trees(decoder, OCSD_OP_RESET);
    }
    decoder->is_synced = decoder->is_ending = false;
    for (size_t done = start; done < end && !decoder->was_ended; done += used) {
        decoder->piece_offset = done;
        mapped_note_progress(PIECE_BYTES);
        response =
            ocsd_dt_process_data(decoder->tree, OCSD_OP_DATA, (ocsd_trc_index_t)done,
                                 (uint32_t)MIN(end - done, PIECE_BYTES), buffer + done, &used);
        if (!decoder->was_ended &&
            (response != OCSD_RESP_CONT || used == 0 || decoder->instructions_failed)) {
            return last_error();
        }
    }
    if (!decoder->was_ended) {
        decoder->is_ending = true;
        response = tell_trees(decoder, OCSD_OP_EOT);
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
    ocsd_pkt_str(decoder->protocol->number, &found->packet, text, sizeof(text));
    return g_strdup_printf("at byte %" PRIu64 ", packet %s", found->offset, g_strstrip(text));
}
