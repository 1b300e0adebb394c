#include "system_rig.h"

#include <algorithm>

namespace
{

constexpr unsigned STMHETER = 0xD20, STMSPER = 0xE00, STMSPTER = 0xE20, STMSPSCR = 0xE60,
                   STMSPMSCR = 0xE64, STMSPOVERRIDER = 0xE68, STMSPTRIGCSR = 0xE70, STMTCSR = 0xE80,
                   STMTSSTIMR = 0xE84, STMAUXCR = 0xE94, STMHEMCR = 0xD64;
constexpr unsigned DATA = CSSIM_STM_DATA, DROPPABLE = CSSIM_STM_DATA + CSSIM_STM_INVARIANT;

Bytes pack(const std::vector<cssim_stp_element> &elements)
{
    cssim_stp_packer packer{};
    Bytes bytes(CSSIM_STP_ROOM * (elements.size() + 1));
    size_t size = 0;

    for (const cssim_stp_element &element : elements) {
        size += cssim_stp_put(&packer, &element, &bytes[size]);
    }
    bytes.resize(size + cssim_stp_put(&packer, nullptr, &bytes[size]));
    return bytes;
}

cssim_stp_element flag_at(uint64_t time)
{
    return {CSSIM_STP_FLAG, 0, 0, true, time};
}

TEST(StpPacker, NibblesGoLowFirstAndValuesHighFirst)
{
    EXPECT_EQ(pack({{CSSIM_STP_SYNC}, {CSSIM_STP_DATA, 0x41, 2, false, 0, 16, true, 0xABCD}}),
              (Bytes{0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F, 0x0F, 0x30,
                     0x41, 0x31, 0x20, 0x9F, 0xBA, 0xDC}));
}

TEST(StpPacker, TimestampsCarryOnlyWhatHasChanged)
{
    const Bytes bytes = pack({flag_at(0x120), flag_at(0x120), flag_at(0x134), flag_at(0x100134),
                              flag_at(0x100000000000134)});

    EXPECT_EQ(list_stp(bytes), (Packets{"FLAG_TS @120", "FLAG_TS @120", "FLAG_TS @134",
                                        "FLAG_TS @100134", "FLAG_TS @100000000000134", "NULL"}));
    EXPECT_EQ(2 * bytes.size(), 5 * 2 + (16 + 1 + 2 + 8 + 16) + 1U);
}

class Stm : public testing::Test, protected SystemRig
{
protected:
    void start(const Settings &settings = {}, const cssim_fw_stm_options &options = {},
               cssim_fw_tmc_mode mode = CSSIM_FW_TMC_CIRCULAR)
    {
        stm = add_stm(settings);
        sink = add(CSSIM_KIND_ETB, {{"ram-size", mode == CSSIM_FW_TMC_CIRCULAR ? 65536 : 512}});
        link(stm, sink);
        build();
        start_tmc(sink, mode);
        start_stm(stm, options);
    }

    // What follows the first sync and master.
    Packets trace(const Writes &writes)
    {
        stimulate(stm, writes);
        const Packets packets = collect(sink);
        const auto master = std::find(packets.begin(), packets.end(), "M8 40");
        return {master + (master != packets.end()), packets.end()};
    }

