// Interrupts, triggers, clock, reset, and ATB at pin level.
#include "simulation.h"

namespace
{

constexpr unsigned TRBLIMITR = CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, 0), TRBSR = TRBLIMITR + 3;
constexpr uint32_t STS_TRIGGERED = 2, STS_READY = 4;

// A TRBE of one page that stops when it is full.
void start_trbe(const Fabric &fabric, cssim_platform *models, size_t unit, size_t trbe,
                const cssim_flow &flow)
{
    const Driver driver{fabric, direct_io(models)};

    require(cssim_fw_trbe_enable(driver.device(trbe), 4096, 4096));
    cssim_platform_system_write(models, fabric.last_cpu, TRBLIMITR, 8192 | 1);
    driver.start_unit(unit);
    cssim_platform_feed(models, unit, &flow);
}

// Returns how long after its cycle the interrupt rose.
sc_time lateness_of_interrupt(const sc_time &quantum, bool runs_ahead)
{
    Fabric fabric;
    const Walk walk(5000, 100);
    const size_t unit = fabric.add(CSSIM_KIND_ETE);
    const size_t trbe = fabric.add(CSSIM_KIND_TRBE);
    uint64_t cycle = 0;
    sc_time lateness;

    fabric.link(unit, trbe);
    cssim_platform_config config = fabric.config();
    config.observer.context = &cycle;
    config.observer.interrupt = [](void *place, size_t /*node*/, bool /*level*/, uint64_t when) {
        *static_cast<uint64_t *>(place) = when;
    };
    cssim::Platform platform("platform", config);
    TlmMemory memory("memory");
    Initiator cpu("cpu");
    sc_signal<bool> line("line");

    cpu.socket(platform.registers);
    platform.node(trbe).memory(memory.socket);
    platform.node(trbe).interrupt(line);
    tlm::tlm_global_quantum::instance().set(quantum);
    simulate(cpu, [&] {
        platform.call(cpu.delay, [&](cssim_platform *models) {
            start_trbe(fabric, models, unit, trbe, walk.flow());
            cssim_platform_advance(models, runs_ahead ? 100000 : 0);
        });
        wait(line.posedge_event());
        lateness = sc_time_stamp() - sc_time(2.0 * cycle, SC_NS);
        EXPECT_GT(cycle, 1024U);
        EXPECT_EQ(memory.bytes[4096 + 11], 0x80) << "the end of an A-sync";

        cpu.delay = SC_ZERO_TIME;
        platform.call(cpu.delay, [&](cssim_platform *models) {
            cssim_platform_system_write(models, fabric.last_cpu, TRBSR, 0);
        });
        wait(line.negedge_event());
    });
    return lateness;
}

SIMULATION(Interrupt, ComesAtTheEndOfItsCycleWithNoQuantum)
{
    EXPECT_EQ(lateness_of_interrupt(SC_ZERO_TIME, false), sc_time(2, SC_NS));
}

SIMULATION(Interrupt, IsAtMostAQuantumLate)
{
    EXPECT_LE(lateness_of_interrupt(sc_time(1, SC_US), false), sc_time(1, SC_US));
}

SIMULATION(Interrupt, WaitsForItsTimeIfTheModelsRanAhead)
{
    EXPECT_EQ(lateness_of_interrupt(sc_time(1, SC_MS), true), SC_ZERO_TIME);
}

