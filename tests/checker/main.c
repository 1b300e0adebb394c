/* Each rule of the driver checker must name its mistake, and say nothing without it. */
#include "cases.h"
#include "checker/register_text.h"
#include "checker/rules.h"
#include "cssim/power.h"
#include "machine/machine.h"
#include "machine/ram.h"

#include <string.h>

enum {
    MEMORY_BYTES = 2 << 20,
    LAR = 0xFB0,
    REGISTER_SPACE = CSSIM_REGISTER_BYTES + 16,
    ENCODINGS = 1 << 16,
    IDLE_CYCLES = 100000,
    LOOP_BLOCKS = 1001,
};

#define UNMAPPED UINT64_C(0x80100000)

struct bench {
    struct description *description;
    struct ram *ram;
    struct machine *machine;
    uint32_t loop[LOOP_BLOCKS];
};

static struct cssim_translation translate(void *ram, size_t cpu, uint64_t address)
{
    (void)ram, (void)cpu;
    return (struct cssim_translation){address, address == UNMAPPED};
}

static struct bench *bench_new(const char *platform)
{
    /* Long enough for a trace unit to keep up, with a branch to a register at its end. */
    static const uint32_t code[32] = {[31] = 0xD61F0000};
    g_auto(GStrv) words = g_strsplit(platform, " ", -1);
    g_autoptr(GError) error = NULL;
    struct bench *bench = g_new0(struct bench, 1);
    static const struct attachment_request nothing;

    bench->description = description_load(words[0], NULL, words + 1, &error);
    g_assert_no_error(error);
    bench->ram = ram_new();
    ram_add(bench->ram, MEMORY_BYTES);
    struct machine_options options = {
        .memory = ram_interface(bench->ram), .checks_driver = true, .attachments = &nothing};
    options.memory.translate = translate;
    bench->machine = machine_new(bench->description, &options, &error);
    g_assert_no_error(error);
    for (guint i = 0; i < bench->description->nodes->len; i++) {
        cssim_platform_poke(bench->machine->platform,
                            description_node(bench->description, i)->base + LAR, 0xC5ACCE55);
    }
    for (size_t i = 0; i < LOOP_BLOCKS; i++) {
        bench->loop[i] =
            i >= 7 ? bench->loop[i - 7]
                   : machine_add_block(bench->machine,
                                       &(struct flow_code){0x400000 + sizeof(code) * i,
                                                           (const uint8_t *)code, sizeof(code)});
    }
    return bench;
}

static void bench_free(struct bench *bench)
{
    machine_free(bench->machine);
    ram_free(bench->ram);
    description_free(bench->description);
    g_free(bench);
}
DEFINE_AUTO(bench)

static size_t find_node(const struct bench *bench, const char *name)
{
    int node = description_find(bench->description, name);

    g_assert_cmpint(node, >=, 0);
    return (size_t)node;
}

static unsigned find_offset(enum cssim_kind kind, const char *wanted)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (unsigned offset = 0; offset < REGISTER_SPACE; offset += 4) {
        register_append_name(g_string_truncate(name, 0), kind, offset);
        if (strcmp(name->str, wanted) == 0) {
            return offset;
        }
    }
    g_error("there is no register %s", wanted);
}

static unsigned find_encoding(const struct bench *bench, size_t node, unsigned offset)
{
    struct cssim_register_place place;

    for (unsigned encoding = ENCODINGS - 1; encoding > 0; encoding--) {
        if (cssim_platform_system_locate(bench->machine->platform,
                                         description_node(bench->description, node)->cpu, encoding,
                                         &place) &&
            place.node == node && place.offset == offset) {
            return encoding;
        }
    }
    g_error("no system register is at 0x%x", offset);
}

static void access_register(const struct bench *bench, const char *step)
{
    g_auto(GStrv) parts = g_strsplit_set(step, ".=", 3);
    const struct cssim_fw_io *io = &bench->machine->io;
    const size_t index = find_node(bench, parts[0]);
    const struct cssim_node_config *node = description_node(bench->description, index);
    const unsigned offset = find_offset(node->kind, parts[1]);

    if (!parts[2]) {
        io->read(io->context, node->base + offset);
    } else if (cssim_kind_describe(node->kind)->has_registers) {
        io->write(io->context, node->base + offset, (uint32_t)g_ascii_strtoull(parts[2], NULL, 0));
    } else {
        cssim_platform_system_write(bench->machine->platform, node->cpu,
                                    find_encoding(bench, index, offset),
                                    g_ascii_strtoull(parts[2], NULL, 0));
    }
}

static void take_step(const struct bench *bench, const char *step)
{
    struct cssim_platform *platform = bench->machine->platform;

    if (*step == '@') {
        char *rest;
        uint64_t address = g_ascii_strtoull(step + 1, &rest, 0);
        uint32_t value = (uint32_t)g_ascii_strtoull(rest + 1, NULL, 0);
        memcpy(ram_find(bench->ram, address, sizeof(value)), &value, sizeof(value));
    } else if (g_str_has_prefix(step, "run:")) {
        machine_feed(bench->machine, find_node(bench, strchr(step, ':') + 1), bench->loop,
                     LOOP_BLOCKS);
        cssim_platform_advance(platform, IDLE_CYCLES);
    } else if (g_str_has_prefix(step, "off:")) {
        cssim_platform_set_power(platform, find_node(bench, strchr(step, ':') + 1), false);
    } else if (strcmp(step, "idle") == 0) {
        cssim_platform_advance(platform, IDLE_CYCLES);
    } else if (strcmp(step, "tsb") == 0) {
        cssim_platform_trace_barrier(platform, 0);
    } else if (*step) {
        access_register(bench, step);
    }
}

