# shellcheck shell=bash disable=SC2154 # the helpers set project and the counts
# The STM, CTIs, CATU, legacy ETB and TPIU under Linux's drivers.

# Lists the STM's packets in a file of frames, into the file packets.
list_stm() {
    rm -rf listed
    cp -r run/snapshot listed
    cp "$1" listed/stm0.bin
    printf '[trace_buffers]\nbuffers=b\n[b]\nname=stm0\nfile=stm0.bin\nformat=coresight\n' >listed/trace.ini
    printf '[source_buffers]\nstm0=stm0\n' >>listed/trace.ini
    trc_pkt_lister -ss_dir listed "${@:2}" -logstdout -logfilename /dev/null >packets
    expect_no_text packets 'BAD_SEQUENCE|RESERVED'
}

# The text that the data packets spell.
stm_text() {
    printf '%b' "$(sed -nE 's/.*Data=0x([0-9a-f]+).*/\1/p' packets |
        awk '{ for (i = length($0) - 1; i > 0; i -= 2) printf "\\x%s", substr($0, i, 2) }' | sed 's/\\x00//g')"
}

verify_messages() {
    expect_status 0 cssim verify run --trace "$1"
    expect_text out '; [1-9][0-9]* STM messages compared'
}

test_every_component() {
    compile stm_mapper -static
    in_guest -p full --copy stm_mapper --append iomem=relaxed <<'END'
stm_policy
modprobe -a stm_console stm_ftrace
say() { echo "$*" | taskset -c 2 tee /dev/stm0; }
linked() {
    echo stm0 >/sys/class/stm_source/$1/stm_source_link
    echo "$2" >$3
    echo . >/sys/class/stm_source/$1/stm_source_link 2>/dev/null || true
}
by_stm device tmc_etf0 say 'through the device'
by_stm mapped tmc_etb0 taskset -c 3 ../stm_mapper mapped
by_stm console tmc_etr0 linked console '<2>through the console' /dev/kmsg
by_stm ftrace tmc_etr0 linked ftrace 'through ftrace' /sys/kernel/tracing/trace_marker

# The STM's trigger crosses the matrix, stops the legacy ETB, and comes back as a hardware event.
echo 1 5 >$devices/cti_sys0/channels/trigin_attach
echo 1 1 >$devices/cti_sys1/channels/trigout_attach
echo 1 4 >$devices/cti_sys0/channels/trigout_attach
echo 1 >$devices/stm0/hwevent_enable
# Closing the device disables the STM.
around_trigger() { { echo 'before the trigger'; ../stm_mapper mapped trigger; echo 'after the trigger'; } >/dev/stm0; }
by_stm stopped etb0 around_trigger

echo catu >$devices/tmc_etr0/buf_mode_preferred
echo 0x180000 >$devices/tmc_etr0/buffer_size
by_stm catu tmc_etr0 say 'through the catu'
by_perf catu -e cs_etm/@tmc_etr0/ --per-thread -- true
by_perf etb -e cs_etm/@etb0/u --per-thread -- true

# Linux stops a TPIU and never starts it, which is left to a debugger.
devmem 0xc00cfb0 32 0xc5acce55
devmem 0xc00c304 32 2
by_stm port tpiu0 say 'out of the port'
END
    verify_captures 20000 kept/{catu,etb}.data
    expect_stats '.components | .catu0.translations > 0 and .stm0.masters.cpu2.non_secure == 66 and
        .stm0.events == 1 and .cti_sys1.outputs_raised == 1'
    local name
    for name in device console ftrace catu; do
        verify_messages kept/$name.bin
        list_stm kept/$name.bin
        stm_text | grep -aq "through \(the \)\?$name" || fail "$name.bin lacks its message"
    done
    verify_messages kept/mapped.bin
    list_stm kept/mapped.bin
    sed -nE 's/^Idx[^\t]*\t([A-Z0-9]+):[^=]*(=0x[0-9a-f]+)?.*/\1\2/p' packets | xargs >summary
    expect_text summary 'M8=0x43 C16=0x0101 D8=0xa1 D16=0xb2b1 D32M=0xc4c3c2c1 D64=0xd8d7d6d5d4d3d2d1 FLAGTS'
    verify_messages kept/stopped.bin
    list_stm kept/stopped.bin
    stm_text >text
    expect_text text 'before the trigger'
    expect_no_text text 'after the trigger'
    list_stm run/tpiu0.port -tpiu
    stm_text | grep -aq 'out of the port'

    # One wrong bit in a message is found, in a capture and in the run.
    flip_bit kept/device.bin 27 2
    expect_status 1 cssim verify run --trace kept/device.bin
    flip_bit run/snapshot/stm0.bin 24 2
    expect_status 1 cssim verify run
    expect_text out 'written: 64 bits of data, 0x[0-9a-f]+, on channel 0 of master 0x42'
}

test_a_32_bit_guest_is_warned_of_split_and_dropped_writes() {
    compile_armhf stm_mapper -static
    in_guest -p ptm --cpus 1 --copy stm_mapper --set stm0.wide-writes=high-first --set stm0.write-cycles=1 \
        --set bus.clock=1M <<'END'
stm_policy
by_stm wide tmc_etr0 ../stm_mapper mapped flood
END
    expect_text err 'warning: stm0: [0-9]+ 64-bit writes arrived as two halves'
    expect_text err 'warning: stm0: [0-9]+ invariant writes were dropped'
    verify_messages kept/wide.bin
    list_stm kept/wide.bin
    grep -A1 Data=0xd8d7d6d5 packets | grep -q 'D32:.*Data=0xd4d3d2d1'
    expect_text packets MERR
}
