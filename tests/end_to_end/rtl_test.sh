# shellcheck shell=bash disable=SC2154 # verify sets the counts
# A user's RTL in place of a link or a sink.
# shellcheck source=tests/end_to_end/embedding_helpers.sh
source "$(dirname "${BASH_SOURCE[0]}")/embedding_helpers.sh"

etf=--component=tmc_etf0=$build/tests/rtl/faulty_etf.so
slow_memory=--set=tmc_etr0.latency=100000

test_a_program_verifies_through_rtl_that_was_built_outside() {
    install_package
    build_outside rtl
    record_a_program 2000 --component funnel0=outside/plain_funnel.so
    verify_all

    # Back-pressure reaches the CPU through it, and through a second piece of RTL behind it.
    expect_status 0 cssim replay run -o stalled --component funnel0=outside/plain_funnel.so "$etf" \
        "$slow_memory" -e cs_etm/cycacc,timestamp/u
    expect_stats '.components.etm0.stall_cycles > 0' stalled
    verify_all stalled
}

test_rtl_can_be_the_sink() {
    record_a_program 200
    expect_status 0 cssim replay run -o fifo "$etf" -e cs_etm/@tmc_etf0/u --software-fifo
    verify_all fifo
    expect_status 0 cssim replay run -o whole "$etf" -e cs_etm/@tmc_etf0/u
    verify_all whole

    expect_status 0 cssim replay run -o wrapped "$etf" -e cs_etm/@tmc_etf0,cycacc,branch_broadcast/u
    expect_stats '.lost_bytes > 0' wrapped
    verify wrapped
    ((compared > 10000)) || fail "$(cat verdict)"
}

# expect_fault NUMBER PATTERN OPTION...
expect_fault() {
    echo "$1" >fault
    expect_status 2 cssim replay run -o faulty "$etf" "${@:3}"
    expect_text err "$2"
    expect_text err '^cssim: tmc_etf0: in cycle [0-9]+, '
    [ ! -e faulty ] || fail "a run was written"
}

test_planted_faults_are_named() {
    local sink=--event=cs_etm/@tmc_etf0/u
    record_a_program 200
    expect_fault 1 'output 0: byte 40[0-3] of ID 0x10 is 0x.., and the model has 0x..'
    expect_fault 1 'the buffer: byte 40[0-3] of ID 0x10 is' "$sink" --software-fifo
    expect_fault 2 'output 0: the flush ended before the inputs had flushed'
    expect_fault 2 'shows a flush or a stop as done before the input had flushed' "$sink"
    expect_fault 3 'output 0: [0-9]+ bytes of ID 0x10 had not come out when the flush ended'
    expect_fault 4 'outputs\[0\].*ATID, ATBYTES or ATDATA changed before ATREADY' "$slow_memory"
    expect_fault 5 'an input has been stalled for 1048576 cycles'
    expect_fault 6 'the buffer: byte [0-9]+ of ID 0x10 is' "$sink"
    expect_fault 7 'had no PREADY'
}

test_rtl_that_does_not_fit_is_refused() {
    local funnel=$build/examples/rtl/plain_funnel.so
    record_a_program 1
    refuse() {
        expect_refusal 2 "$1" cssim replay run -o other --component "${@:2}"
    }
    refuse 'has 8 inputs and 1 outputs, which do not fit replicator0' "replicator0=$funnel"
    refuse 'tmc_etr0 is none of these' "tmc_etr0=$funnel"
    refuse 'there is no node funnel9; there are .*funnel0' "funnel9=$funnel"
    refuse 'funnel0 has two components' "funnel0=$funnel" --component "funnel0=$funnel"
    refuse 'give NODE=FILE' funnel0
    refuse 'missing.so: cannot open' funnel0=missing.so
    refuse 'it has no cssim_module_create' "funnel0=$build/lib/libcssim.so"
}
