# shellcheck shell=bash
# The example virtual platform, and SystemC from the installed package.
# shellcheck source=tests/end_to_end/embedding_helpers.sh
source "$(dirname "${BASH_SOURCE[0]}")/embedding_helpers.sh"

# expect_same_as_replay [--no-dmi] [SETTING...]
expect_same_as_replay() {
    local option=()
    if [ "${1:-}" = --no-dmi ]; then
        option=("$1")
        shift
    fi
    expect_status 0 cssim replay run -o replayed "${@/#/--set=}"
    expect_status 0 virtual_platform "${option[@]}" run virtual "$@"
    expect_text out '^[0-9]+ transactions to registers and [1-9][0-9]* to memory'
    diff -r replayed virtual || fail "the runs differ"
    verify_all virtual
}

test_the_virtual_platform_gives_the_bytes_of_replay() {
    # Cycle counts and timestamps put the timing into the bytes.
    record_a_program 2000 -e cs_etm/cycacc,timestamp/u
    expect_same_as_replay
    expect_text out ' and 1 to memory'
    expect_same_as_replay --no-dmi
    expect_text out ' and [0-9]{3,} to memory'

    expect_same_as_replay tmc_etr0.latency=20000 tmc_etf0.ram-size=512
    expect_stats '.components.etm0.stall_cycles > 100000' virtual
    expect_same_as_replay --no-dmi tmc_etr0.latency=20000 tmc_etr0.scatter-gather=on
}

test_the_virtual_platform_runs_other_platforms() {
    local platform
    for platform in ete full; do
        record_a_program 500 -p $platform -e cs_etm/timestamp/u
        expect_same_as_replay
        expect_same_as_replay --no-dmi
    done
    expect_refusal 2 'not a run directory' virtual_platform nowhere virtual
}

test_a_systemc_project_builds_against_the_package() {
    install_package
    build_outside systemc
    expect_status 0 outside/two_components
    expect_text out '^20000 instructions and [0-9]{3} bytes of frames'

    # shellcheck disable=SC2046
    c++ -o by_hand outside/CMakeFiles/two_components.dir/*.o \
        $(pkg-config --libs cssim-systemc cssim-driver)
    ./by_hand | cmp - out
}
