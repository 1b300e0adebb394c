# shellcheck shell=bash
# Each command that has threads. tools/check runs this under TSan too, where a race is a failure.
# shellcheck disable=SC2154 # helpers.sh sets project

test_recording_verifying_and_sweeping() {
    head -c 60000 "$(debian_programs)/usr/bin/busybox" >input
    record -- "$(debian_programs)/usr/bin/busybox" gzip -c input
    verify_all
    expect_status 0 cssim sweep run --set 'etm*.fifo-size=64,128' --set tmc_etr0.latency=50,200 -o grid
    expect_equal "$(wc -l <grid/results.csv)" 5
}
