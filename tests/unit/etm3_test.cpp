// PTM and ETMv3. The packets and offsets are worked out from Arm's manuals.
#include "rig.h"

namespace
{

constexpr unsigned ETMCR = 0x000, ETMCCR = 0x004, ETMTRIGGER = 0x008, ETMSR = 0x010,
                   ETMTEEVR = 0x020, ETMCNTENR1 = 0x150, ETMCNTVR1 = 0x170, ETMSQ12EVR = 0x180,
                   ETMSQR = 0x19C, ETMIDR = 0x1E4, ETMTRACEIDR = 0x200, ETMOSLAR = 0x300,
                   ETMOSLSR = 0x304;

Program user_program()
{
    return Program().context(0, 0, true);
}

cssim_event access(uint8_t instruction, uint32_t address, uint32_t value)
{
    cssim_event event{CSSIM_EVENT_ACCESS};
    event.instruction = instruction;
    event.access = {address, value, 4, true};
    return event;
}

cssim_event failed(uint8_t instruction)
{
    cssim_event event{CSSIM_EVENT_FAILED_CONDITION};
    event.instruction = instruction;
    return event;
}

class Etm3 : public testing::Test, protected Rig
{
protected:
    void configure(cssim_kind kind, const Settings &settings = {})
    {
        etm = add(kind, settings);
        build();
        ASSERT_EQ(cssim_fw_etm3.configure(device(etm), &options), CSSIM_FW_OK);
    }

    // What follows the A-sync.
    Bytes finish(const Program &program)
    {
        const Bytes async{0, 0, 0, 0, 0, 0x80};
        bool started = false;

        EXPECT_EQ(cssim_fw_etm3.enable(device(etm), true), CSSIM_FW_OK);
        run(etm, program);
        EXPECT_EQ(cssim_fw_etm3.disable(device(etm), &started), CSSIM_FW_OK);
        const Bytes &all = written[etm];
        EXPECT_EQ(Bytes(all.begin(), all.begin() + 6), async);
        return {all.begin() + 6, all.end()};
    }

    Bytes trace(cssim_kind kind, const Program &program, const Settings &settings = {})
    {
        configure(kind, settings);
        return finish(program);
    }

