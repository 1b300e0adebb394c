#include "verify/packet_names.h"

#include "verify/protocols.h"

#include <string.h>

/* Each protocol's packet starts with its type. */
int packet_type(const struct decoder_packet *packet)
{
    return (int)((unsigned)packet->as->etm4.type % PACKET_TYPES);
}

char *packet_name(enum cssim_kind kind, int type)
{
    static const char *const states[] = {"UNKNOWN", "RESERVED", "NOT_SYNC", "NOTSYNC", "INCOMPLETE",
                                         "BAD_",    "NO_ERR",   "NOERR",    "BYPASS",  "EXTENSION"};
    union any_packet packet;
    char text[256] = "";

    memset(&packet, 0, sizeof(packet));
    packet.etm4.type = packet.etm4.err_type = (ocsd_etmv4_i_pkt_type)type;
    ocsd_pkt_str(protocol_of(&(struct trace_source){.kind = kind})->number, &packet, text,
                 sizeof(text));
    text[strcspn(text, " :")] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (strstr(text, states[i])) {
            return NULL;
        }
    }
    return *text ? g_strdup(text) : NULL;
}

int packet_type_of(enum cssim_kind kind, const char *name)
{
    for (int type = 0; type < PACKET_TYPES; type++) {
        g_autofree char *known = packet_name(kind, type);
        if (known && g_ascii_strcasecmp(known, name) == 0) {
            return type;
        }
    }
    return -1;
}

char *packet_names(enum cssim_kind kind)
{
    GString *names = g_string_new(NULL);

    for (int type = 0; type < PACKET_TYPES; type++) {
        g_autofree char *name = packet_name(kind, type);
        if (name) {
            g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
        }
    }
    return g_string_free(names, false);
}
