// A flow that the observer adds to, piece by piece.
#include "random_platform.h"

namespace
{

using Engine = RandomPlatform::Engine;
using Totals = std::map<size_t, std::pair<uint64_t, uint64_t>>; // by the end of each piece

size_t piece_length(const std::vector<uint32_t> &words, size_t start)
{
    size_t end = start;

    for (size_t left = 1 + start % 23; left > 0 && end < words.size(); left--) {
        cssim_event event{};
        end += words[end] < CSSIM_EVENT_FIRST
                   ? 1
                   : cssim_event_unpack(&words[end], words.size() - end, &event);
    }
    return end - start;
}

Totals run_in_pieces(RandomPlatform &rig, const Program &program)
{
    const cssim_flow first{program.blocks.data(), uint32_t(program.blocks.size()),
                           program.words.data(), piece_length(program.words, 0)};
    Totals totals;

    rig.extend_flow = [&](const uint32_t *end, uint64_t written, uint64_t lost) {
        const size_t start = end - program.words.data();
        totals[start] = {written, lost};
        return piece_length(program.words, start);
    };
    EXPECT_TRUE(cssim_platform_feed(rig.platform.get(), rig.sources[0], &first));
    cssim_platform_run(rig.platform.get(), 10000000);
    rig.extend_flow = nullptr;
    return totals;
}

} // namespace

TEST(ExtendedFlow, RunsAsOneFeedAndCountsAsStepping)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937_64 random(seed);
        const Program program = Program::random(random, 1500, seed % 4 == 0);
        RandomPlatform whole(seed, Engine::Skipping, true);
        RandomPlatform skipping(seed, Engine::Skipping, true);
        RandomPlatform stepping(seed, Engine::Stepping, true);
        const size_t source = whole.sources[0];

        whole.run(source, program);
        const Totals totals = run_in_pieces(skipping, program);
        ASSERT_EQ(totals, run_in_pieces(stepping, program));
        ASSERT_EQ(totals.rbegin()->first, program.words.size());
        ASSERT_EQ(totals.rbegin()->second.second, whole.counter(source, "bytes_lost"));
        ASSERT_EQ(skipping.written, whole.written);
        ASSERT_EQ(skipping.observations(), whole.observations());
    }
}
