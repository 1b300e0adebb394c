/*
 * Saving a platform, and going on from there in the same or another process. Memory and flows are
 * the caller's, and are not saved.
 */
#ifndef CSSIM_STATE_H
#define CSSIM_STATE_H

#include "cssim/platform.h"

/*
 * Returns the size of the state, and writes it to `state` if it fits in `room` bytes. Returns 0 if
 * a component of your own has no `state`.
 */
size_t cssim_platform_save(const struct cssim_platform *platform, void *state, size_t room,
                           struct cssim_error *error);

/*
 * `flows` has an entry for each node, of which a CPU that was busy needs the flow that it had been
 * fed. It may be NULL if none was. Fails, and changes nothing, for a damaged state, or one from
 * other nodes, links or settings or another version. The check is against accidents, not against
 * forgery. No observer is told of the change.
 */
bool cssim_platform_restore(struct cssim_platform *platform, const void *state, size_t size,
                            const struct cssim_flow *flows, struct cssim_error *error);

#endif
