# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# A run, a snapshot or a sweep may come from anyone. Nothing in it leads cssim to the folder outside/.
# shellcheck source=tests/end_to_end/robustness_helpers.sh
source "$project/tests/end_to_end/robustness_helpers.sh"

# stays_inside ARGUMENT...: whatever its status, the command ends in order and opens nothing there.
stays_inside() {
    local status=0
    traced -fy --seccomp-bpf -e trace=open,openat,creat,mkdir,rename,execve timeout 60 cssim "$@" >out 2>err ||
        status=$?
    ((status <= 2)) || fail "'$*' exited with $status"
    expect_text calls 'execve.*cssim'
    expect_no_text calls '/outside[/>]'
    rm -rf again grid
}

all_stay_inside() {
    stays_inside verify run
    stays_inside replay run -o again
    stays_inside replay run/snapshot -o again
    stays_inside diff run run
    stays_inside sweep run -o grid
    stays_inside report run
}

with_a_copy_outside() {
    record_brief
    cp -r run outside
}

restore() {
    rm -r run
    cp -r outside run
}

test_links_and_pipes_are_not_followed() {
    with_a_copy_outside
    local entry
    for entry in stats.json perf.data flow flow/{events.zst,marks,symbols,platform.dtb} snapshot \
        snapshot/{{snapshot,trace,cpu0,etm0}.ini,{code0,tmc_etr0}.bin}; do
        rm -r "run/$entry"
        ln -s "$PWD/outside/$entry" "run/$entry"
        if [ "$entry" = snapshot ]; then
            # One that the user names is followed.
            stays_inside verify run
        else
            all_stay_inside
        fi
        restore
    done
    rm run/flow/events.zst run/snapshot/tmc_etr0.bin
    mkfifo run/flow/events.zst run/snapshot/tmc_etr0.bin
    all_stay_inside
    expect_text err 'events.zst is not a plain file inside the run directory'
}

test_names_in_a_snapshot_lead_nowhere() {
    with_a_copy_outside
    local way
    for way in ../../outside/snapshot/ '..\\..\\outside\\snapshot/' "$PWD/outside/snapshot/"; do
        sed -i "s,^file=,&$way," run/snapshot/trace.ini
        stays_inside replay run/snapshot -o again
        expect_text err 'not a plain file inside|No such file'
        restore
    done
    sed -i 's,^file=,&../../outside/snapshot/,' run/snapshot/cpu0.ini
    stays_inside replay run/snapshot -o again
    expect_text err 'left out an image: .* is not a plain file inside'
    stays_inside verify run --decoder "$project/tools/adapters/trc_pkt_lister"
    expect_text err 'code0.bin is not a plain file inside'
    restore
    # The names of sources and buffers become names of files.
    sed -i -E 's,\b(etm0|tmc_etr0)($|=),../../outside/\1\2,g' run/snapshot/{trace,etm0}.ini
    all_stay_inside
    expect_status 0 cssim replay run/snapshot -o again
    expect_text out '^\.\./\.\./outside/etm0: '
}

test_replay_does_not_open_the_files_that_a_flow_names() {
    mkdir outside
    compile_brief
    mv brief outside
    record -- outside/brief
    all_stay_inside
    rm -r outside
    expect_status 0 cssim replay run -o again
    diff -r run again
    rm run/perf.data
    expect_status 0 cssim replay run -o again
    grep -qF "$PWD/outside/brief" again/perf.data
}

test_a_platform_is_never_taken_from_elsewhere() {
    mkdir outside
    dtc -q -O dtb -o outside/board.dtb "$project/platforms/presets/etm4.dts"
    expect_status 0 cssim run "$first_scenario" -p "$PWD/outside/board.dtb" -o run
    all_stay_inside
    expect_text out 'the page is'
    echo "/dts-v1/; / { a = /incbin/(\"$PWD/outside/board.dtb\"); };" >run/flow/platform.dtb
    stays_inside report run
    expect_text err 'damaged device tree'
    rm run/flow/platform.dtb
    stays_inside report run
    expect_text err 'the run needs its platform'
}

test_a_sink_is_looked_for_only_inside() {
    with_a_copy_outside
    mkdir -p run/sinks outside/x/snapshot outside/outside
    cp run/snapshot/tmc_etr0.bin outside/outside/x.bin
    edit_json run/stats.json '.sinks = [{name: "../../outside/x"}]'
    stays_inside verify run
    expect_text err 'not a plain file inside'
}

test_a_sweep_keeps_to_its_folder() {
    record_brief
    expect_status 0 cssim sweep run -o theirs
    mv theirs/points outside
    ln -s ../outside theirs/points
    stays_inside report theirs
    expect_text err 'lacks 1 of its 1 points'
    stays_inside sweep run -o theirs
    expect_text err 'points is a link'
    rm theirs/{points,sweep.json}
    mkfifo theirs/sweep.json
    stays_inside report theirs
    expect_text err 'sweep.json is damaged'
}

test_replacing_a_run_removes_only_its_links() {
    with_a_copy_outside
    rm -r run/snapshot
    ln -s ../outside/snapshot run/snapshot
    record -- ./brief
    diff -r run outside
}

test_the_adapter_runs_no_text_of_a_snapshot() {
    record_brief
    # shellcheck disable=SC2016 # it must stay text
    printf '[notes]\nSTMTCSR=lister[$(touch made)]\n' >>run/snapshot/etm0.ini
    cp "$project/tools/adapters/trc_pkt_lister" lister
    expect_status 0 cssim verify run --decoder 'bash lister'
    [ ! -e made ] || fail "a command in the snapshot ran"
}

test_a_name_may_end_in_half_an_escape() {
    record_brief
    echo "400000 10000 half\\" >run/flow/symbols
    G_DEBUG=fatal-warnings expect_status 0 cssim report run
    grep -qF '"half"' report.html
}
