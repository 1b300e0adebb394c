// What each fault does. The numbers of field reports are those of docs/faults.md.
#include "fault_rig.h"

#include <algorithm>

namespace
{

constexpr unsigned AUTHSTATUS = 0xFB8;

Bytes first(const Bytes &bytes, size_t count)
{
    return {bytes.begin(), bytes.begin() + std::ptrdiff_t(std::min(count, bytes.size()))};
}

class Faults : public testing::Test, protected Rig
{
protected:
    void make(cssim_kind kind, const std::string &fault, const Settings &settings = {})
    {
        etm = add(CSSIM_KIND_ETM4, settings);
        sink = add(kind);
        add(CSSIM_KIND_TIMESTAMP_GENERATOR);
        link(etm, sink);
        build();
        if (!fault.empty()) {
            inject(*this, fault);
        }
        if (kind != CSSIM_KIND_TPIU) {
            start_tmc(sink, CSSIM_FW_TMC_CIRCULAR, kind == CSSIM_KIND_ETR ? &buffer : nullptr);
        }
        start_etm(etm, options);
    }

    Bytes captured()
    {
        if (nodes[sink].kind != CSSIM_KIND_ETR) {
            return bytes_of(read_tmc(sink), options.trace_id);
        }
        return bytes_of(first(memory, read(sink, reg::RWP) - MEMORY), options.trace_id);
    }

    // As a CTI does it, while the trace unit runs.
    void flush_and_stop_by_signal()
    {
        write(sink, reg::FFCR, 0x1011);
        cssim_platform_signal(platform.get(), sink, CSSIM_SIGNAL_FLUSH);
        advance(1000);
        ASSERT_TRUE(read(sink, reg::STS) & reg::READY);
    }

    // Its last packet, if the atoms are put out, is EE.
    void run_to_two_atoms()
    {
        run(etm, Program::far_jumps(50));
        advance(1000);
        run(etm, Program()
                     .block(0x1000, 1, CSSIM_END_DIRECT)
                     .block(0x2000, 1, CSSIM_END_DIRECT)
                     .block(0x3000, 1, CSSIM_END_DIRECT));
        advance(100);
    }

