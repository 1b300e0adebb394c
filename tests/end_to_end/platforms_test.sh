# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# Platforms from the user's own trees.

# Writes board.dts: the etm4 preset, then the given changes.
board() {
    dtc -q -@ -O dts "$project/platforms/presets/etm4.dts" >board.dts
    printf '%s\n' "$@" >>board.dts
}

test_show_lists_and_draws() {
    expect_status 0 cssim show
    expect_text out '^etm4 '
    expect_status 0 cssim show etm4 --set 'etm*.fifo-size = 1.5KiB' --set cpu1.ipc=2.5
    expect_text out 'in 3 <- out 0 of etm3 \(ETMv4 of cpu3 at 0xc103000\)'
    expect_text out 'fifo-size +1536 .*\(set\)'
    expect_text out 'ipc +2.5 '
    expect_text out 'latency +80 .*\(assumed\)'
}

test_settings_come_from_the_tree() {
    board '&{/etf@c002000} { cssim,ram-size = <4096>; };' \
        '&{/etr@c004000} { arm,scatter-gather; arm,buffer-size = <0x40000>; };' \
        '&cpu0 { cssim,clock = "1.2GHz"; cssim,ipc = "0.5"; };'
    dtc -q -O dtb -o board.dtb board.dts
    local file
    for file in board.dts board.dtb; do
        record -p $file -- "$(debian_programs)/usr/bin/busybox" true
        expect_stats '.settings | .["tmc_etf0.ram-size"] == 4096 and .["cpu0.ipc"] == 0.5 and
            .["tmc_etr0.scatter-gather"] and .["cpu0.clock"] == 1200000000'
        expect_stats '.buffers[0].capacity == 262144 and .cycles > 2 * .instructions'
        verify_all
    done
}

test_static_links_and_no_etr_still_lose_nothing() {
    board '&{/funnel@c001000} { compatible = "arm,coresight-static-funnel"; };' \
        '&{/replicator@c003000} { compatible = "arm,coresight-static-replicator"; };' \
        '&{/etr@c004000} { status = "disabled"; };'
    record -p board.dts --set 'tmc*.ram-size=4K' -- "$(debian_programs)/usr/bin/busybox" true
    verify_all
    record -p board.dts -e cs_etm/@tmc_etb0/u -- "$(debian_programs)/usr/bin/busybox" true
    expect_stats '.components.funnel0.kind == "static funnel"'
    verify_all
}

test_a_tree_saved_on_windows_reads_the_same() {
    board
    expect_status 0 cssim show board.dts
    mv out clean
    sed -i '1s/^/\xEF\xBB\xBF/; s/$/\r/' board.dts
    expect_status 0 cssim show board.dts
    cmp out clean
}

test_show_warns_of_what_only_linux_would_mind() {
    board '&etf { /delete-property/ clocks; };' '&etr { reg = <0 0xc004000 0 0x2000>; };'
    expect_status 0 cssim show board.dts
    expect_text err '/etf@c002000: it has no clock named apb_pclk'
    expect_text err '/etr@c004000: its reg overlaps that of /etb@c005000'
    board '&funnel_out { /delete-property/ remote-endpoint; };' '&etf_in { /delete-property/ remote-endpoint; };'
    expect_refusal 125 'the way ends at /funnel@c001000' \
        cssim record -p board.dts -- "$(debian_programs)/usr/bin/busybox" true
}

test_added_cpus_get_their_ctis() {
    expect_status 0 cssim show --dot full --cpus 6
    expect_text out '"etm5" -> "cti_cpu5" \[label="4 5 6 7"'
    expect_text out '"etm4" \[label=.* at 0xc104000'
    expect_status 0 cssim show --dot full --cpus 1
    expect_text out '"tmc_etr0" -> "catu0"'
    expect_text out '"cti_sys0" -> "stm0"'
    expect_no_text out 'cti_cpu1'
}

test_a_vendors_link_passes_trace_from_any_number_of_ports() {
    local n changes=('&{/funnel@c001000} { compatible = "acme,funnel"; acme,mode = <1>; };')
    for ((n = 20; n < 32; n++)); do
        changes+=("/ { probe$n { compatible = \"acme,probe\";
            out-ports { port { out$n: endpoint { remote-endpoint = <&in$n>; }; }; }; }; };"
            "&{/funnel@c001000/in-ports} { port@$n { reg = <$n>;
            in$n: endpoint { remote-endpoint = <&out$n>; }; }; };")
    done
    board "${changes[@]}"
    record -p board.dts -- "$(debian_programs)/usr/bin/busybox" true
    expect_stats '.components | .vendor_funnel2.kind == "pass-through" and .probe11.kind == "idle source"'
    verify_all
}

refuse_board() {
    board "${@:2}"
    expect_refusal 2 "$1" cssim show board.dts
}

test_broken_trees() {
    refuse_board 'dtc cannot compile board.dts: .*board.dts:[0-9]+' '&cpu0 { oops };'
    refuse_board "/etf@c002000: tmc_etf0 has no property 'cssim,ram'" \
        '&{/etf@c002000} { cssim,ram = <4096>; };'
    refuse_board "tmc_etf0.ram-size cannot be '5000'" '&{/etf@c002000} { cssim,ram-size = <5000>; };'
    refuse_board 'endpoint: its remote-endpoint does not point back' \
        '&etm0_out { remote-endpoint = <&funnel_in1>; };'
    refuse_board '/etm@c100000: it needs a cpu property' '&{/etm@c100000} { /delete-property/ cpu; };'
    refuse_board 'leads to etb@c005000, which is no component that cssim models' \
        '&{/etb@c005000} { compatible = "arm,coresight-tcm"; };'
    refuse_board 'tmc_etr0 and tmc_etb0 are both at 0xc004000.*tmc_etb0 is /etb@c005000' \
        '&{/etb@c005000} { reg = <0 0xc004000 0 0x1000>; };'
    refuse_board 'the channels of stm0 at 0xc000000 overlap .*stm0 is /stm@c006000' \
        '&stm { reg = <0 0xc006000 0 0x1000 0 0xc000000 0 0x1000>; };'
    refuse_board '/stm@c006000: it needs a range for its channels' '&stm { /delete-property/ reg-names; };'
    refuse_board 'input port 0 of funnel0 has two links.*funnel0 is /funnel@c001000' \
        '&{/funnel@c001000/in-ports/port@1} { reg = <0>; };'
    refuse_board '/trig-conns@0: a CTI has no trigger 32' \
        '&{/cti@c007000/trig-conns@0} { arm,trig-in-sigs = <32>; };'
    refuse_board 'is part of a loop' \
        '&replicator_out1 { remote-endpoint = <&funnel_in3>; };' \
        '&funnel_in3 { remote-endpoint = <&replicator_out1>; };' \
        '&etm3_out { /delete-property/ remote-endpoint; };' \
        '&etb_in { /delete-property/ remote-endpoint; };'
    board
    dtc -q -O dtb board.dts | head -c 900 >short.dtb || true
    expect_refusal 2 'short.dtb is a damaged device tree' cssim show short.dtb
}
