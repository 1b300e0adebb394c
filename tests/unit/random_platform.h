// Seeded random platforms, programmed and ready to trace.
#ifndef CSSIM_TEST_RANDOM_PLATFORM_H
#define CSSIM_TEST_RANDOM_PLATFORM_H

#include "rig.h"

class RandomPlatform : public Rig
{
public:
    enum class Engine {
        Skipping,
        Stepping,
        SkippingInReverseOrder
    };

    // A gentle one has every path open, and sinks large enough to keep all.
    RandomPlatform(uint64_t seed, Engine engine, bool gentle);

    uint64_t pick(std::initializer_list<uint64_t> values);
    void feed_every_source();
    void run_traffic();
    void disturb();
    void write_garbage();
    // Every counter, then every mark, in an order that does not depend on the engine.
    std::vector<uint64_t> observations();

    std::mt19937_64 random;
    std::vector<size_t> sources;
    std::vector<size_t> fabric;
    std::vector<size_t> sinks;
    std::vector<size_t> trbes;
    std::vector<uint64_t> log;

private:
    etm4_chooser chooser(size_t source);
    size_t add_fabric(cssim_kind kind);
    void add_tree();
    void reverse_nodes();
    void program(size_t node);
    void disturb_trbe(size_t trbe);

    bool gentle;
    RegisterWrites resources;
    std::vector<std::vector<uint64_t>> page_lists;
};

#endif