    cssim_fw_etr_buffer buffer{MEMORY, 0x8000, nullptr, 15};
    cssim_fw_trace_options options = etm_options();
    size_t etm = 0;
    size_t sink = 0;
};

TEST_F(Faults, AWithheldFlushEndsWithItsFaultAndLosesNothing)
{
    make(CSSIM_KIND_ETB, "withheld-flush,on=flush,for=5000");
    run(etm, Program::far_jumps(100));
    stop_tmc(sink);
    EXPECT_GT(now(), status_of(*this).began + 5000);
    EXPECT_LT(now(), status_of(*this).began + 5500);
    EXPECT_EQ(captured(), written[etm]);
}

// Report 4.
TEST_F(Faults, AnEarlyFlushLosesExactlyWhatTheUnitHeld)
{
    make(CSSIM_KIND_ETB, "853172");
    run_to_two_atoms();
    const size_t sent = link_counters(0).bytes;
    flush_and_stop_by_signal();
    stop_etm(etm);
    EXPECT_LT(sent, written[etm].size());
    EXPECT_EQ(captured(), first(written[etm], sent));
}

TEST_F(Faults, WaitingForIdleCuresAnEarlyFlush)
{
    make(CSSIM_KIND_ETB, "853172");
    run_to_two_atoms();
    stop_etm(etm);
    flush_and_stop_by_signal();
    EXPECT_TRUE(status_of(*this).had_effect);
    EXPECT_EQ(captured(), written[etm]);
}

TEST_F(Faults, HeldAtomsLoseOnlyTheLastPacket)
{
    make(CSSIM_KIND_ETB, "852071");
    run_to_two_atoms();
    flush_and_stop_by_signal();
    stop_etm(etm);
    EXPECT_EQ(join({captured(), {0xDB}}), written[etm]);
}

TEST_F(Faults, TimestampsCureHeldAtoms)
{
    options.timestamps = true;
    make(CSSIM_KIND_ETB, "852071");
    run_to_two_atoms();
    flush_and_stop_by_signal();
    const Bytes trace = captured();
    EXPECT_EQ(trace, written[etm]);
    EXPECT_NE(std::find(trace.end() - 12, trace.end(), 0xDB), trace.end());
}

TEST_F(Faults, StalledMemoryHoldsThePointerAndLosesNothing)
{
    make(CSSIM_KIND_ETR, "stalled-memory,for=50000");
    feed(etm, Program::far_jumps(1000));
    advance(20000);
    EXPECT_EQ(read(sink, reg::RWP), MEMORY);
    EXPECT_TRUE(cssim_platform_busy(platform.get(), etm));
    advance(50000);
    stop_tmc(sink);
    EXPECT_EQ(captured(), written[etm]);
}

TEST_F(Faults, AStalledTableLeavesMemoryAloneAndThePointersOnIt)
{
    const uint64_t pages[] = {MEMORY, MEMORY + 0x1000};
    buffer = {MEMORY + 0x8000, 0x2000, pages, 15};
    cssim_fw_table_fill(&buffer, reinterpret_cast<uint32_t *>(&memory[0x8000]));
    make(CSSIM_KIND_ETR, "stalled-table,for=50000");
    feed(etm, Program::far_jumps(500));
    advance(20000);
    EXPECT_EQ(read(sink, reg::STS), reg::EMPTY);
    EXPECT_EQ(read(sink, reg::RRP), buffer.address);
    EXPECT_EQ(read(sink, reg::RWP), buffer.address);
    EXPECT_EQ(first(memory, 0x2000), Bytes(0x2000));
    advance(50000);
    stop_tmc(sink);
    EXPECT_EQ(captured(), written[etm]);
}

TEST_F(Faults, AMemoryErrorComesAfterTheNthBurst)
{
    make(CSSIM_KIND_ETR, "memory-error,on=count:bursts@3");
    run(etm, Program::far_jumps(1000));
    stop_tmc(sink);
    EXPECT_TRUE(read(sink, reg::STS) & reg::MEMORY_ERROR);
    EXPECT_EQ(read(sink, reg::RWP), MEMORY + 0x180);
}

TEST_F(Faults, ADeniedEtrSaysSoAndCannotWrite)
{
    make(CSSIM_KIND_ETR, "denied-authentication:node3");
    run(etm, Program::far_jumps(100));
    stop_tmc(sink);
    EXPECT_EQ(read(sink, AUTHSTATUS), 0x22U);
    EXPECT_TRUE(read(sink, reg::STS) & reg::MEMORY_ERROR);
}

TEST_F(Faults, ADeniedUnitTracesNoInstructionsUntilItIsAllowed)
{
    make(CSSIM_KIND_ETB, "denied-authentication,for=9000");
    run(etm, Program::far_jumps(100));
    EXPECT_EQ(read(etm, AUTHSTATUS), 0x88U);
    EXPECT_LT(written[etm].size(), 20U);
    advance(9000);
    run(etm, Program::far_jumps(100));
    EXPECT_EQ(read(etm, AUTHSTATUS), 0x8CU);
    EXPECT_GT(written[etm].size(), 500U);
}

// Report 10: what a careful driver reads before it touches the claim tags.
TEST_F(Faults, WithoutPowerOnlyTheIdsAndThePowerStatusAnswer)
{
    uint32_t value = 0;

    make(CSSIM_KIND_ETB, "");
    write(etm, reg::TRCPDCR, 8);
    inject(*this, "lost-power,for=1000");
    EXPECT_EQ(read(etm, reg::PIDR0), 0x0CU);
    EXPECT_EQ(read(etm, reg::TRCPDSR), 0x22U);
    EXPECT_FALSE(cssim_platform_read(platform.get(), nodes[etm].base + reg::CLAIMCLR, &value));
    advance(1000);
    EXPECT_EQ(read(etm, reg::TRCPDSR), 0x23U);
    EXPECT_EQ(read(etm, reg::TRCPRGCTLR), 0U);
}

TEST_F(Faults, AStoppedClockHoldsThePortBackAndLosesNothing)
{
    make(CSSIM_KIND_TPIU, "stopped-clock,for=50000");
    feed(etm, Program::far_jumps(100));
    advance(40000);
    EXPECT_EQ(counter(sink, "bytes_stored"), 64U);
    advance(100000);
    stop_tmc(sink);
    EXPECT_EQ(counter(sink, "bytes_accepted"), written[etm].size());
}

TEST_F(Faults, StuckTimestampsGoOnFromWhereTheyStood)
{
    constexpr unsigned CNTCVL = 8;

    make(CSSIM_KIND_ETB, "stuck-timestamps,value=7,for=5000");
    EXPECT_FALSE(status_of(*this).had_effect);
    EXPECT_EQ(read(sink + 1, CNTCVL), 7U);
    advance(5000);
    const uint32_t count = read(sink + 1, CNTCVL);
    EXPECT_EQ(count, 7 + 2 * (now() - 5000));
}

Bytes frames_with(const std::string &fault)
{
    Rig rig;
    const size_t etm = rig.add(CSSIM_KIND_ETM4);
    const size_t etb = rig.add(CSSIM_KIND_ETB);

    rig.link(etm, etb);
    rig.build();
    inject(rig, fault);
    rig.start_tmc(etb);
    rig.start_etm(etm, etm_options());
    rig.run(etm, Program::far_jumps(100));
    rig.stop_tmc(etb);
    return rig.read_tmc(etb);
}

TEST(FrameFaults, ChangeOnlyTheirOwnBytes)
{
    const Bytes sound = frames_with("damaged-frames,at=1s");
    Bytes damaged = sound;
    Bytes synced = sound;

    damaged.at(64 + 1) ^= 0xA5;
    damaged.at(80 + 8) ^= 0xA5;
    EXPECT_EQ(frames_with("damaged-frames,on=count:bytes_stored@64,count=2"), damaged);
    std::copy_n(Bytes{0xFF, 0xFF, 0xFF, 0x7F, 0xFF, 0xFF, 0xFF, 0x7F}.begin(), 8, &synced.at(68));
    EXPECT_EQ(frames_with("stray-syncs,on=count:bytes_stored@64,count=2,offset=4"), synced);
}

class TrbeFaults : public testing::Test, protected Rig
{
protected:
    static constexpr uint64_t SIZE = 0x1000, STOPPED = 1 << 17, EXTERNAL_ABORT = 1 << 18;

