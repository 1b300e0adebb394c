// ATB at pin level. Whichever thread moves the models on waits for a clock edge in each cycle.
#include "cssim/systemc.h"
#include "report.h"

#include <algorithm>

namespace cssim
{
namespace
{

template <typename Pins> bool is_bound(const Pins &pins)
{
    const int count = pins.atvalid.size() + pins.atready.size() + pins.atdata.size() +
                      pins.atbytes.size() + pins.atid.size();

    if (count != 5 && count + pins.afvalid.size() + pins.afready.size() + pins.syncreq.size() > 0) {
        fail(pins.name(), "bind all of atvalid, atready, atdata, atbytes and atid");
    }
    return count > 0;
}

bool read(In<bool> &pin, bool unbound)
{
    return pin.size() > 0 ? pin->read() : unbound;
}

void write(Out<bool> &pin, bool level)
{
    if (pin.size() > 0) {
        pin->write(level);
    }
}

} // namespace

void Platform::find_bridges()
{
    for (const auto &port : ports) {
        for (AtbInput &pins : port->inputs) {
            if (is_bound(pins)) {
                bridges.push_back({&pins, nullptr});
            }
        }
        for (AtbOutput &pins : port->outputs) {
            if (is_bound(pins)) {
                bridges.push_back({nullptr, &pins});
            }
        }
    }
}

void Platform::add_bridges(std::vector<cssim_node_config> &all_nodes,
                           std::vector<cssim_link_config> &all_links,
                           std::vector<cssim_component> &all_components)
{
    const auto drive = [](void *sampled, cssim_ports *own, uint64_t /*now*/) {
        own->inputs[0] = own->outputs[0] = *static_cast<cssim_atb *>(sampled);
        return CSSIM_NEVER;
    };
    const auto tick = [](void * /*sampled*/, const cssim_ports * /*own*/, uint64_t /*now*/) {};
    const auto place_in = [](const auto &all, const auto *pins) {
        unsigned place = 0;
        while (&all[place] != pins) {
            place++;
        }
        return place;
    };

    for (Bridge &bridge : bridges) {
        const sc_module *pins =
            bridge.input ? static_cast<sc_module *>(bridge.input) : bridge.output;
        const auto &inner = *static_cast<Node *>(pins->get_parent_object());
        bridge.node = all_nodes.size();
        bridge.link = all_links.size();
        all_nodes.push_back(cssim_node_config_make(CSSIM_KIND_STATIC_CUSTOM, pins->basename(), 0));
        if (bridge.input) {
            all_links.push_back(
                {bridge.node, 0, inner.index, place_in(inner.inputs, bridge.input)});
        } else {
            all_links.push_back(
                {inner.index, place_in(inner.outputs, bridge.output), bridge.node, 0});
        }
        cssim_component component{bridge.node, &bridge.sampled, drive, tick};
        component.state = &bridge.sampled;
        component.state_size = sizeof(bridge.sampled);
        all_components.push_back(component);
    }
}

void Platform::wait_for_edge()
{
    for (; !pending.empty() && !pending.front().is_reset; pending.pop_front()) {
        pending.front().apply();
    }
    pins_have_changed.notify();
    wait(clock->posedge_event());
    for (Bridge &bridge : bridges) {
        cssim_atb &sampled = bridge.sampled;
        if (AtbInput *in = bridge.input) {
            sampled.valid = in->atvalid->read();
            sampled.id = static_cast<uint8_t>(in->atid->read());
            sampled.bytes = static_cast<uint8_t>(in->atbytes->read() + 1);
            sampled.data = in->atdata->read();
            sampled.afready = read(in->afready, true);
        } else {
            sampled.ready = bridge.output->atready->read();
            sampled.afvalid = read(bridge.output->afvalid, false);
            sampled.syncreq = read(bridge.output->syncreq, false);
        }
        cssim_platform_refresh(platform.get(), bridge.node);
    }
}

void Platform::write_pins()
{
    for (const Bridge &bridge : bridges) {
        const cssim_atb wire =
            read(resetn, true) ? cssim_platform_link(platform.get(), bridge.link) : cssim_atb{};
        if (AtbOutput *out = bridge.output) {
            out->atvalid->write(wire.valid);
            out->atid->write(wire.valid ? wire.id : 0);
            out->atbytes->write(wire.valid ? wire.bytes - 1U : 0);
            out->atdata->write(wire.valid ? wire.data : 0);
            write(out->afready, wire.afready);
        } else {
            bridge.input->atready->write(wire.ready);
            write(bridge.input->afvalid, wire.afvalid);
            write(bridge.input->syncreq, wire.syncreq);
        }
    }
}

} // namespace cssim
