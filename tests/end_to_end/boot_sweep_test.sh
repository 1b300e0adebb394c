# shellcheck shell=bash
# shellcheck source=tests/end_to_end/explore_helpers.sh
source "${project:?}/tests/end_to_end/explore_helpers.sh"

test_a_found_size_holds_with_perf_and_markers_time_the_kernel() {
    local size
    in_guest --cpus 1 <<<'by_perf ls -e cs_etm//u --per-thread -- ls -l /usr/lib'
    sweep run --find tmc_etr0.buffer-size
    size=$(sed -n 's/^  perf record -m ,\([0-9]*[KM]\)$/\1/p' out)

    compile stm_mapper -static
    in_guest --cpus 1 --copy stm_mapper --set tmc_etr0.buffer-size="$size" <<END
by_perf switches -e cs_etm//k -a -- perf bench sched pipe -l 100
stm_policy
by_stm pairs tmc_etf0 ../stm_mapper mapped pairs
rm switches.data
by_perf found -e cs_etm//u --per-thread -m ,$size -- ls -l /usr/lib
by_perf small -e cs_etm//u --per-thread -m ,$(($(numfmt --from=iec "$size") / 4096 / 4)) -- ls -l /usr/lib
perf script -D --no-itrace -i found.data | grep 'PERF_RECORD_AUX ' >found
perf script -D --no-itrace -i small.data | grep 'PERF_RECORD_AUX ' >small
END
    # T is for truncated.
    expect_no_text kept/found 'flags: .*\[T'
    expect_text kept/small 'flags: .*\[T'

    sweep run --markers '__switch_to,finish_task_switch*' --set perf.aux-size=256K,64M
    local few all lost unpaired
    read -r few all < <(column pairs_complete; echo)
    read -r lost unpaired < <(column pairs_incomplete; echo)
    ((all >= 200 && few < all / 2 && lost - unpaired >= all - few)) || fail "$(cat grid/results.csv)"

    sweep run --markers '__switch_to,finish_task_switch*' -e cs_etm//u -m 64M
    expect_equal "$(column pairs_complete)" 0

    expect_status 0 cssim report run --markers stm:258,stm:259
    expect_text out '^pairs of markers: 20 complete, 0 interrupted, 0 interleaved, 0 incomplete$'
    expect_text out ' 4[0-9][0-9] ns at the median'
}
