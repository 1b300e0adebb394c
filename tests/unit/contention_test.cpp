// Several CPUs of each kind that are busy at once, so that their units encode ahead of time.
#include "rig.h"

namespace
{

class Crowd : public Rig
{
public:
    Crowd(cssim_kind kind, uint64_t seed, bool steps)
        : random(seed), is_armv7(kind == CSSIM_KIND_PTM || kind == CSSIM_KIND_ETM3)
    {
        const size_t funnel = add(CSSIM_KIND_STATIC_FUNNEL);
        const cssim_fw_source_driver &driver = is_armv7 ? cssim_fw_etm3 : cssim_fw_etm4;

        sink = add(CSSIM_KIND_ETB, {{"ram-size", 4096}});
        link(funnel, sink);
        for (unsigned port = 0; port < 3; port++) {
            units.push_back(
                add(kind, {{"fifo-size", 64U << random() % 4}, {"ipc", 200 + random() % 1500}}));
            link(units.back(), funnel, port);
        }
        build(steps);
        write(sink, reg::LAR, reg::UNLOCK);
        write(sink, reg::PSCR, random() % 2 ? 9 : 0);
        start_tmc(sink);
        for (const size_t unit : units) {
            cssim_fw_trace_options options = etm_options(0x10 + unit);
            options.stall = random() % 2;
            options.timestamps = random() % 4 == 0;
            options.return_stack = kind != CSSIM_KIND_ETM3 && random() % 2;
            options.sync_period = 8 + random() % 4;
            EXPECT_EQ(driver.configure(device(unit), &options), CSSIM_FW_OK);
            EXPECT_EQ(driver.enable(device(unit), true), CSSIM_FW_OK);
        }
    }

    void act()
    {
        for (const size_t unit : units) {
            if (!cssim_platform_busy(platform.get(), unit)) {
                Program flow = Program::random(random, 1 + random() % 3000, is_armv7);
                feed(unit, flow.context(0, 0, is_armv7));
            }
        }
        if (random() % 8 == 0) {
            write(sink, reg::FFCR, read(sink, reg::FFCR) | FLUSH);
        }
        const uint64_t cycles = random() % 20000 >> random() % 8;
        (random() % 3 ? cssim_platform_run : cssim_platform_advance)(platform.get(), cycles);
    }

    std::vector<uint64_t> counters()
    {
        std::vector<uint64_t> all{now()};

        for (size_t node = 0; node < nodes.size(); node++) {
            const cssim_kind_info *info = cssim_kind_describe(nodes[node].kind);
            for (size_t i = 0; i < info->counter_count; i++) {
                all.push_back(counter(node, info->counters[i]));
            }
        }
        for (size_t i = 0; i < links.size(); i++) {
            all.insert(all.end(), {link_counters(i).bytes, link_counters(i).stall_cycles});
        }
        return all;
    }

    Bytes capture()
    {
        stop_tmc(sink);
        return read_tmc(sink);
    }

private:
    static constexpr uint32_t FLUSH = 1 << 6;

    std::mt19937_64 random;
    bool is_armv7;
    std::vector<size_t> units;
    size_t sink = 0;
};

class Contention : public testing::TestWithParam<cssim_kind>
{
};

TEST_P(Contention, EqualsStepping)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        Crowd skipping(GetParam(), seed, false);
        Crowd stepping(GetParam(), seed, true);
        for (int action = 0; action < 25; action++) {
            skipping.act();
            stepping.act();
            ASSERT_EQ(skipping.counters(), stepping.counters()) << seed << ", action " << action;
        }
        ASSERT_EQ(skipping.written, stepping.written) << seed;
        ASSERT_EQ(skipping.capture(), stepping.capture()) << seed;
    }
}

INSTANTIATE_TEST_SUITE_P(EachKind, Contention,
                         testing::Values(CSSIM_KIND_ETM4, CSSIM_KIND_ETE, CSSIM_KIND_PTM,
                                         CSSIM_KIND_ETM3));

TEST(Lead, AUnitSleepsBetweenItsBeats)
{
    Rig rig;
    const size_t units[] = {rig.add(CSSIM_KIND_ETM4), rig.add(CSSIM_KIND_ETM4)};
    Program loop;

    rig.build();
    for (int round = 0; round < 50000; round++) {
        loop.block(0x400000, 4, CSSIM_END_CONDITIONAL);
    }
    for (const size_t unit : units) {
        rig.start_etm(unit, etm_options());
        rig.feed(unit, loop);
    }
    rig.advance(1000000);

    EXPECT_EQ(rig.counter(units[1], "instructions"), 200000U);
    EXPECT_LT(cssim_platform_stepped_cycles(rig.platform.get()), 10000U);
}

} // namespace
