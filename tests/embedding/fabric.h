// Platforms and flows for tests and benchmarks that use only the installed headers.
#ifndef CSSIM_TEST_FABRIC_H
#define CSSIM_TEST_FABRIC_H

#include <cssim/cssim.h>
#include <cssim/driver.h>

#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

struct Fabric {
    using Settings = std::map<std::string, uint64_t>;
    static constexpr size_t BUS = 0;

    // Node n has its registers at n times 4 KiB. A trace unit comes with a CPU.
    size_t add(cssim_kind kind, const Settings &settings = {})
    {
        const cssim_kind_info &info = *cssim_kind_describe(kind);
        const auto push = [this](cssim_kind made) {
            const std::string name = "node" + std::to_string(nodes.size());
            nodes.push_back(cssim_node_config_make(made, name.c_str(), base(nodes.size())));
        };

        if (info.belongs_to_cpu && info.inputs == 0) {
            last_cpu = nodes.size();
            push(CSSIM_KIND_CPU);
        }
        push(kind);
        nodes.back().cpu = last_cpu;
        for (const auto &[name, value] : settings) {
            set(nodes.size() - 1, name, value);
        }
        return nodes.size() - 1;
    }

    void set(size_t node, const std::string &name, uint64_t value)
    {
        const int index = cssim_setting_find(nodes[node].kind, name.c_str());
        if (index < 0) {
            throw std::invalid_argument(name);
        }
        nodes[node].settings[index] = value;
    }

    void link(size_t from, size_t to, unsigned to_port = 0, unsigned from_port = 0)
    {
        links.push_back({from, from_port, to, to_port});
    }

    cssim_platform_config config() const
    {
        return {nodes.data(), nodes.size(), links.data(), links.size()};
    }

    static uint64_t base(size_t node)
    {
        return node * CSSIM_REGISTER_BYTES;
    }

    std::vector<cssim_node_config> nodes{cssim_node_config_make(CSSIM_KIND_BUS, "bus", 0)};
    std::vector<cssim_link_config> links;
    size_t last_cpu = 0;
};

// The driver's way straight into the library.
inline cssim_fw_io direct_io(cssim_platform *platform)
{
    using Models = cssim_platform *;
    return {
        platform,
        [](void *models, uint64_t address) {
            uint32_t value = 0;
            cssim_platform_read(static_cast<Models>(models), address, &value);
            return value;
        },
        [](void *models, uint64_t address, uint32_t value) {
            cssim_platform_write(static_cast<Models>(models), address, value);
        },
        1000,
        [](void *models, unsigned cpu, unsigned encoding) {
            uint64_t value = 0;
            cssim_platform_system_read(static_cast<Models>(models), cpu, encoding, &value);
            return value;
        },
        [](void *models, unsigned cpu, unsigned encoding, uint64_t value) {
            cssim_platform_system_write(static_cast<Models>(models), cpu, encoding, value);
        },
        [](void *models, unsigned cpu) {
            cssim_platform_trace_barrier(static_cast<Models>(models), cpu);
        },
    };
}

inline void require(cssim_fw_status status)
{
    if (status != CSSIM_FW_OK) {
        throw std::runtime_error("the driver failed with status " + std::to_string(status));
    }
}

// Programs a fabric through the driver.
struct Driver {
    cssim_fw_device device(size_t node) const
    {
        const cssim_node_config &config = fabric.nodes[node];
        return {&io, config.base, cssim_kind_describe(config.kind)->has_system_registers,
                static_cast<unsigned>(config.cpu)};
    }

    cssim_fw_device claim(size_t node) const
    {
        require(cssim_fw_claim(device(node)));
        return device(node);
    }

    // It stalls its CPU rather than overflow.
    void start_unit(size_t node, uint8_t trace_id = 0x10) const
    {
        cssim_fw_trace_options options{trace_id};

        options.sync_period = 12;
        options.stall = true;
        require(cssim_fw_etm4.configure(claim(node), &options));
        require(cssim_fw_etm4.enable(device(node), true));
    }

