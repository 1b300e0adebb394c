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
