/* The driver's way to registers. With the MMU off, accesses are made in order. */
#include "board/board.h"

uint32_t mmio_read(void *context, uint64_t address)
{
    (void)context;
    return WORD_AT(address);
}

void mmio_write(void *context, uint64_t address, uint32_t value)
{
    (void)context;
    WORD_AT(address) = value;
}

void mmio_store(void *context, uint64_t address, uint64_t value, unsigned size)
{
    volatile void *place = (void *)(uintptr_t)address;

    (void)context;
    if (size == sizeof(uint64_t)) {
        *(volatile uint64_t *)place = value;
    } else if (size == sizeof(uint32_t)) {
        *(volatile uint32_t *)place = (uint32_t)value;
    } else if (size == sizeof(uint16_t)) {
        *(volatile uint16_t *)place = (uint16_t)value;
    } else {
        *(volatile uint8_t *)place = (uint8_t)value;
    }
}
