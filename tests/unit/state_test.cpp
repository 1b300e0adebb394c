// Saving, restoring and resetting a platform, and looking inside it.
#include "cssim/cssim.h"

#include "random_platform.h"
#include "system_rig.h"

namespace
{

using Engine = RandomPlatform::Engine;
using Owner = std::unique_ptr<cssim_platform, void (*)(cssim_platform *)>;

Bytes save(const Rig &rig)
{
    cssim_error error{};
    Bytes state(cssim_platform_save(rig.platform.get(), nullptr, 0, &error));

    EXPECT_EQ(cssim_platform_save(rig.platform.get(), state.data(), state.size(), &error),
              state.size());
    return state;
}

std::string restore(Rig &rig, const Bytes &state, const cssim_flow *flows = nullptr)
{
    cssim_error error{};

    cssim_platform_restore(rig.platform.get(), state.data(), state.size(), flows, &error);
    return error.message;
}

// Goes on in a new platform. The old one is gone before that runs, so a stale pointer shows.
void migrate(Rig &rig, const cssim_flow *flows = nullptr)
{
    const Bytes state = save(rig);
    const Owner old = std::move(rig.platform);

    rig.build();
    ASSERT_EQ(restore(rig, state, flows), "");
}

cssim_flow flow_of(const Program &program)
{
    return {program.blocks.data(), uint32_t(program.blocks.size()), program.words.data(),
            program.words.size()};
}

struct Traffic : RandomPlatform {
    explicit Traffic(uint64_t seed) : RandomPlatform(seed, Engine::Skipping, false)
    {
    }

    void act()
    {
        const size_t source = sources[random() % sources.size()];

        if (!cssim_platform_busy(platform.get(), source)) {
            fed[source] = Program::random(random, pick({30, 1500}));
            flows[source] = flow_of(fed[source]);
            cssim_platform_feed(platform.get(), source, &flows[source]);
        }
        advance(pick({0, 1, 7, 200, 3000}));
        if (random() % 2) {
            disturb();
        }
    }

    std::map<size_t, Program> fed;
    std::vector<cssim_flow> flows = std::vector<cssim_flow>(nodes.size());
};

TEST(State, ARestoredPlatformGoesOnAsTheFirstWouldHave)
{
    for (uint64_t seed = 0; seed < 25; seed++) {
        Traffic unbroken(seed);
        Traffic moved(seed);
        for (int action = 0; action < 40; action++) {
            unbroken.act();
            moved.act();
            if (action % 4 == 0) {
                ASSERT_NO_FATAL_FAILURE(migrate(moved, moved.flows.data()));
            }
            ASSERT_EQ(unbroken.observations(), moved.observations()) << seed << ", " << action;
        }
        ASSERT_EQ(unbroken.log, moved.log) << seed;
        ASSERT_EQ(unbroken.written, moved.written) << seed;
        ASSERT_TRUE(unbroken.memory == moved.memory) << seed;
    }
}

TEST(State, CoversTheOtherSourcesAndSinks)
{
    for (const cssim_kind kind : {CSSIM_KIND_PTM, CSSIM_KIND_ETM3}) {
        std::vector<Bytes> results;
        for (const bool moves : {false, true}) {
            SystemRig rig;
            std::mt19937_64 random(1);
            const Program program = Program::random(random, 2000, true);
            const size_t unit = rig.add(kind);
            const size_t stm = rig.add_stm();
            const size_t funnel = rig.add(CSSIM_KIND_STATIC_FUNNEL);
            const size_t tpiu = rig.add(CSSIM_KIND_TPIU);
            const size_t cti = rig.add(CSSIM_KIND_CTI);
            rig.link(unit, funnel);
            rig.link(stm, funnel, 1);
            rig.link(funnel, tpiu);
            rig.wire_input(cti, 0, stm, CSSIM_STM_SOFTWARE_TRIGGER);
            rig.wire_output(cti, 0, tpiu, CSSIM_SIGNAL_FLUSH);
            rig.build();
            std::vector<cssim_flow> flows(rig.nodes.size());
            const cssim_fw_trace_options options = etm_options();
            cssim_fw_tpiu_enable(rig.device(tpiu));
            rig.write(tpiu, reg::FFCR, 0x13);
            cssim_fw_cti_map_input(rig.device(cti), 0, 1);
            cssim_fw_cti_map_output(rig.device(cti), 0, 1);
            cssim_fw_cti_enable(rig.device(cti), 1);
            rig.start_stm(stm);
            ASSERT_EQ(cssim_fw_etm3.configure(rig.device(unit), &options), CSSIM_FW_OK);
            ASSERT_EQ(cssim_fw_etm3.enable(rig.device(unit), true), CSSIM_FW_OK);
            flows[unit] = flow_of(program);
            cssim_platform_feed(rig.platform.get(), unit, &flows[unit]);
            for (unsigned round = 0; round < 20; round++) {
                rig.stimulate(
                    stm, {stimulus(round, CSSIM_STM_DATA, round), stimulus(0, CSSIM_STM_TRIGGER)});
                if (moves) {
                    ASSERT_NO_FATAL_FAILURE(migrate(rig, flows.data()));
                }
                rig.advance(100);
            }
            EXPECT_GT(rig.counter(tpiu, "bytes_stored"), 20U * 16);
            EXPECT_GT(rig.counter(unit, "bytes_written"), 100U);
            results.push_back(rig.read_port(tpiu));
        }
        EXPECT_EQ(results[0], results[1]);
    }
}

struct Path : Rig {
    explicit Path(const Settings &settings = {})
        : etm(add(CSSIM_KIND_ETM4)), etb(add(CSSIM_KIND_ETB, settings))
    {
        link(etm, etb);
        build();
        start();
    }

