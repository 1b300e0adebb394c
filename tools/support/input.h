/* Reads a file that may be a pipe or a device, and so may never end. */
#ifndef CSSIM_INPUT_H
#define CSSIM_INPUT_H

#include "support/error.h"

/* Stops soon after `most` bytes, so a longer result means a longer file. A zero byte follows it. */
GBytes *input_read(const char *path, size_t most, GError **error);
GBytes *input_read_descriptor(int descriptor, const char *name, size_t most, GError **error);

#endif
