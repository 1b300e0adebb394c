#include "verify/judgement.h"

#include "formats/fault_stats.h"
#include "verify/other_decoder.h"
#include "verify/verifier.h"

#include <inttypes.h>
#include <string.h>

static char *describe_tally(const struct tally *tally, const char *missing)
{
    const struct stm_tally *stm = &tally->messages;
    GString *text = g_string_new(NULL);

    g_string_printf(text,
                    "%" PRIu64 " instructions run, %" PRIu64 " compared, %" PRIu64
                    " filtered, %" PRIu64 " %s; %" PRIu64 " exceptions",
                    tally->run, tally->compared, tally->filtered, tally->lost, missing,
                    tally->exceptions);
    if (tally->accesses) {
        g_string_append_printf(text, " and %" PRIu64 " accesses", tally->accesses);
    }
    g_string_append(text, " compared");
    if (stm->compared + stm->dropped + stm->lost) {
        g_string_append_printf(
            text, "; %" PRIu64 " STM messages compared, %" PRIu64 " dropped, %" PRIu64 " %s",
            stm->compared, stm->dropped, stm->lost, missing);
    }
    return g_string_free(text, false);
}

/* Adds to a judgement that is good so far. */
static void judge_sink(const struct judge *judge, const char *path, json_object *sink,
                       struct judgement *judgement)
{
    const char *name = stats_string(sink, "name") ? stats_string(sink, "name") : "";
    g_autofree char *buffer = snapshot_buffer_path(name);
    g_autofree char *inside = g_build_filename(RUN_SINKS, name, buffer, NULL);
    g_autofree char *file = g_build_filename(path, inside, NULL);
    g_autofree char *earlier = judgement->text;
    g_autofree char *difference = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = run_directory_read(path, inside, &error);
    const struct capture_file capture = {file, g_strcmp0(stats_string(sink, "format"), "raw") == 0};
    struct tally tally = {0};

    if (bytes && g_bytes_get_size(bytes) != stats_number(sink, "bytes")) {
        difference = g_strdup_printf("it has %zu bytes, and " RUN_STATS " counts %" PRIu64,
                                     g_bytes_get_size(bytes), stats_number(sink, "bytes"));
    } else if (!bytes || !verify_run(path, capture, judge->jobs, &tally, &difference, &error)) {
        *judgement = (struct judgement){STATUS_ERROR, g_strdup(error->message)};
        return;
    }
    if (difference) {
        *judgement =
            (struct judgement){STATUS_MISMATCH, g_strdup_printf("in %s, %s", inside, difference)};
        return;
    }
    judgement->text =
        g_strdup_printf("%s; %s holds %" PRIu64 " instructions, %" PRIu64 " exceptions and %" PRIu64
                        " STM messages of these",
                        earlier, name, tally.compared, tally.exceptions, tally.messages.compared);
}

static void judge_sinks(const struct judge *judge, const char *path, struct judgement *judgement)
{
    g_autoptr(json_object) stats = stats_read(path, NULL);
    json_object *sinks = json_object_object_get(stats, STATS_SINKS);

    for (size_t i = 0; judgement->status == STATUS_OK && i < stats_length(sinks); i++) {
        judge_sink(judge, path, json_object_array_get_idx(sinks, i), judgement);
    }
}

/* The flow holds no timestamps, so no comparison would show that they are wrong. */
static void add_faults(struct judgement *judgement, const char *path, const char *capture)
{
    g_autoptr(json_object) stats = stats_read(path, NULL);
    g_autofree char *faults = fault_stats_effective(stats, NULL);
    g_autofree char *stuck = fault_stats_effective(stats, "stuck-timestamps");

    if (!faults) {
        return;
    }
    g_autofree char *text = judgement->text;
    if (stuck && judgement->status == STATUS_OK) {
        judgement->status = STATUS_MISMATCH;
        judgement->text =
            g_strdup_printf("its timestamps are wrong, after the fault %s\n%s", stuck, text);
        return;
    }
    judgement->text = g_strdup_printf(
        "%s\nnot a clean run, since these faults had an effect: %s%s", text, faults,
        stats_is_boot(stats) && !capture && !json_object_object_get(stats, STATS_SINKS)
            ? "; to check what the guest captured, add --trace"
            : "");
}

