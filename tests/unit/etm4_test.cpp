#include "rig.h"

#include <algorithm>
#include <utility>

namespace
{

Bytes async()
{
    return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};
}

Bytes start_at_0x1000()
{
    return join({async(), {0x01, 0x01, 0x00, 0x04, 0x85, 0x00, 0x08, 0, 0, 0, 0, 0, 0, 0x30}});
}

class Etm4 : public testing::Test, protected Rig
{
protected:
    Bytes trace(const Program &program, const Settings &settings = {})
    {
        etm = add(CSSIM_KIND_ETM4, settings);
        const size_t etb = add(CSSIM_KIND_ETB, {{"ram-size", 1 << 18}});
        link(etm, etb);
        build();
        start_tmc(etb);
        start_etm(etm, options);
        run(etm, program);
        stop_etm(etm);
        stop_tmc(etb);
        return bytes_of(read_tmc(etb), options.trace_id);
    }

    cssim_fw_trace_options options = etm_options();
    size_t etm = 0;
};

TEST_F(Etm4, TracingNothingGivesOnlySyncAndTraceInfo)
{
    EXPECT_EQ(trace(Program().context(1, 0).block(0x1000, 4, CSSIM_END_DIRECT)),
              join({async(), {0x01, 0x01, 0x00}}));
}

TEST_F(Etm4, AtomsFollowFromTheNextAddress)
{
    const Program program = Program()
                                .block(0x1000, 2, CSSIM_END_CONDITIONAL)
                                .block(0x1008, 1, CSSIM_END_NONE)
                                .block(0x100C, 1, CSSIM_END_CONDITIONAL)
                                .block(0x2000, 1, CSSIM_END_DIRECT)
                                .block(0x2004, 1, CSSIM_END_NONE);
    EXPECT_EQ(trace(program), join({start_at_0x1000(), {0xFE}}));
}

TEST_F(Etm4, AddressesTakeTheFormThatArmCoresChoose)
{
    Program program;
    for (const uint64_t address :
         {0x1000UL, 0x1000UL, 0x1010UL, 0x1400UL, 0x1000UL, 0x81000UL, 0x100000000UL}) {
        program.block(address, 1, CSSIM_END_INDIRECT);
    }
    EXPECT_EQ(trace(program), join({start_at_0x1000(),
                                    {0xF7, 0x9D, 0x00, 0x08, 0, 0, 0, 0, 0, 0}, // the first is full
                                    {0xF7, 0x95, 0x04},
                                    {0xF7, 0x95, 0x80, 0x0A},
                                    {0xF7, 0x92},
                                    {0xF7, 0x9A, 0x00, 0x08, 0x08, 0x00},
                                    {0xF7, 0x9D, 0, 0, 0, 0, 1, 0, 0, 0}}));
}

TEST_F(Etm4, ASystemCallShowsItsVectorAndReturnsWithTraceOn)
{
    options.context_id = true;
    const Program program = Program()
                                .context(0, 7)
                                .block(0x1000, 2, CSSIM_END_NONE)
                                .exception(CSSIM_EXCEPTION_CALL, 0x1008, 0xFFFF000000000400)
                                .block(0xFFFF000000000400, 9, CSSIM_END_ERET)
                                .context(0, 8)
                                .block(0x1008, 1, CSSIM_END_NONE);
    EXPECT_EQ(trace(program),
              join({async(),
                    {0x01, 0x01, 0x00, 0x04, 0x85, 0x00, 0x08, 0, 0, 0, 0, 0, 0, 0xB0, 7, 0, 0, 0},
                    {0x06, 0x05, 0x9D, 0x02, 0x08, 0, 0, 0, 0, 0, 0},
                    {0x85, 0x00, 0x02, 0, 0, 0, 0, 0xFF, 0xFF, 0x31},
                    {0x04, 0x85, 0x02, 0x08, 0, 0, 0, 0, 0, 0, 0xB0, 8, 0, 0, 0}}));
}

