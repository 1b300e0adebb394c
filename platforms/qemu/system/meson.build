# SPDX-License-Identifier: GPL-2.0-or-later
# The adapter is one more device. It changes none of QEMU's C files.
specific_ss.add(when: 'CONFIG_ARM_VIRT', if_true: [
  files('blocks.c', 'cpus.c', 'device.c', 'firmware.c', 'memory.c', 'output.c', 'semihosting.c',
        'system_registers.c', 'watchdog.c', '../shared/translation.c'),
  cc.find_library('dl'),
])
