# shellcheck shell=bash disable=SC2154,SC2016 # verify sets the counts; the guest expands
# 32-bit code in a guest: Debian's armhf kernel with its etm3x driver, and EL0 under arm64.

test_ptm_on_every_sink() {
    compile_mixed
    in_guest --strict --allow no-path -p ptm --cpus 2 --copy mixed32 <<'END'
sysfs_command=(../mixed32)
for sink in tmc_etb0 tmc_etf0 tmc_etr0; do
    by_perf $sink -e cs_etm/@$sink/ --per-thread -- ../mixed32
done
by_perf per-cpu -e cs_etm/@tmc_etr0,cycacc,retstack,timestamp=0,contextid=0/u -- ../mixed32
# The driver keeps perf's settings. Then come timestamps and context IDs, which perf does not allow.
echo 1 >$devices/etm0/reset
echo 0x19 >$devices/etm0/mode
for sink in tmc_etb0 tmc_etf0 tmc_etr0; do
    by_sysfs $sink $sink etm0
done
ls /sys/kernel/config >configfs
END
    expect_equal "$(find kept -name 'tmc_*' | wc -l)" 6
    verify_captures 20000 kept/tmc_* kept/per-cpu.data
    expect_text kept/configfs cs-syscfg

    # The snapshot has the settings of the last session.
    tail -c "$(stat -c %s kept/tmc_etr0.bin)" run/snapshot/etm0.bin >last
    mv last run/snapshot/etm0.bin
    trc_pkt_lister -ss_dir run/snapshot -logstdout -logfilename /dev/null >packets
    (($(grep -oP 'CTXTID.*CtxtID=\K\w+' packets | sort -u | wc -l) > 1))
}

test_etm3_through_cp14_and_with_data() {
    compile_mixed
    compile_armhf accesses32 -static -Wl,-Ttext-segment=0x30000000
    arm-linux-gnueabihf-nm accesses32 | awk '$3 == "table" { print "0x" $1 }' >table
    dtc -q -@ -O dts "$project/platforms/presets/etm3.dts" >board.dts
    echo '&{/etm@c101000} { arm,cp14; };' >>board.dts
    in_guest --strict -p board.dts --cpus 2 --copy mixed32 --copy accesses32 --copy table \
        --append iomem=relaxed --log-registers /dev/stderr <<'END'
echo 'before the log' >&2
sysfs_command=(../mixed32)
by_sysfs cp14 tmc_etf0 etm1
by_perf user -e cs_etm/@tmc_etr0/u --per-thread -- ../mixed32
perf script -i user.data -F ip,sym >functions

# The driver has no data trace, so watch the table with the second pair of comparators.
table=$(cat ../table)
echo 1 >$devices/tmc_etr0/enable_sink
echo 0x40000000 >$devices/etm0/mode
echo 1 >$devices/etm0/enable_source
control=$(devmem 0xc100000)
for write in 0xFB0=0xC5ACCE55 0=control\|0x400 0x48=table 0x4C=table+32 0x88=4 0x8C=4 0x30=0x6F 0x3C=2 \
    0=control\|0xC; do
    devmem $((0xc100000 + ${write%=*})) 32 $((${write#*=}))
done
taskset -c 0 ../accesses32 >expected
echo 0 >$devices/etm0/enable_source
END
    expect_text err '^before the log$'
    expect_text err ' cpu1 write etm1\.ETMCR .* by etm_writel_cp14\+0x'
    verify_captures 20000 kept/cp14.bin kept/user.data
    expect_text kept/functions ' across_pages$'
    (($(wc -l <kept/expected) > 40))
    traced_accesses run etm0 | diff kept/expected -
}

test_an_arm64_guest_runs_aarch32() {
    compile_mixed
    compile_armhf behaviours -static
    in_guest --cpus 2 --copy mixed32 --copy behaviours <<'END'
by_perf mixed -e cs_etm//u --per-thread -- ../mixed32
by_perf faults -e cs_etm// --per-thread -- ../behaviours faults
perf script -i mixed.data -F ip,sym >functions
END
    verify_captures 10000 kept/*.data
    expect_text kept/functions ' across_pages$'
}
