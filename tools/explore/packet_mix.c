#include "explore/packet_mix.h"

#include <string.h>

enum {
    STRETCH_BYTES = 64 << 10,
    MOST_STRETCHES = 128,
};

const char *const packet_class_names[PACKET_CLASSES] = {"atoms",    "addresses",  "exceptions",
                                                        "contexts", "timestamps", "cycle counts",
                                                        "syncs",    "data",       "others"};

void trace_sample_init(struct trace_sample *sample)
{
    *sample = (struct trace_sample){g_byte_array_new(), .stride = 1};
}

void trace_sample_clear(struct trace_sample *sample)
{
    g_byte_array_unref(sample->bytes);
}

static void drop_every_other(struct trace_sample *sample)
{
    for (size_t i = 1; i < MOST_STRETCHES / 2; i++) {
        memcpy(sample->bytes->data + i * STRETCH_BYTES, sample->bytes->data + 2 * i * STRETCH_BYTES,
               STRETCH_BYTES);
    }
    g_byte_array_set_size(sample->bytes, MOST_STRETCHES / 2 * STRETCH_BYTES);
    sample->stride *= 2;
}

void trace_sample_add(struct trace_sample *sample, const uint8_t *data, size_t size)
{
    for (size_t part; size > 0; data += part, size -= part) {
        part = MIN(size, STRETCH_BYTES - sample->total % STRETCH_BYTES);
        if (sample->bytes->len == MOST_STRETCHES * STRETCH_BYTES) {
            drop_every_other(sample);
        }
        if (sample->total / STRETCH_BYTES % sample->stride == 0) {
            g_byte_array_append(sample->bytes, data, (guint)part);
        }
        sample->total += part;
    }
}

static enum packet_class class_in_etm4(ocsd_etmv4_i_pkt_type type)
{
    static const struct {
        unsigned first;
        unsigned last;
        enum packet_class kind;
    } ranges[] = {
        {ETM4_PKT_I_ATOM_F6, UINT8_MAX, CLASS_ATOM},
        {ETM4_PKT_I_ADDR_CTXT_L_32IS0, ETM4_PKT_I_ADDR_L_64IS1, CLASS_ADDRESS},
        {ETM4_PKT_I_EXCEPT, ETM4_PKT_I_EXCEPT_RTN, CLASS_EXCEPTION},
        {ETM4_PKT_I_CTXT, ETM4_PKT_I_CTXT, CLASS_CONTEXT},
        {ETM4_PKT_I_TIMESTAMP, ETM4_PKT_I_TIMESTAMP, CLASS_TIMESTAMP},
        {ETM4_PKT_I_CCNT_F2, ETM4_PKT_I_CCNT_F3, CLASS_CYCLE_COUNT},
        {ETM4_PKT_I_TRACE_INFO, ETM4_PKT_I_TRACE_INFO, CLASS_SYNC},
        {ETM4_PKT_I_ASYNC, ETM4_PKT_I_ASYNC, CLASS_SYNC},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (type >= ranges[i].first && type <= ranges[i].last) {
            return ranges[i].kind;
        }
    }
    return CLASS_OTHER;
}

static enum packet_class class_in_ptm(ocsd_ptm_pkt_type type)
{
    switch (type) {
    case PTM_PKT_ATOM:
        return CLASS_ATOM;
    case PTM_PKT_BRANCH_ADDRESS:
    case PTM_PKT_WPOINT_UPDATE:
        return CLASS_ADDRESS;
    case PTM_PKT_EXCEPTION_RET:
        return CLASS_EXCEPTION;
    case PTM_PKT_CONTEXT_ID:
    case PTM_PKT_VMID:
        return CLASS_CONTEXT;
    case PTM_PKT_TIMESTAMP:
        return CLASS_TIMESTAMP;
    case PTM_PKT_A_SYNC:
    case PTM_PKT_I_SYNC:
        return CLASS_SYNC;
    default:
        return CLASS_OTHER;
    }
}

static enum packet_class class_in_etm3(ocsd_etmv3_pkt_type type)
{
    switch (type) {
    case ETM3_PKT_P_HDR:
        return CLASS_ATOM;
    case ETM3_PKT_BRANCH_ADDRESS:
        return CLASS_ADDRESS;
    case ETM3_PKT_EXCEPTION_ENTRY:
    case ETM3_PKT_EXCEPTION_EXIT:
        return CLASS_EXCEPTION;
    case ETM3_PKT_CONTEXT_ID:
    case ETM3_PKT_VMID:
        return CLASS_CONTEXT;
    case ETM3_PKT_TIMESTAMP:
        return CLASS_TIMESTAMP;
    case ETM3_PKT_CYCLE_COUNT:
        return CLASS_CYCLE_COUNT;
    case ETM3_PKT_A_SYNC:
    case ETM3_PKT_I_SYNC:
    case ETM3_PKT_I_SYNC_CYCLE:
        return CLASS_SYNC;
    default:
        return CLASS_OTHER;
    }
}

struct tally {
    enum cssim_kind kind;
    uint64_t bytes[PACKET_CLASSES];
    uint64_t total;
};

static bool count_packet(void *context, const struct decoder_packet *packet)
{
    struct tally *tally = context;
    enum packet_class kind = CLASS_DATA;

    if (packet->role <= PACKET_SYNC) {
        kind = tally->kind == CSSIM_KIND_PTM    ? class_in_ptm(packet->as->ptm.type)
               : tally->kind == CSSIM_KIND_ETM3 ? class_in_etm3(packet->as->etm3.type)
                                                : class_in_etm4(packet->as->etm4.type);
    } else if (packet->role != PACKET_DATA) {
        return true;
    }
    tally->bytes[kind] += packet->size;
    tally->total += packet->size;
    return true;
}

bool trace_sample_classify(const struct trace_sample *sample, struct trace_source source,
                           uint64_t bytes_lost, double bytes[PACKET_CLASSES], GError **error)
{
    struct tally tally = {source.kind};
    const struct decoder_client client = {&tally, count_packet, .skips_bad_packets = true};
    size_t size = sample->bytes->len;
    size_t stretch = sample->stride == 1 ? size : STRETCH_BYTES;

    source.is_raw = true;
    AUTO(decoder) decoder = decoder_new(&source, &client, error);
    if (!decoder) {
        return false;
    }
    for (size_t start = 0; start < size; start += stretch) {
        g_autofree char *complaint =
            decoder_run(decoder, sample->bytes->data, start, MIN(start + stretch, size));
        if (complaint) {
            return fail(error, "OpenCSD cannot read the trace of %s: %s", source.name, complaint);
        }
    }
    for (size_t kind = 0; kind < PACKET_CLASSES && tally.total > 0; kind++) {
        bytes[kind] +=
            (double)tally.bytes[kind] * (double)(sample->total + bytes_lost) / (double)tally.total;
    }
    return true;
}
