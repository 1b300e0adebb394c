// The C engine against Verilated RTL, on the same fabric and the same beats. The C side also runs
// the trace units, whose beats the RTL is given from a list.
#include "../embedding/fabric.h"
#include "timing.h"

#include "Vfabric.h"

#include <cstdio>

namespace
{

constexpr uint64_t CYCLES = 2'000'000;
constexpr unsigned RWP = 0x018;

struct Traffic {
    const char *name;
    unsigned sources;
    unsigned indirect;
    uint64_t ipc;
};

struct Offer {
    uint64_t from;
    cssim_atb beat;
};

struct System : Fabric {
    explicit System(const Traffic &traffic)
    {
        for (const cssim_kind kind :
             {CSSIM_KIND_FUNNEL, CSSIM_KIND_ETF, CSSIM_KIND_REPLICATOR, CSSIM_KIND_ETF}) {
            const size_t node = add(kind);
            nodes[node].base = base(node - FUNNEL);
        }
        for (unsigned port = 0; port < traffic.sources; port++) {
            units.push_back(add(CSSIM_KIND_ETM4));
            set(last_cpu, "ipc", traffic.ipc);
            link(units.back(), FUNNEL, port);
            // More than a CPU gets through, unless it is stalled.
            walks.emplace_back(CYCLES * 3, traffic.indirect, port + 1);
        }
        link(FUNNEL, LINK);
        link(LINK, REPLICATOR);
        link(REPLICATOR, SINK);
    }

    static void open_path(const Driver &driver)
    {
        driver.start_tmc(SINK);
        cssim_fw_replicator_set(driver.claim(REPLICATOR), 1);
        driver.start_tmc(LINK, CSSIM_FW_TMC_HARDWARE_FIFO);
        cssim_fw_funnel_set(driver.claim(FUNNEL), 0xF, 7, 0);
    }

    static std::vector<uint32_t> read_sink(const Driver &driver)
    {
        const cssim_fw_io &io = driver.io;
        const uint64_t sink = driver.device(SINK).base;

        driver.stop_tmc(SINK);
        std::vector<uint32_t> words = driver.read_tmc(SINK);
        words.push_back(io.read(io.context, sink + RWP));
        return words;
    }

    static constexpr size_t FUNNEL = 1, LINK = 2, REPLICATOR = 3, SINK = 4;
    std::vector<size_t> units;
    std::vector<Walk> walks;
};

struct Model : PlainPlatform {
    explicit Model(const System &system) : PlainPlatform(system, system.config()), system(system)
    {
        System::open_path(driver);
    }

    void run() const
    {
        const uint64_t end = cssim_platform_now(models) + CYCLES;

        for (const size_t unit : system.units) {
            driver.start_unit(unit, static_cast<uint8_t>(0x10 + unit));
        }
        for (size_t i = 0; i < system.units.size(); i++) {
            const cssim_flow flow = system.walks[i].flow();
            cssim_platform_feed(models, system.units[i], &flow);
        }
        cssim_platform_advance(models, end - cssim_platform_now(models));
    }

    const System &system;
};

// What each trace unit offers, from the cycle in which it first does.
struct Recording {
    explicit Recording(const System &system) : model(system), offers(system.units.size())
    {
        start = cssim_platform_now(model.models);
        cssim_platform_watch(model.models, {this, note, start, start + CYCLES});
        model.run();
        for (std::vector<Offer> &list : offers) {
            list.push_back({CSSIM_NEVER});
        }
    }

    static void note(void *context, uint64_t cycle)
    {
        Recording &self = *static_cast<Recording *>(context);

        for (size_t port = 0; port < self.offers.size(); port++) {
            const cssim_atb wire = cssim_platform_link(self.model.models, port);
            if (wire.valid && !self.was_stalled[port]) {
                self.offers[port].push_back({cycle - self.start, wire});
            }
            self.was_stalled[port] = wire.valid && !wire.ready;
            self.transfers += wire.valid && wire.ready;
        }
    }