struct judgement judge_run(const struct judge *judge, const char *path, const char *capture)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    struct judgement judgement = {STATUS_MISMATCH};
    struct match_tally matched = {0};
    struct tally tally = {0};

    if (judge->decoder
            ? !other_decoder_verify(judge->decoder, path, &matched, &judgement.text, &error)
            : !verify_run(path, (struct capture_file){capture}, judge->jobs, &tally,
                          &judgement.text, &error)) {
        g_free(judgement.text);
        judgement = (struct judgement){STATUS_ERROR, g_strdup(error->message)};
    } else if (!judgement.text && judge->decoder) {
        judgement = (struct judgement){
            STATUS_OK, g_strdup_printf("%" PRIu64 " instructions, %" PRIu64
                                       " exceptions and %" PRIu64 " STM messages compared",
                                       matched.instructions, matched.exceptions, matched.messages)};
    } else if (!judgement.text) {
        judgement =
            (struct judgement){STATUS_OK, describe_tally(&tally, capture ? "not in it" : "lost")};
        if (!capture) {
            judge_sinks(judge, path, &judgement);
        }
    }
    add_faults(&judgement, path, capture);
    judgement.seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return judgement;
}

char *judge_name(const struct judge *judge)
{
    return judge->decoder ? g_strdup(judge->decoder)
                          : g_strconcat("OpenCSD ", ocsd_get_version_str(), NULL);
}

void judgement_pack(const struct judgement *judgement, GString *out)
{
    g_string_append_len(out, (const char *)judgement, sizeof(*judgement));
    g_string_append(out, judgement->text);
}

struct judgement judgement_unpack(const GString *result, const char *death)
{
    struct judgement judgement = {STATUS_ERROR};

    if (result) {
        memcpy(&judgement, result->str, sizeof(judgement));
    }
    judgement.text = g_strdup(result ? result->str + sizeof(judgement) : death);
    return judgement;
}

void judgement_print_tap(const struct judgement *judgement, guint number, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(judgement->text, "\n", -1);
    g_autoptr(GString) description = g_string_new(name);

    /* After a bare #, a name could read as a directive. */
    g_string_replace(description, "\\", "\\\\", 0);
    g_string_replace(description, "#", "\\#", 0);
    printf("%s %u - %s\n", judgement->status == STATUS_OK ? "ok" : "not ok", number,
           g_strdelimit(description->str, "\r\n", ' '));
    for (char **line = lines; *line; line++) {
        printf("# %s\n", *line);
    }
}

/* XML 1.0 has no way to write most control characters. */
static char *for_xml(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    for (char *at = valid; *at; at++) {
        *at = g_ascii_iscntrl(*at) && *at != '\n' ? ' ' : *at;
    }
    return g_markup_escape_text(valid, -1);
}

void judgement_add_junit(const struct judgement *judgement, const char *name, GString *cases)
{
    g_autofree char *escaped_name = for_xml(name);
    g_autofree char *text = for_xml(judgement->text);
    const char *element = judgement->status == STATUS_OK         ? "system-out"
                          : judgement->status == STATUS_MISMATCH ? "failure"
                                                                 : "error";

    g_string_append_printf(
        cases, "  <testcase classname=\"cssim.verify\" name=\"%s\" time=\"%.3f\">\n    <%s",
        escaped_name, judgement->seconds, element);
    if (judgement->status != STATUS_OK) {
        g_string_append_printf(cases, " message=\"%.*s\"", (int)strcspn(text, "\n"), text);
    }
    g_string_append_printf(cases, ">%s</%s>\n  </testcase>\n", text, element);
}
