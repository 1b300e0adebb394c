// A rig with an STM, CTIs and the other sinks, and a reader of STPv2 that owes nothing to the
// packer.
#ifndef CSSIM_TEST_SYSTEM_RIG_H
#define CSSIM_TEST_SYSTEM_RIG_H

#include "rig.h"

extern "C" {
#include "cssim/stm.h"
#include "cssim/stp.h"
#include "cssim/trace_port.h"
#include "cssim/triggers.h"
#include "driver/system.h"
}

using Writes = std::vector<cssim_stimulus>;
using Packets = std::vector<std::string>;

constexpr uint8_t STM_ID = 0x20;

class SystemRig : public Rig
{
public:
    size_t add_stm(const Settings &settings = {});
    size_t add_catu(size_t etr);
    void wire_input(size_t cti, unsigned trigger, size_t from, unsigned output);
    void wire_output(size_t cti, unsigned trigger, size_t to, unsigned signal);

    void start_stm(size_t stm, cssim_fw_stm_options options = {});
    void stimulate(size_t stm, const Writes &writes);
    // Stops a TMC, and lists the STM's packets in it.
    Packets collect(size_t tmc);
    Bytes read_port(size_t tpiu);
};

cssim_stimulus stimulus(unsigned channel, unsigned place, uint64_t value = 0, uint8_t size = 4,
                        uint8_t cpu = 0);

// Such as "M8 41", "D32MTS 1234 @5f" or "ASYNC". The timestamp is what a decoder would make of it.
Packets list_stp(const Bytes &bytes);

// Takes the frame syncs out of what a probe saw, and counts them.
Bytes without_syncs(const Bytes &port, size_t *syncs = nullptr);

#endif