TEST_F(Etm4, AnExceptionReturnComesBeforeItsAtom)
{
    options.excluded_levels = 0;
    const Bytes bytes = trace(Program()
                                  .context(1, 0)
                                  .block(0x2000, 1, CSSIM_END_ERET)
                                  .context(0, 0)
                                  .block(0x1000, 1, CSSIM_END_NONE));
    EXPECT_EQ(Bytes(bytes.end() - 12, bytes.end()),
              (Bytes{0x07, 0xF7, 0x85, 0x00, 0x08, 0, 0, 0, 0, 0, 0, 0x30}));
}

TEST_F(Etm4, Aarch32HasInterworkingAndConditionalCallsAndReturns)
{
    options.return_stack = true;
    const Program program = Program()
                                .context(0, 0, true)
                                .block(0x1000, 1, CSSIM_END_CONDITIONAL_INDIRECT)
                                .call()
                                .block(0x1004, 1, CSSIM_END_CONDITIONAL_INDIRECT)
                                .call()
                                .t32_block(0x1042, "24", CSSIM_END_CONDITIONAL)
                                .call()
                                .t32_block(0x1048, "2", CSSIM_END_CONDITIONAL_ERET)
                                .t32_block(0x104A, "2", CSSIM_END_CONDITIONAL_INDIRECT)
                                .block(0x1008, 1, CSSIM_END_INDIRECT)
                                .t32_block(0x2000, "2", CSSIM_END_NONE)
                                .exception(CSSIM_EXCEPTION_CALL, 0x2003, 0x600);
    EXPECT_EQ(trace(program),
              join({async(),
                    {0x01, 0x01, 0x00, 0x04, 0x82, 0x00, 0x08, 0, 0, 0x20},
                    {0xDA, 0x96, 0x21},             // NE
                    {0xFC, 0xF7, 0x96, 0x80, 0x20}, // NNE, which the stack explains, and E
                    {0x06, 0x05, 0x96, 0x01},
                    {0x85, 0x00, 0x03, 0, 0, 0, 0, 0, 0, 0x31}}));
}

TEST_F(Etm4, ComparatorsFindT32Instructions)
{
    options.filters[options.filter_count++] = {CSSIM_FW_FILTER_START, 0x1006, 0};
    const Program program = Program()
                                .context(0, 0, true)
                                .t32_block(0x1010, "2", CSSIM_END_DIRECT)
                                .t32_block(0x1000, "2422", CSSIM_END_DIRECT);
    EXPECT_EQ(trace(program),
              join({async(), {0x01, 0x01, 0x00, 0x04, 0x83, 0x03, 0x10, 0, 0, 0x20}}));
}

TEST(Etm4Details, FailedConditionsAndAccessesChangeNothing)
{
    const auto bytes_with = [](bool details) {
        Rig rig;
        Program program = Program::far_jumps(1000);
        cssim_fw_trace_options options = etm_options();
        const size_t etm = rig.add(CSSIM_KIND_ETM4, {{"fifo-size", 32}});

        rig.add(CSSIM_KIND_TIMESTAMP_GENERATOR);
        rig.link(etm, rig.add(CSSIM_KIND_ETB));
        rig.build();
        options.stall = false;
        options.timestamps = true;
        rig.start_etm(etm, options);
        for (const uint32_t word : std::exchange(program.words, {})) {
            program.words.push_back(word);
            if (details) {
                program.event({CSSIM_EVENT_FAILED_CONDITION})
                    .event({CSSIM_EVENT_ACCESS, {}, {}, 0, 0, 0, {0x80, 1, 4, true}});
            }
        }
        rig.run(etm, program);
        rig.stop_etm(etm);
        EXPECT_GT(rig.counter(etm, "overflows"), 10U);
        return rig.written[etm];
    };
    EXPECT_EQ(bytes_with(true), bytes_with(false));
}

