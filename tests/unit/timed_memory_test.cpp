// Memory that says how long each access took.
#include "../embedding/fabric.h"

#include <gtest/gtest.h>

namespace
{

enum class Way {
    Stepped,
    Unforeseen,
    Foreseen
};

// Each page has its own delay.
struct TimedMemory : PlainMemory {
    static TimedMemory &self(void *context)
    {
        return *static_cast<TimedMemory *>(context);
    }

    uint64_t delay_at(uint64_t address) const
    {
        return delays[address / 4096 % delays.size()];
    }

    cssim_memory timed_callbacks(Way way)
    {
        cssim_memory memory{this};

        memory.read = [](void *context, uint64_t address, void *data, size_t size) {
            self(context).last = self(context).delay_at(address);
            return std::memcpy(data, self(context).find(address, size), size) != nullptr;
        };
        memory.write = [](void *context, uint64_t address, const void *data, size_t size) {
            self(context).last = self(context).delay_at(address);
            return std::memcpy(self(context).find(address, size), data, size) != nullptr;
        };
        memory.delay = [](void *context) { return self(context).last; };
        if (way == Way::Foreseen) {
            memory.forecast = [](void *context, uint64_t address, size_t /*size*/) {
                return self(context).delay_at(address);
            };
        }
        return memory;
    }

    std::vector<uint64_t> delays;
    uint64_t last = 0;
};

enum class Sink {
    Flat,
    ScatterGather,
    Catu,
    Trbe
};

struct Outcome {
    std::vector<uint8_t> bytes;
    uint64_t cycles;
    uint64_t stall_cycles;
    uint64_t stepped_cycles;
};

void start_etr(const Driver &driver, Sink kind, size_t etr, TimedMemory &memory)
{
    constexpr uint64_t SIZE = 64 << 10, TABLES = 512 << 10;
    std::vector<uint64_t> pages;

    for (uint64_t page = SIZE; page > 0; page -= 4096) {
        pages.push_back(page);
    }
    const cssim_fw_etr_buffer paged{TABLES, SIZE, pages.data(), 15};
    cssim_fw_etr_buffer buffer{kind == Sink::Catu ? CSSIM_FW_CATU_INPUT : 0U, SIZE, nullptr, 15};
    if (kind == Sink::ScatterGather) {
        cssim_fw_table_fill(&paged, reinterpret_cast<uint32_t *>(&memory.bytes[TABLES]));
        buffer = paged;
    } else if (kind == Sink::Catu) {
        cssim_fw_catu_table_fill(&paged, reinterpret_cast<uint64_t *>(&memory.bytes[TABLES]));
        require(cssim_fw_catu_enable(driver.claim(etr + 1), &paged));
    }
    driver.start_tmc(etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
}

Outcome trace(Sink kind, Way way, const std::vector<uint64_t> &delays, uint64_t latency = 0,
              unsigned indirect = 100)
{
    Fabric fabric;
    TimedMemory memory;
    const Walk walk(15000, indirect);
    const bool is_trbe = kind == Sink::Trbe;
    const size_t unit = fabric.add(is_trbe ? CSSIM_KIND_ETE : CSSIM_KIND_ETM4);
    const size_t sink =
        is_trbe ? fabric.add(CSSIM_KIND_TRBE) : fabric.add(CSSIM_KIND_ETR, {{"latency", latency}});

    if (kind == Sink::Catu) {
        fabric.add(CSSIM_KIND_CATU);
        fabric.nodes.back().etr = sink;
    }
    fabric.link(unit, sink);
    memory.delays = delays;
    cssim_platform_config config = fabric.config();
    config.memory = memory.timed_callbacks(way);
    config.step_every_cycle = way == Way::Stepped;

    const PlainPlatform platform(fabric, config);
    if (is_trbe) {
        require(cssim_fw_trbe_enable(platform.driver.device(sink), 4096, 16384));
    } else {
        start_etr(platform.driver, kind, sink, memory);
    }
    platform.driver.start_unit(unit);
    platform.execute(unit, walk.flow());
    return {memory.bytes, cssim_platform_now(platform.models),
            platform.counter(unit, "stall_cycles"), cssim_platform_stepped_cycles(platform.models)};
}

void expect_same(const Outcome &a, const Outcome &b)
{
    EXPECT_EQ(a.cycles, b.cycles);
    EXPECT_EQ(a.stall_cycles, b.stall_cycles);
    EXPECT_TRUE(a.bytes == b.bytes);
}

TEST(TimedMemory, ADelayIsTheSameAsTheEtrsOwnLatency)
{
    for (const Sink kind : {Sink::Flat, Sink::ScatterGather, Sink::Catu}) {
        // 1600 cycles of the memory's clock.
        const Outcome delayed = trace(kind, Way::Foreseen, {2'000'000});
        expect_same(delayed, trace(kind, Way::Foreseen, {0}, 1600));
        EXPECT_GT(delayed.stall_cycles, trace(kind, Way::Foreseen, {0}).stall_cycles + 10000);
    }
}

TEST(TimedMemory, HoldsATrbeBackOnceForEachLine)
{
    const Outcome prompt = trace(Sink::Trbe, Way::Foreseen, {0});
    const Outcome slow = trace(Sink::Trbe, Way::Foreseen, {200'000});
    const Outcome slower = trace(Sink::Trbe, Way::Foreseen, {400'000});
    const uint64_t lines = (slower.cycles - slow.cycles) / 100;

    // Each block makes an atom and an address of 2 to 5 bytes.
    EXPECT_GT(lines, 15000U * 3 / 64);
    EXPECT_LT(lines, 15000U * 6 / 64);
    EXPECT_NEAR(double(slow.cycles), double(lines * (100 + 16)), 1000);
    EXPECT_EQ(prompt.stall_cycles, 0U);
}

TEST(TimedMemory, ShortcutsGiveWhatSteppingGives)
{
    const std::vector<uint64_t> delays{0, 3'000'000, 1234, 0, 90'000};

    for (const Sink kind : {Sink::Flat, Sink::ScatterGather, Sink::Catu, Sink::Trbe}) {
        for (const unsigned indirect : {20, 100}) {
            const Outcome stepped = trace(kind, Way::Stepped, delays, 0, indirect);
            expect_same(stepped, trace(kind, Way::Unforeseen, delays, 0, indirect));
            expect_same(stepped, trace(kind, Way::Foreseen, delays, 0, indirect));
        }
    }
}

TEST(TimedMemory, AForecastKeepsTheShortcuts)
{
    for (const Sink kind : {Sink::Flat, Sink::Trbe}) {
        EXPECT_LT(trace(kind, Way::Foreseen, {0}, 0, 20).stepped_cycles * 4,
                  trace(kind, Way::Unforeseen, {0}, 0, 20).stepped_cycles);
    }
}

} // namespace
