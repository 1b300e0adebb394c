# shellcheck shell=bash disable=SC2034,SC2154 # guest_helpers.sh comes first
# For the guests of the field reports.

sysfs_command=(true)
current=boot

# step NAME: gives the cue for the faults of the next step, and starts its kernel log afresh.
step() {
    dmesg -c >"$current.log"
    current=$1
    read -r _ <"$cue_file"
}

# So that a capture through sysfs is short. The lower bit keeps the start-stop logic started.
exclude_kernel() {
    echo 0x48000000 | tee "$devices"/etm?/mode >/dev/null
}

# enable DEVICE FILE
enable() {
    echo 1 >"$devices/$1/$2"
}

# refused COMMAND...: keeps its complaint.
refused() {
    if "$@" 2>"$current.refusal"; then
        echo "$* was not refused" >&2
        return 1
    fi
}

# on_cpu0 NAME EVENT_OPTIONS [COMMAND...]
on_cpu0() {
    taskset -c 0 perf record -q --no-buildid --no-bpf-event --synth=no -o "$1.data" \
        -e "cs_etm/$2/u" --per-thread -m ,64K -- "${@:3}"
}
