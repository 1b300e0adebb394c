#include "lockstep.h"

#include <sstream>
#include <stdexcept>

namespace
{

enum Node : size_t {
    MODEL,
    UPSTREAM,
    DOWNSTREAM,
};

constexpr uint8_t TRIGGER_ID = 0x7D;
constexpr unsigned CYCLES_BETWEEN_SAMPLES = 16;

void ignore_tick(void * /*ports*/, const cssim_ports * /*seen*/, uint64_t /*now*/)
{
}

uint64_t drive_upstream(void *ports, cssim_ports *own, uint64_t now)
{
    std::copy_n(static_cast<cssim_ports *>(ports)->inputs, CSSIM_MAX_PORTS, own->outputs);
    return now;
}

uint64_t drive_downstream(void *ports, cssim_ports *own, uint64_t now)
{
    std::copy_n(static_cast<cssim_ports *>(ports)->outputs, CSSIM_MAX_PORTS, own->inputs);
    return now;
}

uint32_t used_lanes(const cssim_atb &wire)
{
    return wire.data & UINT32_MAX >> 8 * (4 - wire.bytes);
}

// The payload means nothing without ATVALID.
const char *first_difference(const cssim_atb &c, const cssim_atb &rtl)
{
    return c.valid != rtl.valid                          ? "ATVALID"
           : c.ready != rtl.ready                        ? "ATREADY"
           : c.afvalid != rtl.afvalid                    ? "AFVALID"
           : c.afready != rtl.afready                    ? "AFREADY"
           : c.syncreq != rtl.syncreq                    ? "SYNCREQ"
           : c.valid && c.id != rtl.id                   ? "ATID"
           : c.valid && c.bytes != rtl.bytes             ? "ATBYTES"
           : c.valid && used_lanes(c) != used_lanes(rtl) ? "ATDATA"
                                                         : nullptr;
}

} // namespace

Lockstep::Lockstep(const Subject &subject, uint64_t seed, Coverage &coverage)
    : subject(subject), coverage(coverage), random(seed), steps_every_cycle(seed % 2),
      design(subject.make_design(1))
{
    make_platform();
    reset();
}

Lockstep::~Lockstep()
{
    cssim_platform_destroy(platform);
    coverage["beats"] += beats;
    coverage["stalls"] += stalls;
    coverage["flushes"] += flushes;
    coverage["syncs"] += syncs;
    coverage["reads"] += reads;
    coverage["writes"] += writes;
}

// A register access takes one cycle, so that it can be put at the same edge as the RTL's.
void Lockstep::make_platform()
{
    cssim_node_config nodes[] = {
        cssim_node_config_make(subject.kind, "model", 0),
        cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, "upstream", 0),
        cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, "downstream", 0),
        cssim_node_config_make(CSSIM_KIND_BUS, "bus", 0),
    };
    const cssim_component ends[] = {{UPSTREAM, &ports, drive_upstream, ignore_tick},
                                    {DOWNSTREAM, &ports, drive_downstream, ignore_tick}};
    std::vector<cssim_link_config> links;
    cssim_error error;

    nodes[3].settings[cssim_setting_find(CSSIM_KIND_BUS, "register-cycles")] = 1;
    for (const auto &[name, value] : subject.settings) {
        nodes[MODEL].settings[cssim_setting_find(subject.kind, name.c_str())] = value;
    }
    for (unsigned port = 0; port < design->shape.inputs; port++) {
        links.push_back({UPSTREAM, port, MODEL, port});
    }
    for (unsigned port = 0; port < design->shape.outputs; port++) {
        links.push_back({MODEL, port, DOWNSTREAM, port});
    }
    cssim_platform_config config{nodes, std::size(nodes), links.data(), links.size()};
    config.step_every_cycle = steps_every_cycle;
    config.components = ends;
    config.component_count = std::size(ends);
    platform = cssim_platform_create(&config, &error);
    if (!platform) {
        throw std::runtime_error(error.message);
    }
}

// As from power-on: registers hold random bits until the reset, and trace memory holds zeros.
void Lockstep::reset()
{
    design = subject.make_design(static_cast<int>(random() % INT32_MAX) + 1);
    ports = {};
    sideband = {};
    accesses = {{0xFB0, 0xC5ACCE55}};
    next_access = 0;
    design->reset();
    cssim_platform_reset(platform);
}

bool Lockstep::chance(unsigned in_256)
{
    return in_256 > 0 && random() % 256 < in_256;
}

bool Lockstep::rare(unsigned in_65536)
{
    return in_65536 > 0 && random() % 65536 < in_65536;
}

void Lockstep::change_weather()
{
    const auto pick = [this](std::initializer_list<unsigned> values) {
        return values.begin()[random() % values.size()];
    };

    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        weather.offer[port] = pick({0, 4, 30, 128, 256, 256});
        weather.accept[port] = pick({2, 64, 200, 256, 256});
    }
    weather.answer_flush = pick({4, 64, 256});
    weather.id_change = pick({0, 8, 128});
    weather.short_beat = pick({0, 32, 192});
    weather.flush = pick({0, 200, 8000});
    weather.sync = pick({0, 200, 8000});
    weather.access = pick({100, 1000, 30000});
    weather.trigger = pick({0, 0, 100, 2000});
}

