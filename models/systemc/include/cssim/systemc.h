// The models as SystemC modules, with TLM-2.0 sockets. Every port and socket may be left unbound.
#ifndef CSSIM_SYSTEMC_H
#define CSSIM_SYSTEMC_H

#include "cssim/cssim.h"

#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cssim
{

template <typename T>
using In = sc_core::sc_port<sc_core::sc_signal_in_if<T>, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
template <typename T>
using Out = sc_core::sc_port<sc_core::sc_signal_inout_if<T>, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

// One link's wires, of the types that Verilator gives to pins.
struct AtbSignals : sc_core::sc_module {
    explicit AtbSignals(const sc_core::sc_module_name &name) : sc_module(name)
    {
    }

    sc_core::sc_signal<bool> atvalid{"atvalid"}, atready{"atready"};
    sc_core::sc_signal<uint32_t> atdata{"atdata"}, atbytes{"atbytes"}, atid{"atid"};
    sc_core::sc_signal<bool> afvalid{"afvalid"}, afready{"afready"}, syncreq{"syncreq"};
};

// One end of a link. Bind the first five pins or none. The other three are optional.
template <template <typename> class Forward, template <typename> class Backward>
struct AtbPins : sc_core::sc_module {
    explicit AtbPins(const sc_core::sc_module_name &name) : sc_module(name)
    {
    }

    void bind(AtbSignals &link)
    {
        atvalid(link.atvalid);
        atready(link.atready);
        atdata(link.atdata);
        atbytes(link.atbytes);
        atid(link.atid);
        afvalid(link.afvalid);
        afready(link.afready);
        syncreq(link.syncreq);
    }

    Forward<bool> atvalid{"atvalid"};
    Backward<bool> atready{"atready"};
    Forward<uint32_t> atdata{"atdata"}, atbytes{"atbytes"}, atid{"atid"};
    Backward<bool> afvalid{"afvalid"};
    Forward<bool> afready{"afready"};
    Backward<bool> syncreq{"syncreq"};
};

using AtbInput = AtbPins<In, Out>;
using AtbOutput = AtbPins<Out, In>;

// Who writes to an STM's channels. Without it, that is CPU 0 in Non-secure AArch64.
struct Origin : tlm::tlm_extension<Origin> {
    tlm::tlm_extension_base *clone() const override;
    void copy_from(const tlm::tlm_extension_base &other) override;

    uint8_t cpu = 0;
    bool is_secure = false;
    bool is_aarch32 = false;
};

class Platform;

// The ports of one node. Binding one that its kind lacks is an error.
class Node : public sc_core::sc_module
{
public:
    Node(const sc_core::sc_module_name &name, Platform &owner, size_t index);

    const size_t index;

    tlm_utils::simple_initiator_socket_optional<Node> memory{"memory"};  // ETR, CATU and TRBE
    tlm_utils::simple_target_socket_optional<Node> stimulus{"stimulus"}; // STM, by offset
    Out<bool> interrupt{"interrupt"};

    // Inputs act on a rising edge. Outputs pulse for a cycle, and are numbered as in triggers.h.
    In<bool> trigger_in{"trigger_in"};
    In<bool> flush_in{"flush_in"};
    sc_core::sc_vector<In<bool>> events{"events"}; // external inputs, or an STM's hardware events
    sc_core::sc_vector<Out<bool>> trigger_out{"trigger_out"};

    // For the ports that have no link in the platform. They need the platform's clock.
    sc_core::sc_vector<AtbInput> inputs{"inputs"};
    sc_core::sc_vector<AtbOutput> outputs{"outputs"};

private:
    friend class Platform;

    // memory.cpp
    cssim_memory memory_interface(const cssim_memory &given);
    bool access_memory(tlm::tlm_command command, uint64_t address, void *data, size_t size);
    bool transport(tlm::tlm_generic_payload &payload);
    const tlm::tlm_dmi *find_dmi(tlm::tlm_command command, uint64_t address, size_t size) const;
    void invalidate_dmi(sc_dt::uint64 first, sc_dt::uint64 last);

    // targets.cpp
    void write_stimulus(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);

    Platform &owner;
    cssim_memory given_memory{};
    std::vector<tlm::tlm_dmi> regions;
    sc_core::sc_time last_delay;
    std::vector<cssim_stimulus> writes;
    bool interrupt_level = false;
    std::vector<sc_core::sc_time> next_pulse_at;
};

class Platform : public sc_core::sc_module
{
public:
    // The configuration is copied. Its memory serves the nodes whose socket is not bound.
    Platform(const sc_core::sc_module_name &name, const cssim_platform_config &config);

    // Words, at the addresses of the configuration.
    tlm_utils::simple_target_socket_optional<Platform> registers{"registers"};
    // An sc_clock sets the bus clock. With pins, or any other signal, each rising edge is a cycle.
    In<bool> clock{"clock"};
    In<bool> resetn{"resetn"};

    Node &node(const std::string &node_name);
    Node &node(size_t index);

    // The rest is for threads. Each call happens `delay` after the present, and adds its own time
    // to that, as b_transport does.

    // Any use of the C library, once the platform is out of reset.
    template <typename Function> auto call(sc_core::sc_time &delay, Function function)
    {
        const Turn turn(*this, delay);
        return function(platform.get());
    }

    // Runs a flow on a trace unit's CPU, up to the beginning of its last word.
    void execute(size_t index, const cssim_flow &flow, sc_core::sc_time &delay);

    std::vector<uint8_t> save(sc_core::sc_time &delay);
    void restore(const std::vector<uint8_t> &state, const cssim_flow *flows,
                 sc_core::sc_time &delay);

    // Starts afresh with other settings, memory or observer, for the same nodes and links.
    cssim_platform *reconfigure(const cssim_platform_config &config);

protected:
    Platform(const sc_core::sc_module_name &name, const std::vector<cssim_node_config> &nodes);

private:
    friend class Node;
    SC_HAS_PROCESS(Platform);

    // One thread at a time is inside the models, since a memory access or a clock edge may block.
    class Turn
    {
    public:
        Turn(Platform &owner, sc_core::sc_time &delay, bool waits_for_reset = true);
        Turn(const Turn &) = delete;
        ~Turn();

    private:
        Platform &owner;
        sc_core::sc_time &delay;
        sc_core::sc_time start;
    };

    struct Input {
        sc_core::sc_time time;
        bool is_reset;
        std::function<void()> apply;
    };

    // An ATB port at pin level, behind a node of its own.
    struct Bridge {
        AtbInput *input;
        AtbOutput *output;
        size_t node;
        size_t link;
        cssim_atb sampled;
    };

    // platform.cpp
    void keep(const cssim_platform_config &config);
    void end_of_elaboration() override;
    void check_bindings();
    void build();
    cssim_observer own_observer();

    // time.cpp
    sc_core::sc_time time_of(uint64_t cycle) const;
    sc_core::sc_time present() const;
    void start_time_at(const sc_core::sc_time &time);
    void advance_to(const sc_core::sc_time &time);
    void catch_up(const sc_core::sc_time &time);
    void keep_time();
    bool is_held_by_this_thread() const;

    // signals.cpp
    void watch_inputs();
    void on_rising_edge(In<bool> &port, const std::function<void()> &apply);
    void follow_reset();
    void set_interrupt(Node &node, bool level, uint64_t cycle);
    void pulse(Node &node, unsigned output, uint64_t cycle);
    void write_later(Out<bool> &port, bool level, const sc_core::sc_time &time);
    void write_outputs();

    // pins.cpp
    void find_bridges();
    void add_bridges(std::vector<cssim_node_config> &all_nodes,
                     std::vector<cssim_link_config> &all_links,
                     std::vector<cssim_component> &all_components);
    void wait_for_edge();
    void write_pins();

    // targets.cpp
    void access_registers(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
    unsigned debug_registers(tlm::tlm_generic_payload &payload);
    tlm::tlm_response_status check_entry() const;

    std::vector<cssim_node_config> nodes;
    std::vector<cssim_link_config> links;
    std::vector<cssim_component> components;
    std::vector<cssim_memory> memories;
    cssim_observer observer{};
    bool steps_every_cycle = false;
    std::vector<std::unique_ptr<Node>> ports;
    std::vector<Bridge> bridges;
    std::unique_ptr<cssim_platform, void (*)(cssim_platform *)> platform{nullptr,
                                                                         cssim_platform_destroy};

    bool follows_edges = false;
    uint64_t hertz = 0;
    uint64_t ticks_per_second = 0;
    sc_core::sc_time base_time;
    uint64_t base_cycle = 0;

    sc_core::sc_process_handle holder;
    unsigned waiting = 0;
    bool is_in_reset = false;
    bool is_in_memory_access = false;
    bool is_debugging = false;
    sc_core::sc_event released, disturbed, output_is_due, pins_have_changed;

    std::deque<Input> pending;
    std::multimap<sc_core::sc_time, std::pair<Out<bool> *, bool>> scheduled;
};

// One component alone, with its registers at address 0 and all of its ATB ports as pins.
class Component : public Platform
{
public:
    // A trace unit or a TRBE gets a CPU. A setting goes to the first of the component, that CPU and
    // the bus that has it.
    Component(const sc_core::sc_module_name &name, cssim_kind kind,
              const std::map<std::string, uint64_t> &settings = {});

    Node &pins;
    // For system registers.
    static constexpr size_t CPU = 1;
};

} // namespace cssim

#endif
