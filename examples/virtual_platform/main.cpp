// Replays a run of `cssim record` in SystemC. The driver reaches the registers over TLM, and each
// sink writes to a TLM memory, which takes over the sink's `latency` setting.
#include "cpu.h"
#include "memory.h"

using sc_core::sc_time;

namespace
{

using Memories = std::map<size_t, Memory>;

// A CATU's memory is that of its ETR.
size_t sink_behind(const cssim_platform_config &config, size_t node)
{
    return config.nodes[node].kind == CSSIM_KIND_CATU ? config.nodes[node].etr : node;
}

void add_memories(const cssim_platform_config &config, bool grants_dmi, cssim::Platform &platform,
                  Memories &memories)
{
    std::map<size_t, size_t> port_of_sink;

    for (size_t node = 0; node < config.node_count; node++) {
        const cssim_kind kind = config.nodes[node].kind;
        if (kind == CSSIM_KIND_CATU ||
            (cssim_kind_uses_memory(kind) && !port_of_sink.count(node))) {
            port_of_sink[sink_behind(config, node)] = node;
        }
    }
    for (const auto &[sink, node] : port_of_sink) {
        const std::string name = config.nodes[sink].name + std::string("_memory");
        Memory &memory = memories.try_emplace(sink, name.c_str(), grants_dmi).first->second;
        platform.node(node).memory(memory.socket);
    }
}

cssim_platform *power_on(cssim_platform_config config, cssim::Platform &platform,
                         Memories &memories)
{
    std::vector<cssim_node_config> nodes(config.nodes, config.nodes + config.node_count);

    for (auto &[sink, memory] : memories) {
        cssim_node_config &node = nodes[sink];
        memory.bytes = static_cast<const ram *>(config.memory.context);
        if (node.kind == CSSIM_KIND_ETR) {
            uint64_t &cycles = node.settings[cssim_setting_find(node.kind, "latency")];
            memory.latency = sc_time::from_value(cycles * sc_time(1, sc_core::SC_SEC).value() /
                                                 cssim_node_config_get(&node, "memory-clock"));
            cycles = 0;
        }
    }
    config.nodes = nodes.data();
    return platform.reconfigure(config);
}

} // namespace

int sc_main(int argc, char **argv)
{
    const bool grants_dmi = argc < 2 || std::string(argv[1]) != "--no-dmi";
    char **operands = argv + (grants_dmi ? 1 : 2);

    if (argv + argc - operands < 2) {
        std::cerr << "usage: virtual_platform [--no-dmi] RUN OUTPUT [NODE.PROPERTY=VALUE...]\n";
        return STATUS_ERROR;
    }
    Cpu cpu("cpu");
    const std::unique_ptr<replayer, void (*)(replayer *)> run(
        recorded_run_open(operands[0], operands[1], operands + 2, &cpu.host), recorded_run_close);
    if (!run) {
        return STATUS_ERROR;
    }

    const cssim_platform_config config = recorded_run_config(run.get());
    cssim::Platform platform("trace_system", config);
    Memories memories;
    bool has_succeeded = false;

    add_memories(config, grants_dmi, platform, memories);
    cpu.socket(platform.registers);
    cpu.trace_system = &platform;
    cpu.power_on = [&](const auto &chosen) { return power_on(chosen, platform, memories); };
    cpu.software = [&] { has_succeeded = recorded_run_play(run.get()); };
    tlm::tlm_global_quantum::instance().set(sc_time(100, sc_core::SC_US));
    sc_core::sc_start();
    if (!has_succeeded) {
        return STATUS_ERROR;
    }

    uint64_t transactions = 0;
    for (const auto &entry : memories) {
        transactions += entry.second.transactions;
    }
    std::cout << cpu.transactions << " transactions to registers and " << transactions
              << " to memory, in " << sc_core::sc_time_stamp() << "\n";
    return STATUS_OK;
}
