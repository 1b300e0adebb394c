// Faults by their text, on a rig.
#ifndef CSSIM_TEST_FAULT_RIG_H
#define CSSIM_TEST_FAULT_RIG_H

#include "cssim/cssim.h"

#include "rig.h"

inline std::string name_of(size_t node)
{
    return "node" + std::to_string(node);
}

// Returns the complaint, or nothing.
inline std::string try_to_inject(Rig &rig, const std::string &text)
{
    const cssim_platform_config config{rig.nodes.data(), rig.nodes.size()};
    cssim_fault fault{};
    cssim_error error{};

    return cssim_fault_parse(&config, text.c_str(), &fault, &error) &&
                   cssim_platform_inject(rig.platform.get(), &fault, &error)
               ? ""
               : error.message;
}

inline void inject(Rig &rig, const std::string &text)
{
    EXPECT_EQ(try_to_inject(rig, text), "") << text;
}

inline cssim_fault_status status_of(const Rig &rig, size_t fault = 0)
{
    return cssim_platform_fault_status(rig.platform.get(), fault);
}

#endif
