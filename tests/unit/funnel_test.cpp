#include "rig.h"

namespace
{

// Two sources, each able to fill the bus alone.
class Funnel : public testing::Test, protected Rig
{
protected:
    void start(cssim_kind kind)
    {
        funnel = add(kind);
        etb = add(CSSIM_KIND_ETB);
        link(funnel, etb);
        for (unsigned port = 0; port < 2; port++) {
            etms[port] = add(CSSIM_KIND_ETM4);
            link(etms[port], funnel, 3 * port);
        }
        build();
        start_tmc(etb);
    }

    // The beats in each turn on the output while both are busy, negative for the second source.
    std::vector<int> turns()
    {
        start_etm(etms[0], etm_options(1));
        start_etm(etms[1], etm_options(2));
        feed(etms[0], Program::far_jumps(400));
        feed(etms[1], Program::far_jumps(400));
        advance(5000);
        stop_tmc(etb);
        captured = read_tmc(etb);

        std::vector<int> bytes;
        uint8_t last = 0;
        for (const auto &[id, byte] : deformat(captured)) {
            bytes.resize(bytes.size() + (id != last));
            bytes.back() += id == 1 ? 1 : -1;
            last = id;
        }
        for (int &turn : bytes) {
            turn /= 4;
        }
        return bytes;
    }

    size_t funnel = 0;
    size_t etb = 0;
    size_t etms[2] = {};
    Bytes captured;
};

TEST_F(Funnel, EqualInputsTakeTurnsOfTheHoldTimePlusOne)
{
    start(CSSIM_KIND_FUNNEL);
    cssim_fw_funnel_set(device(funnel), 0x09, 5, 0);
    const std::vector<int> all = turns();

    ASSERT_GT(all.size(), 150U);
    for (size_t i = 4; i < 150; i++) {
        EXPECT_EQ(all[i], i % 2 ? -6 : 6) << i;
    }
}

TEST_F(Funnel, TheLowerPriorityNumberStarvesTheOther)
{
    start(CSSIM_KIND_FUNNEL);
    cssim_fw_funnel_set(device(funnel), 0x09, 0, 1);
    const std::vector<int> all = turns();

    EXPECT_LT(*std::min_element(all.begin(), all.end()), -590);
    EXPECT_GT(link_counters(1).stall_cycles, 590U);
    EXPECT_EQ(link_counters(2).stall_cycles, 0U);
}

TEST_F(Funnel, ADisabledInputDropsItsData)
{
    start(CSSIM_KIND_FUNNEL);
    cssim_fw_funnel_set(device(funnel), 0x01, 3, 0);

    EXPECT_EQ(turns().size(), 1U);
    EXPECT_EQ(counter(funnel, "bytes_dropped"), link_counters(2).bytes);
    EXPECT_GT(link_counters(2).bytes, 2400U);
}

TEST_F(Funnel, AStaticOneNeedsNoProgrammingAndAFlushReachesEveryInput)
{
    start(CSSIM_KIND_STATIC_FUNNEL);

    EXPECT_EQ(turns().at(10), 4);
    EXPECT_EQ(bytes_of(captured, 1).size(), counter(etms[0], "bytes_written"));
    EXPECT_EQ(bytes_of(captured, 2).size(), counter(etms[1], "bytes_written"));
}

} // namespace
