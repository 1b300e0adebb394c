/* Loads and stores of every kind in `table`. It prints the address and value that each should have.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

#define ON_TABLE(text) \
    __asm__ volatile(text::"r"(table) : "r0", "r1", "r2", "r3", "d0", "d1", "cc", "memory")

_Alignas(8) uint8_t table[32];
static uint8_t copy[sizeof(table)];
static sigjmp_buf recovery;

static void expect_load(unsigned offset, unsigned size)
{
    uint32_t value = 0;

    for (unsigned i = 0; i < size; i++) {
        value |= (uint32_t)copy[offset + i] << 8 * i;
    }
    printf("%x %x\n", (unsigned)(uintptr_t)(table + offset), value);
}

static void expect_store(unsigned offset, unsigned size, uint32_t value)
{
    for (unsigned i = 0; i < size; i++) {
        copy[offset + i] = (uint8_t)(value >> 8 * i);
    }
    expect_load(offset, size);
}

static void expect_words(unsigned offset, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        expect_load(offset + 4 * i, 4);
    }
}

static void single_accesses(void)
{
    ON_TABLE("movw r0, #0x85F6; movt r0, #0x1234; str r0, [%0]; strh r0, [%0, #6]\n"
             "strb r0, [%0, #5]; ldrsb r1, [%0]; ldrsh r1, [%0]; mov r1, %0; ldr r1, [r1, #3]");
    expect_store(0, 4, 0x123485F6);
    expect_store(6, 2, 0x85F6);
    expect_store(5, 1, 0xF6);
    expect_load(0, 1);
    expect_load(0, 2);
    expect_load(3, 4);

    ON_TABLE("movs r0, #0; ite ne; strne r0, [%0]; ldreq r0, [%0, #4]");
    expect_load(4, 4);
}

static void multiple_accesses(void)
{
    ON_TABLE("mov r0, #1; mov r1, #0x200; mov r2, #0x30000; add r3, %0, #20\n"
             "stmdb r3, {r0-r2}; strd r0, r1, [%0, #24]; ldm %0, {r0-r3}; ldrd r0, r1, [%0, #8]");
    expect_store(8, 4, 1);
    expect_store(12, 4, 0x200);
    expect_store(16, 4, 0x30000);
    expect_store(24, 4, 1);
    expect_store(28, 4, 0x200);
    expect_words(0, 4);
    expect_words(8, 2);

    ON_TABLE("vldr d0, [%0, #8]; vstr d0, [%0]; vldm %0, {s0-s2}; vld1.32 {d0, d1}, [%0]");
    expect_words(8, 2);
    expect_store(0, 4, 1);
    expect_store(4, 4, 0x200);
    expect_words(0, 3);
    expect_words(0, 4);
}

/* The second store of each pair fails. */
static void exclusive_accesses(void)
{
    ON_TABLE("ldrex r0, [%0]; mov r0, #77; strex r1, r0, [%0]; strex r1, r0, [%0]");
    expect_load(0, 4);
    expect_store(0, 4, 77);

    ON_TABLE("ldrexd r0, r1, [%0]; mov r0, #5; mov r1, #6\n"
             "strexd r2, r0, r1, [%0]; strexd r2, r0, r1, [%0]");
    expect_words(0, 2);
    expect_store(0, 4, 5);
    expect_store(4, 4, 6);
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void access_before_fault(void)
{
    (void)signal(SIGSEGV, recover);
    if (sigsetjmp(recovery, 1) == 0) {
        ON_TABLE("ldr r0, [%0]; movs r1, #0; it eq; ldreq r1, [r1]; it ne; movne r1, #1\n"
                 "str r1, [%0]");
    }
    expect_load(0, 4);
}

static void *idle(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t thread;

    single_accesses();
    multiple_accesses();
    exclusive_accesses();
    access_before_fault();
    /* Once there has been a second thread, QEMU runs them in another way. */
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    exclusive_accesses();
    return 0;
}
