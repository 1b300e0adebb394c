// One ETMv4 or ETE with nothing downstream, for tests that spell out its packets.
#ifndef CSSIM_TEST_ETM4_BENCH_H
#define CSSIM_TEST_ETM4_BENCH_H

#include "rig.h"

#include <algorithm>

class Etm4Bench : public testing::Test, protected Rig
{
protected:
    void make(cssim_kind kind = CSSIM_KIND_ETM4, const Settings &settings = {})
    {
        etm = add(kind, settings);
        build();
    }

    // For the first 2,000 cycles.
    void hold_timestamps_at_zero()
    {
        nodes[0].settings[cssim_setting_find(CSSIM_KIND_BUS, "clock")] = 2000000000;
        nodes[0].settings[cssim_setting_find(CSSIM_KIND_BUS, "register-cycles")] = 1;
        add(CSSIM_KIND_TIMESTAMP_GENERATOR, {{"clock", 1000000}});
    }

    // All that follows the first sync packet.
    Bytes trace(const Program &program, const RegisterWrites &writes = {})
    {
        if (!platform) {
            make();
        }
        start_etm(etm, options, writes);
        run(etm, program);
        advance(1000);
        stop_etm(etm);
        return {written[etm].begin() + 12, written[etm].end()};
    }

    // Blocks of one instruction, each of which branches to the next.
    static Program visits(std::initializer_list<uint64_t> addresses)
    {
        Program program;
        for (const uint64_t address : addresses) {
            program.block(address, 1, CSSIM_END_DIRECT);
        }
        return program;
    }

    // From 0x1000: a block of two instructions for each E or N, and one more.
    static Program branches(const std::string &atoms)
    {
        Program program;
        uint64_t address = 0x1000;
        for (const char atom : atoms + "E") {
            program.block(address, 2, CSSIM_END_CONDITIONAL);
            address += atom == 'E' ? 16 : 8;
        }
        return program;
    }

    // Trace On, and an address below 0x10000 at EL0 in A64.
    Bytes trace_on(uint64_t address) const
    {
        const Bytes low = {uint8_t(address >> 2 & 0x7F), uint8_t(address >> 9), 0, 0};
        return nodes[etm].kind == CSSIM_KIND_ETE ? join({{0x04, 0x82}, low, {0x30}})
                                                 : join({{0x04, 0x85}, low, {0, 0, 0, 0, 0x30}});
    }

    Bytes info() const
    {
        return nodes[etm].kind == CSSIM_KIND_ETE ? Bytes{0x01, 0x00} : Bytes{0x01, 0x01, 0x00};
    }

    static uint64_t core(cssim_kind kind, const std::string &name)
    {
        const cssim_setting &setting =
            cssim_kind_describe(kind)->settings[cssim_setting_find(kind, "core")];
        return std::find(setting.choices, setting.choices + setting.maximum + 1, name) -
               setting.choices;
    }

    cssim_fw_trace_options options = etm_options();
    size_t etm = 0;
};

#endif
