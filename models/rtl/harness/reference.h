// The model of one node, alone on a platform of its own, with outputs that are always ready.
#ifndef CSSIM_RTL_REFERENCE_H
#define CSSIM_RTL_REFERENCE_H

#include "cssim/cssim.h"

#include <functional>
#include <memory>

namespace cssim::rtl
{

// Each call runs the model until it is at rest, so to its caller it has no latency.
class Reference
{
public:
    Reference(const cssim_platform_config &config, size_t node);
    Reference(const Reference &) = delete;

    void reset();
    void send(unsigned input, const cssim_atb &beat);
    void request_flush(unsigned output);
    // Answers the model's request on an input, if it has made one.
    void acknowledge_flush(unsigned input);
    void acknowledge_every_flush();
    void signal(cssim_signal signal);

    uint32_t read(unsigned offset);
    uint32_t peek(unsigned offset);
    void write(unsigned offset, uint32_t value);
    uint64_t counter(const char *name) const;

    std::function<void(unsigned output, const cssim_atb &beat)> on_beat;
    std::function<void(unsigned output)> on_flushed;

private:
    void run();
    static uint64_t drive_inputs(void *self, cssim_ports *ports, uint64_t now);
    static void tick_inputs(void *self, const cssim_ports *ports, uint64_t now);
    static uint64_t drive_outputs(void *self, cssim_ports *ports, uint64_t now);
    static void tick_outputs(void *self, const cssim_ports *ports, uint64_t now);

    // What is sent to the model's ports.
    cssim_ports far{};
    bool acknowledges_all = false;
    std::unique_ptr<cssim_platform, void (*)(cssim_platform *)> platform;
};

} // namespace cssim::rtl

#endif
