/* The cssim library, for C and C++. Include only this: it names all that the library exports. */
#ifndef CSSIM_CSSIM_H
#define CSSIM_CSSIM_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "cssim/component.h"
#include "cssim/config.h"
#include "cssim/faults.h"
#include "cssim/flow.h"
#include "cssim/platform.h"
#include "cssim/power.h"
#include "cssim/state.h"
#include "cssim/stm.h"
#include "cssim/tap.h"
#include "cssim/trace_port.h"
#include "cssim/triggers.h"
#include "cssim/watch.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
