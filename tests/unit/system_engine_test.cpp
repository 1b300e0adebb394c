// Bursts against stepping, on seeded systems with an STM, a CTI and every kind of sink.
#include "system_rig.h"

#include <array>

namespace
{

class RandomSystem : public SystemRig
{
public:
    RandomSystem(uint64_t seed, bool steps) : random(seed)
    {
        observes_triggers = seed % 4 == 0;
        make();
        build(steps);
        start();
        for (int round = 0; round < 6; round++) {
            act();
            note_counters();
        }
        contents = nodes[sink].kind == CSSIM_KIND_TPIU ? read_port(sink) : memory;
        stop_tmc(witness);
        witnessed = read_tmc(witness);
    }

    std::vector<uint64_t> history;
    Bytes contents;
    Bytes witnessed;

private:
    uint64_t pick(std::initializer_list<uint64_t> values)
    {
        return values.begin()[random() % values.size()];
    }

    void make()
    {
        constexpr std::array kinds{CSSIM_KIND_ETR, CSSIM_KIND_ETR, CSSIM_KIND_ETB10,
                                   CSSIM_KIND_TPIU};
        const std::array<Settings, kinds.size()> settings{
            {{{"latency", pick({10, 80, 900})}},
             {{"bandwidth", pick({1, 8})}},
             {{"ram-size", pick({1024, 8192})}},
             {{"port-width", pick({3, 16, 32})}, {"port-clock", pick({333000000, 2000000000})}}}};
        const size_t choice = random() % kinds.size();

        memory.resize(1 << 16);
        stm = add_stm({{"fifo-size", pick({8, 30, 256})},
                       {"write-cycles", pick({1, 2, 4, 9})},
                       {"model", pick({0, 1, 1})}});
        etm = add(CSSIM_KIND_ETM4);
        const size_t funnel = add(CSSIM_KIND_PASS_THROUGH);
        etf = add(CSSIM_KIND_ETF, {{"ram-size", 512}});
        const size_t replicator = add(CSSIM_KIND_STATIC_REPLICATOR);
        sink = add(kinds.at(choice), settings.at(choice));
        witness = add(CSSIM_KIND_ETB, {{"ram-size", pick({2048, 16384})}});
        cti = add(CSSIM_KIND_CTI);
        link(stm, funnel);
        link(etm, funnel, 1);
        link(add(CSSIM_KIND_IDLE_SOURCE), funnel, 2);
        link(funnel, etf);
        link(etf, replicator);
        link(replicator, sink);
        link(replicator, witness, 0, 1);
        for (unsigned n = 0; n < 4; n++) {
            wire_input(cti, n, stm, n);
            wire_input(cti, 4 + n, pick({sink, witness, etf}), pick({0, 0, 1, 2}));
            wire_output(cti, n, stm, CSSIM_SIGNAL_EXTERNAL_INPUT + n % 2);
            wire_output(cti, 4 + n, pick({sink, witness}), n % 2);
        }
    }

    void start()
    {
        const cssim_fw_etr_buffer buffer{MEMORY, pick({4096, 1 << 16}), nullptr, 7};

        for (unsigned n = 0; n < 8; n++) {
            cssim_fw_cti_map_input(device(cti), n, pick({0, 0, 1, 2}));
            cssim_fw_cti_map_output(device(cti), n, pick({0, 0, 1, 2}));
        }
        cssim_fw_cti_enable(device(cti), 0xF);
        if (nodes[sink].kind == CSSIM_KIND_ETR) {
            start_tmc(sink, CSSIM_FW_TMC_CIRCULAR, &buffer);
        } else {
            (nodes[sink].kind == CSSIM_KIND_TPIU ? cssim_fw_tpiu_enable
                                                 : cssim_fw_etb10_enable)(device(sink));
        }
        start_tmc(witness);
        write(sink, reg::FFCR, pick({0x0003, 0x0133, 0x1123}));
        write(witness, reg::FFCR, pick({0x0003, 0x0133}));
        write(witness, reg::PSCR, pick({0, 0, 10}));
        start_tmc(etf, CSSIM_FW_TMC_HARDWARE_FIFO);
        start_etm(etm, etm_options());
        start_stm(stm, {0, pick({0, 1}) != 0, 0, pick({0, 0, 1}) != 0,
                        uint16_t(pick({0, 300, 4095})), 1});
    }

    void act()
    {
        const uint64_t invariant = pick({0, 50, 100});
        Writes writes(pick({3, 100, 1500}));

        for (cssim_stimulus &each : writes) {
            const unsigned place =
                random() % 400 ? pick({0x00, 0x08, 0x10, 0x18, 0x18, 0x68, 0x30}) : 0x70;
            each = stimulus(pick({0, 0, 0, 1, 0x300}),
                            place + (random() % 100 < invariant ? 0x80 : 0));
            each.value = random() >> pick({0, 40, 60});
            each.size = pick({1, 2, 4, 8});
            each.cpu = random() % 20 == 0;
        }
        if (random() % 4 == 0 && !cssim_platform_busy(platform.get(), etm)) {
            feed(etm, Program::random(random, 600));
        }
        stimulate(stm, writes);
        advance(pick({0, 0, 3, 500}));
    }

    void note_counters()
    {
        history.push_back(now());
        for (size_t node = 0; node < nodes.size(); node++) {
            const cssim_kind_info *info = cssim_kind_describe(nodes[node].kind);
            for (size_t i = 0; i < info->counter_count; i++) {
                history.push_back(counter(node, info->counters[i]));
            }
        }
        for (size_t i = 0; i < links.size(); i++) {
            history.push_back(link_counters(i).transfers);
            history.push_back(link_counters(i).stall_cycles);
        }
    }

    std::mt19937_64 random;
    size_t stm = 0, etm = 0, etf = 0, sink = 0, witness = 0, cti = 0;
};

TEST(SystemEngine, BurstsGiveWhatSteppingGives)
{
    uint64_t stepped = 0;
    uint64_t all = 0;

    for (uint64_t seed = 0; seed < 100; seed++) {
        SCOPED_TRACE(seed);
        const RandomSystem slow(seed, true);
        const RandomSystem fast(seed, false);
        ASSERT_EQ(fast.history, slow.history);
        ASSERT_EQ(fast.written, slow.written);
        ASSERT_EQ(fast.pulses, slow.pulses);
        ASSERT_EQ(fast.contents, slow.contents);
        ASSERT_EQ(fast.witnessed, slow.witnessed);
        stepped += cssim_platform_stepped_cycles(fast.platform.get());
        all += fast.now();
    }
    EXPECT_LT(stepped, all / 4);
}

} // namespace
