// CSSIM_SEEDS sets how many seeds each of these tries.
#include "random_platform.h"

#include <algorithm>

namespace
{

using Engine = RandomPlatform::Engine;

uint64_t seeds(uint64_t usual)
{
    const char *chosen = std::getenv("CSSIM_SEEDS");
    return chosen ? std::stoull(chosen) : usual;
}

void read_everything(RandomPlatform &rig)
{
    for (const size_t node : rig.fabric) {
        if (rig.nodes[node].kind == CSSIM_KIND_ETB || rig.nodes[node].kind == CSSIM_KIND_ETF) {
            cssim_fw_tmc_disable(rig.device(node));
            for (int word = 0; word < 1024; word++) {
                rig.log.push_back(rig.read(node, reg::RRD));
            }
        }
    }
}

// Drives two platforms alike, and compares them after every action.
void compare(RandomPlatform &first, RandomPlatform &second, bool garbage)
{
    for (int action = 0; action < 60; action++) {
        for (RandomPlatform *rig : {&first, &second}) {
            if (action % 16 == 15) {
                rig->feed_every_source();
            }
            rig->run_traffic();
            if (rig->random() % 3 == 0) {
                rig->disturb();
            }
            for (int write = 0; garbage && write < 8; write++) {
                rig->write_garbage();
            }
        }
        ASSERT_EQ(first.log, second.log) << "action " << action;
        const auto ours = first.observations();
        const auto theirs = second.observations();
        ASSERT_EQ(ours, theirs)
            << "action " << action << ", value "
            << std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end()).first -
                   ours.begin();
    }
    read_everything(first);
    read_everything(second);
    ASSERT_EQ(first.log, second.log);
    ASSERT_TRUE(garbage || first.memory == second.memory);
}

TEST(Engine, SkippingEqualsStepping)
{
    uint64_t cycles = 0;
    uint64_t stepped = 0;

    for (uint64_t seed = 0; seed < seeds(120); seed++) {
        RandomPlatform skipping(seed, Engine::Skipping, false);
        RandomPlatform stepping(seed, Engine::Stepping, false);
        ASSERT_NO_FATAL_FAILURE(compare(skipping, stepping, false)) << "seed " << seed;
        ASSERT_EQ(cssim_platform_stepped_cycles(stepping.platform.get()), stepping.now());
        cycles += skipping.now();
        stepped += cssim_platform_stepped_cycles(skipping.platform.get());
    }
    EXPECT_LT(stepped, cycles / 4) << "the shortcuts are hardly used";
}

TEST(Engine, TheOrderOfNodesDoesNotMatter)
{
    for (uint64_t seed = 0; seed < seeds(60); seed++) {
        RandomPlatform forward(seed, Engine::Skipping, false);
        RandomPlatform reverse(seed, Engine::SkippingInReverseOrder, false);
        ASSERT_NO_FATAL_FAILURE(compare(forward, reverse, false)) << "seed " << seed;
    }
}

TEST(Engine, GarbageInRegistersDoesNoHarm)
{
    for (uint64_t seed = 0; seed < seeds(60); seed++) {
        RandomPlatform skipping(seed, Engine::Skipping, false);
        RandomPlatform stepping(seed, Engine::Stepping, false);
        ASSERT_NO_FATAL_FAILURE(compare(skipping, stepping, true)) << "seed " << seed;
    }
}

TEST(Engine, ALoneSourceIsHardlyEverStepped)
{
    Rig rig;
    std::mt19937_64 random(4);
    const size_t path[] = {rig.add(CSSIM_KIND_ETM4), rig.add(CSSIM_KIND_STATIC_FUNNEL),
                           rig.add(CSSIM_KIND_ETF), rig.add(CSSIM_KIND_STATIC_REPLICATOR),
                           rig.add(CSSIM_KIND_ETR)};
    const cssim_fw_etr_buffer buffer{Rig::MEMORY, 0x10000, nullptr, 15};
    for (size_t i = 1; i < std::size(path); i++) {
        rig.link(path[i - 1], path[i]);
    }
    rig.build();
    rig.start_tmc(path[4], CSSIM_FW_TMC_CIRCULAR, &buffer);
    rig.start_tmc(path[2], CSSIM_FW_TMC_HARDWARE_FIFO);
    rig.start_etm(path[0], etm_options());
    rig.run(path[0], Program::random(random, 100000));
    rig.run(path[0], Program::far_jumps(100000));

    EXPECT_GT(rig.link_counters(3).transfers, 150000U);
    EXPECT_LT(cssim_platform_stepped_cycles(rig.platform.get()), 200U);
}

