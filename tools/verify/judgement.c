#include "verify/judgement.h"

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

struct judgement judge_run(const struct judge *judge, const char *path, const char *capture)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    struct judgement judgement = {STATUS_MISMATCH};
    struct match_tally matched;
    struct tally tally;

    if (judge->decoder
            ? !other_decoder_verify(judge->decoder, path, &matched, &judgement.text, &error)
            : !verify_run(path, capture, judge->jobs, &tally, &judgement.text, &error)) {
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
    }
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
