#include "checker/coverage.h"

#include "checker/register_text.h"

#include <inttypes.h>

enum {
    /* A CPU's own trace registers lie just past those of its trace unit. */
    WORDS = CSSIM_REGISTER_BYTES / 4 + 4
};

struct use {
    uint64_t reads;
    uint64_t writes;
    uint64_t ones_read;
    uint64_t ones_written;
};

struct coverage {
    struct use uses[CSSIM_KIND_COUNT][WORDS];
};

struct tally {
    unsigned registers;
    unsigned touched_registers;
    unsigned fields;
    unsigned touched_fields;
};

struct coverage *coverage_new(void)
{
    return g_new0(struct coverage, 1);
}

void coverage_free(struct coverage *coverage)
{
    g_free(coverage);
}

void coverage_add(struct coverage *coverage, enum cssim_kind kind,
                  const struct cssim_register_access *access)
{
    if (access->result != CSSIM_ACCESS_TAKEN || access->offset / 4 >= WORDS) {
        return;
    }
    struct use *use = &coverage->uses[kind][access->offset / 4];
    if (access->is_write) {
        use->writes++;
        use->ones_written |= access->value;
    } else {
        use->reads++;
        use->ones_read |= access->value;
    }
}

/* The two halves of a 64-bit register count as one. */
static struct use whole_use(const struct use *uses, enum cssim_kind kind, unsigned word)
{
    struct cssim_register_name next;
    struct use use = uses[word];

    if (word + 1 < WORDS && cssim_register_describe(kind, 4 * (word + 1), &next) &&
        next.is_upper_half) {
        const struct use *upper = &uses[word + 1];
        use = (struct use){MAX(use.reads, upper->reads), MAX(use.writes, upper->writes),
                           use.ones_read | upper->ones_read << 32,
                           use.ones_written | upper->ones_written << 32};
    }
    return use;
}

/* A field that was only read counts where the register was never written. */
static void add_fields(GString *text, const char *fields, const struct use *use,
                       struct tally *tally)
{
    for (struct register_field field; register_next_field(&fields, &field);) {
        const char *mark = "-";
        if (use->ones_written & field.mask) {
            mark = "+";
        } else if (use->writes == 0 && (use->ones_read & field.mask)) {
            mark = "?";
        }
        g_string_append_printf(text, " %s%.*s", mark, field.name_length, field.name);
        tally->fields++;
        tally->touched_fields += *mark != '-';
    }
}

static void add_kind(GString *text, const struct use *uses, enum cssim_kind kind)
{
    const char *kind_name = cssim_kind_describe(kind)->name;
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    struct tally tally = {0};

    for (unsigned word = 0; word < WORDS; word++) {
        struct cssim_register_name info;
        if (!cssim_register_describe(kind, 4 * word, &info) || info.is_upper_half) {
            continue;
        }
        struct use use = whole_use(uses, kind, word);
        register_append_name(g_string_truncate(name, 0), kind, 4 * word);
        g_string_append_printf(rows, "  %-16s %8" PRIu64 " %8" PRIu64 "%s", name->str, use.reads,
                               use.writes, info.fields ? " " : "");
        add_fields(rows, info.fields, &use, &tally);
        g_string_append_c(rows, '\n');
        tally.registers++;
        tally.touched_registers += use.reads + use.writes > 0;
    }
    if (tally.registers > 0) {
        g_string_append_printf(text, "\n%s: %u of %u registers, %u of %u fields\n%s", kind_name,
                               tally.touched_registers, tally.registers, tally.touched_fields,
                               tally.fields, rows->str);
    }
}

char *coverage_describe(const struct coverage *coverage, const struct description *description)
{
    GString *text = g_string_new(
        "Each register's reads, its writes, and its fields: + was written with other than 0,\n"
        "? was read as other than 0, and - was neither.\n");

    for (enum cssim_kind kind = 0; kind < CSSIM_KIND_COUNT; kind++) {
        if (description_count(description, kind) > 0) {
            add_kind(text, coverage->uses[kind], kind);
        }
    }
    return g_string_free(text, false);
}
