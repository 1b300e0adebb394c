# shellcheck shell=bash disable=SC2154 # helpers.sh sets project
# Each mistake gets one message, and the earlier run stays as it was.

with_earlier_run() {
    compile behaviours
    expect_status 42 cssim record -o run -- ./behaviours
    cp -r run earlier
}

refuse() {
    expect_refusal 125 "$1" cssim record -o run "${@:2}"
    diff -r run earlier
    expect_equal "$(find . -name '.run*')" ''
}

test_programs() {
    with_earlier_run
    refuse 'cannot run ./missing: No such file' -- ./missing
    refuse 'for a program in this folder write ./behaviours' -- behaviours
    refuse 'not a readable ELF program' -- ./earlier/stats.json
    refuse 'not a readable ELF program' -- ./earlier
    refuse 'record needs a program'
    refuse 'Unknown option --fast' --fast -- ./behaviours
    head -c 3000 behaviours >short
    refuse 'cut short or damaged' -- ./short
    install -m 644 behaviours plain
    refuse 'run chmod \+x' -- ./plain
    cp behaviours x86
    printf '\076' | dd of=x86 bs=1 seek=18 conv=notrunc status=none
    refuse 'is an x86 program; record needs an arm64 one' -- ./x86
}

test_libraries() {
    with_earlier_run
    refuse 'holds no arm64 /lib/ld-linux-aarch64.so.1' --sysroot earlier -- ./behaviours
    compile library -shared -fPIC
    mkdir elsewhere
    mv library elsewhere/libwork.so
    compile caller -Lelsewhere -lwork
    refuse './caller cannot start: .*libwork.so.*--sysroot' -- ./caller
    record --env LD_LIBRARY_PATH=elsewhere -- ./caller
}

test_options() {
    with_earlier_run
    refuse "no node matches 'etm9'; the nodes are cpu0" --set etm9.fifo-size=64 -- ./behaviours
    refuse "etm0 has no property 'depth'; it has fifo-size" --set 'etm*.depth=64' -- ./behaviours
    refuse 'give a power of two from 512 to 64M' --set tmc_etf0.ram-size=3K -- ./behaviours
    refuse "cannot be '4Q'" --set tmc_etf0.ram-size=4Q -- ./behaviours
    refuse 'NODE.PROPERTY=VALUE' --set fifo-size -- ./behaviours
    refuse '-m 0: give a number' -m 0 -- ./behaviours
    LC_ALL=C refuse 'give a number' -m $'4\xb5' -- ./behaviours
    refuse '-m 2G: give a number' -m 2G -- ./behaviours
    refuse 'tmc_etf0.ram-size' -m 64K -e cs_etm/@tmc_etf0/u -- ./behaviours
    refuse 'no sink named funnel0; it has tmc_etf0' -e cs_etm/@funnel0/u -- ./behaviours
    refuse "no option 'speed'" -e cs_etm/speed/u -- ./behaviours
    refuse 'record runs no kernel' -e cs_etm//k -- ./behaviours
    refuse 'no function named absent' --filter 'filter absent' -- ./behaviours
    refuse 'write each as' --filter 'main' -- ./behaviours
    refuse 'give .*etm4, .*or a .dts or .dtb file' -p juno2 -- ./behaviours
}

test_only_a_run_directory_is_replaced() {
    with_earlier_run
    mkdir work empty
    echo precious >work/stats.json
    expect_refusal 125 'work exists and is not a run directory' cssim record -o work -- ./behaviours
    expect_refusal 125 'is not a run directory' cssim record -o behaviours -- ./behaviours
    expect_text work/stats.json precious
    echo precious | tee run/snapshot/notes.txt >earlier/snapshot/notes.txt
    refuse 'run holds snapshot/notes.txt, which replacing the run would delete' -- ./behaviours
    expect_status 42 cssim record -o empty/ -- ./behaviours
    expect_status 42 cssim record -o 'new, "odd" folder/run' -- ./behaviours
    verify_all 'new, "odd" folder/run'
}

test_a_full_disk() {
    with_earlier_run
    local busybox
    busybox=$(debian_programs)/usr/bin/busybox
    # A limit on file size stands in for the disk, since a small file system would need root.
    (
        ulimit -S -f 2048
        refuse 'cannot write run: File too large; make room' -- "$busybox" sha1sum /dev/zero
    )
}

test_a_scenarios_sink_is_refused_in_its_own_words() {
    local line
    for line in 'tmc_etf0 buffer=8K' 'tmc_etr0 buffer=8K software-fifo' 'tpiu0 software-fifo'; do
        printf 'platform full\nsink %s\n' "$line" >sink.scn
        expect_refusal 2 'sink.scn:2:6: .*(buffer|size)' cssim run sink.scn
        expect_no_text err ' -'
    done
}

test_a_component_from_another_version() {
    cp -r "$project/models/include" .
    cc -shared -fPIC -Iinclude -o ours.so "$project/examples/c/register_slice.c"
    sed -i -E 's/(cssim_module_create)_[0-9_]+/\1_0_0_1/' include/cssim/component.h
    cc -shared -fPIC -Iinclude -o older.so "$project/examples/c/register_slice.c"
    echo 'run 1' >one.scn
    expect_status 0 cssim run one.scn --component tmc_etf0=ours.so
    expect_refusal 2 "build it against this version's" cssim run one.scn --component tmc_etf0=older.so
}
