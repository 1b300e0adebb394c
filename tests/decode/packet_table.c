#include "packet_table.h"

#include <string.h>

static const char *reason_for(const struct unit_under_test *unit, const char *name)
{
    const struct absence *absence = unit->absences;

    while (absence->packet && !g_pattern_match_simple(absence->packet, name)) {
        absence++;
    }
    return absence->reason;
}

static char *make_table(const struct unit_under_test *unit, const struct totals *totals,
                        GError **error)
{
    g_autoptr(GString) table = g_string_new("| Packet | Emitted | Why not |\n|---|---|---|\n");
    g_autoptr(GString) wrong = g_string_new(NULL);

    for (unsigned type = 0; type < PACKET_TYPES; type++) {
        g_autofree char *name = packet_name(totals->source.kind, (int)type);
        const char *reason = name ? reason_for(unit, name) : NULL;
        if (name && !reason == !totals->packets[type]) {
            g_string_append_printf(wrong, "\n  %s %s", name,
                                   reason ? "is emitted, but has a reason not to be"
                                          : "is never emitted, and has no reason");
        }
        if (name) {
            g_string_append_printf(table, "| `%s` | %s | %s |\n", name, reason ? "no" : "yes",
                                   reason ? reason : "");
        }
    }
    return wrong->len == 0 || fail(error, "in the table of packets:%s", wrong->str)
               ? g_strdup(table->str)
               : NULL;
}

bool packet_table_check(const struct unit_under_test *unit, const struct totals *totals,
                        const char *page, bool rewrites, GError **error)
{
    g_autofree char *table = make_table(unit, totals, error);
    g_autofree char *heading = g_strdup_printf("## %s\n\n", unit->title);
    g_autofree char *version = g_strdup_printf("OpenCSD %s", ocsd_get_version_str());
    g_autofree char *text = NULL;

    if (!table || !g_file_get_contents(page, &text, NULL, error)) {
        return false;
    }
    char *start = strstr(text, heading);
    if (!start) {
        return fail(error, "%s has no section %s", page, unit->title);
    }
    start += strlen(heading);
    const char *rest = strstr(start, "\n## ");
    g_autofree char *fresh =
        g_strdup_printf("%.*s%s%s", (int)(start - text), text, table, rest ? rest : "");
    if (rewrites) {
        return g_file_set_contents(page, fresh, -1, error);
    }
    /* Another version knows other packets, and each of those has been accounted for above. */
    return !strstr(text, version) || strcmp(text, fresh) == 0 ||
           fail(error, "%s is out of date; run this again with --rewrite", page);
}
