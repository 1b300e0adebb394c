/* A protocol's section of docs/packets.md: each packet that OpenCSD knows, and whether we emit it.
 */
#ifndef CSSIM_TEST_PACKET_TABLE_H
#define CSSIM_TEST_PACKET_TABLE_H

#include "trial.h"

/*
 * Fails for a packet that was neither emitted nor explained, or both, and if the page has another
 * table for this version of OpenCSD. With `rewrites` it puts the table in the page instead.
 */
bool packet_table_check(const struct unit_under_test *unit, const struct totals *totals,
                        const char *page, bool rewrites, GError **error);

#endif
