#include "rig.h"

#include <algorithm>

namespace
{

constexpr uint64_t BASE = Rig::MEMORY + 0x10000, SIZE = 0x2000;
constexpr uint64_t ENABLE = 1, FILL = 0, WRAP = 2, CIRCULAR = 6, PHYSICAL = 32;
constexpr uint64_t TRIGGER_STOPS = 0, TRIGGER_INTERRUPTS = 8, TRIGGER_IGNORED = 24;
constexpr uint64_t STOPPED = 1 << 17, EXTERNAL_ABORT = 1 << 18, WRAPPED = 1 << 20,
                   TRIGGERED = 1 << 21, IRQ = 1 << 22;

class Trbe : public testing::Test, protected Rig
{
protected:
    void SetUp() override
    {
        ete = add(CSSIM_KIND_ETE);
        trbe = add_trbe(ete, {{"alignment", 128}});
        etb = add(CSSIM_KIND_ETB);
        link(trbe, etb);
        build();
    }

    void start(uint64_t mode, uint64_t base = BASE, uint64_t offset = 0)
    {
        system_write(trbe, reg::TRBBASER, base);
        system_write(trbe, reg::TRBPTR, base + offset);
        system_write(trbe, reg::TRBLIMITR, (base + SIZE) | mode | ENABLE);
        start_etm(ete, etm_options());
    }

    void trace(size_t bytes)
    {
        run(ete, Program::far_jumps(bytes / 6));
        cssim_platform_trace_barrier(platform.get(), nodes[ete].cpu);
    }

    Bytes stored(uint64_t address, size_t size)
    {
        return {&memory[address - MEMORY], &memory[address - MEMORY + size]};
    }

    Bytes sent(size_t offset, size_t size)
    {
        return {&written[ete].at(offset), &written[ete].at(offset + size - 1) + 1};
    }

    uint64_t status()
    {
        return system_read(trbe, reg::TRBSR);
    }

    size_t ete = 0, trbe = 0, etb = 0;
};

TEST_F(Trbe, AfterABarrierMemoryHoldsEveryByte)
{
    start(FILL | TRIGGER_IGNORED, BASE, 0x80);
    trace(1000);
    EXPECT_EQ(system_read(trbe, reg::TRBIDR), 7U);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), BASE + 0x80 + written[ete].size());
    EXPECT_EQ(stored(BASE + 0x80, written[ete].size()), written[ete]);
    EXPECT_EQ(status(), 0U);
    EXPECT_EQ(link_counters(1).bytes, 0U);
}

TEST_F(Trbe, FillModeStopsAtTheLimitWithThePointerAtTheBase)
{
    start(FILL | TRIGGER_IGNORED);
    trace(3 * SIZE);
    EXPECT_EQ(status(), IRQ | WRAPPED | STOPPED | 1);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), BASE);
    EXPECT_EQ(stored(BASE, SIZE), sent(0, SIZE));
    EXPECT_EQ(stored(BASE + SIZE, 64), Bytes(64));
    EXPECT_EQ(counter(trbe, "bytes_dropped"), written[ete].size() - SIZE);

    system_write(trbe, reg::TRBSR, 0);
    ASSERT_EQ(interrupts.size(), 2U);
    EXPECT_TRUE(interrupts[0].second);
    EXPECT_FALSE(interrupts[1].second);
}

TEST_F(Trbe, CollectionBeginsAgainWithASync)
{
    start(FILL | TRIGGER_IGNORED);
    trace(SIZE + 600);
    const size_t dropped_until = written[ete].size();
    system_write(trbe, reg::TRBSR, 0);
    trace(100);
    EXPECT_GE(marks[ete].back().offset, dropped_until);
    EXPECT_LT(marks[ete].back().offset, dropped_until + 16);
}

TEST_F(Trbe, WrapModeInterruptsAndGoesOn)
{
    start(WRAP | TRIGGER_IGNORED);
    trace(SIZE + 600);
    EXPECT_EQ(status(), IRQ | WRAPPED);
    EXPECT_EQ(stored(BASE, 500), sent(SIZE, 500));
}

