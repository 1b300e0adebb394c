# shellcheck shell=bash disable=SC2154,SC2016 # the helpers set project; the guest expands
# The boot command itself.

test_the_command_has_its_own_output_and_status() {
    mkdir -p 'my, "files"/inner' 'shared, too'
    echo one >'my, "files"/inner/a b'
    echo two >plain
    expect_status 7 boot --copy 'my, "files"' --copy plain:/opt/new/name --share 'shared, too' \
        --append 'answer=42' -- sh -c 'cat my*/inner/* /opt/new/name; printf "%s\0\n" "$1" "$answer"
            echo back >/mnt/result; echo complaint >/dev/stderr; sleep 1000 & exit 7' - "it's \$HOME"
    printf 'one\ntwo\n%s\0\n42\0\n' "it's \$HOME" | cmp - out
    expect_equal "$(cat err 'shared, too/result')" $'complaint\nback'
    expect_equal "$(find . -name '*cssim*')" ''
}

test_perf_records_and_reports() {
    expect_status 0 boot -p ete -- sh -c 'perf record -e cs_etm//u -- ls && perf report --stdio'
    expect_text out '% +ls +libc\.so\.6'
}

test_timestamps_are_the_guests_time() {
    in_guest -p ete --set 'cpu*.clock=2.4G' --set timestamp0.clock=24M <<'END'
by_perf timed -e cs_etm//u -- true
perf script -i timed.data --ns -F time,event --show-task-events >events
END
    # The last branch comes within a millisecond of the exit that the kernel saw.
    expect_equal "$(awk '/branches/ { last = $1 + 0 } /PERF_RECORD_EXIT/ { gone = $1 + 0 }
        END { print (last > 0.1 && (gone - last) ^ 2 < 1e-6) ? "close" : last " " gone }' kept/events)" close
}

test_a_terminal_gets_a_shell() {
    mkfifo keys
    script -qec 'cssim boot --timeout 300' /dev/null <keys >out 2>err &
    local pid=$! status=0
    exec 5>keys
    wait_for_text out 'Ctrl-D powers off'
    echo 'cat /sys/bus/event_source/devices/cs_etm/cpu$((1 + 2))/mgmt/trcdevarch; exit 3' >&5
    wait "$pid" || status=$?
    expect_equal "$status" 3
    expect_text out 0x47724a13
}

test_a_boot_repeats_and_the_seed_varies_it() {
    local script='by_perf all -e cs_etm/cycacc/ -a -- sh -c "ls -l /usr/bin | sort | md5sum"'
    in_guest -p mixed <<<"$script"
    mv run first
    mv kept first.kept
    # With a waveform to write, the models stay on QEMU's thread.
    in_guest -p mixed --vcd waves.vcd --vcd-cycles 0-1 <<<"$script"
    diff -r run first
    diff -r kept first.kept
    in_guest -p mixed --seed 2 <<<"$script"
    expect_status 1 cmp -s run/snapshot/ete0.bin first/snapshot/ete0.bin
    verify_captures 1000000 kept/all.data
    trc_pkt_lister -ss_dir run/snapshot -decode -logstdout -logfilename /dev/null >decoded
    expect_no_text decoded 'OCSD_ERR|BAD_SEQUENCE|RESERVED'
    (($(decoded_instructions) > 100000))
}

test_a_kernel_warning_or_panic_fails_the_run() {
    # Linux 6.12 gives a TRBE an ETR's buffer when one event may run on CPUs of both kinds.
    expect_status 123 boot -p mixed -- taskset -c 0 perf record -e cs_etm//u --per-thread -- true
    expect_text err '^cssim: the kernel warned: WARNING: .*coresight-trbe'
    expect_text err 'arm_trbe_enable\+0x'
    expect_status 123 boot -o run -- sh -c 'echo before; echo c >/proc/sysrq-trigger'
    expect_text err '^cssim: the kernel crashed: Kernel panic - not syncing: sysrq'
    expect_equal "$(cat out)" before
    expect_stats '.exit_status == 123'
    expect_text run/console.log 'Booting Linux'
}

test_a_hang_or_a_timeout_fails_the_run() {
    # With the interrupt controller off, nothing ends the sleep.
    expect_status 124 boot --append iomem=relaxed -- sh -c 'devmem 0x8000000 32 0; sleep 1'
    expect_text err '^cssim: the guest hung'
    expect_status 124 cssim boot --timeout 1.5 -- sleep infinity
    expect_text err '^cssim: timed out after 1.5 s'
    expect_status 125 boot -- poweroff -f
    expect_text err 'the guest stopped before the command had ended'
}

