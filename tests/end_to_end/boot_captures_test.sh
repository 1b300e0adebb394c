# shellcheck shell=bash disable=SC2154 # verify sets the counts
# What Linux's drivers capture, checked against what ran.

# CPUs that share a sink can race, which docs/checker.md describes under no-path.
test_every_tmc() {
    in_guest --strict --allow no-path <<'END'
for sink in tmc_etb0 tmc_etf0 tmc_etr0; do
    by_sysfs $sink $sink etm1 etm2
    every_perf_mode $sink @$sink
done
END
    expect_equal "$(find kept -type f | wc -l)" 15
    verify_captures 20000 kept/*
}

test_scatter_gather() {
    in_guest --strict --allow no-path --set tmc_etr0.scatter-gather=on <<'END'
echo tmc-sg >$devices/tmc_etr0/buf_mode_preferred
by_sysfs sg tmc_etr0 etm0 etm3
cat $devices/tmc_etr0/mgmt/axictl >axictl
every_perf_mode sg @tmc_etr0
END
    (($(cat kept/axictl) & 0x80))
    verify_captures 20000 kept/sg*
}

test_trbe() {
    in_guest --strict -p ete <<'END'
every_perf_mode trbe ''
by_perf trbe-fills -e cs_etm/cycacc/ -m ,32K -- ls -lR /usr/lib/perf-core
perf report -i trbe-fills.data -D | grep -a 'PERF_RECORD_AUX ' >records
END
    expect_stats '[.components[] | select(.kind == "TRBE")] | (map(.interrupts) | add) > 5 and
        (map(.faults) | add) == 0'
    expect_text kept/records 'flags: 0x108 '
    verify_captures 20000 kept/trbe*
}

test_mixed_gives_both_formats_in_one_file() {
    in_guest -p mixed <<'END'
by_perf both -e cs_etm//u -- sh -c 'taskset -c 0 ls /; taskset -c 3 cat /etc/passwd'
perf report -i both.data -D | grep -a 'PERF_RECORD_AUX ' >records
perf script -i both.data -F comm,cpu | sort -u >ran
by_sysfs past-the-trbe tmc_etr0 ete0
END
    expect_text kept/records 'flags: 0x100 '
    expect_text kept/records 'flags: 0 '
    expect_text kept/ran 'ls +\[000\]'
    expect_text kept/ran 'cat +\[003\]'
    verify_captures 100000 kept/both.data kept/past-the-trbe.bin
}

test_filters_and_options() {
    in_guest <<'END'
by_perf kernel -e cs_etm//k --per-thread -- true
by_perf range -e cs_etm//k --filter 'filter vfs_read' --per-thread -- cat /etc/passwd
by_perf span -e cs_etm//k --filter 'start vfs_read stop rw_verify_area' --per-thread -- cat /etc/passwd
by_perf library -e cs_etm//u --filter 'filter malloc @ /usr/lib/aarch64-linux-gnu/libc.so.6' \
    --per-thread -- ls /
by_perf stacked -e cs_etm/retstack/ -- ls /
by_perf broadcast -e cs_etm/branch_broadcast/u --per-thread -- ls /
by_perf stamped -e cs_etm/timestamp,cycacc,contextid/u --per-thread -- ls /
perf script -i library.data --itrace=i1i -F ip,sym | awk '{ print $2 }' | sort -u >functions
perf report -i stamped.data -D | grep -aoE 'I_TIMESTAMP|I_CCNT|CID=' | sort | uniq -c >packets
END
    expect_equal "$(cat kept/functions)" malloc
    expect_equal "$(awk '$1 > 50' kept/packets | wc -l)" 3
    verify_captures 100000 kept/{kernel,stacked,broadcast,stamped}.data
    local name
    for name in range span library; do
        verify run --trace kept/$name.data
        ((compared > 20 && compared < 20000))
    done
}

# The most that one AUX record holds.
largest_record() {
    xargs printf '%d\n' <"kept/$1.sizes" | sort -n | tail -n 1
}

test_buffer_sizes_behave_as_on_a_board() {
    in_guest --set tmc_etr0.buffer-size=64K <<'END'
for sink in etr etf etb; do
    for size in 64K 256K; do
        by_perf $sink-$size -e cs_etm/@tmc_${sink}0/u --per-thread -m ,$size -- \
            awk 'BEGIN { for (i = 0; i < 2000; i++) sum += i }'
        perf script -i $sink-$size.data -D | grep -aoP 'PERF_RECORD_AUX .*size: \K\S+' >$sink-$size.sizes
    done
done
by_sysfs from-tree tmc_etr0 etm0
echo 0x20000 >$devices/tmc_etr0/buffer_size
by_sysfs from-sysfs tmc_etr0 etm0
perf ftrace -m 128K -T vfs_read -- cat /sys/kernel/tracing/buffer_size_kb >ftrace
END
    expect_equal "$(stat -c %s kept/from-tree.bin kept/from-sysfs.bin | paste -sd' ')" '65536 131072'
    # perf's ring never fills to its last frame.
    expect_equal "$(largest_record etr-64K) $(largest_record etr-256K)" '65520 262128'
    expect_equal "$(largest_record etf-256K) $(largest_record etb-256K)" '65536 65536'
    expect_text kept/ftrace '^1(2[89]|3[0-2])$'
    expect_text kept/ftrace 'vfs_read <-ksys_read'
}

# hotplug_and_reload PLATFORM MODULE...
hotplug_and_reload() {
    in_guest -p "$1" <<END
toggle() {
    echo 0 >/sys/devices/system/cpu/cpu2/online
    echo 1 >/sys/devices/system/cpu/cpu2/online
    taskset -c 2 ls /
}
export -f toggle
by_perf hotplug -e cs_etm// -a -- bash -c toggle
# The drivers that are in use refuse to go, and the rest come and go under the trace.
by_perf busy -e cs_etm//k --per-thread -- sh -c 'rmmod coresight_tpiu && modprobe coresight_tpiu && ! rmmod $2 2>&1'
rmmod ${*:2}
modprobe -a ${*:2}
by_perf reloaded -e cs_etm// -- taskset -c 2 ls /
END
    verify_captures 100000 kept/*.data
}

test_hotplug_and_module_reload() {
    hotplug_and_reload etm4 coresight_etm4x coresight_catu coresight_tmc coresight_funnel coresight_replicator
    hotplug_and_reload ete coresight_trbe coresight_etm4x
}

# at_el2 PATTERN OPTION...
at_el2() {
    in_guest --el 2 "${@:2}" <<'END'
by_perf all -e cs_etm// -- ls /
echo 2 >/proc/sys/kernel/kptr_restrict
perf report -i all.data -D | grep -a -oE 'Ctxt: .*' | sort -u >contexts
perf script -i all.data -F comm | sort -u >commands
END
    expect_text kept/contexts "$1"
    expect_text kept/commands '\bls\b'
    verify_captures 100000 kept/all.data
}

test_the_kernel_at_el2() {
    at_el2 'EL2.*VMID=0x0*[1-9a-f]' -p etm4
    at_el2 'EL2.*VMID=0x0*[1-9a-f]' -p ete
    at_el2 'EL1.*CID=0x0*[1-9a-f]' -p ete --no-vhe
}

test_one_cpu_and_sixty_four() {
    in_guest --cpus 1 <<<'by_perf one -e cs_etm// -a -- ls /'
    verify_captures 100000 kept/one.data
    in_guest --cpus 64 <<<'by_perf last -e cs_etm// -C 63 -- taskset -c 63 ls /'
    expect_stats '.buffers | map(.name) == ["etm63"]'
    verify_captures 100000 kept/last.data
}

test_a_damaged_capture_is_caught() {
    in_guest -p mixed <<'END'
by_sysfs frames tmc_etf0 ete0
by_perf raw -e cs_etm//u -C 0 -- taskset -c 0 ls /
END
    verify_captures 100000 kept/*
    cp kept/frames.bin flipped.bin
    flip_bit flipped.bin 30005 2
    expect_status 1 cssim verify run --trace flipped.bin
    expect_text out 'byte 30005 is 0x[0-9a-f]+, which is not what ete0 put out'

    # A driver that reads a wrapped buffer from the wrong place.
    (tail -c 32768 kept/frames.bin && head -c 32768 kept/frames.bin) >turned.bin
    expect_status 1 cssim verify run --trace turned.bin

    # One that does not flush: an AUX record that is 256 bytes short.
    perl -0777 -pe 's/(\x0b\0\0\0\0\0.\0.{8})(.{8})(?=\0\x01\0{6})/$1 . pack("Q", unpack("Q", $2) - 256)/se' \
        kept/raw.data >short.data
    expect_status 1 cssim verify run --trace short.data
    expect_text out 'not flagged as cut ends at byte [0-9]+, without the [0-9]+ bytes that ete0 put out next'

    head -c 5000 kept/raw.data >cut.data
    expect_refusal 2 'cut.data: the perf data is damaged or cut short' cssim verify run --trace cut.data
    expect_refusal 2 'neither perf data nor whole frames' cssim verify run --trace "$project/.gitignore"
}
