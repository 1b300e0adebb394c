#include "rig.h"

namespace
{

class Replicator : public testing::Test, protected Rig
{
protected:
    void start(cssim_kind kind, cssim_fw_tmc_mode second_mode = CSSIM_FW_TMC_CIRCULAR)
    {
        etm = add(CSSIM_KIND_ETM4);
        replicator = add(kind);
        link(etm, replicator);
        for (unsigned port = 0; port < 2; port++) {
            sinks[port] = add(CSSIM_KIND_ETB, {{"ram-size", 4096}});
            link(replicator, sinks[port], 0, port);
        }
        build();
        start_tmc(sinks[0]);
        start_tmc(sinks[1], second_mode);
    }

    Bytes finish(unsigned port, uint8_t id)
    {
        stop_tmc(sinks[port]);
        return bytes_of(read_tmc(sinks[port]), id);
    }

    size_t etm = 0;
    size_t replicator = 0;
    size_t sinks[2] = {};
};

TEST_F(Replicator, AStaticOneGivesBothOutputsEverythingOnce)
{
    start(CSSIM_KIND_STATIC_REPLICATOR);
    start_etm(etm, etm_options());
    run(etm, Program::far_jumps(100));

    const Bytes first = finish(0, 0x10);
    EXPECT_EQ(first.size(), counter(etm, "bytes_written"));
    EXPECT_EQ(first, finish(1, 0x10));
}

TEST_F(Replicator, AFilterBitDropsSixteenIds)
{
    start(CSSIM_KIND_REPLICATOR);
    device(replicator);
    write(replicator, reg::IDFILTER0, 0xFB);
    write(replicator, reg::IDFILTER1, 0x04);
    start_etm(etm, etm_options(0x2F));
    run(etm, Program::far_jumps(100));

    EXPECT_EQ(finish(0, 0x2F).size(), counter(etm, "bytes_written"));
    EXPECT_EQ(finish(1, 0x2F).size(), 0U);
}

TEST_F(Replicator, OneStalledOutputStallsTheOtherUntilItsSinkIsDisabled)
{
    start(CSSIM_KIND_REPLICATOR, CSSIM_FW_TMC_SOFTWARE_FIFO);
    start_etm(etm, etm_options());
    feed(etm, Program::far_jumps(2000));
    advance(100000);

    EXPECT_TRUE(cssim_platform_busy(platform.get(), etm));
    EXPECT_EQ(link_counters(1).transfers, link_counters(2).transfers + 1);
    cssim_fw_tmc_disable(device(sinks[1]));
    advance(100000);
    EXPECT_FALSE(cssim_platform_busy(platform.get(), etm));
    EXPECT_EQ(link_counters(1).transfers, link_counters(2).transfers);
}

} // namespace