void expect_marks_in_place(const Bytes &stream, const std::vector<cssim_mark> &marks)
{
    for (const cssim_mark &mark : marks) {
        if (mark.type > CSSIM_MARK_OVERFLOW) {
            continue;
        }
        const Bytes packet = mark.type == CSSIM_MARK_OVERFLOW
                                 ? Bytes{0, 5}
                                 : Bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};
        ASSERT_LE(mark.offset + packet.size(), stream.size());
        ASSERT_TRUE(std::equal(packet.begin(), packet.end(), &stream[mark.offset]));
    }
}

TEST(Conservation, EverySinkGetsEachSourcesBytesInOrder)
{
    for (uint64_t seed = 0; seed < seeds(60); seed++) {
        SCOPED_TRACE(seed);
        RandomPlatform rig(seed, Engine::Skipping, true);
        std::vector<Bytes> captures;
        for (int action = 0; action < 30; action++) {
            rig.run_traffic();
        }
        for (const size_t source : rig.sources) {
            rig.stop_etm(source);
        }
        for (const size_t sink : rig.sinks) {
            rig.stop_tmc(sink);
            captures.push_back(rig.read_tmc(sink));
        }
        for (size_t i = 0; i < rig.sources.size(); i++) {
            const Bytes stream = bytes_of(captures.front(), 1 + 0x10 * i);
            ASSERT_EQ(stream.size(), rig.counter(rig.sources[i], "bytes_written"));
            ASSERT_EQ(stream, rig.written[rig.sources[i]]);
            ASSERT_EQ(stream, bytes_of(captures.back(), 1 + 0x10 * i));
            ASSERT_NO_FATAL_FAILURE(expect_marks_in_place(stream, rig.marks[rig.sources[i]]));
        }
    }
}

uint64_t link_bytes(const Rig &rig, size_t node, size_t cssim_link_config::*end)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < rig.links.size(); i++) {
        bytes += rig.links[i].*end == node ? rig.link_counters(i).bytes : 0;
    }
    return bytes;
}

TEST(Conservation, BytesInEqualBytesOutPlusCountedLosses)
{
    for (uint64_t seed = 0; seed < seeds(120); seed++) {
        SCOPED_TRACE(seed);
        RandomPlatform rig(seed, Engine::Skipping, false);
        for (int action = 0; action < 60; action++) {
            rig.run_traffic();
            rig.disturb();
        }
        for (const size_t source : rig.sources) {
            rig.stop_etm(source);
        }
        for (const size_t node : rig.fabric) {
            if (cssim_setting_find(rig.nodes[node].kind, "memory-width") >= 0) {
                cssim_fw_tmc_disable(rig.device(node));
            }
        }
        rig.advance(1000000);

        for (const size_t source : rig.sources) {
            ASSERT_EQ(rig.counter(source, "bytes_written") + rig.counter(source, "triggers"),
                      link_bytes(rig, source, &cssim_link_config::from));
        }
        for (const size_t trbe : rig.trbes) {
            ASSERT_EQ(link_bytes(rig, trbe, &cssim_link_config::to),
                      link_bytes(rig, trbe, &cssim_link_config::from) +
                          rig.counter(trbe, "bytes_stored") + rig.counter(trbe, "bytes_dropped") +
                          rig.counter(trbe, "triggers"));
        }
        for (const size_t node : rig.fabric) {
            const uint64_t passed =
                link_bytes(rig, node, &cssim_link_config::to) - rig.counter(node, "bytes_dropped");
            const uint64_t out = link_bytes(rig, node, &cssim_link_config::from);
            const cssim_kind_info *info = cssim_kind_describe(rig.nodes[node].kind);
            if (info->setting_count == 0) {
                // A replicator sends a byte on once or twice.
                ASSERT_GE(out, passed);
                ASSERT_LE(out, passed * info->outputs);
                continue;
            }
            ASSERT_EQ(passed, rig.counter(node, "bytes_accepted"));
            if (info->outputs && rig.read(node, reg::MODE) == 2) {
                ASSERT_EQ(passed, out + rig.counter(node, "bytes_abandoned"));
            }
        }
    }
}

} // namespace
