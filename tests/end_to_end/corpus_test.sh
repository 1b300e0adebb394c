# shellcheck shell=bash disable=SC2154 # helpers.sh sets project
# The golden traces, and the checking of other decoders.

test_the_golden_files_are_what_the_scenarios_make() {
    "$project/traces/regenerate" cssim .
    local case
    expect_equal "$(echo */)" "$(cd "$project/traces" && echo */)"
    for case in */; do
        # The flow's bytes depend on zstd's version, and stats.json on cssim's.
        diff -rq -x flow -x stats.json "$project/traces/$case" "$case" ||
            fail "a golden file has changed; if that is meant, run traces/regenerate and commit"
    done
    (($(du -sk --apparent-size "$project/traces" | cut -f1) < 10000))
}

test_every_case_verifies() {
    expect_status 0 cssim verify "$project"/traces/*/
    expect_equal "$(grep -c ': ok ' out)" "$(find "$project/traces" -name '*.scn' | wc -l)"
}

# missing_packets SECTION PREFIX: those that docs/packets.md says are emitted, and no case holds.
missing_packets() {
    local case
    for case in "$project/traces/$2"-*/; do
        trc_pkt_lister -ss_dir "$case/snapshot" -logstdout -logfilename /dev/null
    done | grep -aoP '^Idx:\d+; ID:\w+;\s+\K\w+' | sort -u >held
    # shellcheck disable=SC2016
    sed -n "/^## $1\$/,/^## /s/^| \`\(.*\)\` | yes.*/\1/p" "$project/docs/packets.md" | sort -u >emitted
    [ -s emitted ] || echo "a table for $1"
    comm -13 held emitted | sed "s/^/$2:/"
}

test_it_holds_every_packet_that_is_emitted() {
    {
        missing_packets ETMv4 etm4
        missing_packets ETE ete
        missing_packets PTM ptm
        missing_packets ETMv3 etm3
    } >out
    expect_equal "$(xargs <out)" ''
}

test_the_lister_gives_the_expected_results() {
    local case cases=()
    for case in "$project"/traces/*/; do
        # OpenCSD decodes no trace that has data.
        [[ $case == */etm3-data*/ ]] || cases+=("$case")
    done
    expect_status 0 cssim verify --decoder "$project/tools/adapters/trc_pkt_lister" "${cases[@]}"
}

test_perf_gives_the_expected_results() {
    expect_status 0 cssim verify --decoder "$project/tools/adapters/perf-script" \
        "$project/traces/etm4-user-only"
    expect_text out ': 220 instructions'
}

# verify_edited STATUS CASE SED_SCRIPT: the decoder is the expected result itself, edited.
verify_edited() {
    # shellcheck disable=SC2016
    echo 'sed -E "$1" "$2/expected.txt"' >decoder
    expect_status "$1" cssim verify --decoder "sh decoder '$3'" "$project/traces/$2"
}

test_a_wrong_decoder_is_caught() {
    local edit
    verify_edited 0 etm4-first ''
    verify_edited 0 etm4-first 's/ (isa|taken|el|context)=\w+//g; s/$/\r/'
    # shellcheck disable=SC2016
    for edit in 4d 4p '$d' '$p' s/taken=0/taken=1/ s/el=1/el=0/ s/count=7/count=6/ s/a64/a32/ \
        s/end=0x400020/end=0x400024/ s/context=0x1/context=2/ s/number=14/number=15/ \
        s/return=0x400028/return=0x400024/ /^exception/d d; do
        verify_edited 1 etm4-first "$edit"
    done
    verify_edited 1 etm4-first s/taken=0/taken=1/
    expect_text out 'etm0 differs at line 6'
    expect_text out 'expected: range start=0x400008 .* taken=0'
    verify_edited 0 etm4-overflow ''
    verify_edited 1 etm4-overflow /^gap/d
    verify_edited 0 stm-messages ''
    verify_edited 1 stm-messages 's/value=0x1234 /value=0x1235 /'
    verify_edited 2 etm4-first 's/count=7/count=x/'
    expect_text err "line 3 of the decoder's output: 'count=x' has a bad value"
    expect_status 2 cssim verify --decoder ./missing "$project/traces/etm4-first"
    expect_status 1 cssim verify --decoder false "$project/traces/etm4-first"
}

test_many_runs_are_reported_as_tap_and_junit() {
    cp -r "$project/traces/etm4-first" 'a<b'
    flip_bit 'a<b/snapshot/tmc_etr0.bin' 37 1
    expect_status 2 cssim verify --tap --junit report.xml "$project/traces/etm4-first" 'a<b' missing
    expect_equal "$(grep -oE '^(1\.\.3|(not )?ok [0-9])' out | paste -sd,)" '1..3,ok 1,not ok 2,not ok 3'
    expect_text report.xml 'tests="3" failures="1" errors="1"'
    expect_text report.xml 'name="a&lt;b"'
    expect_text report.xml '<failure message="etm0 differs at byte'
}
