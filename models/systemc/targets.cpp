// The target sockets. A transaction is checked as a whole, so one that is refused has no effect.
#include "cssim/systemc.h"

#include <cstring>

using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

namespace cssim
{
namespace
{

constexpr unsigned WORD_BYTES = 4, ALL_LANES = 0xF, WIDEST_STIMULUS = 8;

// A streaming width of 0 is not legal, but initiators that never stream often leave it so.
unsigned width_of(const Payload &payload)
{
    const unsigned width = payload.get_streaming_width();
    return width == 0 ? payload.get_data_length() : std::min(width, payload.get_data_length());
}

// A bit for each enabled byte of `count` from `first`.
unsigned enabled_lanes(const Payload &payload, unsigned first, unsigned count)
{
    const unsigned char *enables = payload.get_byte_enable_ptr();
    const unsigned period = payload.get_byte_enable_length();
    unsigned lanes = 0;

    for (unsigned lane = 0; lane < count; lane++) {
        if (!enables || period == 0 || enables[(first + lane) % period] == TLM_BYTE_ENABLED) {
            lanes |= 1U << lane;
        }
    }
    return lanes;
}

void put_lanes(Payload &payload, unsigned first, unsigned lanes, uint64_t value)
{
    for (unsigned lane = 0; lanes >> lane; lane++) {
        if (lanes >> lane & 1) {
            payload.get_data_ptr()[first + lane] = static_cast<unsigned char>(value >> 8 * lane);
        }
    }
}

tlm::tlm_response_status check_words(const cssim_platform *platform, const Payload &payload)
{
    const unsigned length = payload.get_data_length();
    const unsigned width = width_of(payload);
    cssim_register_place place;

    if (length == 0 || length % WORD_BYTES != 0 || width % WORD_BYTES != 0) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    for (unsigned done = 0; done < length; done += WORD_BYTES) {
        const unsigned lanes = enabled_lanes(payload, done, WORD_BYTES);
        if (!cssim_platform_locate(platform, payload.get_address() + done % width, &place)) {
            return tlm::TLM_ADDRESS_ERROR_RESPONSE;
        }
        if (payload.is_write() && lanes != 0 && lanes != ALL_LANES) {
            return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
        }
    }
    return tlm::TLM_OK_RESPONSE;
}

bool transfer_words(cssim_platform *platform, Payload &payload)
{
    const unsigned width = width_of(payload);

    for (unsigned done = 0; done < payload.get_data_length(); done += WORD_BYTES) {
        const uint64_t address = payload.get_address() + done % width;
        const unsigned lanes = enabled_lanes(payload, done, WORD_BYTES);
        uint32_t word = 0;
        if (lanes != 0 && payload.is_write()) {
            std::memcpy(&word, payload.get_data_ptr() + done, WORD_BYTES);
            if (!cssim_platform_write(platform, address, word)) {
                return false;
            }
        } else if (lanes != 0 && payload.is_read()) {
            if (!cssim_platform_read(platform, address, &word)) {
                return false;
            }
            put_lanes(payload, done, lanes, word);
        }
    }
    return true;
}

// As with AXI's strobes, the enabled bytes of a beat make one narrower write.
tlm::tlm_response_status gather_stimuli(const Payload &payload, uint64_t region_size,
                                        std::vector<cssim_stimulus> &writes)
{
    const unsigned width = width_of(payload);
    const uint64_t address = payload.get_address();
    const Origin usual;
    const Origin &origin =
        payload.get_extension<Origin>() ? *payload.get_extension<Origin>() : usual;

    writes.clear();
    if (width == 0 || width > WIDEST_STIMULUS || (width & (width - 1)) != 0 ||
        payload.get_data_length() % width != 0) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (address >= region_size || address % width != 0) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    for (unsigned done = 0; payload.is_write() && done < payload.get_data_length(); done += width) {
        const unsigned lanes = enabled_lanes(payload, done, width);
        if (lanes == 0) {
            continue;
        }
        const auto first = static_cast<unsigned>(__builtin_ctz(lanes));
        const auto size = static_cast<unsigned>(__builtin_popcount(lanes));
        if ((size & (size - 1)) != 0 || first % size != 0 || lanes >> first != (1U << size) - 1) {
            return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
        }
        cssim_stimulus &write = writes.emplace_back(
            cssim_stimulus{0, static_cast<uint32_t>(address + first), static_cast<uint8_t>(size),
                           origin.cpu, origin.is_secure, origin.is_aarch32});
        std::memcpy(&write.value, payload.get_data_ptr() + done + first, size);
    }
    return tlm::TLM_OK_RESPONSE;
}

} // namespace

// A sink that is pointed at the platform's own registers gets a bus error.
tlm::tlm_response_status Platform::check_entry() const
{
    return is_held_by_this_thread() || (resetn.size() > 0 && !resetn->read())
               ? tlm::TLM_GENERIC_ERROR_RESPONSE
               : tlm::TLM_OK_RESPONSE;
}

void Platform::access_registers(Payload &payload, sc_time &delay)
{
    tlm::tlm_response_status status = check_words(platform.get(), payload);

    status = status == tlm::TLM_OK_RESPONSE ? check_entry() : status;
    if (status == tlm::TLM_OK_RESPONSE &&
        !call(delay, [&](cssim_platform *models) { return transfer_words(models, payload); })) {
        status = tlm::TLM_GENERIC_ERROR_RESPONSE;
    }
    payload.set_response_status(status);
}

// It cannot wait, so it sees the models where the last thread left them. A read may be of any
// bytes.
unsigned Platform::debug_registers(Payload &payload)
{
    const unsigned length = payload.get_data_length();
    unsigned done = 0;

    if (!platform || is_in_memory_access) {
        return 0;
    }
    is_debugging = true;
    while (done < length) {
        const uint64_t address = payload.get_address() + done;
        const unsigned skipped = address % WORD_BYTES;
        const unsigned size = std::min(WORD_BYTES - skipped, length - done);
        uint32_t word = 0;
        if (payload.is_read() && cssim_platform_peek(platform.get(), address - skipped, &word)) {
            put_lanes(payload, done, (1U << size) - 1, word >> 8 * skipped);
        } else if (payload.is_write() && size == WORD_BYTES) {
            std::memcpy(&word, payload.get_data_ptr() + done, WORD_BYTES);
            if (!cssim_platform_poke(platform.get(), address, word)) {
                break;
            }
            disturbed.notify(sc_core::SC_ZERO_TIME);
            pins_have_changed.notify(sc_core::SC_ZERO_TIME);
        } else {
            break;
        }
        done += size;
    }
    is_debugging = false;
    return done;
}

void Node::write_stimulus(Payload &payload, sc_time &delay)
{
    std::vector<cssim_stimulus> batch = std::move(writes);
    tlm::tlm_response_status status =
        gather_stimuli(payload, cssim_stm_stimulus_bytes(&owner.nodes[index]), batch);
    const auto write = [&](cssim_platform *models) {
        return cssim_stm_write(models, index, batch.data(), batch.size()) == batch.size();
    };

    status = status == tlm::TLM_OK_RESPONSE ? owner.check_entry() : status;
    if (status == tlm::TLM_OK_RESPONSE && !owner.call(delay, write)) {
        status = tlm::TLM_GENERIC_ERROR_RESPONSE;
    }
    // The channels read as zero.
    if (status == tlm::TLM_OK_RESPONSE && payload.is_read()) {
        for (unsigned byte = 0; byte < payload.get_data_length(); byte++) {
            put_lanes(payload, byte, enabled_lanes(payload, byte, 1), 0);
        }
    }
    // Kept for its room. Another thread may have come in meanwhile, so it was taken out.
    writes = std::move(batch);
    payload.set_response_status(status);
}

} // namespace cssim
