// RTL as a component of a platform. It is clocked in every cycle, and its APB shares that clock.
#include "comparison.h"
#include "design.h"

#include <cstdio>

namespace cssim::rtl
{
namespace
{

class StandIn
{
public:
    StandIn(std::unique_ptr<Design> rtl, const cssim_platform_config &config, size_t node)
        : design(std::move(rtl)), comparison(config, node)
    {
        design->reset();
    }

    void reset()
    {
        design->reset();
        sideband = {};
        has_answer = false;
        if (failure.empty()) {
            comparison.reset();
        }
    }

    // After a failure it swallows trace and the model answers, so that the run can end.
    uint64_t drive(cssim_ports &ports, uint64_t now)
    {
        if (failure.empty()) {
            design->settle(ports, sideband);
            return now;
        }
        for (unsigned port = 0; port < CSSIM_MAX_PORTS; port++) {
            ports.inputs[port] = ports.outputs[port] = {};
            ports.inputs[port].ready = ports.outputs[port].afready = true;
        }
        return CSSIM_NEVER;
    }

    void tick(const cssim_ports &ports, uint64_t now)
    {
        cycle = now;
        guard([&] {
            design->clock();
            if (design->has_failed_assertion()) {
                throw Mismatch("the assertion above failed");
            }
            comparison.see_cycle(ports);
            follow_access();
        });
        sideband.trigin = sideband.flushin = false;
    }

    cssim_response access(unsigned offset, bool is_write, uint32_t &value)
    {
        if (!design->shape.has_apb || !failure.empty()) {
            if (is_write) {
                guard([&] { comparison.see_write(offset, value); });
            }
            if (is_write && !failure.empty()) {
                comparison.model.write(offset, value);
            }
            value = is_write ? value : comparison.model.read(offset);
            return CSSIM_RESPONSE_OK;
        }
        if (has_answer) {
            has_answer = false;
            value = answer;
            return CSSIM_RESPONSE_OK;
        }
        if (!sideband.psel) {
            sideband.psel = true;
            sideband.pwrite = is_write;
            sideband.paddr = offset;
            sideband.pwdata = value;
            wait_states = 0;
        }
        return CSSIM_RESPONSE_WAIT;
    }

    void signal(cssim_signal signal)
    {
        sideband.trigin |= signal == CSSIM_SIGNAL_TRIGGER;
        sideband.flushin |= signal == CSSIM_SIGNAL_FLUSH;
        comparison.model.signal(signal);
    }

    uint64_t counter(const char *name) const
    {
        return comparison.counter(name);
    }

    bool check(bool is_last, cssim_error &error)
    {
        if (is_last) {
            guard([this] { comparison.see_end(); });
        }
        if (!failure.empty()) {
            (void)std::snprintf(error.message, sizeof(error.message), "%s", failure.c_str());
        }
        return failure.empty();
    }

private:
    template <typename Step> void guard(Step step)
    {
        try {
            if (failure.empty()) {
                step();
            }
        } catch (const Mismatch &mismatch) {
            failure = "in cycle " + std::to_string(cycle) + ", " + mismatch.what();
            comparison.model.acknowledge_every_flush();
        }
    }

    void follow_access()
    {
        if (!sideband.penable) {
            sideband.penable = sideband.psel;
            return;
        }
        const bool is_late = !sideband.pready && ++wait_states == CSSIM_LONGEST_WAIT / 2;
        if (is_late || (sideband.pready && sideband.pslverr)) {
            throw Mismatch("an access to offset " + std::to_string(sideband.paddr) +
                           (is_late ? " had no PREADY" : " had PSLVERR"));
        }
        if (!sideband.pready) {
            return;
        }
        sideband.psel = sideband.penable = false;
        has_answer = true;
        answer = sideband.pwrite ? sideband.pwdata : sideband.prdata;
        if (sideband.pwrite) {
            comparison.see_write(sideband.paddr, answer);
        } else {
            comparison.see_read(sideband.paddr, answer);
        }
    }

    std::unique_ptr<Design> design;
    Comparison comparison;
    Sideband sideband;
    bool has_answer = false;
    uint32_t answer = 0;
    unsigned wait_states = 0;
    uint64_t cycle = 0;
    std::string failure;
};

StandIn &self(void *context)
{
    return *static_cast<StandIn *>(context);
}

void require_fit(const Shape &shape, const cssim_platform_config &config, size_t node)
{
    const cssim_node_config &original = config.nodes[node];
    const cssim_kind_info &info = *cssim_kind_describe(original.kind);
    const std::string name = original.name;

    const bool is_link = info.inputs > 0 && info.outputs > 0 && !info.belongs_to_cpu;
    if (!is_link && original.kind != CSSIM_KIND_ETB) {
        throw Mismatch("RTL can take the place of a link, an ETF or a TMC's ETB, and " + name +
                       " is none of these");
    }
    bool fits = shape.inputs <= info.inputs && shape.outputs <= info.outputs;
    for (size_t i = 0; i < config.link_count; i++) {
        const cssim_link_config &link = config.links[i];
        fits &= (link.to != node || link.to_port < shape.inputs) &&
                (link.from != node || link.from_port < shape.outputs);
    }
    if (!fits) {
        throw Mismatch("the RTL has " + std::to_string(shape.inputs) + " inputs and " +
                       std::to_string(shape.outputs) + " outputs, which do not fit " + name +
                       " and its links");
    }
    if (!shape.has_apb && shape.outputs == 0) {
        throw Mismatch(name + " is read through its registers, so the RTL needs APB");
    }
}

} // namespace

bool make_stand_in(std::unique_ptr<Design> design, const cssim_platform_config &config, size_t node,
                   cssim_module &module, cssim_error &error)
{
    cssim_component &component = module.component;

    module = {};
    try {
        require_fit(design->shape, config, node);
        component.context = new StandIn(std::move(design), config, node);
    } catch (const std::exception &refusal) {
        (void)std::snprintf(error.message, sizeof(error.message), "%s", refusal.what());
        return false;
    }
    component.node = node;
    component.is_combinational = true;
    component.drive = [](void *context, cssim_ports *ports, uint64_t now) {
        return self(context).drive(*ports, now);
    };
    component.tick = [](void *context, const cssim_ports *ports, uint64_t now) {
        self(context).tick(*ports, now);
    };
    component.access = [](void *context, unsigned offset, bool is_write, uint32_t *value) {
        return self(context).access(offset, is_write, *value);
    };
    component.signal = [](void *context, cssim_signal signal) { self(context).signal(signal); };
    component.counter = [](void *context, const char *name) { return self(context).counter(name); };
    component.reset = [](void *context) { self(context).reset(); };
    module.check = [](void *context, bool is_last, cssim_error *reason) {
        return self(context).check(is_last, *reason);
    };
    module.destroy = [](void *context) { delete &self(context); };
    return true;
}

} // namespace cssim::rtl
