# shellcheck shell=bash
# --vcd with Linux's drivers.

test_shows_what_the_driver_enables() {
    expect_status 0 boot --vcd waves.vcd -- sh -c \
        'cd /sys/bus/coresight/devices && echo 1 >tmc_etf0/enable_sink &&
            echo 1 >etm0/enable_source && echo 0 >etm0/enable_source'
    expect_text waves.vcd '^stracing '
    expect_text waves.vcd '^sstopped '
    expect_status 0 vcd2fst waves.vcd waves.fst
}
