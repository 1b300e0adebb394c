// Q elements, speculation, the ETE's own packets, cores and power.
#include "etm4_bench.h"

namespace
{

using namespace reg;
using Elements = Etm4Bench;

TEST_F(Elements, BroadcastGivesTargetsOnlyInsideItsRanges)
{
    options.branch_broadcast = true;
    const Bytes bytes = trace(visits({0x1000, 0x2010, 0x2020, 0x2030, 0x1000, 0x1010}),
                              {{TRCACVR, 0x2000}, {TRCACVR + 8, 0x2FFF}, {TRCBBCTLR, 0x101}});
    EXPECT_EQ(bytes, join({info(),
                           trace_on(0x1000),
                           {0xDB, 0x9D, 0x08, 0x10, 0, 0, 0, 0, 0, 0},
                           {0xF7, 0x95, 0x0C},
                           {0xF7, 0x92},
                           {0xF7}}));
}

TEST_F(Elements, AQElementCountsUpToTheNextIndirectBranch)
{
    make(CSSIM_KIND_ETE, {{"q-elements", 1}});
    options.q_elements = true;
    Program program = branches("ENE");
    program.blocks.back().ending = CSSIM_END_INDIRECT;
    program.block(0x1100, 1, CSSIM_END_DIRECT).block(0x1200, 1, CSSIM_END_NONE);
    // Six instructions that lead to 0x1028. A lone branch is an atom.
    EXPECT_EQ(trace(program),
              join({info(), trace_on(0x1000), {0xA5, 0x0A, 6, 0xF7, 0x95, 0x40, 0xF7}}));
}

TEST_F(Elements, AFullQElementMayGoWithoutItsCount)
{
    make(CSSIM_KIND_ETM4, {{"q-elements", 1}});
    EXPECT_EQ(trace(branches(std::string(18, 'N')), {{TRCCONFIGR, 0x6000}}),
              join({info(),
                    trace_on(0x1000),
                    {0xAF, 0x9D, 0x20, 0x08, 0, 0, 0, 0, 0, 0},
                    {0xA5, 0x24, 4}}));
}

TEST_F(Elements, QElementsKeepToTheirRanges)
{
    make(CSSIM_KIND_ETE, {{"q-elements", 1}});
    options.q_elements = true;
    EXPECT_EQ(
        trace(branches("NNNN"), {{TRCACVR, 0x1010}, {TRCACVR + 8, 0x2000}, {TRCQCTLR, 0x101}}),
        join({info(), trace_on(0x1000), {0xD8, 0xA5, 0x08, 4}}));
}

TEST_F(Elements, ASourceAddressStandsForTheBranchesNotTaken)
{
    make(CSSIM_KIND_ETE, {{"source-addresses", 1}});
    EXPECT_EQ(trace(branches("NNNENEN")), join({info(), trace_on(0x1000), {0xB4, 0x07, 0xFA}}));
}

TEST_F(Elements, AMarkerComesBeforeEachTimestamp)
{
    hold_timestamps_at_zero();
    make(CSSIM_KIND_ETE, {{"timestamp-markers", 1}});
    options.timestamps = true;
    EXPECT_EQ(trace(branches("E")),
              join({info(), trace_on(0x1000), {0x88, 0x02, 0, 0xF7, 0x88, 0x02, 0}}));
    EXPECT_EQ(read(etm, 0xFBC), 0x47715A13U);
}

Program transactions()
{
    return Program()
        .block(0x1000, 1, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_START})
        .block(0x1004, 1, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_START})
        .block(0x1008, 1, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_COMMIT})
        .block(0x100C, 1, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_COMMIT})
        .block(0x1010, 1, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_START})
        .block(0x1014, 4, CSSIM_END_NONE)
        .event({CSSIM_EVENT_TRANSACTION_FAILURE, {}, {}, 0, 0x1014})
        .block(0x1014, 1, CSSIM_END_NONE);
}

TEST_F(Elements, AnEteShowsTheOutermostTransaction)
{
    make(CSSIM_KIND_ETE);
    EXPECT_EQ(trace(transactions()), join({info(),
                                           trace_on(0x1000),
                                           {0xF7, 0x0A, 0xF7, 0x0B},
                                           {0xF7, 0x0A, 0x06, 0x31, 0x70, 0x95, 0x85, 0x08}}));
}

TEST_F(Elements, AnEtm4ShowsAFailedTransactionAsAGap)
{
    const Bytes bytes = trace(transactions());
    EXPECT_EQ(bytes, join({info(), trace_on(0x1000), trace_on(0x1014)}));
}