    Model model;
    std::vector<std::vector<Offer>> offers;
    bool was_stalled[CSSIM_MAX_PORTS] = {};
    uint64_t start = 0;
    uint64_t transfers = 0;
};

struct Rtl {
    explicit Rtl(const System &system) : driver{system, {this, read, write, 1000}}
    {
        pins.select = pins.penable = pins.atvalid = pins.atid = pins.resetn = 0;
        cycle();
        pins.resetn = 1;
        System::open_path(driver);
    }

    void cycle()
    {
        pins.clk = 0;
        pins.eval();
        pins.clk = 1;
        pins.eval();
    }

    uint32_t access(uint64_t address, bool is_write, uint32_t value)
    {
        pins.select = 1;
        pins.address = address;
        pins.pwrite = is_write;
        pins.pwdata = value;
        cycle();
        value = pins.read_data;
        pins.penable = 1;
        cycle();
        pins.select = pins.penable = 0;
        return value;
    }

    static uint32_t read(void *self, uint64_t address)
    {
        return static_cast<Rtl *>(self)->access(address, false, 0);
    }

    static void write(void *self, uint64_t address, uint32_t value)
    {
        static_cast<Rtl *>(self)->access(address, true, value);
    }

    // Returns the number of transfers.
    uint64_t run(const Recording &recording)
    {
        std::vector<const Offer *> next;
        uint64_t transfers = 0;

        for (const std::vector<Offer> &list : recording.offers) {
            pins.atid |= uint32_t{list[0].beat.id} << 7 * next.size();
            next.push_back(list.data());
        }
        for (uint64_t now = 0; now < CYCLES; now++) {
            pins.atvalid = pins.atbytes = 0;
            for (size_t port = 0; port < next.size(); port++) {
                if (next[port]->from <= now) {
                    pins.atvalid |= 1 << port;
                    pins.atbytes |= (next[port]->beat.bytes - 1) << 2 * port;
                    pins.atdata[port] = next[port]->beat.data;
                    transfers += pins.atready >> port & 1;
                    next[port] += pins.atready >> port & 1;
                }
            }
            cycle();
        }
        pins.atvalid = 0;
        return transfers;
    }

    Vfabric pins;
    const Driver driver;
};

// The model's buffer, once the beats that the funnel had taken have arrived and no others.
std::vector<uint32_t> stop_at_funnel(const Model &model)
{
    cssim_platform_poke(model.models, 0, 0x700);
    cssim_platform_advance(model.models, 1000);
    return System::read_sink(model.driver);
}

void measure(const Traffic &traffic, int rounds)
{
    const System system(traffic);
    const Recording recording(system);
    std::vector<double> model_times;
    std::vector<double> rtl_times;

    for (int round = 0; round < rounds; round++) {
        const Model model(system);
        Rtl rtl(system);
        uint64_t transfers = 0;
        model_times.push_back(time_of([&] { model.run(); }));
        rtl_times.push_back(time_of([&] { transfers = rtl.run(recording); }));
        for (int rest = 0; rest < 1000; rest++) {
            rtl.cycle();
        }
        if (transfers != recording.transfers) {
            throw std::logic_error("the model and the RTL took different numbers of beats");
        }
        if (stop_at_funnel(model) != System::read_sink(rtl.driver)) {
            throw std::logic_error("the model and the RTL stored different bytes");
        }
    }
    const size_t unit = system.units[0];
    std::printf("%-22s %10.2f %7.0f%% %9.1f M %9.2f M %7.1f\n", traffic.name,
                8.0 * recording.model.counter(unit, "bytes_written") /
                    recording.model.counter(unit, "instructions"),
                100.0 * recording.transfers / CYCLES, CYCLES / median(model_times) / 1e6,
                CYCLES / median(rtl_times) / 1e6, median(rtl_times) / median(model_times));
}

} // namespace

int main(int argc, char **argv)
try {
    Verilated::threadContextp()->threads(1);
    std::printf("%-22s %10s %8s %11s %11s %7s\n", "traffic", "bits/instr", "bus", "C cycles/s",
                "RTL", "ratio");
    for (const Traffic &traffic :
         {Traffic{"one CPU", 1, 14, 1000}, Traffic{"one CPU, saturating", 1, 100, 4000},
          Traffic{"four CPUs, saturating", 4, 100, 1000}}) {
        measure(traffic, argc > 1 ? std::stoi(argv[1]) : 1);
    }
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
