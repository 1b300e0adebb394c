/* What the packets of ETMv4 and ETE mean for a comparison. */
#include "verify/checks.h"

static bool check_packet(struct comparison *c, const struct decoder_packet *packet)
{
    switch (packet->as->etm4.type) {
    case ETM4_PKT_I_ASYNC:
        return comparison_take_sync(c, c->source_offset);
    case ETM4_PKT_I_OVERFLOW:
        return comparison_take_overflow(c, c->source_offset);
    case ETM4_PKT_I_EXCEPT:
        comparison_prepare_code(c, 1);
        return true;
    case ETM4_PKT_I_ATOM_F1:
    case ETM4_PKT_I_ATOM_F2:
    case ETM4_PKT_I_ATOM_F3:
    case ETM4_PKT_I_ATOM_F4:
    case ETM4_PKT_I_ATOM_F5:
    case ETM4_PKT_I_ATOM_F6:
        comparison_prepare_code(c, packet->as->etm4.atom.num);
        return true;
    default:
        return true;
    }
}

const struct checks etm4_checks = {
    .size = sizeof(struct comparison),
    .check_packet = check_packet,
    .check_element = comparison_check_element,
};
