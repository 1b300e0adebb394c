# shellcheck shell=bash
# Shared by the end-to-end tests. Commands leave their output in the files out and err.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

fail() {
    echo "FAILED: $*" >&2
    grep -sIH '' out | tail -n 20 | cut -c1-200 >&2 || true
    grep -sIH '' err | tail -n 20 | cut -c1-200 >&2 || true
    exit 1
}

skip() {
    echo "SKIPPED: $*" >&2
    exit 77
}

# expect_status STATUS COMMAND...
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [ "$status" = "$expected" ] || fail "'$*' exited with $status, not $expected"
}

expect_text() {
    grep -qE -- "$2" "$1" || fail "$1 has no match for: $2"
}

expect_no_text() {
    if grep -E -m3 -- "$2" "$1" >&2; then
        fail "$1 has a match for: $2"
    fi
}

expect_equal() {
    [ "$1" = "$2" ] || fail "'$1' is not '$2'"
}

# expect_stats JQ_CONDITION [RUN]
expect_stats() {
    jq -e "$1" "${2:-run}/stats.json" >/dev/null || fail "in stats.json, not: $1"
}

# expect_refusal STATUS PATTERN COMMAND...: one line of complaint, and no other output.
expect_refusal() {
    expect_status "$1" "${@:3}"
    expect_text err "$2"
    expect_equal "$(cat out err | wc -l)" 1
}

cssim_commands() {
    cssim --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p'
}

debian_programs() {
    "$project/tools/setup/programs" busybox python3 perl
}

# compile NAME [FLAG...]
compile() {
    aarch64-linux-gnu-gcc -O1 -o "$1" "$project/tests/end_to_end/programs/$1.c" "${@:2}"
}

compile_armhf() {
    arm-linux-gnueabihf-gcc -O1 -mfpu=neon -o "$1" "$project/tests/end_to_end/programs/$1.c" "${@:2}"
}

compile_mixed() {
    compile_armhf mixed32 -static -nostdlib -Wl,--entry=begin
}

# one_at_a_time QEMU: its option for blocks of one instruction.
one_at_a_time() {
    if [[ $("$1" -h) == *-one-insn-per-tb* ]]; then
        echo -one-insn-per-tb
    else
        echo -singlestep
    fi
}

record() {
    expect_status 0 cssim record -o run "$@"
}

# Verifies, and sets the four counts that verify prints.
verify() {
    cssim verify "${@:-run}" >verdict 2>&1 || fail "$(cat verdict)"
    read -r ran compared filtered lost < <(sed -E \
        's/.*: ([0-9]+) instructions run, ([0-9]+) compared, ([0-9]+) filtered, ([0-9]+) (lost|not in it).*/\1 \2 \3 \4/' verdict)
    expect_equal "$ran" $((compared + filtered + lost))
}

verify_all() {
    verify "$@"
    expect_equal "$compared" "$ran"
}

# Decodes a run's snapshot into the file decoded. The lister exits with 0 whatever goes wrong.
list_packets() {
    trc_pkt_lister -ss_dir "${1:-run}/snapshot" -decode -logstdout -logfilename /dev/null >decoded
    expect_no_text decoded 'OCSD_ERR|fatal|Unable to|not found|BAD_SEQUENCE|RESERVED|ADDR_NACC'
}

decoded_instructions() {
    grep -oE 'num_i\([0-9]+' decoded | awk -F'(' '{ total += $2 } END { print total }'
}

# traced_accesses RUN [BUFFER]: each address and value in the data trace. OpenCSD finds the packets,
# but misreads an address of more than one byte, so this reads their bytes.
traced_accesses() {
    trc_pkt_lister -ss_dir "$1/snapshot" ${2:+-src_name "$2"} -pkt_mon -logstdout -logfilename /dev/null |
        perl -ne '
        /\[(.*)\];\s*NORM_DATA/ or next;
        ($header, @rest) = map { hex } split " ", $1;
        for ($shift = 0, $more = $header & 0x20; $more; $shift += 7) {
            $byte = shift @rest;
            $sent = $sent & ~(0x7F << $shift) | ($byte & 0x7F) << $shift;
            $more = $byte & 0x80;
        }
        $address = $header & 0x20 ? $sent : $address + 4;
        printf "%x %x\n", $address, unpack "V", pack "C4", @rest'
}

# flip_bit FILE OFFSET BIT
flip_bit() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N1 "$1")
    printf '%b' "\\$(printf '%03o' $((byte ^ 1 << $3)))" |
        dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

wait_for_text() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        if grep -qs -- "$2" "$1"; then
            return
        fi
        sleep 0.1
    done
    fail "$1 never said: $2"
}

boot() {
    cssim boot --timeout 600 "$@"
}

# Runs the script on standard input in a guest, and unpacks the files that it keeps into kept/.
in_guest() {
    cat "$project/tests/end_to_end/guest_helpers.sh" - >script
    expect_status 0 boot -o run "$@" <script
    rm -rf kept
    mkdir kept
    tar -xf out -C kept --warning=no-timestamp
    rm out
    expect_no_text run/console.log '(coresight|tmc|trbe|et[me]).*(imeout|ailed|rror|nable to)'
    expect_stats '.instructions == .qemu_instructions - .trapped_instructions'
}

# Verifies the whole run, and then each capture, of which at least MINIMUM instructions must match.
# verify_captures MINIMUM FILE...
verify_captures() {
    local file
    verify
    for file in "${@:2}"; do
        verify run --trace "$file"
        ((compared >= $1)) || fail "$(cat verdict)"
    done
}
