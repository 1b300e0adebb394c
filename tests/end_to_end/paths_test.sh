# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# Every path may hold what shells, QEMU's options, JSON and UTF-8 give a meaning to.
# shellcheck source=tests/end_to_end/robustness_helpers.sh
source "$project/tests/end_to_end/robustness_helpers.sh"

# All that follows happens under such a folder, with cssim itself and its cache there too.
move_to_an_odd_place() {
    local program
    program=$(realpath "$(command -v cssim)")
    odd=$PWD/$' -a, b=\'c\' "d" $(e);f\\g:%s*#é\xff\nh '
    mkdir -p "$odd"/{bin,.cache}
    cp "$program" "$odd/bin"
    cp -rL "${program%/*}/../libexec" "$odd"
    ln -s "$(realpath "${CSSIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cssim}")" "$odd/.cache/cssim"
    unset CSSIM_CACHE XDG_CACHE_HOME
    export HOME=$odd TMPDIR=$odd
    # PATH cannot hold a colon.
    ln -s "$odd/bin" bin
    PATH=$PWD/bin:$PATH
    cd "$odd" || exit
    cp "$project"/platforms/presets/{*.dtsi,etm4.dts} .
}

test_recording_and_all_that_reads_it() {
    compile behaviours
    move_to_an_odd_place
    mv ../behaviours .
    ln -s /usr/aarch64-linux-gnu root
    expect_status 42 cssim record -o "$odd/run" -p "$odd/etm4.dts" --sysroot "$odd/root" \
        --filter 'filter main' --vcd "$odd/waves" --vcd-cycles 0-10 -- "$odd/behaviours"
    jq -e . run/stats.json >/dev/null
    expect_status 0 cssim verify "$odd/run" --junit "$odd/junit.xml"
    cp "$project/tools/adapters/trc_pkt_lister" lister
    expect_status 0 cssim verify "$odd/run" --decoder "$odd/lister"
    expect_status 0 cssim replay "$odd/run" -o "$odd/again"
    diff -r run again
    expect_status 0 cssim replay "$odd/run" -o "$odd/again" --filter 'filter main @ behaviours'
    diff -r run again
    expect_status 0 cssim diff "$odd/run" "$odd/again"
    expect_status 0 cssim replay "$odd/run/snapshot" -o "$odd/again"
    expect_status 0 cssim sweep "$odd/run" -p "$odd/etm4.dts" -o "$odd/grid"
    expect_status 0 cssim report "$odd/grid" -o "$odd/page.html"
    expect_status 0 cssim soak -n 2
}

test_scenarios_and_firmware() {
    move_to_an_odd_place
    cp "$firmware" firmware.elf
    sed 's/^platform .*/platform etm4.dts/' "$first_scenario" >first.scn
    expect_status 0 cssim run "$odd/first.scn" -o "$odd/run"
    verify_all
    expect_status 0 cssim report "$odd/run"
    expect_status 0 cssim run "$odd/firmware.elf" -o "$odd/run" -p "$odd/etm4.dts" \
        --log-registers "$odd/log" --coverage "$odd/coverage"
    verify
    expect_text log TRCPRGCTLR
}

test_boot() {
    local guest
    guest=$("$project/tools/setup/guest" trixie)
    move_to_an_odd_place
    ln -s "$guest/Image" kernel
    mkdir shared
    echo hello | tee shared/there >copied
    # shellcheck disable=SC2016 # the guest expands it
    expect_status 0 boot -o "$odd/run" --cpus 1 --kernel "$odd/kernel" --share "$odd/shared" \
        --copy copied -- sh -c 'cat /mnt/there; printf %s "$0" >/mnt/back' "$odd"
    expect_text out hello
    cmp shared/back <(printf %s "$odd")
}

test_an_include_is_looked_for_beside_its_tree() {
    mkdir board
    cp "$project"/platforms/presets/{*.dtsi,etm4.dts} board
    echo 'not this one' >fabric.dtsi
    expect_status 0 cssim show board/etm4.dts
}

test_a_name_that_is_not_utf8_matches_nothing() {
    expect_refusal 2 'no node matches' cssim show etm4 --set $'*\xf0*m0.fifo-size=64'
}

test_the_set_up_builds_under_a_plain_path() {
    mkdir plain
    # shellcheck disable=SC2016 # the inner shell expands them
    local script='source "$0"; work=$cache/work; use_plain_work; mkdir -p "$work"; echo "$work"'
    CSSIM_CACHE=plain expect_status 0 bash -c "$script" "$project/tools/setup/common.sh"
    expect_equal "$(cat out)" "$PWD/plain/work"
    CSSIM_CACHE='a b' TMPDIR=$PWD expect_status 0 bash -c "$script" "$project/tools/setup/common.sh"
    expect_text out "^$PWD/cssim-\w+/work$"
    [ ! -e "$(cat out)" ] || fail "it is still there"
}
