#include "silicon/element_reader.h"

/* Each step of the digest can be undone, so one changed field always changes it. */
#define ODD_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

void element_reader_add(struct element_reader *reader, const uint64_t *fields, size_t count,
                        const uint8_t *packets, size_t packet_bytes)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < count; i++) {
        hash = (hash + fields[i] + 1) * ODD_MULTIPLIER;
    }
    if (count > 0) {
        hash = (hash + reader->reading->digest) * ODD_MULTIPLIER;
        reader->reading->digest = hash ^ hash >> 32;
    }
    if (packet_bytes > 0) {
        g_byte_array_append(reader->reading->repacked, packets, (guint)packet_bytes);
    }
    reader->reading->element_count++;
}

void element_reader_set_form(struct element_reader *reader, const void *form, size_t size)
{
    g_byte_array_append(reader->reading->forms, form, (guint)size);
}

static const struct element_kind *kind_of(const struct trace_source *source)
{
    return source->kind == CSSIM_KIND_STM ? &stm_elements
           : source_is_armv7(source)      ? &etm3_elements
                                          : &etm4_elements;
}

static bool on_packet(void *context, const struct decoder_packet *packet)
{
    struct element_reader *reader = context;
    struct element_reading *reading = reader->reading;
    struct packet_place place = {reading->element_count, reading->forms->len};
    bool is_whole = packet->role <= PACKET_SYNC || packet->role == PACKET_DATA;
    bool is_sound =
        is_whole && packet->size > 0 && kind_of(reader->source)->read_packet(reader, packet);

    /* Atoms on the two sides of damage are not one run. */
    if (packet->role == PACKET_BAD) {
        kind_of(reader->source)->flush(reader);
    }
    if (reading->element_count > place.first_element && reading->forms->len == place.offset) {
        element_reader_set_form(reader, packet->bytes, packet->size);
    }
    place.size = reading->forms->len - place.offset;
    if (place.size > 0) {
        g_array_append_val(reading->packets, place);
    }
    /* Two packets of STPv2 can share a byte. */
    if (place.size > 0 || is_sound) {
        uint64_t end = packet->offset + packet->size;
        reading->unread_bytes -=
            MIN(reading->unread_bytes, end - MIN(end, MAX(packet->offset, reader->read_until)));
        reader->read_until = end;
    }
    return true;
}

struct element_reading *element_reading_new(const struct trace_source *source,
                                            const struct trace_source *unit, GBytes *bytes,
                                            GError **error)
{
    AUTO(element_reading) reading = g_new0(struct element_reading, 1);
    struct element_reader reader = {source, reading};
    struct trace_source raw = *source;

    reading->packets = g_array_new(false, false, sizeof(struct packet_place));
    reading->forms = g_byte_array_new();
    reading->repacked = g_byte_array_new();
    reading->unread_bytes = g_bytes_get_size(bytes);
    raw.is_raw = true;
    AUTO(decoder)
    decoder = decoder_new(
        &raw, &(struct decoder_client){&reader, on_packet, .skips_bad_packets = true}, error);
    if (!decoder) {
        return NULL;
    }
    reader.packer = kind_of(source)->create(unit);
    g_autofree char *complaint =
        decoder_run(decoder, g_bytes_get_data(bytes, NULL), 0, g_bytes_get_size(bytes));
    kind_of(source)->flush(&reader);
    kind_of(source)->destroy(reader.packer);
    if (complaint) {
        (void)fail(error, "OpenCSD cannot read the trace of %s: %s", source->name, complaint);
        return NULL;
    }
    return g_steal_pointer(&reading);
}

void element_reading_free(struct element_reading *reading)
{
    g_array_unref(reading->packets);
    g_byte_array_unref(reading->forms);
    g_clear_pointer(&reading->repacked, g_byte_array_unref);
    g_free(reading);
}
