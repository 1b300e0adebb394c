# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# The trees of real boards, from Debian's kernel package.

boards() {
    "$project/tools/setup/boards"
}

test_every_board_records_or_names_its_missing_link() {
    local tree recorded=0 refused=0 node
    compile freestanding -static -nostdlib -Wl,--entry=begin
    for tree in "$(boards)"/*/*.dtb; do
        if cssim record -o run -p "$tree" -- ./freestanding >out 2>err; then
            verify_all
            recorded=$((recorded + 1))
            continue
        fi
        expect_text err 'no trace unit has a path to a sink: the tree disables /'
        node=$(sed -E 's/.*the tree disables ([^,;]*).*/\1/' err)
        expect_equal "$(fdtget "$tree" "$node" status)" disabled
        refused=$((refused + 1))
    done
    echo "$recorded boards recorded, and $refused lack a link"
    ((recorded >= 150 && refused >= 1))
}

test_show_says_where_it_departs_from_a_board() {
    expect_status 0 cssim show "$(boards)/qcom/qrb5165-rb5.dtb"
    expect_text out '/tpda@6004000: qcom,coresight-tpda is not modelled; the pass-through tpda0 '
    expect_text out 'in 0 <- out 0 of tpdm0 \(idle source\)'
    expect_no_text err .
    expect_status 0 cssim show "$(boards)/qcom/sa8155p-adp.dtb"
    expect_text out '/funnel@6042000: its link to funnel3 closes a ring'
    expect_status 0 cssim show "$(boards)/qcom/msm8998-fxtec-pro1.dtb"
    expect_text err 'warning: .* the tree disables /soc@0/funnel@7b60000'
}

test_the_juno_preset_is_the_board() {
    cssim show --dot juno | grep -v rom0 | sort >preset
    cssim show --dot "$(boards)/arm/juno-r1.dtb" | sort >board
    diff preset board
    expect_text board '"stm0" -> "cti_sys0" \[label="4 5 6 7"'
}

# perf_on_board TREE SINK:CPU...
perf_on_board() {
    local pair files=()
    for pair in "${@:2}"; do
        files+=("kept/${pair%:*}.data")
        echo "taskset -c ${pair#*:} bash -c 'by_perf ${pair%:*} -e cs_etm/@${pair%:*}/u --per-thread -- true'"
    done >commands
    in_guest -p "$(boards)/$1.dtb" < <(echo 'export -f by_perf' && cat commands)
    verify_captures 50000 "${files[@]}"
}

test_linux_on_juno_r1() {
    perf_on_board arm/juno-r1 tmc_etf0:0 tmc_etr0:5
}

test_linux_on_hikey960() {
    perf_on_board hisilicon/hi3660-hikey960 tmc_etf0:0 tmc_etf1:7 tmc_etf2:4 tmc_etr0:3
}

test_linux_on_dragonboard_845c() {
    perf_on_board qcom/sdm845-db845c tmc_etf0:0 tmc_etr0:7
}
