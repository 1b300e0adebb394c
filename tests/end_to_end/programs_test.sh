# shellcheck shell=bash disable=SC2154 # verify sets the counts
# What programs do: faults, signals, threads, children, changing code, and dying.

test_decode_equals_an_untouched_qemus_log() {
    compile freestanding -static -nostdlib -Wl,--entry=begin
    record -- ./freestanding
    verify_all
    list_packets
    grep -oE 'range=0x[0-9a-f]+:\[0x[0-9a-f]+' decoded | perl -ne \
        '/0x(\w+):.0x(\w+)/; for ($a = hex $1; $a < hex $2; $a += 4) { printf "%x\n", $a }' >ours

    qemu-aarch64 -cpu neoverse-n1 "$(one_at_a_time qemu-aarch64)" -d exec,nochain -D log ./freestanding
    sed -nE 's|^Trace [^[]*\[[0-9a-f]+/0*([0-9a-f]+)/.*|\1|p' log >theirs
    cmp ours theirs
    (($(wc -l <theirs) > 100000))
}

test_faults_are_traced_with_their_kinds() {
    compile behaviours -static
    record -- ./behaviours faults
    verify_all
    list_packets
    expect_equal "$(grep -oE 'I_EXCEPT : Exception.; +[A-Za-z ]+' decoded | sed 's/.*; *//' |
        grep -v Call | paste -sd,)" \
        'Data Fault,Trap,Inst Debug,Inst Fault,Alignment,Alignment,Data Fault'
}

test_asynchronous_signals() {
    compile behaviours
    record -- ./behaviours timer
    verify_all
    expect_stats '.components.etm0.exceptions > 40'
}

test_a_crash_leaves_a_valid_trace() {
    compile behaviours
    ulimit -c 0
    expect_status 139 cssim record -o run -- ./behaviours crash
    expect_text err 'ended by signal 11'
    verify_all
    expect_status 42 cssim record -o run -- ./behaviours
    expect_stats '.exit_status == 42'
}

# interrupt SIGNAL STATUS TARGET, where TARGET is cssim, qemu or group.
interrupt() {
    local status=0 pid
    rm -f out
    set -m
    cssim record -o run -- ./behaviours spin >out 2>err &
    pid=$!
    set +m
    wait_for_text out spinning
    qemu_pid=$(pgrep -P "$pid")
    case $3 in
    cssim) kill -"$1" "$pid" ;;
    qemu) kill -"$1" "$qemu_pid" ;;
    group) kill -"$1" -- -"$pid" ;;
    esac
    wait "$pid" || status=$?
    expect_equal "$status" "$2"
}

test_an_interrupt_leaves_a_valid_trace() {
    compile behaviours
    interrupt INT 130 group
    verify_all
    interrupt TERM 143 cssim
    verify_all
    interrupt KILL 137 qemu
    verify_all
}

test_killing_cssim_keeps_the_earlier_run_and_leaves_nothing_behind() {
    compile behaviours
    expect_status 42 cssim record -o run -- ./behaviours
    cp -r run earlier
    interrupt KILL 137 cssim
    diff -r run earlier
    # A dead process that nobody has waited for has no program.
    timeout 10 sh -c "while [ -e /proc/$qemu_pid/exe ]; do sleep 0.1; done"
    expect_status 42 cssim record -o run -- ./behaviours
    expect_equal "$(find . -name '.run*')" ''
}

test_threads_run_on_every_cpu() {
    compile behaviours
    record -- ./behaviours threads
    expect_text err '7 threads took turns'
    expect_stats '[.components[] | select(.kind == "ETMv4" and .instructions > 100000)] | length == 4'
    verify_all
    list_packets
    expect_equal "$(decoded_instructions)" "$ran"

    # Each thread takes its loop's branch 39,999 times, and perf must give each its own.
    perf script -i run/perf.data -F tid,ip,sym,addr --itrace=b >branches
    expect_equal "$(awk '$2 == $4 || $3 == $6 { if ($3 == "work_in_thread") print $1 }' branches |
        sort | uniq -c | awk '$1 >= 39999 && $1 <= 80010' | wc -l)" 6

    record -m 16K -- ./behaviours threads
    verify
    record -- ./behaviours threads forever
    verify_all
}

test_children_run_and_are_named() {
    compile behaviours
    expect_status 42 cssim record -o run -- ./behaviours child ./behaviours
    expect_text err 'forked 1 child process, not traced'
    verify_all
    ((ran < 200000))
    record -- ./behaviours replace /bin/echo hello
    expect_text out '^hello$'
    expect_text err 'the trace ends where the program executed /bin/echo'
    verify_all
}

test_changing_code_is_followed_and_named() {
    compile behaviours
    record -- ./behaviours jit
    expect_text err 'code changed at addresses already traced'
    expect_text err 'perf cannot decode [0-9]+ bytes of code that are in no file'
    verify_all

    compile library -shared -fPIC
    mv library one.so
    compile library -shared -fPIC -DROUNDS=3
    cp one.so two.so
    record -- ./behaviours swap ./one.so ./library ./two.so
    verify_all
    record -- ./behaviours swap ./one.so
    expect_no_text err 'code changed|perf'
}

test_runs_repeat_byte_for_byte() {
    compile behaviours
    COLOUR=red record -- ./behaviours observe
    expect_text out '^5000000 4999999 5000000 0$'
    expect_text out '^1735689600 \(null\)$'
    expect_text out '^slept 300 ms$'
    mv run first
    mv out first.out
    COLOUR=green EXTRA=variable record -- ./behaviours observe
    cmp out first.out
    diff -r run first

    COLOUR=blue record --env COLOUR -- ./behaviours observe
    expect_text out ' blue$'
    COLOUR=red record --live -- ./behaviours observe
    expect_text out "^$(date +%s | cut -c1-5)[0-9]+ red$"
    expect_no_text out "5000000|$(head -c 12 first.out)"
    verify_all
}

test_python_and_perl_repeat() {
    local root copy
    root=$(debian_programs)
    # Python lists its folder, so that must hold the same names each time.
    mkdir kept
    touch out err
    for copy in first second; do
        record -- "$root/usr/bin/python3" -B -c \
            'import os, time; time.sleep(0.01); print({"a", "b"}, os.urandom(4), time.time(), os.listdir())'
        expect_no_text out draft
        mv run "kept/python-$copy"
        # shellcheck disable=SC2016
        record -- "$root/usr/bin/perl" -e '%h = map { $_ => rand } "a" .. "z"; print %h, $$'
        mv run "kept/perl-$copy"
    done
    diff -rq kept/python-first kept/python-second
    diff -rq kept/perl-first kept/perl-second
}

test_memory_does_not_grow_with_the_run() {
    local busybox
    busybox=$(debian_programs)/usr/bin/busybox
    head -c 100M /dev/zero >input
    /usr/bin/time -f %M -o peak cssim record -o run -- "$busybox" sha256sum input >out 2>err
    expect_stats '.instructions > 5e9'
    (($(cat peak) < 64 * 1024))
}
