// The models are lazy: whoever enters them first brings them up to its own local time. A thread of
// the module's own does that once a quantum, while anything is going on in them.
#include "cssim/systemc.h"
#include "report.h"

using sc_core::sc_time;
using sc_core::sc_time_stamp;
using sc_core::SC_ZERO_TIME;

namespace cssim
{
namespace
{

__extension__ using Wide = unsigned __int128;

// How long a flow runs before other threads get a turn, if the quantum is shorter.
constexpr uint64_t SHORTEST_SLICE = 1024;

sc_time since(const sc_time &earlier, const sc_time &later)
{
    return later > earlier ? later - earlier : SC_ZERO_TIME;
}

} // namespace

sc_time Platform::time_of(uint64_t cycle) const
{
    if (follows_edges) {
        return sc_time_stamp();
    }
    const Wide ticks = (Wide{cycle - base_cycle} * ticks_per_second + hertz - 1) / hertz;
    return base_time + sc_time::from_value(static_cast<uint64_t>(ticks));
}

sc_time Platform::present() const
{
    return time_of(cssim_platform_now(platform.get()));
}

void Platform::start_time_at(const sc_time &time)
{
    base_time = time;
    base_cycle = cssim_platform_now(platform.get());
}

void Platform::advance_to(const sc_time &time)
{
    if (is_in_reset || follows_edges) {
        return;
    }
    const uint64_t now = cssim_platform_now(platform.get());
    const auto cycle = static_cast<uint64_t>(base_cycle + Wide{since(base_time, time).value()} *
                                                              hertz / ticks_per_second);
    if (cycle > now) {
        cssim_platform_advance(platform.get(), cycle - now);
    }
}

void Platform::catch_up(const sc_time &time)
{
    while (!pending.empty()) {
        const Input input = std::move(pending.front());
        pending.pop_front();
        advance_to(input.time);
        if (input.is_reset || !is_in_reset) {
            input.apply();
        }
    }
    advance_to(time);
}

bool Platform::is_held_by_this_thread() const
{
    return holder.valid() && holder == sc_core::sc_get_current_process_handle();
}

Platform::Turn::Turn(Platform &owner, sc_time &delay, bool waits_for_reset)
    : owner(owner), delay(delay)
{
    const sc_time local = sc_time_stamp() + delay;

    if (owner.is_held_by_this_thread()) {
        fail(owner.name(), "it was entered from inside one of its own callbacks or accesses");
    }
    if (owner.follows_edges && delay > SC_ZERO_TIME) {
        sc_core::wait(delay);
    }
    for (;;) {
        owner.waiting++;
        while (owner.holder.valid()) {
            sc_core::wait(owner.released);
        }
        owner.waiting--;
        owner.holder = sc_core::sc_get_current_process_handle();
        owner.catch_up(std::max(local, sc_time_stamp()));
        if (!owner.is_in_reset || !waits_for_reset) {
            break;
        }
        owner.holder = {};
        owner.released.notify();
        sc_core::wait(owner.resetn->value_changed_event());
        sc_core::wait(SC_ZERO_TIME);
    }
    start = owner.present();
    // From here on it is counted from the start of the simulation.
    delay = std::max(local, sc_time_stamp());
}

// A caller that finds the models ahead of it pays only for what it does itself.
Platform::Turn::~Turn()
{
    const sc_time spent = owner.platform ? since(start, owner.present()) : SC_ZERO_TIME;

    delay = since(sc_time_stamp(), delay + spent);
    owner.holder = {};
    owner.released.notify();
    owner.disturbed.notify();
}

void Platform::keep_time()
{
    for (;;) {
        {
            sc_time delay;
            const Turn turn(*this, delay, false);
            if (follows_edges && !is_in_reset) {
                cssim_platform_advance(platform.get(), 1);
            }
        }
        while (waiting > 0 || holder.valid()) {
            wait(released);
        }
        if (!pending.empty() || (follows_edges && !is_in_reset)) {
            continue;
        }
        pins_have_changed.notify();
        const uint64_t next = cssim_platform_next_activity(platform.get());
        if (is_in_reset || next == CSSIM_NEVER) {
            wait(disturbed);
        } else {
            wait(std::max(since(sc_time_stamp(), time_of(next + 1)),
                          tlm::tlm_global_quantum::instance().compute_local_quantum()),
                 disturbed);
        }
    }
}

void Platform::execute(size_t index, const cssim_flow &flow, sc_time &delay)
{
    const sc_time quantum = tlm::tlm_global_quantum::instance().get();
    const uint64_t slice = std::max(
        SHORTEST_SLICE, static_cast<uint64_t>(Wide{quantum.value()} * hertz / ticks_per_second));
    bool is_fed = false;
    const auto run = [&](cssim_platform *models) {
        if (!is_fed && !cssim_platform_busy(models, index)) {
            is_fed = cssim_platform_feed(models, index, &flow);
            if (!is_fed) {
                fail(node(index).name(), "it is no trace unit");
            }
        }
        if (cssim_platform_busy(models, index)) {
            cssim_platform_run(models, slice);
        }
        return is_fed && !cssim_platform_busy(models, index);
    };

    while (!call(delay, run)) {
        wait(delay);
        delay = SC_ZERO_TIME;
    }
}

} // namespace cssim
