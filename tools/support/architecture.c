#include "support/architecture.h"

#include <elf.h>

const struct architecture architecture_arm64 = {"arm64", "arm64", "aarch64-linux-gnu", EM_AARCH64,
                                                ELFCLASS64};
const struct architecture architecture_armhf = {"armhf", "arm", "arm-linux-gnueabihf", EM_ARM,
                                                ELFCLASS32};
