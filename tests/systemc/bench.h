// A TLM initiator and a TLM memory.
#ifndef CSSIM_TEST_BENCH_H
#define CSSIM_TEST_BENCH_H

#include "../embedding/fabric.h"

#include <cssim/systemc.h>

using namespace sc_core;

struct Transaction {
    tlm::tlm_command command;
    uint64_t address;
    std::vector<uint8_t> data;
    std::vector<uint8_t> enables;
    unsigned streaming_width = 0; // 0 for no streaming
    cssim::Origin *origin = nullptr;
};

// A thread with a socket. It runs ahead of the simulation until it is told to wait.
struct Initiator : sc_module {
    SC_HAS_PROCESS(Initiator);

    explicit Initiator(const sc_module_name &name) : sc_module(name)
    {
        SC_THREAD(run);
        set_stack_size(1 << 20);
    }

    void run()
    {
        if (script) {
            script();
            has_ended = true;
        }
        if (ends_simulation) {
            sc_pause();
        }
    }

    static void fill(tlm::tlm_generic_payload &payload, Transaction &transaction)
    {
        const auto size = static_cast<unsigned>(transaction.data.size());

        payload.set_command(transaction.command);
        payload.set_address(transaction.address);
        payload.set_data_ptr(transaction.data.data());
        payload.set_data_length(size);
        payload.set_streaming_width(transaction.streaming_width ? transaction.streaming_width
                                                                : size);
        payload.set_byte_enable_ptr(transaction.enables.empty() ? nullptr
                                                                : transaction.enables.data());
        payload.set_byte_enable_length(static_cast<unsigned>(transaction.enables.size()));
    }

    tlm::tlm_response_status send(Transaction &transaction)
    {
        tlm::tlm_generic_payload payload;

        fill(payload, transaction);
        payload.set_extension(transaction.origin);
        socket->b_transport(payload, delay);
        payload.clear_extension(transaction.origin);
        return payload.get_response_status();
    }

    tlm::tlm_response_status send(Transaction &&transaction)
    {
        return send(transaction);
    }

    unsigned debug(Transaction &transaction)
    {
        tlm::tlm_generic_payload payload;

        fill(payload, transaction);
        return socket->transport_dbg(payload);
    }

    uint32_t access(tlm::tlm_command command, uint64_t address, uint32_t value)
    {
        Transaction transaction{command, address, std::vector<uint8_t>(sizeof(value))};

        std::memcpy(transaction.data.data(), &value, sizeof(value));
        if (send(transaction) != tlm::TLM_OK_RESPONSE) {
            throw std::runtime_error("a register access failed");
        }
        std::memcpy(&value, transaction.data.data(), sizeof(value));
        return value;
    }

    uint32_t read(uint64_t address)
    {
        return access(tlm::TLM_READ_COMMAND, address, 0);
    }

    void write(uint64_t address, uint32_t value)
    {
        access(tlm::TLM_WRITE_COMMAND, address, value);
    }

    void sync()
    {
        wait(delay);
        delay = SC_ZERO_TIME;
    }

    cssim_fw_io io()
    {
        return {this,
                [](void *self, uint64_t address) {
                    return static_cast<Initiator *>(self)->read(address);
                },
                [](void *self, uint64_t address, uint32_t value) {
                    static_cast<Initiator *>(self)->write(address, value);
                },
                1000};
    }

    tlm_utils::simple_initiator_socket<Initiator> socket{"socket"};
    std::function<void()> script;
    sc_time delay;
    bool ends_simulation = true;
    bool has_ended = false;
};

struct TlmMemory : sc_module, PlainMemory {
    explicit TlmMemory(const sc_module_name &name) : sc_module(name)
    {
        socket.register_b_transport(this, &TlmMemory::transport);
        socket.register_transport_dbg(this, &TlmMemory::debug);
        socket.register_get_direct_mem_ptr(this, &TlmMemory::grant);
    }

    unsigned debug(tlm::tlm_generic_payload &payload)
    {
        uint8_t *place = find(payload.get_address(), payload.get_data_length());
        uint8_t *data = payload.get_data_ptr();

        if (place) {
            std::memcpy(payload.is_read() ? data : place, payload.is_read() ? place : data,
                        payload.get_data_length());
        }
        return place ? payload.get_data_length() : 0;
    }

    void transport(tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        transactions++;
        last_start = sc_time_stamp() + delay;
        payload.set_response_status(debug(payload) ? tlm::TLM_OK_RESPONSE
                                                   : tlm::TLM_ADDRESS_ERROR_RESPONSE);
        payload.set_dmi_allowed(grants_dmi);
        delay += latency;
        if (waits) {
            wait(delay);
            delay = SC_ZERO_TIME;
        }
    }

    bool grant(tlm::tlm_generic_payload & /*payload*/, tlm::tlm_dmi &region)
    {
        region.set_dmi_ptr(bytes.data());
        region.set_start_address(0);
        region.set_end_address(bytes.size() - 1);
        region.allow_read_write();
        region.set_read_latency(latency);
        region.set_write_latency(latency);
        return grants_dmi;
    }

    tlm_utils::simple_target_socket<TlmMemory> socket{"socket"};
    sc_time latency;
    sc_time last_start;
    bool grants_dmi = false;
    bool waits = false;
    uint64_t transactions = 0;
};

#endif
