#include "random_platform.h"

#include <algorithm>
#include <string_view>

static constexpr uint64_t MHZ = 1000000;
static constexpr uint64_t ETR_REGION = 0x80000;
static constexpr uint64_t TRBE_REGION = 0x4000;

uint64_t RandomPlatform::pick(std::initializer_list<uint64_t> values)
{
    return values.begin()[random() % values.size()];
}

// Its settings go to the last node, and its writes to `resources`.
etm4_chooser RandomPlatform::chooser(size_t source)
{
    static const auto self = [](void *rig) { return static_cast<RandomPlatform *>(rig); };

    return {this,
            nodes[source].kind,
            [](void *rig, uint32_t limit) { return uint32_t(self(rig)->random() % limit); },
            [](void *rig, const cssim_setting *setting, uint64_t value) {
                cssim_node_config &node = self(rig)->nodes.back();
                node.settings[cssim_setting_find(node.kind, setting->name)] = value;
            },
            [](void *rig) { return uint64_t{0x400000 + 4 * (self(rig)->random() % 0x800)}; },
            [](void *rig, unsigned offset, uint32_t value) {
                self(rig)->resources.emplace_back(offset, value);
            }};
}

size_t RandomPlatform::add_fabric(cssim_kind kind)
{
    Settings settings;

    if (kind == CSSIM_KIND_ETR) {
        settings = {{"fifo-size", pick({64, 256, 1024, 4096})},
                    {"memory-clock", pick({133, 400, 800, 1600}) * MHZ},
                    {"bandwidth", pick({3, 8, 16})},
                    {"latency", pick({0, 20, 80, 300})},
                    {"outstanding", pick({1, 2, 8, 32})}};
    } else if (kind == CSSIM_KIND_ETB || kind == CSSIM_KIND_ETF) {
        settings["ram-size"] = gentle && kind == CSSIM_KIND_ETB ? ETR_REGION : pick({512, 4096});
    }
    if (!settings.empty()) {
        settings["memory-width"] = pick({4, 8, 16, 32});
        settings["stop-frames"] = pick({0, 1, 3});
    }
    fabric.push_back(add(kind, settings));
    return fabric.back();
}

void RandomPlatform::add_tree()
{
    std::vector<std::pair<size_t, unsigned>> outputs;
    const auto take_output = [&](size_t to, unsigned port) {
        std::swap(outputs[random() % outputs.size()], outputs.back());
        link(outputs.back().first, to, port, outputs.back().second);
        outputs.pop_back();
    };

    for (uint64_t count = pick({1, 1, 2, 3, 5}); count > 0; count--) {
        const cssim_kind kind = random() % 3 ? CSSIM_KIND_ETM4 : CSSIM_KIND_ETE;
        sources.push_back(add(kind, {{"fifo-size", pick({16, 61, 64, 256, 2048})},
                                     {"timestamp-interval", pick({1, 100, 3000})},
                                     {"clock", pick({300, 1000, 2000, 3333}) * MHZ},
                                     {"ipc", pick({300, 1000, 2500})},
                                     {"branch-penalty", pick({0, 1, 9})}}));
        if (random() % 3 == 0) {
            const etm4_chooser choices = chooser(sources.back());
            etm4_choose_settings(&choices);
        }
        const bool has_trbe = kind == CSSIM_KIND_ETE && random() % 4 != 0;
        if (has_trbe) {
            trbes.push_back(add_trbe(sources.back()));
        }
        outputs.emplace_back(has_trbe ? trbes.back() : sources.back(), 0);
    }
    // Joining what a replicator has split would send bytes twice.
    for (uint64_t count = random() % 6; count > 0 || (gentle && outputs.size() > 1);
         count -= !!count) {
        const uint64_t choice = random() % (gentle ? 2 : 3);
        if (choice == 0) {
            const size_t funnel =
                add_fabric(random() % 4 ? CSSIM_KIND_FUNNEL : CSSIM_KIND_STATIC_FUNNEL);
            for (unsigned port = random() % 3; port < 8 && !outputs.empty();
                 port += 1 + random() % 4) {
                take_output(funnel, port);
            }
        } else if (choice == 1) {
            take_output(add_fabric(CSSIM_KIND_ETF), 0);
        } else {
            take_output(
                add_fabric(random() % 4 ? CSSIM_KIND_REPLICATOR : CSSIM_KIND_STATIC_REPLICATOR), 0);
            outputs.emplace_back(fabric.back(), 1);
        }
        outputs.emplace_back(fabric.back(), 0);
    }
    if (random() % 2) {
        take_output(add_fabric(CSSIM_KIND_REPLICATOR), 0);
        outputs.insert(outputs.end(), {{fabric.back(), 0}, {fabric.back(), 1}});
    }
    while (!outputs.empty()) {
        sinks.push_back(add_fabric(random() % 3 ? CSSIM_KIND_ETR : CSSIM_KIND_ETB));
        take_output(sinks.back(), 0);
    }
}

