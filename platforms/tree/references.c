/* What nodes say of each other besides their links: a CTI's triggers, and a ROM table's entries. */
#include "cssim/triggers.h"
#include "tree/loader.h"

/* From Linux's binding. */
enum trigger_type {
    ETM_EXTOUT = 10,
    ETM_EXTIN = 11,
    SNK_FULL = 12,
    SNK_ACQCOMP = 13,
    SNK_FLUSHCOMP = 14,
    SNK_FLUSHIN = 15,
    SNK_TRIGIN = 16,
    STM_ASYNCOUT = 17,
    STM_TOUT_SPTE = 18,
    STM_TOUT_SW = 19,
    STM_TOUT_HETE = 20,
    STM_HWEVENT = 21,
};

enum {
    /* Armv8 fixes which triggers of a CPU's CTI belong to its trace unit. */
    FIRST_UNIT_TRIGGER = 4,
    UNIT_TRIGGERS = 4,
};

static bool is_stm(const struct cssim_node_config *node)
{
    return node->kind == CSSIM_KIND_STM;
}

/* The second trigger of one type in a connection has the next signal, and so on. */
static const struct {
    enum trigger_type type;
    bool is_output; /* of the CTI */
    bool (*has_it)(const struct cssim_node_config *node);
    unsigned signal;
    unsigned count;
} signals[] = {
    {ETM_EXTOUT, false, node_is_source, 0, UNIT_TRIGGERS},
    {ETM_EXTIN, true, node_is_source, CSSIM_SIGNAL_EXTERNAL_INPUT, UNIT_TRIGGERS},
    {SNK_FULL, false, node_is_sink, CSSIM_SINK_FULL, 1},
    {SNK_ACQCOMP, false, node_is_sink, CSSIM_SINK_ACQUISITION_COMPLETE, 1},
    {SNK_FLUSHCOMP, false, node_is_sink, CSSIM_SINK_FLUSH_COMPLETE, 1},
    {SNK_FLUSHIN, true, node_is_sink, CSSIM_SIGNAL_FLUSH, 1},
    {SNK_TRIGIN, true, node_is_sink, CSSIM_SIGNAL_TRIGGER, 1},
    {STM_ASYNCOUT, false, is_stm, CSSIM_STM_SYNC_SENT, 1},
    {STM_TOUT_SPTE, false, is_stm, CSSIM_STM_PORT_TRIGGER, 1},
    {STM_TOUT_SW, false, is_stm, CSSIM_STM_SOFTWARE_TRIGGER, 1},
    {STM_TOUT_HETE, false, is_stm, CSSIM_STM_EVENT_TRIGGER, 1},
    {STM_HWEVENT, true, is_stm, CSSIM_SIGNAL_EXTERNAL_INPUT, CSSIM_MAX_TRIGGERS},
};

static void set_wire(struct cssim_node_config *cti, bool is_output, unsigned trigger, int device,
                     unsigned signal)
{
    (is_output ? cti->trigger_outputs : cti->trigger_inputs)[trigger] =
        (struct cssim_trigger_wire){true, (uint8_t)signal, (uint16_t)device};
}

/* Triggers that lead to something else, such as a CPU's halt request, are left unconnected. */
static bool wire_side(struct tree_loader *loader, struct cssim_node_config *cti, int connection,
                      bool is_output, GError **error)
{
    const void *tree = loader->tree;
    int device =
        tree_node_at(loader, tree_follow(loader->index, connection, TREE_ASSOCIATED_DEVICE));
    int trigger_bytes = 0;
    int type_bytes = 0;
    const fdt32_t *triggers = fdt_getprop(
        tree, connection, is_output ? "arm,trig-out-sigs" : "arm,trig-in-sigs", &trigger_bytes);
    const fdt32_t *types = fdt_getprop(
        tree, connection, is_output ? "arm,trig-out-types" : "arm,trig-in-types", &type_bytes);
    uint64_t *count = &cti->settings[cssim_setting_find(CSSIM_KIND_CTI, "triggers")];
    unsigned used[G_N_ELEMENTS(signals)] = {0};

    for (int i = 0; i < trigger_bytes / 4; i++) {
        uint32_t trigger = fdt32_ld(&triggers[i]);
        if (trigger >= CSSIM_MAX_TRIGGERS) {
            return fail(error, "a CTI has no trigger %u; they go up to %d", trigger,
                        CSSIM_MAX_TRIGGERS - 1);
        }
        *count = MAX(*count, trigger + 1);
        for (size_t n = 0; device >= 0 && i < type_bytes / 4 && n < G_N_ELEMENTS(signals); n++) {
            if (signals[n].type == fdt32_ld(&types[i]) && signals[n].is_output == is_output &&
                signals[n].has_it(description_node(loader->description, (size_t)device))) {
                set_wire(cti, is_output, trigger, device,
                         signals[n].signal + used[n]++ % signals[n].count);
            }
        }
    }
    return true;
}

static bool wire_cti(struct tree_loader *loader, struct cssim_node_config *cti, int offset,
                     GError **error)
{
    const void *tree = loader->tree;
    int connection;

    if (fdt_node_check_compatible(tree, offset, TREE_V8_CTI) == 0) {
        int unit = tree_node_at(loader, tree_follow(loader->index, offset, TREE_ASSOCIATED_DEVICE));
        for (unsigned n = 0; unit >= 0 && n < UNIT_TRIGGERS; n++) {
            set_wire(cti, false, FIRST_UNIT_TRIGGER + n, unit, n);
            set_wire(cti, true, FIRST_UNIT_TRIGGER + n, unit, CSSIM_SIGNAL_EXTERNAL_INPUT + n);
        }
        return true;
    }
    fdt_for_each_subnode(connection, tree, offset)
    {
        if (!wire_side(loader, cti, connection, false, error) ||
            !wire_side(loader, cti, connection, true, error)) {
            return tree_blame(tree, connection, error);
        }
    }
    return true;
}

static bool list_in_table(struct tree_loader *loader, size_t table, int offset, GError **error)
{
    int size = 0;
    const fdt32_t *entries = fdt_getprop(loader->tree, offset, TREE_ROM_ENTRIES, &size);

    if (size / 4 > CSSIM_MAX_ROM_ENTRIES) {
        (void)fail(error, "a ROM table has at most %d entries", CSSIM_MAX_ROM_ENTRIES);
        return tree_blame(loader->tree, offset, error);
    }
    for (int i = 0; i < size / 4; i++) {
        int node = tree_node_at(loader, tree_find_phandle(loader->index, fdt32_ld(&entries[i])));
        if (node >= 0) {
            description_node(loader->description, (size_t)node)->rom_table = table;
        }
    }
    return true;
}

bool tree_load_references(struct tree_loader *loader, GError **error)
{
    for (guint i = 0; i < loader->description->nodes->len; i++) {
        struct cssim_node_config *node = description_node(loader->description, i);
        int offset = description_offset(loader->description, i);
        if ((node->kind == CSSIM_KIND_ROM_TABLE && !list_in_table(loader, i, offset, error)) ||
            (node->kind == CSSIM_KIND_CTI && !wire_cti(loader, node, offset, error))) {
            return false;
        }
    }
    return true;
}
