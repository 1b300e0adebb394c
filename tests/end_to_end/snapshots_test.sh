# shellcheck shell=bash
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
    expect_refusal 2 'takes only -o' cssim replay run/snapshot -p ete
    expect_refusal 2 'would replace run/snapshot' cssim replay run/snapshot -o run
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
    printf '[device]\nname=STM_0\nclass=trace_source\ntype=STM\n' >stm.ini
    sed -i 's/^device0=/device9=stm.ini\n&/' snapshot.ini
    sed -i 's/^file=tmc/file=data\\tmc/; s/^etm0=tmc_etr0/ETM0=TMC_ETR0/; s/=coresight/=CoreSight/' trace.ini
    sed -i -E 's/^(TRC[A-Z0-9]+)=/\L\1(id:0x78) = /; s/^\[(regs|device)\]/[\U\1]/; /idr[13-9]/d' etm0.ini
    sed -i '1s/^/\xEF\xBB\xBF; from a debugger\r\n/; s/$/\r/' ./*.ini
    cd ../..
    expect_status 0 cssim replay run/snapshot -o again
    cmp out clean
    expect_text err 'left out STM_0: cssim has no model of STM'

    sed -i 's,^file=data.*,file=../stats.json,' run/snapshot/trace.ini
    expect_refusal 2 'not a plain file inside' cssim replay run/snapshot -o again
    sed -i '/trcidr0/d' run/snapshot/etm0.ini
    expect_refusal 2 'etm0: \[regs\] needs a number for TRCIDR0' cssim replay run/snapshot -o again
}

test_public_captures() {
    local capture name
    [ -d "${CSSIM_CAPTURES:-}" ] || skip 'CSSIM_CAPTURES names no folder of captures'
    for name in bugfix-exact-match juno-ret-stck juno-uname-002 juno_r1_1 rhys_juno_a53_framed \
        simpleperf_perf_etm simpleperf_perf_kernel; do
        expect_status 0 cssim replay "$CSSIM_CAPTURES/$name" -o run
        expect_stats '[.buffers[].fit] | (map(.identical_packets) | add) >= 0.999 * (map(.packets) | add)'
    done
    for capture in "$CSSIM_CAPTURES"/*/; do
        if grep -qsE '^type=(ETE|ETM4)' "$capture"*.ini && ! grep -qs dstream_coresight "$capture"*.ini; then
            expect_status 0 cssim replay "$capture" -o run
        fi
    done
    for name in 001-ack_test 002-ack_test_scr ete_ip ete_spec_1 ete_spec_2 src_addr tme_simple ts_marker; do
        expect_status 0 cssim replay "$CSSIM_CAPTURES/$name" -o run
        elements_of "$CSSIM_CAPTURES/$name" >expected
        elements_of run/snapshot | cmp - expected
    done
}
