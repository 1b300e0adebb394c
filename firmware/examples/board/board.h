/* The machine that `cssim run` gives firmware, on its first CPU at EL1. See docs/firmware.md. */
#ifndef EXAMPLES_BOARD_H
#define EXAMPLES_BOARD_H

#include "driver/system.h"

#define WORD_AT(address) (*(volatile uint32_t *)(uintptr_t)(address))

enum {
    BOARD_GIC_DISTRIBUTOR = 0x08000000,
    BOARD_UART = 0x09000000,
    BOARD_TIMER_INTERRUPT = 27,
};

int main(void);

/* console.c */
void print(const char *text);
void print_decimal(uint32_t number);
void print_hex(uint32_t number);
/* Exits with 1 unless `holds`. */
void require(bool holds, const char *what);
void board_start(void);
void board_crash(void);

/* arm64.c or armhf.c */
extern const struct cssim_fw_io board_io;
uint64_t board_rom_table(void);
uint32_t board_counter_hertz(void);
/* Calls `board_tick` in an interrupt, after this many counts. */
void board_set_timer(uint32_t counts);
void board_enable_interrupts(void);
void board_disable_interrupts(void);
void board_interrupt(void);

/* arm64_start.S or armhf_start.S */
uintptr_t board_semihost(uintptr_t call, const void *parameter);

/* workload.c */
void board_tick(void);
/* Computes until it has been interrupted this often. `on_tick` may be NULL. */
void run_workload(unsigned interrupts, void (*on_tick)(unsigned number));

/* mmio.c */
uint32_t mmio_read(void *context, uint64_t address);
void mmio_write(void *context, uint64_t address, uint32_t value);
void mmio_store(void *context, uint64_t address, uint64_t value, unsigned size);

#endif
