# shellcheck shell=bash disable=SC2154 # helpers.sh comes first
# Failures that users have reported, brought about under Linux's own drivers. docs/faults.md
# numbers them.

# The guest reads a register that no driver does at each of its steps, which are named here.
# plan_steps NODE.REGISTER NAME...
plan_steps() {
    cue=read:$1
    steps=("${@:2}")
    faults=()
}

number_of() {
    local i
    for i in "${!steps[@]}"; do
        if [ "${steps[i]}" = "$1" ]; then
            echo $((i + 1))
        fi
    done
}

# from STEP FAULT
from() {
    faults+=(--inject "$2,on=$cue@$(number_of "$1")")
}

# during STEP FAULT
during() {
    from "$1" "$2,until=$cue"
}

# in_faulty_guest STATUS CUE_FILE OPTION...: like in_guest, but the kernel may complain.
in_faulty_guest() {
    {
        cat "$project"/tests/end_to_end/{guest,field_reports}_helpers.sh
        echo "cue_file=\$devices/$2"
        cat
    } >script
    expect_status "$1" boot -o run --append panic_on_warn=0 "${faults[@]}" "${@:3}" <script
    mkdir kept
    tar -xf out -C kept --warning=no-timestamp
    rm out
    expect_no_text err 'failed in the guest|never fired'
}

# expect_log STEP PATTERN...: of what the kernel said then, its lines about trace are exactly these.
expect_log() {
    local pattern="" line
    for line in "${@:2}"; do
        pattern+="[^|]*${line}[^|]*\|"
    done
    { grep -E '^\[[ 0-9.]*\] (coresight|WARNING|arm_trbe)' "kept/$1.log" || true; } | tr '\n' '|' >"$1.said"
    [[ $(cat "$1.said") =~ ^$pattern$ ]] || fail "in $1 the kernel said: $(cat "$1.said")"
}

# expect_capture FILE LEAST: it holds that many of the instructions that ran, if not their times.
expect_capture() {
    cssim verify run --trace "kept/$1" >verdict || expect_text verdict 'its timestamps are wrong'
    (($(grep -oP '[0-9]+(?= compared,)' verdict) >= $2)) || fail "$1: $(cat verdict)"
}

# The size and flags of each AUX record in a perf.data.
aux_records() {
    perl -0777 -ne '
        ($at, $size) = unpack "x40 Q Q";
        for ($end = $at + $size; $at < $end; $at += $length + ($type == 71 ? $first : 0)) {
            ($type, $length, $first, $bytes, $flags) = unpack "L x2 S Q Q Q", substr($_, $at, 32) . "\0" x 32;
            printf "%d:%x\n", $bytes, $flags if $type == 11;
        }' "kept/$1.data" | paste -sd' '
}

# The register writes of a step.
writes_during() {
    awk -v cue="${cue#read:}" -v step="$(number_of "$1")" \
        '$3 == "read" && $4 == cue { count++ } count == step && $3 == "write"' registers
}

flush_timeout='timeout while waiting for completion of Manual Flush'
ready_timeout='timeout while waiting for TMC to be Ready'

# Reports 1, 2 (a and b) and 5, and the ETB's write pointer.
test_sinks_flushes_and_claims() {
    plan_steps tmc_etb0.TRG withheld answered stalled not-ready unstalled bus-error no-table table \
        unaligned stale unclaimed claimed-meanwhile still-running stopped cleared end
    during withheld withheld-flush:etm0
    from stalled "stalled-memory,until=$cue@2"
    during bus-error memory-error
    during no-table stalled-table
    during stale stale-claim:tmc_etf0
    during claimed-meanwhile stale-claim:funnel0,value=1
    from still-running stray-write:tmc_etf0,register=CTL,value=1
    from stopped stray-write:tmc_etf0,register=CTL,value=0
    from cleared stray-write:funnel0,register=CLAIMCLR,value=2
    during unaligned stuck-bits:etb0,register=RWP,value=1,mask=1
    in_faulty_guest 123 tmc_etb0/mgmt/trg -p full --cpus 1 --set tmc_etr0.scatter-gather=on \
        --log-registers registers <<'END'
exclude_kernel
echo tmc-sg >$devices/tmc_etr0/buf_mode_preferred
for name in withheld answered stalled not-ready unstalled bus-error no-table table; do
    step $name
    case $name in
    withheld | not-ready | bus-error) on_cpu0 $name @tmc_etr0 true ;;
    *) by_sysfs $name tmc_etr0 etm0 ;;
    esac
done
step unaligned
by_sysfs unaligned etb0 etm0
on_cpu0 unaligned-by-perf @etb0 true

