/* A fault from its text. */
#include "core/clock.h"
#include "core/fault_kinds.h"
#include "core/platform.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    LONGEST_TEXT = CSSIM_FAULT_TEXT_BYTES - 1
};

struct parser {
    const struct cssim_platform_config *config;
    struct cssim_fault *fault;
    struct cssim_error *error;
};

/* Letter case makes no difference, and nor does '_' in place of '-'. */
static bool is_same(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) &&
            !(strchr("-_", *a) && strchr("-_", *b))) {
            return false;
        }
    }
    return *a == *b;
}

/* Ends the text at the first `mark`, and returns what followed it, or NULL. */
static char *cut(char *text, char mark)
{
    char *place = strchr(text, mark);

    if (place) {
        *place++ = '\0';
    }
    return place;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *value)
{
    char *end;

    errno = 0;
    *value =
        strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    return isdigit((unsigned char)*text) && errno == 0 ? end : NULL;
}

static bool read_number(const struct parser *parser, const char *text, uint64_t least,
                        uint64_t most, uint64_t *value)
{
    const char *rest = read_digits(text, value);

    return (rest && !*rest && *value >= least && *value <= most) ||
           cssim_fail(parser->error, "'%.40s' is no number from %llu to %#llx", text,
                      (unsigned long long)least, (unsigned long long)most);
}

static bool read_word(const struct parser *parser, const char *text, uint32_t least, uint32_t *word)
{
    uint64_t value;
    bool is_number = read_number(parser, text, least, UINT32_MAX, &value);

    *word = (uint32_t)value;
    return is_number;
}

static bool read_cycles(const struct parser *parser, const char *text, uint64_t *cycles)
{
    static const struct {
        const char *name;
        uint64_t in_a_second;
    } units[] = {{"", 0}, {"cycles", 0}, {"ns", GIGA}, {"us", MEGA}, {"ms", KILO}, {"s", 1}};
    const char *unit = read_digits(text, cycles);
    uint64_t hertz = 0;

    for (size_t i = 0; i < parser->config->node_count; i++) {
        const struct cssim_node_config *node = &parser->config->nodes[i];
        hertz = node->kind == CSSIM_KIND_BUS ? cssim_node_config_get(node, "clock") : hertz;
    }
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        uint64_t parts = units[i].in_a_second;
        uint128_t total = parts ? ((uint128_t)*cycles * hertz + parts - 1) / parts : *cycles;
        if (is_same(unit, units[i].name) && total < NEVER / 4) {
            *cycles = (uint64_t)total;
            return true;
        }
    }
    return cssim_fail(parser->error,
                      "'%.40s' is no time; give a whole number of cycles, ns, us, ms or s", text);
}

static bool read_node(const struct parser *parser, const char *name, size_t *node)
{
    const struct cssim_platform_config *config = parser->config;

    cssim_fail(parser->error, "there is no node '%.40s'; the nodes are ", name);
    for (*node = 0; *node < config->node_count; ++*node) {
        if (is_same(name, config->nodes[*node].name)) {
            return true;
        }
        cssim_list_choice(parser->error, config->nodes[*node].name);
    }
    return false;
}

/* By its name, with its number if it is one of an array; or by its offset. */
static bool read_register(const struct parser *parser, size_t node, const char *text,
                          unsigned *offset)
{
    const struct cssim_node_config *config = &parser->config->nodes[node];
    uint64_t number;
    const char *rest = read_digits(text, &number);
    const char *listed = NULL;
    struct cssim_register_name name;

    cssim_fail(parser->error, "%s has no register '%.40s'; it has ", config->name, text);
    for (*offset = 0; *offset < 4 * REGISTER_WORDS; *offset += 4) {
        char numbered[2 * CSSIM_NAME_BYTES];
        if (!cssim_register_describe(config->kind, *offset, &name)) {
            continue;
        }
        (void)snprintf(numbered, sizeof(numbered), "%s%d", name.name, name.index);
        if (is_same(text, name.index < 0 ? name.name : numbered) ||
            (rest && !*rest && number == *offset)) {
            return true;
        }
        if (name.name != listed) {
            cssim_list_choice(parser->error, name.index < 0 ? name.name : numbered);
        }
        listed = name.name;
    }
    return false;
}

static bool read_counter(const struct parser *parser, struct cssim_cue *cue, const char *text)
{
    const struct cssim_node_config *config = &parser->config->nodes[cue->node];
    const struct cssim_kind_info *info = cssim_kind_describe(config->kind);

    cssim_fail(parser->error, "%s has no counter '%.40s'; it has ", config->name, text);
    for (cue->index = 0; cue->index < info->counter_count; cue->index++) {
        if (is_same(text, info->counters[cue->index])) {
            return true;
        }
        cssim_list_choice(parser->error, info->counters[cue->index]);
    }
    return false;
}

