// The initiator sockets, and temporal decoupling.
#include "simulation.h"

namespace
{

const cssim_fw_etr_buffer BUFFER{0, 256 << 10, nullptr, 15};
// As 1600 cycles of the ETR's memory clock.
constexpr double LATENCY_NS = 2000;

struct EtrFabric : Fabric {
    explicit EtrFabric(uint64_t latency)
        : unit(add(CSSIM_KIND_ETM4)), etr(add(CSSIM_KIND_ETR, {{"latency", latency}}))
    {
        link(unit, etr);
    }

    const size_t unit;
    const size_t etr;
};

struct EtrSystem {
    EtrSystem()
    {
        cpu.socket(platform.registers);
        platform.node(fabric.etr).memory(memory.socket);
        memory.latency = sc_time(LATENCY_NS, SC_NS);
    }

    void start(const cssim_fw_etr_buffer &buffer = BUFFER)
    {
        driver.start_tmc(fabric.etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
        driver.start_unit(fabric.unit);
    }

    uint64_t counter(size_t node, const char *name)
    {
        return platform.call(cpu.delay, [&](cssim_platform *models) {
            return cssim_platform_counter(models, node, name);
        });
    }

    void expect_what_the_library_gives()
    {
        const EtrFabric slow(1600);
        PlainMemory expected;
        cssim_platform_config config = slow.config();

        config.memory = expected.callbacks();
        const PlainPlatform plain(slow, config);
        plain.driver.start_tmc(slow.etr, CSSIM_FW_TMC_CIRCULAR, &BUFFER);
        plain.driver.start_unit(slow.unit);
        plain.execute(slow.unit, walk.flow());
        plain.driver.stop_tmc(slow.etr);

        start();
        platform.execute(fabric.unit, walk.flow(), cpu.delay);
        driver.stop_tmc(fabric.etr);
        EXPECT_TRUE(memory.bytes == expected.bytes);
        EXPECT_EQ(sc_time_stamp() + cpu.delay,
                  sc_time(2.0 * cssim_platform_now(plain.models), SC_NS));
        EXPECT_EQ(counter(fabric.unit, "stall_cycles"), plain.counter(slow.unit, "stall_cycles"));
        EXPECT_GT(plain.counter(slow.unit, "stall_cycles"), 10000U);
    }

    const EtrFabric fabric{0};
    const Walk walk{20000, 100};
    cssim::Platform platform{"platform", fabric.config()};
    TlmMemory memory{"memory"};
    Initiator cpu{"cpu"};
    const Driver driver{fabric, cpu.io()};
};

SIMULATION(Memory, AnAnnotatedDelayIsBackPressure)
{
    EtrSystem system;

    simulate(system.cpu, [&] {
        system.expect_what_the_library_gives();
        EXPECT_EQ(system.memory.transactions, system.counter(system.fabric.etr, "bursts"));
    });
}

SIMULATION(Memory, DmiGivesTheSameWithOneTransaction)
{
    EtrSystem system;

    system.memory.grants_dmi = true;
    tlm::tlm_global_quantum::instance().set(sc_time(50, SC_US));
    simulate(system.cpu, [&] { system.expect_what_the_library_gives(); });
    EXPECT_EQ(system.memory.transactions, 1U);
}

SIMULATION(Memory, DmiCanBeTakenBack)
{
    EtrSystem system;

    system.memory.grants_dmi = true;
    simulate(system.cpu, [&] {
        system.start();
        system.platform.execute(system.fabric.unit, system.walk.flow(), system.cpu.delay);
        const uint64_t before = system.counter(system.fabric.etr, "bursts");
        system.memory.grants_dmi = false;
        system.memory.socket->invalidate_direct_mem_ptr(0x100, 0x100);
        system.platform.execute(system.fabric.unit, system.walk.flow(), system.cpu.delay);
        EXPECT_EQ(system.memory.transactions,
                  1 + system.counter(system.fabric.etr, "bursts") - before);
    });
}

SIMULATION(Memory, ATargetMayWait)
{
    EtrSystem system;
    const Walk walk(20000, 0);
    PlainMemory expected;
    cssim_platform_config config = system.fabric.config();

    config.memory = expected.callbacks();
    const PlainPlatform plain(system.fabric, config);
    plain.driver.start_tmc(system.fabric.etr, CSSIM_FW_TMC_CIRCULAR, &BUFFER);
    plain.driver.start_unit(system.fabric.unit);
    plain.execute(system.fabric.unit, walk.flow());
    plain.driver.stop_tmc(system.fabric.etr);

    system.memory.waits = true;
    system.memory.latency = sc_time(50, SC_NS);
    simulate(system.cpu, [&] {
        system.start();
        system.platform.execute(system.fabric.unit, walk.flow(), system.cpu.delay);
        system.driver.stop_tmc(system.fabric.etr);
        EXPECT_GE(sc_time_stamp(), system.memory.last_start + system.memory.latency);
    });
    EXPECT_GT(system.memory.transactions, 10U);
    EXPECT_TRUE(system.memory.bytes == expected.bytes);
}

SIMULATION(Memory, AnErrorResponseIsAMemoryError)
{
    EtrSystem system;

    simulate(system.cpu, [&] {
        system.start({1 << 20, 4096, nullptr, 15});
        system.platform.execute(system.fabric.unit, system.walk.flow(), system.cpu.delay);
        EXPECT_TRUE(cssim_fw_tmc_has_memory_error(system.driver.device(system.fabric.etr)));
    });
}

SIMULATION(Memory, ASinkThatWritesToTheRegistersGetsABusError)
{
    const EtrFabric fabric(0);
    const Walk walk(2000, 100);
    cssim::Platform platform("platform", fabric.config());
    cssim::Component other("other", CSSIM_KIND_ETB);
    Initiator cpu("cpu");

    cpu.socket(other.registers);
    platform.node(fabric.etr).memory(platform.registers);
    simulate(cpu, [&] {
        EXPECT_TRUE(platform.call(cpu.delay, [&](cssim_platform *models) {
            const Driver driver{fabric, direct_io(models)};
            const cssim_fw_etr_buffer buffer{Fabric::base(fabric.unit), 4096, nullptr, 15};
            const cssim_flow flow = walk.flow();
            driver.start_tmc(fabric.etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
            driver.start_unit(fabric.unit);
            cssim_platform_feed(models, fabric.unit, &flow);
            cssim_platform_advance(models, 10000);
            return cssim_fw_tmc_has_memory_error(driver.device(fabric.etr));
        }));
    });
}

SIMULATION(Memory, AFlowThatWasFedRunsWhileItsThreadWaits)
{
    EtrSystem system;
    const cssim_flow flow = system.walk.flow();

    tlm::tlm_global_quantum::instance().set(sc_time(1, SC_US));
    simulate(system.cpu, [&] {
        system.start();
        system.platform.call(system.cpu.delay, [&](cssim_platform *models) {
            cssim_platform_feed(models, system.fabric.unit, &flow);
        });
        wait(50, SC_US);
        EXPECT_GT(system.memory.transactions, 100U);
        EXPECT_GT(system.memory.last_start, sc_time(46, SC_US));
    });
}

SIMULATION(Memory, ACatuHasTheSocketForItsEtr)
{
    EtrFabric fabric(0);
    const size_t catu = fabric.add(CSSIM_KIND_CATU);
    fabric.nodes[catu].etr = fabric.etr;
    cssim::Platform platform("platform", fabric.config());
    TlmMemory memory("memory");
    Initiator cpu("cpu");
    const Driver driver{fabric, cpu.io()};
    const Walk walk(1500, 100);
    const uint64_t pages[] = {0x9000, 0x3000};
    const cssim_fw_etr_buffer paged{0x20000, 8192, pages, 15};
    const cssim_fw_etr_buffer flat{CSSIM_FW_CATU_INPUT, 8192, nullptr, 15};

    cpu.socket(platform.registers);
    platform.node(catu).memory(memory.socket);
    cssim_fw_catu_table_fill(&paged, reinterpret_cast<uint64_t *>(&memory.bytes[paged.address]));
    simulate(cpu, [&] {
        require(cssim_fw_catu_enable(driver.claim(catu), &paged));
        driver.start_tmc(fabric.etr, CSSIM_FW_TMC_CIRCULAR, &flat);
        driver.start_unit(fabric.unit);
        platform.execute(fabric.unit, walk.flow(), cpu.delay);
        driver.stop_tmc(fabric.etr);

        // The first frame starts with the ID, and a debugger reads it through the CATU.
        Transaction look{tlm::TLM_READ_COMMAND, Fabric::base(fabric.etr) + RRD, {0}};
        const uint64_t transactions = memory.transactions;
        EXPECT_EQ(cpu.debug(look), 1U);
        EXPECT_EQ(look.data[0], 0x21);
        EXPECT_EQ(memory.transactions, transactions);
    });
    EXPECT_EQ(memory.bytes[0x9000], 0x21);
    EXPECT_NE(std::vector(&memory.bytes[0x3000], &memory.bytes[0x3010]), std::vector<uint8_t>(16));
}

SIMULATION(State, RestoresAtALaterTime)
{
    EtrSystem system;

    simulate(system.cpu, [&] {
        std::vector<std::vector<uint8_t>> results;
        std::vector<sc_time> durations;
        system.start();
        const std::vector<uint8_t> state = system.platform.save(system.cpu.delay);
        for (int round = 0; round < 2; round++) {
            const sc_time start = sc_time_stamp() + system.cpu.delay;
            std::fill(system.memory.bytes.begin(), system.memory.bytes.end(), 0);
            system.platform.execute(system.fabric.unit, system.walk.flow(), system.cpu.delay);
            system.driver.stop_tmc(system.fabric.etr);
            results.push_back(system.memory.bytes);
            durations.push_back(sc_time_stamp() + system.cpu.delay - start);
            system.platform.restore(state, nullptr, system.cpu.delay);
        }
        EXPECT_TRUE(results[0] == results[1]);
        EXPECT_EQ(durations[0], durations[1]);
        EXPECT_EQ(results[0][0], 0x21);
    });
}

} // namespace