    cssim_fw_trace_options options = etm_options();
    size_t etm = 0;
};

TEST_F(Etm3, APtmPacksFiveAtomsAndCompressesAddresses)
{
    Program program = user_program().block(0x1000, 2, CSSIM_END_CONDITIONAL);
    for (int i = 0; i < 5; i++) {
        program.block(0x1008, 1, CSSIM_END_CONDITIONAL);
    }
    program.block(0x1008, 1, CSSIM_END_INDIRECT)
        .block(0x1010, 1, CSSIM_END_INDIRECT)
        .block(0x2000, 1, CSSIM_END_INDIRECT)
        .t32_block(0x2000, "2", CSSIM_END_NONE);
    EXPECT_EQ(trace(CSSIM_KIND_PTM, program), Bytes({0x08, 0x00, 0x10, 0, 0, 0x29, 0xE0, 0x84, 0x09,
                                                     0x81, 0x20, 0x81, 0xC0, 0x80, 0x80, 0x10}));
}

TEST_F(Etm3, APtmUpdatesItsWaypointBeforeAnException)
{
    const Program program = user_program()
                                .t32_block(0x1000, "42", CSSIM_END_NONE)
                                .exception(CSSIM_EXCEPTION_CALL, 0x1007, 0xFFFF0008);
    EXPECT_EQ(trace(CSSIM_KIND_PTM, program), Bytes({0x08, 0x01, 0x10, 0, 0, 0x29, 0x72, 0x05, 0x85,
                                                     0x80, 0xFE, 0xFF, 0x4F, 0x15}));
}

TEST_F(Etm3, AReturnOnThePtmsStackIsAnAtom)
{
    options.return_stack = true;
    const Program program = user_program()
                                .block(0x1000, 1, CSSIM_END_DIRECT)
                                .call()
                                .block(0x2000, 1, CSSIM_END_INDIRECT)
                                .block(0x1004, 1, CSSIM_END_INDIRECT)
                                .block(0x1004, 1, CSSIM_END_NONE);
    EXPECT_EQ(trace(CSSIM_KIND_PTM, program), Bytes({0x08, 0x00, 0x10, 0, 0, 0x29, 0x88, 0x03}));
}

TEST_F(Etm3, ACycleAccuratePtmCountsUpToEachBranch)
{
    options.cycle_threshold = 1;
    const Program program = user_program()
                                .block(0x1000, 3, CSSIM_END_CONDITIONAL)
                                .block(0x100C, 16, CSSIM_END_NONE)
                                .block(0x104C, 4, CSSIM_END_INDIRECT)
                                .block(0x1000, 1, CSSIM_END_NONE);
    const Bytes bytes = trace(CSSIM_KIND_PTM, program, {{"branch-penalty", 0}});
    EXPECT_EQ(Bytes(bytes.end() - 4, bytes.end()), Bytes({0x8E, 0x01, 0x50, 0x01}));
}

TEST_F(Etm3, AnEtm3HasAnAtomForEachInstruction)
{
    const Program program = user_program()
                                .block(0x1000, 4, CSSIM_END_CONDITIONAL)
                                .event(failed(1))
                                .block(0x1010, 16, CSSIM_END_NONE)
                                .block(0x1050, 1, CSSIM_END_INDIRECT)
                                .block(0x1000, 1, CSSIM_END_NONE);
    EXPECT_EQ(trace(CSSIM_KIND_ETM3, program),
              Bytes({0x08, 0x29, 0x00, 0x10, 0, 0, 0xC4, 0xC4, 0xBC, 0x88, 0x01, 0x84}));
}

TEST_F(Etm3, ACycleAccurateEtm3HasAWForEachCycle)
{
    options.cycle_threshold = 1;
    const Program program =
        user_program().block(0x1000, 2, CSSIM_END_DIRECT).block(0x2000, 1, CSSIM_END_NONE);
    const Bytes bytes = trace(CSSIM_KIND_ETM3, program, {{"branch-penalty", 10}});
    EXPECT_EQ(bytes[0], 0x70);
    EXPECT_EQ(Bytes(bytes.end() - 4, bytes.end()), Bytes({0x88, 0xBC, 0xA4, 0x84}));
}

TEST_F(Etm3, DataFollowsItsInstructionAndViewDataFiltersIt)
{
    options.data_addresses = options.data_values = options.has_data_range = true;
    options.data_first = 0x8000;
    options.data_last = 0x80FF;
    const Program program = user_program()
                                .block(0x1000, 4, CSSIM_END_NONE)
                                .event(access(0, 0x7FFC, 1))
                                .event(access(1, 0x8010, 0x1234))
                                .event(access(1, 0x8014, 0))
                                .event(access(3, 0x8020, 0x12345678));
    EXPECT_EQ(trace(CSSIM_KIND_ETM3, program),
              Bytes({0x08, 0x29, 0x00, 0x10, 0,    0,    0x88, 0x2A, 0x90, 0x80, 0x82, 0x80,
                     0x00, 0x34, 0x12, 0x02, 0x88, 0x2E, 0x20, 0x78, 0x56, 0x34, 0x12}));
}

TEST_F(Etm3, ACounterMovesTheSequencerWhichEnablesTraceAndTriggers)
{
    configure(CSSIM_KIND_ETM3);
    write(etm, ETMCNTVR1, 3);
    write(etm, ETMCNTENR1, 0x6F);
    write(etm, ETMSQ12EVR, 0x40);
    write(etm, ETMTEEVR, 0x51);
    write(etm, ETMTRIGGER, 0x51);
    EXPECT_EQ(finish(user_program().block(0x1000, 6, CSSIM_END_NONE)),
              Bytes({0x0C, 0x08, 0x29, 0x10, 0x10, 0, 0, 0x88}));
    EXPECT_EQ(read(etm, ETMCNTVR1), 0U);
    EXPECT_EQ(read(etm, ETMSQR), 1U);
    EXPECT_EQ(read(etm, ETMSR), 0xEU);
}

TEST_F(Etm3, AnExternalInputIsAResource)
{
    configure(CSSIM_KIND_PTM);
    write(etm, ETMSQ12EVR, 0x62);
    ASSERT_EQ(cssim_fw_etm3.enable(device(etm), true), CSSIM_FW_OK);
    for (const unsigned input : {1, 2}) {
        cssim_platform_signal(platform.get(), etm,
                              cssim_signal(CSSIM_SIGNAL_EXTERNAL_INPUT + input));
        run(etm, user_program().block(0x1000, 1, CSSIM_END_NONE));
        EXPECT_EQ(read(etm, ETMSQR), input - 1);
    }
}

TEST_F(Etm3, TheCoreDecidesTheIdsAndTheOptions)
{
    const size_t a7 = add(CSSIM_KIND_ETM3, {{"fifofull", 0}});
    const size_t a8 = add(CSSIM_KIND_ETM3, {{"core", 1}});
    build();
    EXPECT_EQ(read(a7, ETMIDR), 0x410CF250U);
    EXPECT_EQ(read(a7, ETMCCR), 0x8D014024U);
    EXPECT_EQ(read(a8, ETMIDR) >> 4 & 0xFF, 0x23U);
    options.timestamps = true;
    EXPECT_EQ(cssim_fw_etm3.configure(device(a7), &options), CSSIM_FW_OK);
    EXPECT_EQ(read(a7, ETMCR), 0x10000C60U);
    EXPECT_EQ(cssim_fw_etm3.configure(device(a8), &options), CSSIM_FW_UNSUPPORTED);
}

TEST_F(Etm3, TheOsLockHoldsItIdleAndCp14NeedsNoSoftwareLock)
{
    const auto cp14 = [](unsigned offset) {
        return CSSIM_CP14_REGISTER(1, offset >> 9, offset >> 2 & 15, offset >> 6 & 7);
    };
    etm = add(CSSIM_KIND_PTM);
    build();
    write(etm, ETMTRACEIDR, 1);
    system_write(etm, cp14(ETMTRACEIDR), system_read(etm, cp14(ETMTRACEIDR)) + 0x20);
    EXPECT_EQ(read(etm, ETMTRACEIDR), 0x20U);

    system_write(etm, cp14(ETMCR), 0);
    EXPECT_EQ(read(etm, ETMOSLSR), 0xAU);
    EXPECT_FALSE(cssim_platform_is_tracing(platform.get(), etm));
    write(etm, ETMOSLAR, 0);
    EXPECT_TRUE(cssim_platform_is_tracing(platform.get(), etm));
}

TEST(Aarch32, AnItBlockMakesABranchConditionalAcrossBlocks)
{
    const uint8_t itt_add_return[] = {0x04, 0xBF, 0x01, 0x30, 0x70, 0x47};
    const uint8_t *const bx_lr = itt_add_return + 4;

    EXPECT_EQ(cssim_block_from_aarch32(1, itt_add_return, 6, 0).ending,
              CSSIM_END_CONDITIONAL_INDIRECT);
    EXPECT_EQ(cssim_block_from_aarch32(5, bx_lr, 2, 1).ending, CSSIM_END_CONDITIONAL_INDIRECT);
    EXPECT_EQ(cssim_block_from_aarch32(3, itt_add_return + 2, 4, 1).ending, CSSIM_END_INDIRECT);
    EXPECT_EQ(cssim_block_from_aarch32(0, itt_add_return, 6, 0).instructions, 0);
}

} // namespace
