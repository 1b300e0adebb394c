#include "boot/preparation.h"

#include "boot/firmware.h"
#include "cssim/faults.h"
#include "support/magic.h"
#include "tree/guest_tree.h"
#include "tree/settings.h"

#include <inttypes.h>
#include <string.h>

enum {
    IMAGE_MAGIC_OFFSET = 0x38,
    ZIMAGE_MAGIC_OFFSET = 0x24,
    /* Beyond this, the period of QEMU's timer cannot be given exactly. */
    MOST_CYCLES_PER_COUNT = 10000,
    MOST_GICV2_CPUS = 8,
    LAST_PORT = 65535,
    LONGEST_TIMEOUT = 1000000000,
};

static bool check_kernel(const char *path, const struct architecture *architecture, GError **error)
{
    bool is_armhf = architecture == &architecture_armhf;
    const char *image = is_armhf ? "arch/arm/boot/zImage" : "arch/arm64/boot/Image";

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return fail(error, "--kernel %s: there is no such file; give %s", path, image);
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, error);
    if (!mapped) {
        return false;
    }
    g_autoptr(GBytes) file = g_mapped_file_get_bytes(mapped);
    /* For arm64: plain, gzipped, or inside an EFI decompressor. */
    bool is_image = is_armhf ? has_magic(file, ZIMAGE_MAGIC_OFFSET, "\x18\x28\x6F\x01")
                             : has_magic(file, IMAGE_MAGIC_OFFSET, "ARMd") ||
                                   has_magic(file, 0, "\x1F\x8B") || has_magic(file, 4, "zimg");
    return is_image || fail(error, "--kernel %s: it is no %s kernel image; give %s", path,
                            architecture->name, image);
}

bool preparation_check(const struct boot_request *request, GError **error)
{
    if (request->level != 1 && request->level != 2) {
        return fail(error, "--el %d: the guest runs at 1 or 2", request->level);
    }
    if (request->no_vhe && request->level != 2) {
        return fail(error, "--no-vhe is a way to run at EL2; add --el 2");
    }
    if (request->midr < 0 || request->midr > UINT32_MAX) {
        return fail(error, "--midr: give a number of 32 bits, such as 0x410FD490");
    }
    if (request->seed < 0) {
        return fail(error, "--seed %d: give a number from 0", request->seed);
    }
    if (request->gdb_port < 0 || request->gdb_port > LAST_PORT) {
        return fail(error, "--gdb %d: give a TCP port, such as 1234", request->gdb_port);
    }
    if (!(request->timeout >= 0 && request->timeout <= LONGEST_TIMEOUT)) {
        return fail(error, "--timeout %g: give a number of seconds, or 0 for none",
                    request->timeout);
    }
    if (request->share && !g_file_test(request->share, G_FILE_TEST_IS_DIR)) {
        return fail(error, "--share %s: there is no such folder", request->share);
    }
    if (!g_regex_match_simple("^[a-z][a-z-]*$", request->suite, G_REGEX_RAW, 0)) {
        return fail(error, "--suite %s: give the name of a Debian release, such as forky",
                    request->suite);
    }
    return true;
}

/* QEMU has one clock, which each instruction moves on by the same amount. */
static bool set_pace(struct description *description, char *const *settings, GError **error)
{
    static char *const pace[] = {"cpu*.ipc=1", "cpu*.branch-penalty=0", "cpu*.exception-penalty=0",
                                 NULL};
    struct cssim_node_config *first = description_node(description, 0);
    int clock = cssim_setting_find(CSSIM_KIND_CPU, "clock");

    settings_apply_all(description, pace, NULL);
    struct cssim_node_config paced = *first;
    for (size_t cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        description_node(description, cpu)->settings[clock] = paced.settings[clock];
    }
    if (!settings_apply_all(description, settings, error)) {
        return false;
    }
    uint64_t hertz = paced.settings[clock] = first->settings[clock];
    for (size_t cpu = 0; cpu < description_count(description, CSSIM_KIND_CPU); cpu++) {
        if (memcmp(description_node(description, cpu)->settings, paced.settings,
                   sizeof(paced.settings)) != 0) {
            return fail(error, "in a boot all CPUs run one instruction a cycle, on one clock; set "
                               "only 'cpu*.clock'");
        }
    }
    uint64_t timestamp_hertz = description_timestamp_hertz(description);
    return (hertz % timestamp_hertz == 0 && hertz / timestamp_hertz <= MOST_CYCLES_PER_COUNT) ||
           fail(error,
                "in a boot the CPUs' clock must be 1 to %d times the timestamps' clock of %" PRIu64
                " Hz, in whole steps; set 'cpu*.clock' or timestamp0.clock",
                MOST_CYCLES_PER_COUNT, timestamp_hertz);
}