void RandomPlatform::reverse_nodes()
{
    const auto flip = [this](size_t &index) { index = nodes.size() - 1 - index; };

    std::reverse(nodes.begin(), nodes.end());
    for (cssim_node_config &node : nodes) {
        flip(node.cpu);
    }
    for (cssim_link_config &each : links) {
        flip(each.from);
        flip(each.to);
    }
    for (auto *list : {&sources, &fabric, &sinks, &trbes}) {
        std::for_each(list->begin(), list->end(), flip);
    }
}

void RandomPlatform::program(size_t node)
{
    const cssim_kind kind = nodes[node].kind;
    const auto sink = std::find(sinks.begin(), sinks.end(), node);
    const auto mode = gentle || random() % 5 ? CSSIM_FW_TMC_CIRCULAR : CSSIM_FW_TMC_SOFTWARE_FIFO;

    if (kind == CSSIM_KIND_FUNNEL) {
        const unsigned hold = random() % 16;
        cssim_fw_funnel_set(device(node), 0xFF, hold, pick({0, random() & 0xFFFFFF}));
    } else if (kind == CSSIM_KIND_ETF) {
        start_tmc(node, gentle || random() % 4 ? CSSIM_FW_TMC_HARDWARE_FIFO : mode);
    } else if (kind == CSSIM_KIND_ETB) {
        start_tmc(node, mode);
    } else if (kind == CSSIM_KIND_ETR) {
        const uint64_t offset = (ETR_REGION + 0x2000) * uint64_t(sink - sinks.begin());
        cssim_fw_etr_buffer buffer{MEMORY + offset + pick({0, 0x60}),
                                   gentle ? ETR_REGION : pick({0x1000, 0x3000, 0x10000}), nullptr,
                                   unsigned(pick({0, 2, 7, 15}))};
        if (random() % 3 == 0 && mode == CSSIM_FW_TMC_CIRCULAR) {
            auto &pages = page_lists.emplace_back();
            for (uint64_t page = buffer.size; page > 0; page -= 4096) {
                pages.push_back(MEMORY + offset + page);
            }
            buffer = {MEMORY + offset, buffer.size, pages.data(), buffer.max_burst};
            cssim_fw_table_fill(&buffer, reinterpret_cast<uint32_t *>(&memory[offset]));
        }
        start_tmc(node, mode, &buffer);
    }
}

RandomPlatform::RandomPlatform(uint64_t seed, Engine engine, bool is_gentle)
    : random(seed), gentle(is_gentle)
{
    nodes[0].settings[cssim_setting_find(CSSIM_KIND_BUS, "clock")] = pick({200, 500, 777}) * MHZ;
    nodes[0].settings[cssim_setting_find(CSSIM_KIND_BUS, "register-cycles")] = pick({1, 3, 32});
    add(CSSIM_KIND_TIMESTAMP_GENERATOR);
    add_tree();
    memory.resize((ETR_REGION + 0x2000) * sinks.size() + TRBE_REGION * trbes.size());
    if (engine == Engine::SkippingInReverseOrder) {
        reverse_nodes();
    }
    build(engine == Engine::Stepping);
    std::for_each(fabric.rbegin(), fabric.rend(), [this](size_t node) { program(node); });
    for (size_t i = 0; i < sources.size(); i++) {
        cssim_fw_trace_options options = etm_options(1 + 0x10 * i);
        options.excluded_levels = pick({0, 6});
        options.context_id = random() % 2;
        options.timestamps = random() % 4 == 0;
        options.cycle_threshold = pick({0, 0, 0, 4, 256});
        options.sync_period = pick({0, 8, 12});
        options.stall = random() % 2;
        options.return_stack = random() % 3 == 0;
        options.branch_broadcast = random() % 8 == 0;
        if (random() % 5 == 0) {
            options.filters[0] = {cssim_fw_filter_type(random() % 2), 0x400400, 0x401403};
            options.filters[1] = {CSSIM_FW_FILTER_STOP, 0x400900, 0};
            options.filter_count = pick({1, 2});
        }
        const uint32_t features = read(sources[i], reg::TRCIDR0);
        options.return_stack &= (features & 0x200) != 0;
        options.q_elements = (features & 0x8000) && !options.branch_broadcast && random() % 2;
        resources.clear();
        if (random() % 2) {
            const etm4_chooser choices = chooser(sources[i]);
            etm4_choose_resources(&choices);
        }
        start_etm(sources[i], options, resources);
    }
}

