#include "rig.h"

namespace
{

class Etr : public testing::Test, protected Rig
{
protected:
    void start(const Settings &settings = {}, cssim_fw_tmc_mode mode = CSSIM_FW_TMC_CIRCULAR)
    {
        etm = add(CSSIM_KIND_ETM4);
        etr = add(CSSIM_KIND_ETR, settings);
        link(etm, etr);
        build();
        start_tmc(etr, mode, &buffer);
        start_etm(etm, etm_options());
    }

    void use_pages(size_t count)
    {
        memory.resize((count + 8) * 4096);
        for (size_t page = 0; page < count; page++) {
            pages.push_back(MEMORY + 4096 * (8 + page * 7 % count));
        }
        buffer = {MEMORY, count * 4096, pages.data(), 15};
        cssim_fw_table_fill(&buffer, reinterpret_cast<uint32_t *>(memory.data()));
    }

    // The bytes stored in 10,000 cycles of a saturated bus.
    uint64_t throughput()
    {
        feed(etm, Program::far_jumps(20000));
        advance(5000);
        const uint64_t before = counter(etr, "bytes_stored");
        advance(10000);
        return counter(etr, "bytes_stored") - before;
    }

    cssim_fw_etr_buffer buffer{MEMORY + 0x1000, 0x8000, nullptr, 15};
    std::vector<uint64_t> pages;
    size_t etm = 0;
    size_t etr = 0;
};

TEST_F(Etr, AllIsInMemoryWhenItIsReadyAndNothingOutsideTheBuffer)
{
    start();
    run(etm, Program::far_jumps(1000));
    stop_tmc(etr);

    const long end = long(0x1000 + cssim_fw_etr_write_offset(device(etr), &buffer));
    const Bytes frames(memory.begin() + 0x1000, memory.begin() + end);
    EXPECT_EQ(bytes_of(frames, 0x10).size(), counter(etm, "bytes_written"));
    EXPECT_EQ(read_tmc(etr), frames);
    std::fill(memory.begin() + 0x1000, memory.begin() + end, 0);
    EXPECT_EQ(memory, Bytes(memory.size()));
}

TEST_F(Etr, BandwidthLimitsThroughput)
{
    start({{"memory-clock", 250000000}, {"bandwidth", 2}});
    EXPECT_NEAR(double(throughput()), 10000, 16);
}

TEST_F(Etr, LatencyLimitsThroughputThroughTheBurstsOutstanding)
{
    // A burst of 128 bytes takes 1 cycle to start, 16 to send and 383 to answer.
    start({{"memory-clock", 500000000}, {"latency", 383}, {"outstanding", 2}});
    EXPECT_EQ(throughput(), 10000U / 400 * 2 * 128);
}

TEST_F(Etr, ScatterGatherFollowsLinksAndWrapsToTheFirstPage)
{
    use_pages(1030);
    start();
    run(etm, Program::far_jumps(700000, 8));
    stop_tmc(etr);

    const uint64_t offset = cssim_fw_etr_write_offset(device(etr), &buffer);
    EXPECT_EQ(counter(etr, "wraps"), 1U);
    EXPECT_EQ(offset, counter(etr, "bytes_stored") - buffer.size);
    Bytes frames;
    for (uint64_t at = offset; at < offset + buffer.size; at++) {
        frames.push_back(memory[pages[at / 4096 % pages.size()] - MEMORY + at % 4096]);
    }
    EXPECT_EQ(read_tmc(etr), frames);
    EXPECT_NEAR(double(bytes_of(frames, 0x10).size()), double(buffer.size) * 119 / 128, 200);
}

TEST_F(Etr, ABusErrorEndsItsAccessesButNotTheFlow)
{
    buffer.address = MEMORY + memory.size() - 0x1000;
    start();
    run(etm, Program::far_jumps(2000));
    stop_tmc(etr);

    EXPECT_TRUE(cssim_fw_tmc_has_memory_error(device(etr)));
    EXPECT_EQ(counter(etr, "bytes_stored") - counter(etr, "bytes_failed"), 0x1000U);
}

TEST_F(Etr, ATableThatLinksToItselfIsAnError)
{
    use_pages(2);
    *reinterpret_cast<uint32_t *>(&memory[4]) = MEMORY >> 8 | 3;
    *reinterpret_cast<uint32_t *>(&memory[0]) = MEMORY >> 8 | 3;
    start();
    EXPECT_EQ(read(etr, reg::STS) & reg::MEMORY_ERROR, reg::MEMORY_ERROR);
}

TEST_F(Etr, DisablingWaitsForTheBurstsUnderWay)
{
    start({{"latency", 8000}});
    run(etm, Program::far_jumps(50));
    cssim_fw_tmc_disable(device(etr));
    EXPECT_EQ(read(etr, reg::STS) & reg::READY, 0U);
    advance(5100);
    EXPECT_EQ(read(etr, reg::STS) & reg::READY, reg::READY);
    EXPECT_GT(counter(etr, "bytes_abandoned"), 0U);
}

} // namespace
