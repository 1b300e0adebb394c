# shellcheck shell=bash disable=SC2154 # verify sets the counts
# The resources of an ETMv4, as Linux programs them.

test_strobing_and_resources_from_sysfs() {
    in_guest --set 'etm*.core=cortex-a53' <<'END'
by_perf whole -e cs_etm//u --per-thread -- ls /
by_perf strobed -e cs_etm/autofdo,preset=2/u --per-thread -- ls /

# The third call of vfs_read, and each third after it, raises an event. The first starts the trace.
put() {
    echo "$2" >"$devices/etm1/$1"
}
address=$(awk '$3 == "vfs_read" { print $1 }' /proc/kallsyms)
put addr_idx 2
put addr_single "$address"
put sshot_idx 0
put sshot_ctrl 4
for selector in 2=0x40004 3=0x20001 4=0x30001 5=0x20020; do
    put res_idx "${selector%=*}"
    put res_ctrl "${selector#*=}"
done
put cntr_idx 0
put cntrldvr 2
put cntr_val 2
put cntr_ctrl 0x10002
put seq_idx 0
put seq_event 4
put event 3
put event_instren 1
put event_vinst 5
sysfs_command=(dd status=none if=/dev/zero bs=1 count=30)
by_sysfs events tmc_etr0 etm1
cat "$devices/etm1/sshot_status" >shot
END
    verify run --trace kept/whole.data
    local whole=$compared
    verify run --trace kept/strobed.data
    # One window in five.
    ((compared > whole / 8 && compared < whole / 3))
    expect_equal "$(cat kept/shot)" 0x80000001
    verify_captures 100000 kept/events.bin
    trc_pkt_lister -ss_dir run/snapshot -src_name etm1 -logstdout -logfilename /dev/null >decoded
    (($(grep -c 'I_EVENT' decoded) >= 10))
}
