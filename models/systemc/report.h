#ifndef CSSIM_SYSTEMC_REPORT_H
#define CSSIM_SYSTEMC_REPORT_H

#include <systemc>

#include <stdexcept>
#include <string>

namespace cssim
{

// It throws even where errors have been told not to, since nothing can go on after one.
[[noreturn]] inline void fail(const char *object, const std::string &problem)
{
    const std::string message = object + (": " + problem);

    SC_REPORT_ERROR("cssim", message.c_str());
    throw std::runtime_error(message);
}

} // namespace cssim

#endif
