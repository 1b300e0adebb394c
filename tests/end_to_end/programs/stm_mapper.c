/* Maps a page of an STM's channels, and stores to the second in every width. */
#include <fcntl.h>
#include <linux/stm.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHANNEL_BYTES = 256,
    MARKED_DATA = 0x08,
    DATA = 0x18,
    TIMESTAMPED_FLAG = 0x60,
    TRIGGER = 0x78,
    INVARIANT = 0x80,
    FLOOD_WRITES = 2000,
    PAIRS = 20,
};

/* The arguments are a node of the policy, and "trigger", "flood" or "pairs" for more. */
int main(int argc, char **argv)
{
    size_t page = (size_t)getpagesize();
    size_t size = sizeof(struct stp_policy_id) + strlen(argv[1]) + 1;
    struct stp_policy_id *id = calloc(1, size);
    int device = open("/dev/stm0", O_RDWR);

    id->size = size;
    id->width = page / CHANNEL_BYTES;
    memcpy(id->id, argv[1], strlen(argv[1]));
    uint8_t *channels = ioctl(device, STP_POLICY_ID_SET, id) == 0
                            ? mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0)
                            : MAP_FAILED;
    free(id);
    if (channels == MAP_FAILED) {
        perror("/dev/stm0");
        return EXIT_FAILURE;
    }
    volatile uint8_t *channel = channels + CHANNEL_BYTES;
    channel[DATA] = 0xA1;
    *(volatile uint16_t *)(channel + DATA) = 0xB2B1;
    *(volatile uint32_t *)(channel + MARKED_DATA) = 0xC4C3C2C1;
    *(volatile uint64_t *)(channel + DATA) = 0xD8D7D6D5D4D3D2D1;
    channel[TIMESTAMPED_FLAG] = 0;
    if (argc > 2 && strcmp(argv[2], "trigger") == 0) {
        channel[TRIGGER] = 0;
    }
    for (uint64_t n = 0; argc > 2 && strcmp(argv[2], "flood") == 0 && n < FLOOD_WRITES; n++) {
        *(volatile uint64_t *)(channel + DATA + INVARIANT) = n;
    }
    for (int n = 0; argc > 2 && strcmp(argv[2], "pairs") == 0 && n < PAIRS; n++) {
        channel[CHANNEL_BYTES + TIMESTAMPED_FLAG] = 0;
        __asm__ volatile(".rept 800\n nop\n .endr");
        channel[2 * CHANNEL_BYTES + TIMESTAMPED_FLAG] = 0;
    }
    return EXIT_SUCCESS;
}