    void start(const std::string &fault)
    {
        ete = add(CSSIM_KIND_ETE);
        trbe = add_trbe(ete);
        build();
        inject(*this, fault);
        system_write(trbe, reg::TRBBASER, MEMORY);
        system_write(trbe, reg::TRBPTR, MEMORY);
        system_write(trbe, reg::TRBLIMITR, MEMORY + SIZE + 1);
        start_etm(ete, etm_options());
    }

    void barrier()
    {
        cssim_platform_trace_barrier(platform.get(), nodes[ete].cpu);
    }

    void overfill()
    {
        run(ete, Program::far_jumps(1000));
        barrier();
    }

    size_t ete = 0;
    size_t trbe = 0;
};

TEST_F(TrbeFaults, AnOverwriteGoesOnAtTheBase)
{
    start("TRBE_WORKAROUND_OVERWRITE_FILL_MODE");
    overfill();
    Bytes expected = join({first(written[ete], SIZE), Bytes(64)});
    std::copy_n(&written[ete].at(SIZE), 192, expected.begin());
    EXPECT_EQ(first(memory, SIZE + 64), expected);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), MEMORY + 192);
}

TEST_F(TrbeFaults, AWriteOutOfRangeLandsOnTheNextPage)
{
    start("2253138");
    overfill();
    EXPECT_EQ(first(memory, SIZE + 128), join({first(written[ete], SIZE + 64), Bytes(64)}));
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), MEMORY);
}

TEST_F(TrbeFaults, WritesAfterDisablingAreLostUntilABarrier)
{
    start("2064142");
    system_write(trbe, reg::TRBLIMITR, 0);
    system_write(trbe, reg::TRBPTR, 64);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR) >> 12, MEMORY >> 12);
    barrier();
    system_write(trbe, reg::TRBPTR, 64);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), 64U);
}

TEST_F(TrbeFaults, OnlyTwoBarriersInARowFlush)
{
    start("2054223");
    run(ete, Program::far_jumps(10));
    advance(100);
    const uint64_t pointer = system_read(trbe, reg::TRBPTR);
    for (int tries = 0; tries < 2; tries++) {
        barrier();
        EXPECT_EQ(system_read(trbe, reg::TRBPTR), pointer);
    }
    barrier();
    barrier();
    EXPECT_GT(written[ete].size(), pointer - MEMORY);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), MEMORY + written[ete].size());
}

TEST_F(TrbeFaults, CorruptionInvertsOneByteIn256)
{
    start("1902691");
    overfill();
    Bytes expected = first(written[ete], SIZE);
    for (size_t at = 255; at < SIZE; at += 256) {
        expected[at] ^= 0xFF;
    }
    EXPECT_EQ(first(memory, SIZE), expected);
}

TEST_F(TrbeFaults, AMemoryErrorIsAnExternalAbort)
{
    start("memory-error,on=count:bytes_stored@400");
    overfill();
    EXPECT_EQ(system_read(trbe, reg::TRBSR) & (STOPPED | EXTERNAL_ABORT), STOPPED | EXTERNAL_ABORT);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), MEMORY + 400);
}

} // namespace