step stale
enable tmc_etr0 enable_sink
refused enable etm0 enable_source
step unclaimed
enable etm0 enable_source
step claimed-meanwhile
echo 0 >$devices/etm0/enable_source
step still-running
refused enable etm0 enable_source
step stopped
refused enable etm0 enable_source
step cleared
by_sysfs cleared tmc_etr0 etm0
step end
END
    local etr=("tmc_etr0: $flush_timeout" "tmc_etr0: $ready_timeout") name
    local etf=("tmc_etf0: $flush_timeout" "tmc_etf0: $ready_timeout")
    expect_log withheld "${etr[@]}" "${etf[@]}" "${etr[@]}"
    expect_status 1 cssim verify run --trace kept/withheld.data
    expect_text out 'not flagged as cut'
    expect_log stalled "${etf[@]}" "${etr[@]}"
    expect_log not-ready "tmc_etr0: $ready_timeout" 'TMC not ready'
    expect_equal "$(aux_records not-ready)" 0:1
    writes_during not-ready >written
    expect_text written tmc_etr0.CLAIMSET
    expect_no_text written 'tmc_etr0.(RSZ|DBALO|RWP|CTL)'

    expect_log bus-error tmc_sync_etr_buf
    expect_equal "$(aux_records bus-error)" ''
    expect_log no-table "${etf[@]}" "${etr[@]}" 'Unable to map RRP'
    expect_equal "$(cat kept/{stalled,no-table}.bin | wc -c)" 0

    expect_log unaligned 'not aligned' frameoff 'not aligned' 'not aligned' frameoff
    [[ $(aux_records unaligned-by-perf) == *:1 ]]

    expect_log stale
    expect_log claimed-meanwhile coresight_disclaim_device
    expect_log still-running "tmc_etf0: $ready_timeout" 'TMC is not ready'
    # After its warning the driver has left its own tag on the funnel.
    expect_log stopped
    expect_equal "$(cat kept/*.refusal | grep -c 'Device or resource busy')" 3
    for name in answered unstalled table cleared; do
        expect_log $name
        expect_capture $name.bin 100000
    done
}

# Reports 2 (c), 3, 6, 7, 9 and 13.
test_links_power_and_timestamps() {
    cat >board.dts <<END
/include/ "$project/platforms/presets/full.dts"
/ {
    cpus { cssim,power-down-idle; };
    replicator@c009000 { qcom,replicator-loses-context; };
    replicator@c00a000 { compatible = "arm,coresight-static-replicator"; };
};
&etm0 { cssim,os-lock-faults = <1>; };
&etm2 { arm,coresight-loses-context-with-cpu; };
&etm3 { arm,coresight-loses-context-with-cpu; cssim,os-lock-faults = <1>; };
END
    plan_steps etb0.TRG denied unclocked bit-low bit-high tpiu-stopped remembers forgets \
        awake powered-down saved zero locked end
    during denied denied-authentication:tmc_etr0
    during unclocked stopped-clock
    during bit-low stuck-bits:tpiu0,register=FFSR,mask=4,value=0
    during bit-high stuck-bits:tpiu0,register=FFSR,mask=4,value=4
    during tpiu-stopped stopped-clock
    from remembers lost-context:replicator1
    during remembers stalled-bus:replicator2
    from forgets lost-context:replicator0
    during forgets stalled-bus:replicator1
    from powered-down lost-power:etm1,for=1us
    faults+=(--inject 'lost-power:etm2,on=write:TRCPDCR=0/8,for=1')
    during zero stuck-timestamps,value=0
    in_faulty_guest 123 etb0/mgmt/trg -p board.dts --bare --set tmc_etf0.ram-size=4K <<'END'
modprobe -a coresight-{etb10,funnel,replicator,etm4x}
exclude_kernel
step denied
modprobe coresight-tmc
ls $devices >without-etr
rmmod coresight-tmc

step unclocked
modprobe -a coresight-{tmc,catu}
by_sysfs unclocked etb0 etm0
step bit-low
modprobe coresight-tpiu
rmmod coresight-tpiu
step bit-high
modprobe coresight-tpiu
step tpiu-stopped
by_sysfs tpiu-stopped etb0 etm0

# filters REPLICATOR SINK
filters() {
    sysfs_command=(sh -c "cat $devices/$1/mgmt/idfilter[01] >$current.filters")
    by_sysfs "$current" "$2" etm0
}
step remembers
filters replicator1 tmc_etb0
step forgets
filters replicator0 tmc_etr0

taskset -pc 0 $$
step awake
enable tmc_etr0 enable_sink
enable etm1 enable_source
step powered-down
sleep 0.01
taskset -c 1 true
echo 0 >$devices/etm1/enable_source
dd status=none bs=64K if=/dev/tmc_etr0 of=powered-down.bin
step saved
sysfs_command=(sh -c 'sleep 0.002; ls /')
by_sysfs saved tmc_etr0 etm2

step zero
perf record -q -N --no-bpf-event -o zero.data -e cs_etm/@tmc_etb0,timestamp/u -- true
perf script -i zero.data --itrace=i1000i -F ip 2>zero.said | wc -l >zero.samples
perf script -i zero.data --itrace=Zi1000i -F ip 2>zero.timeless-said | wc -l >zero.timeless

step locked
enable tmc_etr0 enable_sink
enable etm3 enable_source
sleep 0.002
echo 0 >$devices/etm3/enable_source
step end
END
    expect_log denied 'tmc_etr0: probe .* failed with error -13'
    expect_no_text kept/without-etr tmc_etr0

    expect_log unclocked "tmc_etf0: $flush_timeout" "tmc_etf0: $ready_timeout" "etb0: $flush_timeout"
    expect_text err 'in etm0: its FIFO overflowed'
    (($(tr -d '\0' <kept/unclocked.bin | wc -c) < 256))
    expect_log bit-low
    expect_log bit-high
    expect_log tpiu-stopped
    expect_capture tpiu-stopped.bin 100000

    expect_log remembers
    expect_equal "$(xargs <kept/remembers.filters)" '0x0 0xff'
    expect_capture remembers.bin 100000
    expect_log forgets "tmc_etf0: $flush_timeout" "$ready_timeout" "tmc_etr0: $flush_timeout" \
        "$ready_timeout"
    expect_equal "$(xargs <kept/forgets.filters) $(wc -c <kept/forgets.bin)" '0x0 0x0 0'

    expect_log powered-down coresight_disclaim_device
    (($(wc -c <kept/powered-down.bin) < 256))
    expect_log saved
    expect_capture saved.bin 100000

    expect_equal "$(grep -c 'Zero Coresight timestamp' kept/zero.said)" 1
    (($(cat kept/zero.samples) == 0 && $(cat kept/zero.timeless) > 50))

    grep 'a bus error' err >errors
    expect_text errors etm3.TRCSTATR
    expect_text kept/locked.log 'etm3: timeout while waiting for PM Stable'
    expect_no_text errors 'etm[012]'
}

