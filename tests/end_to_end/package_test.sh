# shellcheck shell=bash
# The program as it is installed.
# shellcheck disable=SC2154 # helpers.sh sets project

build=$(dirname "$(command -v cssim)")/..

# Makes the folder home, for a user who has no rights and whose cache already has QEMU and a guest.
make_a_user() {
    local folder place
    for folder in "$("$project/tools/setup/qemu" user)" "$("$project/tools/setup/qemu" system)" \
        "$("$project/tools/setup/guest" trixie)"; do
        place=home/.cache/cssim/$(basename "${folder%/*}")
        mkdir -p "$place"
        cp -r "$folder" "$place/"
    done
    (cd home && compile brief -static -nostdlib -Wl,--entry=begin)
    become=()
    if [ "$(id -u)" = 0 ]; then
        chmod 755 .
        chown -R nobody: home
        become=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    fi
}

# as_the_user PREFIX COMMAND...: it must succeed, in the user's home.
as_the_user() {
    expect_status 0 "${become[@]}" env -i -C home HOME="$PWD/home" PATH="$1/bin:/usr/bin:/bin" "${@:2}"
}

test_the_debian_package_serves_a_user_who_is_not_root() {
    local prefix="$PWD/a place, with \"marks\"/usr"
    # For makefiles CPack would first build every target, under the other tests' feet.
    (umask 077 && expect_status 0 cpack --config "$build/CPackConfig.cmake" -D CPACK_CMAKE_GENERATOR=Ninja -B made)
    expect_no_text err Warning
    dpkg-deb --field made/cssim_*.deb Depends >depends
    expect_text depends 'libopencsd1'
    expect_text depends 'ninja-build'
    dpkg-deb --extract made/cssim_*.deb "${prefix%/*}"
    find "$prefix" ! -type l ! -perm 644 ! -perm 755 >odd_modes
    expect_no_text odd_modes .
    if grep -rl -- "$project" "$prefix"/{bin,libexec,share}; then
        fail "the package names the checkout"
    fi

    make_a_user
    as_the_user "$prefix" id -u
    expect_no_text out '^0$'
    as_the_user "$prefix" cssim record -- ./brief
    as_the_user "$prefix" cssim verify
    expect_text out ': ok .* 0 filtered, 0 lost'
    as_the_user "$prefix" cssim boot --timeout 600 --cpus 1 -- cat /sys/bus/coresight/devices/tmc_etf0/buffer_size
    expect_text out '^0x[0-9a-f]+'
}

test_an_installed_copy_has_the_scripts_and_traces() {
    local own=$PWD/prefix/libexec/cssim target
    expect_status 0 cmake --install "$build" --prefix "$PWD/prefix"
    PATH=$PWD/prefix/bin:$PATH

    # It would otherwise build a QEMU that the program does not look for.
    for target in user system; do
        expect_equal "$("$own/tools/setup/qemu" $target --id)" "$("$project/tools/setup/qemu" $target --id)"
    done
    expect_status 0 cssim verify "$own/traces/etm4-first" --decoder "$own/tools/adapters/trc_pkt_lister"
    expect_status 0 cssim show "$own/platforms/presets/full.dts"
    expect_status 125 "$own/tools/perf-tests" --no-such-option
    expect_text err "see 'cssim boot --help'"
    diff -r "$project/docs" prefix/share/doc/cssim/docs
}

test_the_version_is_the_same_everywhere() {
    expect_status 0 cssim --version
    expect_text out '^cssim [0-9]+\.[0-9]+\.[0-9]+$'
    expect_text "$build/tools/package/cssim.1" "^\.TH .* \"$(cat out)\""
    expect_text "$build/CPackConfig.cmake" "CPACK_PACKAGE_VERSION \"$(cut -d' ' -f2 out)\""
}

test_the_manual_page_has_every_command_and_option() {
    local command option
    MANWIDTH=80 man --warnings --local-file "$build/tools/package/cssim.1" >page 2>err
    expect_no_text err .
    for command in $(cssim_commands); do
        expect_status 0 cssim "$command" --help
        expect_text out '^Examples?:'
        sed -n "/^   $command\$/,/^   [a-z]/p" page >section
        expect_text section "^ +cssim $command \[OPTION"
        while read -r option; do
            expect_text section "^       (-., )?$option([= ]|\$)"
        done < <(sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p' out | grep -vx -e --help)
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
    expect_equal "$(completions c)" ''
    expect_equal "$(completions record --soft)" --software-fifo
    expect_equal "$(completions boot -p et)" 'ete etm3 etm4'
    expect_equal "$(completions boot --platform = j)" juno
    expect_equal "$(completions record -- program --soft)" ''
}
