#include "cpu.h"

using sc_core::sc_time;

namespace
{

constexpr size_t STACK_BYTES = 8 << 20;

} // namespace

Cpu::Cpu(const sc_core::sc_module_name &name) : sc_module(name), host(make_host())
{
    SC_THREAD(run);
    set_stack_size(STACK_BYTES);
}

void Cpu::run()
{
    keeper.reset();
    software();
    keeper.sync();
    sc_core::sc_pause();
}

void Cpu::account_for(const sc_time &delay)
{
    keeper.set(delay);
    if (keeper.need_sync()) {
        keeper.sync();
    }
}

uint32_t Cpu::access(tlm::tlm_command command, uint64_t address, uint32_t value)
{
    tlm::tlm_generic_payload payload;
    sc_time delay = keeper.get_local_time();

    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char *>(&value));
    payload.set_data_length(sizeof(value));
    payload.set_streaming_width(sizeof(value));
    socket->b_transport(payload, delay);
    if (payload.is_response_error()) {
        SC_REPORT_ERROR(name(), payload.get_response_string().c_str());
    }
    transactions++;
    account_for(delay);
    return value;
}

template <typename Function> void Cpu::call(void *self, Function function)
{
    Cpu &cpu = *static_cast<Cpu *>(self);
    sc_time delay = cpu.keeper.get_local_time();

    cpu.trace_system->call(delay, function);
    cpu.account_for(delay);
}

machine_host Cpu::make_host()
{
    machine_host made{};

    made.io.context = this;
    made.io.poll_limit = UINT32_MAX;
    made.io.read = [](void *self, uint64_t address) {
        return static_cast<Cpu *>(self)->access(tlm::TLM_READ_COMMAND, address, 0);
    };
    made.io.write = [](void *self, uint64_t address, uint32_t value) {
        static_cast<Cpu *>(self)->access(tlm::TLM_WRITE_COMMAND, address, value);
    };
    made.io.system_read = [](void *self, unsigned cpu, unsigned encoding) {
        uint64_t value = 0;
        call(self,
             [&](cssim_platform *p) { cssim_platform_system_read(p, cpu, encoding, &value); });
        return value;
    };
    made.io.system_write = [](void *self, unsigned cpu, unsigned encoding, uint64_t value) {
        call(self,
             [=](cssim_platform *p) { cssim_platform_system_write(p, cpu, encoding, value); });
    };
    made.io.trace_barrier = [](void *self, unsigned cpu) {
        call(self, [=](cssim_platform *p) { cssim_platform_trace_barrier(p, cpu); });
    };
    made.take = [](void *self, const cssim_platform_config *config) {
        return static_cast<Cpu *>(self)->power_on(*config);
    };
    made.feed = [](void *self, size_t node, const cssim_flow *flow) {
        call(self, [=](cssim_platform *p) { cssim_platform_feed(p, node, flow); });
    };
    made.run = [](void *self, uint64_t cycles) {
        call(self, [=](cssim_platform *p) { cssim_platform_run(p, cycles); });
    };
    return made;
}
