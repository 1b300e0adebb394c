/* Something to trace: a search full of branches, which a timer keeps interrupting. */
#include "board/board.h"

enum {
    TICKS_A_SECOND = 400000
};

static volatile unsigned ticks;
static volatile uint32_t longest_chain;
static void (*tick_handler)(unsigned number);

void board_tick(void)
{
    ticks++;
    if (tick_handler) {
        tick_handler(ticks);
    }
    board_set_timer(board_counter_hertz() / TICKS_A_SECOND);
}

static uint32_t halve(uint32_t number)
{
    return number / 2;
}

static uint32_t triple(uint32_t number)
{
    return 3 * number + 1;
}

__attribute__((noinline)) static uint32_t collatz_steps(uint32_t number)
{
    static uint32_t (*const rules[])(uint32_t number) = {halve, triple};
    uint32_t steps = 0;

    for (; number > 1; steps++) {
        number = rules[number % 2](number);
    }
    return steps;
}

void run_workload(unsigned interrupts, void (*on_tick)(unsigned number))
{
    ticks = 0;
    tick_handler = on_tick;
    board_set_timer(board_counter_hertz() / TICKS_A_SECOND);
    board_enable_interrupts();
    for (uint32_t number = 1; ticks < interrupts; number++) {
        uint32_t steps = collatz_steps(number);
        if (steps > longest_chain) {
            longest_chain = steps;
        }
    }
    board_disable_interrupts();
}
