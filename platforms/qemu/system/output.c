/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `-chardev cssim-output,id=fdN` writes to descriptor N, and waits for it. QEMU's own backends tell
 * the guest when a pipe is full, which would make a run depend on its reader.
 */
#include "qemu/osdep.h"

#include "chardev/char.h"
#include <poll.h>

static int write_all(Chardev *device, const uint8_t *bytes, int size)
{
    struct pollfd output = {(int)strtol(device->label + strlen("fd"), NULL, 10), POLLOUT};

    for (size_t done = 0; done < size;) {
        done += qemu_write_full(output.fd, bytes + done, size - done);
        if (done < size && errno == EAGAIN) {
            poll(&output, 1, -1);
        } else if (done < size && errno == EPIPE) {
            (void)signal(SIGPIPE, SIG_DFL);
            kill(getpid(), SIGPIPE);
        } else if (done < size) {
            (void)fprintf(stderr, "cannot write the guest's output: %s\n", strerror(errno));
            _exit(EXIT_FAILURE);
        }
    }
    return size;
}

static void init_class(ObjectClass *class, void *unused)
{
    (void)unused;
    CHARDEV_CLASS(class)->chr_write = write_all;
}

static const TypeInfo types[] = {{
    .name = "chardev-cssim-output",
    .parent = TYPE_CHARDEV,
    .instance_size = sizeof(Chardev),
    .class_init = init_class,
}};

DEFINE_TYPES(types)
