#include "system_rig.h"

#include <algorithm>
#include <sstream>

size_t SystemRig::add_stm(const Settings &settings)
{
    const size_t stm = add(CSSIM_KIND_STM, settings);
    nodes[stm].stimulus_base = uint64_t{0x1000000} * (stm + 1);
    return stm;
}

size_t SystemRig::add_catu(size_t etr)
{
    const size_t catu = add(CSSIM_KIND_CATU);
    nodes[catu].etr = etr;
    return catu;
}

void SystemRig::wire_input(size_t cti, unsigned trigger, size_t from, unsigned output)
{
    nodes[cti].trigger_inputs[trigger] = {true, uint8_t(output), uint16_t(from)};
}

void SystemRig::wire_output(size_t cti, unsigned trigger, size_t to, unsigned signal)
{
    nodes[cti].trigger_outputs[trigger] = {true, uint8_t(signal), uint16_t(to)};
}

void SystemRig::start_stm(size_t stm, cssim_fw_stm_options options)
{
    options.trace_id = STM_ID;
    cssim_fw_stm_enable(device(stm), &options);
}

void SystemRig::stimulate(size_t stm, const Writes &writes)
{
    ASSERT_EQ(cssim_stm_write(platform.get(), stm, writes.data(), writes.size()), writes.size());
}

Packets SystemRig::collect(size_t tmc)
{
    stop_tmc(tmc);
    Packets packets = list_stp(bytes_of(read_tmc(tmc), STM_ID));
    packets.erase(std::remove(packets.begin(), packets.end(), "NULL"), packets.end());
    return packets;
}

Bytes SystemRig::read_port(size_t tpiu)
{
    Bytes bytes(memory.size());
    bytes.resize(cssim_trace_port_read(platform.get(), tpiu, bytes.data(), bytes.size()));
    return bytes;
}

cssim_stimulus stimulus(unsigned channel, unsigned place, uint64_t value, uint8_t size, uint8_t cpu)
{
    return {value, channel * CSSIM_STM_CHANNEL_BYTES + place, size, cpu};
}

Packets list_stp(const Bytes &bytes)
{
    // Each opcode's name, and the nibbles of its value.
    static const std::map<uint64_t, std::pair<std::string, unsigned>> opcodes = {
        {0x0, {"NULL", 0}},   {0x1, {"M8", 2}},        {0x2, {"MERR", 2}},
        {0x3, {"C8", 2}},     {0x4, {"D8", 2}},        {0x5, {"D16", 4}},
        {0x6, {"D32", 8}},    {0x7, {"D64", 16}},      {0x8, {"D8MTS", 2}},
        {0x9, {"D16MTS", 4}}, {0xA, {"D32MTS", 8}},    {0xB, {"D64MTS", 16}},
        {0xC, {"D4", 1}},     {0xD, {"D4MTS", 1}},     {0xE, {"FLAG_TS", 0}},
        {0xF2, {"GERR", 2}},  {0xF3, {"C16", 4}},      {0xF4, {"D8TS", 2}},
        {0xF5, {"D16TS", 4}}, {0xF6, {"D32TS", 8}},    {0xF7, {"D64TS", 16}},
        {0xF8, {"D8M", 2}},   {0xF9, {"D16M", 4}},     {0xFA, {"D32M", 8}},
        {0xFB, {"D64M", 16}}, {0xFC, {"D4TS", 1}},     {0xFD, {"D4M", 1}},
        {0xFE, {"FLAG", 0}},  {0xFF, {"ASYNC", 20}},   {0xF00, {"VERSION", 1}},
        {0xF06, {"TRIG", 2}}, {0xF07, {"TRIG_TS", 2}}, {0xF08, {"FREQ", 8}},
    };
    size_t at = 0;
    const auto take = [&](unsigned count, uint64_t value = 0) {
        for (; count > 0; count--, at++) {
            value = value << 4 | (at / 2 < bytes.size() ? bytes[at / 2] >> (at % 2 * 4) & 0xF : 0);
        }
        return value;
    };
    Packets packets;
    uint64_t time = 0;

    while (at < 2 * bytes.size()) {
        uint64_t opcode = take(1);
        while (opcode == 0xF || opcode == 0xF0) {
            opcode = take(1, opcode);
        }
        const auto &[name, nibbles] = opcodes.at(opcode);
        const uint64_t value = take(nibbles);
        std::ostringstream text;
        text << name << std::hex;
        if (nibbles > 0 && (name != "ASYNC" || value != ~uint64_t{0xF})) {
            text << ' ' << value;
        }
        if (name.find("TS") != std::string::npos) {
            const auto code = unsigned(take(1));
            const unsigned count = code > 12 ? 2 * code - 12 : code;
            time = take(count, count < 16 ? time >> (4 * count) : 0);
            text << " @" << time;
        }
        packets.push_back(at <= 2 * bytes.size() ? text.str() : "cut off");
    }
    return packets;
}

Bytes without_syncs(const Bytes &port, size_t *syncs)
{
    const Bytes sync{0xFF, 0xFF, 0xFF, 0x7F};
    Bytes frames;

    for (auto at = port.begin(); port.end() - at >= 4; at += 4) {
        if (frames.size() % 16 != 0 || !std::equal(sync.begin(), sync.end(), at)) {
            frames.insert(frames.end(), at, at + 4);
        } else if (syncs) {
            ++*syncs;
        }
    }
    return frames;
}
