/*
 * Register tables. A component lists each register once, in a macro of rows:
 *
 *     ROW(NAME, offset, columns of struct register_info...)
 *
 * REGISTER_OFFSET turns the rows into an enum of offsets, and REGISTER_INFO into rows of a table.
 */
#ifndef CSSIM_REGISTERS_H
#define CSSIM_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct node;
struct node_type;

enum register_rule {
    RULE_WHEN_IDLE = 1 << 0,    /* written only while the component's `is_idle` is true */
    RULE_IGNORES_LOCK = 1 << 1, /* written even while the software lock is set */
    RULE_WRITE_ONLY = 1 << 2,   /* reads as zero */
    RULE_WIDE = 1 << 3,         /* its words pair up into 64-bit registers */
};

/* The CPU's own registers that belong with its trace unit. No memory access reaches them. */
enum {
    OFFSET_TRFCR_EL1 = 0x1000,
    OFFSET_TRFCR_EL2 = 0x1004,
    OFFSET_OSLAR_EL1 = 0x1008,
    REGISTER_WORDS = OFFSET_OSLAR_EL1 / 4 + 1,
};

enum {
    OFFSET_CLAIMCLR = 0xFA4,
    OFFSET_AUTHSTATUS = 0xFB8,
    NO_OFFSET = 1,
};

struct register_info {
    const char *name;
    uint16_t offset;
    uint16_t repeat;      /* further words that the row covers */
    uint16_t first_index; /* of the array that it is; a register alone has none */
    const char *fields;   /* see struct cssim_register_name */
    uint32_t reset;
    uint32_t writable; /* no bits: read-only */
    unsigned rules;
    /* Gives the value in place of the stored one. */
    uint32_t (*read)(struct node *node);
    /* Acts on a value that has just been stored over `old`. */
    void (*written)(struct node *node, uint32_t old);
};

struct register_table {
    const struct register_info *rows;
    size_t count;
};

#define REGISTER_TABLE(...)                                                                    \
    {                                                                                          \
        (const struct register_info[]){__VA_ARGS__},                                           \
            sizeof((const struct register_info[]){__VA_ARGS__}) / sizeof(struct register_info) \
    }
#define REGISTER_OFFSET(name, offset, ...) name = (offset),
#define REGISTER_INFO(id, place, ...) {.name = #id, .offset = (place), __VA_ARGS__},

#define ALL_BITS 0xFFFFFFFFU

/* The stored value of a register. */
#define REG(node, offset) ((node)->registers[(offset) / 4])

/* Only the CoreSight class has a lock and claim tags. */
enum component_class {
    CLASS_CORESIGHT,
    CLASS_ROM_TABLE,
    CLASS_GENERIC,
};

/* What a component reports in its management registers. */
struct identity {
    uint16_t part;
    uint8_t device_type;
    uint32_t architecture;
    uint32_t authentication;
    enum component_class component_class;
};

/* management.c */
const struct register_info *cssim_management_register(const struct node_type *type,
                                                      unsigned offset);
void cssim_management_reset(struct node *node);
/* For a node whose settings make it another part than its type says. */
void cssim_management_identify(struct node *node, const struct identity *identity);
bool cssim_management_locked(const struct node *node);

/* registers.c */
const struct register_info *cssim_registers_find(const struct register_table *table,
                                                 unsigned offset);
const struct register_info *cssim_registers_of_type(const struct node_type *type, unsigned offset);
void cssim_registers_reset(struct node *node, const struct register_table *table);
uint32_t cssim_registers_read(struct node *node, unsigned offset);
void cssim_registers_write(struct node *node, unsigned offset, uint32_t value);
/* A write that no driver made, and that the software lock does not stop. */
void cssim_registers_force(struct node *node, unsigned offset, uint32_t value);
/* Resets the claim tags, and all the writable registers but one. */
void cssim_registers_forget(struct node *node, unsigned kept_offset);

#endif
