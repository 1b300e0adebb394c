// Elaboration: the ports for each node, and then the models behind those that were bound.
#include "cssim/systemc.h"
#include "report.h"

#include <algorithm>

using sc_core::sc_time;

namespace cssim
{
namespace
{

constexpr size_t EXTERNAL_INPUTS = 4, STM_EVENTS = 64, TRIGGER_OUTPUTS = 4;

bool is_trace_unit(const cssim_kind_info &info)
{
    return info.belongs_to_cpu && info.inputs == 0;
}

std::vector<cssim_node_config> nodes_for(const char *name, cssim_kind kind,
                                         const std::map<std::string, uint64_t> &settings)
{
    std::vector<cssim_node_config> nodes{cssim_node_config_make(kind, "pins", 0)};

    if (cssim_kind_describe(kind)->belongs_to_cpu) {
        nodes[0].cpu = Component::CPU;
        nodes.push_back(cssim_node_config_make(CSSIM_KIND_CPU, "cpu", 0));
    }
    nodes.push_back(cssim_node_config_make(CSSIM_KIND_BUS, "bus", 0));
    nodes[0].stimulus_base = cssim_stm_stimulus_bytes(&nodes[0]);
    for (const auto &setting : settings) {
        const char *key = setting.first.c_str();
        const auto owner = std::find_if(nodes.begin(), nodes.end(), [key](const auto &node) {
            return cssim_setting_find(node.kind, key) >= 0;
        });
        if (owner == nodes.end()) {
            fail(name, "there is no setting " + setting.first);
        }
        owner->settings[cssim_setting_find(owner->kind, key)] = setting.second;
    }
    return nodes;
}

} // namespace

tlm::tlm_extension_base *Origin::clone() const
{
    return new Origin(*this);
}

void Origin::copy_from(const tlm::tlm_extension_base &other)
{
    *this = static_cast<const Origin &>(other);
}

Node::Node(const sc_core::sc_module_name &name, Platform &owner, size_t index)
    : sc_module(name), index(index), owner(owner), next_pulse_at(TRIGGER_OUTPUTS)
{
    const cssim_kind kind = owner.nodes[index].kind;
    const cssim_kind_info &info = *cssim_kind_describe(kind);

    events.init(kind == CSSIM_KIND_STM ? STM_EVENTS : is_trace_unit(info) ? EXTERNAL_INPUTS : 0);
    trigger_out.init(TRIGGER_OUTPUTS);
    inputs.init(info.inputs);
    outputs.init(info.outputs);
    memory.register_invalidate_direct_mem_ptr(this, &Node::invalidate_dmi);
    if (kind == CSSIM_KIND_STM) {
        stimulus.register_b_transport(this, &Node::write_stimulus);
    }
}

Platform::Platform(const sc_core::sc_module_name &name, const cssim_platform_config &config)
    : sc_module(name)
{
    keep(config);
    for (size_t i = 0; i < nodes.size(); i++) {
        ports.push_back(std::make_unique<Node>(nodes[i].name, *this, i));
    }
    registers.register_b_transport(this, &Platform::access_registers);
    registers.register_transport_dbg(this, &Platform::debug_registers);

    SC_THREAD(keep_time);
    SC_METHOD(write_outputs);
    sensitive << output_is_due;
    SC_METHOD(write_pins);
    sensitive << pins_have_changed;
}

Platform::Platform(const sc_core::sc_module_name &name, const std::vector<cssim_node_config> &nodes)
    : Platform(name, cssim_platform_config{nodes.data(), nodes.size()})
{
}

Component::Component(const sc_core::sc_module_name &name, cssim_kind kind,
                     const std::map<std::string, uint64_t> &settings)
    : Platform(name, nodes_for(name, kind, settings)), pins(node(size_t{0}))
{
}

void Platform::keep(const cssim_platform_config &config)
{
    cssim_error error;

    if (!cssim_platform_check(&config, &error)) {
        fail(name(), error.message);
    }
    nodes.assign(config.nodes, config.nodes + config.node_count);
    links.assign(config.links, config.links + config.link_count);
    components.assign(config.components, config.components + config.component_count);
    memories.assign(config.node_count, config.memory);
    std::copy_n(config.memories, config.memories ? config.node_count : 0, memories.begin());
    observer = config.observer;
    steps_every_cycle = config.step_every_cycle;
}

Node &Platform::node(const std::string &node_name)
{
    const cssim_platform_config config{nodes.data(), nodes.size()};
    const int index = cssim_node_find(&config, node_name.c_str());

    if (index < 0) {
        fail(name(), "there is no node " + node_name);
    }
    return node(static_cast<size_t>(index));
}

Node &Platform::node(size_t index)
{
    return *ports.at(index);
}

void Platform::check_bindings()
{
    for (const auto &port : ports) {
        const cssim_kind kind = nodes[port->index].kind;
        const std::string what = cssim_kind_describe(kind)->name;
        const bool has_catu = std::any_of(nodes.begin(), nodes.end(), [&](const auto &other) {
            return other.kind == CSSIM_KIND_CATU && other.etr == port->index;
        });
        if (port->memory.size() > 0 && !cssim_kind_uses_memory(kind)) {
            fail(port->name(), "a " + what + " has no memory port");
        }
        if (port->memory.size() > 0 && has_catu) {
            fail(port->name(), "it reaches memory through its CATU; bind that one's socket");
        }
        if (port->stimulus.size() > 0 && kind != CSSIM_KIND_STM) {
            fail(port->name(), "a " + what + " has no stimulus ports");
        }
        if (port->interrupt.size() > 0 && kind != CSSIM_KIND_TRBE) {
            fail(port->name(), "a " + what + " has no interrupt");
        }
    }
}

void Platform::end_of_elaboration()
{
    check_bindings();
    find_bridges();
    if (!bridges.empty() && clock.size() == 0) {
        fail(name(), "ATB pins are bound, so the clock must be too");
    }
    follows_edges = !bridges.empty() ||
                    (clock.size() > 0 && !dynamic_cast<sc_core::sc_clock *>(clock.get_interface()));
    ticks_per_second = sc_time(1, sc_core::SC_SEC).value();
    build();
    watch_inputs();
}

// The caller's observer shares one context with the signals, so each of its callbacks is relayed.
cssim_observer Platform::own_observer()
{
    cssim_observer own{this};
    const auto relay = [this, &own](auto member, auto callback) {
        if (observer.*member) {
            own.*member = callback;
        }
    };

    relay(&cssim_observer::mark, [](void *self, auto... arguments) {
        const cssim_observer &given = static_cast<Platform *>(self)->observer;
        given.mark(given.context, arguments...);
    });
    relay(&cssim_observer::register_written, [](void *self, auto... arguments) {
        const cssim_observer &given = static_cast<Platform *>(self)->observer;
        given.register_written(given.context, arguments...);
    });
    relay(&cssim_observer::trace_written, [](void *self, auto... arguments) {
        const cssim_observer &given = static_cast<Platform *>(self)->observer;
        given.trace_written(given.context, arguments...);
    });
    relay(&cssim_observer::extend_flow, [](void *self, auto... arguments) {
        const cssim_observer &given = static_cast<Platform *>(self)->observer;
        return given.extend_flow(given.context, arguments...);
    });
    own.interrupt = [](void *context, size_t index, bool level, uint64_t cycle) {
        auto &self = *static_cast<Platform *>(context);
        self.set_interrupt(self.node(index), level, cycle);
        if (self.observer.interrupt) {
            self.observer.interrupt(self.observer.context, index, level, cycle);
        }
    };
    own.trigger = [](void *context, size_t index, unsigned output, uint64_t cycle) {
        auto &self = *static_cast<Platform *>(context);
        self.pulse(self.node(index), output, cycle);
        if (self.observer.trigger) {
            self.observer.trigger(self.observer.context, index, output, cycle);
        }
    };
    return own;
}

void Platform::build()
{
    std::vector<cssim_node_config> all_nodes = nodes;
    std::vector<cssim_link_config> all_links = links;
    std::vector<cssim_component> all_components = components;
    std::vector<cssim_memory> all_memories;
    const auto *source = dynamic_cast<sc_core::sc_clock *>(clock.get_interface());
    cssim_error error;

    for (cssim_node_config &config : all_nodes) {
        if (config.kind == CSSIM_KIND_BUS) {
            uint64_t &setting = config.settings[cssim_setting_find(config.kind, "clock")];
            hertz = setting = source ? ticks_per_second / source->period().value() : setting;
        }
    }
    add_bridges(all_nodes, all_links, all_components);
    all_memories.resize(all_nodes.size());
    for (const auto &port : ports) {
        all_memories[port->index] = port->memory_interface(memories[port->index]);
    }

    cssim_platform_config config{all_nodes.data(), all_nodes.size(), all_links.data(),
                                 all_links.size()};
    config.observer = own_observer();
    config.step_every_cycle = steps_every_cycle || follows_edges;
    config.memories = all_memories.data();
    config.components = all_components.data();
    config.component_count = all_components.size();
    platform.reset(cssim_platform_create(&config, &error));
    if (!platform) {
        fail(name(), error.message);
    }
    if (follows_edges) {
        const auto on_cycle = [](void *self, uint64_t /*cycle*/) {
            static_cast<Platform *>(self)->wait_for_edge();
        };
        cssim_platform_watch(platform.get(), {this, on_cycle, 0, CSSIM_NEVER});
    }
}

cssim_platform *Platform::reconfigure(const cssim_platform_config &config)
{
    sc_time delay;
    const Turn turn(*this, delay);
    const auto is_alike = [](const auto &a, const auto &b) { return a.kind == b.kind; };

    if (config.link_count != links.size() ||
        !std::equal(nodes.begin(), nodes.end(), config.nodes, config.nodes + config.node_count,
                    is_alike)) {
        fail(name(), "its nodes and links are fixed once it is elaborated");
    }
    keep(config);
    build();
    start_time_at(sc_core::sc_time_stamp());
    for (const auto &port : ports) {
        set_interrupt(*port, false, 0);
    }
    return platform.get();
}

// The library's state is followed by the level of each interrupt.
std::vector<uint8_t> Platform::save(sc_time &delay)
{
    const Turn turn(*this, delay);
    cssim_error error;
    std::vector<uint8_t> state(cssim_platform_save(platform.get(), nullptr, 0, &error));

    if (state.empty()) {
        fail(name(), error.message);
    }
    cssim_platform_save(platform.get(), state.data(), state.size(), &error);
    for (const auto &port : ports) {
        state.push_back(port->interrupt_level);
    }
    return state;
}

void Platform::restore(const std::vector<uint8_t> &state, const cssim_flow *flows, sc_time &delay)
{
    const Turn turn(*this, delay);
    const sc_time time = present();
    const size_t size = state.size() - std::min(state.size(), ports.size());
    cssim_error error;

    if (!cssim_platform_restore(platform.get(), state.data(), size, flows, &error)) {
        fail(name(), error.message);
    }
    start_time_at(time);
    for (const auto &port : ports) {
        set_interrupt(*port, state[size + port->index], base_cycle);
    }
}

} // namespace cssim
