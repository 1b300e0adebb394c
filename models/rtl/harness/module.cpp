// The entry of a library that cssim_add_rtl builds. The macros come from there.
#include "verilated_design.h"

#include "Vdesign.h"

extern "C" {
__attribute__((visibility("default"))) cssim_module_factory cssim_module_create, CSSIM_RTL_FACTORY;
}

bool CSSIM_RTL_FACTORY(const cssim_platform_config *config, size_t node, cssim_module *module,
                       cssim_error *error)
{
    using namespace cssim::rtl;

    return make_stand_in(std::make_unique<VerilatedDesign<Vdesign>>(Shape{CSSIM_RTL_SHAPE}),
                         *config, node, *module, *error);
}

bool cssim_module_create(const cssim_platform_config *config, size_t node, cssim_module *module,
                         cssim_error *error)
{
    return CSSIM_RTL_FACTORY(config, node, module, error);
}
