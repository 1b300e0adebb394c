# shellcheck shell=bash disable=SC2154 # verify sets the counts
# The options of ETMv4 and ETE, on a real program.

record_plain() {
    record -- "$(debian_programs)/usr/bin/busybox" true
    mv run plain
}

# replay_showing 'PACKET...' OPTION...
replay_showing() {
    local packet
    expect_status 0 cssim replay plain -o run "${@:2}"
    verify_all
    list_packets
    for packet in $1; do
        expect_text decoded "$packet "
    done
}

test_each_option_shows_in_the_trace_and_verifies() {
    record_plain
    replay_showing I_Q -e cs_etm/q_elements,retstack/u --set 'etm*.q-elements=on'
    replay_showing 'I_COMMIT I_MISPREDICT I_CANCEL_F2 I_CANCEL_F3' -e cs_etm/cycacc,retstack,sync_period=8/u \
        --set 'etm*.speculation-depth=32'
    replay_showing 'I_SRC_ADDR_S_IS0 I_TS_MARKER' -p ete -e cs_etm/timestamp/u \
        --set 'ete*.source-addresses=on' --set 'ete*.timestamp-markers=on'
    replay_showing I_ATOM_F1 --set 'etm*.core=cortex-a53' --set 'etm*.os-lock-faults=on'
    expect_text run/snapshot/etm0.ini 'TRCIDR1=0x4100F403'
    expect_refusal 2 'lacks a feature' cssim replay plain -o run -e cs_etm/q_elements/u
}

test_a_wrong_count_in_a_q_element_is_caught() {
    local offset
    record_plain
    replay_showing I_Q -p ete -e cs_etm/q_elements/u --set 'ete*.core=arm-model-r0'
    offset=$(grep -m1 -oP '^Idx:\K[0-9]+(?=; ID:\w+; \[0xa5 0x[0-7]. 0x[0-7]. \])' decoded)
    flip_bit run/snapshot/trbe0.bin $((offset + 2)) 0
    expect_status 1 cssim verify run
    expect_text out "ete0 differs at byte $offset, packet I_Q"
}

test_verify_knows_which_decoders_ignore_commits_in_cycle_counts() {
    record_plain
    expect_status 0 cssim replay plain -o run -e cs_etm/cycacc/u --set 'etm*.speculation-depth=32' \
        --set 'etm*.commits-in-counts=on'
    if [[ $(cssim verify plain) =~ OpenCSD\ 1\.([0-5]\.|6\.0) ]]; then
        expect_refusal 2 'cannot judge: etm0 has commits in its cycle counts.*1\.6\.1' cssim verify run
    else
        verify_all
    fi
}
