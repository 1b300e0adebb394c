#include "comparison.h"

#include <algorithm>

namespace cssim::rtl
{
namespace
{

constexpr unsigned STS = 0x00C, RRD = 0x010, CTL = 0x020, MODE = 0x028, FFCR = 0x304;
constexpr uint32_t STS_READY = 1 << 2, FFCR_FRAMES = 0x3, FFCR_FLUSH = 1 << 6;
constexpr unsigned CIRCULAR = 0, SOFTWARE_FIFO = 1, HARDWARE_FIFO = 2;
constexpr uint32_t NO_DATA = 0xFFFFFFFF;
constexpr size_t FRAME_BYTES = 16;
constexpr uint8_t NULL_ID = 0, TRIGGER_ID = 0x7D;
constexpr uint64_t LONGEST_STALL = 1 << 20;

bool transfers(const cssim_atb &wire)
{
    return wire.valid && wire.ready;
}

} // namespace

Comparison::Comparison(const cssim_platform_config &config, size_t node)
    : model(config, node), is_tmc(config.nodes[node].kind == CSSIM_KIND_ETB ||
                                  config.nodes[node].kind == CSSIM_KIND_ETF),
      ram_bytes(cssim_node_config_get(&config.nodes[node], "ram-size"))
{
    for (size_t i = 0; i < config.link_count; i++) {
        if (config.links[i].to == node) {
            inputs.push_back(config.links[i].to_port);
        } else if (config.links[i].from == node) {
            linked_outputs.push_back(config.links[i].from_port);
        }
    }
    model.on_beat = [this](unsigned port, const cssim_atb &beat) {
        outputs[port].streams.expect(beat);
    };
    model.on_flushed = [this](unsigned port) {
        outputs[port].streams.mark_flush();
        outputs[port].may_end_flush = true;
    };
    reset();
}

void Comparison::reset()
{
    outputs.assign(CSSIM_MAX_PORTS, {});
    for (const unsigned port : linked_outputs) {
        outputs[port].streams.place = "output " + std::to_string(port);
    }
    capture = {};
    chosen_mode = CIRCULAR;
    lags_in_status = false;
    cycles_stuck = 0;
    model.reset();
}

void Comparison::see_beat(unsigned input, const cssim_atb &beat)
{
    const uint64_t accepted = is_tmc ? model.counter("bytes_accepted") : 0;

    model.send(input, beat);
    if (!is_tmc) {
        return;
    }
    const bool is_link = capture.mode == HARDWARE_FIFO;
    if (model.counter("bytes_accepted") == accepted) {
        (is_link ? outputs[0].streams : capture.streams).allow(beat);
    } else if (!is_link && capture.is_framed && beat.id != TRIGGER_ID) {
        capture.streams.expect(beat);
        capture.is_read_out = false;
        if (capture.mode == CIRCULAR) {
            capture.streams.keep_last(beat.id, ram_bytes);
        }
    }
}

void Comparison::see_output(unsigned port, const cssim_atb &wire)
{
    Output &output = outputs[port];

    for (unsigned lane = 0; transfers(wire) && lane < wire.bytes; lane++) {
        output.streams.take(wire.id, static_cast<uint8_t>(wire.data >> 8 * lane));
    }
    if (!wire.afvalid || !wire.afready) {
        return;
    }
    if (!output.may_end_flush) {
        throw Mismatch(output.streams.place + ": the flush ended before the inputs had flushed");
    }
    output.streams.require_flushed();
    output.is_flushing = output.may_end_flush = false;
}

void Comparison::see_cycle(const cssim_ports &ports)
{
    for (const unsigned port : inputs) {
        if (transfers(ports.inputs[port])) {
            see_beat(port, ports.inputs[port]);
        }
    }
    for (const unsigned port : linked_outputs) {
        if (ports.outputs[port].afvalid && !outputs[port].is_flushing) {
            outputs[port].is_flushing = true;
            model.request_flush(port);
        }
    }
    for (const unsigned port : inputs) {
        if (ports.inputs[port].afvalid && ports.inputs[port].afready) {
            model.acknowledge_flush(port);
        }
    }
    for (const unsigned port : linked_outputs) {
        see_output(port, ports.outputs[port]);
    }
    watch_progress(ports);
}

// A run would never end if the RTL kept others waiting while it waits for nobody.
void Comparison::watch_progress(const cssim_ports &ports)
{
    const char *debt = lags_in_status ? "a flush or a stop has not ended" : nullptr;
    bool is_excused = false;

    for (const unsigned port : inputs) {
        const cssim_atb &wire = ports.inputs[port];
        debt = wire.valid && !wire.ready ? "an input has been stalled" : debt;
        is_excused |= wire.afvalid && !wire.valid && !wire.afready;
        is_excused |= transfers(wire) && !lags_in_status;
    }
    for (const unsigned port : linked_outputs) {
        const cssim_atb &wire = ports.outputs[port];
        debt = wire.afvalid && !wire.afready ? "a flush has had no answer" : debt;
        is_excused |= wire.valid;
    }
    cycles_stuck = debt && !is_excused ? cycles_stuck + 1 : 0;
    if (debt && cycles_stuck == LONGEST_STALL) {
        throw Mismatch(debt + (" for " + std::to_string(LONGEST_STALL) + " cycles"));
    }
}

void Comparison::see_write(unsigned offset, uint32_t value)
{
    if (!is_tmc) {
        model.write(offset, value);
        return;
    }
    const bool was_enabled = model.peek(CTL);
    // Nobody empties the model's buffer, so it must not be a FIFO.
    model.write(offset, offset == MODE && value == SOFTWARE_FIFO ? CIRCULAR : value);
    if (offset == MODE && !was_enabled) {
        chosen_mode = value;
    }
    if (!was_enabled && model.peek(CTL)) {
        end_capture();
        capture = {{},
                   chosen_mode,
                   chosen_mode == SOFTWARE_FIFO || (model.peek(FFCR) & FFCR_FRAMES) != 0,
                   model.counter("bytes_stored")};
        capture.streams.place = "the buffer";
    }
}

void Comparison::see_read(unsigned offset, uint32_t value)
{
    if (is_tmc && offset == RRD) {
        see_data(value);
    } else if (is_tmc && (offset == STS || offset == FFCR)) {
        const uint32_t mask = offset == STS ? STS_READY : FFCR_FLUSH;
        const uint32_t done = offset == STS ? STS_READY : 0;
        const bool rtl_is_done = (value & mask) == done;
        const bool model_is_done = (model.peek(offset) & mask) == done;
        if (rtl_is_done && !model_is_done) {
            throw Mismatch(std::string(offset == STS ? "STS" : "FFCR") +
                           " shows a flush or a stop as done before the input had flushed");
        }
        lags_in_status = model_is_done && !rtl_is_done;
    }
}

void Comparison::see_data(uint32_t word)
{
    if (word == NO_DATA && capture.frame.empty()) {
        capture.is_read_out = model.peek(STS) & STS_READY;
        return;
    }
    cycles_stuck = 0;
    capture.bytes_read += sizeof(word);
    for (unsigned lane = 0; lane < sizeof(word); lane++) {
        capture.frame.push_back(static_cast<uint8_t>(word >> 8 * lane));
    }
    if (capture.frame.size() == FRAME_BYTES) {
        take_frame();
        capture.frame.clear();
    }
}

void Comparison::take_frame()
{
    const std::vector<uint8_t> &frame = capture.frame;
    const auto take = [this](uint8_t id, unsigned byte) {
        if (!capture.is_framed || id == NULL_ID || id == TRIGGER_ID) {
            return;
        }
        if (capture.mode == CIRCULAR) {
            capture.wrapped[id].push_back(static_cast<char>(byte));
        } else {
            capture.streams.take(id, static_cast<uint8_t>(byte));
        }
    };

    for (size_t even = 0; even < FRAME_BYTES; even += 2) {
        const unsigned flag = frame.back() >> even / 2 & 1;
        const uint8_t id_before = capture.id;
        if (frame[even] & 1) {
            capture.id = frame[even] >> 1;
        } else {
            take(capture.id, frame[even] | flag);
        }
        if (even + 2 < FRAME_BYTES) {
            take(flag ? id_before : capture.id, frame[even + 1]);
        }
    }
}

// Only now is it known whether a circular buffer was read from the start of the trace.
void Comparison::end_capture()
{
    const bool is_whole =
        capture.is_read_out && (capture.mode != CIRCULAR || capture.bytes_read < ram_bytes);

    for (uint8_t id = 0; id < Streams::IDS; id++) {
        if (is_whole) {
            for (const char byte : capture.wrapped[id]) {
                capture.streams.take(id, static_cast<uint8_t>(byte));
            }
        } else if (!capture.wrapped[id].empty()) {
            capture.streams.skip_to(id, capture.wrapped[id]);
        }
        capture.wrapped[id].clear();
    }
    if (is_whole) {
        capture.streams.require_empty();
    }
}

void Comparison::see_end()
{
    end_capture();
    for (const unsigned port : linked_outputs) {
        outputs[port].streams.require_empty();
    }
}

uint64_t Comparison::counter(const std::string &name) const
{
    const uint64_t value = name == "peak_level" ? 0 : model.counter(name.c_str());

    if (name != "bytes_stored" || capture.bytes_read == 0) {
        return value;
    }
    const uint64_t stored = value - capture.stored_before;
    const uint64_t overwritten =
        capture.mode == CIRCULAR ? stored - std::min(stored, ram_bytes) : 0;
    return capture.stored_before + overwritten + capture.bytes_read;
}

} // namespace cssim::rtl
