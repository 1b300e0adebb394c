#include "system_rig.h"

#include <algorithm>

namespace
{

constexpr unsigned INTACK = 0x010, APPSET = 0x014, APPCLEAR = 0x018, INEN = 0x020,
                   TRIGINSTATUS = 0x130, TRIGOUTSTATUS = 0x134, CHINSTATUS = 0x138,
                   CHOUTSTATUS = 0x13C, GATE = 0x140;

TEST(Cti, ChannelsCrossOnlyOpenGatesOfOneMatrix)
{
    SystemRig rig;
    const size_t near = rig.add(CSSIM_KIND_CTI);
    const size_t far = rig.add(CSSIM_KIND_CTI);
    const size_t apart = rig.add(CSSIM_KIND_CTI, {{"cti-ctm-id", 1}});
    rig.build();
    for (const size_t cti : {near, far, apart}) {
        cssim_fw_cti_map_output(rig.device(cti), 0, 0x1);
        cssim_fw_cti_map_output(rig.device(cti), 1, 0x2);
        cssim_fw_cti_enable(rig.device(cti), cti == near ? 0x1 : 0xF);
    }

    rig.write(near, APPSET, 0x3);
    EXPECT_EQ(rig.read(near, TRIGOUTSTATUS), 0x3U);
    EXPECT_EQ(rig.read(near, CHOUTSTATUS), 0x1U);
    EXPECT_EQ(rig.read(far, CHINSTATUS), 0x1U);
    EXPECT_EQ(rig.read(far, TRIGOUTSTATUS), 0x1U);
    EXPECT_EQ(rig.read(apart, TRIGOUTSTATUS), 0U);

    // No node acknowledges these outputs.
    rig.write(near, APPCLEAR, 0x3);
    EXPECT_EQ(rig.read(far, CHINSTATUS), 0U);
    EXPECT_EQ(rig.read(far, TRIGOUTSTATUS), 0x1U);
    rig.write(far, INTACK, 0x1);
    cssim_fw_cti_disable(rig.device(far));
    cssim_fw_cti_pulse(rig.device(near), 0x1);
    EXPECT_EQ(rig.read(far, TRIGOUTSTATUS), 0U);
    EXPECT_EQ(rig.counter(near, "outputs_raised"), 3U);
}

TEST(Cti, ItHasOnlyItsOwnTriggersAndChannels)
{
    SystemRig rig;
    const size_t cti = rig.add(CSSIM_KIND_CTI);
    rig.build();
    cssim_fw_cti_map_input(rig.device(cti), 7, ~0U);
    cssim_fw_cti_map_input(rig.device(cti), 8, ~0U);
    EXPECT_EQ(rig.read(cti, INEN + 4 * 7), 0xFU);
    EXPECT_EQ(rig.read(cti, INEN + 4 * 8), 0U);
    EXPECT_EQ(rig.read(cti, GATE), 0xFU);
    EXPECT_EQ(rig.read(cti, reg::DEVID), 0x40800U);
    rig.wire_input(cti, 8, cti, 0);
    EXPECT_EQ(rig.check(), "node1 has no trigger 8; it has 8, numbered from 0");
}

// An STM's port trigger crosses the matrix to its sink, whose stop comes back as a hardware event.
Packets stop_by_trigger(bool ctis_come_first, bool steps)
{
    SystemRig rig;
    size_t ctis[2] = {};
    const auto add_ctis = [&] {
        ctis[!ctis_come_first] = rig.add(CSSIM_KIND_CTI);
        ctis[ctis_come_first] = rig.add(CSSIM_KIND_CTI);
    };
    if (ctis_come_first) {
        add_ctis();
    }
    const size_t stm = rig.add_stm();
    const size_t replicator = rig.add(CSSIM_KIND_STATIC_REPLICATOR);
    const size_t stopped = rig.add(CSSIM_KIND_ETB);
    const size_t witness = rig.add(CSSIM_KIND_ETB);
    if (!ctis_come_first) {
        add_ctis();
    }
    rig.link(stm, replicator);
    rig.link(replicator, stopped);
    rig.link(replicator, witness, 0, 1);
    rig.wire_input(ctis[0], 4, stm, CSSIM_STM_PORT_TRIGGER);
    rig.wire_output(ctis[0], 4, stm, CSSIM_SIGNAL_EXTERNAL_INPUT);
    rig.wire_input(ctis[1], 1, stopped, CSSIM_SINK_ACQUISITION_COMPLETE);
    rig.wire_output(ctis[1], 6, stopped, CSSIM_SIGNAL_TRIGGER);
    rig.build(steps);

    cssim_fw_cti_map_input(rig.device(ctis[0]), 4, 0x1);
    cssim_fw_cti_map_output(rig.device(ctis[1]), 6, 0x1);
    cssim_fw_cti_map_input(rig.device(ctis[1]), 1, 0x2);
    cssim_fw_cti_map_output(rig.device(ctis[0]), 4, 0x2);
    for (const size_t cti : ctis) {
        cssim_fw_cti_enable(rig.device(cti), 0xF);
    }
    rig.start_tmc(stopped);
    rig.start_tmc(witness);
    cssim_fw_stop_on_trigger(rig.device(stopped));
    rig.start_stm(stm, {0, true, 0, false, 0, 1});
    rig.write(stm, 0xE20, 0x2);
    Writes writes(100, stimulus(0, CSSIM_STM_DATA, 1));
    writes[50] = stimulus(1, CSSIM_STM_DATA, 2);
    rig.stimulate(stm, writes);

    EXPECT_TRUE(cssim_fw_has_stopped(rig.device(stopped)));
    EXPECT_EQ(rig.read(ctis[1], TRIGINSTATUS), 0x2U);
    const Bytes frames = rig.read_tmc(stopped);
    const Packets kept = list_stp(bytes_of(frames, STM_ID));
    EXPECT_EQ(bytes_of(frames, 0x7D).size(), 1U);
    EXPECT_EQ(std::count(kept.begin(), kept.end(), "D32 2"), 1);
    EXPECT_NEAR(double(std::count(kept.begin(), kept.end(), "D32 1")), 51, 1);
    EXPECT_EQ(rig.counter(stm, "events"), 1U);
    return rig.collect(witness);
}

TEST(Cti, ATriggerStopsASinkWhateverTheOrderOfNodes)
{
    const Packets packets = stop_by_trigger(false, true);

    EXPECT_EQ(stop_by_trigger(true, true), packets);
    EXPECT_EQ(stop_by_trigger(false, false), packets);
    EXPECT_EQ(stop_by_trigger(true, false), packets);
}

// The cycles in which one unit's comparator shows on its own output, and on another unit's.
std::pair<uint64_t, uint64_t> relay_between_units(bool steps)
{
    constexpr unsigned TRCEVENTCTL0R = 0x020, TRCEXTINSELR = 0x120, TRCRSCTLR2 = 0x208,
                       TRCACVR = 0x400;
    SystemRig rig;
    const size_t listener = rig.add(CSSIM_KIND_ETM4);
    const size_t watcher = rig.add(CSSIM_KIND_ETM4);
    const size_t cti = rig.add(CSSIM_KIND_CTI);
    const cssim_fw_trace_options options = etm_options();
    rig.wire_input(cti, 4, watcher, 0);
    rig.wire_output(cti, 5, listener, CSSIM_SIGNAL_EXTERNAL_INPUT + 1);
    rig.build(steps);

    cssim_fw_cti_map_input(rig.device(cti), 4, 0x8);
    cssim_fw_cti_map_output(rig.device(cti), 5, 0x8);
    cssim_fw_cti_enable(rig.device(cti), 0);
    for (const size_t etm : {listener, watcher}) {
        EXPECT_EQ(cssim_fw_etm4.configure(rig.device(etm), &options), CSSIM_FW_OK);
        rig.write(etm, TRCACVR, 0x9000);
        rig.write(etm, TRCEXTINSELR, 1);
        rig.write(etm, TRCRSCTLR2, etm == watcher ? 0x40001 : 0x00001);
        rig.write(etm, TRCEVENTCTL0R, 2);
        EXPECT_EQ(cssim_fw_etm4.enable(rig.device(etm), true), CSSIM_FW_OK);
    }
    rig.feed(listener, Program::far_jumps(400, 8));
    rig.run(watcher, Program::far_jumps(100, 8)
                         .block(0x9000, 1, CSSIM_END_DIRECT)
                         .block(0x100, 1, CSSIM_END_DIRECT));
    rig.advance(100);
    EXPECT_EQ(rig.pulses[listener].size(), 1U);
    return {rig.pulses[watcher].at(0).first, rig.pulses[listener].at(0).first};
}

TEST(Cti, OneTraceUnitsEventReachesAnotherInTheNextCycle)
{
    const auto [sent, seen] = relay_between_units(true);

    EXPECT_EQ(seen, sent + 1);
    EXPECT_EQ(relay_between_units(false), std::pair(sent, seen));
}

TEST(Cti, AFullBufferFlushesAndStopsItself)
{
    SystemRig rig;
    const size_t etm = rig.add(CSSIM_KIND_ETM4);
    const size_t etb = rig.add(CSSIM_KIND_ETB, {{"ram-size", 4096}});
    const size_t cti = rig.add(CSSIM_KIND_CTI);
    rig.link(etm, etb);
    rig.wire_input(cti, 0, etb, CSSIM_SINK_FULL);
    rig.wire_output(cti, 0, etb, CSSIM_SIGNAL_FLUSH);
    rig.build();
    cssim_fw_cti_map_input(rig.device(cti), 0, 0x4);
    cssim_fw_cti_map_output(rig.device(cti), 0, 0x4);
    cssim_fw_cti_enable(rig.device(cti), 0);
    rig.start_tmc(etb);
    rig.write(etb, reg::FFCR, 0x1011);
    rig.start_etm(etm, etm_options());
    rig.run(etm, Program::far_jumps(5000, 16));

    EXPECT_TRUE(cssim_fw_has_stopped(rig.device(etb)));
    EXPECT_NEAR(double(rig.counter(etb, "bytes_stored")), 4096 + 32, 32);
}

} // namespace
