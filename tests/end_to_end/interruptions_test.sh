# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# Whatever stops a command, its result is the earlier one or the new one, and whole.
# shellcheck source=tests/end_to_end/robustness_helpers.sh
source "$project/tests/end_to_end/robustness_helpers.sh"

is_same() {
    diff -r "$1" "$2" >/dev/null 2>&1
}

# with_results COMMAND...: `result` becomes `earlier`, and what the command makes becomes `new`.
with_results() {
    command=("$@")
    mv result earlier
    expect_status 0 "$@"
    mv result new
    ! is_same earlier new || fail "the two results must differ"
}

put_back() {
    rm -rf result
    cp -r earlier result
}

judge() {
    is_same result new || { ((status != 0)) && is_same result earlier; } ||
        fail "$1 gave status $status and a wrong result"
}

# at_each FAULT CALL...: the command's first such system call meets the fault, then its second...
at_each() {
    local fault=$1 call number status met=0
    for call in "${@:2}"; do
        for ((number = 1; ; number++)); do
            put_back
            status=0
            traced -e "trace=/^$call" -e "inject=/^$call:$fault:when=$number" "${command[@]}" \
                >out 2>err || status=$?
            judge "$fault at $call $number"
            [ "$fault" = signal=KILL ] || expect_no_drafts
            grep -qE 'INJECTED|killed by|--- SIGTERM' calls || break
            met=$((met + 1))
        done
    done
    ((met > 0)) || fail "$fault never happened"
    expect_no_drafts
}

test_record() {
    compile_brief
    record -o result -p ete -- ./brief
    with_results cssim record -o result -- ./brief
    at_each signal=KILL write rename
}

# Not with record, whose threads call prctl too, and so would keep the killed process waiting.
test_a_kill_just_after_the_fork_starts_no_qemu() {
    traced -f -e trace=prctl,execve -e inject=prctl:delay_enter=1s cssim run "$firmware" &
    wait_for_text calls PR_SET_PDEATHSIG
    kill -KILL "$(awk 'NR == 1 { print $1 }' calls)"
    wait
    expect_no_text calls qemu-system
}

test_replay() {
    record_brief
    expect_status 0 cssim replay run -o result -p ete
    with_results cssim replay run -o result
    at_each signal=KILL mkdir flock rename rmdir
    at_each signal=TERM renameat2
    at_each error=ENOSPC mkdir write renameat2
}

test_a_scenario() {
    expect_status 0 cssim run "$first_scenario" -o result --cpus 2
    with_results cssim run "$first_scenario" -o result --cpus 1
    at_each signal=TERM mkdir
    at_each error=ENOSPC write
}

test_firmware() {
    expect_status 0 cssim run "$first_scenario" -o result
    with_results cssim run "$firmware" -o result
    at_each signal=KILL rename
    put_back
    expect_refusal 125 '^cssim: --component' cssim run "$firmware" -o result --component tmc_etf0=absent.so
    diff -r result earlier
    echo earlier >waves
    # QEMU writes the waves.
    (
        ulimit -S -f 128
        expect_status 125 cssim run "$firmware" -o result --vcd waves
    )
    expect_text err 'waves: File too large'
    expect_text waves earlier
    verify result
    expect_no_drafts
}

test_waves() {
    echo earlier >result
    with_results cssim run "$first_scenario" --cpus 1 --vcd result
    at_each signal=KILL rename
    at_each error=ENOSPC write
}

test_a_report() {
    record_brief
    expect_status 0 cssim run "$first_scenario" -o other
    expect_status 0 cssim report other -o result
    with_results cssim report run -o result
    at_each signal=KILL write rename
    at_each error=ENOSPC write
}

test_a_sweep_goes_on() {
    record_brief
    command=(cssim sweep run -j 1 --set 'etm*.fifo-size=32,64' -o result)
    expect_status 0 "${command[@]}"
    mv result new
    put_back() { rm -rf result; }
    judge() {
        [ ! -e result/results.csv ] || cmp result/results.csv new/results.csv
        expect_status 0 "${command[@]}"
        cmp result/results.csv new/results.csv
    }
    at_each signal=KILL mkdir write rename
    at_each error=ENOSPC write
}

test_output_that_is_lost_is_an_error() {
    expect_refusal 2 'standard output could not be written' sh -c 'cssim soak --print >/dev/full'
}

test_runs_at_once_leave_one_of_them() {
    record_brief
    local cpus pids=() pid
    for cpus in 1 2 3 4 5 6 7 8; do
        cssim replay run -o result --cpus $cpus 2>>err &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" || fail "one of them failed"
    done
    expect_status 0 cssim replay run -o alone --cpus "$(jq -r .options.cpus result/stats.json)"
    diff -r result alone
    expect_no_drafts
}

test_the_set_up_never_leaves_part_of_a_folder() {
    mkdir earlier new
    touch earlier/{a,b,c} new/{d,e,f}
    local call number status
    for call in unlinkat rename; do
        for number in 1 2 3; do
            put_back
            rm -rf made
            cp -r new made
            status=0
            # shellcheck disable=SC2016 # the inner shell expands it
            traced -f -e "inject=/^$call:signal=KILL:when=$number" \
                bash -ec 'source "$0"; publish made "$PWD/result"' "$project/tools/setup/common.sh" ||
                status=$?
            ((status != 0 || number > 1))
            [ ! -e result ] || judge "a kill at $call $number"
        done
    done
}
