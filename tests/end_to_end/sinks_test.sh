# shellcheck shell=bash disable=SC2154 # verify sets the counts
# Debian's programs through every sink mode.

through_every_sink() {
    local options
    for options in '' '--set tmc_etr0.scatter-gather=on --set tmc_etr0.buffer-size=128K' \
        '--software-fifo' '--software-fifo -e cs_etm/@tmc_etf0/u' \
        '--software-fifo -e cs_etm/@tmc_etb0/u'; do
        # shellcheck disable=SC2086
        record $options -- "$@"
        expect_text err 'none lost'
        verify_all
    done
    for options in '-m 64K' '-m ,16 --set tmc_etr0.scatter-gather=on' '-e cs_etm/@tmc_etf0/u' \
        '-e cs_etm/@tmc_etb0/u'; do
        # shellcheck disable=SC2086
        record $options -- "$@"
        expect_text err 'lost [0-9]+ bytes in tmc_et[bfr]0: its buffer of 65536 bytes wrapped'
        expect_stats '.trace_bytes == 65536 and .trace_bytes + .losses[-1].bytes ==
            .components[.buffers[0].name].bytes_stored'
        verify
        ((lost > 0 && compared > 100000 && filtered == 0))
        list_packets
        expect_equal "$(decoded_instructions)" "$compared"
    done
}

test_busybox() {
    local root
    root=$(debian_programs)
    head -c 30000 "$root/usr/bin/perl" >input
    through_every_sink "$root/usr/bin/busybox" gzip -c input
    gunzip <out | cmp - input
}

test_perl() {
    # shellcheck disable=SC2016
    through_every_sink "$(debian_programs)/usr/bin/perl" -e \
        '$h{$_ % 97} .= "x" for 1 .. 3000; print scalar(keys %h), "\n"'
    expect_text out '^97$'
}

test_python() {
    through_every_sink "$(debian_programs)/usr/bin/python3" -ISB -c 'print(sum(range(1000)))'
    expect_text out '^499500$'
}

test_a_buffer_that_does_not_wrap_holds_everything() {
    record -m 5M --set tmc_etr0.scatter-gather=on -- "$(debian_programs)/usr/bin/busybox" true
    verify_all
    record -e cs_etm/@tmc_etb0/u -- "$(debian_programs)/usr/bin/busybox" true
    verify_all
}

test_slow_memory_stalls_the_cpu_and_loses_nothing() {
    record --set tmc_etr0.latency=20000 --set tmc_etf0.ram-size=1K -- \
        "$(debian_programs)/usr/bin/busybox" true
    expect_text err 'tracing stalled the CPU for [0-9]+ cycles'
    verify_all
}

test_overflows_are_counted_and_explained() {
    local options
    for options in 'stall=0/u --set etm0.fifo-size=32' \
        'stall=0,timestamp,cycacc,cc_threshold=4,sync_period=8/u -m 8K --set etm0.fifo-size=96'; do
        # shellcheck disable=SC2086
        record -e cs_etm/$options --set bus.clock=100M -- "$(debian_programs)/usr/bin/perl" -e 1
        expect_text err 'lost [0-9]+ bytes in etm0: its FIFO overflowed [0-9]+ times'
        expect_stats '.components.etm0.overflows > 100 and .stall_cycles == 0'
        verify
        ((lost > 0))
    done
}

test_timestamps_and_cycle_counts_decode() {
    record -e cs_etm/timestamp,cycacc,cc_threshold=16/u -- "$(debian_programs)/usr/bin/busybox" true
    verify_all
    list_packets
    expect_text decoded 'OCSD_GEN_TRC_ELEM_TIMESTAMP'
    # The counts cover all but the time in the kernel, and the first after each return from it.
    local counted
    counted=$(grep -oE 'CYCLE_COUNT\( \[CC=[0-9]+' decoded | awk -F= '{ sum += $2 } END { print sum }')
    expect_stats ".cycles >= $counted and .cycles - $counted < 100 * .components.etm0.exceptions"
}

test_stepping_gives_the_same_run() {
    local options
    for options in '' '-m 8K -e cs_etm/timestamp,cycacc/u --set bus.clock=50M'; do
        # shellcheck disable=SC2086
        record $options -- "$(debian_programs)/usr/bin/perl" -e 1
        mv run skipped
        # shellcheck disable=SC2086
        record --step $options -- "$(debian_programs)/usr/bin/perl" -e 1
        diff -r run skipped
        rm -r skipped
    done
}

# shellcheck disable=SC2016
test_ete_into_its_trbe() {
    local root
    root=$(debian_programs)
    record -p ete -e cs_etm/timestamp,cycacc/u -- "$root/usr/bin/perl" -e '$x += $_ for 1 .. 100000'
    expect_stats '.buffers[0] | .name == "trbe0" and .format == "raw" and .bytes > 2 * .capacity'
    verify_all
    record -p ete -m 16K -- "$root/usr/bin/perl" -e 1
    expect_text err 'lost [0-9]+ bytes in trbe0: its buffer of 16384 bytes wrapped'
    verify
    list_packets
    expect_equal "$(decoded_instructions)" "$compared"
    record -p ete -- "$root/usr/bin/busybox" true
    expect_stats ".instructions == $(perf script -i run/perf.data --itrace=i1i -F ip | wc -l)"
    record -p mixed -e cs_etm/@tmc_etr0/u -- "$root/usr/bin/busybox" true
    verify_all
}

