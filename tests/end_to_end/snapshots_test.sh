# shellcheck shell=bash disable=SC2154 # helpers.sh sets project
# Replaying snapshots. CSSIM_CAPTURES names a folder of public ones from hardware.

# The decoded elements, without their places in the buffer or their trace IDs.
elements_of() {
    trc_pkt_lister -ss_dir "$1" -decode_only -logstdout -logfilename /dev/null |
        grep -aoE 'OCSD_GEN_TRC_ELEM_.*' | grep -v -e NO_SYNC -e EO_TRACE
}

record_a_wrapped_buffer() {
    record -m 16K -e cs_etm/timestamp,cycacc,retstack/u "$@" -- "$(debian_programs)/usr/bin/busybox" true
}

test_our_own_snapshot_comes_out_identical() {
    local platform
    for platform in etm4 ete; do
        record_a_wrapped_buffer -p $platform
        expect_status 0 cssim replay run/snapshot -o again
        expect_text out '^et[me]0: ([0-9]{4,}) of \1 packets identical \(100.00%\), the same elements; [1-9][0-9]* bytes unread'
        elements_of run/snapshot >expected
        elements_of again/snapshot | cmp - expected
        (($(wc -l <expected) > 10000))
    done
    expect_refusal 2 'it has no flow' cssim verify again
    expect_refusal 2 'takes only -o' cssim replay run/snapshot -m 4K
    expect_refusal 2 'would replace run/snapshot' cssim replay run/snapshot -o run
}

test_our_own_ptm_and_etm3_snapshots_come_out_identical() {
    local busybox options
    busybox=$("$project/tools/setup/programs" --armhf busybox)/usr/bin/busybox
    for options in 'ptm -e cs_etm/timestamp,retstack/u' 'ptm -e cs_etm/cycacc/u' etm3 \
        'etm3 -e cs_etm/timestamp,cycacc/u' 'etm3 -e cs_etm/data_addresses,data_values/u'; do
        # shellcheck disable=SC2086
        record -m 16K -p $options -- "$busybox" true
        expect_status 0 cssim replay run/snapshot -o again
        expect_text out '^etm0: [0-9]{4,} of [0-9]+ packets identical \((100.00|99.9.)%\), the same elements'
    done
}

test_a_snapshot_goes_through_another_platform() {
    record -e cs_etm/timestamp,retstack/u -- "$(debian_programs)/usr/bin/busybox" true
    expect_status 0 cssim replay run/snapshot -o again -p etm4 -e cs_etm/@tmc_etb0/ --software-fifo
    expect_text out '\(100.00%\), the same elements'
    expect_stats '.buffers[0].name == "tmc_etb0" and .lost_bytes == 0 and .components.etm0.fit.packets > 1000' again
    elements_of run/snapshot >expected
    elements_of again/snapshot | cmp - expected
    (($(wc -l <expected) > 10000))

    expect_status 0 cssim replay run/snapshot -o again -p etm4 -m 4K
    expect_text err 'bytes were lost in a sink that wrapped'
    expect_refusal 2 'etm0 is of the kind ETMv4, and etm0 of ptm is not' cssim replay run/snapshot -p ptm
    expect_refusal 2 'can name only a sink' cssim replay run/snapshot -p etm4 -e cs_etm/cycacc/
}

test_other_packing_is_counted() {
    record_a_wrapped_buffer -p ete
    # A sync, Trace Info, and three atoms that Arm's cores would put in one packet.
    printf '\0\0\0\0\0\0\0\0\0\0\0\200\1\0\367\366\367' >run/snapshot/trbe0.bin
    expect_status 0 cssim replay run/snapshot -o again
    expect_text out '2 of 5 packets identical \(40.00%\), the same elements'
    expect_equal "$(tail -c 1 again/snapshot/ete0.bin | od -An -tx1)" ' fd'
}

test_a_snapshot_as_a_debugger_writes_it_reads_the_same() {
    record_a_wrapped_buffer
    expect_status 0 cssim replay run/snapshot -o again
    mv out clean
    cd run/snapshot || exit
    rm code0.bin
    mkdir data
    mv tmc_etr0.bin data/
    printf '[device]\nname=ITM_0\nclass=trace_source\ntype=ITM\n' >itm.ini
    sed -i 's/^device0=/device9=itm.ini\n&/' snapshot.ini
    sed -i 's/^file=tmc/file=data\\tmc/; s/^etm0=tmc_etr0/ETM0=TMC_ETR0/; s/=coresight/=CoreSight/' trace.ini
    sed -i -E 's/^(TRC[A-Z0-9]+)=/\L\1(id:0x78) = /; s/^\[(regs|device)\]/[\U\1]/; /idr[13-9]/d' etm0.ini
    sed -i -E 's/^(type|format)=(.*)/\1="\2"/' etm0.ini trace.ini
    sed -i '1s/^/\xEF\xBB\xBF; from a debugger\r\n/; s/$/\r/' ./*.ini
    cd ../..
    expect_status 0 cssim replay run/snapshot -o again
    cmp out clean
    expect_text err 'left out ITM_0: cssim has no model of ITM'
    expect_text err 'left out an image: cannot read .*code0.bin'
    sed -i '/^name=/d' run/snapshot/cpu0.ini
    expect_status 0 cssim replay run/snapshot -o again
    expect_text err 'left out cpu0.ini: its \[device\] needs a name'
    expect_text err "left out a core's code: no device has the name cpu0"

    sed -i 's,^file=data.*,file=../stats.json,' run/snapshot/trace.ini
    expect_refusal 2 'not a plain file inside' cssim replay run/snapshot -o again
    sed -i '/trcidr0/d' run/snapshot/etm0.ini
    expect_refusal 2 'etm0: \[regs\] needs a number for TRCIDR0' cssim replay run/snapshot -o again
}

test_public_captures() {
    local capture name
    [ -d "${CSSIM_CAPTURES:-}" ] || skip 'CSSIM_CAPTURES names no folder of captures'
    for name in a55-test-tpiu bugfix-exact-match juno-ret-stck juno-uname-002 juno_r1_1 \
        rhys_juno_a53_framed simpleperf_perf_etm simpleperf_perf_kernel; do
        expect_status 0 cssim replay "$CSSIM_CAPTURES/$name" -o run
        expect_stats '[.buffers[].fit] | (map(.identical_packets) | add) >= 0.999 * (map(.packets) | add)'
    done
    for name in TC2 tc2-ptm-rstk-t32 trace_cov_a15 stm_only stm_only-2 stm_only-juno; do
        expect_status 0 cssim replay "$CSSIM_CAPTURES/$name" -o run
        expect_stats '[.buffers[].fit | .identical_packets >= 0.99 * .packets] | all'
    done
    expect_status 0 cssim replay "$CSSIM_CAPTURES/juno_r1_1" -o run -p etm4 --cpus 6
    for capture in "$CSSIM_CAPTURES"/*/; do
        if grep -qsE '^type=(ETE|ETM4)' "$capture"*.ini; then
            expect_status 0 cssim replay "$capture" -o run
        fi
    done
    for name in 001-ack_test 002-ack_test_scr ete_ip ete_spec_1 ete_spec_2 src_addr tme_simple ts_marker tc2-ptm-rstk-t32; do
        expect_status 0 cssim replay "$CSSIM_CAPTURES/$name" -o run
        elements_of "$CSSIM_CAPTURES/$name" >expected
        elements_of run/snapshot | cmp - expected
    done
}