TEST_F(Elements, ThePredictorLearnsALoopAndMissesItsEnd)
{
    make(CSSIM_KIND_ETE, {{"speculation-depth", 1}});
    Program program;
    for (int i = 0; i < 5; i++) {
        program.block(0x1000, 1, CSSIM_END_CONDITIONAL);
    }
    const Bytes bytes =
        trace(program.block(0x1004, 1, CSSIM_END_DIRECT).block(0x400, 1, CSSIM_END_NONE));
    const Bytes right = {0xF7, 0x2D, 1};
    const Bytes end = join({right, right, {0xF7, 0x30, 0x2D, 1}, right});
    EXPECT_EQ(Bytes(bytes.end() - long(end.size()), bytes.end()), end);
    EXPECT_EQ(read(etm, TRCIDR8), 1U);
}

TEST_F(Elements, CycleCountsCarryCommitsIfTheIdsSaySo)
{
    options.cycle_threshold = 4;
    for (const bool carries : {false, true}) {
        make(CSSIM_KIND_ETE,
             {{"speculation-depth", 1}, {"commits-in-counts", carries}, {"branch-penalty", 4}});
        const Bytes bytes = trace(visits({0x1000, 0x1100, 0x1200}).block(0x400, 1, CSSIM_END_NONE));
        const Bytes unknown = carries ? Bytes{0xF7, 0x0F, 1} : Bytes{0xF7, 0x2D, 1, 0x0F};
        const Bytes five = carries ? Bytes{0xF7, 0x11} : Bytes{0xF7, 0x2D, 1, 0x11};
        EXPECT_EQ(bytes, join({{0x01, 0x09, 0x01, 4}, trace_on(0x1000), unknown, five, five}));
        EXPECT_EQ(read(etm, TRCIDR0) >> 29 & 1, !carries);
    }
}

TEST_F(Elements, TheSeedDecidesTheWrongPaths)
{
    const auto bytes_with = [this](uint64_t seed) {
        make(CSSIM_KIND_ETM4, {{"speculation-depth", 8}, {"speculation-seed", seed}});
        return trace(branches("ENNEENENNNEE"));
    };
    const Bytes first = bytes_with(1);

    EXPECT_EQ(bytes_with(1), first);
    EXPECT_NE(bytes_with(2), first);
}

using Cores = Etm4Bench;

TEST_F(Cores, ACortexA53HasItsIdsAndAVmidOfOneByte)
{
    make(CSSIM_KIND_ETM4, {{"core", core(CSSIM_KIND_ETM4, "cortex-a53")}});
    const Bytes bytes = trace(Program()
                                  .event({CSSIM_EVENT_CONTEXT, {0, 7, 0, false, 0x1234}})
                                  .block(0x1000, 1, CSSIM_END_NONE),
                              {{TRCCONFIGR, 0xE080}});
    EXPECT_EQ(Bytes(bytes.end() - 2, bytes.end()), (Bytes{0x70, 0x34}));
    EXPECT_EQ(read(etm, TRCCONFIGR), 0x81U);
    const uint32_t ids[] = {0x28000EA1, 0x4100F403, 0x488, 0x0D7B0004, 0x11170004, 0x28C7081E};
    for (unsigned i = 0; i < std::size(ids); i++) {
        EXPECT_EQ(read(etm, TRCIDR0 + 4 * i), ids[i]);
    }
    EXPECT_EQ(read(etm, PIDR0), 0x5DU);
    EXPECT_EQ(read(etm, PIDR0 + 4), 0xB9U);
}

TEST_F(Cores, WhatTheIdsDenyIsReserved)
{
    make(CSSIM_KIND_ETM4, {{"core", core(CSSIM_KIND_ETM4, "thunderx2")}});
    device(etm);
    const RegisterWrites kept = {{TRCSTALLCTLR, 0},
                                 {TRCQCTLR, 0},
                                 {TRCCNTVR + 8, 0},
                                 {TRCEVENTCTL1R, 0xF},
                                 {TRCCONFIGR, 0x88D9}};
    for (const auto &[offset, value] : kept) {
        write(etm, offset, ~0U);
        EXPECT_EQ(read(etm, offset), value) << offset;
    }
    EXPECT_EQ(cssim_platform_ignored_writes(platform.get(), etm), 3U);
    options.return_stack = true;
    EXPECT_EQ(cssim_fw_etm4.configure(device(etm), &options), CSSIM_FW_UNSUPPORTED);
}

TEST_F(Cores, AnEteWithTwoEventsHasNoThird)
{
    make(CSSIM_KIND_ETE, {{"core", core(CSSIM_KIND_ETE, "arm-fvp")}});
    write(etm, TRCEVENTCTL0R, 0x01010101);
    write(etm, TRCEVENTCTL1R, 0xF);
    EXPECT_EQ(read(etm, TRCEVENTCTL0R), 0x0101U);
    EXPECT_EQ(read(etm, TRCEVENTCTL1R), 3U);
}

class Power : public Etm4Bench
{
protected:
    bool answers(unsigned offset)
    {
        uint32_t value = 0;
        return cssim_platform_read(platform.get(), nodes[etm].base + offset, &value);
    }

