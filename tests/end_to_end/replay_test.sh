# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# Sending a recording through a platform again.

replay() {
    CSSIM_CACHE=/nonexistent expect_status 0 cssim replay "$@"
}

test_the_same_platform_gives_the_same_run() {
    compile behaviours
    local options
    for options in '' '-p mixed -e cs_etm/timestamp,cycacc/u -m 16K --cpus 3 --set bus.clock=100M' \
        "--software-fifo --filter start\ main --filter filter\ work_in_thread"; do
        eval "record $options -- ./behaviours threads"
        replay run -o again
        diff -r run again
    done
    record -- ./behaviours faults
    replay run -o again
    diff -r run again
}

test_another_platform_gives_what_recording_on_it_would() {
    local busybox options
    busybox=$(debian_programs)/usr/bin/busybox
    record -- "$busybox" factor 1234567890
    mv run first
    for options in '-p ete -e cs_etm/cycacc/u' '-e cs_etm/@tmc_etf0/u --set tmc_etf0.ram-size=4K' \
        '-m 8K --set etm0.fifo-size=32 --set bus.clock=50M'; do
        # shellcheck disable=SC2086
        record $options -- "$busybox" factor 1234567890
        # shellcheck disable=SC2086
        replay first -o again $options
        diff -r run again
        verify again
    done
}

test_a_lossy_run_replays_whole_without_its_files() {
    dtc -q -O dtb -o board.dtb "$project/platforms/presets/etm4.dts"
    compile freestanding -static -nostdlib -Wl,--entry=begin
    record -p board.dtb -m 4K --set etm0.fifo-size=16 --set bus.clock=10M -- ./freestanding
    replay run -o filtered --filter 'filter straight' -m 1M -e cs_etm/stall/u
    verify filtered
    ((filtered > 0 && lost == 0))
    rm board.dtb freestanding
    replay run -o whole -e cs_etm//u
    expect_stats '.settings["etm0.fifo-size"] == 16 and .stall_cycles > 0' whole
    verify_all whole
    expect_text whole/flow/symbols ' straight$'
}

test_mistakes_are_refused() {
    compile behaviours
    expect_status 42 cssim record -o run -- ./behaviours
    cp -r run earlier
    expect_refusal 2 'would replace run/., which is being read' cssim replay run/. -o ./run
    expect_refusal 2 'replay takes one directory' cssim replay
    expect_refusal 2 'absent: it is not a run directory' cssim replay absent
    expect_refusal 2 "no node matches 'etm0'" cssim replay run -p ete --set etm0.fifo-size=64
    diff -r run earlier
    truncate -s -10 run/flow/events.zst
    expect_refusal 2 'run: flow/events.zst is damaged' cssim replay run -o earlier
    truncate -s 100 run/flow/platform.dtb
    expect_refusal 2 'damaged device tree' cssim replay run -o earlier
    verify_all earlier
}

test_a_scenarios_run_is_refused_by_name() {
    printf 'trace etm0\nrandom 10\n' >short.scn
    expect_status 0 cssim run short.scn -o golden
    expect_status 2 cssim replay golden -o again
    expect_text err 'run of a scenario'
    expect_status 0 cssim replay golden/snapshot -o again
}