/* REGISTER[=VALUE[/MASK]] */
static bool read_access(const struct parser *parser, struct cssim_cue *cue, char *text)
{
    char *value = cut(text, '=');
    const char *mask = value ? cut(value, '/') : NULL;

    cue->mask = value ? UINT32_MAX : 0;
    return read_register(parser, cue->node, text, &cue->index) &&
           (!value || read_word(parser, value, 0, &cue->value)) &&
           (!mask || read_word(parser, mask, 1, &cue->mask));
}

static bool read_cue_node(const struct parser *parser, struct cssim_cue *cue, const char *type,
                          const char *name)
{
    const struct cssim_platform_config *config = parser->config;

    cue->node = parser->fault->node;
    if (name && !read_node(parser, name, &cue->node)) {
        return false;
    }
    if (cue->node != CSSIM_EVERY_NODE &&
        cssim_cue_suits(cue->type, config->nodes[cue->node].kind)) {
        return true;
    }
    cssim_fail(parser->error, "the event '%s' needs one of these nodes: ", type);
    for (size_t i = 0; i < config->node_count; i++) {
        if (cssim_cue_suits(cue->type, config->nodes[i].kind)) {
            cssim_list_choice(parser->error, config->nodes[i].name);
        }
    }
    return false;
}

/* TYPE[:NODE][@N], or TYPE:[NODE.]NAME[@N] */
static bool read_cue(const struct parser *parser, char *text, struct cssim_cue *cue)
{
    static const char *const types[] = {
        [CSSIM_CUE_WRITE] = "write", [CSSIM_CUE_READ] = "read",   [CSSIM_CUE_FLUSH] = "flush",
        [CSSIM_CUE_FULL] = "full",   [CSSIM_CUE_COUNT] = "count",
    };
    const char *nth = cut(text, '@');
    char *subject = cut(text, ':');

    *cue = (struct cssim_cue){.nth = 1};
    for (unsigned type = CSSIM_CUE_WRITE; type < COUNT_OF(types); type++) {
        cue->type = is_same(text, types[type]) ? (enum cssim_cue_type)type : cue->type;
    }
    bool needs_name = cue->type != CSSIM_CUE_FLUSH && cue->type != CSSIM_CUE_FULL;
    if (cue->type == CSSIM_CUE_NONE || (needs_name && !subject)) {
        return cssim_fail(parser->error,
                          "'%.40s' is no event; give write:NODE.REGISTER, read:NODE.REGISTER, "
                          "flush:NODE, full:NODE or count:NODE.COUNTER, with @N for the Nth",
                          text);
    }
    if (nth && !read_number(parser, nth, 1, UINT64_MAX, &cue->nth)) {
        return false;
    }
    if (!needs_name) {
        return read_cue_node(parser, cue, text, subject);
    }
    char *name = cut(subject, '.');
    if (!read_cue_node(parser, cue, text, name ? subject : NULL)) {
        return false;
    }
    name = name ? name : subject;
    return cue->type == CSSIM_CUE_COUNT ? read_counter(parser, cue, name)
                                        : read_access(parser, cue, name);
}

enum option {
    OPTION_AT,
    OPTION_ON,
    OPTION_AFTER,
    OPTION_FOR,
    OPTION_UNTIL,
    OPTION_REGISTER,
    OPTION_VALUE,
    OPTION_MASK,
    OPTION_COUNT,
    OPTION_OFFSET,
    OPTIONS,
};

static const struct {
    const char *name;
    unsigned needs;
} options[OPTIONS] = {
    [OPTION_AT] = {"at"},
    [OPTION_ON] = {"on"},
    [OPTION_AFTER] = {"after"},
    [OPTION_FOR] = {"for"},
    [OPTION_UNTIL] = {"until"},
    [OPTION_REGISTER] = {"register", FAULT_TAKES_REGISTER},
    [OPTION_VALUE] = {"value", FAULT_TAKES_VALUE},
    [OPTION_MASK] = {"mask", FAULT_TAKES_MASK},
    [OPTION_COUNT] = {"count", FAULT_TAKES_COUNT},
    [OPTION_OFFSET] = {"offset", FAULT_TAKES_OFFSET},
};

static bool read_value(const struct parser *parser, enum option option, char *text)
{
    struct cssim_fault *fault = parser->fault;

    switch (option) {
    case OPTION_AT:
        return read_cycles(parser, text, &fault->at);
    case OPTION_ON:
        return read_cue(parser, text, &fault->on);
    case OPTION_AFTER:
        return read_cycles(parser, text, &fault->after);
    case OPTION_FOR:
        return read_cycles(parser, text, &fault->duration) &&
               (fault->duration > 0 || cssim_fail(parser->error, "for= must be more than 0"));
    case OPTION_UNTIL:
        return read_cue(parser, text, &fault->until);
    case OPTION_REGISTER:
        /* Without a node, the check at the end lists those that would do. */
        return fault->node == CSSIM_EVERY_NODE ||
               read_register(parser, fault->node, text, &fault->offset);
    case OPTION_VALUE:
        fault->has_value = true;
        return read_number(parser, text, 0, UINT64_MAX, &fault->value);
    case OPTION_MASK:
        return read_word(parser, text, 1, &fault->mask);
    case OPTION_COUNT:
        return read_word(parser, text, 1, &fault->count);
    default:
        return read_word(parser, text, 0, &fault->offset);
    }
}

