#include "streams.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace cssim::rtl
{
namespace
{

constexpr size_t MOST_ALLOWED_BYTES = 1 << 20;

std::string hex(uint8_t value)
{
    std::ostringstream text;

    text << "0x" << std::hex << std::setw(2) << std::setfill('0') << unsigned{value};
    return text.str();
}

void append(std::deque<char> &bytes, const cssim_atb &beat)
{
    for (unsigned lane = 0; lane < beat.bytes; lane++) {
        bytes.push_back(static_cast<char>(beat.data >> 8 * lane));
    }
}

} // namespace

void Streams::expect(const cssim_atb &beat)
{
    Stream &stream = streams[beat.id];

    stream.bytes.resize(stream.required);
    append(stream.bytes, beat);
    stream.required = stream.bytes.size();
}

void Streams::allow(const cssim_atb &beat)
{
    Stream &stream = streams[beat.id];

    if (stream.bytes.size() - stream.required < MOST_ALLOWED_BYTES) {
        append(stream.bytes, beat);
    }
}

void Streams::keep_last(uint8_t id, size_t size)
{
    for (Stream &stream = streams[id]; stream.required > size; stream.required--) {
        stream.bytes.pop_front();
        stream.taken++;
    }
}

void Streams::mark_flush()
{
    for (Stream &stream : streams) {
        stream.before_flush = stream.required;
    }
}

void Streams::take(uint8_t id, uint8_t byte)
{
    Stream &stream = streams[id];

    if (stream.bytes.empty() || stream.bytes.front() != static_cast<char>(byte)) {
        throw Mismatch(place + ": byte " + std::to_string(stream.taken) + " of ID " + hex(id) +
                       " is " + hex(byte) + ", and the model has " +
                       (stream.bytes.empty() ? "none" : hex(stream.bytes.front())));
    }
    stream.bytes.pop_front();
    stream.required -= stream.required > 0;
    stream.before_flush -= stream.before_flush > 0;
    stream.taken++;
}

void Streams::skip_to(uint8_t id, const std::string &rest)
{
    Stream &stream = streams[id];
    const size_t found = std::string(stream.bytes.begin(), stream.bytes.end()).rfind(rest);

    if (found == std::string::npos || found + rest.size() < stream.required) {
        throw Mismatch(place + ": the " + std::to_string(rest.size()) + " bytes of ID " + hex(id) +
                       " are not the last that came in");
    }
    stream = {};
}

void Streams::require_none(size_t Stream::*count, const char *when) const
{
    for (size_t id = 0; id < IDS; id++) {
        if (streams[id].*count > 0) {
            throw Mismatch(place + ": " + std::to_string(streams[id].*count) + " bytes of ID " +
                           hex(static_cast<uint8_t>(id)) + " had not come out when " + when);
        }
    }
}

void Streams::require_flushed() const
{
    require_none(&Stream::before_flush, "the flush ended");
}

void Streams::require_empty() const
{
    require_none(&Stream::required, "the trace ended");
}

} // namespace cssim::rtl
