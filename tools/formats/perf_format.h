/* The parts of the perf.data format that perf's own headers keep out of <linux/perf_event.h>. */
#ifndef CSSIM_PERF_FORMAT_H
#define CSSIM_PERF_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_FILE_MAGIC "PERFILE2"
#define PERF_ETM3_MAGIC UINT64_C(0x3030303030303030)
#define PERF_ETM4_MAGIC UINT64_C(0x4040404040404040)
#define PERF_ETE_MAGIC UINT64_C(0x5050505050505050)
/* Version 0.1 of a hardware ID: the trace ID in bits 7:0, and a number for its sink in 39:8. */
#define PERF_HW_ID_WITH_SINK (UINT64_C(1) << 56)

enum {
    PERF_USER_RECORD_AUXTRACE_INFO = 70,
    PERF_USER_RECORD_AUXTRACE = 71,
    PERF_AUXTRACE_TYPE_CS_ETM = 3,
    PERF_AUX_FLAG_RAW = 0x100,

    PERF_FEATURE_ARCH = 6,
    PERF_FEATURE_CPU_COUNT = 7,
    PERF_FEATURE_EVENT_NAMES = 12,
    PERF_FEATURE_PMU_NAMES = 16,
    PERF_FEATURE_AUXTRACE_INDEX = 18,
    PERF_FEATURE_COMPRESSED = 27,
};

struct perf_section {
    uint64_t offset;
    uint64_t size;
};

struct perf_header {
    char magic[8];
    uint64_t size;
    uint64_t attribute_size;
    struct perf_section attributes;
    struct perf_section data;
    struct perf_section event_types;
    uint64_t features[4];
};

/* The trace follows it, and does not count in its header's size. */
struct perf_auxtrace {
    struct perf_event_header header;
    uint64_t size;
    uint64_t offset;
    uint64_t reference;
    uint32_t queue;
    uint32_t tid;
    uint32_t cpu;
    uint32_t reserved;
};

struct perf_aux {
    uint64_t offset;
    uint64_t size;
    uint64_t flags;
};

#endif
