#include "rig.h"

namespace
{

// A source, then an ETF of 1 KiB, then a large ETB.
class Tmc : public testing::Test, protected Rig
{
protected:
    void SetUp() override
    {
        etm = add(CSSIM_KIND_ETM4);
        etf = add(CSSIM_KIND_ETF, {{"ram-size", 1024}});
        etb = add(CSSIM_KIND_ETB);
        link(etm, etf);
        link(etf, etb);
        build();
    }

    void trace(size_t blocks)
    {
        start_etm(etm, etm_options());
        run(etm, Program::far_jumps(blocks, 20));
    }

    size_t etm = 0;
    size_t etf = 0;
    size_t etb = 0;
};

TEST_F(Tmc, StatesFollowLinuxsSequence)
{
    EXPECT_EQ(read(etf, reg::STS), 0x0CU);
    EXPECT_EQ(read(etf, reg::DEVID), 0x380U);
    start_tmc(etf);
    trace(10);
    EXPECT_EQ(read(etf, reg::STS) & reg::READY, 0U);
    EXPECT_EQ(read(etf, reg::RRD), 0xFFFFFFFFU);
    for (int stops = 0; stops < 2; stops++) {
        write(etf, reg::FFCR, 0x1041);
        EXPECT_EQ(read(etf, reg::FFCR), 0x1001U);
        EXPECT_EQ(read(etf, reg::STS), 0x0CU);
    }
    const Bytes frames = read_tmc(etf);
    EXPECT_EQ(frames.size(), read(etf, reg::RWP));
    EXPECT_EQ(bytes_of(frames, 0x10).size(), counter(etm, "bytes_written"));
    EXPECT_EQ(Bytes(frames.end() - 16, frames.end()), Bytes(16, 0));
    EXPECT_EQ(read(etf, reg::STS) & reg::EMPTY, reg::EMPTY);
}

TEST_F(Tmc, AWrappedBufferHoldsTheEndAndEnablingEmptiesIt)
{
    start_tmc(etf);
    trace(500);
    stop_tmc(etf);
    EXPECT_EQ(read(etf, reg::STS) & reg::FULL, reg::FULL);
    EXPECT_EQ(read(etf, reg::RRP), read(etf, reg::RWP));
    EXPECT_EQ(read(etf, reg::RWP), counter(etf, "bytes_stored") % 1024);
    const Bytes frames = read_tmc(etf);
    ASSERT_EQ(frames.size(), 1024U);

    // As CSAL rewinds, and as perf skips old data.
    write(etf, reg::RRP, read(etf, reg::RWP));
    EXPECT_EQ(read_tmc(etf), frames);
    write(etf, reg::RRP, (read(etf, reg::RWP) + 1024 - 64) % 1024);
    EXPECT_EQ(read_tmc(etf), Bytes(frames.end() - 64, frames.end()));

    cssim_fw_tmc_disable(device(etf));
    start_tmc(etf);
    EXPECT_EQ(read(etf, reg::STS), reg::EMPTY);
    EXPECT_EQ(read(etf, reg::RWP), 0U);
}

TEST_F(Tmc, ASoftwareFifoHoldsTheSourceBackAndLosesNothing)
{
    start_tmc(etf, CSSIM_FW_TMC_SOFTWARE_FIFO);
    start_etm(etm, etm_options());
    feed(etm, Program::far_jumps(2000));
    advance(10000);
    EXPECT_EQ(read(etf, reg::STS) & reg::FULL, reg::FULL);
    EXPECT_EQ(read(etf, reg::CBUFLEVEL), 256U);

    Bytes frames = read_tmc(etf);
    stop_tmc(etf);
    const Bytes rest = read_tmc(etf);
    frames.insert(frames.end(), rest.begin(), rest.end());
    EXPECT_EQ(bytes_of(frames, 0x10).size(), counter(etm, "bytes_written"));
    EXPECT_EQ(counter(etm, "instructions"), 2000U);
    EXPECT_EQ(read(etf, reg::LBUFLEVEL), 256U);
    EXPECT_EQ(read(etf, reg::LBUFLEVEL), 0U);
}

TEST_F(Tmc, AHardwareFifoPassesDataAndFlushesWithoutStopping)
{
    start_tmc(etb);
    start_tmc(etf, CSSIM_FW_TMC_HARDWARE_FIFO);
    trace(500);
    stop_tmc(etb);

    EXPECT_EQ(bytes_of(read_tmc(etb), 0x10).size(), counter(etm, "bytes_written"));
    EXPECT_EQ(read(etf, reg::STS) & reg::READY, 0U);
    stop_tmc(etf);
    EXPECT_EQ(read(etf, reg::RRD), 0xFFFFFFFFU);
}

TEST_F(Tmc, AStoppedEtfDrainsItsBufferDownstream)
{
    start_tmc(etb);
    start_tmc(etf);
    trace(100);
    stop_tmc(etf);
    const Bytes captured = bytes_of(read_tmc(etf), 0x10);
    write(etf, reg::RRP, 0);
    write(etf, reg::FFCR, 0x4001);
    EXPECT_EQ(read(etf, reg::STS) & reg::READY, 0U);
    stop_tmc(etb);

    EXPECT_EQ(bytes_of(read_tmc(etb), 0x10), captured);
    EXPECT_EQ(read(etf, reg::STS) & reg::READY, reg::READY);
}

TEST_F(Tmc, ATriggerIsMarkedAndStopsCaptureAfterItsCount)
{
    device(etf);
    write(etf, reg::TRG, 64);
    write(etf, reg::FFCR, 0x2103);
    write(etf, reg::CTL, 1);
    trace(500);
    const uint64_t before = counter(etf, "bytes_stored");
    cssim_platform_signal(platform.get(), etf, CSSIM_SIGNAL_TRIGGER);
    EXPECT_EQ(read(etf, reg::STS) & reg::TRIGGERED, reg::TRIGGERED);
    run(etm, Program::far_jumps(500, 20));

    EXPECT_EQ(read(etf, reg::STS) & reg::READY, reg::READY);
    EXPECT_NEAR(double(counter(etf, "bytes_stored") - before), 256 + 24, 8);
    EXPECT_EQ(bytes_of(read_tmc(etf), 0x7D), Bytes{0});
    EXPECT_GT(counter(etf, "bytes_dropped"), 2000U);
}

TEST_F(Tmc, FlushInFlushesOnlyWhenAllowed)
{
    start_tmc(etf);
    for (const uint32_t control : {0x1001, 0x1011}) {
        write(etf, reg::FFCR, control);
        cssim_platform_signal(platform.get(), etf, CSSIM_SIGNAL_FLUSH);
        EXPECT_EQ(read(etf, reg::STS) & reg::READY, control & 0x10 ? reg::READY : 0);
    }
}

TEST_F(Tmc, WithoutFormattingTheTraceEndsWithAOne)
{
    device(etf);
    write(etf, reg::CTL, 1);
    start_etm(etm, etm_options());
    stop_tmc(etf);
    EXPECT_EQ(read_tmc(etf), (Bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 1, 1, 0, 1}));
}

TEST_F(Tmc, SyncRequestsTravelUpstream)
{
    start_tmc(etb);
    start_tmc(etf, CSSIM_FW_TMC_HARDWARE_FIFO);
    write(etb, reg::PSCR, 8);
    trace(500);
    EXPECT_EQ(counter(etm, "syncs"), 1 + counter(etb, "bytes_accepted") / 256);
}

TEST_F(Tmc, RamCanBeWrittenAndReadWhileDisabled)
{
    device(etf);
    write(etf, reg::RWP, 1016);
    for (uint32_t word = 1; word <= 3; word++) {
        write(etf, reg::RWD, word);
    }
    write(etf, reg::RRP, 1016);
    for (uint32_t word = 1; word <= 3; word++) {
        EXPECT_EQ(read(etf, reg::RRD), word);
    }
}

} // namespace
