# shellcheck shell=bash
# Runs of programs/brief.c from earlier releases. Add some for each format version, and change none.
# shellcheck disable=SC2154 # helpers.sh sets project and the counts

test_stored_runs_verify_and_replay_to_the_same_trace() {
    local stored buffer
    for stored in "$project"/tests/stored/version-*/*; do
        verify "$stored"
        expect_equal "$ran" 60
        expect_status 0 cssim replay "$stored" -o run
        buffer=$(jq -r '.buffers[0].name' "$stored/stats.json")
        cmp "$stored/snapshot/$buffer.bin" "run/snapshot/$buffer.bin"
        expect_status 0 cssim show "$stored/flow/platform.dtb"
        expect_text out "$buffer"
        expect_status 0 cssim report "$stored" -o page.html
    done
}
