// A sink's initiator socket. The time that an access takes goes back to the model as its delay.
#include "cssim/systemc.h"
#include "report.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using sc_core::sc_time;
using sc_core::sc_time_stamp;

namespace cssim
{
namespace
{

uint64_t picoseconds(const sc_time &time)
{
    return time.value() ? static_cast<uint64_t>(std::llround(time.to_seconds() * 1e12)) : 0;
}

Node &self(void *context)
{
    return *static_cast<Node *>(context);
}

} // namespace

cssim_memory Node::memory_interface(const cssim_memory &given)
{
    if (memory.size() == 0) {
        return given;
    }
    cssim_memory own{this};
    given_memory = given;
    own.read = [](void *node, uint64_t address, void *data, size_t size) {
        return self(node).access_memory(tlm::TLM_READ_COMMAND, address, data, size);
    };
    own.write = [](void *node, uint64_t address, const void *data, size_t size) {
        return self(node).access_memory(tlm::TLM_WRITE_COMMAND, address, const_cast<void *>(data),
                                        size);
    };
    if (given.translate) {
        own.translate = [](void *node, size_t cpu, uint64_t address) {
            const cssim_memory &theirs = self(node).given_memory;
            return theirs.translate(theirs.context, cpu, address);
        };
    }
    own.delay = [](void *node) { return picoseconds(self(node).last_delay); };
    own.forecast = [](void *node, uint64_t address, size_t size) {
        const tlm::tlm_dmi *region = self(node).find_dmi(tlm::TLM_WRITE_COMMAND, address, size);
        return region ? picoseconds(region->get_write_latency()) : CSSIM_NEVER;
    };
    return own;
}

const tlm::tlm_dmi *Node::find_dmi(tlm::tlm_command command, uint64_t address, size_t size) const
{
    for (const tlm::tlm_dmi &region : regions) {
        if (address >= region.get_start_address() && address <= region.get_end_address() &&
            size - 1 <= region.get_end_address() - address &&
            (command == tlm::TLM_READ_COMMAND ? region.is_read_allowed()
                                              : region.is_write_allowed())) {
            return &region;
        }
    }
    return nullptr;
}

void Node::invalidate_dmi(sc_dt::uint64 first, sc_dt::uint64 last)
{
    const auto overlaps = [=](const tlm::tlm_dmi &region) {
        return region.get_start_address() <= last && region.get_end_address() >= first;
    };

    regions.erase(std::remove_if(regions.begin(), regions.end(), overlaps), regions.end());
}

bool Node::access_memory(tlm::tlm_command command, uint64_t address, void *data, size_t size)
{
    const bool is_read = command == tlm::TLM_READ_COMMAND;

    if (const tlm::tlm_dmi *region = find_dmi(command, address, size)) {
        unsigned char *place = region->get_dmi_ptr() + (address - region->get_start_address());
        std::memcpy(is_read ? data : place, is_read ? place : data, size);
        last_delay = is_read ? region->get_read_latency() : region->get_write_latency();
        return true;
    }
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char *>(data));
    payload.set_data_length(static_cast<unsigned>(size));
    payload.set_streaming_width(static_cast<unsigned>(size));
    if (owner.is_debugging) {
        last_delay = sc_core::SC_ZERO_TIME;
        return memory->transport_dbg(payload) == size;
    }
    if (!transport(payload)) {
        return false;
    }
    tlm::tlm_dmi region;
    // A router may have changed the address.
    payload.set_address(address);
    if (payload.is_dmi_allowed() && memory->get_direct_mem_ptr(payload, region)) {
        invalidate_dmi(region.get_start_address(), region.get_end_address());
        regions.push_back(region);
    }
    return true;
}

bool Node::transport(tlm::tlm_generic_payload &payload)
{
    const sc_time called_at = sc_time_stamp();
    const sc_time start = std::max(owner.present(), called_at);
    sc_time offset = start - called_at;

    owner.is_in_memory_access = true;
    memory->b_transport(payload, offset);
    owner.is_in_memory_access = false;
    if (!owner.bridges.empty() && sc_time_stamp() != called_at) {
        fail(name(), "its memory waited, and the ATB pins cannot; annotate the delay instead");
    }
    last_delay = std::max(sc_time_stamp() + offset, start) - start;
    return payload.is_response_ok();
}

} // namespace cssim
