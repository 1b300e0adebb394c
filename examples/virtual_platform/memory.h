// One sink's way into memory, with a latency. The bytes are those that the driver reads back.
#ifndef CSSIM_EXAMPLE_MEMORY_H
#define CSSIM_EXAMPLE_MEMORY_H

#include <systemc>
#include <tlm_utils/simple_target_socket.h>

struct ram;

class Memory : public sc_core::sc_module
{
public:
    Memory(const sc_core::sc_module_name &name, bool grants_dmi);

    tlm_utils::simple_target_socket<Memory> socket{"socket"};
    const ram *bytes = nullptr;
    sc_core::sc_time latency;
    uint64_t transactions = 0;

private:
    void transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
    bool grant_dmi(tlm::tlm_generic_payload &payload, tlm::tlm_dmi &region);

    const bool grants_dmi;
};

#endif
