# shellcheck shell=bash
# The installed C library.
# shellcheck source=tests/end_to_end/embedding_helpers.sh
source "$(dirname "${BASH_SOURCE[0]}")/embedding_helpers.sh"

test_exports_what_its_headers_declare_and_no_more() {
    install_package
    # shellcheck disable=SC2046
    echo '#include <cssim/tree.h>' |
        cc -std=c17 -Wall -Wpedantic -Werror -fsyntax-only -aux-info prototypes \
            $(pkg-config --cflags cssim) -xc -
    grep -oP '/cssim/\w+\.h:.* extern .*?\Kcssim_\w+(?= \()' prototypes | sort >declared
    nm -D --defined-only "$LD_LIBRARY_PATH/libcssim.so" | awk '{ print $3 }' | sort >exported
    expect_text exported '^cssim_platform_create$'
    diff declared exported || fail "the headers and the library differ"
}

test_a_c_project_builds_with_cmake_and_with_pkg_config() {
    install_package
    build_outside c
    outside/trace_loop >whole
    expect_text whole '^20000 instructions and [0-9]{3} bytes'
    # The ID 0x10, and the start of an A-sync.
    expect_text whole '^00000021 00000000 00000000 '

    # shellcheck disable=SC2046
    cc -o by_hand source/trace_loop.c $(pkg-config --cflags --libs cssim cssim-driver)
    ./by_hand state >nothing
    expect_equal "$(cat nothing)" ""
    outside/trace_loop state | cmp - whole

    record_a_program 2000 --component tmc_etf0=outside/register_slice.so
    verify_all
    expect_stats '.components.tmc_etf0.bytes_accepted == 0'
}

test_a_missing_component_of_the_package_is_named() {
    install_package
    mkdir source
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(p C)' \
        'find_package(cssim REQUIRED COMPONENTS vhdl)' >source/CMakeLists.txt
    expect_status 1 cmake -S source -B outside -DCMAKE_PREFIX_PATH="$PWD/package"
    expect_text err "component 'vhdl' was not built"
}
