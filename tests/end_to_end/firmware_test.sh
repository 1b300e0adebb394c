# shellcheck shell=bash disable=SC2154 # verify sets the counts, and helpers.sh the project
# cssim run, on bare-metal ELF files.

examples=$(dirname "$(command -v cssim)")/../firmware/examples

# run_example NAME [OPTION...]
run_example() {
    expect_status 0 cssim run "$examples/$1.elf" -o run --strict --timeout 300 "${@:2}"
}

# Verifies, and sets what one sink holds. The firmware's own count of its bytes must agree.
verify_sink() {
    verify
    # The store that turns the unit off comes after its last branch.
    ((lost == 0 && filtered < 8))
    read -r held exceptions messages < <(sed -nE \
        "s/.*; $1 holds ([0-9]+) instructions, ([0-9]+) exceptions and ([0-9]+) STM.*/\1 \2 \3/p" verdict)
    expect_text run/console.log "took $(stat -c %s "run/sinks/$1/snapshot/$1.bin") bytes"
    list_packets "run/sinks/$1"
}

# verify_whole SINK INTERRUPTS
verify_whole() {
    verify_sink "$1"
    expect_equal "$held" "$compared"
    ((exceptions >= $2))
    expect_equal "$(decoded_instructions)" "$held"
}

# bare ARCHITECTURE ENTRY [FLAG...]
bare() {
    local compiler=compile
    [ "$1" = arm64 ] || compiler=compile_armhf
    $compiler bare_metal -static -nostdlib -Wl,--entry="$2",-Ttext-segment=0x40200000 "${@:3}"
}

test_discovery_finds_what_show_lists() {
    local pair
    for pair in arm64:full armhf:ptm; do
        run_example "discover-${pair%:*}" -p "${pair#*:}"
        cut -d' ' -f1 out | sort >found
        cssim show "${pair#*:}" | grep -oE '0xc[0-9a-f]{6}\b' | sort -u >listed
        cmp found listed
    done
    expect_equal "$(grep -c 'PTM or ETMv3' out)" 4
    # A board's tree has no ROM table, and its components move.
    run_example discover-arm64 -p juno
    expect_equal "$(grep -c ETMv4 out)" 6
    run_example discover-arm64 --cpus 2
    expect_equal "$(grep -c ETMv4 out)" 2
}

test_the_etf_and_etr_examples() {
    local pair
    for pair in arm64:full arm64:mixed armhf:ptm armhf:etm3; do
        run_example "etf-${pair%:*}" -p "${pair#*:}" --set 'tmc_etf0.ram-size=128K'
        verify_whole tmc_etf0 8
    done
    for pair in arm64:etm4 armhf:ptm; do
        run_example "etr-${pair%:*}" -p "${pair#*:}"
        verify_whole tmc_etr0 16
        expect_stats '.sinks | length == 1 and .[0].bytes > 3 * 4096'
    done
}

test_a_sink_that_wraps_holds_the_end() {
    run_example etf-arm64 --set tmc_etf0.ram-size=2K
    expect_text err 'tmc_etf0 holds only its last 2048 bytes'
    verify_sink tmc_etf0
    ((held > 0 && held < ran))

    run_example trbe-arm64 -p ete
    expect_stats '.sinks == [{name: "trbe0", format: "raw", bytes: 8192, wrapped: true}]'
    verify_sink trbe0
    ((held > ran / 10 && held < ran && exceptions > 1))
    expect_status 1 cssim run "$examples/trbe-arm64.elf" -o run
    expect_text out 'has no TRBE'
}

test_every_other_kind_of_sink() {
    local mode sink
    for mode in CATU TABLE; do
        compile firmware_sinks -DTHROUGH_CATU="$([ $mode = CATU ] && echo 1 || echo 0)" -static -nostdlib \
            -ffreestanding -mgeneral-regs-only -mstrict-align -I"$project"/firmware{,/examples} \
            -T "$project/firmware/examples/board/link.ld" -Wl,--build-id=none "$examples/board-arm64.o"
        expect_status 0 cssim run firmware_sinks -p full -o run --timeout 300
        expect_stats '[.sinks[] | [.name, .format, .wrapped]] == [["tmc_etr0", "frames", true],
            ["tmc_etb0", "raw", false], ["etb0", "frames", true], ["tpiu0", "frames", false]]'
        verify
        for sink in tmc_etb0 tpiu0; do
            expect_text verdict "$sink holds $compared instructions"
        done
        expect_stats '.sinks[0].bytes == 8192'
        expect_text verdict 'tmc_etr0 holds [0-9]{4,} instructions'
        list_packets run/sinks/tmc_etb0
    done
}

test_the_cross_trigger_example() {
    local pair
    for pair in "arm64:trace unit's trigger" armhf:pulse; do
        run_example "cross_trigger-${pair%:*}"
        expect_text out "${pair#*:} stopped the ETF"
        verify_sink tmc_etf0
        # The fault is in the fourth interrupt of eight.
        expect_equal "$exceptions" 4
        ((held > ran * 45 / 100 && held < ran * 55 / 100))
    done
}

test_the_stm_example() {
    local pair
    # 8 and 20 bytes in the widest stores, 8 of 4 bytes, and a flag after each of the 10.
    for pair in arm64:22 armhf:25; do
        run_example "stm-${pair%:*}"
        verify_sink tmc_etf0
        expect_equal "$messages" "${pair#*:}"
        # "star", of its first message.
        expect_text decoded 72617473
    done
}