static bool has_either(const struct description *description, enum cssim_kind one,
                       enum cssim_kind other)
{
    return description_count(description, one) > 0 || description_count(description, other) > 0;
}

const struct architecture *preparation_architecture(const struct description *description)
{
    return has_either(description, CSSIM_KIND_PTM, CSSIM_KIND_ETM3) ? &architecture_armhf
                                                                    : &architecture_arm64;
}

static bool check_guest(const struct boot_request *request, const struct description *description,
                        GError **error)
{
    const struct architecture *architecture = preparation_architecture(description);
    bool is_armhf = architecture == &architecture_armhf;
    size_t cpus = description_count(description, CSSIM_KIND_CPU);
    size_t most_cpus = is_armhf || guest_tree_has_idle_state(description) ? MOST_GICV2_CPUS
                                                                          : DESCRIPTION_MOST_CPUS;

    if (cpus == 0 || cpus > most_cpus) {
        return fail(error, "%s has %zu CPUs, and boot takes 1 to %zu; use --cpus",
                    description->name, cpus, most_cpus);
    }
    if (is_armhf && has_either(description, CSSIM_KIND_ETM4, CSSIM_KIND_ETE)) {
        return fail(error, "%s has trace units of both Armv7 and Armv8, and no kernel drives both",
                    description->name);
    }
    if (is_armhf && request->no_vhe) {
        return fail(error, "--no-vhe is for arm64, and %s boots an armhf kernel",
                    request->platform);
    }
    return !request->kernel || check_kernel(request->kernel, architecture, error);
}

static bool check_faults(char *const *texts, const struct description *description, GError **error)
{
    const struct cssim_platform_config config = description_config(description);
    struct cssim_fault fault;
    struct cssim_error reason;

    for (; texts && *texts; texts++) {
        if (!cssim_fault_parse(&config, *texts, &fault, &reason)) {
            return fail(error, "--inject %s: %s", *texts, reason.message);
        }
        if (fault.kind == CSSIM_FAULT_TRBE_LOST_WRITES ||
            fault.kind == CSSIM_FAULT_TRBE_TSB_FAILURE) {
            return fail(error,
                        "--inject %s: the workaround is a TSB, which QEMU does not report; use "
                        "it in 'cssim run', 'cssim record' or the library",
                        *texts);
        }
    }
    return true;
}

static bool check_firmware(const char *path, const struct architecture *wanted,
                           const struct description *description, GError **error)
{
    return wanted == preparation_architecture(description) ||
           fail(error, "%s is for %s, and the CPUs of %s start in %s; use a platform with %s", path,
                wanted->name, description->name,
                wanted == &architecture_armhf ? "AArch64" : "AArch32",
                wanted == &architecture_armhf ? "a PTM or an ETMv3, such as -p ptm"
                                              : "an ETMv4 or an ETE, such as -p etm4");
}

struct description *preparation_load_platform(const struct boot_request *request,
                                              const struct elf_file *firmware, GError **error)
{
    const struct architecture *wanted = firmware ? elf_file_architecture(firmware) : NULL;
    const char *platform = request->platform               ? request->platform
                           : wanted == &architecture_armhf ? "ptm"
                                                           : "etm4";
    AUTO(description) description = description_load(platform, request->cpus, NULL, error);

    if (!description || !check_guest(request, description, error) ||
        (firmware && !check_firmware(request->firmware, wanted, description, error))) {
        return NULL;
    }
    guest_tree_place(description);
    return (!firmware || firmware_add_rom_table(description, error)) &&
                   set_pace(description, request->settings, error) &&
                   check_faults(request->attachments.faults, description, error)
               ? g_steal_pointer(&description)
               : NULL;
}
