# shellcheck shell=bash
# shellcheck source=tests/end_to_end/explore_helpers.sh
source "${project:?}/tests/end_to_end/explore_helpers.sh"

# A CPU that outruns the bus in `torrent`.
fast=(--set bus.clock=200MHz)
grid=(run run "${fast[@]}" --set 'etm*.fifo-size=16..4K' --set 'perf.timestamp=0,1')

test_a_point_agrees_with_replay() {
    record_marked
    sweep run --set perf.aux-size=4K,1M
    expect_text out '^1 of 2 points lose nothing'
    expect_status 0 cssim replay run -o small -m 4K
    expect_equal "$(column trace_bytes)" "4096 $(jq .trace_bytes run/stats.json)"
    expect_equal "$(column wrap_bytes)" "$(jq .lost_bytes small/stats.json) 0"

    sweep run "${fast[@]}" --set perf.stall=0,1
    expect_text grid/results.csv ',etm0,torrent,no stalling and a circular buffer of 1M in tmc_etr0,run$'
    expect_text grid/results.csv ',etm0,,stalling and a circular'
    [[ $(column overflow_bytes) =~ ^[1-9][0-9]*\ 0$ && $(column stall_cycles) =~ ^0\ [1-9] ]] ||
        fail "$(cat grid/results.csv)"

    # With stalling, and no periodic sync to put off, no link loses or adds a byte.
    sweep run -e cs_etm/stall,sync_period=20/u --set '*.link-width=1,4,16' --set '*.link-clock=70MHz,500MHz'
    expect_equal "$(column trace_bytes | tr ' ' '\n' | sort -u | wc -l)" 1

    sweep run -p ete --set perf.aux-size=4K,1M
    expect_text grid/results.csv 'circular buffer of 4K in trbe0'
    expect_text out '^1 of 2 points lose nothing'
}

test_filters_and_other_trace_units_are_as_recorded() {
    same_as_recorded() {
        record "$@"
        sweep run --set perf.stall=1 -m 4M
        expect_equal "$(column trace_bytes)" "$(jq .trace_bytes run/stats.json)"
        expect_status 0 cssim report run
    }
    compile marked -static -nostdlib -e begin -fno-ipa-icf
    same_as_recorded --filter 'filter start' -- ./marked
    same_as_recorded -e cs_etm/retstack,branch_broadcast,sync_period=20/u -- ./marked
    printf 'int counter;\nint main(void) { while (++*(volatile int *)&counter < 99); }\n' >count.c
    arm-linux-gnueabihf-gcc -static -o count count.c
    same_as_recorded -p ptm -- ./count
    same_as_recorded -p etm3 -e cs_etm/data_values/u --data-range counter -- ./count
}

test_what_find_gives_loses_nothing_and_the_next_smaller_does() {
    local found
    record_marked
    sweep run "${fast[@]}" --find 'etm*.fifo-size'
    found=$(sed -n 's/^use etm\*\.fifo-size=\([0-9]*\)K,.*/\1/p' out)
    expect_text out "^  &\{/etm@c100000\} \{ cssim,fifo-size = \"${found}K\"; \};$"
    expect_text out '^  cpu\*\.pace=0\.5: '
    expect_no_text out "^  cpu\*\.pace=0\.5: ${found}K"
    expect_status 0 cssim replay run -o found -m 1M "${fast[@]}" --set "etm0.fifo-size=${found}K"
    expect_stats '.lost_bytes == 0' found
    expect_status 0 cssim replay run -o found -m 1M "${fast[@]}" --set "etm0.fifo-size=$((found * 512))"
    expect_stats '.lost_bytes > 0' found

    expect_status 1 cssim sweep run "${fast[@]}" --find tmc_etr0.buffer-size=4K..64K -o none
    expect_text out '^no value of tmc_etr0.buffer-size loses nothing'
    expect_text out '^leaving aside loss by overflow'
}

test_find_does_not_assume_that_loss_falls() {
    sweep --sources 1 --duration 10us --find source0.rate=100M,1G,4G,8G
    expect_text out '^  100M \(the smallest tried\); but these larger ones fail: 4G 8G$'
}

test_resuming_and_shards_give_the_same_table() {
    local shard sweeper
    record_marked
    sweep "${grid[@]}"
    expect_equal "$(wc -l <grid/results.csv)" 19
    for shard in 3 1; do
        expect_status 0 cssim sweep "${grid[@]}" -o parts --shard $shard/3 -j 1
        [ ! -e parts/results.csv ] || fail "a table with rows missing"
    done
    expect_refusal 2 'lacks 6 of its 18 points' cssim report parts
    expect_status 0 cssim sweep "${grid[@]}" -o parts --shard 2/3
    cmp grid/results.csv parts/results.csv

    local slow=(--sources 2 --duration 300us --set 'source*.rate=100M..2000M:100M' -j 1)
    cssim sweep "${slow[@]}" -o killed &
    sweeper=$!
    wait_for_text killed/points/0.json programming
    kill -KILL $sweeper || true
    wait $sweeper || true
    expect_status 0 cssim sweep "${slow[@]}" -o killed
    expect_text err 'points were done before'
    sweep "${slow[@]}"
    cmp grid/results.csv killed/results.csv
}

