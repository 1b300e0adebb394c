#include "rig.h"

#include <cstring>

Program &Program::block(uint64_t address, unsigned instructions, cssim_ending ending)
{
    words.push_back(blocks.size());
    blocks.push_back(
        {address, uint16_t(4 * instructions), uint16_t(instructions), uint8_t(ending)});
    return *this;
}

Program &Program::t32_block(uint64_t address, const std::string &sizes, cssim_ending ending)
{
    block(address | 1, sizes.size(), ending);
    for (size_t i = 0; i < sizes.size(); i++) {
        blocks.back().narrow |= (sizes[i] == '2') << i;
    }
    blocks.back().size = cssim_block_offset(&blocks.back(), sizes.size());
    return *this;
}

Program &Program::call()
{
    blocks.back().is_call = true;
    return *this;
}

Program &Program::event(const cssim_event &event)
{
    uint32_t packed[CSSIM_EVENT_MAX_WORDS];
    words.insert(words.end(), packed, packed + cssim_event_pack(&event, packed));
    return *this;
}

Program &Program::exception(cssim_exception type, uint64_t return_address, uint64_t vector)
{
    return event({CSSIM_EVENT_EXCEPTION, {0, 0, 1}, type, return_address, vector});
}

Program &Program::context(unsigned level, uint32_t id, bool is_aarch32)
{
    return event({CSSIM_EVENT_CONTEXT, {id, 0, uint8_t(level), false, 0, is_aarch32}});
}

Program Program::far_jumps(size_t count, unsigned instructions)
{
    Program program;
    for (size_t i = 0; i < count; i++) {
        program.block(0x100000 * (i % 4 + 1), instructions, CSSIM_END_INDIRECT);
    }
    return program;
}

// Branches of every kind, with interworking, and details that only an ETMv3 needs.
static Program random_aarch32(std::mt19937_64 &random, size_t count)
{
    Program program;
    uint64_t address = 0x400000;
    std::vector<uint64_t> calls;

    program.context(0, 0, true);
    for (size_t i = 0; i < count; i++) {
        const cssim_ending endings[] = {CSSIM_END_CONDITIONAL, CSSIM_END_CONDITIONAL,
                                        CSSIM_END_DIRECT,      CSSIM_END_NONE,
                                        CSSIM_END_INDIRECT,    CSSIM_END_CONDITIONAL_INDIRECT};
        const cssim_ending ending =
            random() % 100 ? endings[random() % 6] : CSSIM_END_CONDITIONAL_ERET;
        std::string sizes(1 + random() % CSSIM_AARCH32_BLOCK_INSTRUCTIONS, '4');
        for (char &size : sizes) {
            size = random() % 2 ? '2' : '4';
        }
        address & 1 ? program.t32_block(address, sizes, ending)
                    : program.block(address, sizes.size(), ending);
        address += program.blocks.back().size;
        const bool is_call =
            ending != CSSIM_END_NONE && !cssim_ending_is_eret(ending) && random() % 4 == 0;
        program.blocks.back().is_call = is_call;
        if (ending != CSSIM_END_NONE && (!cssim_ending_is_conditional(ending) || random() % 2)) {
            if (is_call) {
                calls.push_back(address);
            }
            address = 0x400000 + 4 * (random() % 0x800);
            address += random() % 2 ? 1 + 2 * (random() % 2) : 0;
            if (!is_call && cssim_ending_is_indirect(ending) && !calls.empty()) {
                address = calls.back();
                calls.pop_back();
            }
        }
        if (random() % 30 == 0) {
            program.event({CSSIM_EVENT_FAILED_CONDITION});
        }
    }
    return program;
}

