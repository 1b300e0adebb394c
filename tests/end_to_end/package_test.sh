# shellcheck shell=bash
# The program as it is installed.
# shellcheck disable=SC2154 # helpers.sh sets project

build=$(dirname "$(command -v cssim)")/..

test_the_debian_package_records_and_boots() {
    # For makefiles CPack would first build every target, under the other tests' feet.
    expect_status 0 cpack --config "$build/CPackConfig.cmake" -D CPACK_CMAKE_GENERATOR=Ninja -B made
    dpkg-deb --field made/cssim_*.deb Depends >depends
    expect_text depends 'libopencsd1'
    expect_text depends 'ninja-build'
    dpkg-deb --extract made/cssim_*.deb 'a place, with "marks"'
    PATH="$PWD/a place, with \"marks\"/usr/bin:$PATH"
    if grep -rl -- "$project" a\ place*/usr/{bin,libexec,share}; then
        fail "the package names the checkout"
    fi

    record -- "$(debian_programs)/usr/bin/busybox" true
    verify_all
    expect_status 0 boot -- cat /sys/bus/coresight/devices/tmc_etf0/buffer_size
    expect_text out '^0x[0-9a-f]+'
}

test_the_manual_page_has_every_command_and_option() {
    local command option
    MANWIDTH=200 man --warnings --local-file "$build/tools/package/cssim.1" >page 2>err
    expect_no_text err .
    for command in $(cssim --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        expect_status 0 cssim "$command" --help
        expect_text out "^  cssim $command( |\$)"
        expect_text out '^Examples?:'
        while read -r option; do
            expect_text page "$option"
        done < <(grep -oE -- '--[a-z-]+' out | grep -vx -e --help)
    done
    expect_text page '--software-fifo'
}

completions() {
    COMP_WORDS=(cssim "$@")
    COMP_CWORD=$#
    _cssim cssim "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

test_completion() {
    # shellcheck source=tools/package/completion.sh
    source "$project/tools/package/completion.sh"
    expect_equal "$(completions rec)" record
    expect_equal "$(completions record --soft)" --software-fifo
    expect_equal "$(completions boot -p et)" 'ete etm3 etm4'
    expect_equal "$(completions record -- program --soft)" ''
}
