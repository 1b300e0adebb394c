// What `cssim replay` is made of: it reads a run's flow, calls the driver, and writes a new run.
#ifndef CSSIM_EXAMPLE_RECORDED_RUN_H
#define CSSIM_EXAMPLE_RECORDED_RUN_H

#include "cssim/cssim.h"

#include <glib.h>

extern "C" {
#include "record/replayer.h"
}

#endif
