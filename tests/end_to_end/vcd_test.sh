# shellcheck shell=bash
# --vcd, read back by GTKWave's own converters.
# shellcheck source=tests/end_to_end/embedding_helpers.sh
source "$(dirname "${BASH_SOURCE[0]}")/embedding_helpers.sh"

# Lists each change as: cycle, variable, value. Cycles last 2000 ps.
list_changes() {
    vcd2fst "$1" waves.fst >/dev/null
    fst2vcd waves.fst | awk '
        function number(bits,    i, value) {
            for (i = 1; i <= length(bits); i++) value = 2 * value + substr(bits, i, 1)
            return bits ~ /x/ ? "x" : value
        }
        function show(code, value,    i, count, all) {
            count = split(names[code], all, " ")
            for (i = 1; i <= count; i++) printf "%d %s %s\n", cycle, all[i], value
        }
        $1 == "$scope" { path[++depth] = $3 }
        $1 == "$upscope" { depth-- }
        $1 == "$var" {
            name = $5
            for (i = depth; i > 1; i--) name = path[i] "." name
            names[$4] = names[$4] " " name
        }
        /^#/ { cycle = substr($1, 2) / 2000 }
        /^b/ { show($2, number(substr($1, 2))) }
        /^s/ { show($2, substr($1, 2)) }
        /^[01]/ { show(substr($1, 2), substr($1, 1, 1)) }' >changes
}

# The bytes that crossed a port, from its waves.
bytes_through() {
    awk -v port="$1" '
        { total += ($1 - last) * (value["atvalid"] * value["atready"]) * (value["atbytes"] + 1) }
        { last = $1 }
        index($2, port ".") == 1 { value[substr($2, length(port) + 2)] = $3 }
        END { print total }' changes
}

values_of() {
    awk -v name="$1" '$2 == name { print $3 }' changes | paste -sd ' '
}

test_the_waves_agree_with_the_counters() {
    local settings=(--set tmc_etr0.latency=9000 --set tmc_etf0.ram-size=512)
    record_a_program 1 --vcd all.vcd "${settings[@]}"
    expect_status 0 cssim replay run -o unwatched
    diff -r run/snapshot unwatched/snapshot || fail "watching changed the trace"

    list_changes all.vcd
    expect_stats ".components.etm0.bytes_written == $(bytes_through etm0.out0)"
    expect_stats ".components.tmc_etr0.bytes_accepted == $(bytes_through tmc_etr0.in0)"
    expect_equal "$(values_of tmc_etr0.state)" 'disabled running stopping stopped disabled'
    expect_equal "$(values_of etm0.state)" 'idle tracing idle'
    expect_equal "$(values_of funnel0.in0.afvalid)" '0 1 0'
    expect_equal "$(values_of tmc_etf0.in0_beats | tr ' ' '\n' | sort -n | tail -n 1)" 120

    grep -E '^5[0-9]{4} ' changes | grep -v '^50000 ' | sort >expected
    expect_status 0 cssim replay run -o other --vcd part.vcd --vcd-cycles 50000-59999
    list_changes part.vcd
    expect_equal "$(head -n 1 changes | cut -d' ' -f1) $(tail -n 1 changes)" '50000 60000 cycle 60000'
    grep -vE '^(50000|60000) ' changes | sort | diff - expected || fail "the window differs"
}

test_mistakes_are_refused() {
    record_a_program 1
    refuse() {
        expect_refusal 2 "$1" cssim replay run -o other "${@:2}"
    }
    refuse 'give FIRST-LAST' --vcd waves --vcd-cycles 9-1
    refuse 'give FIRST-LAST' --vcd waves --vcd-cycles 100
    refuse 'needs --vcd FILE' --vcd-cycles 1-9
    refuse 'No such file or directory' --vcd nowhere/waves
    refuse 'No space left on device' --vcd /dev/full
    [[ ! -e other && ! -e waves ]] || fail "something was written"

    expect_status 0 cssim replay run -o other --vcd waves --vcd-cycles 900000000-
    expect_text err 'waves is empty: the run ended at cycle [0-9]+, before its window'
    refuse 'the run replaces all of other' --vcd other/waves
}
