#include "formats/perf_padding.h"

#include "formats/frames.h"

struct perf_padding perf_padding_of(const struct trace_source *source)
{
    /* A frame for ID 0, an Ignore packet, or else the first byte of a sync. */
    static const uint8_t frame[FRAME_BYTES] = "\1pppppppppppppp";
    static const uint8_t ignore = 0x70;
    static const uint8_t zero = 0;

    if (!source->is_raw) {
        return (struct perf_padding){frame, sizeof(frame)};
    }
    return (struct perf_padding){source->kind == CSSIM_KIND_ETE ? &ignore : &zero, 1};
}
