// The CATU, the legacy ETB and the TPIU; and ROM tables, which find them.
#include "system_rig.h"

namespace
{

constexpr unsigned CATU_STATUS = 0x100, CSPSR = 0x004, TCVR = 0x104, TCMR = 0x108, FSCR = 0x308;

class Sink : public testing::Test, protected SystemRig
{
protected:
    void add_path(cssim_kind kind, const Settings &settings = {})
    {
        etm = add(CSSIM_KIND_ETM4);
        sink = add(kind, settings);
        link(etm, sink);
    }

    void trace(size_t blocks, unsigned instructions = 1)
    {
        start_etm(etm, etm_options());
        run(etm, Program::far_jumps(blocks, instructions));
        stop_tmc(sink);
    }

    void expect_the_end_of_the_trace(const Bytes &frames, size_t at_least)
    {
        const Bytes kept = bytes_of(frames, 0x10);
        ASSERT_GE(kept.size(), at_least);
        EXPECT_EQ(kept, Bytes(written[etm].end() - ptrdiff_t(kept.size()), written[etm].end()));
    }

    size_t etm = 0;
    size_t sink = 0;
};

class Catu : public Sink
{
protected:
    static constexpr uint64_t PAGES = 300, TABLES = MEMORY + PAGES * 4096;

    void SetUp() override
    {
        memory.resize(2 << 20);
        add_path(CSSIM_KIND_ETR);
        catu = add_catu(sink);
        build();
        for (uint64_t page = 0; page < PAGES; page++) {
            pages.push_back(MEMORY + page * 7 % PAGES * 4096);
        }
        const cssim_fw_etr_buffer mapped{TABLES, PAGES * 4096, pages.data()};
        const cssim_fw_etr_buffer flat{CSSIM_FW_CATU_INPUT, PAGES * 4096, nullptr, 15};
        cssim_fw_catu_table_fill(&mapped, tables());
        ASSERT_EQ(cssim_fw_catu_enable(device(catu), &mapped), CSSIM_FW_OK);
        start_tmc(sink, CSSIM_FW_TMC_CIRCULAR, &flat);
    }

    uint64_t *tables()
    {
        return reinterpret_cast<uint64_t *>(&memory[TABLES - MEMORY]);
    }

