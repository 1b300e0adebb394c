// A loosely timed CPU. Its software is the driver from firmware/, and a recorded program.
#ifndef CSSIM_EXAMPLE_CPU_H
#define CSSIM_EXAMPLE_CPU_H

#include "cssim/systemc.h"
#include "recorded_run.h"

#include <tlm_utils/tlm_quantumkeeper.h>

class Cpu : public sc_core::sc_module
{
public:
    explicit Cpu(const sc_core::sc_module_name &name);

    tlm_utils::simple_initiator_socket<Cpu> socket{"socket"};
    // For what a CPU gives its trace unit directly: its execution, and system registers.
    cssim::Platform *trace_system = nullptr;
    std::function<cssim_platform *(const cssim_platform_config &)> power_on;
    std::function<void()> software;
    const machine_host host;
    uint64_t transactions = 0;

private:
    SC_HAS_PROCESS(Cpu);

    machine_host make_host();
    void run();
    uint32_t access(tlm::tlm_command command, uint64_t address, uint32_t value);
    template <typename Function> static void call(void *self, Function function);
    void account_for(const sc_core::sc_time &delay);

    tlm_utils::tlm_quantumkeeper keeper;
};

#endif
