// The latencies that the pages in docs/components give, measured on the wires.
#include "../embedding/fabric.h"

#include <gtest/gtest.h>

namespace
{

// For the link into a component and the one out of it: the first cycle of each signal.
struct Firsts {
    static void note(void *context, uint64_t cycle)
    {
        Firsts &firsts = *static_cast<Firsts *>(context);

        for (size_t link = 0; link < 2; link++) {
            const cssim_atb wire = cssim_platform_link(firsts.platform, link);
            for (const auto &[name, level] :
                 {std::pair{"beat", wire.valid}, std::pair{"request", wire.afvalid},
                  std::pair{"answer", wire.afready}, std::pair{"sync", wire.syncreq}}) {
                if (level) {
                    firsts.cycles[link].emplace(name, cycle);
                }
            }
        }
    }

    cssim_platform *platform;
    std::map<std::string, uint64_t> cycles[2];
};

// Of a beat, of a flush request, of its answer, and of a sync request.
std::vector<uint64_t> latencies_of(cssim_kind kind)
{
    constexpr unsigned PSCR = 0x308;
    Fabric fabric;
    const Walk walk(500, 50);
    const size_t unit = fabric.add(kind == CSSIM_KIND_TRBE ? CSSIM_KIND_ETE : CSSIM_KIND_ETM4);
    const size_t link = fabric.add(kind);
    const size_t etb = fabric.add(CSSIM_KIND_ETB);

    fabric.link(unit, link);
    fabric.link(link, etb);
    const PlainPlatform platform(fabric, fabric.config());
    Firsts firsts{platform.models};
    platform.driver.start_tmc(etb);
    cssim_platform_write(platform.models, Fabric::base(etb) + PSCR, 7);
    if (kind == CSSIM_KIND_ETF) {
        platform.driver.start_tmc(link, CSSIM_FW_TMC_HARDWARE_FIFO);
    }
    cssim_platform_watch(platform.models, {&firsts, Firsts::note, 0, CSSIM_NEVER});
    platform.driver.start_unit(unit);
    platform.execute(unit, walk.flow());
    // With nothing left to push out, the answer waits for no beat.
    bool started = false;
    require(cssim_fw_etm4.disable(platform.driver.device(unit), &started));
    cssim_platform_advance(platform.models, 1000);
    platform.driver.stop_tmc(etb);

    const auto &[in, out] = firsts.cycles;
    return {out.at("beat") - in.at("beat"), in.at("request") - out.at("request"),
            out.at("answer") - in.at("answer"), in.at("sync") - out.at("sync")};
}

TEST(Latency, IsAsTheManualLists)
{
    using Cycles = std::vector<uint64_t>;

    EXPECT_EQ(latencies_of(CSSIM_KIND_STATIC_FUNNEL), (Cycles{1, 1, 1, 1}));
    EXPECT_EQ(latencies_of(CSSIM_KIND_STATIC_REPLICATOR), (Cycles{1, 1, 1, 1}));
    EXPECT_EQ(latencies_of(CSSIM_KIND_ETF), (Cycles{4, 1, 1, 1}));
    EXPECT_EQ(latencies_of(CSSIM_KIND_TRBE), (Cycles{1, 1, 1, 1}));
}

} // namespace
