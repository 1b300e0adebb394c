# shellcheck shell=bash disable=SC2154 # verify sets the counts
# Faults in record, replay and run, and the field reports that need no kernel.

record_plain() {
    record -- "$(debian_programs)/usr/bin/busybox" true
    mv run plain
}

# replay_with STATUS OPTION...
replay_with() {
    expect_status "$1" cssim replay plain -o run "${@:2}"
}

test_a_run_says_what_became_of_each_fault() {
    record --inject 'stalled-bus tmc_etr0 at=20us for=500' --inject stalled-bus,at=1s \
        --inject withheld-flush:etm3,for=1 -- "$(debian_programs)/usr/bin/busybox" true
    expect_text err "'stalled-bus,tmc_etr0,at=20us,for=500' fired in cycle 10000 and ended in cycle 10500$"
    expect_text err "'stalled-bus,at=1s' never fired"
    expect_text err "'withheld-flush:etm3,for=1' .*, but had no effect"
    expect_no_text err 'none lost'
    expect_stats '.faults | map([.kind, .began, .had_effect]) ==
        [["stalled-bus", 10000, true], ["stalled-bus", null, false], ["withheld-flush", 0, false]]'
    expect_status 0 cssim verify run
    expect_text out "not a clean run, .*: 'stalled-bus,tmc_etr0,at=20us,for=500'$"
}

test_damage_does_not_verify_and_stepping_changes_nothing() {
    local fault
    record_plain
    for fault in memory-error lost-power:etm0,for=1us lost-context:funnel0 damaged-frames:tmc_etr0 \
        denied-authentication:etm0,for=2us stuck-timestamps; do
        replay_with 0 -e cs_etm/timestamp/u --inject "$fault,on=count:etm0.instructions@9000" --step
        mv run/snapshot/tmc_etr0.bin stepped
        replay_with 0 -e cs_etm/timestamp/u --inject "$fault,on=count:etm0.instructions@9000"
        cmp stepped run/snapshot/tmc_etr0.bin
        expect_status 1 cssim verify run
        expect_text out "$fault"
    done
}

test_a_path_that_is_blocked_for_good_fails_the_run_and_names_the_fault() {
    record_plain
    replay_with 2 --inject stalled-memory --set tmc_etf0.ram-size=512
    expect_text err "'stalled-memory' fired"
    expect_text err 'tmc_etr0: the path to it is blocked for good'
    replay_with 2 --inject withheld-flush:etm0
    expect_text err 'tmc_etr0: a flush timed out'
    replay_with 2 -e cs_etm/@tmc_etb0/u --inject stray-write:tmc_etb0,register=CTL,value=0,at=20us
    expect_text err 'tmc_etb0: it gave more data than it had stored'
    [ ! -e run ]
}

test_a_bad_fault_is_refused_before_anything_runs() {
    expect_refusal 125 'stalled-bus:etr: there is no node .etr.; the nodes are cpu0' \
        cssim boot --inject stalled-bus:etr -- true
    expect_refusal 125 'TSB, which QEMU does not report' cssim boot -p ete --inject 2064142 -- true
    expect_refusal 125 'give a number of 32 bits' cssim boot --midr 0x100000000 -- true
    expect_refusal 2 'no node of this platform can have stopped-clock' \
        cssim run --inject stopped-clock "$project/traces/etm4-first.scn"
}

# Report 11.
test_a_core_that_outruns_its_unit_overflows_or_stalls() {
    local slow=(--set 'etm*.fifo-size=32' --set bus.clock=20MHz)
    record_plain
    replay_with 0 "${slow[@]}" -e cs_etm/stall=0/u
    expect_stats '.components.etm0.overflows > 10 and .stall_cycles == 0'
    verify
    ((lost > 0 && compared > 0))
    list_packets
    expect_equal "$(grep -c 'I_OVERFLOW :' decoded)" "$(jq .components.etm0.overflows run/stats.json)"
    replay_with 0 --set bus.clock=20MHz -e cs_etm/stall=1/u
    expect_stats '.components.etm0.overflows == 0 and .stall_cycles > 0'
    verify_all
}

# frame_errors COMMAND...
frame_errors() {
    "$@" >decoded 2>&1 || true
    expect_text decoded I_ASYNC
    { grep -aoE 'OCSD_ERR_DFMTR_[A-Z_]*|Path fatal error' decoded || true; } | sort -u
}

# Report 14.
test_frame_syncs_out_of_place() {
    local count lister=(trc_pkt_lister -ss_dir run/snapshot -logstdout -logfilename /dev/null)
    record_plain
    for count in 1 2 3 4; do
        replay_with 0 --inject "stray-syncs:tmc_etr0,on=count:bytes_stored@256,count=$count"
        expect_equal "$(frame_errors "${lister[@]}")" ''
        expect_equal "$(frame_errors perf script -i run/perf.data -D)" \
            "$( ((count == 4)) || echo OCSD_ERR_DFMTR_BAD_FHSYNC)"
    done
    for count in '' offset=4; do
        replay_with 0 -p full -e cs_etm/@tpiu0/u \
            ${count:+--inject "stray-syncs:tpiu0,on=count:bytes_stored@256,$count"}
        cp run/tpiu0.port run/snapshot/tpiu0.bin
        expect_equal "$(frame_errors "${lister[@]}" -tpiu | tail -n 1)" "${count:+Path fatal error}"
    done

    # The lister reads 1,024 bytes at a time, so two bytes in front split a sync.
    replay_with 0 -p full -e cs_etm/@tpiu0/u
    for count in 0 2; do
        perl -e 'print "\0" x $ARGV[0], "\xFF\xFF\xFF\x7F" x 300, <STDIN>, "\0" x $ARGV[0]' $count \
            <run/tpiu0.port >run/snapshot/tpiu0.bin
        expect_equal "$(frame_errors "${lister[@]}" -tpiu)" ''
        grep -c ^Idx decoded >"packets$count"
    done
    cmp packets0 packets2
}