void RandomPlatform::feed_every_source()
{
    for (const size_t source : sources) {
        if (!cssim_platform_busy(platform.get(), source)) {
            feed(source, Program::random(random, 600));
        }
    }
}

void RandomPlatform::run_traffic()
{
    const size_t source = sources[random() % sources.size()];
    const size_t count = pick({1, 30, 1500});
    const Program flow = Program::random(random, count, random() % 4 == 0);

    if (!cssim_platform_busy(platform.get(), source)) {
        feed(source, flow);
    }
    const uint64_t cycles = pick({0, 1, 7, 200, 20000});
    (random() % 3 ? cssim_platform_run : cssim_platform_advance)(platform.get(), cycles);
    log.push_back(now());
}

void RandomPlatform::disturb_trbe(size_t trbe)
{
    const uint64_t index = std::find(trbes.begin(), trbes.end(), trbe) - trbes.begin();
    const uint64_t base = MEMORY + memory.size() - TRBE_REGION * (index + 1);
    const uint64_t choice = random() % 6;

    if (choice <= 2) {
        system_write(trbe, reg::TRBLIMITR, 0);
        system_write(trbe, reg::TRBSR, 0);
        system_write(trbe, reg::TRBBASER, base);
        system_write(trbe, reg::TRBPTR, base + random() % 0x1100);
        system_write(trbe, reg::TRBTRG, pick({0, 5, 700}));
        const uint64_t limit = base + pick({0x1000, TRBE_REGION});
        system_write(trbe, reg::TRBLIMITR, limit | (random() & 0x3E) | (choice != 0));
    } else if (choice == 3) {
        cssim_platform_signal(platform.get(), trbe, CSSIM_SIGNAL_TRIGGER);
    } else if (choice == 4) {
        cssim_platform_trace_barrier(platform.get(), nodes[trbe].cpu);
    } else {
        system_write(trbe, reg::TRFCR_EL1, pick({3, 3, 1, 2}));
    }
    log.push_back(system_read(trbe, reg::TRBPTR));
    log.push_back(system_read(trbe, reg::TRBSR));
}

