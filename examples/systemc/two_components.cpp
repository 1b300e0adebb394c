// An ETMv4 and an ETR, joined by ATB pins. A CPU programs them over TLM and runs a loop, and the
// ETR writes the trace to a TLM memory.
#include <cssim/driver.h>
#include <cssim/systemc.h>

#include <cstring>

using namespace sc_core;

namespace
{

constexpr size_t ROUNDS = 10000, MEMORY_BYTES = 4096;
constexpr uint32_t POLL_LIMIT = 1000;

struct Memory : sc_module {
    explicit Memory(const sc_module_name &name) : sc_module(name)
    {
        socket.register_b_transport(this, &Memory::transport);
    }

    void transport(tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        const size_t size = payload.get_data_length();

        if (!payload.is_write() || payload.get_address() + size > bytes.size()) {
            payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
            return;
        }
        std::memcpy(&bytes[payload.get_address()], payload.get_data_ptr(), size);
        written += size;
        delay += sc_time(60, SC_NS);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    tlm_utils::simple_target_socket<Memory> socket{"socket"};
    std::vector<uint8_t> bytes = std::vector<uint8_t>(MEMORY_BYTES);
    size_t written = 0;
};

// The driver's way to one component.
struct RegisterPort {
    explicit RegisterPort(const char *name) : socket(name)
    {
    }

    uint32_t access(tlm::tlm_command command, uint64_t address, uint32_t value)
    {
        tlm::tlm_generic_payload payload;
        sc_time delay;

        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(reinterpret_cast<unsigned char *>(&value));
        payload.set_data_length(sizeof(value));
        payload.set_streaming_width(sizeof(value));
        socket->b_transport(payload, delay);
        sc_assert(payload.is_response_ok());
        wait(delay);
        return value;
    }

    tlm_utils::simple_initiator_socket<RegisterPort> socket;
    const cssim_fw_io io{
        this,
        [](void *self, uint64_t address) {
            return static_cast<RegisterPort *>(self)->access(tlm::TLM_READ_COMMAND, address, 0);
        },
        [](void *self, uint64_t address, uint32_t value) {
            static_cast<RegisterPort *>(self)->access(tlm::TLM_WRITE_COMMAND, address, value);
        },
        POLL_LIMIT,
    };
    const cssim_fw_device device{&io};
};

void require(cssim_fw_status status)
{
    sc_assert(status == CSSIM_FW_OK);
}

struct System : sc_module {
    SC_HAS_PROCESS(System);

    explicit System(const sc_module_name &name) : sc_module(name)
    {
        etm.clock(clock);
        etr.clock(clock);
        etm.pins.outputs[0].bind(link);
        etr.pins.inputs[0].bind(link);
        etr.pins.memory(memory.socket);
        to_etm.socket(etm.registers);
        to_etr.socket(etr.registers);
        SC_THREAD(run);
    }

    void run()
    {
        const cssim_block block{0x400000, 8, 2, CSSIM_END_CONDITIONAL};
        const std::vector<uint32_t> words(ROUNDS, 0);
        const cssim_fw_etr_buffer buffer{0, MEMORY_BYTES, nullptr, 15};
        cssim_fw_trace_options options{};
        sc_time delay;
        bool started = true;

        options.trace_id = 0x10;
        require(cssim_fw_claim(to_etr.device));
        require(cssim_fw_tmc_enable(to_etr.device, CSSIM_FW_TMC_CIRCULAR, &buffer));
        require(cssim_fw_claim(to_etm.device));
        require(cssim_fw_etm4.configure(to_etm.device, &options));
        require(cssim_fw_etm4.enable(to_etm.device, started));

        etm.execute(etm.pins.index, {&block, 1, words.data(), words.size()}, delay);

        require(cssim_fw_etm4.disable(to_etm.device, &started));
        cssim_fw_tmc_begin_flush(to_etr.device, true);
        while (!cssim_fw_tmc_has_flushed(to_etr.device)) {
        }
        const uint64_t instructions = etm.call(delay, [this](cssim_platform *platform) {
            return cssim_platform_counter(platform, etm.pins.index, "instructions");
        });
        std::cout << instructions << " instructions and " << memory.written
                  << " bytes of frames by " << sc_time_stamp() << "\n";
        sc_stop();
    }

    sc_clock clock{"clock", 2, SC_NS};
    cssim::Component etm{"etm", CSSIM_KIND_ETM4};
    // The memory has the latency, so the ETR adds none.
    cssim::Component etr{"etr", CSSIM_KIND_ETR, {{"latency", 0}}};
    cssim::AtbSignals link{"link"};
    Memory memory{"memory"};
    RegisterPort to_etm{"to_etm"}, to_etr{"to_etr"};
};

} // namespace

int sc_main(int /*argc*/, char ** /*argv*/)
{
    const System system("system");

    sc_start();
    return 0;
}