    bool set_power(bool is_on)
    {
        return cssim_platform_set_power(platform.get(), etm, is_on);
    }
};

TEST_F(Power, ItsLossEndsTheTraceAndErasesTheProgramming)
{
    make(CSSIM_KIND_ETM4, {{"power-up-request", 0}});
    ASSERT_EQ(cssim_fw_claim(device(etm)), CSSIM_FW_OK);
    EXPECT_EQ(read(etm, TRCPDSR), 0x23U);
    start_etm(etm, options, {{TRCPDCR, 8}, {TRCACVR + 4, 5}});
    EXPECT_EQ(read(etm, TRCPDSR), 1U);
    run(etm, branches("E"));

    EXPECT_FALSE(set_power(false));
    EXPECT_EQ(written[etm].back(), 0xF7);
    EXPECT_EQ(read(etm, TRCPDSR), 0x22U);
    EXPECT_EQ(read(etm, PIDR0), 0x0CU);
    EXPECT_FALSE(answers(TRCIDR0) || answers(CLAIMCLR) || answers(TRCOSLSR));

    EXPECT_TRUE(set_power(true));
    EXPECT_EQ(read(etm, TRCPDSR), 0x23U);
    EXPECT_EQ(read(etm, TRCPDSR), 0x21U);
    EXPECT_EQ(read(etm, TRCPRGCTLR) | read(etm, TRCACVR + 4) | read(etm, CLAIMCLR), 0U);
    written.clear();
    run(etm, branches("EEE"));
    EXPECT_TRUE(written[etm].empty());
}

TEST_F(Power, ThePowerUpRequestHoldsItOnAndBringsItBack)
{
    make();
    start_etm(etm, options, {{TRCPDCR, 8}});
    EXPECT_TRUE(set_power(false));
    EXPECT_EQ(read(etm, TRCPRGCTLR), 1U);
    write(etm, TRCPDCR, 0);
    EXPECT_FALSE(answers(TRCPRGCTLR));
    write(etm, TRCPDCR, 8);
    EXPECT_EQ(read(etm, TRCPRGCTLR), 0U);
    EXPECT_EQ(read(etm, TRCPDSR), 0x23U);
}

TEST_F(Power, SavingAndRestoringUnderTheOsLockResumesWithASync)
{
    RegisterWrites saved;
    make();
    start_etm(etm, options, {{TRCCNTVR, 1000}, {TRCCNTCTLR, 1}});
    run(etm, branches("EEE"));
    advance(100);
    write(etm, TRCOSLAR, 1);
    for (const unsigned offset : {TRCPRGCTLR, TRCCONFIGR, 0x040U, TRCVICTLR, TRCCNTVR}) {
        saved.emplace_back(offset, read(etm, offset));
    }
    set_power(false);
    set_power(true);
    for (const auto &[offset, value] : saved) {
        write(etm, offset, value);
    }
    written.clear();
    write(etm, TRCOSLAR, 0);
    run(etm, branches(""));
    EXPECT_EQ(written[etm], join({Bytes(11), {0x80}, info(), trace_on(0x1000)}));
    EXPECT_EQ(marks[etm].back().trace_id, options.trace_id);
    EXPECT_EQ(read(etm, TRCCNTVR), 1000U - 12);
}

TEST_F(Power, AnEteTakesItsTrbeWithIt)
{
    uint64_t value = 0;
    etm = add(CSSIM_KIND_ETE);
    const size_t trbe = add_trbe(etm);
    build();
    ASSERT_EQ(cssim_fw_trbe_enable(device(trbe), MEMORY, 0x1000), CSSIM_FW_OK);
    start_etm(etm, options);
    run(etm, branches("E"));

    EXPECT_FALSE(set_power(false));
    EXPECT_EQ(counter(trbe, "bytes_stored"), written[etm].size());
    EXPECT_FALSE(cssim_platform_system_read(platform.get(), nodes[etm].cpu, TRFCR_EL1, &value));
    set_power(true);
    EXPECT_EQ(system_read(trbe, TRBLIMITR) | system_read(etm, TRFCR_EL1), 0U);
    EXPECT_EQ(read(etm, TRCOSLSR), 0x12U);
}

TEST_F(Power, SomeSystemsFaultUnderTheOsLock)
{
    make(CSSIM_KIND_ETM4, {{"os-lock-faults", 1}});
    EXPECT_FALSE(answers(TRCIDR0 + 4));
    EXPECT_EQ(read(etm, TRCOSLSR), 0xAU);
    EXPECT_EQ(read(etm, LSR), 0U);
    write(etm, LAR, 0);
    write(etm, TRCOSLAR, 0);
    EXPECT_EQ(read(etm, TRCIDR0 + 4), 0x4100F420U);
    EXPECT_EQ(trace(branches("")), join({info(), trace_on(0x1000)}));
}

} // namespace
