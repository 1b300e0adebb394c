# shellcheck shell=bash
# shellcheck source=tests/end_to_end/explore_helpers.sh
source "${project:?}/tests/end_to_end/explore_helpers.sh"

# Leaves the page as its scripts have made it in the file dom, and their complaints in err.
browse() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --enable-logging=stderr)
    [ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
    expect_status 0 timeout 300 chromium "${flags[@]}" --user-data-dir="$(mktemp -d -p .)" \
        --dump-dom "file://$PWD/report.html"
    expect_no_text err CONSOLE
    tr '\n' ' ' <out | sed 's|.*<body><main>||; s|</main>.*||' >dom
    rm out
}

test_a_run_shows_its_own_losses_and_where_its_bytes_went() {
    compile marked -static -nostdlib -e begin -fno-ipa-icf
    record --set bus.clock=200MHz -m 4K -- ./marked
    expect_status 0 cssim report run
    expect_text out '^programmed with no stalling and a circular buffer of 4K in tmc_etr0$'
    expect_text out "^etm0 lost $(jq .components.etm0.bytes_lost run/stats.json) bytes: .* etm0 made trace faster"
    expect_text out '^tmc_etr0 lost [0-9]+ bytes: its buffer of 4K wrapped'
    expect_text out '^overflows took most from torrent$'
    expect_equal "$(page_data '[.overflows_by_function[].overflows] | add')" \
        "$(jq .components.etm0.overflows run/stats.json)"

    record -- ./marked
    expect_status 0 cssim report run
    expect_equal "$(page_data '[.instructions, ([.functions[].bytes] | add), ([.packets[].bytes] | add)]')" \
        "$(jq -c '[.instructions, .components.etm0.bytes_written, .components.etm0.bytes_written]' run/stats.json)"
    expect_equal "$(page_data '[.functions[0].name, (.packets | max_by(.bytes).name)]')" '["torrent","addresses"]'
    expect_equal "$(page_data '.functions[] | select(.name == "start").instructions')" $((2 * 122))
    expect_equal "$(page_data '.timeline | (.bandwidth[0].values | add) * .step_us | round')" \
        "$(jq .components.etm0.bytes_written run/stats.json)"
    browse
    expect_text dom 'Nothing was lost'
    expect_equal "$(grep -o '<canvas [^>]*width=' dom | wc -l)" 4
    expect_text report.html 'Permission is hereby granted'
}

test_slow_memory_fills_each_fifo_before_it() {
    sweep --sources 1 --duration 100us --set source0.rate=1G --set tmc_etr0.latency=10000
    expect_status 0 cssim report grid
    expect_text out 'because tmc_etr0 could not write to memory fast enough'
    expect_equal "$(page_data '[.timeline.levels[] | select(.values[0] < 50 and (.values | max) > 90).name]')" \
        '["source0","tmc_etf0","tmc_etr0"]'
}

test_a_sweep_is_drawn_and_names_stay_text() {
    local name='=1+1,"</script><img src=x onerror=alert(1)>' folder='@<b>run'
    compile marked -static -nostdlib -e begin -fno-ipa-icf
    aarch64-linux-gnu-objcopy --redefine-sym "torrent=$name" marked
    record -- ./marked
    mv run "$folder"
    rm marked
    expect_status 0 cssim sweep "$folder" -o '<i>grid' --set 'etm*.fifo-size=256,64K' \
        --set etm0.link-width=2,4 --markers start,end
    grep -qF ",\"'=1+1,\"\"</script><img src=x onerror=alert(1)>\"," '<i>grid/results.csv'
    expect_text '<i>grid/results.csv' ",'@<b>run$"

    expect_status 0 cssim report '<i>grid'
    browse
    expect_no_text dom '<(img|b|i|script)[ >]'
    expect_text dom '<td>=1\+1,"&lt;/script&gt;&lt;img src=x onerror=alert\(1\)&gt;</td>'
    expect_text dom 'Trace report: &lt;i&gt;grid'
    expect_equal "$(grep -o 'title="row [1-4]: [0-9]*' dom | sed 's/.* //' | xargs)" \
        "$(column lost_bytes '<i>grid')"
    expect_text dom '<g class="bottleneck"><rect[^>]*></rect><text[^>]*>etm0_link<'
    expect_equal "$(grep -o '<canvas [^>]*width=' dom | wc -l)" 6
    expect_text dom 'id="settings"'
}
