# shellcheck shell=bash disable=SC2154 # helpers.sh sets project, and verify the counts
# cssim run, diff and soak.

# scenario STATUS LINE...
scenario() {
    printf '%s\n' "${@:2}" >s.scn
    expect_status "$1" cssim run s.scn -o run
}

# refused PLACE_AND_MESSAGE LINE...
refused() {
    printf '%s\n' "${@:2}" >s.scn
    expect_refusal 2 "^cssim: s.scn:$1" cssim run s.scn -o refused
    [ ! -e refused ] || fail "it left a run"
}

test_spelling_makes_no_difference() {
    {
        printf '\xef\xbb\xbf'
        tr 'a-z ' 'A-Z\t' <"$project/traces/etm4-first.scn" | sed 's/$/ \r\n\r/; s/\t=\t/=/'
    } >odd.scn
    expect_status 0 cssim run odd.scn -o run --step
    cmp run/snapshot/tmc_etr0.bin "$project/traces/etm4-first/snapshot/tmc_etr0.bin"
}

test_errors_name_line_and_column() {
    refused "2:3: there is no statement 'rnu'" 'trace etm0' '  rnu 3'
    refused "1:12: 'timestamps' does not belong" 'trace etm0 timestamps'
    refused '1:4: the count is missing' 'run'
    refused '1:5: 0 is out of range' 'run 0'
    refused "1:5: '1.5' is not a whole number" 'run 1.5'
    refused '1:7: etm0 has no register TRCNONE' 'write etm0.trcnone = 1'
    refused '2:5: .*fifo-size' 'platform etm4' 'set etm0.fifo-size = 3'
    refused "2:1: 'cpus' is set-up" 'run 1' 'cpus 2'
    refused "1:1: this 'repeat' has no 'end'" 'repeat 2' 'run 1'
    refused '3:1: this makes over' 'repeat 1M' 'repeat 1M' 'run 1' 'end' 'end'
    refused '3:1: other instructions have run at 0x10000' 'run 1' 'branch 0x10000' 'isb'
    refused '3:1: the CPU is being traced' 'trace etm0' 'run 1' 'at 0x20000'
    refused '1:8: that is too far' 'branch 0x80000000'
    refused "1:19: that source has no packet 'I_ATOM'" 'expect count etm0 I_ATOM = 0'
    refused '3:7: etm0 has traced with another' 'trace etm0' 'disable etm0' 'trace etm0 timestamp'
    refused '1:9: this cssim knows version 1' 'version 2'

    printf '%s\n' 'sink none' 'claim funnel0' 'write funnel0.0x000 = 1' 'claim tmc_etf0' \
        'write tmc_etf0.MODE = 1' 'write tmc_etf0.CTL = 1' 'trace etm0' 'random 200000' >s.scn
    expect_status 2 cssim run s.scn -o refused
    expect_text err '^cssim: s.scn:8:.*stalled its CPU for good'
    expect_text err 'stuck in front of tmc_etf0'
    [ ! -e refused ] || fail "it left a run"
}

test_each_kind_of_expectation_can_fail() {
    scenario 1 'trace etm0' 'isb' 'svc 0x20000' 'expect register etm0.TRCTRACEIDR = 0x11' \
        'expect register etm0.TRCPRGCTLR.EN = 1' 'expect counter etm0.instructions < 2' \
        'expect count etm0 I_EXCEPT != 1' 'expect packets etm0 I_ASYNC I_EXCEPT' \
        'expect packets etm0 I_ASYNC ... I_EXCEPT' 'expect packets etm0 I_EXCEPT ... I_ASYNC'
    expect_equal "$(grep -oP 's.scn:\K\d+(?=:\d+: expected)' err | xargs)" '4 6 7 8 10'
    expect_text err 's.scn:4:17: expected etm0.TRCTRACEIDR = 0x11, but it is 16'
    expect_text err 's.scn:8:29: expected I_EXCEPT, but the trace goes on with I_TRACE_INFO'
    verify_all
}

test_a_path_can_be_programmed_by_hand() {
    scenario 0 'sink none' 'claim funnel0' 'write funnel0.0x000 = 0x301' 'claim tmc_etf0' \
        'write tmc_etf0.FFCR = 0x1003' 'write tmc_etf0.CTL = 1' 'trace etm0' 'random 100' \
        'disable etm0' 'write tmc_etf0.FFCR = 0x1043' 'wait tmc_etf0.STS.TMCREADY = 1' \
        'expect register tmc_etf0.RWP > 0'
    verify
}

test_a_fault_can_be_injected() {
    local start=('trace etm0 stall=off')
    scenario 0 "${start[@]}" 'random 2000' 'expect counter etm0.overflows = 0'
    scenario 0 "${start[@]}" 'inject stalled-bus funnel0 for = 1000' 'random 2000' \
        'expect counter etm0.overflows > 0'
    refused '1:8: .*nothing' 'inject nothing'
}

test_diff_names_the_packet_and_the_setting() {
    local case=$project/traces/etm4-overflow
    expect_status 0 cssim run "$case.scn" -o same
    expect_status 0 cssim diff "$case/snapshot" same
    expect_status 0 cssim run "$case.scn" -o other --set etm0.fifo-size=64
    expect_status 1 cssim diff same other
    expect_text out '^etm0 differs at byte [0-9]+'
    expect_text out '^  same: after [0-9]+ packets, at byte [0-9]+, packet I_'
    expect_text out '^  etm0.fifo-size: 32, 64$'
}

test_a_long_trace_verifies_the_same_in_parts() {
    local platform
    for platform in etm4 ptm; do
        scenario 0 "platform $platform" 'trace etm0 retstack cycacc cc-threshold=4' 'random 450000'
        expect_stats '.trace_bytes > 3 * 131072'
        expect_status 0 cssim verify -j 1 run
        mv out whole
        expect_status 0 cssim verify -j 3 run
        cmp out whole
        head -c 64 /dev/zero | tr '\0' '\372' |
            dd of=run/snapshot/tmc_etr0.bin bs=1 seek=300000 conv=notrunc status=none
        expect_status 1 cssim verify -j 3 run
        expect_text out 'etm0 differs at byte 300'
    done
}

test_random_scenarios_verify() {
    expect_status 0 cssim soak -n 100
    expect_text out ': ok .*: (9[0-9]|100) match'
    # Its buffer wraps to a sync that comes just after a transaction has failed.
    expect_status 0 cssim soak --seed 212 -n 1
}

test_a_failure_is_shrunk() {
    # shellcheck disable=SC2016
    echo 'cssim verify --expected "$1" | sed "s/number=15/number=14/"' >decoder
    expect_status 1 cssim soak -n 5 --decoder 'sh decoder'
    expect_text out 'shrunk to soak-[0-9]+.scn'
    (($(grep -vc '^#' soak-*.scn) <= 7))
    expect_status 0 cssim run soak-*.scn -o run
    expect_status 1 cssim verify run --decoder 'sh decoder'
    expect_text out 'expected: exception number=15'
}
