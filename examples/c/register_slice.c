/*
 * A component in C: a slice that takes a beat every other cycle, from input 0 to output 0. It can
 * take the place of an ETF on the way to a sink, since its registers accept anything.
 *
 *     cssim record --component tmc_etf0=register_slice.so -- PROGRAM
 */
#include <cssim/cssim.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    TMC_STATUS = 0x00C,
    TMC_READY = 1 << 2,
    CLAIM_SET = 0xFA0,
    CLAIM_CLEAR = 0xFA4,
};

enum flush {
    FLUSH_NONE,
    FLUSH_UPSTREAM,
    FLUSH_HELD_BEAT,
    FLUSH_DONE,
};

struct slice {
    struct cssim_atb held;
    enum flush flush;
    bool sync_request;
    uint32_t claimed;
};

static uint64_t drive(void *context, struct cssim_ports *ports, uint64_t now)
{
    const struct slice *slice = context;

    (void)now;
    ports->outputs[0] = slice->held;
    ports->outputs[0].afready = slice->flush == FLUSH_DONE;
    ports->inputs[0].ready = !slice->held.valid;
    ports->inputs[0].afvalid = slice->flush == FLUSH_UPSTREAM;
    ports->inputs[0].syncreq = slice->sync_request;
    return CSSIM_NEVER;
}

static void tick(void *context, const struct cssim_ports *ports, uint64_t now)
{
    struct slice *slice = context;
    const struct cssim_atb *in = &ports->inputs[0];
    const struct cssim_atb *out = &ports->outputs[0];

    (void)now;
    if (in->ready) {
        slice->held = *in;
    } else if (out->ready) {
        slice->held.valid = false;
    }
    slice->sync_request = out->syncreq;
    if (slice->flush == FLUSH_DONE) {
        slice->flush = FLUSH_NONE;
    } else if (slice->flush == FLUSH_NONE && out->afvalid) {
        slice->flush = FLUSH_UPSTREAM;
    } else if (slice->flush == FLUSH_HELD_BEAT || (in->afvalid && in->afready)) {
        slice->flush = slice->held.valid ? FLUSH_HELD_BEAT : FLUSH_DONE;
    }
}

static enum cssim_response access_register(void *context, unsigned offset, bool is_write,
                                           uint32_t *value)
{
    struct slice *slice = context;

    if (!is_write) {
        *value = offset == CLAIM_CLEAR ? slice->claimed : offset == TMC_STATUS ? TMC_READY : 0;
    } else if (offset == CLAIM_SET) {
        slice->claimed |= *value;
    } else if (offset == CLAIM_CLEAR) {
        slice->claimed &= ~*value;
    }
    return CSSIM_RESPONSE_OK;
}

static void reset(void *slice)
{
    *(struct slice *)slice = (struct slice){0};
}

__attribute__((visibility("default"))) cssim_module_factory cssim_module_create;

bool cssim_module_create(const struct cssim_platform_config *config, size_t node,
                         struct cssim_module *module, struct cssim_error *error)
{
    if (config->nodes[node].kind != CSSIM_KIND_ETF) {
        (void)snprintf(error->message, sizeof(error->message), "it stands in only for an ETF");
        return false;
    }
    struct slice *slice = calloc(1, sizeof(*slice));
    if (!slice) {
        (void)snprintf(error->message, sizeof(error->message), "there is not enough memory");
        return false;
    }
    *module = (struct cssim_module){
        .component = {node, slice, drive, tick, .access = access_register, .reset = reset,
                      .state = slice, .state_size = sizeof(*slice)},
        .destroy = free,
    };
    return true;
}
