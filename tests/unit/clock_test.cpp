#include "rig.h"

namespace
{

TEST(Clock, ConversionsAreExact)
{
    std::mt19937_64 random(3);

    for (int i = 0; i < 100000; i++) {
        const uint64_t from = 1 + random() % 4000;
        const uint64_t to = 1 + random() % 4000;
        const uint64_t cycle = i % 2 ? random() >> 24 : from * (random() >> 36);
        ASSERT_EQ(shim_clock_floor(from * 1000000, to * 1000000, cycle), cycle * to / from);
        ASSERT_EQ(shim_clock_ceiling(from * 1000000, to * 1000000, cycle),
                  (cycle * to + from - 1) / from);
    }
}

TEST(TimestampGenerator, RunsFromResetAndCanBeStoppedAndSet)
{
    Rig rig;
    const size_t generator = rig.add(CSSIM_KIND_TIMESTAMP_GENERATOR, {{"clock", 125000000}});
    rig.build();

    rig.advance(4000 - 32);
    EXPECT_EQ(rig.read(generator, 0x008), 1000U);
    rig.write(generator, 0x000, 0);
    rig.advance(4000);
    EXPECT_EQ(rig.read(generator, 0x008), 1008U);
    rig.write(generator, 0x008, 0xFFFFFFFF);
    rig.write(generator, 0x00C, 5);
    rig.write(generator, 0x000, 1);
    EXPECT_EQ(rig.read(generator, 0x008), 7U);
    EXPECT_EQ(rig.read(generator, 0x00C), 6U);
}

} // namespace
