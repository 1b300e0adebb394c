// CSSIM_LOCKSTEP_CYCLES sets how many cycles the tests run in all, and CSSIM_LOCKSTEP_SEED the
// first seed.
#include "lockstep.h"
#include "verilated_design.h"

#include "Vetf.h"
#include "Vfunnel.h"
#include "Vlate_etf.h"
#include "Vreplicator.h"
#include "Vwide_etf.h"

#include <gtest/gtest.h>

namespace
{

using cssim::rtl::Shape;
using cssim::rtl::Sideband;
using Accesses = std::vector<Access>;

constexpr uint64_t CYCLES_PER_SEED = 100'000;
constexpr unsigned STS = 0x00C, RRD = 0x010, RRP = 0x014, RWP = 0x018, TRG = 0x01C, CTL = 0x020,
                   MODE = 0x028, BUFWM = 0x034, FFCR = 0x304, PSCR = 0x308, LAR = 0xFB0;
constexpr uint32_t UNLOCK = 0xC5ACCE55, FLUSH = 1 << 6, STOP_ON_FLUSH = 1 << 12, DRAIN = 1 << 14;

uint64_t from_environment(const char *name, uint64_t usual)
{
    const char *chosen = std::getenv(name);
    return chosen ? std::stoull(chosen) : usual;
}

uint32_t bits(Random &random)
{
    return static_cast<uint32_t>(random());
}

uint32_t pick(Random &random, std::initializer_list<uint32_t> values)
{
    return values.begin()[random() % values.size()];
}

// The lock and the claim tags, or a read of any management register.
Accesses manage(Random &random, const Access &while_locked)
{
    switch (random() % 4) {
    case 0:
        return {{LAR, 0}, while_locked, {while_locked.offset}, {0xFB4}, {LAR, UNLOCK}};
    case 1:
        return {{pick(random, {0xFA0, 0xFA4}), bits(random)}, {0xFA4}};
    default:
        return {{0xFA0 + 4 * (bits(random) % 24)}};
    }
}

Accesses program_link(Random &random, uint32_t first, uint32_t second)
{
    const Access write = random() % 2 ? Access{0x000, first} : Access{0x004, second};
    return random() % 4 ? Accesses{write, {write.offset}} : manage(random, write);
}

Accesses program_funnel(Random &random)
{
    return program_link(random, bits(random) | pick(random, {0, 0xFF}),
                        bits(random) & pick(random, {0, 0x249249, UINT32_MAX}));
}

Accesses program_replicator(Random &random)
{
    return program_link(random, bits(random) & pick(random, {0, 0, UINT32_MAX}),
                        pick(random, {0, 0, 0xFF, bits(random)}));
}

Accesses program_etf(Random &random)
{
    const uint32_t control =
        (bits(random) & 0x3730 & pick(random, {0, UINT32_MAX})) | pick(random, {0, 1, 1, 3, 3});
    Accesses status;

    for (int i = 0; i < 4; i++) {
        status.push_back({pick(random, {0x004, STS, STS, RRP, RWP, TRG, CTL, MODE, 0x02C, 0x030,
                                        BUFWM, 0x300, FFCR, PSCR})});
    }
    switch (random() % 16) {
    case 0:
    case 1:
        return {{CTL, 0},
                {TRG, pick(random, {0, 3, 40, bits(random)})},
                {FFCR, control},
                {MODE, bits(random) % 4},
                {BUFWM, pick(random, {0, 50, bits(random)})},
                {CTL, 1}};
    case 2:
        return {{CTL, bits(random) % 2}};
    case 3:
        return {{FFCR, control | FLUSH}, {FFCR}};
    case 4:
        return {{FFCR, control | FLUSH | STOP_ON_FLUSH}, {STS}};
    case 5:
        // From the middle of a frame, it would send reserved IDs.
        return {{RRP, 0}, {FFCR, control | DRAIN}};
    case 6:
        return {{PSCR, pick(random, {0, 1, 7, 8, 31})}, {pick(random, {RRP, RWP}), bits(random)}};
    case 7:
        return manage(random, random() % 2 ? Access{RRD} : Access{CTL, bits(random) % 2});
    case 8:
    case 9:
    case 10:
        return Accesses(1 + random() % 150, Access{RRD});
    default:
        return status;
    }
}

template <typename Model> auto design(unsigned inputs, unsigned outputs)
{
    return [=](int seed) {
        return std::make_unique<cssim::rtl::VerilatedDesign<Model>>(Shape{inputs, outputs, true},
                                                                    seed);
    };
}

const Subject funnel{CSSIM_KIND_FUNNEL, {}, design<Vfunnel>(8, 1), program_funnel};
const Subject replicator{CSSIM_KIND_REPLICATOR, {}, design<Vreplicator>(1, 2), program_replicator};
const Subject etf{CSSIM_KIND_ETF, {{"ram-size", 512}}, design<Vetf>(1, 1), program_etf};
const Subject late_etf{CSSIM_KIND_ETF, {{"ram-size", 512}}, design<Vlate_etf>(1, 1), program_etf};
const Subject wide_etf{CSSIM_KIND_ETF,
                       {{"ram-size", 1024}, {"memory-width", 32}, {"stop-frames", 2}},
                       design<Vwide_etf>(1, 1),
                       program_etf};

void expect_agreement(const Subject &subject, unsigned percent, std::vector<std::string> states)
{
    const uint64_t cycles = from_environment("CSSIM_LOCKSTEP_CYCLES", 10'000'000) / 100 * percent;
    const uint64_t first = from_environment("CSSIM_LOCKSTEP_SEED", 0);
    Coverage coverage;

    for (uint64_t seed = first; (seed - first) * CYCLES_PER_SEED < cycles; seed++) {
        ASSERT_EQ(Lockstep(subject, seed, coverage).run(CYCLES_PER_SEED), "") << "seed " << seed;
    }
    for (const auto &[name, count] : coverage) {
        std::cout << name << ": " << count << "\n";
    }
    states.insert(states.end(), {"beats", "stalls", "flushes", "syncs", "reads", "writes"});
    for (const std::string &name : states) {
        EXPECT_GT(coverage[name], cycles / 50'000) << name;
    }
}

const std::vector<std::string> tmc_states{"disabled", "running",   "stopping",
                                          "stopped",  "disabling", "draining"};

TEST(Lockstep, Funnel)
{
    expect_agreement(funnel, 30, {});
}

TEST(Lockstep, Replicator)
{
    expect_agreement(replicator, 20, {});
}

TEST(Lockstep, Etf)
{
    expect_agreement(etf, 30, tmc_states);
}

TEST(Lockstep, WideEtf)
{
    expect_agreement(wide_etf, 20, tmc_states);
}

TEST(Lockstep, CatchesAFifoThatIsOneCycleSlower)
{
    Coverage coverage;

    for (uint64_t seed = 0; seed < 4; seed++) {
        const std::string difference = Lockstep(late_etf, seed, coverage).run(CYCLES_PER_SEED);
        EXPECT_EQ(difference.rfind("ATVALID of output 0", 0), 0) << difference;
    }
}

// From some cycle on, the first change of one signal comes a cycle late, once.
void expect_late_edge_caught(const Subject &subject, const std::string &name,
                             const std::function<bool &(cssim_ports &)> &signal)
{
    Coverage coverage;
    Lockstep lockstep(subject, 1, coverage);
    uint64_t cycle = 0;
    uint64_t planted = 0;
    bool before = false;

    lockstep.tamper = [&](cssim_ports &ports, Sideband & /*sideband*/) {
        if (cycle > 1000 && planted == 0 && signal(ports) != before) {
            signal(ports) = before;
            planted = cycle;
        }
        before = signal(ports);
        cycle++;
    };
    const std::string difference = lockstep.run(CYCLES_PER_SEED);
    EXPECT_EQ(difference, name + " in cycle " + std::to_string(planted));
}

TEST(Lockstep, CatchesOneLateEdgeOnAnyHandshake)
{
    for (const Subject *subject : {&funnel, &replicator, &etf}) {
        for (const auto &[name, member] :
             {std::pair{"ATREADY", &cssim_atb::ready}, std::pair{"AFVALID", &cssim_atb::afvalid},
              std::pair{"SYNCREQ", &cssim_atb::syncreq}}) {
            expect_late_edge_caught(*subject, name + std::string(" of input 0"),
                                    [member = member](cssim_ports &ports) -> bool & {
                                        return ports.inputs[0].*member;
                                    });
        }
        for (const auto &[name, member] :
             {std::pair{"ATVALID", &cssim_atb::valid}, std::pair{"AFREADY", &cssim_atb::afready}}) {
            expect_late_edge_caught(*subject, name + std::string(" of output 0"),
                                    [member = member](cssim_ports &ports) -> bool & {
                                        return ports.outputs[0].*member;
                                    });
        }
    }
}

TEST(Lockstep, CatchesOneWrongBit)
{
    const std::map<std::string, std::function<void(cssim_ports &, Sideband &)>> faults{
        {"ATDATA", [](cssim_ports &ports, Sideband &) { ports.outputs[0].data ^= 1; }},
        {"ATID", [](cssim_ports &ports, Sideband &) { ports.outputs[0].id ^= 1; }},
        {"ATBYTES", [](cssim_ports &ports, Sideband &) { ports.outputs[0].bytes = 4; }},
        {"PRDATA", [](cssim_ports &, Sideband &sideband) { sideband.prdata ^= 1; }},
    };
    Coverage coverage;

    for (const auto &[name, fault] : faults) {
        Lockstep lockstep(funnel, 1, coverage);
        lockstep.tamper = fault;
        EXPECT_EQ(lockstep.run(CYCLES_PER_SEED).rfind(name, 0), 0) << name;
    }
}

} // namespace
