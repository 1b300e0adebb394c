// Compares RTL with a node's model by transactions, so that any latency passes: the order of each
// ID's bytes, what a flush has got out when it ends, and what a TMC's buffer holds.
#ifndef CSSIM_RTL_COMPARISON_H
#define CSSIM_RTL_COMPARISON_H

#include "reference.h"
#include "streams.h"

#include <vector>

namespace cssim::rtl
{

// All that tells it what the RTL did throws a Mismatch.
class Comparison
{
public:
    Comparison(const cssim_platform_config &config, size_t node);

    void reset();
    void see_cycle(const cssim_ports &ports);
    void see_write(unsigned offset, uint32_t value);
    void see_read(unsigned offset, uint32_t value);
    void see_end();

    // The model's, but for the bytes that a TMC has stored, which depend on the RTL's framing.
    uint64_t counter(const std::string &name) const;

    Reference model;

private:
    struct Output {
        Streams streams;
        bool is_flushing = false;
        bool may_end_flush = false;
    };

    // A TMC's buffer, from one enabling to the next.
    struct Capture {
        Streams streams;
        unsigned mode = 0;
        bool is_framed = false;
        uint64_t stored_before = 0;
        uint64_t bytes_read = 0;
        bool is_read_out = false;
        std::vector<uint8_t> frame;
        uint8_t id = 0;
        std::array<std::string, Streams::IDS> wrapped;
    };

    void see_beat(unsigned input, const cssim_atb &beat);
    void see_output(unsigned port, const cssim_atb &wire);
    void see_data(uint32_t word);
    void take_frame();
    void end_capture();
    void watch_progress(const cssim_ports &ports);

    std::vector<unsigned> inputs;
    std::vector<unsigned> linked_outputs;
    std::vector<Output> outputs;
    const bool is_tmc;
    const uint64_t ram_bytes;
    unsigned chosen_mode = 0;
    Capture capture;
    bool lags_in_status = false;
    uint64_t cycles_stuck = 0;
};

} // namespace cssim::rtl

#endif
