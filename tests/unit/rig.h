// A platform with memory and a driver, and ways to make flows and read what comes out.
#ifndef CSSIM_TEST_RIG_H
#define CSSIM_TEST_RIG_H

#include "shim.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;
using RegisterWrites = std::vector<std::pair<unsigned, uint32_t>>; // offsets and values
using Settings = std::map<std::string, uint64_t>;

// Offsets from Arm's manuals, kept apart from the models' tables so that each checks the other.
namespace reg
{
constexpr unsigned FUNCTL = 0x000, PRICTL = 0x004, IDFILTER0 = 0x000, IDFILTER1 = 0x004;
constexpr unsigned RSZ = 0x004, STS = 0x00C, RRD = 0x010, RRP = 0x014, RWP = 0x018, TRG = 0x01C,
                   CTL = 0x020, RWD = 0x024, MODE = 0x028, LBUFLEVEL = 0x02C, CBUFLEVEL = 0x030,
                   BUFWM = 0x034, FFSR = 0x300, FFCR = 0x304, PSCR = 0x308;
constexpr unsigned TRCPRGCTLR = 0x004, TRCSTATR = 0x00C, TRCCONFIGR = 0x010, TRCSTALLCTLR = 0x02C,
                   TRCTSCTLR = 0x030, TRCVICTLR = 0x080, TRCVIIECTLR = 0x084, TRCOSLAR = 0x300,
                   TRCOSLSR = 0x304;
constexpr unsigned TRCEVENTCTL0R = 0x020, TRCEVENTCTL1R = 0x024, TRCRSR = 0x028, TRCBBCTLR = 0x03C,
                   TRCQCTLR = 0x044, TRCVISSCTLR = 0x088, TRCSEQEVR = 0x100, TRCSEQRSTEVR = 0x118,
                   TRCSEQSTR = 0x11C, TRCEXTINSELR = 0x120, TRCCNTRLDVR = 0x140, TRCCNTCTLR = 0x150,
                   TRCCNTVR = 0x160, TRCIDR8 = 0x180, TRCIDR0 = 0x1E0, TRCRSCTLR = 0x200,
                   TRCSSCCR = 0x280, TRCSSCSR = 0x2A0, TRCPDCR = 0x310, TRCPDSR = 0x314,
                   TRCACVR = 0x400, TRCACATR = 0x480, TRCCIDCVR = 0x600, TRCVMIDCVR = 0x640,
                   TRCCIDCCTLR0 = 0x680, TRCVMIDCCTLR0 = 0x688;
constexpr unsigned CLAIMSET = 0xFA0, CLAIMCLR = 0xFA4, LAR = 0xFB0, LSR = 0xFB4, DEVID = 0xFC8,
                   DEVTYPE = 0xFCC, PIDR0 = 0xFE0, CIDR0 = 0xFF0;
constexpr unsigned TRFCR_EL1 = CSSIM_SYSTEM_REGISTER(3, 0, 1, 2, 1),
                   TRFCR_EL2 = CSSIM_SYSTEM_REGISTER(3, 4, 1, 2, 1),
                   OSLAR_EL1 = CSSIM_SYSTEM_REGISTER(2, 0, 1, 0, 4),
                   TRBLIMITR = CSSIM_SYSTEM_REGISTER(3, 0, 9, 11, 0), TRBPTR = TRBLIMITR + 1,
                   TRBBASER = TRBLIMITR + 2, TRBSR = TRBLIMITR + 3, TRBTRG = TRBLIMITR + 6,
                   TRBIDR = TRBLIMITR + 7;
constexpr uint32_t UNLOCK = 0xC5ACCE55;
constexpr uint32_t FULL = 1, TRIGGERED = 2, READY = 4, EMPTY = 16, MEMORY_ERROR = 32;
} // namespace reg

struct Program {
    std::vector<cssim_block> blocks;
    std::vector<uint32_t> words;

    Program &block(uint64_t address, unsigned instructions, cssim_ending ending);
    // `sizes` has a 2 or a 4 for each instruction.
    Program &t32_block(uint64_t address, const std::string &sizes, cssim_ending ending);
    Program &call(); // makes the last block's branch one
    Program &event(const cssim_event &event);
    Program &exception(cssim_exception type, uint64_t return_address, uint64_t vector);
    Program &context(unsigned level, uint32_t id, bool is_aarch32 = false);

    // Each block makes an atom and a 32-bit address: 6 bytes.
    static Program far_jumps(size_t count, unsigned instructions = 1);
    static Program random(std::mt19937_64 &random, size_t count, bool is_aarch32 = false);
};

class Rig
{
public:
    static constexpr uint64_t MEMORY = 0x80000000;

    // A trace unit comes with a CPU. A setting goes to whichever has it; `clock` to the CPU.
    size_t add(cssim_kind kind, const Settings &settings = {});
    size_t add_trbe(size_t ete, const Settings &settings = {});
    void link(size_t from, size_t to, unsigned to_port = 0, unsigned from_port = 0);
    void build(bool step_every_cycle = false);
    std::string check();

    // An ETE is reached by the system register that stands for the offset.
    uint32_t read(size_t node, unsigned offset);
    void write(size_t node, unsigned offset, uint32_t value);
    uint64_t system_read(size_t node, unsigned encoding);
    void system_write(size_t node, unsigned encoding, uint64_t value);
    cssim_fw_device device(size_t node);
    uint64_t counter(size_t node, const char *name) const;
    cssim_link_counters link_counters(size_t link) const;
    uint64_t now() const;
    void advance(uint64_t cycles);

    // The writes come after the driver's own.
    void start_etm(size_t etm, const cssim_fw_trace_options &options,
                   const RegisterWrites &writes = {});
    void stop_etm(size_t etm);
    void start_tmc(size_t tmc, cssim_fw_tmc_mode mode = CSSIM_FW_TMC_CIRCULAR,
                   const cssim_fw_etr_buffer *buffer = nullptr);
    void stop_tmc(size_t tmc);
    Bytes read_tmc(size_t tmc);

    void feed(size_t etm, const Program &program);
    void run(size_t etm, const Program &program);

    std::vector<cssim_node_config> nodes{cssim_node_config_make(CSSIM_KIND_BUS, "bus", 0)};
    std::vector<cssim_link_config> links;
    std::unique_ptr<cssim_platform, void (*)(cssim_platform *)> platform{nullptr,
                                                                         cssim_platform_destroy};
    bool observes_triggers = true; // which makes bursts stop short of each
    Bytes memory = Bytes(1 << 20);
    std::map<size_t, std::vector<cssim_mark>> marks;
    std::map<size_t, Bytes> written;                                     // by each trace unit
    std::vector<std::pair<uint64_t, bool>> interrupts;                   // with their cycles
    std::map<size_t, std::vector<std::pair<uint64_t, unsigned>>> pulses; // cycles and outputs
    // For a TRBE, by page. With none, every page maps to itself.
    std::map<uint64_t, cssim_translation> translations;
    std::function<size_t(const uint32_t *end, uint64_t written, uint64_t lost)> extend_flow;

private:
    cssim_platform_config config();
    uint8_t *place(uint64_t address, size_t size);

    cssim_fw_io io{};
    std::map<size_t, Program> programs;
};

// Traces EL0 only, and stalls.
cssim_fw_trace_options etm_options(uint8_t trace_id = 0x10);

// Each byte with its ID, in order, without padding or what comes before the first ID.
std::vector<std::pair<uint8_t, uint8_t>> deformat(const Bytes &frames);
Bytes bytes_of(const Bytes &frames, uint8_t id);

Bytes join(std::initializer_list<Bytes> parts);

#endif
