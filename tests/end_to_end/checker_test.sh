# shellcheck shell=bash disable=SC2154 # the helpers set the project
# The driver checker in scenarios. tests/checker has a case for each rule.

write_scenario() {
    cat >mistakes.scn <<'END'
platform etm4
trace etm0
at 0x400000
run 4
write etm0.TRCCONFIGR = 0x801
write etm0.TRCSYNCPR = 12
END
}

test_findings_are_printed_and_kept() {
    write_scenario
    expect_status 0 cssim run mistakes.scn -o run --coverage coverage
    expect_text err '^cssim: write-while-running: etm0.TRCCONFIGR = 0x801 by mistakes.scn:5 at cycle [1-9]'
    expect_equal "$(jq -r 'map(.register + " " + .caller) | join(", ")' run/findings.json)" \
        'TRCCONFIGR mistakes.scn:5, TRCSYNCPR mistakes.scn:6'
    expect_text coverage '^  TRCPRGCTLR +[0-9]+ +[1-9]  \+EN$'
    cmp coverage run/coverage.txt
    expect_status 2 cssim run mistakes.scn -o run --coverage /dev/full
    expect_text err '--coverage /dev/full: No space'
}

test_strict_fails_on_what_is_not_allowed() {
    write_scenario
    expect_status 1 cssim run mistakes.scn -o run --strict --allow write-while-running:mistakes.scn:5
    expect_no_text err TRCCONFIGR
    expect_text err TRCSYNCPR
    expect_status 1 cssim run mistakes.scn -o run --strict --allow no-path
    expect_status 0 cssim run mistakes.scn -o run --strict --allow write-while-running
    expect_refusal 2 'no such rule' cssim run mistakes.scn -o run --allow running
}

test_a_scenario_can_expect_findings() {
    write_scenario
    echo 'expect finding write-while-running = 2' >>mistakes.scn
    expect_status 0 cssim run mistakes.scn -o run --strict
    expect_no_text err write-while-running
    echo 'expect finding no-path > 0' >>mistakes.scn
    expect_status 1 cssim run mistakes.scn -o run
    expect_text err 'mistakes.scn:8:'
}

test_findings_explain_a_scenario_that_cannot_end() {
    write_scenario
    sed -i -e '1a sink tmc_etf0' -e '$a write tmc_etf0.CTL = 0' mistakes.scn
    expect_status 2 timeout 5 cssim run mistakes.scn -o run
    expect_text err '^cssim: stop-without-flush: tmc_etf0.CTL = 0x0 by mistakes.scn:8 '
    expect_text err 'disabled before it was read'
}

test_only_ten_findings_are_printed() {
    local line
    write_scenario
    for line in {1..10}; do
        echo "write etm0.TRCCCCTLR = $line" >>mistakes.scn
    done
    expect_status 0 cssim run mistakes.scn -o run
    expect_equal "$(grep -c write-while-running err) $(jq length run/findings.json)" '10 12'
    expect_text err '^cssim: 2 more findings are in '
}

test_our_driver_breaks_no_rule() {
    local file
    for file in "$project"/traces/*.scn; do
        expect_status 0 cssim run "$file" -o run --strict
    done
}
