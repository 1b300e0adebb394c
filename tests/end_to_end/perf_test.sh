# shellcheck shell=bash disable=SC2154 # verify sets the counts
# The host's perf on our perf.data, and perf's filter syntax.

build_caller() {
    compile library -shared -fPIC
    mv library libwork.so
    compile caller -L. -lwork -Wl,-rpath,"$PWD"
}

test_script_and_report_name_functions_in_libraries_too() {
    build_caller
    record -- ./caller
    perf script -i run/perf.data >branches 2>err
    # A perf built for another architecture says this of every arm64 file.
    expect_equal "$(grep -v '^unwind: target platform=arm64' err)" ''
    expect_text branches "main.0x[0-9a-f]+ .$PWD/caller. => +[0-9a-f]+ work_in_program.0x0"
    expect_text branches '__libc_start_main\+0x0 \(.*libc\.so\.6\)'
    expect_equal "$(grep -c 'work_in_library.* => .*work_in_library' branches)" 59999

    perf report -i run/perf.data --stdio --no-children --itrace=i100i --sort dso,sym 2>err |
        grep -v '^#' >ranking
    sed -n 1p ranking >first
    sed -n 2p ranking >second
    expect_text first 'libwork\.so +\[\.\] work_in_library'
    expect_text second 'caller +\[\.\] work_in_program'
}

test_perf_decodes_every_instruction() {
    record -e cs_etm/timestamp,cycacc/u -- "$(debian_programs)/usr/bin/busybox" true
    expect_stats ".instructions == $(perf script -i run/perf.data --itrace=i1i -F ip | wc -l)"
}

test_a_wrapped_buffer_is_flagged_truncated() {
    build_caller
    record -m 8K -- ./caller
    perf report -i run/perf.data -D 2>err | grep PERF_RECORD_AUX >records
    expect_text records 'size: 0x2010 flags: 0x1 \[T\]'
    perf script -i run/perf.data >branches 2>err
    expect_text branches '_exit\+0x0'
}

traced_functions() {
    verify
    ((filtered > 0 && lost == 0))
    perf script -i run/perf.data --itrace=i1i -F ip,sym 2>err | awk '{ print $2 }' | sort -u |
        paste -sd' '
}

test_filters_trace_only_what_they_name() {
    build_caller
    record --filter 'filter work_in_program' -- ./caller
    expect_equal "$(traced_functions)" work_in_program
    record --filter 'filter main, filter work_in_library @ libwork.so' -- ./caller
    expect_equal "$(traced_functions)" 'main work_in_library'
    record --filter 'start work_in_program stop work_in_library @ ./libwork.so' -- ./caller
    traced_functions >names
    expect_text names 'main .*work_in_library .*work_in_program'
    expect_no_text names '__libc_start_main|exit'
    verify
    ((compared < 200000))
}

test_the_guests_newer_perf_decodes_it_too() {
    compile freestanding -static -nostdlib -Wl,--entry=begin
    compile behaviours -static
    expect_status 0 cssim record -o frames -- ./freestanding
    expect_status 0 cssim record -o raw -p ete -- ./freestanding
    expect_status 0 cssim record -o both -p mixed --filter 'filter start_thread' -- ./behaviours threads
    # shellcheck disable=SC2016
    expect_status 0 boot --copy "$PWD:$PWD" -- sh -c 'for run in frames raw both; do
        perf script -i "$1/$run/perf.data" --itrace=i1i -F ip | wc -l; done' - "$PWD"
    expect_equal "$(cat out)" "$(cssim verify frames raw both | grep -oP '\d+(?= compared,)')"
}

# In some of these turns, perf's queue fills at the very end.
test_perf_keeps_the_end_of_each_turn() {
    local platform
    compile_armhf turns -static
    mv turns turns32
    compile turns -static
    for platform in etm4:turns ete:turns ptm:turns32 etm3:turns32; do
        record -p "${platform%:*}" --filter 'filter play' -- "./${platform#*:}"
        verify
        expect_equal "$(perf script -i run/perf.data --itrace=i1i -F ip 2>err | wc -l)" "$compared"
    done
}
