// The bytes that must come out at one place, in order for each trace ID.
#ifndef CSSIM_RTL_STREAMS_H
#define CSSIM_RTL_STREAMS_H

#include "cssim/cssim.h"

#include <array>
#include <deque>
#include <stdexcept>
#include <string>

namespace cssim::rtl
{

// What the RTL did wrong.
using Mismatch = std::runtime_error;

class Streams
{
public:
    void expect(const cssim_atb &beat);
    // Bytes that may follow those expected: the model has stopped, but the RTL can be later.
    void allow(const cssim_atb &beat);
    // Forgets all but the newest bytes of each ID.
    void keep_last(uint8_t id, size_t size);
    // What is expected so far must come before a flush ends.
    void mark_flush();

    // These throw a Mismatch, whose message starts with `place`.
    void take(uint8_t id, uint8_t byte);
    // For a buffer that has wrapped: drops what came before `rest`, which must reach to the end.
    void skip_to(uint8_t id, const std::string &rest);
    void require_flushed() const;
    void require_empty() const;

    std::string place;

    static constexpr size_t IDS = 128;

private:
    struct Stream {
        std::deque<char> bytes;
        size_t required = 0; // the rest are only allowed
        size_t before_flush = 0;
        uint64_t taken = 0;
    };

    void require_none(size_t Stream::*count, const char *when) const;

    std::array<Stream, IDS> streams;
};

} // namespace cssim::rtl

#endif
