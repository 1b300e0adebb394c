#include "silicon/element_reader.h"

void element_reader_add(struct element_reader *reader, const void *fields, size_t size,
                        const uint8_t *packets, size_t packet_bytes)
{
    g_checksum_update(reader->checksum, fields, (gssize)size);
    g_byte_array_append(reader->reading->repacked, packets, (guint)packet_bytes);
    reader->reading->element_count++;
}

static const struct element_kind *kind_of(const struct trace_source *source)
{
    return source_is_armv7(source) ? &etm3_elements : &etm4_elements;
}

static bool on_packet(void *context, const struct decoder_packet *packet)
{
    struct element_reader *reader = context;
    struct element_reading *reading = reader->reading;
    struct packet_place place = {reading->element_count, packet->offset, packet->size};
    bool is_whole = packet->role <= PACKET_SYNC || packet->role == PACKET_DATA;
    bool is_filler =
        is_whole && packet->size > 0 && kind_of(reader->source)->read_packet(reader, packet);

    if (reading->element_count > place.first_element) {
        g_array_append_val(reading->packets, place);
    }
    if (reading->element_count > place.first_element || is_filler) {
        reading->unread_bytes -= packet->size;
    }
    return true;
}

struct element_reading *element_reading_new(const struct trace_source *source, GBytes *bytes,
                                            GError **error)
{
    AUTO(element_reading) reading = g_new0(struct element_reading, 1);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    struct element_reader reader = {source, reading, checksum};
    struct trace_source raw = *source;

    reading->packets = g_array_new(false, false, sizeof(struct packet_place));
    reading->repacked = g_byte_array_new();
    reading->unread_bytes = g_bytes_get_size(bytes);
    raw.is_raw = true;
    AUTO(decoder)
    decoder = decoder_new(
        &raw, &(struct decoder_client){&reader, on_packet, .skips_bad_packets = true}, error);
    if (!decoder) {
        return NULL;
    }
    reader.packer = kind_of(source)->create(source);
    g_autofree char *complaint =
        decoder_run(decoder, g_bytes_get_data(bytes, NULL), 0, g_bytes_get_size(bytes));
    kind_of(source)->finish(&reader);
    if (complaint) {
        (void)fail(error, "OpenCSD cannot read the trace of %s: %s", source->name, complaint);
        return NULL;
    }
    reading->digest = g_strdup(g_checksum_get_string(checksum));
    return g_steal_pointer(&reading);
}

void element_reading_free(struct element_reading *reading)
{
    g_array_unref(reading->packets);
    g_clear_pointer(&reading->repacked, g_byte_array_unref);
    g_free(reading->digest);
    g_free(reading);
}
