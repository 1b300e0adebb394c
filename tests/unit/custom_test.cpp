// Components of the user's own.
#include "../embedding/fabric.h"

#include <gtest/gtest.h>

namespace
{

void no_tick(void * /*context*/, const cssim_ports * /*ports*/, uint64_t /*now*/)
{
}

// Plain wires from input 0 to output 0.
cssim_component wires(size_t node)
{
    const auto drive = [](void * /*context*/, cssim_ports *ports, uint64_t /*now*/) {
        const cssim_atb in = ports->inputs[0];
        const cssim_atb out = ports->outputs[0];
        ports->inputs[0] = ports->outputs[0] = {in.valid,   in.id,     in.bytes,    in.data,
                                                in.afready, out.ready, out.afvalid, out.syncreq};
        return CSSIM_NEVER;
    };
    return {node, nullptr, drive, no_tick, true};
}

std::vector<uint64_t> trace_through_wires(size_t count)
{
    Fabric fabric;
    PlainMemory memory;
    const Walk walk(3000, 100);
    const cssim_fw_etr_buffer buffer{0, 64 << 10, nullptr, 15};
    const size_t unit = fabric.add(CSSIM_KIND_ETM4);
    const size_t etr = fabric.add(CSSIM_KIND_ETR, {{"latency", 2000}});
    std::vector<cssim_component> components;
    size_t next = etr;

    // Each is ahead of the one that feeds it, so one pass does not settle them.
    for (size_t i = 0; i < count; i++) {
        components.push_back(wires(fabric.add(CSSIM_KIND_STATIC_CUSTOM)));
        fabric.link(components.back().node, next);
        next = components.back().node;
    }
    fabric.link(unit, next);
    cssim_platform_config config = fabric.config();
    config.memory = memory.callbacks();
    config.components = components.data();
    config.component_count = components.size();

    const PlainPlatform platform(fabric, config);
    platform.driver.start_tmc(etr, CSSIM_FW_TMC_CIRCULAR, &buffer);
    platform.driver.start_unit(unit);
    platform.execute(unit, walk.flow());
    platform.driver.stop_tmc(etr);
    EXPECT_GT(platform.counter(unit, "stall_cycles"), 0U);

    std::vector<uint64_t> seen(memory.bytes.begin(), memory.bytes.begin() + buffer.size);
    seen.push_back(cssim_platform_now(platform.models));
    seen.push_back(cssim_platform_link_counters(platform.models, 0).stall_cycles);
    return seen;
}

TEST(Custom, CombinationalWiresTakeNoTime)
{
    const std::vector<uint64_t> direct = trace_through_wires(0);

    EXPECT_TRUE(trace_through_wires(1) == direct);
    EXPECT_TRUE(trace_through_wires(4) == direct);
}

// Sends a beat for each write to offset 0, after two wait states.
struct Sender {
    cssim_component component(size_t node)
    {
        cssim_component made{node, this};

        made.drive = [](void *self, cssim_ports *ports, uint64_t /*now*/) {
            ports->outputs[0] = static_cast<Sender *>(self)->beat;
            ports->outputs[0].afready = !ports->outputs[0].valid;
            return CSSIM_NEVER;
        };
        made.tick = [](void *self, const cssim_ports *ports, uint64_t /*now*/) {
            static_cast<Sender *>(self)->beat.valid &= !ports->outputs[0].ready;
        };
        made.access = [](void *self, unsigned offset, bool is_write, uint32_t *value) {
            return static_cast<Sender *>(self)->access(offset, is_write, *value);
        };
        made.counter = [](void *self, const char * /*name*/) {
            return static_cast<Sender *>(self)->sent;
        };
        made.reset = [](void *self) { *static_cast<Sender *>(self) = {}; };
        made.state = this;
        made.state_size = sizeof(*this);
        return made;
    }

    cssim_response access(unsigned offset, bool is_write, uint32_t value)
    {
        if (offset == 4 || ++asked % 3 != 0) {
            return CSSIM_RESPONSE_WAIT;
        }
        if (offset != 0 || !is_write) {
            return CSSIM_RESPONSE_ERROR;
        }
        // Only the low bits of these exist.
        beat = {true, 0x80 | 0x21, 8, value};
        sent++;
        return CSSIM_RESPONSE_OK;
    }

    cssim_atb beat{};
    uint64_t sent = 0;
    unsigned asked = 0;
};

TEST(Custom, HasRegistersCountersAndState)
{
    Fabric fabric;
    Sender sender;
    const size_t own = fabric.add(CSSIM_KIND_CUSTOM);
    const size_t etb = fabric.add(CSSIM_KIND_ETB, {{"stop-frames", 0}});
    const cssim_component component = sender.component(own);
    cssim_error error{};
    uint32_t value = 0;

    fabric.link(own, etb);
    cssim_platform_config config = fabric.config();
    config.components = &component;
    config.component_count = 1;
    const PlainPlatform platform(fabric, config);
    platform.driver.start_tmc(etb);

    const uint64_t start = cssim_platform_now(platform.models);
    EXPECT_TRUE(cssim_platform_write(platform.models, Fabric::base(own), 0x08060402));
    EXPECT_EQ(cssim_platform_now(platform.models) - start, 32U + 2);
    std::vector<uint8_t> state(cssim_platform_save(platform.models, nullptr, 0, &error));
    cssim_platform_save(platform.models, state.data(), state.size(), &error);

    EXPECT_FALSE(cssim_platform_read(platform.models, Fabric::base(own), &value));
    EXPECT_FALSE(cssim_platform_write(platform.models, Fabric::base(own) + 4, 0));
    EXPECT_FALSE(cssim_platform_peek(platform.models, Fabric::base(own), &value));
    cssim_platform_reset(platform.models);
    EXPECT_EQ(platform.counter(own, "sent"), 0U);

    ASSERT_TRUE(
        cssim_platform_restore(platform.models, state.data(), state.size(), nullptr, &error));
    EXPECT_EQ(platform.counter(own, "sent"), 1U);
    platform.driver.stop_tmc(etb);
    // ID 0x21, the four bytes, and the null ID, which takes effect one byte late.
    EXPECT_EQ(platform.driver.read_tmc(etb),
              (std::vector<uint32_t>{0x06040243, 0x00000801, 0, 0x04000000}));
}

TEST(Custom, MistakesAreNamed)
{
    Fabric fabric;
    const size_t unit = fabric.add(CSSIM_KIND_ETM4);
    const size_t own = fabric.add(CSSIM_KIND_STATIC_CUSTOM);
    const auto refusal = [&fabric](const std::vector<cssim_component> &components) {
        cssim_platform_config config = fabric.config();
        cssim_error error{};
        config.components = components.data();
        config.component_count = components.size();
        cssim_platform *platform = cssim_platform_create(&config, &error);
        if (platform) {
            cssim_platform_save(platform, nullptr, 0, &error);
        }
        cssim_platform_destroy(platform);
        return std::string(error.message);
    };

    EXPECT_EQ(refusal({}), "node3 is of a custom kind, and has no component");
    EXPECT_EQ(refusal({wires(99)}), "component 0 names a node that does not exist");
    EXPECT_EQ(refusal({wires(unit)}),
              "node2 cannot be replaced; a link or a sink on the trace bus can");
    EXPECT_EQ(refusal({wires(own), wires(own)}), "node3 has two components");
    EXPECT_EQ(refusal({{own}}), "the component for node3 needs `drive` and `tick`");
    EXPECT_EQ(refusal({wires(own)}), "the component for node3 does not say where its state is");
}

} // namespace