test_stepping_gives_the_same_table() {
    local busy=(run run --sources 1 --set 'source0.burst=3,1001' --set 'etm0.link-width=1,4,16'
        --set 'funnel0.link-clock=130MHz,500MHz' --set tmc_etr0.traffic=0.4 -m 16K)
    record_marked
    sweep "${busy[@]}"
    expect_status 0 cssim sweep "${busy[@]}" --step -o stepped
    diff grid/results.csv stepped/results.csv
    sweep run --set tmc_etr0.traffic=0,0.9 --set tmc_etf0.ram-size=1K -m 16K
    expect_status 0 cssim sweep run --set tmc_etr0.traffic=0,0.9 --set tmc_etf0.ram-size=1K -m 16K --step -o alone
    diff grid/results.csv alone/results.csv
}

# A report cuts the flow into far smaller pieces than a sweep does. cpu0 ends first.
test_looking_on_changes_no_result() {
    record_marked
    sweep run run --sources 1 --set cpu0.pace=4 --set bus.clock=100MHz --set etm1.link-width=2
    expect_status 0 cssim report grid
    expect_equal "$(page_data '[.stats.lost_bytes, .stats.trace_bytes]')" \
        "[$(column lost_bytes),$(column trace_bytes)]"
    expect_equal "$(page_data '.stats.bus_cycles - .columns.run_us[0] * 100 | fabs | round')" 0
}

test_markers_are_paired() {
    record_marked
    sweep run --markers start,end --set 'cpu*.pace=0.5,1'
    expect_equal "$(column pairs_complete), $(column pairs_interrupted)" '106 106, 10 10'
    expect_equal "$(column pairs_interleaved), $(column pairs_incomplete)" '5 5, 2 2'
    # 398 instructions and 2 taken branches, at 1 GHz and at 2.
    expect_equal "$(column pairs_median_ns)" '400.000 200.000'

    expect_status 0 cssim report run --markers start,end
    expect_text out '1 incomplete because an end had no start'
    expect_text out '1 incomplete because tracing stopped before its end'
    expect_text out 'these times follow the assumed CPU pace'
    sweep run --markers start,end "${fast[@]}" -m 4K
    expect_status 0 cssim report grid
    expect_text out ' 1 incomplete because the FIFO overflowed'
    expect_text out ' 120 incomplete because the buffer wrapped over it'
}

test_mistakes_are_refused() {
    record_marked
    refuses() {
        expect_refusal 2 "$1" cssim sweep -o refused "${@:2}"
        [ ! -e refused ] || fail "it left a folder"
    }
    refuses 'give a run of record or boot'
    refuses 'not a run directory' .
    refuses "fifo-size cannot be '7'" run --set etm0.fifo-size=64,7
    refuses "no property 'size'" run --set etm0.size=64
    refuses 'write it as NODE.PROPERTY=VALUE' run --set etm0.fifo-size
    refuses 'write a range as' run --set etm0.fifo-size=64..32
    refuses 'more than 100000 points' run --set etm0.fifo-size=16..1M:1
    refuses 'is given twice' run --set etm0.fifo-size=16 --find etm0.fifo-size
    refuses 'give a size, a clock' run --find tmc_etr0.scatter-gather
    refuses 'all size the same buffer' run -m 1M --find tmc_etr0.buffer-size
    refuses 'no trace reaches tmc_etb0' run --find tmc_etb0.ram-size
    refuses 'add --cpus 5' run run --sources 3
    refuses 'belongs to a synthetic source' run --set source0.rate=1M
    refuses 'with a TRBE' run -p ete --sources 1
    refuses 'a link is too fast' run --set etm0.link-width=16 --set etm0.link-clock=1GHz
    refuses 'traces only 32-bit code' run -p ptm
    refuses 'with I from 1 to N' run --shard 0/2
    refuses 'give a time' run --find perf.aux-size --history 5
    refuses 'no instruction ran at absent' run --markers start,absent

    sweep run
    expect_refusal 2 'a sweep with other options' cssim sweep run -o grid --set cpu0.ipc=2
    expect_refusal 2 "files that are no sweep's" cssim sweep run -o run
    expect_refusal 2 'is no report' cssim report run -o marked
    expect_refusal 2 'from 1 to 1' cssim report grid --row 2
    record -e cs_etm/timestamp/u -- ./marked
    expect_refusal 2 'have changed' cssim report grid
}

test_a_slurm_job_array_gives_the_same_table() {
    record_marked
    sweep "${grid[@]}"
    printf '#!/bin/bash\ncssim sweep %s-o array --shard "%s"\n' "$(printf '%q ' "${grid[@]}")" \
        "\$SLURM_ARRAY_TASK_ID/\$SLURM_ARRAY_TASK_COUNT" >job
    expect_status 0 "$project/tests/end_to_end/with_slurm" sbatch --wait --array=1-3 job
    expect_equal "$(grep -l 'this shard is done\|the table is' slurm-*_[123].out | wc -l)" 3
    cmp grid/results.csv array/results.csv
}
