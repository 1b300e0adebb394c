# shellcheck shell=bash
# Cases whose answer follows from the timing in docs/sweep.md. The bus has 500 cycles in 1 us.
# shellcheck source=tests/end_to_end/explore_helpers.sh
source "${project:?}/tests/end_to_end/explore_helpers.sh"

cycles=5000
fifo=256
flood=(--duration 10us -e cs_etm/@tmc_etf0/u --set 'source*.rate=4000000000' --set 'source*.burst=8')

# It makes 8 bytes in every cycle, and the link takes 4 in every cycle but the first.
test_a_saturated_link() {
    sweep --sources 1 "${flood[@]}"
    expect_equal "$(column overflow_bytes)" $((8 * cycles - 4 * (cycles - 1) - fifo))
    expect_equal "$(column bottleneck)" source0
}

# The funnel sends from its third cycle on. It ends with 2 beats of one input, and 1 of the other.
test_two_equal_sources_on_a_funnel() {
    sweep --sources 2 "${flood[@]}" --set funnel0.hold-time=1 --set tmc_etf0.memory-width=16
    local lost=$((16 * cycles - 4 * (cycles - 2) - 4 * 3 - 2 * fifo))
    expect_equal "$(column overflow_bytes) $(column bottleneck)" "$lost funnel0"
    expect_status 0 cssim report grid
    expect_equal "$(page_data '[.stats.losses[].bytes] | sort')" "[$((lost / 2 - 2)),$((lost / 2 + 2))]"

    # With priority, one is served as if alone, and the other not at all.
    sweep --sources 2 "${flood[@]}" --set funnel0.priority1=1
    expect_status 0 cssim report grid
    expect_equal "$(page_data '[.stats.losses[].bytes]')" \
        "[$((8 * cycles - 4 * (cycles - 1) - fifo)),$((8 * cycles - 4 * 2 - fifo))]"
}

# source0 holds the funnel for 100 cycles, in which source1 makes 2 bytes a cycle.
test_a_fifo_against_a_fixed_stall() {
    sweep --sources 2 --duration 1us -e cs_etm/@tmc_etf0/u --set funnel0.priority1=1 \
        --set source0.rate=1M --set source0.burst=400 --set source0.peak=2000000000 \
        --set source1.rate=1000000000 --find source1.fifo-size=190..210:1
    expect_text out '^  200 \(199 loses 1 bytes by overflow\)$'
}

# slope COLUMN MICROSECONDS OPTION...: how much more the column has after twice that time.
slope() {
    local first
    sweep --sources 1 --set source0.rate=4000000000 --set source0.burst=8 --duration "$2us" "${@:3}"
    first=$(column "$1")
    sweep --sources 1 --set source0.rate=4000000000 --set source0.burst=8 \
        --duration "$((2 * $2))us" "${@:3}"
    echo $(($(column "$1") - first))
}

test_a_link_carries_its_width_times_its_clock() {
    local width clock
    for width in 1 2 4 8 16; do
        for clock in 50 120; do
            expect_equal "$(slope overflow_bytes 10 --set funnel0.link-width=$width \
                --set funnel0.link-clock=${clock}MHz)" $((8 * cycles - width * clock * 10))
        done
    done
    # Wider than the bus: all the way, and then with one narrow link.
    expect_equal "$(slope overflow_bytes 10 --set '*.link-width=8')" 0
    expect_equal "$(slope overflow_bytes 10 --set '*.link-width=8' --set funnel0.link-width=4)" \
        $((4 * cycles))
    expect_equal "$(column bottleneck)" funnel0_link
}

# A burst of 128 bytes takes 128 cycles, so 4 fit in the free half of each period.
test_competing_traffic_takes_its_share_of_memory() {
    local memory=(--set tmc_etr0.memory-clock=512MHz --set tmc_etr0.bandwidth=1
        --set tmc_etr0.traffic-period=1024)
    expect_equal "$(slope trace_bytes 100 "${memory[@]}")" $((512 * 100))
    expect_equal "$(slope trace_bytes 100 "${memory[@]}" --set tmc_etr0.traffic=0.5)" $((256 * 100))
}

# 15 bytes take a frame of 16, so this fills 64K in 128 us.
test_history_is_the_size_over_the_rate() {
    sweep --sources 1 --duration 1ms --set source0.rate=480000000 --find perf.aux-size=16K..256K \
        --history 100us
    expect_text out '^  64K \(32K holds 6[2-4][.0-9]* us\)$'
    expect_text out '^  perf record -m ,64K$'
}
