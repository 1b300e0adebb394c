#ifndef CSSIM_RTL_VERILATED_DESIGN_H
#define CSSIM_RTL_VERILATED_DESIGN_H

#include "design.h"

#include <verilated.h>

namespace cssim::rtl
{

// `Model` is the class that Verilator made from cssim_shell.
template <typename Model> class VerilatedDesign final : public Design
{
public:
    // With a seed, the registers start with random bits, so that a missing reset shows.
    explicit VerilatedDesign(Shape shape, int seed = 0) : Design(shape)
    {
        context.threads(1);
        context.fatalOnError(false);
        context.randReset(seed ? 2 : 0);
        context.randSeed(seed);
        Verilated::threadContextp(&context);
        model = std::make_unique<Model>(&context, "");
    }

    ~VerilatedDesign() override
    {
        Verilated::threadContextp(&context);
        model->final();
    }

    void reset() override
    {
        cssim_ports quiet{};
        Sideband idle;

        // Until the first edges, anything may be on the pins.
        context.assertOn(false);
        model->resetn = 1;
        settle(quiet, idle);
        model->resetn = 0;
        for (int cycle = 0; cycle < RESET_CYCLES; cycle++) {
            context.assertOn(cycle >= RESET_CYCLES / 2);
            settle(quiet, idle);
            clock();
        }
        model->resetn = 1;
    }

    void settle(cssim_ports &ports, Sideband &sideband) override
    {
        apply(ports, sideband);
        model->clk = 0;
        evaluate();
        for (unsigned port = 0; port < shape.inputs; port++) {
            cssim_atb &in = ports.inputs[port];
            in.ready = model->atready_s >> port & 1;
            in.afvalid = model->afvalid_s >> port & 1;
            in.syncreq = model->syncreq_s >> port & 1;
        }
        for (unsigned port = 0; port < shape.outputs; port++) {
            cssim_atb &out = ports.outputs[port];
            out.valid = model->atvalid_m >> port & 1;
            out.id = model->atid_m >> 7 * port & 0x7F;
            out.bytes = static_cast<uint8_t>((model->atbytes_m >> 2 * port & 3) + 1);
            out.data = model->atdata_m[port];
            out.afready = model->afready_m >> port & 1;
        }
        sideband.prdata = model->prdata;
        sideband.pready = model->pready;
        sideband.pslverr = model->pslverr;
    }

    void clock() override
    {
        model->clk = 1;
        evaluate();
        context.timeInc(1);
    }

    bool has_failed_assertion() const override
    {
        return context.gotError();
    }

private:
    static constexpr int RESET_CYCLES = 8;

    void evaluate()
    {
        Verilated::threadContextp(&context);
        model->eval();
    }

    void apply(const cssim_ports &ports, const Sideband &sideband)
    {
        Model &pins = *model;

        pins.atid_s = pins.atbytes_s = pins.atvalid_s = pins.afready_s = 0;
        pins.atready_m = pins.afvalid_m = pins.syncreq_m = 0;
        for (unsigned port = 0; port < shape.inputs; port++) {
            const cssim_atb &in = ports.inputs[port];
            pins.atvalid_s |= in.valid << port;
            pins.atid_s |= uint64_t{in.id} << 7 * port;
            pins.atbytes_s |= ((in.bytes - 1U) & 3) << 2 * port;
            pins.atdata_s[port] = in.data;
            pins.afready_s |= in.afready << port;
        }
        for (unsigned port = 0; port < shape.outputs; port++) {
            const cssim_atb &out = ports.outputs[port];
            pins.atready_m |= out.ready << port;
            pins.afvalid_m |= out.afvalid << port;
            pins.syncreq_m |= out.syncreq << port;
        }
        pins.psel = sideband.psel;
        pins.penable = sideband.penable;
        pins.pwrite = sideband.pwrite;
        pins.paddr = sideband.paddr;
        pins.pwdata = sideband.pwdata;
        pins.trigin = sideband.trigin;
        pins.flushin = sideband.flushin;
    }

    VerilatedContext context;
    std::unique_ptr<Model> model;
};

} // namespace cssim::rtl

#endif