test_verify_finds_damage_in_a_sink() {
    local file=run/sinks/tmc_etf0/snapshot/tmc_etf0.bin
    run_example etf-arm64
    cp -r run first
    run_example etf-arm64 --step --vcd bus.vcd
    expect_text bus.vcd tmc_etf0
    cmp $file first/${file#run/}
    flip_bit $file 1001 3
    expect_status 1 cssim verify run
    expect_text out "MISMATCH.* in ${file#run/}, byte 1001 "
    head -c 1024 first/${file#run/} >$file
    expect_status 1 cssim verify run
    rm $file
    expect_status 2 cssim verify run

    touch run/sinks/tmc_etf0/notes
    expect_refusal 125 'holds sinks/tmc_etf0/notes' cssim run "$examples/etf-arm64.elf" -o run
}

test_the_register_log_has_its_symbols() {
    local architecture
    for architecture in arm64 armhf; do
        run_example "etf-$architecture" --log-registers log
        expect_text log 'cpu0 write tmc_etf0\.CTL.* by mmio_write\+0x'
        expect_text run/flow/symbols ' collatz_steps$'
        expect_text run/flow/symbols ' interrupt_entry$'
    done
}

test_gdb_can_step_it() {
    local port=$((20000 + $$ % 10000))
    cssim run "$examples/etf-arm64.elf" -o run --gdb $port --timeout 300 >out 2>err &
    wait_for_text err 'waiting for gdb'
    gdb-multiarch -q -batch -nx "$examples/etf-arm64.elf" -ex "target remote 127.0.0.1:$port" \
        -ex 'break stop_tmc' -ex continue -ex 'x/wx 0xc002020' -ex 'x/wx 0x40000000' -ex stepi \
        -ex delete -ex continue >debugged 2>&1 || true
    wait $!
    expect_text debugged '0xc002020:.0x00000001'
    expect_text debugged '0x40000000:.0xedfe0dd0'
    verify_whole tmc_etf0 8
}

test_each_way_to_end() {
    local architecture
    for architecture in arm64 armhf; do
        bare $architecture talks
        expect_status 43 cssim run bare_metal -o run
        expect_equal "$(cat out)" 'abc SHFB'
        cmp out run/console.log
        expect_stats '.exit_status == 43'
        [ ! -e made ]

        bare $architecture crashes
        expect_status 123 cssim run bare_metal -o run
        expect_text err 'exception at crashes_in_c\+0x0, and has set no vector table'
        bare $architecture spins
        expect_status 124 cssim run bare_metal -o run
        expect_text err 'it spins at spins_in_c\+0x0'
    done
    bare arm64 sleeps
    expect_status 124 cssim run bare_metal -o run
    expect_text err 'hung, with CPU 0 at sleeps_in_c'
    bare arm64 counts
    expect_status 124 cssim run bare_metal -o run --timeout 2
    expect_text err 'timed out after 2 s, with CPU 0 at counts_in_c'
    bare arm64 powers_off -Wl,-Ttext-segment=0x80000000
    expect_status 0 cssim run bare_metal -o run
    bare arm64 resets
    expect_status 123 cssim run bare_metal -o run
    bare arm64 starts_another
    expect_status 7 cssim run bare_metal -o run
    bare arm64 forgets_to_unlock
    expect_status 122 cssim run bare_metal -o run --strict
    expect_text err 'forgets_to_unlock\+0xc'
    bare arm64 tells_level -Wl,-Ttext-segment=0x40000000
    expect_status 1 cssim run bare_metal -o run
    expect_status 2 cssim run bare_metal -o run --el 2
    bare arm64 echoes
    expect_status 0 cssim run bare_metal -o run --interactive --timeout 100 <<<a
    expect_equal "$(cat out)" b
}

test_unfit_files_are_refused() {
    compile behaviours -pthread
    expect_refusal 125 'is a Linux program' cssim run behaviours
    compile behaviours -pthread -static
    expect_refusal 125 'is a Linux program' cssim run behaviours
    compile bare_metal -c
    expect_refusal 125 'is not a linked program' cssim run bare_metal
    expect_refusal 125 'not for little-endian arm64 or armhf' cssim run "$(command -v cssim)"
    bare arm64 talks -Wl,-Ttext-segment=0x8000000
    expect_refusal 125 'at 0x8000000, and RAM is from 0x40000000 to 0xbfffffff' cssim run bare_metal
    bare arm64 talks -Wl,-Tbss=0xbffffffe
    expect_refusal 125 'and RAM is from' cssim run bare_metal
    bare arm64 0x60000000
    expect_refusal 125 'starts at 0x60000000, where it loads nothing' cssim run bare_metal
    head -c 70000 "$examples/etf-arm64.elf" >short.elf
    expect_refusal 125 'is cut short' cssim run short.elf
    expect_refusal 125 'is for arm64.* -p etm4' cssim run "$examples/etf-arm64.elf" -p ptm
    expect_refusal 125 'is for armhf.* -p ptm' cssim run "$examples/etf-armhf.elf" -p ete
    echo 'platform etm4' >text.scn
    expect_refusal 2 'are for firmware' cssim run text.scn --gdb 1234
    [ ! -e cssim.out ]
}
