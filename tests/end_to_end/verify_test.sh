# shellcheck shell=bash disable=SC2154 # verify sets the counts
# verify fails when it should.

record_freestanding() {
    compile freestanding -static -nostdlib -Wl,--entry=begin
    record "$@" -- ./freestanding
}

test_a_flipped_atom_is_named_by_offset_packet_and_symbol() {
    record_freestanding
    list_packets
    local offset
    offset=$(grep -oE '^Idx:[0-9]+; ID:10; \[0xf[89a-f] \]' decoded | tr -c '0-9\n' ' ' |
        awk '$1 > 500 && $1 % 16 == 5 && int($1 / 16) % 8 != 0 && !found++ { print $1 }')
    flip_bit run/snapshot/tmc_etr0.bin "$offset" 1
    expect_status 1 cssim verify run
    expect_text out "MISMATCH \(OpenCSD [0-9.]+\): etm0 differs at byte $offset, packet I_ATOM_F3"
    expect_text out 'ran: +[0-9]+ instructions from 0x[0-9a-f]+ \([a-z]+\+0x[0-9a-f]+\)'
}

test_every_flipped_bit_is_caught() {
    record_freestanding -e cs_etm/timestamp/u
    local size offset round by_decode=0
    size=$(stat -c %s run/snapshot/tmc_etr0.bin)
    RANDOM=1
    for ((round = 0; round < 300; round++)); do
        offset=$((RANDOM % size))
        flip_bit run/snapshot/tmc_etr0.bin "$offset" $((round % 8))
        expect_status 1 cssim verify run
        by_decode=$((by_decode + $(grep -c 'etm0 differs' out || true)))
        flip_bit run/snapshot/tmc_etr0.bin "$offset" $((round % 8))
    done
    # The rest change no instruction, and show only against the copy in perf.data.
    ((by_decode > 150))
    verify_all
}

test_a_gap_needs_a_counted_loss() {
    record_freestanding -e cs_etm/sync_period=8/u
    cp -r run whole
    tail -c +1025 whole/snapshot/tmc_etr0.bin >run/snapshot/tmc_etr0.bin
    expect_status 1 cssim verify run
    expect_text out 'etm0 differs'
    head -c 1024 whole/snapshot/tmc_etr0.bin >run/snapshot/tmc_etr0.bin
    expect_status 1 cssim verify run
    expect_text out 'etm0 differs'

    record_freestanding -e cs_etm/stall=0/u --set 'etm*.fifo-size=16' --set bus.clock=10M
    verify
    jq '.components.etm0.overflows -= 1' run/stats.json >edited
    mv edited run/stats.json
    expect_status 1 cssim verify run
    expect_text out 'an overflow that the run did not count'
}

test_changed_code_in_the_snapshot_is_caught() {
    record_freestanding
    flip_bit run/snapshot/code0.bin 2048 3
    expect_status 1 cssim verify run
    expect_text out "the snapshot's code differs from what ran at 0x400800 \(straight"
}

test_comparing_nothing_is_a_failure() {
    compile behaviours -static
    expect_status 42 cssim record -o run --filter 'filter work_in_thread' -- ./behaviours
    expect_status 1 cssim verify run
    expect_text out 'no instruction could be compared'
}

test_damaged_runs_are_errors() {
    record_freestanding
    cp -r run whole
    expect_refusal 2 'missing: it is not a run directory' cssim verify missing
    truncate -s -10 run/flow/events.zst
    expect_refusal 2 'events.zst is damaged' cssim verify run
    ln -sf "$PWD/whole/flow/events.zst" run/flow/events.zst
    expect_refusal 2 'not a plain file inside the run directory' cssim verify run
    jq '.format_version = 99' whole/stats.json >run/stats.json
    expect_refusal 2 'format version 99; use a newer cssim' cssim verify run
    expect_status 2 cssim verify whole run
    expect_text out '^whole: ok'
}

test_a_buffer_may_wrap_anywhere() {
    local pages platform
    record -- "$(debian_programs)/usr/bin/perl" -e 1
    for pages in {2..16}; do
        for platform in etm4 ete; do
            expect_status 0 cssim replay run -o wrapped -p $platform -m "$pages"
            verify wrapped
        done
    done
}

# After the bad packet comes an exception without an address, on which OpenCSD crashes.
test_decoding_stops_at_the_first_difference() {
    expect_status 0 cssim run "$project/traces/ete-transactions.scn" -o run
    basenc --base16 -d >run/snapshot/trbe0.bin <<'END'
0000000000000000000000800000000000000000800100048200000100600100
0000F70AFFFFFFFFFFFFFF0C8780061D950381309D210601800080FFFF062D2D
2D2D2D2D2D2D
END
    expect_status 1 cssim verify run
    expect_text out 'ete0 differs at byte 12'
}
