#ifndef CSSIM_TEST_SIMULATION_H
#define CSSIM_TEST_SIMULATION_H

#include "bench.h"

#include <gtest/gtest.h>

// A process can elaborate only once, so each simulation has a child process.
void in_child_process(const std::function<void()> &test);

// Runs a script to its end, in at most a simulated second.
void simulate(Initiator &initiator, const std::function<void()> &script);

// The message of the error that elaborating or running gives.
std::string error_of_simulation();

#define SIMULATION(suite, name)        \
    void suite##name();                \
    TEST(suite, name)                  \
    {                                  \
        in_child_process(suite##name); \
    }                                  \
    void suite##name()

constexpr unsigned STS = 0x00C, RRD = 0x010, RWP = 0x018, TRG = 0x01C, MODE = 0x028, FFCR = 0x304,
                   LAR = 0xFB0, LSR = 0xFB4, CIDR0 = 0xFF0;
constexpr uint32_t UNLOCK = 0xC5ACCE55;

#endif
