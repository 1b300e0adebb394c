// A fault's text, when it begins and ends, and that the engine's shortcuts do not change that.
#include "fault_rig.h"
#include "random_platform.h"

#include <algorithm>
#include <set>

namespace
{

// node2 is the trace unit, and node3 the sink.
class FaultTiming : public testing::Test, protected Rig
{
protected:
    void SetUp() override
    {
        etm = add(CSSIM_KIND_ETM4);
        etb = add(CSSIM_KIND_ETB, {{"ram-size", 1024}});
        link(etm, etb);
        build();
    }

    void expect_refusal(const std::string &text, const std::string &part)
    {
        const std::string complaint = try_to_inject(*this, text);
        EXPECT_NE(complaint.find(part), std::string::npos) << text << " gave: " << complaint;
    }

    size_t etm = 0;
    size_t etb = 0;
};

TEST_F(FaultTiming, SpellingMakesNoDifference)
{
    for (const char *text :
         {"stalled-bus:node3,at=1us,on=write:node2.TRCACVR1=0x10/0xF0@2,after=3,for=2ms",
          " STALLED_BUS  Node3\tat = 500cycles, on=WRITE : node2.trcacvr1=16/240 @2 after=6ns "
          "for=1000000\r\n",
          "stalled-bus,for=2000us,after=0x3,at=500,on=write:node2.0x408=16/240@2,"}) {
        inject(*this, text);
        const cssim_fault &fault =
            *status_of(*this, cssim_platform_fault_count(platform.get()) - 1).fault;
        EXPECT_EQ(std::tuple(fault.kind, fault.node, fault.at, fault.after, fault.duration),
                  std::tuple(CSSIM_FAULT_STALLED_BUS, etb, 500U, 3U, 1000000U));
        EXPECT_EQ(
            std::tuple(fault.on.node, fault.on.index, fault.on.value, fault.on.mask, fault.on.nth),
            std::tuple(etm, reg::TRCACVR + 8, 16U, 240U, 2U));
    }
}

TEST_F(FaultTiming, MistakesAreNamedWithTheChoices)
{
    expect_refusal("", "give one of withheld-flush, ");
    expect_refusal(std::string(100, 'x'), "trbe-corruption, trbe-tsb-failure");
    expect_refusal(std::string(300, 'x'), "at most 255 characters");
    expect_refusal("stalled-bus:etr", "the nodes are bus, node1, node2, node3");
    expect_refusal("stalled-bus:node2", "node2 cannot have stalled-bus; these can: node3");
    expect_refusal("2119858", "no node of this platform can have trbe-overwrite");
    expect_refusal("2038923", "cannot be injected");
    expect_refusal("stalled-bus,value=1", "it has at, on, after, for, until");
    expect_refusal("stalled-bus,at=1,at=2", "give at once");
    expect_refusal("stalled-bus:node3,at", "give at once, as at=");
    expect_refusal("stalled-bus,at=1.5us", "whole number of cycles");
    expect_refusal("stalled-bus,at=-1", "is no time");
    expect_refusal("stalled-bus,at=99999999999999s", "is no time");
    expect_refusal("stalled-bus,for=0", "more than 0");
    expect_refusal("stalled-bus,on=write", "give write:NODE.REGISTER");
    expect_refusal("stalled-bus,on=write:FFCX", "it has RSZ, STS, ");
    expect_refusal("stalled-bus,on=write:FFCR=3/1", "outside its mask");
    expect_refusal("stalled-bus,on=flush@0", "no number from 1");
    expect_refusal("stalled-bus,on=full:node2", "needs one of these nodes: node3");
    expect_refusal("stalled-bus,on=count:bytes", "it has bytes_accepted, ");
    expect_refusal("stale-claim,on=read:LSR", "needs one of these nodes: node2, node3");
    expect_refusal("stale-claim,value=16", "at most 0xf");
    expect_refusal("stuck-bits,register=STS,value=1", "needs a node: one of node2, node3");
    expect_refusal("stuck-bits:node3,value=1", "needs register= and value=");
    expect_refusal("stray-syncs,count=4,offset=2", "inside a frame");
    expect_refusal("lost-context,for=5", "happens once");
    EXPECT_EQ(cssim_platform_fault_count(platform.get()), 0U);
}

TEST_F(FaultTiming, TheLibraryChecksAFaultThatWasNotParsed)
{
    cssim_fault fault{CSSIM_FAULT_STALLED_MEMORY, etb};
    cssim_error error{};

    EXPECT_FALSE(cssim_platform_inject(platform.get(), &fault, &error));
    fault = {CSSIM_FAULT_STALLED_BUS, etb, 0, {CSSIM_CUE_COUNT, etb, 99, 0, 0, 1}};
    EXPECT_FALSE(cssim_platform_inject(platform.get(), &fault, &error));
    fault.on = {};
    for (int i = 0; i < CSSIM_MAX_FAULTS; i++) {
        EXPECT_TRUE(cssim_platform_inject(platform.get(), &fault, &error));
    }
    EXPECT_FALSE(cssim_platform_inject(platform.get(), &fault, &error));
    EXPECT_STREQ(error.message, "a platform can have at most 32 faults");
    cssim_platform_reset(platform.get());
    EXPECT_EQ(status_of(*this).fault, nullptr);
}

TEST_F(FaultTiming, AStallCoversExactlyItsCyclesEvenInsideABurst)
{
    inject(*this, "stalled-bus,at=5000,after=7,for=300");
    start_tmc(etb);
    start_etm(etm, etm_options());
    run(etm, Program::far_jumps(10000));

    EXPECT_EQ(std::pair(status_of(*this).began, status_of(*this).ended),
              (std::pair<uint64_t, uint64_t>(5007, 5307)));
    EXPECT_EQ(link_counters(0).stall_cycles, 300U);
}

TEST_F(FaultTiming, OnlyTheNthMatchingAccessCounts)
{
    device(etb);
    inject(*this, "stale-claim:node3,on=write:TRG=4/4@2,until=read:node2.TRCSTATR");
    for (const uint32_t value : {5, 3, 0}) {
        write(etb, reg::TRG, value);
        write(etb, reg::BUFWM, 4);
        read(etm, reg::TRCSTATR);
    }
    EXPECT_EQ(status_of(*this).began, CSSIM_NEVER);
    write(etb, reg::TRG, 4);
    EXPECT_EQ(status_of(*this).began, now());
    EXPECT_EQ(read(etb, reg::CLAIMCLR), 2U);
    read(etm, reg::TRCSTATR);
    EXPECT_EQ(read(etb, reg::CLAIMCLR), 0U);
}

TEST_F(FaultTiming, AFullBufferACountAndAFlushAreCues)
{
    inject(*this, "stalled-bus,on=full,for=100000");
    inject(*this, "stale-claim:node2,on=count:instructions@100");
    inject(*this, "withheld-flush,on=flush@2");
    start_tmc(etb);
    start_etm(etm, etm_options());
    feed(etm, Program::far_jumps(1000));
    advance(50000);
    EXPECT_EQ(counter(etb, "bytes_stored"), 1024U);
    EXPECT_LT(status_of(*this, 1).began, status_of(*this, 0).began);

    advance(100000);
    for (const uint32_t pending : {0, 0x40}) {
        write(etb, reg::FFCR, 0x41);
        advance(1000);
        EXPECT_EQ(read(etb, reg::FFCR) & 0x40, pending);
    }
}

TEST_F(FaultTiming, BurstsGoOnWhileAFaultWaitsAndAfterIt)
{
    inject(*this, "stalled-bus,at=50000,for=10");
    inject(*this, "withheld-flush");
    start_tmc(etb);
    start_etm(etm, etm_options());
    run(etm, Program::far_jumps(100000));

    EXPECT_TRUE(status_of(*this, 0).had_effect);
    EXPECT_FALSE(status_of(*this, 1).had_effect);
    EXPECT_LT(cssim_platform_stepped_cycles(platform.get()), now() / 100);
}

std::string random_cue(RandomPlatform &rig)
{
    static const char *const forms[] = {"flush:", "full:", "count:", "write:", "read:"};
    static const char *const names[] = {"", "", ".bytes_stored@40", ".FFCR", ".STS"};
    const size_t form = rig.random() % std::size(forms);

    return forms[form] + name_of(rig.random() % rig.nodes.size()) + names[form];
}

// Tries until the nodes suit.
void inject_at_random(RandomPlatform &rig)
{
    const auto kind = cssim_fault_kind(rig.random() % CSSIM_FAULT_KINDS);

    for (int tries = 0; tries < 200; tries++) {
        std::string text = cssim_fault_name(kind);
        text += rig.random() % 4 ? ":" + name_of(rig.random() % rig.nodes.size()) : "";
        text += rig.random() % 2 ? ",on=" + random_cue(rig) : "";
        text += ",after=" + std::to_string(rig.pick({0, 1, 90, 3000}));
        text += rig.random() % 4 ? ",for=" + std::to_string(rig.pick({1, 50, 2000, 30000})) : "";
        text += rig.random() % 8 ? "" : ",until=" + random_cue(rig);
        if (kind == CSSIM_FAULT_STUCK_BITS || kind == CSSIM_FAULT_STRAY_WRITE) {
            text += ",register=FFCR,value=0x1041";
        }
        // The rig takes an access to a unit without power for a mistake.
        if (kind == CSSIM_FAULT_LOST_POWER) {
            text = "lost-power,for=1,at=" + std::to_string(rig.now());
        }
        if (try_to_inject(rig, text).empty()) {
            rig.advance(kind == CSSIM_FAULT_LOST_POWER ? 1 : 0);
            return;
        }
    }
}

void act(RandomPlatform &rig)
{
    if (rig.random() % 4 == 0) {
        inject_at_random(rig);
    }
    rig.run_traffic();
    if (rig.random() % 2 == 0) {
        rig.disturb();
    }
    for (size_t i = 0; i < cssim_platform_fault_count(rig.platform.get()); i++) {
        const cssim_fault_status status = status_of(rig, i);
        rig.log.insert(rig.log.end(), {status.began, status.ended, status.had_effect});
    }
}

std::string difference(const std::vector<uint64_t> &ours, const std::vector<uint64_t> &theirs)
{
    const auto [a, b] = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end());

