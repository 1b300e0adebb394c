# shellcheck shell=bash disable=SC2154,SC2016 # the helpers set project; Perl expands its own text
# Each limit in docs/limits.md is refused by name, and nothing is written.
# shellcheck source=tests/end_to_end/robustness_helpers.sh
source "$project/tests/end_to_end/robustness_helpers.sh"

# refuse PATTERN ARGUMENT...
refuse() {
    expect_refusal 2 "$1" cssim "${@:2}"
    [ ! -e again ] || fail "it wrote a run"
    expect_no_drafts
}

# refuse_scenario PATTERN LINE...
refuse_scenario() {
    printf '%s\n' "${@:2}" >big.scn
    refuse "$1" run big.scn -o again
}

# refuse_tree PATTERN PERL_EXPRESSION: for what is in the root node.
refuse_tree() {
    perl -e "print '/dts-v1/; / {', $2, '};'" >big.dts
    refuse "$1" show big.dts
}

test_scenarios() {
    refuse 'over 16 MiB, which is the limit' run /dev/zero
    refuse 'over 16 MiB, which is the limit' soak --shrink /dev/zero
    expect_status 0 cssim run <(cat "$first_scenario") -o piped
    refuse_scenario ':1:[0-9]+: a line has at most 4096 words' "run $(seq -s ' ' 4096)"
    refuse_scenario 'from 1 to 10000000' 'repeat 18446744073709551615' isb end
    refuse_scenario ':3:1: this makes over 10000000 statements' 'repeat 4000' 'repeat 4000' isb end end
    refuse_scenario ':33:1: repeats may be only 32 deep' "$(printf 'repeat 1\n%.0s' {1..33})"
    refuse_scenario 'from 1 to 1048576' 'run 2M'
    refuse_scenario 'from 1 to 16777216' 'random 17M'
    refuse_scenario 'from 0 to 4294967295' 'idle 4096M'
    refuse_scenario 'from 1 to 64' 'cpus 65'
    refuse_scenario 'from 4096 to 1073741824' 'sink buffer=2048M'
    refuse_scenario ':2:1: this makes over 512 MiB of code' 'repeat 200000' 'branch +4096' end
}

test_trees_and_settings() {
    truncate -s 17M big.dtb
    refuse 'at most 16 MiB' show big.dtb
    refuse_tree 'at most 16 MiB' '"a = /incbin/(\"big.dtb\");"'
    refuse_tree 'within the limits of 1024 MiB and 30 s' '"a = /incbin/(\"/dev/zero\", 0, 0x7FFFFFFF);"'
    refuse_tree 'nest at most 64 deep' '"a {" x 65, "};" x 65'
    refuse_tree 'at most 16384 nodes' 'map(("n$_ {", map("n$_ {};", 1..128), "};"), 1..128)'
    refuse_tree '131072 properties' 'map(("n$_ {", map("p$_;", 1..64), "};"), 1..2049)'
    refuse_tree 'at most 1024 nodes' '"cpus {};", map("n$_ { compatible = \"cssim,bus\"; };", 1..1025)'
    refuse_tree 'at most 960 entries' '"cpus {}; rom { compatible = \"cssim,rom-table\";",
        "reg = <0 0 0>; cssim,components = <", "1 " x 961, ">; };"'
    refuse 'from 1 to 64' show etm4 --cpus 65
    refuse 'from 512 to 64M' show etm4 --set tmc_etf0.ram-size=999999999999999G
    refuse 'to 1G' show etm4 --set tmc_etr0.buffer-size=2G
}

# with_flow PERL_EXPRESSION: puts the records that it prints before the run's own.
with_flow() {
    zstd -dcq earlier/flow/events.zst >events
    {
        head -c 16 events
        perl -e "$1"
        tail -c +17 events
    } | zstd -1qfo run/flow/events.zst
}

test_flows() {
    record_brief
    cp -r run earlier
    with_flow 'print pack "vvVQ", 2, 0, 0xFFFFFFFC, 0'
    refuse 'a record is of an unknown type or size' replay run -o again
    # Each block lies on two pages of its own.
    with_flow 'print pack "vvVQVV", 1, 0, 8, $_ * 8192 - 4, (0xD503201F) x 2 for 1 .. 100000'
    refuse 'more code than the limit, which is 512 MiB and 256 times' sweep run -o again
    zstd -dcq earlier/flow/events.zst | zstd -qf --long=30 -o run/flow/events.zst
    refuse 'too much memory' replay run -o again
}

# refuse_grown FILE SIZE PATTERN ARGUMENT...
refuse_grown() {
    truncate -s "$2" "run/$1"
    refuse "${@:3}"
    cp "earlier/$1" "run/$1"
}

test_the_files_of_a_run() {
    record_brief
    cp -r run earlier
    refuse_grown stats.json 9M 'stats.json is over 8 MiB' replay run -o again
    refuse_grown flow/symbols 129M 'symbols is over 128 MiB' replay run -o again
    refuse_grown flow/platform.dtb 17M 'at most 16 MiB' replay run -o again
    perl -e 'print "[" x 100000' >run/stats.json
    refuse 'stats.json nests more than 32 deep' replay run -o again
    refuse 'more than 100000 points' sweep earlier -o again --set tmc_etr0.latency=1..1000:1 \
        --set tmc_etr0.traffic-period=100..1000:1
}

# refuse_longer FILE PATTERN PERL_EXPRESSION: for what it adds to a file of the snapshot.
refuse_longer() {
    perl -e "print $3" >>"run/snapshot/$1"
    refuse "$2" replay run/snapshot -o again
    cp "earlier/snapshot/$1" run/snapshot
}

test_snapshots() {
    record_brief
    cp -r run earlier
    refuse_grown snapshot/cpu0.ini 257M 'at most 256 MiB in all' replay run/snapshot -o again
    refuse_grown snapshot/tmc_etr0.bin 257M 'more than 256 MiB' replay run/snapshot -o again
    refuse_longer cpu0.ini 'at most 4194304 keys in all' '"=\n" x 4194304'
    refuse_longer trace.ini 'at most 32768 keys' '"a=b\n" x 32768'
    refuse_longer snapshot.ini 'at most 4096 devices' '"[device_list]\n", "a=cpu0.ini\n" x 4096'
    truncate -s 1G run/snapshot/large.bin
    refuse_longer cpu0.ini 'over 16 GiB of trace and code' \
        'map "[dump9$_]\nfile=large.bin\naddress=0\n", 1 .. 17'
}

test_perf_data() {
    record_brief
    # Empty pieces of trace, and records that are in none of them.
    perl -e '$records = (pack("VvvQ5", 71, 0, 48) . pack("VvvQ3", 11, 0, 32, 1, 1, 0)) x 17000;
        print pack("a8Q12", "PERFILE2", 104, 0, 0, 0, 104, length $records), $records' >run/perf.data
    refuse 'takes over 268435456 steps' verify run
}

test_more_images_than_a_process_can_map_are_all_read() {
    record_brief
    perl -e 'print map "[dump9$_]\nfile=code0.bin\naddress=0\n", 1 .. 70000' >>run/snapshot/cpu0.ini
    verify_all
}

test_a_guests_script() {
    expect_refusal 125 'over 256 MiB, which is the limit' cssim boot </dev/zero
}
