/* What the fuzzer can be aimed at. Each takes the arguments that follow its name. */
#ifndef CSSIM_FUZZ_TARGETS_H
#define CSSIM_FUZZ_TARGETS_H

#include <glib.h>
#include <stdint.h>

/* PATH COMMAND... [+ COMMAND...]: the input becomes that file, and then cssim's commands run. */
void fuzz_file(char **arguments, const uint8_t *data, size_t size);

/* The input is a compiled tree, which is described to a guest as for `boot`. */
void fuzz_guest_tree(char **arguments, const uint8_t *data, size_t size);

/* PROGRAM: the input is the value of each option that has a syntax. */
void fuzz_options(char **arguments, const uint8_t *data, size_t size);

/* PRESET: the input is accesses, execution and time, which skipping and stepping must agree on. */
void fuzz_registers(char **arguments, const uint8_t *data, size_t size);

#endif