TEST_F(Etm4, CycleCountsFollowThePace)
{
    options.cycle_threshold = 10;
    Program program;
    uint64_t address = 0x1000;
    for (const unsigned length : {1, 12, 5, 15, 100, 1}) {
        program.block(address, length, CSSIM_END_CONDITIONAL);
        address += uint64_t{4} * length;
    }
    EXPECT_EQ(trace(program),
              join({async(),
                    {0x01, 0x09, 0x01, 10, 0x04, 0x85, 0x00, 0x08, 0, 0, 0, 0, 0, 0, 0x30},
                    {0xF6, 0x0F},        // unknown after Trace On
                    {0xF6, 0x12},        // 12
                    {0xD8, 0x0D, 0xFA},  // 20, since 5 is below the threshold
                    {0xF6, 0x0E, 90}})); // 100
}

TEST_F(Etm4, TimestampsComeFromTheGenerator)
{
    options.timestamps = true;
    add(CSSIM_KIND_TIMESTAMP_GENERATOR, {{"clock", 1000000}});
    Program program;
    for (uint64_t i = 0; i < 4; i++) {
        program.block(0x1000 + 4000 * i, 1000, CSSIM_END_NONE);
    }
    // A count is 2,000 CPU cycles. The last timestamp comes with the flush.
    const Bytes bytes = trace(program, {{"timestamp-interval", 2000}});
    const Bytes stamps(bytes.begin() + long(start_at_0x1000().size()), bytes.end());
    ASSERT_EQ(stamps.size(), 6U);
    EXPECT_EQ(Bytes(stamps.begin(), stamps.begin() + 4),
              (Bytes{0x02, stamps[1], 0x02, uint8_t(stamps[1] + 1)}));
    EXPECT_GT(stamps[1], 0);
}

TEST_F(Etm4, SyncsComeOnceAPeriodAtTheMarkedBytes)
{
    options.sync_period = 8;
    const Bytes bytes = trace(Program::far_jumps(1000, 50));

    ASSERT_GT(marks[etm].size(), 20U);
    for (size_t i = 1; i < marks[etm].size(); i++) {
        const uint64_t offset = marks[etm][i].offset;
        EXPECT_EQ(Bytes(&bytes[offset], &bytes[offset + 16]),
                  join({async(), {0x01, 0x01, 0x00, 0x85}}));
        EXPECT_NEAR(double(offset - marks[etm][i - 1].offset), 259, 3);
    }
}

TEST_F(Etm4, StallingHoldsTheCpuToThePaceOfTheBus)
{
    const Bytes bytes = trace(Program::far_jumps(10000), {{"fifo-size", 64}});

    EXPECT_EQ(counter(etm, "overflows"), 0U);
    EXPECT_EQ(counter(etm, "peak_level"), 64U);
    // The bus takes 4 bytes in 4 CPU cycles, and the blocks alone take 2 cycles each.
    EXPECT_NEAR(double(counter(etm, "cycles")), double(bytes.size()), 100);
    EXPECT_EQ(counter(etm, "cycles") - counter(etm, "stall_cycles"), 20000U);
}

TEST_F(Etm4, AnOverflowIsFollowedByAFullRestart)
{
    options.stall = false;
    const Bytes bytes = trace(Program::far_jumps(1000), {{"fifo-size", 64}});
    const Bytes restart = join({{0x00, 0x05}, async(), {0x01, 0x01, 0x00, 0x04, 0x85}});

    EXPECT_EQ(counter(etm, "stall_cycles"), 0U);
    EXPECT_GT(counter(etm, "bytes_lost"), 3000U);
    ASSERT_GT(counter(etm, "overflows"), 10U);
    EXPECT_EQ(marks[etm][1].type, CSSIM_MARK_OVERFLOW);
    EXPECT_EQ(std::search(bytes.begin(), bytes.end(), restart.begin(), restart.end()) -
                  bytes.begin(),
              long(marks[etm][1].offset));
}

