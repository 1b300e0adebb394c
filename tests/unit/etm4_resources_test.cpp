#include "etm4_bench.h"

namespace
{

using namespace reg;

constexpr uint32_t INPUTS = 0x00000, COUNTERS = 0x20000, STATES = 0x20000, SHOTS = 0x30000,
                   POINTS = 0x40000, RANGES = 0x50000, CONTEXT_IDS = 0x60000, VMIDS = 0x70000,
                   INVERT = 1 << 20, INVERT_PAIR = 1 << 21;
constexpr uint32_t RELOADS_ITSELF = 1 << 16, CHAINED = 1 << 17, ATB = 1 << 11, IN_IDLE = 1 << 12;

constexpr unsigned selector(unsigned number)
{
    return TRCRSCTLR + 4 * number;
}

class Resources : public Etm4Bench
{
protected:
    // The positions where the ViewInst event changed, from off to on and back.
    std::vector<uint64_t> view_changes()
    {
        std::vector<uint64_t> positions;
        for (const cssim_mark &mark : marks[etm]) {
            if (mark.type > CSSIM_MARK_OVERFLOW) {
                EXPECT_EQ(mark.type,
                          positions.size() % 2 ? CSSIM_MARK_VIEW_ON : CSSIM_MARK_VIEW_OFF);
                positions.push_back(mark.position);
            }
        }
        return positions;
    }

    // One instruction a cycle, and one bus cycle to each.
    static Program straight_line(unsigned count)
    {
        Program program;
        for (uint64_t i = 0; i < count; i++) {
            program.block(0x1000 + 4 * i, 1, CSSIM_END_CONDITIONAL);
        }
        return program;
    }

    void make_slow()
    {
        make(CSSIM_KIND_ETM4, {{"clock", 500000000}, {"branch-penalty", 0}});
    }

    std::vector<uint64_t> gaps_between_pulses()
    {
        std::vector<uint64_t> gaps;
        for (size_t i = 1; i < pulses[etm].size(); i++) {
            gaps.push_back(pulses[etm][i].first - pulses[etm][i - 1].first);
        }
        return gaps;
    }

