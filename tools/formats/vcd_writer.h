/* A Value Change Dump of a platform's links and gauges, for GTKWave. */
#ifndef CSSIM_VCD_WRITER_H
#define CSSIM_VCD_WRITER_H

#include "tree/description.h"

struct vcd_writer;

/* Watches the platform in the cycles from `from` up to `until`. */
struct vcd_writer *vcd_writer_new(const char *path, const struct description *description,
                                  struct cssim_platform *platform, uint64_t from, uint64_t until,
                                  GError **error);

/* False once a write has failed. */
bool vcd_writer_check(const struct vcd_writer *writer, GError **error);
bool vcd_writer_finish(struct vcd_writer *writer, GError **error);

/* The platform may be gone already, but must not run again. */
void vcd_writer_free(struct vcd_writer *writer);

#endif