TEST_F(Etm4, ARangeIsTracedFromItsFirstInstructionToTheBranchThatLeavesIt)
{
    options.filters[options.filter_count++] = {CSSIM_FW_FILTER_RANGE, 0x1000, 0x1003};
    const Program program = Program()
                                .block(0x0FF0, 6, CSSIM_END_NONE)
                                .block(0x1008, 2, CSSIM_END_DIRECT)
                                .block(0x3000, 2, CSSIM_END_DIRECT)
                                .block(0x4000, 2, CSSIM_END_DIRECT);
    EXPECT_EQ(trace(program), join({start_at_0x1000(), {0xF7}}));
}

TEST_F(Etm4, StartAndStopPointsShowInTheStatusBit)
{
    options.filters[options.filter_count++] = {CSSIM_FW_FILTER_START, 0x1000, 0};
    options.filters[options.filter_count++] = {CSSIM_FW_FILTER_STOP, 0x2000, 0};
    const Program program = Program()
                                .block(0x3000, 2, CSSIM_END_DIRECT)
                                .block(0x1000, 2, CSSIM_END_DIRECT)
                                .block(0x2000, 2, CSSIM_END_DIRECT)
                                .block(0x3000, 2, CSSIM_END_DIRECT)
                                .block(0x3000, 2, CSSIM_END_DIRECT);
    EXPECT_EQ(trace(program), join({start_at_0x1000(), {0xDB}}));
    EXPECT_EQ(read(etm, reg::TRCVICTLR) & 0x200, 0U);
}

TEST_F(Etm4, TheOsLockHoldsItIdle)
{
    trace(Program());
    write(etm, reg::TRCPRGCTLR, 1);
    EXPECT_EQ(read(etm, reg::TRCSTATR), 0U);
    write(etm, reg::TRCOSLAR, 1);
    EXPECT_EQ(read(etm, reg::TRCSTATR), 3U);
    EXPECT_EQ(read(etm, reg::TRCOSLSR), 0xAU);
}

TEST_F(Etm4, ReadyMadePacketsPassThrough)
{
    cssim_event event{CSSIM_EVENT_PACKETS};
    event.packets[0] = 0x04;
    event.packets[1] = 0xF7;
    event.packet_bytes = 2;
    EXPECT_EQ(trace(Program().event(event)), join({async(), {0x01, 0x01, 0x00, 0x04, 0xF7}}));
}

TEST_F(Etm4, AWordThatIsNoBlockEndsTheFlow)
{
    Program program = Program::far_jumps(3);
    program.words[1] = 99;
    trace(program);
    EXPECT_EQ(counter(etm, "bad_flows"), 1U);
    EXPECT_EQ(counter(etm, "instructions"), 1U);
}

TEST(Flow, BlocksAreClassifiedByTheirLastInstruction)
{
    const std::map<uint32_t, cssim_ending> endings = {
        {0x54000041, CSSIM_END_CONDITIONAL}, {0xB4000040, CSSIM_END_CONDITIONAL},
        {0x37080040, CSSIM_END_CONDITIONAL}, {0x5400004E, CSSIM_END_DIRECT},
        {0x97FFFFFF, CSSIM_END_DIRECT},      {0xD65F03C0, CSSIM_END_INDIRECT},
        {0xD63F0020, CSSIM_END_INDIRECT},    {0xD65F0BFF, CSSIM_END_INDIRECT},
        {0xD69F03E0, CSSIM_END_ERET},        {0xD5033FDF, CSSIM_END_ISB},
        {0xD5033F9F, CSSIM_END_NONE},        {0xD4000001, CSSIM_END_NONE}};

    for (const auto &[instruction, ending] : endings) {
        const uint32_t code[] = {0x14000001, instruction};
        EXPECT_EQ(cssim_block_from_a64(0, reinterpret_cast<const uint8_t *>(code), 8).ending,
                  ending)
            << std::hex << instruction;
    }
}

} // namespace