    if (a == ours.end() || b == theirs.end()) {
        return ours.size() == theirs.size() ? "" : "the lengths differ; ";
    }
    return "value " + std::to_string(a - ours.begin()) + " of " + std::to_string(ours.size()) +
           " is " + std::to_string(*a) + " or " + std::to_string(*b) + "; ";
}

std::string list_faults(const Rig &rig)
{
    std::string list;

    for (size_t i = 0; i < cssim_platform_fault_count(rig.platform.get()); i++) {
        list += std::string("\n") + status_of(rig, i).fault->text;
    }
    return list;
}

TEST(FaultEngine, SkippingEqualsStepping)
{
    const char *chosen = std::getenv("CSSIM_SEEDS");
    std::set<cssim_fault_kind> effective;

    for (uint64_t seed = 0; seed < (chosen ? std::stoull(chosen) : 30); seed++) {
        RandomPlatform skipping(seed, RandomPlatform::Engine::Skipping, false);
        RandomPlatform stepping(seed, RandomPlatform::Engine::Stepping, false);
        for (int action = 0; action < 50; action++) {
            act(skipping);
            act(stepping);
            ASSERT_EQ(difference(skipping.log, stepping.log) +
                          difference(skipping.observations(), stepping.observations()),
                      "")
                << "seed " << seed << ", action " << action << list_faults(skipping);
        }
        ASSERT_TRUE(skipping.memory == stepping.memory) << "seed " << seed;
        for (size_t i = 0; i < cssim_platform_fault_count(skipping.platform.get()); i++) {
            if (status_of(skipping, i).had_effect) {
                effective.insert(status_of(skipping, i).fault->kind);
            }
        }
    }
    EXPECT_GE(effective.size(), 14U) << "few kinds of fault were tried";
}

TEST_F(FaultTiming, ASavedStateHoldsFaultsInEveryPhase)
{
    cssim_error error{};

    inject(*this, "stalled-bus,for=9000");
    inject(*this, "stale-claim:node3,on=read:STS@2");
    inject(*this, "stale-claim:node2,at=10000");
    read(etb, reg::STS);
    Bytes state(cssim_platform_save(platform.get(), nullptr, 0, &error));
    cssim_platform_save(platform.get(), state.data(), state.size(), &error);
    build();
    ASSERT_TRUE(
        cssim_platform_restore(platform.get(), state.data(), state.size(), nullptr, &error));

    EXPECT_STREQ(status_of(*this).fault->text, "stalled-bus,for=9000");
    EXPECT_FALSE(cssim_platform_link(platform.get(), 0).ready);
    read(etb, reg::STS);
    EXPECT_EQ(read(etb, reg::CLAIMCLR), 2U);
    advance(20000);
    EXPECT_TRUE(cssim_platform_link(platform.get(), 0).ready);
    EXPECT_EQ(status_of(*this, 2).began, 10000U);
}

} // namespace