TEST_F(Trbe, CircularModeNeverInterrupts)
{
    start(CIRCULAR | TRIGGER_IGNORED);
    trace(2 * SIZE + 600);
    cssim_platform_signal(platform.get(), trbe, CSSIM_SIGNAL_TRIGGER);
    EXPECT_EQ(status(), WRAPPED);
    EXPECT_EQ(counter(trbe, "wraps"), 2U);
    EXPECT_EQ(stored(BASE, 500), sent(2 * SIZE, 500));
    EXPECT_TRUE(interrupts.empty());
}

TEST_F(Trbe, ATriggerInterruptsAfterItsCount)
{
    system_write(trbe, reg::TRBTRG, 900);
    start(CIRCULAR | TRIGGER_INTERRUPTS);
    trace(300);
    cssim_platform_signal(platform.get(), trbe, CSSIM_SIGNAL_TRIGGER);
    const size_t before = written[ete].size();
    trace(600);
    EXPECT_EQ(status(), TRIGGERED);
    EXPECT_EQ(system_read(trbe, reg::TRBTRG), 900 - (written[ete].size() - before));
    trace(600);
    EXPECT_EQ(status(), TRIGGERED | IRQ);
}

TEST_F(Trbe, ATriggerStopsCollectionAfterAFlush)
{
    start(CIRCULAR | TRIGGER_STOPS);
    run(ete, Program::far_jumps(50));
    cssim_platform_signal(platform.get(), trbe, CSSIM_SIGNAL_TRIGGER);
    advance(1000);
    const size_t before = written[ete].size();
    trace(600);
    EXPECT_EQ(status(), TRIGGERED | IRQ | STOPPED | 2);
    EXPECT_EQ(counter(trbe, "bytes_stored"), before);
}

TEST_F(Trbe, EachPageIsTranslatedUnlessAddressesArePhysical)
{
    translations = {{BASE, {MEMORY + 0x5000}}, {BASE + 0x1000, {MEMORY + 0x2000}}};
    start(FILL | TRIGGER_IGNORED);
    trace(SIZE + 600);
    EXPECT_EQ(stored(MEMORY + 0x5000, 0x1000), sent(0, 0x1000));
    EXPECT_EQ(stored(MEMORY + 0x2000, 0x1000), sent(0x1000, 0x1000));
    EXPECT_EQ(stored(BASE, SIZE), Bytes(SIZE));

    const size_t before = written[ete].size();
    system_write(trbe, reg::TRBLIMITR, (BASE + SIZE) | PHYSICAL | TRIGGER_IGNORED | ENABLE);
    system_write(trbe, reg::TRBSR, 0);
    trace(600);
    EXPECT_EQ(stored(BASE, 500), sent(before, 500));
}

TEST_F(Trbe, AFaultGivesItsStageAndLeavesThePointerThere)
{
    translations = {{BASE, {BASE}}, {BASE + 0x1000, {0, 2, 0x07}}};
    start(FILL | TRIGGER_IGNORED);
    trace(SIZE);
    EXPECT_EQ(status(), UINT64_C(0x25) << 26 | IRQ | STOPPED | 0x07);
    EXPECT_EQ(system_read(trbe, reg::TRBPTR), BASE + 0x1000);
    EXPECT_EQ(counter(trbe, "faults"), 1U);
}

TEST_F(Trbe, ABusErrorIsAnExternalAbort)
{
    start(FILL | TRIGGER_IGNORED, 0x4000);
    trace(100);
    EXPECT_EQ(status() & (EXTERNAL_ABORT | IRQ | STOPPED), EXTERNAL_ABORT | IRQ | STOPPED);
    EXPECT_EQ(counter(trbe, "bytes_stored"), 0U);
}

TEST_F(Trbe, APointerPastTheLimitWritesNothing)
{
    start(CIRCULAR | TRIGGER_IGNORED, BASE, SIZE);
    trace(100);
    EXPECT_TRUE(status() & STOPPED);
    EXPECT_EQ(std::count(memory.begin(), memory.end(), 0), std::ptrdiff_t(memory.size()));
}

TEST_F(Trbe, DisabledItPassesTraceOn)
{
    start_tmc(etb);
    start_etm(ete, etm_options());
    run(ete, Program::far_jumps(100));
    stop_tmc(etb);
    EXPECT_GT(written[ete].size(), 590U);
    EXPECT_EQ(bytes_of(read_tmc(etb), 0x10), written[ete]);
}

} // namespace
