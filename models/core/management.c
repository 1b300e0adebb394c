/*
 * The management registers of the CoreSight architecture (IHI 0029): IDs, the software lock and
 * claim tags. Integration mode is left out.
 */
#include "core/node.h"

#define UNLOCK_KEY 0xC5ACCE55U
#define CLAIM_FIELDS "EXTERNAL:0 SELFHOSTED:1"

enum {
    CLAIM_TAGS = 0xF,
    LSR_IMPLEMENTED = BIT(0),
    LSR_LOCKED = BIT(1),
    DESIGNER_ARM = 0xBB000,
};

static void claim_set_written(struct node *node, uint32_t old);
static void claim_clear_written(struct node *node, uint32_t old);
static void lock_written(struct node *node, uint32_t old);

#define MANAGEMENT_REGISTERS(ROW)                                                          \
    ROW(CLAIMSET, 0xFA0, .reset = CLAIM_TAGS, .writable = CLAIM_TAGS,                      \
        .written = claim_set_written, .fields = CLAIM_FIELDS)                              \
    ROW(CLAIMCLR, OFFSET_CLAIMCLR, .writable = CLAIM_TAGS, .written = claim_clear_written, \
        .fields = CLAIM_FIELDS)                                                            \
    ROW(LAR, 0xFB0, .writable = ALL_BITS, .rules = RULE_IGNORES_LOCK | RULE_WRITE_ONLY,    \
        .written = lock_written)                                                           \
    ROW(LSR, 0xFB4, .reset = LSR_IMPLEMENTED | LSR_LOCKED, .fields = "SLI:0 SLK:1")        \
    ROW(AUTHSTATUS, OFFSET_AUTHSTATUS, .fields = "NSID:1-0 NSNID:3-2 SID:5-4 SNID:7-6")    \
    ROW(DEVARCH, 0xFBC, .fields = "ARCHID:15-0 REVISION:19-16 PRESENT:20 ARCHITECT:31-21") \
    ROW(DEVTYPE, 0xFCC, .fields = "MAJOR:3-0 SUB:7-4")                                     \
    ROW(PIDR4, 0xFD0, .reset = 0x04)                                                       \
    ROW(PIDR, 0xFE0, .repeat = 3)                                                          \
    ROW(CIDR, 0xFF0, .repeat = 3)

enum {
    MANAGEMENT_REGISTERS(REGISTER_OFFSET)
};
static const struct register_table registers = REGISTER_TABLE(MANAGEMENT_REGISTERS(REGISTER_INFO));

static void claim_set_written(struct node *node, uint32_t old)
{
    REG(node, CLAIMCLR) |= REG(node, CLAIMSET);
    REG(node, CLAIMSET) = old;
}

static void claim_clear_written(struct node *node, uint32_t old)
{
    REG(node, CLAIMCLR) = old & ~REG(node, CLAIMCLR);
}

static void lock_written(struct node *node, uint32_t old)
{
    (void)old;
    REG(node, LSR) = LSR_IMPLEMENTED | (REG(node, LAR) == UNLOCK_KEY ? 0U : LSR_LOCKED);
}

static bool has_register(const struct node_type *type, unsigned offset)
{
    if (type->info.has_registers) {
        return type->identity.component_class == CLASS_CORESIGHT || offset >= PIDR4;
    }
    return type->identity.architecture &&
           (offset == CLAIMSET || offset == CLAIMCLR || offset == AUTHSTATUS || offset == DEVARCH);
}

const struct register_info *cssim_management_register(const struct node_type *type, unsigned offset)
{
    return has_register(type, offset) ? cssim_registers_find(&registers, offset) : NULL;
}

static void spread_bytes(struct node *node, unsigned offset, uint32_t value)
{
    for (unsigned byte = 0; byte < 4; byte++) {
        REG(node, offset + 4 * byte) = (value >> (8 * byte)) & 0xFF;
    }
}

void cssim_management_identify(struct node *node, const struct identity *identity)
{
    static const uint32_t classes[] = {
        [CLASS_CORESIGHT] = 0x9, [CLASS_ROM_TABLE] = 0x1, [CLASS_GENERIC] = 0xF};

    REG(node, AUTHSTATUS) = identity->authentication;
    REG(node, DEVARCH) = identity->architecture;
    REG(node, DEVTYPE) = identity->device_type;
    spread_bytes(node, PIDR, DESIGNER_ARM | identity->part);
    spread_bytes(node, CIDR, 0xB105000D | classes[identity->component_class] << 12);
}

void cssim_management_reset(struct node *node)
{
    cssim_registers_reset(node, &registers);
    cssim_management_identify(node, &node->type->identity);
}

bool cssim_management_locked(const struct node *node)
{
    return has_register(node->type, LSR) && (REG(node, LSR) & LSR_LOCKED) &&
           !node->is_accessed_by_cpu;
}
