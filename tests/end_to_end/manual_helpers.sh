# shellcheck shell=bash disable=SC2016,SC2154 # backquotes are Markdown's; helpers.sh sets project
# Takes the commands out of the manual's pages, and runs them. docs/tests.md gives the marks.

build=$(dirname "$(command -v cssim)")/..
not_run='#.*\[(slow|interactive|installs|needs [^]]+)\]$'

pages() {
    (cd "$project" && echo README.md && find docs -name '*.md' | sort)
}

# Whether the shell would run a text as it stands, and not ask for another line.
is_whole() {
    [[ $1 != *\\ && -z $(bash -n <<<"$1" 2>&1) ]]
}

# Adds a command to `commands`, with its mark in `marks` and room for its output in `outputs`.
add_command() {
    local mark=$2
    if [[ $1 =~ $not_run ]]; then
        mark=${BASH_REMATCH[1]}
    fi
    commands+=("$1") marks+=("$mark") outputs+=('')
}

# read_commands FILE: sets the arrays of add_command from a page's blocks.
read_commands() {
    local line language='' block_mark text=''
    commands=() marks=() outputs=()
    while IFS= read -r line; do
        if [[ $line =~ ^\ *\`\`\`(.*) ]]; then
            [ -z "$text" ] || fail "$1: a command is not finished: $text"
            language=${BASH_REMATCH[1]} block_mark=''
            [[ $language != @(bash|shell) ]] || fail "$1: a block of commands is sh or console"
        elif [[ $language != @(sh|console) || -z $text$line ]]; then
            continue
        elif [[ -z $text && $line =~ ^$not_run ]]; then
            block_mark=${BASH_REMATCH[1]}
        elif [[ -z $text && $language == console && $line != '$ '* ]]; then
            outputs[-1]+=$line$'\n'
        else
            text+=${text:+$'\n'}${line#'$ '}
            if is_whole "$text"; then
                add_command "$text" "$block_mark"
                text=''
            fi
        fi
    done <"$1"
}

# help_page [COMMAND]: the examples of a --help, as a page.
help_page() {
    echo '```sh'
    cssim "$@" --help | sed -En '/^Examples?:/,$s/^  //p'
    echo '```'
}

# Makes the files that the examples take for granted, in samples/.
make_samples() {
    mkdir -p samples/build/examples
    cd samples || return
    ln -s "$project"/{README.md,examples,models,platforms,tools} .
    ln -s "$build"/{bin,firmware} build/
    ln -s "$build/examples/rtl" "$("$project/tools/setup/programs" busybox-static)/usr/bin/busybox" \
        build/examples/
    # A copy, so that no example can change the checkout.
    cp -r "$project/traces" ..
    ln -s ../traces .
    compile_armhf sample -static
    mv sample armhf
    compile sample -static
    mv sample program
    echo text >input.txt
    cp "$build/firmware/examples/etf-arm64.elf" firmware.elf
    cp tools/adapters/trc_pkt_lister my-decoder
    cp -r traces/etm4-random/snapshot my-snapshot
    dtc -q -o board.dtb platforms/presets/juno.dts
    # OpenCSD decodes no data trace, so my-decoder fails on this.
    printf '%s\n' 'platform etm3' 'trace etm0 data-values' 'run 5' 'load 0x8000 1' isb 'run 1' >big.scn
    record -- ./program
    expect_status 0 cssim replay run -o before
    expect_status 0 cssim replay run -o after --set etm0.fifo-size=64 -e cs_etm/retstack/u
    rm out err
    cd .. || return
}

without_numbers() {
    sed -E 's/0x[0-9a-f]+|[0-9]+(\.[0-9]+)*/N/g'
}

# expect_output TEXT: each of its lines is in out or err, whatever its numbers.
expect_output() {
    local line
    cat out err | without_numbers | tr -s ' ' >said
    while IFS= read -r line; do
        grep -aqx -- "$line" said || fail "the page shows a line that did not come: $line"
    done < <(printf '%s' "$1" | without_numbers | tr -s ' ' | sed 's/[][\.*^$]/\\&/g; s/\(\\\.\)\{3\}/.*/g')
}

# Runs what read_commands found, in one shell and in the folder given.
run_commands() {
    (cd "$1" && run_commands_here "$OLDPWD") || exit
}

run_commands_here() {
    local index status expected results=$1
    trap - ERR
    for index in "${!commands[@]}"; do
        [ -z "${marks[index]}" ] || continue
        status=0 expected=0
        if [[ ${commands[index]} =~ \#\ exits\ with\ ([0-9]+)$ ]]; then
            expected=${BASH_REMATCH[1]}
        fi
        echo "at $SECONDS s: ${commands[index]%%$'\n'*}"
        eval "${commands[index]}" </dev/null >"$results/out" 2>"$results/err" || status=$?
        pushd "$results" >/dev/null || return
        [ $status = "$expected" ] || fail "it exited with $status, not $expected"
        expect_output "${outputs[index]}"
        popd >/dev/null || return
    done
}

# run_page FILE: in a fresh copy of the samples.
run_page() {
    read_commands "$1"
    if [ ${#commands[@]} -gt 0 ]; then
        echo "== $1"
        rm -rf page
        cp -r samples page
        run_commands page
    fi
}