SIMULATION(Triggers, GoInAndOut)
{
    cssim::Component etb("etb", CSSIM_KIND_ETB);
    Initiator cpu("cpu");
    sc_signal<bool> trigger("trigger");
    sc_signal<bool> flush("flush");
    sc_signal<bool> complete("complete");
    const cssim_fw_io io = cpu.io();

    cpu.socket(etb.registers);
    etb.pins.trigger_in(trigger);
    etb.pins.flush_in(flush);
    etb.pins.trigger_out[CSSIM_SINK_ACQUISITION_COMPLETE](complete);
    simulate(cpu, [&] {
        require(cssim_fw_claim({&io}));
        require(cssim_fw_tmc_enable({&io}, CSSIM_FW_TMC_CIRCULAR, nullptr));
        // Flush on FLUSHIN, and stop on a flush.
        cpu.write(FFCR, 0x1011);
        cpu.sync();
        trigger.write(true);
        wait(10, SC_NS);
        EXPECT_EQ(cpu.read(STS) & (STS_TRIGGERED | STS_READY), STS_TRIGGERED);
        cpu.sync();

        const sc_time asked = sc_time_stamp();
        flush.write(true);
        wait(complete.posedge_event());
        EXPECT_LE(sc_time_stamp() - asked, sc_time(10, SC_NS));
        const sc_time rose = sc_time_stamp();
        wait(complete.negedge_event());
        EXPECT_EQ(sc_time_stamp() - rose, sc_time(2, SC_NS));
        EXPECT_TRUE(cpu.read(STS) & STS_READY);
    });
}

SIMULATION(Reset, ClearsTheModelsAndRefusesAccesses)
{
    cssim::Component etb("etb", CSSIM_KIND_ETB);
    Initiator cpu("cpu");
    sc_signal<bool> resetn("resetn");
    const Transaction read{tlm::TLM_READ_COMMAND, LSR, std::vector<uint8_t>(4)};

    cpu.socket(etb.registers);
    etb.resetn(resetn);
    simulate(cpu, [&] {
        for (int round = 0; round < 2; round++) {
            EXPECT_EQ(cpu.send(Transaction(read)), tlm::TLM_GENERIC_ERROR_RESPONSE);
            wait(1, SC_US);
            resetn.write(true);
            wait(100, SC_NS);
            EXPECT_EQ(etb.call(cpu.delay, cssim_platform_now), 50U);
            EXPECT_EQ(cpu.read(LSR), 3U);
            cpu.write(LAR, UNLOCK);
            EXPECT_EQ(cpu.read(LSR), 1U);
            cpu.sync();
            resetn.write(false);
            wait(SC_ZERO_TIME);
        }
    });
}

SIMULATION(Clock, AnScClockSetsThePeriod)
{
    cssim::Component etb("etb", CSSIM_KIND_ETB);
    Initiator cpu("cpu");
    sc_clock clock("clock", 10, SC_NS);

    cpu.socket(etb.registers);
    etb.clock(clock);
    simulate(cpu, [&] {
        cpu.read(LSR);
        EXPECT_EQ(cpu.delay, sc_time(320, SC_NS));
        EXPECT_EQ(sc_time_stamp(), SC_ZERO_TIME);
    });
}

SIMULATION(Clock, AGatedOneIsFollowedByItsEdges)
{
    cssim::Component etb("etb", CSSIM_KIND_ETB);
    Initiator cpu("cpu");
    sc_signal<bool> clock("clock");

    cpu.socket(etb.registers);
    etb.clock(clock);
    Initiator gate("gate");
    cssim::Component other("other", CSSIM_KIND_ETB);
    gate.socket(other.registers);
    gate.ends_simulation = false;
    gate.script = [&] {
        for (int edge = 0; edge < 80; edge++) {
            wait(edge == 20 ? 1000 : 1, SC_NS);
            clock.write(edge % 2 == 0);
        }
    };
    simulate(cpu, [&] {
        wait(SC_ZERO_TIME);
        EXPECT_EQ(cpu.read(LSR), 3U);
        // The cycle that was under way, and then 32.
        EXPECT_EQ(sc_time_stamp(), sc_time(999 + 1 + 2 * 32, SC_NS));
        EXPECT_EQ(cpu.delay, SC_ZERO_TIME);
    });
}

