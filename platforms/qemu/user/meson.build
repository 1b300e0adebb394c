# SPDX-License-Identifier: GPL-2.0-or-later
# The adapter changes none of QEMU's C files: the linker routes these calls through it.
cssim_wrapped = [
  'cpu_exec', 'cpu_get_clock', 'cpu_loop', 'do_syscall', 'helper_lookup_tb_ptr', 'loader_exec',
  'path', 'safe_syscall_base', 'setup_frame', 'setup_rt_frame', 'timer_settime', 'timerfd_settime',
  'translator_use_goto_tb',
]
cssim_link_args = []
foreach symbol : cssim_wrapped
  cssim_link_args += '-Wl,--wrap=' + symbol
endforeach

specific_ss.add(when: 'CONFIG_LINUX_USER', if_true: [
  files('blocks.c', 'clock.c', 'exec.c', 'identity.c', 'listing.c', 'mappings.c', 'random.c',
        'sender.c', 'shortcuts.c', 'syscalls.c', 'threads.c', '../shared/lookup.c',
        '../shared/translation.c'),
  declare_dependency(link_args: cssim_link_args),
])
