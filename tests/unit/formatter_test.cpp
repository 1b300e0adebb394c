#include "rig.h"

namespace
{

Bytes format(const std::vector<shim_beat> &beats)
{
    Bytes frames(16 * beats.size() + 16);
    frames.resize(shim_format(beats.data(), beats.size(), frames.data()));
    return frames;
}

TEST(Formatter, AnIdInAnOddSlotMovesBackAndTakesEffectLate)
{
    EXPECT_EQ(
        format({{0x10, 4, {0xA1, 0xA3, 0xA5, 0xA7}}, {0x12, 2, {0xB1, 0xB3}}}),
        (Bytes{0x21, 0xA1, 0xA2, 0xA5, 0x25, 0xA7, 0xB0, 0xB3, 0x01, 0, 0, 0, 0, 0, 0, 0x0E}));
}

TEST(Formatter, TheIdIsRepeatedEveryEighthFrame)
{
    const Bytes frames = format(std::vector<shim_beat>(600, {0x10, 4, {}}));

    for (size_t frame = 0; frame + 1 < frames.size() / 16; frame++) {
        EXPECT_EQ(std::count(&frames[16 * frame], &frames[16 * frame + 15], 0x21), frame % 8 == 0)
            << frame;
    }
}

TEST(Formatter, AnyBeatsComeBackInOrder)
{
    std::mt19937_64 random(2);
    std::vector<shim_beat> beats;
    std::vector<std::pair<uint8_t, uint8_t>> sent;

    for (int i = 0; i < 20000; i++) {
        shim_beat beat{uint8_t(1 + random() % 3 * 50), uint8_t(1 + random() % 4), {}};
        for (size_t byte = 0; byte < beat.size; byte++) {
            sent.emplace_back(beat.id, beat.data[byte] = random());
        }
        beats.push_back(beat);
    }
    EXPECT_EQ(deformat(format(beats)), sent);
}

} // namespace
