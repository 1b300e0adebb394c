// Reset, triggers and interrupts. Inputs wait in a queue until the models have come to their time.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "cssim/systemc.h"

using sc_core::sc_time;
using sc_core::sc_time_stamp;

namespace cssim
{
namespace
{

void on_event(const sc_core::sc_event &event, const std::function<void()> &method)
{
    sc_core::sc_spawn_options options;

    options.spawn_method();
    options.set_sensitivity(&event);
    options.dont_initialize();
    sc_core::sc_spawn(method, nullptr, &options);
}

} // namespace

void Platform::on_rising_edge(In<bool> &port, const std::function<void()> &apply)
{
    if (port.size() > 0) {
        on_event(port->posedge_event(), [this, apply] {
            pending.push_back({sc_time_stamp(), false, apply});
            disturbed.notify();
        });
    }
}

void Platform::watch_inputs()
{
    for (const auto &port : ports) {
        const size_t index = port->index;
        const auto send = [this, index](unsigned signal) {
            return [this, index, signal] {
                cssim_platform_signal(platform.get(), index, static_cast<cssim_signal>(signal));
            };
        };
        on_rising_edge(port->trigger_in, send(CSSIM_SIGNAL_TRIGGER));
        on_rising_edge(port->flush_in, send(CSSIM_SIGNAL_FLUSH));
        for (unsigned event = 0; event < port->events.size(); event++) {
            if (nodes[index].kind == CSSIM_KIND_STM) {
                on_rising_edge(port->events[event], [this, index, event] {
                    cssim_stm_event(platform.get(), index, event);
                });
            } else {
                on_rising_edge(port->events[event], send(CSSIM_SIGNAL_EXTERNAL_INPUT + event));
            }
        }
    }
    if (resetn.size() > 0) {
        is_in_reset = !resetn->read();
        on_event(resetn->value_changed_event(), [this] { follow_reset(); });
    }
}

void Platform::follow_reset()
{
    const bool is_low = !resetn->read();
    const sc_time time = sc_time_stamp();

    pending.push_back({time, true, [this, is_low, time] {
                           is_in_reset = is_low;
                           if (is_low) {
                               cssim_platform_reset(platform.get());
                               scheduled.clear();
                           }
                           start_time_at(time);
                           for (const auto &port : ports) {
                               port->interrupt_level = false;
                               write_later(port->interrupt, false, time);
                               for (Out<bool> &output : port->trigger_out) {
                                   write_later(output, false, time);
                               }
                           }
                       }});
    disturbed.notify();
    pins_have_changed.notify();
}

void Platform::set_interrupt(Node &node, bool level, uint64_t cycle)
{
    node.interrupt_level = level;
    write_later(node.interrupt, level, time_of(cycle));
}

// Pulses that crowd together, because a quantum made them late, come one after the other.
void Platform::pulse(Node &node, unsigned output, uint64_t cycle)
{
    if (output >= node.trigger_out.size() || node.trigger_out[output].size() == 0) {
        return;
    }
    const sc_time width = sc_time::from_value(ticks_per_second / hertz);
    const sc_time rise = std::max({time_of(cycle), sc_time_stamp(), node.next_pulse_at[output]});

    write_later(node.trigger_out[output], true, rise);
    write_later(node.trigger_out[output], false, rise + width);
    node.next_pulse_at[output] = rise + width + width;
}

void Platform::write_later(Out<bool> &port, bool level, const sc_time &time)
{
    if (port.size() > 0) {
        const sc_time due = std::max(time, sc_time_stamp());
        scheduled.insert({due, {&port, level}});
        output_is_due.notify(due - sc_time_stamp());
    }
}

// A signal takes one writer, so this process writes for every thread.
void Platform::write_outputs()
{
    auto next = scheduled.begin();

    for (; next != scheduled.end() && next->first <= sc_time_stamp();
         next = scheduled.erase(next)) {
        (*next->second.first)->write(next->second.second);
    }
    if (next != scheduled.end()) {
        output_is_due.notify(next->first - sc_time_stamp());
    }
}

} // namespace cssim