    void start()
    {
        start_tmc(etb);
        start_etm(etm, etm_options());
    }

    Bytes finish()
    {
        stop_etm(etm);
        stop_tmc(etb);
        return read_tmc(etb);
    }

    size_t etm;
    size_t etb;
};

TEST(State, AWrongOneIsRefusedAndChangesNothing)
{
    Path rig;
    Path smaller(Settings{{"ram-size", 1024}});

    rig.feed(rig.etm, Program::far_jumps(1000));
    rig.advance(100);
    const Bytes state = save(rig);
    Bytes flipped = state;
    flipped[state.size() / 2] ^= 1;
    rig.advance(100);
    const Bytes before = save(rig);

    EXPECT_EQ(restore(rig, {}), "this is no saved state of a platform");
    EXPECT_EQ(restore(rig, flipped), "the saved state is damaged or cut off");
    EXPECT_EQ(restore(rig, Bytes(state.begin(), state.end() - 1)),
              "the saved state is damaged or cut off");
    EXPECT_NE(restore(smaller, state).find("other nodes, links or settings"), std::string::npos);
    EXPECT_NE(restore(rig, state).find("was busy, and needs the flow"), std::string::npos);
    EXPECT_EQ(save(rig), before);
}

TEST(Reset, GivesThePlatformAsItWasMade)
{
    Path used;
    Path fresh;

    used.feed(used.etm, Program::far_jumps(5000));
    used.advance(2000);
    cssim_platform_reset(used.platform.get());
    EXPECT_EQ(used.now(), 0U);
    EXPECT_EQ(used.counter(used.etb, "bytes_stored"), 0U);
    EXPECT_FALSE(cssim_platform_busy(used.platform.get(), used.etm));

    used.write(used.etb, reg::LAR, reg::UNLOCK);
    used.write(used.etm, reg::LAR, reg::UNLOCK);
    used.start();
    for (Path *rig : {&used, &fresh}) {
        rig->run(rig->etm, Program::far_jumps(100));
    }
    EXPECT_EQ(used.finish(), fresh.finish());
}

TEST(Debugger, ReadsWithoutTimeOrEffect)
{
    Path rig;
    uint32_t first = 0;
    uint32_t second = 0;

    rig.run(rig.etm, Program::far_jumps(100));
    rig.stop_etm(rig.etm);
    rig.stop_tmc(rig.etb);
    const uint64_t data = rig.nodes[rig.etb].base + reg::RRD;
    const uint64_t now = rig.now();
    ASSERT_TRUE(cssim_platform_peek(rig.platform.get(), data, &first));
    ASSERT_TRUE(cssim_platform_peek(rig.platform.get(), data, &second));
    ASSERT_TRUE(cssim_platform_poke(rig.platform.get(), rig.nodes[rig.etb].base + reg::PSCR, 9));
    EXPECT_FALSE(cssim_platform_peek(rig.platform.get(), data + 1, &second) || second != 0);
    EXPECT_EQ(rig.now(), now);
    EXPECT_EQ(rig.read(rig.etb, reg::RRD), first);
    EXPECT_EQ(rig.read(rig.etb, reg::PSCR), 9U);
}

TEST(Watch, SeesEachTransferInItsWindowAndChangesNothing)
{
    struct Seen {
        cssim_platform *platform;
        uint64_t bytes = 0;
        uint64_t first = CSSIM_NEVER;
        uint64_t last = 0;
    };
    const auto note = [](void *context, uint64_t cycle) {
        Seen &seen = *static_cast<Seen *>(context);
        const cssim_atb link = cssim_platform_link(seen.platform, 0);
        seen.bytes += link.valid && link.ready ? link.bytes : 0;
        seen.first = std::min(seen.first, cycle);
        seen.last = cycle;
    };
    const Program program = Program::far_jumps(3000, 40);
    Path watched;
    Path plain;
    Seen seen{watched.platform.get()};
    const uint64_t from = watched.now() + 1000;

    cssim_platform_watch(seen.platform, {&seen, note, from, from + 5000});
    watched.run(watched.etm, program);
    plain.feed(plain.etm, program);
    plain.advance(1000);
    const uint64_t before = plain.link_counters(0).bytes;
    plain.advance(5000);

    EXPECT_EQ(seen.bytes, plain.link_counters(0).bytes - before);
    EXPECT_GT(seen.bytes, 1000U);
    EXPECT_EQ(seen.first, from);
    EXPECT_LT(seen.last, from + 5000);
    cssim_platform_run(plain.platform.get(), CSSIM_NEVER);
    EXPECT_EQ(watched.finish(), plain.finish());
}

} // namespace