test_mixed_flags_each_record_as_raw_or_framed() {
    compile behaviours
    record -p mixed -- ./behaviours threads
    expect_stats '.buffers | map(.name) | sort == ["tmc_etr0", "trbe0", "trbe1"]'
    verify_all
    perf report -i run/perf.data -D 2>err | grep -a 'PERF_RECORD_AUX ' >records
    expect_text records 'flags: 0x100 '
    expect_text records 'flags: 0 '
    expect_equal "$(perf script -i run/perf.data --itrace=i1i -F ip | wc -l)" "$ran"
    record -p mixed --cpus 7 -m 16K -- ./behaviours threads
    verify
}

test_the_return_stack_and_branch_broadcast() {
    local busybox platform options bytes=()
    busybox=$(debian_programs)/usr/bin/busybox
    record -- "$busybox" awk 'BEGIN { for (i = 0; i < 300; i++) sum += i }'
    mv run plain
    for platform in etm4 ete; do
        for options in retstack retstack,sync_period=8,cycacc branch_broadcast,retstack; do
            expect_status 0 cssim replay plain -o run -p $platform -e cs_etm/$options/u
            verify_all
            bytes+=("$(jq .trace_bytes run/stats.json)")
        done
    done
    expect_stats "${bytes[0]} < 0.9 * .trace_bytes and ${bytes[2]} > 1.5 * .trace_bytes" plain
    expect_status 0 cssim replay plain -o run -e cs_etm/retstack,stall=0/u --set 'etm*.fifo-size=32' \
        --set 'etm*.return-stack-depth=16' --set bus.clock=50M
    verify
    ((lost > 0))
    record -e cs_etm/retstack/u -- "$busybox" true
    expect_stats ".instructions == $(perf script -i run/perf.data --itrace=i1i -F ip | wc -l)"
}

test_through_a_catu() {
    local perl
    perl=$(debian_programs)/usr/bin/perl
    record -p full --set tmc_etr0.buffer-size=128K -- "$perl" -e 1
    expect_stats '.components.catu0.translations > 0 and .components.tmc_etr0.wraps > 0'
    verify_all
    expect_status 0 cssim replay run -o wrapped -m 16K
    verify wrapped
    ((lost > 0 && compared > 0))
    expect_status 0 cssim replay run -o direct --set tmc_etr0.scatter-gather=on
    expect_stats '.components.catu0.translations == 0' direct
    verify_all direct
}

test_into_the_legacy_etb() {
    record -p full -e cs_etm/@etb0/u -- "$(debian_programs)/usr/bin/perl" -e 1
    expect_text err 'lost [0-9]+ bytes in etb0: its buffer of 32768 bytes wrapped'
    verify
    list_packets
    expect_equal "$(decoded_instructions)" "$compared"
    # As the only sink it is stopped and read out as it fills.
    dtc -q -@ -O dts "$project/platforms/presets/full.dts" >board.dts
    printf '&%s { status = "disabled"; };\n' etr '{/catu@c008000}' etb tpiu >>board.dts
    echo '&etf { compatible = "acme,fifo"; };' >>board.dts
    record -p board.dts --set etb0.ram-size=4K -e cs_etm/timestamp,cycacc,cc_threshold=4/u -- \
        "$(debian_programs)/usr/bin/perl" -e 1
    expect_stats '.buffers[0].name == "etb0" and .lost_bytes == 0 and .trace_bytes > 100000'
    verify_all
}

test_out_of_a_trace_port() {
    local busybox
    busybox=$(debian_programs)/usr/bin/busybox
    record -p juno -e cs_etm/@tpiu0/u --set tpiu0.port-width=1 --set tmc_etf0.ram-size=1K -- "$busybox" true
    expect_text err 'tracing stalled the CPU'
    verify_all
    # The probe's file decodes by itself.
    cp run/tpiu0.port run/snapshot/tpiu0.bin
    trc_pkt_lister -ss_dir run/snapshot -tpiu -decode -logstdout -logfilename /dev/null >decoded
    expect_no_text decoded 'OCSD_ERR|fatal'
    expect_equal "$(decoded_instructions)" "$ran"
    expect_refusal 125 'tpiu0 has no clock' \
        cssim record -p juno -e cs_etm/@tpiu0/u --set tpiu0.port-clock=0 -- "$busybox" true
}

test_dropped_stm_writes_are_not_called_no_loss() {
    expect_status 0 cssim run "$project/traces/stm-dropped.scn" -o run
    expect_text err 'invariant writes were dropped'
    expect_no_text err 'none lost'
}
