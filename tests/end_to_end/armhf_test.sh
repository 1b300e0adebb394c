# shellcheck shell=bash disable=SC2154,SC2016 # verify sets the counts; perl expands
# Recording 32-bit programs.

readonly data_trace=cs_etm/data_addresses,data_values/u

armhf_busybox() {
    echo "$("$project/tools/setup/programs" --armhf busybox)/usr/bin/busybox"
}

test_busybox_verifies_and_perf_decodes_it() {
    local busybox platform
    busybox=$(armhf_busybox)
    for platform in '' '-p etm3' '-p etm4' '-p ete'; do
        # shellcheck disable=SC2086
        record $platform -- "$busybox" factor 1234567890
        expect_text out ': 2 3 3 5 3607 3803$'
        verify_all
        perf script -i run/perf.data --itrace=i1i -F ip,sym >instructions 2>err
        expect_equal "$(wc -l <instructions)" "$ran"
        expect_text instructions __libc_start_main
        [ -n "$platform" ] || expect_stats '.platform == "ptm" and .flow.aarch32 == 1'
    done
}

# Turns QEMU's log into a line for each instruction: its address, and N if its condition fails.
list_logged_instructions() {
    arm-linux-gnueabihf-objdump -d mixed32 | perl -e '
        /^ *(\w+):\t(\w)\w{7} / and $a32{hex $1} = hex $2 while <STDIN>;
        while (<>) {
            $pc = hex $1 if /R15=(\w+)/;
            next unless /^PSR=(\w+)/ and $pc < 0xFFFF0000;
            $psr = hex $1;
            ($n, $z, $c, $v) = map { $psr >> $_ & 1 } 31, 30, 29, 28;
            $condition = !($psr & 0x20) ? $a32{$pc} : $psr & 0x06000C00 ? $psr >> 12 & 15 : 14;
            $holds = ($z, $c, $n, $v, $c && !$z, $n == $v, $n == $v && !$z)[$condition >> 1];
            printf "%x %s\n", $pc, $condition < 14 && !$holds != ($condition & 1) ? "N" : "E";
        }' log
}

# Follows the log through the decoded ranges. Only an ETMv3 shows each condition that failed.
compare_with_log() {
    perl -e '
        open LOG, "logged";
        while (<STDIN>) {
            /range=0x(\w+):.0x(\w+). num_i.(\d+). last_sz.(\d). .ISA=\w+. ([EN]) (.*)/ or next;
            ($first, $last, $count, $atom, $kind) = (hex $1, hex($2) - $4, $3, $5, $6);
            for $i (1 .. $count) {
                ($pc, $passed) = split " ", <LOG>;
                $shown = $i == $count ? $atom : "E";
                $is_branch = $i == $count && $kind =~ /BR/;
                die "$pc is not in $_" if $i == 1 && hex $pc != $first || $i == $count && hex $pc != $last;
                die "$pc is $passed in $_" if $is_branch ? $passed eq "N" && $shown eq "E"
                                                         : $ARGV[0] eq "etm3" && $shown ne $passed;
            }
        }
        die "the trace ends early" unless eof LOG' "$1" <decoded
}

test_mixed_code_equals_an_untouched_qemus_log() {
    local platform
    compile_mixed
    qemu-arm -cpu cortex-a15 "$(one_at_a_time qemu-arm)" -d cpu,nochain -D log ./mixed32
    list_logged_instructions >logged
    (($(grep -c N logged) > 1000 && $(wc -l <logged) > 20000))
    for platform in ptm etm3 etm4; do
        record -p $platform -- ./mixed32
        verify_all
        list_packets
        compare_with_log $platform
    done
}

test_data_trace_has_the_programs_own_values() {
    local state first
    for state in -marm -mthumb; do
        compile_armhf accesses32 $state
        record -p etm3 -e $data_trace --data-range table -- ./accesses32
        verify_all
        mv out expected
        (($(wc -l <expected) > 40))
        traced_accesses run | diff expected -
    done
    first=$(sed -n '1s/ .*//p' expected)
    expect_status 0 cssim replay run -o by-address --data-range "0x$first / 32"
    traced_accesses by-address | diff expected -
    record -p etm3 -e $data_trace -- ./accesses32
    verify_all
    (($(traced_accesses run | wc -l) > 30000))
}