/* A line for each finding. */
static char *run_version(const struct mistake_case *test, bool is_wrong)
{
    g_autoptr(GRegex) choice = g_regex_new("\\[([^][|]*)\\|([^]]*)\\]", 0, 0, NULL);
    g_autofree char *text =
        g_regex_replace(choice, test->steps, -1, 0, is_wrong ? "\\2" : "\\1", 0, NULL);
    g_auto(GStrv) steps = g_strsplit(text, " ", -1);
    AUTO(bench) bench = bench_new(test->platform);
    GString *lines = g_string_new(NULL);

    for (char **step = steps; *step; step++) {
        take_step(bench, *step);
    }
    g_autoptr(json_object) results = checker_finish(bench->machine->checker);
    json_object *findings = json_object_object_get(results, "findings");
    for (size_t i = 0; i < stats_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);
        g_string_append_printf(lines, "%s %s.%s: %s\n", stats_string(finding, "rule"),
                               stats_string(finding, "component"),
                               stats_string(finding, "register"), stats_string(finding, "message"));
    }
    return g_string_free(lines, false);
}

static void test_case(const void *data)
{
    const struct mistake_case *test = data;
    g_autofree char *right = run_version(test, false);
    g_autofree char *wrong = run_version(test, true);
    g_autofree char *one_line = g_strdup_printf("^%s.*\\n\\z", test->finding);

    if (*right || !g_regex_match_simple(one_line, wrong, 0, 0)) {
        g_test_fail_printf("%s\nwanted: %s\nright: %s\nwrong: %s", test->steps, test->finding,
                           right, wrong);
    }
}

static void test_every_rule_has_a_case(void)
{
    bool has_case[RULE_COUNT] = {0};

    for (size_t i = 0; i < mistake_case_count; i++) {
        g_autofree char *name =
            g_strndup(mistake_cases[i].finding, strcspn(mistake_cases[i].finding, " "));
        g_assert_cmpint(rule_find(name), >=, 0);
        has_case[rule_find(name)] = true;
    }
    g_assert_null(memchr(has_case, false, sizeof(has_case)));
}

static void test_repeats_are_counted_for_each_caller(void)
{
    AUTO(bench) bench = bench_new("etm4");
    static const uint64_t callers[] = {7, 8, 7};
    uint64_t count;

    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        checker_set_caller(bench->machine->checker, callers[i]);
        take_step(bench, "tmc_etr0.STS=5");
    }
    g_assert_true(checker_count(bench->machine->checker, "Read-Only", &count));
    g_assert_cmpuint(count, ==, 3);
    g_autoptr(json_object) results = checker_finish(bench->machine->checker);
    json_object *findings = json_object_object_get(results, "findings");
    json_object *first = json_object_array_get_idx(findings, 0);
    g_assert_cmpuint(stats_length(findings), ==, 2);
    g_assert_cmpuint(stats_number(first, "caller"), ==, 7);
    g_assert_cmpuint(stats_number(first, "count"), ==, 2);
    g_assert_cmpuint(stats_number(first, "value"), ==, 5);
    g_assert_cmpuint(stats_number(first, "cycle"), ==,
                     description_setting(bench->description, CSSIM_KIND_BUS, "register-cycles"));
}

static void test_coverage_counts_what_was_taken(void)
{
    static const char *const steps[] = {
        "funnel0.FUNCTL", "funnel0.FUNCTL=3", "funnel0.FUNCTL=0", "funnel0.LSR",
        "funnel0.LAR=0",  "funnel0.PRICTL=1", "etm0.TRCACVR1=1",  "etm1.TRCACVR1=1",
    };
    static const char *const lines[] = {
        "^  FUNCTL +1 +2  \\+EnS -HT$",
        "^  LSR +1 +0  \\?SLI -SLK$",
        "^  PRICTL +0 +0  -PRIPORT0 ",
        "^  TRCACVR1 +0 +2$",
        "^funnel: 3 of \\d+ registers, 2 of \\d+ fields$",
    };
    AUTO(bench) bench = bench_new("etm4");

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        take_step(bench, steps[i]);
    }
    g_autoptr(json_object) results = checker_finish(bench->machine->checker);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (!g_regex_match_simple(lines[i], stats_string(results, "coverage"), G_REGEX_MULTILINE,
                                  0)) {
            g_test_fail_printf("no line matches %s", lines[i]);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (size_t i = 0; i < mistake_case_count; i++) {
        const char *finding = mistake_cases[i].finding;
        g_autofree char *path =
            g_strdup_printf("/%.*s/%zu", (int)strcspn(finding, " "), finding, i);
        g_test_add_data_func(path, &mistake_cases[i], test_case);
    }
    g_test_add_func("/every-rule-has-a-case", test_every_rule_has_a_case);
    g_test_add_func("/repeats", test_repeats_are_counted_for_each_caller);
    g_test_add_func("/coverage", test_coverage_counts_what_was_taken);
    return g_test_run();
}
