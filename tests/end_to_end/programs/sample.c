/* What the manual's examples call ./program and ./armhf. */
#include <stdio.h>

unsigned table[64];

int main(void)
{
    unsigned total = 0;

    for (unsigned i = 0; i < 300; i++) {
        char text[16];
        table[i % 64] += (unsigned)snprintf(text, sizeof(text), "%u", i * i);
        total += table[i % 7];
    }
    return printf("%u\n", total) < 0;
}