    void start_tmc(size_t node, cssim_fw_tmc_mode mode = CSSIM_FW_TMC_CIRCULAR,
                   const cssim_fw_etr_buffer *buffer = nullptr) const
    {
        require(cssim_fw_tmc_enable(claim(node), mode, buffer));
    }

    void stop_tmc(size_t node) const
    {
        cssim_fw_tmc_begin_flush(device(node), true);
        for (uint32_t polls = 0; !cssim_fw_tmc_has_flushed(device(node)); polls++) {
            require(polls < io.poll_limit ? CSSIM_FW_OK : CSSIM_FW_TIMEOUT);
        }
    }

    std::vector<uint32_t> read_tmc(size_t node) const
    {
        std::vector<uint32_t> words(cssim_node_config_get(&fabric.nodes[node], "ram-size") / 4);

        words.resize(cssim_fw_tmc_read(device(node), words.data(), words.size()));
        return words;
    }

    const Fabric &fabric;
    cssim_fw_io io;
};

// A walk through blocks of 6 instructions. Of 100 branches, `indirect` go anywhere, and the rest
// are conditional.
struct Walk {
    Walk(size_t length, unsigned indirect, uint64_t seed = 1)
    {
        constexpr uint32_t BLOCKS = 4096;
        std::mt19937_64 random(seed);

        for (uint64_t i = 0; i < BLOCKS; i++) {
            const bool jumps = random() % 100 < indirect;
            blocks.push_back({0x400000 + 24 * i, 24, 6,
                              uint8_t(jumps ? CSSIM_END_INDIRECT : CSSIM_END_CONDITIONAL)});
        }
        for (uint32_t at = 0; words.size() < length;) {
            words.push_back(at);
            const bool jumps = blocks[at].ending == CSSIM_END_INDIRECT;
            at = (jumps ? random() : at + 1 + 2 * (random() % 2)) % BLOCKS;
        }
    }

    cssim_flow flow() const
    {
        return {blocks.data(), uint32_t(blocks.size()), words.data(), words.size()};
    }

    std::vector<cssim_block> blocks;
    std::vector<uint32_t> words;
};

struct PlainMemory {
    uint8_t *find(uint64_t address, size_t size)
    {
        return address <= bytes.size() && size <= bytes.size() - address ? &bytes[address]
                                                                         : nullptr;
    }

    cssim_memory callbacks()
    {
        return {this,
                [](void *self, uint64_t address, void *data, size_t size) {
                    const uint8_t *place = static_cast<PlainMemory *>(self)->find(address, size);
                    return place && std::memcpy(data, place, size);
                },
                [](void *self, uint64_t address, const void *data, size_t size) {
                    uint8_t *place = static_cast<PlainMemory *>(self)->find(address, size);
                    return place && std::memcpy(place, data, size);
                }};
    }

    std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 20);
};

// A fabric on the plain library.
struct PlainPlatform {
    PlainPlatform(const Fabric &fabric, const cssim_platform_config &config)
        : models(create(config)), driver{fabric, direct_io(models)}
    {
    }
    PlainPlatform(const PlainPlatform &) = delete;
    ~PlainPlatform()
    {
        cssim_platform_destroy(models);
    }

    static cssim_platform *create(const cssim_platform_config &config)
    {
        cssim_error error{};
        cssim_platform *made = cssim_platform_create(&config, &error);

        return made ? made : throw std::invalid_argument(error.message);
    }

    void execute(size_t unit, const cssim_flow &flow) const
    {
        cssim_platform_feed(models, unit, &flow);
        while (cssim_platform_busy(models, unit)) {
            cssim_platform_run(models, CSSIM_NEVER);
        }
    }

    uint64_t counter(size_t node, const char *name) const
    {
        return cssim_platform_counter(models, node, name);
    }

    cssim_platform *const models;
    const Driver driver;
};

#endif
