// The SystemC module against the plain library: the same driver, flow and memory latency.
#include "../systemc/bench.h"
#include "timing.h"

#include <cstdio>

namespace
{

// A CPU model hands over this many blocks at a time, and then polls the ETR.
constexpr size_t PIECE = 4096, PIECES = 4000;
const cssim_fw_etr_buffer BUFFER{0, 1 << 20, nullptr, 15};

struct Case {
    const char *name;
    bool grants_dmi;
    bool asks_memory;
};

struct System : Fabric {
    explicit System(uint64_t latency) : etr(add(CSSIM_KIND_ETR, {{"latency", latency}}))
    {
        link(unit, funnel);
        link(funnel, etf);
        link(etf, etr);
    }

    template <typename Execute>
    void trace(const Driver &driver, const Walk &walk, Execute execute) const
    {
        driver.start_tmc(etr, CSSIM_FW_TMC_CIRCULAR, &BUFFER);
        driver.start_tmc(etf, CSSIM_FW_TMC_HARDWARE_FIFO);
        driver.start_unit(unit);
        for (size_t piece = 0; piece < PIECES; piece++) {
            cssim_flow flow = walk.flow();
            flow.words += piece * PIECE;
            flow.word_count = PIECE;
            execute(flow);
            cssim_fw_etr_write_offset(driver.device(etr), &BUFFER);
        }
        driver.stop_tmc(etr);
    }

    const size_t unit = add(CSSIM_KIND_ETM4);
    const size_t funnel = add(CSSIM_KIND_STATIC_FUNNEL);
    const size_t etf = add(CSSIM_KIND_ETF);
    const size_t etr;
};

} // namespace

int sc_main(int argc, char **argv)
{
    const int rounds = argc > 1 ? std::stoi(argv[1]) : 1;
    const Walk walk(PIECE * PIECES, 14);
    const System plain(80);
    const System wrapped(0);
    PlainMemory expected;
    cssim::Platform platform("platform", wrapped.config());
    TlmMemory memory("memory");
    Initiator cpu("cpu");
    const Driver driver{wrapped, cpu.io()};
    const sc_time quantum(100, SC_US);

    // The latency is either the ETR's own, or known only after each write, as without DMI.
    const auto run_plain = [&](bool asks_memory) {
        const System &system = asks_memory ? wrapped : plain;
        cssim_platform_config config = system.config();
        config.memory = expected.callbacks();
        if (asks_memory) {
            config.memory.delay = [](void * /*memory*/) { return uint64_t{100'000}; };
        }
        const PlainPlatform library(system, config);
        system.trace(library.driver, walk,
                     [&](const auto &flow) { library.execute(plain.unit, flow); });
    };
    const auto run_wrapped = [&] {
        cpu.sync();
        platform.reconfigure(wrapped.config());
        memory.socket->invalidate_direct_mem_ptr(0, UINT64_MAX);
        wrapped.trace(driver, walk, [&](const auto &flow) {
            platform.execute(wrapped.unit, flow, cpu.delay);
            if (cpu.delay >= quantum) {
                cpu.sync();
            }
        });
        sc_assert(memory.bytes == expected.bytes);
    };

    cpu.socket(platform.registers);
    platform.node(wrapped.etr).memory(memory.socket);
    memory.latency = sc_time(100, SC_NS);
    tlm::tlm_global_quantum::instance().set(quantum);
    cpu.script = [&] {
        std::printf("%-42s %10s %10s %7s\n", "memory", "library", "SystemC", "ratio");
        for (const Case &each : {Case{"DMI", true, false}, Case{"b_transport", false, false},
                                 Case{"b_transport, against a `delay` callback", false, true}}) {
            std::vector<double> plain_times;
            std::vector<double> wrapped_times;
            memory.grants_dmi = each.grants_dmi;
            for (int round = 0; round < rounds; round++) {
                plain_times.push_back(time_of([&] { run_plain(each.asks_memory); }));
                wrapped_times.push_back(time_of(run_wrapped));
            }
            std::printf("%-42s %8.3f s %8.3f s %7.2f\n", each.name, median(plain_times),
                        median(wrapped_times), median(wrapped_times) / median(plain_times));
        }
    };
    sc_start();
    return 0;
}
