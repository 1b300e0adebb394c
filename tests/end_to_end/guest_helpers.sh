# shellcheck shell=bash
# For the scripts that tests run inside a guest. What they leave in /root/kept comes back out.

set -Eeuo pipefail
trap 'echo "failed in the guest: $BASH_COMMAND" >&2' ERR
devices=/sys/bus/coresight/devices
sysfs_command=(ls -l /usr/bin)
mkdir kept
cd kept || exit
exec 4>&1 >../output
trap 'tar -c . >&4' EXIT

# by_perf NAME OPTION... -- COMMAND...
by_perf() {
    perf record -q --no-buildid --no-bpf-event -o "$1.data" "${@:2}"
}

# by_snapshot NAME OPTION...
by_snapshot() {
    # shellcheck disable=SC2016
    by_perf "$@" -S -- sh -c 'ls -l /usr/lib; kill -USR2 $PPID; sleep 0.05'
}

# by_sysfs NAME SINK SOURCE...
by_sysfs() {
    local name=$1 sink=$2 source
    shift 2
    echo 1 >"$devices/$sink/enable_sink"
    for source in "$@"; do
        echo 1 >"$devices/$source/enable_source"
    done
    taskset -c "$(cat "$devices/$1/cpu")" "${sysfs_command[@]}"
    for source in "$@"; do
        echo 0 >"$devices/$source/enable_source"
    done
    dd status=none bs=64K if="/dev/$sink" of="$name.bin"
    echo 0 >"$devices/$sink/enable_sink"
}

# every_perf_mode NAME EVENT_OPTIONS
every_perf_mode() {
    by_perf "$1-thread" -e "cs_etm/$2/u" --per-thread -- ls /
    by_perf "$1-cpu" -e "cs_etm/$2/" -- sh -c 'ls / | wc'
    by_perf "$1-system" -e "cs_etm/$2/" -a -- true
    by_snapshot "$1-snapshot" -e "cs_etm/$2/" -m ,64K
}

# Gives the STM a policy with the nodes default, mapped, console and ftrace.
stm_policy() {
    local policy=/sys/kernel/config/stp-policy/stm0:p_basic.test node first=0
    modprobe stm_p_basic
    mkdir $policy
    for node in default mapped console ftrace; do
        mkdir $policy/$node
        echo $first $((first + 255)) >$policy/$node/channels
        first=$((first + 256))
    done
}

# by_stm NAME SINK COMMAND...
by_stm() {
    echo 1 >"$devices/$2/enable_sink"
    echo 1 >"$devices/stm0/enable_source"
    "${@:3}"
    echo 0 >"$devices/stm0/enable_source"
    if [ -e "/dev/$2" ]; then
        dd status=none bs=64K if="/dev/$2" of="$1.bin"
    fi
    echo 0 >"$devices/$2/enable_sink"
}
