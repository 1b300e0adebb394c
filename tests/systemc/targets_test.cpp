// The register and stimulus sockets.
#include "simulation.h"

namespace
{

using Bytes = std::vector<uint8_t>;
constexpr auto READ = tlm::TLM_READ_COMMAND, WRITE = tlm::TLM_WRITE_COMMAND;
constexpr uint8_t ON = TLM_BYTE_ENABLED, OFF = TLM_BYTE_DISABLED;

struct LoneEtb {
    LoneEtb()
    {
        cpu.socket(etb.registers);
    }

    Initiator cpu{"cpu"};
    cssim::Component etb{"etb", CSSIM_KIND_ETB, {{"register-cycles", 10}}};
};

SIMULATION(Registers, AnAccessAddsItsTimeToTheDelay)
{
    LoneEtb system;
    Initiator &cpu = system.cpu;

    simulate(cpu, [&] {
        cpu.delay = sc_time(1, SC_US);
        EXPECT_EQ(cpu.read(CIDR0), 0x0DU);
        EXPECT_EQ(cpu.delay, sc_time(1020, SC_NS));
        EXPECT_EQ(sc_time_stamp(), SC_ZERO_TIME);
        EXPECT_EQ(system.etb.call(cpu.delay, cssim_platform_now), 510U);

        Transaction pair{READ, CIDR0, Bytes(8)};
        cpu.sync();
        EXPECT_EQ(cpu.send(pair), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(pair.data, (Bytes{0x0D, 0, 0, 0, 0x90, 0, 0, 0}));
        EXPECT_EQ(cpu.delay, sc_time(40, SC_NS));
    });
}

SIMULATION(Registers, AnInitiatorThatLagsPaysOnlyForItsOwnAccess)
{
    LoneEtb system;
    Initiator &cpu = system.cpu;

    simulate(cpu, [&] {
        sc_time ahead(1, SC_MS);
        system.etb.call(ahead, cssim_platform_now);
        cpu.read(CIDR0);
        EXPECT_EQ(cpu.delay, sc_time(20, SC_NS));
    });
}

SIMULATION(Registers, RefuseWhatAnApbCannotDo)
{
    LoneEtb system;
    Initiator &cpu = system.cpu;
    const Bytes ones(8, 0xFF);

    simulate(cpu, [&] {
        cpu.write(LAR, UNLOCK);
        cpu.sync();
        EXPECT_EQ(cpu.send({READ, 0x1000, Bytes(4)}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({READ, 0x002, Bytes(4)}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({WRITE, 0xFFC, ones}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({WRITE, TRG, Bytes(2, 1)}), tlm::TLM_BURST_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({WRITE, TRG, ones, {}, 2}), tlm::TLM_BURST_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({WRITE, TRG, ones, {ON, ON, ON, ON, ON, OFF, ON, ON}}),
                  tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        EXPECT_EQ(cpu.send({tlm::TLM_IGNORE_COMMAND, TRG, ones}), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(cpu.send({WRITE, TRG, ones, {OFF}}), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(cpu.delay, SC_ZERO_TIME);
        EXPECT_EQ(cpu.read(TRG), 0U);
    });
}

SIMULATION(Registers, FollowByteEnablesAndStreaming)
{
    LoneEtb system;
    Initiator &cpu = system.cpu;
    constexpr unsigned RWD = 0x024;

    simulate(cpu, [&] {
        cpu.write(LAR, UNLOCK);
        cpu.write(TRG, 0x44332211);
        Transaction some{READ, TRG, Bytes(4, 9), {OFF, ON}};
        EXPECT_EQ(cpu.send(some), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(some.data, (Bytes{9, 0x22, 9, 0x44}));

        const Bytes words{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
        Transaction back{READ, RRD, Bytes(12), {}, 4};
        EXPECT_EQ(cpu.send({WRITE, RWD, words, {}, 4}), tlm::TLM_OK_RESPONSE);
        Transaction look{READ, RRD + 1, Bytes(2)};
        cpu.sync();
        EXPECT_EQ(cpu.debug(look), 2U);
        EXPECT_EQ(look.data, (Bytes{2, 3}));
        EXPECT_EQ(cpu.send(back), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(back.data, words);
    });
}

SIMULATION(Registers, DebugTransportTakesNoTimeAndStopsAtAHole)
{
    LoneEtb system;
    Initiator &cpu = system.cpu;

    simulate(cpu, [&] {
        Transaction unlock{WRITE, LAR, {0x55, 0xCE, 0xAC, 0xC5}};
        Transaction half{WRITE, TRG, Bytes(2, 1)};
        Transaction past_the_end{READ, 0xFFC, Bytes(8)};
        EXPECT_EQ(cpu.debug(unlock), 4U);
        EXPECT_EQ(cpu.debug(half), 0U);
        EXPECT_EQ(cpu.debug(past_the_end), 4U);
        EXPECT_EQ(past_the_end.data[0], 0xB1);
        EXPECT_EQ(system.etb.call(cpu.delay, cssim_platform_now), 0U);
        EXPECT_EQ(cpu.read(LSR), 1U);
    });
}

SIMULATION(Stimulus, GivesTheSameTraceAsTheLibrary)
{
    Fabric fabric;
    const size_t stm = fabric.add(CSSIM_KIND_STM);
    const size_t etb = fabric.add(CSSIM_KIND_ETB);
    const cssim_fw_stm_options options{0x20, true};
    const std::vector<cssim_stimulus> writes{
        {0x04030201, 0x100, 4},
        {0x0403, 0x21A, 2},
        {0x01, 0x318, 1},
        {0x02, 0x318, 1},
        {0x0807060504030201, 0x10, 8, 3, true},
    };

    fabric.nodes[stm].stimulus_base = 1 << 28;
    fabric.link(stm, etb);
    const PlainPlatform plain(fabric, fabric.config());
    plain.driver.start_tmc(etb);
    cssim_fw_stm_enable(plain.driver.claim(stm), &options);
    cssim_stm_write(plain.models, stm, writes.data(), writes.size());
    plain.driver.stop_tmc(etb);
    const std::vector<uint32_t> expected = plain.driver.read_tmc(etb);
    EXPECT_GT(expected.size(), 8U);

    cssim::Platform platform("platform", fabric.config());
    Initiator cpu("cpu");
    Initiator writer("writer");
    const Driver driver{fabric, cpu.io()};
    cssim::Origin origin;
    origin.cpu = 3;
    origin.is_secure = true;
    cpu.socket(platform.registers);
    writer.socket(platform.node(stm).stimulus);
    writer.ends_simulation = false;
    simulate(cpu, [&] {
        driver.start_tmc(etb);
        cssim_fw_stm_enable(driver.claim(stm), &options);
        writer.delay = cpu.delay;
        const Bytes word{1, 2, 3, 4};
        EXPECT_EQ(writer.send({WRITE, 0x100, word}), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 0x218, word, {OFF, OFF, ON, ON}}), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 0x318, {1, 2}, {}, 1}), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 0x10, {1, 2, 3, 4, 5, 6, 7, 8}, {}, 0, &origin}),
                  tlm::TLM_OK_RESPONSE);
        EXPECT_GT(writer.delay, cpu.delay);

        Transaction read{READ, 0x100, word};
        EXPECT_EQ(writer.send(read), tlm::TLM_OK_RESPONSE);
        EXPECT_EQ(read.data, Bytes(4));
        EXPECT_EQ(writer.send({WRITE, 0x100, {1, 2, 3}}), tlm::TLM_BURST_ERROR_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 0x102, word}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 1 << 30, word}), tlm::TLM_ADDRESS_ERROR_RESPONSE);
        EXPECT_EQ(writer.send({WRITE, 0x100, word, {OFF, ON, ON, OFF}}),
                  tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        cpu.delay = writer.delay;
        driver.stop_tmc(etb);
        EXPECT_EQ(driver.read_tmc(etb), expected);
    });
}

SIMULATION(Elaboration, RefusesASocketThatTheKindLacks)
{
    cssim::Component funnel("funnel", CSSIM_KIND_FUNNEL);
    TlmMemory memory("memory");

    funnel.pins.memory(memory.socket);
    EXPECT_EQ(error_of_simulation(), "funnel.pins: a funnel has no memory port");
}

SIMULATION(Elaboration, RefusesPinsWithoutAClock)
{
    cssim::Component funnel("funnel", CSSIM_KIND_FUNNEL);
    cssim::AtbSignals link("link");

    funnel.pins.inputs[2].bind(link);
    EXPECT_EQ(error_of_simulation(), "funnel: ATB pins are bound, so the clock must be too");
}

SIMULATION(Elaboration, NamesAWrongSettingOrNode)
{
    cssim::Component etb("etb", CSSIM_KIND_ETB);

    EXPECT_THROW(etb.node("funnel0"), sc_report);
    EXPECT_THROW(cssim::Component("other", CSSIM_KIND_ETB, {{"ram", 1024}}), sc_report);
}

} // namespace
