# SPDX-License-Identifier: GPL-2.0-or-later
# The adapter is one more device. It changes none of QEMU's C files.
specific_ss.add(when: 'CONFIG_ARM_VIRT', if_true: [
  files('blocks.c', 'cpus.c', 'device.c', 'firmware.c', 'memory.c', 'output.c', 'semihosting.c',
        'system_registers.c', 'watchdog.c', '../shared/lookup.c', '../shared/translation.c'),
  declare_dependency(link_args: '-Wl,--wrap=helper_lookup_tb_ptr'),
  cc.find_library('dl'),
])
