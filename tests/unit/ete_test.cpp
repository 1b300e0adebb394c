#include "rig.h"

namespace
{

constexpr uint64_t VECTOR = 0xFFFF000000000400;

class Ete : public testing::Test, protected Rig
{
protected:
    void SetUp() override
    {
        ete = add(CSSIM_KIND_ETE);
        build();
        options.excluded_levels = 0;
    }

    // What follows the first sync packet.
    Bytes trace(const Program &program)
    {
        run(ete, program);
        stop_etm(ete);
        return {written[ete].begin() + 12, written[ete].end()};
    }

    static Program system_call()
    {
        return Program()
            .block(0x1000, 2, CSSIM_END_NONE)
            .exception(CSSIM_EXCEPTION_CALL, 0x1008, VECTOR)
            .block(VECTOR, 3, CSSIM_END_ERET)
            .context(0, 0)
            .block(0x1008, 1, CSSIM_END_NONE);
    }

    size_t ete = 0;
    cssim_fw_trace_options options = etm_options();
};

TEST_F(Ete, ItHasOnlySystemRegisters)
{
    uint32_t word = 0;
    uint64_t value = 0;

    EXPECT_FALSE(cssim_platform_read(platform.get(), nodes[ete].base + 0xFBC, &word));
    EXPECT_FALSE(cssim_platform_system_read(platform.get(), nodes[ete].cpu, reg::TRBIDR, &value));
    EXPECT_EQ(system_read(ete, CSSIM_SYSTEM_REGISTER(2, 1, 7, 15, 6)), 0x47705A13U);
    EXPECT_EQ(cssim_fw_claim(device(ete)), CSSIM_FW_OK);
    system_write(ete, CSSIM_SYSTEM_REGISTER(2, 1, 2, 2, 0), VECTOR);
    EXPECT_EQ(system_read(ete, CSSIM_SYSTEM_REGISTER(2, 1, 2, 2, 0)), VECTOR);
}

TEST_F(Ete, TheCpusOsLockHoldsItIdle)
{
    write(ete, reg::TRCPRGCTLR, 1);
    EXPECT_EQ(read(ete, reg::TRCOSLSR), 0x12U);
    EXPECT_FALSE(cssim_platform_is_tracing(platform.get(), ete));
    system_write(ete, reg::OSLAR_EL1, 0);
    EXPECT_EQ(read(ete, reg::TRCOSLSR), 0x10U);
    EXPECT_TRUE(cssim_platform_is_tracing(platform.get(), ete));
}

TEST_F(Ete, AnExceptionSendsItsContextApartAndAReturnHasNoPacket)
{
    start_etm(ete, options);
    EXPECT_EQ(trace(system_call()),
              (Bytes{0x01, 0x00, 0x04, 0x82, 0x00, 0x08, 0, 0,    0x30, // info, on, address, EL0
                     0x06, 0x05, 0x95, 0x02, 0x81, 0x31,                // call, return address, EL1
                     0x9D, 0x00, 0x02, 0,    0,    0,    0, 0xFF, 0xFF, // vector
                     0xF7, 0x85, 0x02, 0x08, 0,    0,    0, 0,    0,    0, 0x30}));
}

TEST_F(Ete, TrfcrHidesEvenTheVector)
{
    start_etm(ete, options);
    system_write(ete, reg::TRFCR_EL1, 1);
    EXPECT_EQ(trace(system_call()),
              (Bytes{0x01, 0x00, 0x04, 0x82, 0x00, 0x08, 0,    0, 0x30, 0x06,
                     0x05, 0x95, 0x02, 0x04, 0x82, 0x02, 0x08, 0, 0,    0x30}));
}

TEST_F(Ete, El2NeedsItsOwnPermission)
{
    const Program program = Program().context(2, 0).block(0x1000, 1, CSSIM_END_NONE);

    start_etm(ete, options);
    run(ete, program);
    EXPECT_EQ(written[ete].size(), 14U);
    system_write(ete, reg::TRFCR_EL2, 2);
    EXPECT_EQ(trace(program), (Bytes{0x01, 0x00, 0x04, 0x82, 0x00, 0x08, 0, 0, 0x32}));
}

} // namespace
