#include "reference.h"

#include <stdexcept>
#include <vector>

namespace cssim::rtl
{
namespace
{

enum Node : size_t {
    MODEL,
    UPSTREAM,
    DOWNSTREAM,
};

// Enough to drain the largest trace memory.
constexpr uint64_t LONGEST_RUN = uint64_t{1} << 27;

} // namespace

Reference::Reference(const cssim_platform_config &config, size_t node)
    : platform(nullptr, cssim_platform_destroy)
{
    cssim_node_config nodes[] = {
        config.nodes[node],
        cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, "upstream", 0),
        cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, "downstream", 0),
        cssim_node_config_make(CSSIM_KIND_BUS, "bus", 0),
    };
    const cssim_component ends[] = {{UPSTREAM, this, drive_inputs, tick_inputs},
                                    {DOWNSTREAM, this, drive_outputs, tick_outputs}};
    std::vector<cssim_link_config> links;
    cssim_error error;

    nodes[MODEL].base = 0;
    for (const cssim_link_config *link = config.links; link < config.links + config.link_count;
         link++) {
        if (link->to == node) {
            links.push_back({UPSTREAM, link->to_port, MODEL, link->to_port});
        } else if (link->from == node) {
            links.push_back({MODEL, link->from_port, DOWNSTREAM, link->from_port});
        }
    }
    cssim_platform_config own{nodes, std::size(nodes), links.data(), links.size()};
    own.components = ends;
    own.component_count = std::size(ends);
    platform.reset(cssim_platform_create(&own, &error));
    if (!platform) {
        throw std::runtime_error(error.message);
    }
}

uint64_t Reference::drive_inputs(void *self, cssim_ports *ports, uint64_t /*now*/)
{
    const auto &reference = *static_cast<Reference *>(self);

    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        ports->outputs[port] = reference.far.inputs[port];
        ports->outputs[port].afready |= reference.acknowledges_all;
    }
    return CSSIM_NEVER;
}

void Reference::tick_inputs(void *self, const cssim_ports *ports, uint64_t /*now*/)
{
    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        static_cast<Reference *>(self)->far.inputs[port].valid &= !ports->outputs[port].ready;
    }
}

uint64_t Reference::drive_outputs(void *self, cssim_ports *ports, uint64_t /*now*/)
{
    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        ports->inputs[port].ready = true;
        ports->inputs[port].afvalid = static_cast<Reference *>(self)->far.outputs[port].afvalid;
    }
    return CSSIM_NEVER;
}

void Reference::tick_outputs(void *self, const cssim_ports *ports, uint64_t /*now*/)
{
    auto &reference = *static_cast<Reference *>(self);

    for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
        const cssim_atb &wire = ports->inputs[port];
        if (wire.valid) {
            reference.on_beat(port, wire);
        }
        if (wire.afvalid && wire.afready) {
            reference.far.outputs[port].afvalid = false;
            reference.on_flushed(port);
        }
    }
}

void Reference::run()
{
    cssim_platform_advance(platform.get(), LONGEST_RUN);
}

void Reference::reset()
{
    far = {};
    acknowledges_all = false;
    cssim_platform_reset(platform.get());
}

void Reference::send(unsigned input, const cssim_atb &beat)
{
    far.inputs[input] = {true, beat.id, beat.bytes, beat.data};
    cssim_platform_refresh(platform.get(), UPSTREAM);
    run();
}

void Reference::request_flush(unsigned output)
{
    far.outputs[output].afvalid = true;
    cssim_platform_refresh(platform.get(), DOWNSTREAM);
    run();
}

void Reference::acknowledge_flush(unsigned input)
{
    for (const bool level : {true, false}) {
        far.inputs[input].afready = level;
        cssim_platform_refresh(platform.get(), UPSTREAM);
        run();
    }
}

void Reference::acknowledge_every_flush()
{
    acknowledges_all = true;
    cssim_platform_refresh(platform.get(), UPSTREAM);
    run();
}

void Reference::signal(cssim_signal signal)
{
    cssim_platform_signal(platform.get(), MODEL, signal);
    run();
}

uint32_t Reference::read(unsigned offset)
{
    uint32_t value = 0;

    cssim_platform_read(platform.get(), offset, &value);
    return value;
}

uint32_t Reference::peek(unsigned offset)
{
    uint32_t value = 0;

    cssim_platform_peek(platform.get(), offset, &value);
    return value;
}

void Reference::write(unsigned offset, uint32_t value)
{
    cssim_platform_poke(platform.get(), offset, value);
    run();
}

uint64_t Reference::counter(const char *name) const
{
    return cssim_platform_counter(platform.get(), MODEL, name);
}

} // namespace cssim::rtl