    void pulse_input(unsigned input)
    {
        cssim_platform_signal(platform.get(), etm,
                              cssim_signal(CSSIM_SIGNAL_EXTERNAL_INPUT + input));
        advance(3);
    }
};

TEST_F(Resources, AComparatorRaisesAnEventWhichIsTracedAndPulsesItsOutput)
{
    const Bytes bytes =
        trace(visits({0x1000, 0x2000, 0x3000, 0x2000, 0x1000}), {{TRCACVR, 0x2000},
                                                                 {TRCACVR + 8, 0x3000},
                                                                 {selector(2), POINTS | 1},
                                                                 {selector(3), POINTS | 2},
                                                                 {TRCEVENTCTL0R, 0x03020000},
                                                                 {TRCEVENTCTL1R, 4}});
    EXPECT_EQ(bytes, join({info(), trace_on(0x1000), {0xF7, 0x74, 0xDB, 0x74, 0xF7}}));
    ASSERT_EQ(pulses[etm].size(), 3U);
    EXPECT_EQ(std::count_if(pulses[etm].begin(), pulses[etm].end(),
                            [](auto pulse) { return pulse.second == 3; }),
              1);
}

TEST_F(Resources, APairCombinesARangeWithAContextId)
{
    const Program program = Program()
                                .context(0, 0x107)
                                .block(0x1000, 1, CSSIM_END_DIRECT)
                                .block(0x2000, 1, CSSIM_END_DIRECT)
                                .context(0, 8)
                                .block(0x2004, 1, CSSIM_END_DIRECT)
                                .context(0, 7)
                                .block(0x2008, 1, CSSIM_END_DIRECT);
    const Bytes bytes = trace(program, {{TRCACVR, 0x2000},
                                        {TRCACVR + 8, 0x2FFF},
                                        {TRCCIDCVR, 7},
                                        {TRCCIDCCTLR0, 2},
                                        {selector(4), RANGES | 1},
                                        {selector(5), CONTEXT_IDS | 1},
                                        {TRCVICTLR, 0x82}});
    EXPECT_EQ(bytes, join({info(), trace_on(0x2000), {0xF7}, trace_on(0x2008)}));
}

TEST_F(Resources, InversionsMakeAPairAnOr)
{
    trace(visits({0x1000, 0x2000, 0x3000, 0x4000}),
          {{TRCACVR, 0x2000},
           {TRCACVR + 8, 0x3000},
           {selector(2), POINTS | 1 | INVERT | INVERT_PAIR},
           {selector(3), POINTS | 2 | INVERT},
           {TRCVICTLR, 0x81}});
    EXPECT_EQ(view_changes(), (std::vector<uint64_t>{0, 1, 3}));
}

TEST_F(Resources, AnAddressComparatorCanNeedAContextIdAndAVmid)
{
    Program program;
    for (const auto &[id, vmid] : {std::pair{5U, 0U}, {0, 9}, {5, 9}}) {
        program.event({CSSIM_EVENT_CONTEXT, {id, 0, 0, false, vmid}})
            .block(0x1000 + 4 * id + 16 * vmid, 1, CSSIM_END_DIRECT);
    }
    const Bytes bytes = trace(program, {{TRCACVR + 8, 0xFFFF},
                                        {TRCACATR, 0xC},
                                        {TRCACATR + 8, 0xC},
                                        {TRCCIDCVR, 5},
                                        {TRCVMIDCVR, 9},
                                        {TRCVIIECTLR, 1},
                                        {selector(2), VMIDS | 1},
                                        {TRCVICTLR, 2}});
    EXPECT_EQ(bytes, join({info(), trace_on(0x10A4)}));
}

TEST_F(Resources, ASingleShotFiresOnceUnlessItResetsItself)
{
    const Program program = visits({0x1000, 0x2000, 0x1000, 0x2000});
    RegisterWrites writes = {{TRCACVR, 0x2000},
                             {TRCSSCCR, 1},
                             {selector(2), SHOTS | 1},
                             {TRCEVENTCTL0R, 2},
                             {TRCEVENTCTL1R, 1}};
    const auto events = [&] {
        written.clear();
        const Bytes bytes = trace(program, writes);
        return std::count(bytes.begin(), bytes.end(), 0x71);
    };

    EXPECT_EQ(events(), 1);
    EXPECT_EQ(read(etm, TRCSSCSR), 0x80000001U);
    EXPECT_EQ(events(), 0);
    writes.emplace_back(TRCSSCCR, 1 << 24 | 1);
    EXPECT_EQ(events(), 2);
}

TEST_F(Resources, ACounterCountsMatchesAndTheSequencerRemembers)
{
    // Trace from the third visit to 0x2000 until 0x3000.
    trace(visits({0x2000, 0x2000, 0x1000, 0x2000, 0x1000, 0x3000, 0x2000}),
          {{TRCACVR, 0x2000},
           {TRCACVR + 8, 0x3000},
           {selector(2), POINTS | 1},
           {selector(3), POINTS | 2},
           {selector(4), COUNTERS | 1},
           {selector(5), STATES | 0x40},
           {TRCCNTVR, 2},
           {TRCCNTRLDVR, 9},
           {TRCCNTCTLR, RELOADS_ITSELF | 2},
           {TRCSEQEVR, 4},
           {TRCSEQEVR + 4, 0x0304},
           {TRCVICTLR, 5}});
    EXPECT_EQ(view_changes(), (std::vector<uint64_t>{0, 3, 5}));
    EXPECT_EQ(read(etm, TRCCNTVR), 8U);
    EXPECT_EQ(read(etm, TRCSEQSTR), 1U);
}

TEST_F(Resources, ChainedCountersDivideTheClock)
{
    make_slow();
    trace(straight_line(200), {{TRCCNTRLDVR, 9},
                               {TRCCNTCTLR, RELOADS_ITSELF | 1},
                               {TRCCNTRLDVR + 4, 4},
                               {TRCCNTCTLR + 4, RELOADS_ITSELF | CHAINED},
                               {selector(2), COUNTERS | 2},
                               {TRCEVENTCTL0R, 2}});
    EXPECT_EQ(gaps_between_pulses(), (std::vector<uint64_t>{50, 50, 50}));
}

TEST_F(Resources, LinuxsStrobingTracesOneWindowInEachPeriod)
{
    make_slow();
    trace(straight_line(25000), {{selector(2), 0x20001},
                                 {selector(3), 0x20002},
                                 {TRCCNTRLDVR, 999},
                                 {TRCCNTCTLR, 0x10001},
                                 {TRCCNTRLDVR + 4, 9},
                                 {TRCCNTCTLR + 4, 0x8102},
                                 {TRCSEQEVR, 0x81},
                                 {TRCVICTLR, 3}});
    EXPECT_EQ(view_changes(), (std::vector<uint64_t>{1, 9001, 10001, 19001, 20001}));
    EXPECT_LT(cssim_platform_stepped_cycles(platform.get()), 200U);
}

TEST_F(Resources, CountersStopWhileTheCpuIdlesUnlessToldNotTo)
{
    RegisterWrites writes = {{TRCCNTRLDVR, 299},
                             {TRCCNTVR, 299},
                             {TRCCNTCTLR, RELOADS_ITSELF | 1},
                             {selector(2), COUNTERS | 1},
                             {TRCEVENTCTL0R, 2}};

    make_slow();
    trace(straight_line(100), writes);
    EXPECT_TRUE(pulses[etm].empty());
    EXPECT_EQ(read(etm, TRCCNTVR), 199U);
    writes.emplace_back(TRCEVENTCTL1R, IN_IDLE);
    trace(straight_line(100), writes);
    EXPECT_EQ(gaps_between_pulses(), (std::vector<uint64_t>{300, 300}));
}

TEST_F(Resources, PerfsTimestampCounterShowsItsValue)
{
    make_slow();
    options.timestamps = true;
    trace(straight_line(1003), {{TRCCNTRLDVR, 9},
                                {TRCCNTVR, 9},
                                {TRCCNTCTLR, 0x10001},
                                {selector(2), 0x20001},
                                {TRCTSCTLR, 2}});
    EXPECT_EQ(read(etm, TRCCNTVR), 6U);
}

TEST_F(Resources, AnyEventCanAskForATimestamp)
{
    hold_timestamps_at_zero();
    make(CSSIM_KIND_ETM4, {{"timestamp-interval", 1}});
    options.timestamps = true;
    const Bytes bytes = trace(visits({0x1000, 0x1100, 0x2000, 0x1000}),
                              {{TRCACVR, 0x2000}, {selector(2), POINTS | 1}, {TRCTSCTLR, 2}});
    EXPECT_EQ(bytes, join({info(), trace_on(0x1000), {0x02, 0, 0xDB, 0x02, 0, 0xF7, 0x02, 0}}));
}

TEST_F(Resources, AnInputNeedsNoFlowAndReachesTheSelectorsThatChooseIt)
{
    for (const cssim_kind kind : {CSSIM_KIND_ETM4, CSSIM_KIND_ETE}) {
        RegisterWrites writes = {
            {selector(2), INPUTS | 2}, {TRCEVENTCTL0R, 0x200}, {TRCEVENTCTL1R, 2}, {TRCSEQEVR, 2}};
        writes.push_back(kind == CSSIM_KIND_ETE ? std::pair{TRCEXTINSELR + 4, 0x401BU}
                                                : std::pair{TRCEXTINSELR, 0x300U});
        make(kind);
        start_etm(etm, options, writes);
        pulse_input(1);
        EXPECT_EQ(read(etm, TRCSEQSTR), 0U);
        const uint64_t cycle = now();
        pulse_input(3);
        EXPECT_EQ(read(etm, TRCSEQSTR), 1U);
        EXPECT_EQ(pulses[etm], (std::vector<std::pair<uint64_t, unsigned>>{{cycle, 1}}));
        EXPECT_EQ(written[etm].back(), 0x72);
    }
}

TEST_F(Resources, AnEteTracesTheEventsThatWereRestoredToIt)
{
    make(CSSIM_KIND_ETE);
    EXPECT_EQ(trace(Program(), {{TRCEVENTCTL1R, 0xF}, {TRCRSR, 0x1500}}), join({info(), {0x75}}));
    EXPECT_EQ(read(etm, TRCRSR), 0x1000U);
}

TEST_F(Resources, TheAtbTriggerFollowsTheTraceBeforeItAndStopsATmc)
{
    etm = add(CSSIM_KIND_ETM4);
    const size_t etb = add(CSSIM_KIND_ETB);
    link(etm, etb);
    build();
    device(etb);
    write(etb, FFCR, 0x2001);
    write(etb, CTL, 1);
    trace(visits({0x1000, 0x2000}), {{TRCACVR, 0x2000},
                                     {selector(2), POINTS | 1},
                                     {TRCEVENTCTL0R, 2},
                                     {TRCEVENTCTL1R, ATB | 1}});
    EXPECT_EQ(counter(etm, "triggers"), 1U);
    EXPECT_EQ(read(etb, STS) & READY, READY);
    stop_tmc(etb);
    const auto bytes = deformat(read_tmc(etb));
    ASSERT_EQ(bytes.size(), written[etm].size() + 1);
    EXPECT_EQ(bytes.back(), (std::pair<uint8_t, uint8_t>{0x7D, options.trace_id}));
}

TEST_F(Resources, AnEtesTriggerStopsItsTrbe)
{
    etm = add(CSSIM_KIND_ETE);
    const size_t trbe = add_trbe(etm);
    build();
    system_write(trbe, TRBBASER, MEMORY);
    system_write(trbe, TRBPTR, MEMORY);
    system_write(trbe, TRBLIMITR, MEMORY + 0x1000 + 1);
    trace(visits({0x1000, 0x2000}), {{TRCACVR, 0x2000},
                                     {selector(2), POINTS | 1},
                                     {TRCEVENTCTL0R, 2},
                                     {TRCEVENTCTL1R, ATB | 1}});
    // Interrupt, triggered and stopped, for the trigger.
    EXPECT_EQ(system_read(trbe, TRBSR), 0x620002U);
    EXPECT_EQ(Bytes(memory.begin(), memory.begin() + long(system_read(trbe, TRBPTR) - MEMORY)),
              written[etm]);
}

TEST_F(Resources, ASystemErrorCanBeTracedWhateverTheFiltersSay)
{
    make(CSSIM_KIND_ETM4, {{"core", core(CSSIM_KIND_ETM4, "cortex-a53")}});
    const Program program = visits({0x1000})
                                .exception(CSSIM_EXCEPTION_IRQ, 0x1100, 0x400)
                                .context(0, 0)
                                .exception(CSSIM_EXCEPTION_SYSTEM_ERROR, 0x1200, 0x400)
                                .block(0x400, 1, CSSIM_END_DIRECT);
    EXPECT_EQ(trace(program, {{TRCVICTLR, 0x800}}),
              join({info(),
                    trace_on(0x1200),
                    {0x06, 0x09, 0x9D, 0, 0x09, 0, 0, 0, 0, 0, 0},
                    {0x85, 0, 0x02, 0, 0, 0, 0, 0, 0, 0x31}}));
}

} // namespace
