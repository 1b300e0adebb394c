# shellcheck shell=bash disable=SC2016,SC2154 # the guest expands; the helpers set the project
# The driver checker on Linux's drivers, as they are and with bugs planted in a copy.

# plant FILE FUNCTION SED_COMMAND: changes one line of a function.
plant() {
    cp "$1" unchanged
    sed -i "/^static .* $2(/,/^}/ $3" "$1"
    expect_equal "$(grep -c '^<' <(diff unchanged "$1" || true))" 1
}

# expect_finding RULE REGISTER CALLER MESSAGE
expect_finding() {
    expect_text err "^cssim: $1: $2( = 0x[0-9a-f]+)? by $3[a-z0-9.]*\\+0x[0-9a-f]+ at cycle [1-9].*: $4"
}

test_planted_bugs_are_named() {
    local kit
    kit=$("$project/tools/setup/driver-kit" trixie)
    cp -r "$kit/hwtracing/coresight" .
    plant coresight/coresight-tmc-etf.c __tmc_etb_disable_hw '{/tmc_flush_and_stop/d}'
    plant coresight/coresight-tmc-etr.c tmc_etr_sg_table_populate 's/^\(.paddr = .*\)\[dpidx\]/\1[0]/'
    plant coresight/coresight-tmc-etf.c __tmc_etf_enable_hw '{/CS_UNLOCK/d}'
    expect_status 0 "$kit/make" M="$PWD/coresight" KCFLAGS=-g0 coresight-tmc.ko

    cat "$project/tests/end_to_end/guest_helpers.sh" - >script <<'END'
sysfs_command=(true)
by_sysfs flush tmc_etf0 etm0
echo tmc-sg >$devices/tmc_etr0/buf_mode_preferred
by_sysfs table tmc_etr0 etm0
END
    expect_status 122 boot --cpus 1 --set tmc_etr0.scatter-gather=on --modules coresight -o run \
        --strict --allow Read-While-Running:tmc_etb_dump_hw --allow no-path:etm4 <script
    expect_finding stop-without-flush tmc_etf0.CTL tmc_disable_hw 'disabled with no flush'
    expect_finding bad-table tmc_etr0.CTL tmc_enable_hw 'the entries at .* both give the page at'
    expect_finding write-while-locked tmc_etf0.MODE '_*tmc_[a-z_]*' 'ignored, since the software lock'
    expect_finding no-path etm0.TRCPRGCTLR etm4_enable_hw 'etm0 .* no sink: tmc_etf0 is disabled'
    expect_no_text err read-while-running
    expect_equal "$(jq -r 'map(select(.allowed) | .rule) | join(" ")' run/findings.json)" \
        'write-while-locked read-while-running'
    expect_stats '.exit_status == 122'
}

# Tests of captures hold Linux to --strict on the other sinks.
test_linux_leaves_a_tpiu_stopped() {
    cat >script <<'END'
cd /sys/bus/coresight/devices
echo 1 >tpiu0/enable_sink
echo 1 >etm0/enable_source
END
    expect_status 0 boot -p full --cpus 1 --coverage coverage <script
    expect_finding no-path etm0.TRCPRGCTLR etm4_enable_hw 'etm0 .* tpiu0 has stopped'
    expect_equal "$(wc -l <err)" 1
    expect_text coverage '^ETMv4: [1-9][0-9]+ of [0-9]+ registers, [1-9][0-9]+ of [0-9]+ fields$'
    expect_text coverage '^  TRCPRGCTLR +[0-9]+ +[1-9]  \+EN$'
    expect_text coverage '^  AXICTL +0 +0  -ProtCtrl '
}

test_mistakes_in_the_options_are_refused() {
    mkdir run
    expect_refusal 125 'no such rule; there are write-while-locked, ' boot --allow lock -- true
    expect_refusal 125 'no such rule' boot --allow '' -- true
    expect_refusal 125 'give RULE or RULE:CALLER' boot --allow no-path: -- true
    expect_refusal 125 'needs the name of a file' boot --coverage run -- true
    expect_refusal 125 'No such file or directory' boot --coverage missing/file -- true
    expect_refusal 125 'has its own coverage.txt' boot -o run --coverage run/file -- true
}