Program Program::random(std::mt19937_64 &random, size_t count, bool is_aarch32)
{
    if (is_aarch32) {
        return random_aarch32(random, count);
    }
    const uint64_t indirect_percent = random() % 3 == 0 ? random() % 90 : random() % 12;
    const uint64_t longest = 1 + random() % 24;
    Program program;
    uint64_t address = 0x400000;
    std::vector<uint64_t> calls;

    for (size_t i = 0; i < count; i++) {
        const unsigned length = 1 + random() % longest;
        const uint64_t next = address + uint64_t{4} * length;
        const uint64_t near = 0x400000 + 4 * (random() % 0x800);
        const uint64_t choice = random() % 100;
        if (random() % 100 < indirect_percent) {
            program.block(address, length, CSSIM_END_INDIRECT);
            address = choice < 30 ? 0x400000 + 64 * (choice % 4) : near << (choice % 7 * 4);
        } else if (choice < 70) {
            program.block(address, length, CSSIM_END_CONDITIONAL);
            address = random() % 3 ? near : next;
        } else if (choice < 85) {
            program.block(address, length, CSSIM_END_DIRECT);
            address = near;
        } else {
            program.block(address, length, choice == 99 ? CSSIM_END_ISB : CSSIM_END_NONE);
            address = next;
        }
        cssim_block &block = program.blocks.back();
        if (block.ending == CSSIM_END_INDIRECT && !calls.empty() && random() % 2) {
            address = calls.back();
            calls.pop_back();
        } else if ((block.ending == CSSIM_END_INDIRECT || block.ending == CSSIM_END_DIRECT) &&
                   random() % 2) {
            block.is_call = true;
            calls.push_back(next);
        }
        if (block.ending == CSSIM_END_NONE && random() % 8 == 0) {
            program.event({cssim_event_type(CSSIM_EVENT_TRANSACTION_START + random() % 3),
                           {},
                           {},
                           0,
                           address});
        }
        if (random() % 200 == 0) {
            program.exception(CSSIM_EXCEPTION_IRQ, address, 0xFFFF000000000480)
                .block(0xFFFF000000000480, 5, CSSIM_END_ERET)
                .context(0, random() % 3);
        }
    }
    return program;
}

size_t Rig::add(cssim_kind kind, const Settings &settings)
{
    const auto make = [this](cssim_kind of) {
        const std::string name = "node" + std::to_string(nodes.size());
        nodes.push_back(cssim_node_config_make(of, name.c_str(), 0x10000 * nodes.size()));
        return nodes.size() - 1;
    };
    const size_t cpu = cssim_kind_describe(kind)->belongs_to_cpu && kind != CSSIM_KIND_TRBE
                           ? make(CSSIM_KIND_CPU)
                           : 0;
    const size_t node = make(kind);

    nodes[node].cpu = cpu;
    for (const auto &[name, value] : settings) {
        auto &owner = nodes[cssim_setting_find(kind, name.c_str()) >= 0 ? node : cpu];
        const int index = cssim_setting_find(owner.kind, name.c_str());
        if (index < 0) {
            throw std::invalid_argument(name);
        }
        owner.settings[index] = value;
    }
    return node;
}

size_t Rig::add_trbe(size_t ete, const Settings &settings)
{
    const size_t trbe = add(CSSIM_KIND_TRBE, settings);

    nodes[trbe].cpu = nodes[ete].cpu;
    link(ete, trbe);
    return trbe;
}

void Rig::link(size_t from, size_t to, unsigned to_port, unsigned from_port)
{
    links.push_back({from, from_port, to, to_port});
}

uint8_t *Rig::place(uint64_t address, size_t size)
{
    return address >= MEMORY && address - MEMORY + size <= memory.size() ? &memory[address - MEMORY]
                                                                         : nullptr;
}