void RandomPlatform::disturb()
{
    if (!trbes.empty() && random() % 2) {
        disturb_trbe(trbes[random() % trbes.size()]);
    }
    const size_t source = sources[random() % sources.size()];
    const size_t node = fabric[random() % fabric.size()];
    const cssim_kind kind = nodes[node].kind;
    const uint64_t choice = random() % 10;

    cssim_platform_signal(platform.get(), source,
                          cssim_signal(CSSIM_SIGNAL_EXTERNAL_INPUT + random() % 4));
    for (const unsigned offset :
         {reg::TRCCNTVR, reg::TRCCNTVR + 4, reg::TRCSEQSTR, reg::TRCSSCSR}) {
        log.push_back(read(source, offset));
    }
    if (random() % 100 == 0) {
        cssim_platform_set_power(platform.get(), source, false);
        cssim_platform_set_power(platform.get(), source, true);
        nodes[source].kind == CSSIM_KIND_ETE ? system_write(source, reg::OSLAR_EL1, 0)
                                             : write(source, reg::TRCOSLAR, 0);
    }
    if (choice == 0) {
        write(source, reg::TRCPRGCTLR, 0);
        write(source, reg::TRCSTALLCTLR, pick({0, 0x100, 0x10C}));
        write(source, reg::TRCPRGCTLR, random() % 4 != 0);
    } else if (kind == CSSIM_KIND_FUNNEL) {
        write(node, reg::FUNCTL, random() | pick({0, 0xFF, 0xFF}));
    } else if (kind == CSSIM_KIND_REPLICATOR) {
        const unsigned filter = pick({reg::IDFILTER0, reg::IDFILTER1});
        device(node);
        write(node, filter, pick({0, 0, 0xFF, random() & 0xFF}));
    } else if (!cssim_kind_describe(kind)->has_registers) {
        return;
    } else if (choice <= 3) {
        write(node, reg::FFCR, pick({0x41, 0x41, 0x1041, 0x4001, random() & 0x7773}));
    } else if (choice == 4) {
        write(node, reg::CTL, 0);
        write(node, reg::TRG, random() % 300);
        write(node, reg::CTL, 1);
    } else if (choice == 5) {
        cssim_platform_signal(platform.get(), node, cssim_signal(random() % 2));
    } else if (choice == 6) {
        write(node, reg::PSCR, pick({0, 0, 7, 10}));
    } else {
        for (const unsigned offset :
             {reg::STS, reg::RWP, reg::RRP, reg::CBUFLEVEL, reg::LBUFLEVEL, reg::FFSR, reg::FFCR}) {
            log.push_back(read(node, offset));
        }
        for (uint64_t count = pick({1, 300}); count > 0; count--) {
            log.push_back(read(node, reg::RRD));
        }
    }
}

void RandomPlatform::write_garbage()
{
    const auto &list = random() % 3 ? fabric : sources;
    const size_t node = list[random() % list.size()];
    shim_register row{};

    if (!trbes.empty() && random() % 8 == 0) {
        const size_t trbe = trbes[random() % trbes.size()];
        const unsigned encoding = reg::TRBLIMITR + random() % 8;
        system_write(trbe, encoding,
                     pick({0, 1, ~UINT64_C(0), MEMORY + (random() & 0xFFFF), random()}));
    }
    if ((cssim_kind_describe(nodes[node].kind)->has_registers ||
         nodes[node].kind == CSSIM_KIND_ETE) &&
        shim_register_row(nodes[node].kind, random() % 52, &row)) {
        const unsigned offset = row.offset + pick({0, 0, 0, 4});
        device(node);
        write(node, offset,
              pick({0, 1, 0xFFFFFFFF, random() & 0xFF, MEMORY + (random() & 0xFFFF), random()}));
        log.push_back(read(node, offset));
    }
}

std::vector<uint64_t> RandomPlatform::observations()
{
    std::vector<uint64_t> all;

    for (const auto *list : {&sources, &fabric, &trbes}) {
        for (const size_t node : *list) {
            const cssim_kind_info *info = cssim_kind_describe(nodes[node].kind);
            for (size_t i = 0; i < info->counter_count; i++) {
                all.push_back(counter(node, info->counters[i]));
            }
        }
    }
    for (size_t i = 0; i < links.size(); i++) {
        const cssim_link_counters counters = link_counters(i);
        all.insert(all.end(), {counters.transfers, counters.bytes, counters.stall_cycles});
    }
    for (const size_t source : sources) {
        for (const cssim_mark &mark : marks[source]) {
            all.insert(all.end(), {mark.type, mark.offset, mark.position});
        }
        for (const auto &[cycle, output] : pulses[source]) {
            all.push_back(4 * cycle + output);
        }
        const Bytes &bytes = written[source];
        all.push_back(std::hash<std::string_view>()(
            {reinterpret_cast<const char *>(bytes.data()), bytes.size()}));
        // What has been compared need not be again.
        if (!gentle) {
            marks.erase(source);
            pulses.erase(source);
            written.erase(source);
        }
    }
    for (const auto &[cycle, level] : interrupts) {
        all.push_back(2 * cycle + level);
    }
    // Two in one cycle may come in either order.
    std::sort(all.end() - std::ptrdiff_t(interrupts.size()), all.end());
    return all;
}