    size_t catu = 0;
    std::vector<uint64_t> pages;
};

TEST_F(Catu, ABufferOfTwoTablesWraps)
{
    trace(250000, 16);
    const uint64_t end = read(sink, reg::RWP) - CSSIM_FW_CATU_INPUT;
    Bytes frames;
    for (uint64_t at = end; at < end + PAGES * 4096; at++) {
        frames.push_back(memory[pages[at / 4096 % PAGES] - MEMORY + at % 4096]);
    }
    EXPECT_EQ(counter(sink, "wraps"), 1U);
    expect_the_end_of_the_trace(frames, 1100000);
    EXPECT_EQ(read(catu, CATU_STATUS), 0U);
}

TEST_F(Catu, AnInvalidEntryIsAMemoryErrorToTheEtr)
{
    tables()[1] = 0;
    trace(1000);
    EXPECT_TRUE(cssim_fw_tmc_has_memory_error(device(sink)));
    cssim_fw_catu_disable(device(catu));
    EXPECT_EQ(read(catu, CATU_STATUS), 0x101U);
}

TEST_F(Sink, TheLegacyEtbCountsWordsAndWraps)
{
    add_path(CSSIM_KIND_ETB10, {{"ram-size", 1024}});
    build();
    cssim_fw_etb10_enable(device(sink));
    EXPECT_EQ(read(sink, reg::RRD), ~0U);
    trace(1000);
    EXPECT_EQ(read(sink, reg::STS), 0xDU);
    EXPECT_EQ(read(sink, reg::RWP), counter(sink, "bytes_stored") % 1024 / 4);

    Bytes frames(4 * size_t{cssim_fw_etb10_words_held(device(sink))});
    cssim_fw_etb10_rewind(device(sink));
    cssim_fw_etb10_read(device(sink), reinterpret_cast<uint32_t *>(frames.data()),
                        frames.size() / 4);
    expect_the_end_of_the_trace(frames, 750);
    EXPECT_EQ(read(sink, reg::RRP), read(sink, reg::RWP));
}

TEST_F(Sink, TheLegacyEtbGoesOnFromItsPointerAndPadsWhenDisabled)
{
    add_path(CSSIM_KIND_ETB10, {{"ram-size", 1024}, {"stop-frames", 0}});
    build();
    device(sink);
    for (unsigned word = 0; word < 256 + 8; word++) {
        write(sink, reg::RWD, word);
    }
    write(sink, reg::FFCR, 1);
    write(sink, reg::CTL, 1);
    EXPECT_EQ(read(sink, reg::STS), 0U);
    start_etm(etm, etm_options());
    run(etm, Program::far_jumps(1));
    stop_etm(etm);
    write(sink, reg::CTL, 0);
    EXPECT_TRUE(cssim_fw_has_stopped(device(sink)));
    EXPECT_EQ(read(sink, reg::RWP), 8 + (written[etm].size() + 1 + 14) / 15 * 4);
    write(sink, reg::RRP, 7);
    EXPECT_EQ(read(sink, reg::RRD), 256U + 7);
}

TEST_F(Sink, ABusyPortRunsAtItsWidthAndSyncsByTheCount)
{
    add_path(CSSIM_KIND_TPIU, {{"port-width", 4}, {"port-clock", 100000000}});
    build();
    cssim_fw_tpiu_enable(device(sink));
    write(sink, CSPSR, 0x10);
    write(sink, FSCR, 10);
    EXPECT_EQ(read(sink, CSPSR), 0x8U);
    trace(5000);

    size_t syncs = 0;
    const Bytes port = read_port(sink);
    const Bytes frames = without_syncs(port, &syncs);
    EXPECT_EQ(Bytes(port.begin(), port.begin() + 4), (Bytes{0xFF, 0xFF, 0xFF, 0x7F}));
    EXPECT_EQ(bytes_of(frames, 0x10), written[etm]);
    EXPECT_NEAR(double(syncs), double(frames.size()) / 160, 2);
    // 50 MB/s is a byte in 10 cycles of the bus.
    EXPECT_NEAR(double(now()) / double(port.size()), 10, 0.1);
}

TEST_F(Sink, AnIdlePortSyncsBeforeEachFrame)
{
    add_path(CSSIM_KIND_TPIU);
    build();
    cssim_fw_tpiu_enable(device(sink));
    trace(100, 1000);

    size_t syncs = 0;
    const Bytes frames = without_syncs(read_port(sink), &syncs);
    EXPECT_NEAR(double(syncs), double(frames.size()) / 16, 2);
}

TEST_F(Sink, ATpiuStopsItsMultipliedCountAfterATrigger)
{
    add_path(CSSIM_KIND_TPIU);
    build();
    cssim_fw_tpiu_enable(device(sink));
    write(sink, TCVR, 10);
    write(sink, TCMR, 0x5);
    write(sink, reg::FFCR, 0x2002);
    cssim_platform_signal(platform.get(), sink, CSSIM_SIGNAL_TRIGGER);
    trace(1000);
    EXPECT_NEAR(double(counter(sink, "bytes_stored")), 10 * 2 * 16 * 4, 16);
}

TEST(Tpiu, WithoutAClockItBlocksAReplicatorUntilStopped)
{
    for (const bool is_stopped : {false, true}) {
        SystemRig rig;
        const size_t etm = rig.add(CSSIM_KIND_ETM4);
        const size_t replicator = rig.add(CSSIM_KIND_STATIC_REPLICATOR);
        const size_t etb = rig.add(CSSIM_KIND_ETB);
        const size_t tpiu = rig.add(CSSIM_KIND_TPIU, {{"port-clock", 0}});
        cssim_fw_trace_options options = etm_options();
        rig.link(etm, replicator);
        rig.link(replicator, etb);
        rig.link(replicator, tpiu, 0, 1);
        rig.build();
        if (is_stopped) {
            ASSERT_EQ(cssim_fw_tpiu_stop(rig.device(tpiu)), CSSIM_FW_OK);
        }
        rig.start_tmc(etb);
        options.stall = false;
        rig.start_etm(etm, options);
        rig.run(etm, Program::far_jumps(2000, 16));
        EXPECT_EQ(rig.counter(etb, "bytes_accepted") > 10000, is_stopped);
    }
}

TEST(RomTable, TheDriverFindsEveryComponentThroughNestedTables)
{
    SystemRig rig;
    const size_t etm = rig.add(CSSIM_KIND_ETM4);
    const size_t top = rig.add(CSSIM_KIND_ROM_TABLE);
    rig.nodes[etm].rom_table = rig.add(CSSIM_KIND_ROM_TABLE);
    rig.add_catu(rig.add(CSSIM_KIND_ETR));
    rig.add_stm();
    for (const cssim_kind kind :
         {CSSIM_KIND_STATIC_FUNNEL, CSSIM_KIND_FUNNEL, CSSIM_KIND_REPLICATOR, CSSIM_KIND_ETF,
          CSSIM_KIND_ETB, CSSIM_KIND_ETB10, CSSIM_KIND_TPIU, CSSIM_KIND_CTI, CSSIM_KIND_PTM,
          CSSIM_KIND_TIMESTAMP_GENERATOR}) {
        rig.add(kind);
    }
    rig.build();

    std::vector<cssim_fw_component> found(20);
    std::vector<cssim_fw_class> classes;
    found.resize(cssim_fw_discover(rig.device(top), found.data(), found.size()));
    classes.reserve(found.size());
    for (const cssim_fw_component &component : found) {
        classes.push_back(component.class_of);
    }
    ASSERT_EQ(classes,
              (std::vector{CSSIM_FW_ROM_TABLE, CSSIM_FW_ETM4, CSSIM_FW_TMC_ETR, CSSIM_FW_CATU,
                           CSSIM_FW_STM, CSSIM_FW_FUNNEL, CSSIM_FW_REPLICATOR, CSSIM_FW_TMC_ETF,
                           CSSIM_FW_TMC_ETB, CSSIM_FW_ETB10, CSSIM_FW_TPIU, CSSIM_FW_CTI,
                           CSSIM_FW_ETM3, CSSIM_FW_TIMESTAMP_GENERATOR}));
    EXPECT_EQ(found[1].base, rig.nodes[etm].base);

    rig.nodes[etm].base = uint64_t{1} << 32;
    EXPECT_EQ(rig.check(), "node2 is 2 GiB or more from node4, which lists it; move one");
}

} // namespace