cssim_platform_config Rig::config()
{
    cssim_platform_config result{nodes.data(), nodes.size(), links.data(), links.size()};

    result.memory = {this,
                     [](void *rig, uint64_t address, void *data, size_t size) {
                         const uint8_t *from = static_cast<Rig *>(rig)->place(address, size);
                         return from && std::memcpy(data, from, size);
                     },
                     [](void *rig, uint64_t address, const void *data, size_t size) {
                         uint8_t *to = static_cast<Rig *>(rig)->place(address, size);
                         return to && std::memcpy(to, data, size);
                     }};
    result.memory.translate = [](void *rig, size_t, uint64_t page) {
        const auto &table = static_cast<Rig *>(rig)->translations;
        return table.empty() ? cssim_translation{page} : table.at(page);
    };
    result.observer.context = this;
    result.observer.trace_written = [](void *rig, size_t node, const uint8_t *data, size_t size) {
        Bytes &bytes = static_cast<Rig *>(rig)->written[node];
        bytes.insert(bytes.end(), data, data + size);
    };
    result.observer.interrupt = [](void *rig, size_t, bool level, uint64_t cycle) {
        static_cast<Rig *>(rig)->interrupts.emplace_back(cycle, level);
    };
    result.observer.trigger = [](void *rig, size_t node, unsigned output, uint64_t cycle) {
        static_cast<Rig *>(rig)->pulses[node].emplace_back(cycle, output);
    };
    if (!observes_triggers) {
        result.observer.trigger = nullptr;
    }
    result.observer.mark = [](void *rig, size_t node, const cssim_mark *mark) {
        static_cast<Rig *>(rig)->marks[node].push_back(*mark);
    };
    result.observer.extend_flow = [](void *rig, size_t, auto... arguments) {
        const auto &extend = static_cast<Rig *>(rig)->extend_flow;
        return extend ? extend(arguments...) : 0;
    };
    return result;
}

std::string Rig::check()
{
    const cssim_platform_config platform_config = config();
    cssim_error error{};
    return cssim_platform_check(&platform_config, &error) ? "" : error.message;
}

void Rig::build(bool step_every_cycle)
{
    cssim_platform_config platform_config = config();
    cssim_error error{};

    platform_config.step_every_cycle = step_every_cycle;
    platform.reset(cssim_platform_create(&platform_config, &error));
    if (!platform) {
        throw std::invalid_argument(error.message);
    }
    io = {
        platform.get(),
        [](void *owner, uint64_t address) {
            uint32_t value = 0;
            EXPECT_TRUE(cssim_platform_read(static_cast<cssim_platform *>(owner), address, &value));
            return value;
        },
        [](void *owner, uint64_t address, uint32_t value) {
            EXPECT_TRUE(cssim_platform_write(static_cast<cssim_platform *>(owner), address, value));
        },
        1000,
        [](void *owner, unsigned cpu, unsigned encoding) {
            uint64_t value = 0;
            EXPECT_TRUE(cssim_platform_system_read(static_cast<cssim_platform *>(owner), cpu,
                                                   encoding, &value));
            return value;
        },
        [](void *owner, unsigned cpu, unsigned encoding, uint64_t value) {
            EXPECT_TRUE(cssim_platform_system_write(static_cast<cssim_platform *>(owner), cpu,
                                                    encoding, value));
        },
        [](void *owner, unsigned cpu) {
            cssim_platform_trace_barrier(static_cast<cssim_platform *>(owner), cpu);
        }};
}

static unsigned encoding_of(unsigned offset)
{
    const unsigned word = offset / 4 % 1024;
    return CSSIM_SYSTEM_REGISTER(2, 1, word / 128, word % 16, word / 16 % 8);
}

uint32_t Rig::read(size_t node, unsigned offset)
{
    return nodes[node].kind == CSSIM_KIND_ETE ? system_read(node, encoding_of(offset))
                                              : io.read(io.context, nodes[node].base + offset);
}

void Rig::write(size_t node, unsigned offset, uint32_t value)
{
    if (nodes[node].kind == CSSIM_KIND_ETE) {
        system_write(node, encoding_of(offset), value);
    } else {
        io.write(io.context, nodes[node].base + offset, value);
    }
}

uint64_t Rig::system_read(size_t node, unsigned encoding)
{
    return io.system_read(io.context, nodes[node].cpu, encoding);
}

void Rig::system_write(size_t node, unsigned encoding, uint64_t value)
{
    io.system_write(io.context, nodes[node].cpu, encoding, value);
}

cssim_fw_device Rig::device(size_t node)
{
    const bool has_system_registers = cssim_kind_describe(nodes[node].kind)->has_system_registers;

    if (!has_system_registers) {
        write(node, reg::LAR, reg::UNLOCK);
    }
    return {&io, nodes[node].base, has_system_registers, unsigned(nodes[node].cpu)};
}

uint64_t Rig::counter(size_t node, const char *name) const
{
    return cssim_platform_counter(platform.get(), node, name);
}

cssim_link_counters Rig::link_counters(size_t link) const
{
    return cssim_platform_link_counters(platform.get(), link);
}