// Two trace units contend for a funnel, and a slow ETR pushes back through a replicator.
SIMULATION(Pins, ComponentsJoinedByThemActAsOnePlatform)
{
    const Fabric::Settings slow{{"latency", 2000}};
    const cssim_fw_etr_buffer buffer{0, 64 << 10, nullptr, 15};
    const Walk walk(2000, 100);
    const cssim_flow flow = walk.flow();
    Fabric sources;
    const size_t units[] = {sources.add(CSSIM_KIND_ETM4), sources.add(CSSIM_KIND_ETM4)};
    const auto start_units = [&](const Fabric &fabric, cssim_platform *models) {
        for (const size_t unit : units) {
            Driver{fabric, direct_io(models)}.start_unit(unit, 0x10 + unit);
        }
        for (const size_t unit : units) {
            cssim_platform_feed(models, unit, &flow);
        }
        cssim_platform_advance(models, 30000);
        return cssim_platform_counter(models, units[0], "stall_cycles");
    };

    Fabric whole = sources;
    const size_t funnel = whole.add(CSSIM_KIND_STATIC_FUNNEL);
    const size_t replicator = whole.add(CSSIM_KIND_STATIC_REPLICATOR);
    const size_t etr = whole.add(CSSIM_KIND_ETR, slow);
    PlainMemory expected;
    whole.link(units[0], funnel, 0);
    whole.link(units[1], funnel, 5);
    whole.link(funnel, replicator);
    whole.link(replicator, etr, 0, 1);
    cssim_platform_config config = whole.config();
    config.memory = expected.callbacks();
    const PlainPlatform plain(whole, config);
    plain.driver.start_tmc(etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
    plain.driver.io.write(plain.models, Fabric::base(etr) + 0x308, 10);
    const uint64_t phase = cssim_platform_now(plain.models);
    const uint64_t stall_cycles = start_units(whole, plain.models);
    plain.driver.stop_tmc(etr);

    sc_clock clock("clock", 2, SC_NS);
    cssim::Platform cluster("cluster", sources.config());
    cssim::Component merge("merge", CSSIM_KIND_STATIC_FUNNEL);
    cssim::Component split("split", CSSIM_KIND_STATIC_REPLICATOR);
    cssim::Component sink("sink", CSSIM_KIND_ETR, slow);
    sc_vector<cssim::AtbSignals> links("links", 4);
    TlmMemory memory("memory");
    Initiator cpu("cpu");
    const cssim_fw_io io = cpu.io();
    for (cssim::Platform *part : std::vector<cssim::Platform *>{&cluster, &merge, &split, &sink}) {
        part->clock(clock);
    }
    cluster.node(units[0]).outputs[0].bind(links[0]);
    cluster.node(units[1]).outputs[0].bind(links[1]);
    merge.pins.inputs[0].bind(links[0]);
    merge.pins.inputs[5].bind(links[1]);
    merge.pins.outputs[0].bind(links[2]);
    split.pins.inputs[0].bind(links[2]);
    split.pins.outputs[1].bind(links[3]);
    sink.pins.inputs[0].bind(links[3]);
    sink.pins.memory(memory.socket);
    cpu.socket(sink.registers);
    simulate(cpu, [&] {
        require(cssim_fw_claim({&io}));
        require(cssim_fw_tmc_enable({&io}, CSSIM_FW_TMC_CIRCULAR, &buffer));
        cpu.write(0x308, 10);
        // Memory has a clock of its own, so begin in the same phase of it.
        const auto start = [&](cssim_platform *models) {
            cssim_platform_advance(models, 5 - cssim_platform_now(models) % 5 + phase % 5);
            return start_units(sources, models);
        };
        EXPECT_EQ(cluster.call(cpu.delay, start), stall_cycles);
        cssim_fw_tmc_begin_flush({&io}, true);
        while (!cssim_fw_tmc_has_flushed({&io})) {
        }
    });
    EXPECT_GT(stall_cycles, 1000U);
    EXPECT_TRUE(memory.bytes == expected.bytes);
}

} // namespace
