/* What the guest's init has told cssim, a line at a time, or the same about firmware. */
#ifndef CSSIM_REPORT_H
#define CSSIM_REPORT_H

#include "qemu/system/plugin.h"
#include "support/cleanup.h"

#include <stdbool.h>
#include <stdint.h>

struct kernel_symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
};

struct report {
    char *text;
    const char *release; /* NULL if init did not get that far */
    const char *error;
    int status; /* -1 if the command did not end */
    uint64_t taints;
    struct plugin_ending ending; /* of firmware */
    /* The kernel's functions each time they were listed: arrays of struct kernel_symbol. */
    GPtrArray *symbol_lists;
};

/* Takes over the text. */
struct report *report_parse(char *text);
void report_free(struct report *report);
DEFINE_AUTO(report)

/* "function+0x1c", or both names if a module has moved between the lists, or else the address. */
void report_name_address(const struct report *report, uint64_t address, GString *text);

/* The contents of flow/symbols. */
char *report_list_symbols(const struct report *report);

#endif