uint64_t Rig::now() const
{
    return cssim_platform_now(platform.get());
}

void Rig::advance(uint64_t cycles)
{
    cssim_platform_advance(platform.get(), cycles);
}

void Rig::start_etm(size_t etm, const cssim_fw_trace_options &options, const RegisterWrites &writes)
{
    const bool waits = options.filter_count > 0 && options.filters[0].type == CSSIM_FW_FILTER_START;

    ASSERT_EQ(cssim_fw_etm4.configure(device(etm), &options), CSSIM_FW_OK);
    for (const auto &[offset, value] : writes) {
        write(etm, offset, value);
    }
    ASSERT_EQ(cssim_fw_etm4.enable(device(etm), !waits), CSSIM_FW_OK);
}

void Rig::stop_etm(size_t etm)
{
    bool started = false;
    ASSERT_EQ(cssim_fw_etm4.disable(device(etm), &started), CSSIM_FW_OK);
}

void Rig::start_tmc(size_t tmc, cssim_fw_tmc_mode mode, const cssim_fw_etr_buffer *buffer)
{
    ASSERT_EQ(cssim_fw_tmc_enable(device(tmc), mode, buffer), CSSIM_FW_OK);
}

void Rig::stop_tmc(size_t tmc)
{
    const cssim_fw_device sink = device(tmc);

    cssim_fw_tmc_begin_flush(sink, true);
    for (int polls = 0; !cssim_fw_tmc_has_flushed(sink); polls++) {
        ASSERT_LT(polls, 20000000) << "the flush does not end";
    }
}

Bytes Rig::read_tmc(size_t tmc)
{
    std::vector<uint32_t> words(memory.size() / 4);
    const size_t count = cssim_fw_tmc_read(device(tmc), words.data(), words.size());
    const auto *bytes = reinterpret_cast<const uint8_t *>(words.data());
    return {bytes, bytes + 4 * count};
}

void Rig::feed(size_t etm, const Program &program)
{
    ASSERT_FALSE(cssim_platform_busy(platform.get(), etm));
    const Program &kept = programs[etm] = program;
    const cssim_flow flow{kept.blocks.data(), uint32_t(kept.blocks.size()), kept.words.data(),
                          kept.words.size()};
    ASSERT_TRUE(cssim_platform_feed(platform.get(), etm, &flow));
}

void Rig::run(size_t etm, const Program &program)
{
    feed(etm, program);
    for (int runs = 0; cssim_platform_busy(platform.get(), etm); runs++) {
        ASSERT_LT(runs, 100) << "the CPU is stalled for good";
        cssim_platform_run(platform.get(), 1000000);
    }
}

cssim_fw_trace_options etm_options(uint8_t trace_id)
{
    cssim_fw_trace_options options{};
    options.trace_id = trace_id;
    options.excluded_levels = 0x6;
    options.sync_period = 12;
    options.stall = true;
    return options;
}

std::vector<std::pair<uint8_t, uint8_t>> deformat(const Bytes &frames)
{
    std::vector<std::pair<uint8_t, uint8_t>> result;
    uint8_t id = 0;
    int late_id = -1;

    for (size_t at = 0; at + 16 <= frames.size() + at % 16; at++) {
        const size_t slot = at % 16;
        const uint8_t flag = frames[at | 15] >> (slot / 2) & 1;
        if (slot % 2 == 0 && (frames[at] & 1)) {
            late_id = flag ? frames[at] >> 1 : -1;
            id = flag ? id : frames[at] >> 1;
        } else if (slot != 15) {
            if (id != 0) {
                result.emplace_back(id, frames[at] | (slot % 2 ? 0 : flag));
            }
            id = late_id < 0 ? id : late_id;
            late_id = -1;
        }
    }
    return result;
}

Bytes bytes_of(const Bytes &frames, uint8_t id)
{
    Bytes result;
    for (const auto &[owner, byte] : deformat(frames)) {
        if (owner == id) {
            result.push_back(byte);
        }
    }
    return result;
}

Bytes join(std::initializer_list<Bytes> parts)
{
    Bytes all;
    for (const Bytes &part : parts) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}
