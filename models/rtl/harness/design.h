// A component's RTL inside cssim_shell, as the harness drives it.
#ifndef CSSIM_RTL_DESIGN_H
#define CSSIM_RTL_DESIGN_H

#include "cssim/cssim.h"

#include <memory>

namespace cssim::rtl
{

// The pins other than those of the trace bus.
struct Sideband {
    bool psel = false;
    bool penable = false;
    bool pwrite = false;
    unsigned paddr = 0;
    uint32_t pwdata = 0;
    bool trigin = false;
    bool flushin = false;

    uint32_t prdata = 0;
    bool pready = false;
    bool pslverr = false;
};

struct Shape {
    unsigned inputs;
    unsigned outputs;
    bool has_apb;
};

class Design
{
public:
    explicit Design(Shape shape) : shape(shape)
    {
    }
    virtual ~Design() = default;

    virtual void reset() = 0;
    // Takes the other side's signals, and gives its own.
    virtual void settle(cssim_ports &ports, Sideband &sideband) = 0;
    virtual void clock() = 0;
    virtual bool has_failed_assertion() const = 0;

    const Shape shape;
};

// Makes a module that takes the place of a node, and is compared with that node's model.
bool make_stand_in(std::unique_ptr<Design> design, const cssim_platform_config &config, size_t node,
                   cssim_module &module, cssim_error &error);

} // namespace cssim::rtl

#endif