static bool read_option(const struct parser *parser, char *text, unsigned *given)
{
    const struct fault_kind *kind = &cssim_fault_kinds[parser->fault->kind];
    char *value = cut(text, '=');

    cssim_fail(parser->error, "%s has no option '%.40s'; it has ", kind->name, text);
    for (unsigned option = 0; option < OPTIONS; option++) {
        if (options[option].needs & ~kind->options) {
            continue;
        }
        if (!is_same(text, options[option].name)) {
            cssim_list_choice(parser->error, options[option].name);
            continue;
        }
        if (!value || (*given & BIT(option))) {
            return cssim_fail(parser->error, "give %s once, as %s=...", text, text);
        }
        *given |= BIT(option);
        return read_value(parser, (enum option)option, value);
    }
    return false;
}

static bool has_name(const struct fault_kind *kind, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kind->other_names) && kind->other_names[i]; i++) {
        if (is_same(name, kind->other_names[i])) {
            return true;
        }
    }
    return is_same(name, kind->name);
}

static bool read_kind(const struct parser *parser, const char *name)
{
    if (is_same(name, "2038923") || is_same(name, "trbe-needs-ctxt-sync-after-enable")) {
        return cssim_fail(parser->error, "erratum 2038923 cannot be injected: it depends on ISBs "
                                         "that run while the trace unit is off, and is not told");
    }
    cssim_fail(parser->error, "there is no fault '%.24s'; give one of ", name);
    for (unsigned kind = 0; kind < CSSIM_FAULT_KINDS; kind++) {
        if (has_name(&cssim_fault_kinds[kind], name)) {
            parser->fault->kind = (enum cssim_fault_kind)kind;
            return true;
        }
        cssim_list_choice(parser->error, cssim_fault_kinds[kind].name);
    }
    return false;
}

static size_t only_node(const struct parser *parser)
{
    size_t found = CSSIM_EVERY_NODE;

    for (size_t i = 0; i < parser->config->node_count; i++) {
        if (cssim_fault_kinds[parser->fault->kind].suits(parser->config->nodes[i].kind)) {
            if (found != CSSIM_EVERY_NODE) {
                return CSSIM_EVERY_NODE;
            }
            found = i;
        }
    }
    return found;
}

/* Copies the text with one comma between its words, and no blanks around an operator. */
static void tidy(const char *text, char *out)
{
    static const char operators[] = ":=@/";
    const char *start = out;

    for (text += strspn(text, BLANKS ","); *text;) {
        size_t gap = strspn(text, BLANKS ",");
        text += gap;
        if (gap == 0) {
            *out++ = *text++;
        } else if (*text && out > start && !strchr(operators, *text) &&
                   !strchr(operators, out[-1])) {
            *out++ = ',';
        }
    }
    *out = '\0';
}

static const struct cssim_node_config *node_at(const void *nodes, size_t index)
{
    return (const struct cssim_node_config *)nodes + index;
}

bool cssim_fault_parse(const struct cssim_platform_config *config, const char *text,
                       struct cssim_fault *fault, struct cssim_error *error)
{
    const struct parser parser = {config, fault, error};
    char words[LONGEST_TEXT + 1];
    unsigned given = 0;

    *fault = (struct cssim_fault){0};
    if (strlen(text) > LONGEST_TEXT) {
        return cssim_fail(error, "a fault's text can have at most %d characters", LONGEST_TEXT);
    }
    tidy(text, fault->text);
    memcpy(words, fault->text, sizeof(words));
    char *next = cut(words, ',');
    char *node = cut(words, ':');
    if (!node && next && next[strcspn(next, "=,")] != '=') {
        node = next;
        next = cut(node, ',');
    }
    if (!read_kind(&parser, words)) {
        return false;
    }
    fault->node = only_node(&parser);
    fault->offset = cssim_fault_kinds[fault->kind].options & FAULT_TAKES_REGISTER ? NO_OFFSET : 0;
    if (node && !read_node(&parser, node, &fault->node)) {
        return false;
    }
    while (next) {
        char *option = next;
        next = cut(option, ',');
        if (!read_option(&parser, option, &given)) {
            return false;
        }
    }
    return cssim_fault_check((struct node_list){config->nodes, config->node_count, node_at}, fault,
                             error);
}