test_an_interrupt_keeps_the_run_and_a_kill_leaves_no_qemu() {
    local pid status=0 qemu_pid
    boot_forever() {
        rm -f out
        cssim boot -o run -- perf record -q -e cs_etm// -- sh -c 'echo spinning; while :; do :; done' \
            >out 2>err &
        pid=$!
        wait_for_text out spinning
        qemu_pid=$(pgrep -P "$pid")
    }
    boot_forever
    kill -TERM "$pid"
    wait "$pid" || status=$?
    expect_equal "$status" 143
    verify
    boot_forever
    kill -KILL "$pid"
    timeout 10 sh -c "while [ -e /proc/$qemu_pid/exe ]; do sleep 0.1; done"
    verify
}

test_the_register_log_names_registers_fields_and_callers() {
    expect_status 0 boot -p mixed --log-registers log -- sh -c \
        'perf record -q -e cs_etm//u -C 0,2 -- taskset -c 0 true'
    expect_text log '^ +[0-9]+ cpu[0-3] write tmc_etr0\.FFCR 0x[0-9a-f]+ EnFt=1 .* by __tmc_etr_enable_hw\+0x'
    expect_text log ' cpu2 write ete2\.TRCPRGCTLR 0x1 EN=1 by etm4_enable_hw\+0x'
    expect_text log ' cpu0 read  trbe0\.TRBIDR_EL1 0x6 Align=6 by arm_trbe_probe_cpu\+0x'
    expect_no_text log ' by 0xffff80007'
    sort -c -s -n -k1,1 log
}

test_gdb_stops_the_kernel_and_reads_registers() {
    local port=$((20000 + RANDOM % 10000))
    boot --gdb $port -- echo finished >out 2>err &
    local pid=$!
    gdb-multiarch -batch -ex "target remote 127.0.0.1:$port" -ex 'x/wx 0xc100fbc' -ex detach >gdb.log 2>&1
    wait "$pid"
    expect_text gdb.log '0xc100fbc:\s+0x47724a13'
    expect_text out finished
}

test_a_boards_addresses_and_properties() {
    dtc -q -@ -O dts "$project/platforms/presets/etm4.dts" >board.dts
    echo '&{/etr@c004000} { reg = <0 0x40080000 0 0x1000>; acme,flag = <7>; arm,buffer-size = <0x8000>; };' \
        >>board.dts
    in_guest -p board.dts <<'END'
od -An -tx1 $devices/tmc_etr0/../of_node/acme,flag >flag
by_sysfs moved tmc_etr0 etm0
END
    expect_text kept/flag '00 00 00 07'
    expect_equal "$(stat -c %s kept/moved.bin)" 32768
    verify_captures 10000 kept/moved.bin
}

test_garbage_in_registers_harms_nothing() {
    compile scribbler -static
    local seed
    for seed in 1 2; do
        expect_status 0 boot --bare --copy scribbler -o run -- ./scribbler $seed
        expect_stats '.instructions > 1e6 and .components.tmc_etr0.ignored_writes > 100'
    done
}

test_mistakes_are_refused() {
    compile behaviours
    mkdir empty
    expect_refusal 125 'no arm64 kernel image; give arch/arm64/boot/Image' boot --kernel behaviours -- true
    expect_refusal 125 '--modules empty: it holds no .ko file' boot --modules empty -- true
    expect_refusal 125 'is not built for arm64|is not an ELF' boot --perf "$project/.gitignore" -- true
    expect_refusal 125 '--copy absent: cannot read absent: No such file' boot --copy absent -- true
    expect_refusal 125 '--share absent: there is no such folder' boot --share absent -- true
    expect_refusal 125 '--cpus 65: give a number from 1 to 64' boot --cpus 65 -- true
    expect_refusal 125 'add --el 2' boot --no-vhe -- true
    expect_refusal 125 'one instruction a cycle, on one clock' boot --set cpu0.ipc=2 -- true
    expect_refusal 125 'in whole steps' boot --set timestamp0.clock=24M -- true
    expect_refusal 125 "'--fast' is not the name of a Debian package" boot --packages=strace,--fast -- true
    expect_refusal 125 'no terminal for a shell' boot </dev/null
    expect_refusal 125 'No such file' boot --log-registers absent/log -- true
    truncate -s 2G large
    expect_refusal 125 'at most 1024 MiB can be added' boot --copy large -- true
}