std::string Lockstep::compare()
{
    const unsigned inputs = design->shape.inputs;
    cssim_ports seen = ports;
    cssim::rtl::Sideband answer = sideband;

    if (tamper) {
        tamper(seen, answer);
    }
    for (unsigned link = 0; link < inputs + design->shape.outputs; link++) {
        const cssim_atb &rtl = link < inputs ? seen.inputs[link] : seen.outputs[link - inputs];
        if (const char *signal = first_difference(cssim_platform_link(platform, link), rtl)) {
            return signal + (link < inputs ? " of input " + std::to_string(link)
                                           : " of output " + std::to_string(link - inputs));
        }
        beats += rtl.valid && rtl.ready;
        stalls += rtl.valid && !rtl.ready;
        flushes += rtl.afvalid && rtl.afready;
        syncs += link < inputs && rtl.syncreq;
    }
    if (answer.penable &&
        (!answer.pready || answer.pslverr || (!answer.pwrite && answer.prdata != model_data))) {
        std::ostringstream text;
        text << std::hex << "PRDATA at 0x" << answer.paddr << ": 0x" << answer.prdata
             << " against the model's 0x" << model_data;
        return text.str();
    }
    return design->has_failed_assertion() ? "an assertion" : "";
}

void Lockstep::choose_inputs()
{
    for (unsigned port = 0; port < design->shape.inputs; port++) {
        cssim_atb &in = ports.inputs[port];
        if (!in.valid || in.ready) {
            in.valid = chance(weather.offer[port]);
            if (in.valid && (in.id == 0 || in.id == TRIGGER_ID || chance(weather.id_change))) {
                in.id = rare(weather.trigger) ? TRIGGER_ID : 1 + random() % 0x6F;
            }
            in.bytes = chance(weather.short_beat) ? 1 + random() % 4 : 4;
            in.data = static_cast<uint32_t>(random());
        }
        // A source with nothing to flush may hold AFREADY high.
        in.afready = (in.afvalid || weather.offer[port] == 0) && chance(weather.answer_flush);
    }
}

void Lockstep::choose_outputs()
{
    for (unsigned port = 0; port < design->shape.outputs; port++) {
        cssim_atb &out = ports.outputs[port];
        out.ready = chance(weather.accept[port]);
        out.afvalid = (out.afvalid && !out.afready) || rare(weather.flush);
        out.syncreq = rare(weather.sync);
    }
}

// The model takes a write at the end of the access phase, and a read at its start.
void Lockstep::step_model()
{
    if (sideband.penable && sideband.pwrite) {
        cssim_platform_write(platform, sideband.paddr, sideband.pwdata);
        writes++;
    } else if (sideband.psel && !sideband.penable && !sideband.pwrite) {
        cssim_platform_read(platform, sideband.paddr, &model_data);
        reads++;
    } else {
        cssim_platform_advance(platform, 1);
    }
    if (sideband.trigin) {
        cssim_platform_signal(platform, MODEL, CSSIM_SIGNAL_TRIGGER);
    }
    if (sideband.flushin) {
        cssim_platform_signal(platform, MODEL, CSSIM_SIGNAL_FLUSH);
    }
}

void Lockstep::choose_sideband()
{
    sideband.penable = sideband.psel && !sideband.penable;
    sideband.psel = sideband.penable;
    if (next_access == accesses.size() && rare(weather.access)) {
        accesses = subject.program(random);
        next_access = 0;
    }
    if (!sideband.psel && next_access < accesses.size() && chance(192)) {
        const Access &access = accesses[next_access++];
        sideband.psel = true;
        sideband.paddr = access.offset;
        sideband.pwrite = access.written.has_value();
        sideband.pwdata = access.written.value_or(0);
    }
    // A pulse in a read's setup phase would come after the model's read, and before the RTL's.
    const bool may_pulse = !sideband.psel || sideband.penable || sideband.pwrite;
    sideband.trigin = may_pulse && rare(weather.trigger);
    sideband.flushin = may_pulse && rare(weather.trigger);
}

std::string Lockstep::run(uint64_t cycles)
{
    for (uint64_t cycle = 0; cycle < cycles; cycle++) {
        if (cycle == 0 || rare(100)) {
            change_weather();
        }
        if (rare(1)) {
            reset();
            coverage["resets"]++;
        }
        design->settle(ports, sideband);
        const std::string difference = compare();
        if (!difference.empty()) {
            return difference + " in cycle " + std::to_string(cycle);
        }
        cssim_gauge gauges[CSSIM_MAX_GAUGES];
        if (cycle % CYCLES_BETWEEN_SAMPLES == 0 && cssim_platform_gauges(platform, MODEL, gauges) &&
            gauges[0].state) {
            coverage[gauges[0].state]++;
        }
        design->clock();
        // The model ticks on its wires, and only then drives them from these.
        choose_inputs();
        choose_outputs();
        step_model();
        choose_sideband();
    }
    return "";
}