    size_t stm = 0;
    size_t sink = 0;
};

TEST_F(Stm, PlaceAndWidthDecideThePacket)
{
    start();
    EXPECT_EQ(
        trace({stimulus(0, DATA, 0x1234, 1), stimulus(0, DROPPABLE, 0x1234, 2),
               stimulus(0, CSSIM_STM_DATA_MARKED, 7), stimulus(0, DATA, 0x1122334455667788, 8),
               stimulus(0, CSSIM_STM_FLAG), stimulus(0, CSSIM_STM_DATA_TIMESTAMPED, 1),
               stimulus(0, 0x20), stimulus(0, DATA, 0, 3), stimulus(0, CSSIM_STM_TRIGGER)}),
        (Packets{"D8 34", "D16 1234", "D32M 7", "D64 1122334455667788", "FLAG", "D32 1",
                 "TRIG 0"}));
    EXPECT_EQ(counter(stm, "writes_ignored"), 2U);
}

TEST_F(Stm, MastersAndChannelsAreSentWhenTheyChange)
{
    cssim_stimulus secure = stimulus(5, DATA, 6, 1, 1);
    secure.is_secure = true;
    start();
    EXPECT_EQ(trace({stimulus(5, DATA, 1, 1), stimulus(5, DATA, 2, 1), stimulus(0xFF05, DATA, 3, 1),
                     stimulus(0xFF06, DATA, 4, 1), stimulus(0, DATA, 5, 1, 3), secure}),
              (Packets{"C8 5", "D8 1", "D8 2", "C16 ff05", "D8 3", "C8 6", "D8 4", "M8 43", "D8 5",
                       "M8 1", "C8 5", "D8 6"}));
}

TEST_F(Stm, TimestampsAreOfTheWritesCycle)
{
    start({}, {0, true, 1000});
    advance(0x1000 - now());
    stimulate(stm, {stimulus(0, CSSIM_STM_DATA_MARKED_TIMESTAMPED, 1),
                    stimulus(0, CSSIM_STM_FLAG_TIMESTAMPED)});
    write(stm, STMTSSTIMR, 1);
    stimulate(stm, {stimulus(0, DATA, 2), stimulus(0, DATA, 3)});
    EXPECT_EQ(collect(sink), (Packets{"ASYNC", "VERSION 3", "FREQ 3e8", "M8 40", "D32MTS 1 @1000",
                                      "FLAG_TS @1004", "D32TS 2 @1028", "D32 3"}));
}

TEST_F(Stm, CompressionDropsLeadingZeros)
{
    start({}, {0, false, 0, true});
    EXPECT_EQ(trace({stimulus(0, DATA, 0xF, 8), stimulus(0, DATA, 0x10, 8),
                     stimulus(0, DATA, 0x10000, 8)}),
              (Packets{"D4 f", "D8 10", "D32 10000"}));
}

TEST_F(Stm, TheOriginalSplitsEveryWideWrite)
{
    start({{"model", 0}, {"wide-writes", 1}});
    EXPECT_EQ(read(stm, reg::PIDR0), 0x62U);
    EXPECT_EQ(cssim_fw_stm_data_bytes(device(stm)), 4U);
    EXPECT_EQ(trace({stimulus(0, CSSIM_STM_DATA_MARKED, 0x100000002, 8)}),
              (Packets{"D32M 1", "D32M 2"}));
    EXPECT_EQ(counter(stm, "writes_split"), 1U);
}

TEST_F(Stm, WideWritesFromAarch32AndUnalignedOnesAreCounted)
{
    cssim_stimulus wide = stimulus(0, DATA, 0x100000002, 8);
    wide.is_aarch32 = true;
    start();
    EXPECT_EQ(trace({wide, stimulus(0, DATA + 1, 9), stimulus(0, DATA + 4, 8)}),
              (Packets{"D32 2", "D32 1", "D32 9", "D32 8"}));
    EXPECT_EQ(counter(stm, "writes_split"), 1U);
    EXPECT_EQ(counter(stm, "writes_unaligned"), 1U);
}

TEST_F(Stm, SyncsComeByTheByteAndRestateMasterAndChannel)
{
    start({}, {0, false, 0, false, 10});
    EXPECT_EQ(trace(Writes(3, stimulus(7, DATA, 1))),
              (Packets{"C8 7", "D32 1", "D32 1", "ASYNC", "VERSION 3", "M8 40", "C8 7", "D32 1"}));
}

TEST_F(Stm, GuaranteedWritesStallAndLoseNothing)
{
    start({{"write-cycles", 1}, {"fifo-size", 16}});
    EXPECT_EQ(trace(Writes(1000, stimulus(0, DATA, 1, 8))), Packets(1000, "D64 1"));
    // 17 nibbles each, on a bus that takes 8 a cycle.
    EXPECT_NEAR(double(counter(stm, "write_stall_cycles")), 1000 * (17.0 / 8 - 1), 10);
}

TEST_F(Stm, InvariantWritesDropAndAreReported)
{
    start({{"write-cycles", 1}, {"fifo-size", 16}});
    const uint64_t began = now();
    stimulate(stm, Writes(100, stimulus(3, DROPPABLE, 1, 8)));
    EXPECT_EQ(now() - began, 100U);
    const Packets packets = collect(sink);
    const auto error = std::find(packets.begin(), packets.end(), "MERR 0");

    ASSERT_LT(error + 2, packets.end());
    EXPECT_EQ(error[1], "C8 3");
    EXPECT_EQ(std::count(packets.begin(), packets.end(), "D64 1") + counter(stm, "writes_dropped"),
              100U);
}

TEST_F(Stm, ABlockedPathEndsTheCallAndSeveralMastersMakeAGlobalError)
{
    const Writes writes(1000, stimulus(0, DATA));
    start({}, {}, CSSIM_FW_TMC_SOFTWARE_FIFO);
    EXPECT_LT(cssim_stm_write(platform.get(), stm, writes.data(), writes.size()), 200U);
    stimulate(stm, {stimulus(0, DROPPABLE), stimulus(0, DROPPABLE, 0, 4, 1)});

    Bytes frames = read_tmc(sink);
    stimulate(stm, {stimulus(0, DATA, 5)});
    stop_tmc(sink);
    const Bytes rest = read_tmc(sink);
    frames.insert(frames.end(), rest.begin(), rest.end());
    const Packets packets = list_stp(bytes_of(frames, STM_ID));
    const Packets ending{"GERR 0", "M8 40", "D32 5"};
    EXPECT_NE(std::search(packets.begin(), packets.end(), ending.begin(), ending.end()),
              packets.end());
}

TEST_F(Stm, PortsCanBeSelectedAndOverridden)
{
    start({{"channels", 1024}}, {0, true});
    write(stm, STMSPER, 0x2);
    write(stm, STMSPSCR, 0x6U << 20 | 3);        // groups 2 and 3
    write(stm, STMSPMSCR, 0x81U << 15 | 1);      // master 0x40
    write(stm, STMSPOVERRIDER, 0xC3U << 15 | 4); // timestamps for port 0x61
    advance(0x1000 - now());
    EXPECT_EQ(
        trace({stimulus(0x61, DATA, 1), stimulus(0x01, DATA), stimulus(0x40, DATA),
               stimulus(0x41, DATA, 2), stimulus(0x41, DATA, 0, 4, 1), stimulus(0x441, DATA)}),
        (Packets{"C8 61", "D32TS 1 @1000", "C8 41", "D32 2"}));
    EXPECT_EQ(read(stm, reg::DEVID), 1024U);
}

TEST_F(Stm, HardwareEventsHaveTheirOwnMaster)
{
    start({}, {0, false, 0, false, 0, uint64_t{1} << 40 | 2});
    for (const unsigned event : {40, 1, 1, 2, 64}) {
        cssim_stm_event(platform.get(), stm, event);
    }
    EXPECT_EQ(collect(sink), (Packets{"ASYNC", "VERSION 3", "M8 80", "MERR 0", "D8M 1", "D8M 28"}));
    EXPECT_EQ(counter(stm, "events_dropped"), 1U);
}

TEST_F(Stm, TriggersGoOnTheBusBehindTheirPackets)
{
    start({}, {0, false, 0, false, 0, 1});
    write(stm, STMSPTER, 0x4);
    write(stm, STMSPTRIGCSR, 0x19);
    write(stm, STMHETER, 1);
    write(stm, STMHEMCR, 0x81);
    for (const cssim_stimulus &each :
         {stimulus(2, DATA), stimulus(2, DATA), stimulus(0, CSSIM_STM_TRIGGER)}) {
        stimulate(stm, {each});
        advance(20);
    }
    cssim_stm_event(platform.get(), stm, 0);
    EXPECT_EQ(read(stm, STMSPTRIGCSR), 0x1BU);
    EXPECT_TRUE(read(sink, reg::STS) & reg::TRIGGERED);
    stop_tmc(sink);
    const Bytes frames = read_tmc(sink);
    EXPECT_EQ(bytes_of(frames, 0x7D), Bytes(3, STM_ID));
    EXPECT_EQ(deformat(frames).back().first, 0x7D);
}

TEST_F(Stm, DisablingOrAutoFlushSendsTheLastBytes)
{
    start();
    stimulate(stm, {stimulus(0, DATA, 1, 1)});
    advance(20);
    EXPECT_EQ(counter(sink, "bytes_accepted"), 16U);
    stimulate(stm, {stimulus(0, DATA, 1, 1)});
    write(stm, STMAUXCR, 1);
    advance(20);
    EXPECT_EQ(counter(sink, "bytes_accepted"), 18U);
    write(stm, STMAUXCR, 0);
    stimulate(stm, {stimulus(0, CSSIM_STM_FLAG)});
    EXPECT_EQ(read(stm, STMTCSR), 0xA00005U);
    EXPECT_EQ(cssim_fw_stm_disable(device(stm)), CSSIM_FW_OK);
    EXPECT_EQ(counter(sink, "bytes_accepted"), 19U);
    stop_tmc(sink);
    EXPECT_EQ(bytes_of(read_tmc(sink), STM_ID), written[stm]);
}

TEST_F(Stm, TheDriverSendsAMessageInTheWidestPackets)
{
    start();
    const auto store = [](void *owner, uint64_t address, uint64_t value, unsigned size) {
        cssim_register_place place{};
        ASSERT_TRUE(cssim_stm_locate(static_cast<cssim_platform *>(owner), address, &place));
        const cssim_stimulus each{value, place.offset, uint8_t(size)};
        cssim_stm_write(static_cast<cssim_platform *>(owner), place.node, &each, 1);
    };
    const cssim_fw_stm_channel channel{platform.get(), store, nodes[stm].stimulus_base, 9, 8};

    cssim_fw_stm_send(&channel, "12345678abc", 11);
    cssim_fw_stm_trigger(&channel);
    EXPECT_EQ(trace({}),
              (Packets{"C8 9", "D64 3837363534333231", "D16 6261", "D8 63", "FLAG", "TRIG 0"}));
}

} // namespace