# errata MIDR: runs the script on standard input after report 12's steps.
errata() {
    plan_steps ete0.TRCIDR12 overwrite out-of-range sound
    during overwrite trbe-overwrite:trbe0
    during out-of-range trbe-out-of-range:trbe0
    {
        cat <<'END'
for name in overwrite out-of-range; do
    step $name
    on_cpu0 $name '' ls -l /usr/sbin
done
step sound
END
        cat
    } >commands
    in_faulty_guest 0 ete0/trcidr/trcidr12 -p ete --cpus 1 --midr "$1" "${@:2}" <commands
    expect_stats '.faults | all(.had_effect)'
}

# Report 12, on Neoverse N2.
test_trbe_errata_on_an_affected_core() {
    local name
    errata 0x410FD490 </dev/null
    expect_text kept/boot.log 'CPU features: detected: .*(2119858|2139208)'
    expect_stats '.components.trbe0.faults == 0'
    for name in overwrite out-of-range; do
        [[ $(aux_records $name) == *:108* ]]
        LC_ALL=C grep -qaP 'p{256}' kept/$name.data
        expect_capture $name.data 100000
    done
}

total_bytes() {
    aux_records "$1" | tr ' ' '\n' | awk -F: '{ total += $1 } END { print total + 0 }'
}

# Report 12 on Neoverse N1, and report 8.
test_trbe_errata_on_another_core() {
    errata 0x414FD0C1 --inject lost-context:trbe0,on=read:ete0.TRCIDR12@4 <<'END'
by_perf sound -e cs_etm//u --per-thread -- cat $devices/ete0/trcidr/trcidr11
by_perf lost-state -e cs_etm//u --per-thread -- cat $cue_file
END
    # The driver takes each fill for a spurious interrupt, and so never passes the buffer on.
    [[ $(aux_records overwrite) != *:108* ]]
    expect_status 1 cssim verify run --trace kept/overwrite.data
    # Past the end of the whole buffer there is no page.
    expect_stats '.components.trbe0.faults > 0'
    [[ $(aux_records out-of-range) == *0:101* ]]

    (($(total_bytes lost-state) < $(total_bytes sound) / 2))
    [[ "$(aux_records lost-state) " != *'1 '* ]]
}
