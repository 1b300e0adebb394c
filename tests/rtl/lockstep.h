// Runs a C model and its RTL side by side, and compares every signal in every cycle.
#ifndef CSSIM_TEST_LOCKSTEP_H
#define CSSIM_TEST_LOCKSTEP_H

#include "design.h"

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>

struct Access {
    unsigned offset;
    std::optional<uint32_t> written; // none for a read
};

using Random = std::mt19937_64;
// How often each thing has happened, to show that the comparison had something to compare.
using Coverage = std::map<std::string, uint64_t>;

struct Subject {
    cssim_kind kind;
    std::map<std::string, uint64_t> settings;
    std::function<std::unique_ptr<cssim::rtl::Design>(int seed)> make_design;
    // Software's next few accesses.
    std::function<std::vector<Access>(Random &)> program;
};

class Lockstep
{
public:
    Lockstep(const Subject &subject, uint64_t seed, Coverage &coverage);
    Lockstep(const Lockstep &) = delete;
    ~Lockstep();

    // Returns the first difference, or nothing.
    std::string run(uint64_t cycles);

    // If set, it may change what the RTL is seen to drive.
    std::function<void(cssim_ports &, cssim::rtl::Sideband &)> tamper;

private:
    // Chances, out of 256, that change every so often.
    struct Weather {
        unsigned offer[CSSIM_MAX_PORTS];
        unsigned accept[CSSIM_MAX_PORTS];
        unsigned answer_flush;
        unsigned id_change;
        unsigned short_beat;
        // And these out of 65536.
        unsigned flush;
        unsigned sync;
        unsigned access;
        unsigned trigger;
    };

    void make_platform();
    void change_weather();
    bool chance(unsigned in_256);
    bool rare(unsigned in_65536);
    std::string compare();
    void choose_inputs();
    void choose_outputs();
    void step_model();
    void choose_sideband();
    void reset();

    const Subject &subject;
    Coverage &coverage;
    Random random;
    const bool steps_every_cycle;
    std::unique_ptr<cssim::rtl::Design> design;
    cssim_platform *platform = nullptr;

    Weather weather{};
    cssim_ports ports{};
    cssim::rtl::Sideband sideband;
    std::vector<Access> accesses;
    size_t next_access = 0;
    uint32_t model_data = 0;
    uint64_t beats = 0;
    uint64_t stalls = 0;
    uint64_t flushes = 0;
    uint64_t syncs = 0;
    uint64_t reads = 0;
    uint64_t writes = 0;
};

#endif