test_faults_signals_threads_and_children() {
    local platform
    compile_armhf behaviours
    for platform in ptm etm3 etm4; do
        record -p $platform -- ./behaviours faults
        verify_all
        list_packets
        grep -oP 'I_EXCEPT : Exception.; +\K[A-Za-z ]+|Exception=\K[A-Za-z ]+|Excep=\K[A-Za-z ]+' decoded |
            grep -vE 'Call|SVC' | sed 's/ $//' | paste -sd, >>kinds
        record -p $platform -- ./behaviours timer
        verify_all
        record -p $platform -- ./behaviours threads
        verify_all
    done
    diff - kinds <<'END'
Data Fault,Undefined Instr,Prefetch Abort,Prefetch Abort,Prefetch Abort,Data Fault,Data Fault
Data Fault,Undefined Instr,Prefetch Abort,Prefetch Abort,Prefetch Abort,Data Fault,Data Fault
Data Fault,Trap,Inst Debug,Inst Fault,Inst Fault,Alignment,Data Fault
END
    record -p etm3 -- ./behaviours jit
    verify_all
    expect_status 42 cssim record -o run -- ./behaviours child ./behaviours
    expect_text err 'forked 1 child process, not traced'
    ulimit -c 0
    expect_status 139 cssim record -o run -p etm3 -- ./behaviours crash
    verify_all
}

test_runs_repeat_and_replay() {
    local options
    compile_armhf behaviours -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64
    record -p etm3 -e $data_trace -- ./behaviours observe
    expect_text out '^5000000 4999999 5000000 0$'
    expect_text out '^1735689600 \(null\)$'
    expect_text out '^slept 300 ms$'
    expect_stats '.flow == {aarch32: 1, conditions: 1, data: 1}'
    mv run whole
    mv out whole.out
    expect_status 0 cssim replay whole -o again
    diff -r whole again

    for options in 'etm3 -e cs_etm/data_addresses/u' 'etm3 -e cs_etm/cycacc/u' 'etm4 -e cs_etm/cycacc/u' \
        'ptm -e cs_etm/cycacc,timestamp,retstack/u'; do
        # shellcheck disable=SC2086
        record -p $options -- ./behaviours observe
        cmp out whole.out
        # shellcheck disable=SC2086
        expect_status 0 cssim replay whole -o again -p $options
        diff -r run/snapshot again/snapshot
        cmp run/perf.data again/perf.data
    done
    # A filter moves while the program runs, when code in its file first does.
    options="filter * @ /usr/arm-linux-gnueabihf/lib/ld-linux-armhf.so.3, filter observe"
    record --filter "$options" -- ./behaviours observe
    expect_status 0 cssim replay whole -o again -p ptm -e cs_etm//u --filter "$options"
    diff -r run/snapshot again/snapshot
    verify again

    expect_refusal 2 'lacks the conditions of instructions, which' cssim replay run -p etm3 -e cs_etm//u
    expect_refusal 2 'lacks the conditions .* and the addresses and values' \
        cssim replay run -p etm3 -e $data_trace
    record -p etm3 -- ./behaviours observe
    expect_refusal 2 'lacks the addresses and values of loads and stores' cssim replay run -e $data_trace
}

test_filters_take_t32_symbols() {
    local platform
    compile_mixed
    for platform in ptm etm3 etm4; do
        record -p $platform --filter 'filter count_signal, filter with_signal' -- ./mixed32
        verify
        ((filtered > 0 && lost == 0))
        expect_equal "$(perf script -i run/perf.data --itrace=i1i -F ip,sym 2>err |
            awk '{ print $2 }' | sort -u | paste -sd' ')" 'count_signal with_signal'
    done
}

test_mistakes_are_refused() {
    compile_armhf accesses32
    compile behaviours
    refuse() {
        expect_refusal 125 "$1" cssim record "${@:2}"
    }
    refuse 'etm0 of ptm traces only 32-bit code, and the program is arm64' -p ptm -- ./behaviours
    refuse 'only an ETMv3 has data trace' -e $data_trace -- ./accesses32
    refuse 'needs data trace; add -e' -p etm3 --data-range table -- ./accesses32
    refuse 'has no variable named main' -p etm3 -e $data_trace --data-range main -- ./accesses32
    refuse "add '/ SIZE'" -p etm3 -e $data_trace --data-range 0x1000 -- ./accesses32
    refuse 'holds no armhf /lib/ld-linux-armhf.so.3' --sysroot /usr/aarch64-linux-gnu -- ./accesses32
    expect_status 42 cssim record -o run -- ./behaviours
    expect_refusal 2 'traces only 32-bit code' cssim replay run -p etm3
    expect_refusal 125 'no armhf kernel image; give arch/arm/boot/zImage' boot -p ptm --kernel behaviours -- true
    expect_refusal 125 'is not built for armhf; build it with ARCH=arm ' boot -p etm3 --perf behaviours -- true
    expect_refusal 125 'boot takes 1 to 8' boot -p ptm --cpus 9 -- true
}
