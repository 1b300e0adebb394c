# shellcheck shell=bash disable=SC2154 # helpers.sh sets project
# Shared by the tests of limits, strangers' runs, interruptions and paths.

# shellcheck disable=SC2034 # the tests use them
first_scenario=$project/traces/etm4-first.scn
firmware=$(dirname "$(command -v cssim)")/../firmware/examples/etf-arm64.elf

compile_brief() {
    compile brief -static -nostdlib -Wl,--entry=begin
}

record_brief() {
    compile_brief
    record -- ./brief
}

# traced STRACE_OPTION... COMMAND...: LeakSanitizer does not work under a tracer.
traced() {
    ASAN_OPTIONS=detect_leaks=0 strace -qq -o calls "$@"
}

# edit_json FILE JQ_FILTER
edit_json() {
    jq "$2" "$1" >edited.json
    mv edited.json "$1"
}

expect_no_drafts() {
    expect_equal "$(find . -name '*.cssim-draft-*' -prune)" ''
}
