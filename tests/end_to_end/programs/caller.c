/* Spends three quarters of its time in a shared library. */
unsigned work_in_library(unsigned count);
unsigned work_in_program(unsigned count);

__attribute__((noinline)) unsigned work_in_program(unsigned count)
{
    volatile unsigned total = 0;

    for (unsigned i = 0; i < count; i++) {
        total += i;
    }
    return total;
}

int main(void)
{
    return work_in_program(20000) == work_in_library(60000);
}
