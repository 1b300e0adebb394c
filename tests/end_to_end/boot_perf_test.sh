# shellcheck shell=bash disable=SC2154 # the helpers set project
# perf's own tests. With the kernel's addresses hidden, perf decodes only the user part of each
# trace, which is all that they look for. Decoding the rest inside the guest takes minutes.

perfs_own_tests() {
    CSSIM=cssim expect_status 0 "$project/tools/perf-tests" -o run --cpus 2 "$@" \
        --append sysctl.kernel.kptr_restrict=2
    expect_text out 'all 6 passed'
    expect_stats '.instructions > 1e8 and .instructions == .qemu_instructions - .trapped_instructions'
}

test_etm4() {
    perfs_own_tests -p etm4
}

test_ete() {
    perfs_own_tests -p ete
}

test_a_skipped_test_fails() {
    CSSIM=cssim expect_status 1 "$project/tools/perf-tests" --bare
    expect_text err 'ASM Pure Loop +: Skip'
}
