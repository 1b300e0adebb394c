#include "memory.h"

#include "recorded_run.h"

#include <cstring>

Memory::Memory(const sc_core::sc_module_name &name, bool grants_dmi)
    : sc_module(name), grants_dmi(grants_dmi)
{
    socket.register_b_transport(this, &Memory::transport);
    socket.register_get_direct_mem_ptr(this, &Memory::grant_dmi);
}

void Memory::transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay)
{
    const size_t size = payload.get_data_length();
    uint8_t *place = ram_find(bytes, payload.get_address(), size);
    uint8_t *data = payload.get_data_ptr();

    transactions++;
    if (place) {
        std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data, size);
    }
    delay += latency;
    payload.set_dmi_allowed(grants_dmi);
    payload.set_response_status(place ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

// The region is the whole buffer that the address lies in.
bool Memory::grant_dmi(tlm::tlm_generic_payload &payload, tlm::tlm_dmi &region)
{
    uint64_t first = payload.get_address();
    uint64_t size = 1;

    if (!grants_dmi || !ram_find(bytes, first, size)) {
        return false;
    }
    for (uint64_t step = uint64_t{1} << 30; step > 0; step /= 2) {
        if (step <= first && ram_find(bytes, first - step, size + step)) {
            first -= step;
            size += step;
        }
        size += ram_find(bytes, first, size + step) ? step : 0;
    }
    region.set_dmi_ptr(ram_find(bytes, first, size));
    region.set_start_address(first);
    region.set_end_address(first + size - 1);
    region.allow_read_write();
    region.set_read_latency(latency);
    region.set_write_latency(latency);
    return true;
}
