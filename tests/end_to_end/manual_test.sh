# shellcheck shell=bash disable=SC2016,SC2154 # backquotes are Markdown's; helpers.sh sets project
# The manual and each --help, against the program.

# shellcheck source=tests/end_to_end/manual_helpers.sh
source "$project/tests/end_to_end/manual_helpers.sh"

# run_pages GREP_OPTION...: those whose paths match.
run_pages() {
    local page
    pages | grep "$@" >chosen
    make_samples
    while read -r page; do
        run_page "$project/$page"
    done <chosen
}

test_the_commands_of_the_readme_and_the_guides() {
    run_pages -e README -e guides/
}

test_the_commands_of_the_reference() {
    run_pages -v -e README -e guides/ -e docs/boot.md
}

# Some examples of verify and report need the run of a boot, so they follow the page that makes one.
test_the_examples_of_each_help() {
    local command
    run_pages docs/boot.md
    expect_status 0 cssim sweep page/before --set 'etm*.fifo-size=32..256' -o page/grid
    for command in verify report; do
        help_page $command >examples.md
        read_commands examples.md
        run_commands page
    done

    for command in '' $(cssim_commands | grep -vx -e verify -e report -e boot); do
        help_page ${command:+"$command"} >examples.md
        expect_text examples.md '^cssim '
        sed -i 's/^cssim diff .*/& # exits with 1/' examples.md
        run_page examples.md
    done

    # The README has the other examples of boot, with their marks.
    help_page boot | grep '^cssim' | grep -v -e '--kernel' >examples
    sed 's/ *#.*//' "$project/README.md" >readme
    expect_equal "$(grep -vxFf readme examples || true)" ''
}

# expect_block STATUS BLOCK: how the test of a page with only that block ends.
expect_block() {
    printf '```%b\n```\n' "$2" >page.md
    expect_status "$1" bash -euo pipefail -c \
        'source "$1"/helpers.sh; source "$1"/manual_helpers.sh; run_page page.md' - "$project/tests/end_to_end"
}

test_a_stale_page_fails() {
    mkdir samples
    expect_block 0 'console\n$ cssim --version\ncssim 9.9\n$ false # exits with 1\n$ false # [slow]'
    expect_block 1 'console\n$ cssim --version\nanother 1.0'
    expect_block 1 'sh\ncssim show --stale\ntrue'
    expect_block 1 'sh\ncssim show nothing | cat'
    expect_block 1 'sh\ncssim show "etm4'
    expect_block 1 'sh\ntrue # exits with 1'
}

# matches PATTERN [FILE]: there may be none.
matches() {
    grep -oP -- "$@" || [ $? = 1 ]
}

# options_of COMMAND: a line for each, with its long form and any short one.
options_of() {
    cssim "$1" --help | sed -En 's/^  ((-.), )?(--[a-z-]+).*/\3 \2/p'
}

# Prints what is stale in a command, as far as can be told without running it.
stale_parts() {
    local text name rest word
    text=$(echo "$1" | sed 's/\(^\| \)#.*//; s,tools/perf-tests -,& cssim boot -,' | tr '\n' ' ')
    while read -r name rest; do
        options_of "$name" | tr ' ' '\n' >options || echo "cssim $name"
        for word in $(matches '(?<![^ ])--?[a-z][a-z-]*' <<<"$rest"); do
            grep -qxe "$word" options || echo "cssim $name $word"
        done
    done < <(matches '(?<![\w./-])cssim \K.*?(?= -- |[|&;]| cssim |$)' <<<"$text")
    # The project's scripts, with their options.
    while read -r name rest; do
        [ -e "$project/$name" ] || echo "$name"
        for word in $(matches '--[a-z-]+' <<<"$rest"); do
            grep -qe "$word" "$project/$name" || echo "$name $word"
        done
    done < <(matches '((?<![\w./-])|_DIR/\K)(tools|tests|platforms)/[\w./-]+( +(--)?[a-z]+(?![\w/]))*' <<<"$text")
    for word in $(matches 'CSSIM_(?!DIR)[A-Z_]+' <<<"$text"); do
        grep -rqw "$word" "$project"/{CMakeLists.txt,models,tests,tools} || echo "$word"
    done
}

test_the_commands_that_are_not_run_are_few_and_exist() {
    local page index all=0 marked=0 prefix=CSSIM
    expect_equal "$(stale_parts "cssim boot --stale -p ete -- ls -x; tools/gone; ${prefix}_GONE=1" | xargs)" \
        "cssim boot --stale tools/gone ${prefix}_GONE"
    help_page boot >examples.md
    sed -i '1a # [slow]' examples.md
    for page in $(pages | sed "s|^|$project/|") examples.md; do
        read_commands "$page"
        for index in "${!commands[@]}"; do
            all=$((all + 1))
            if [ -n "${marks[index]}" ]; then
                marked=$((marked + 1))
                stale_parts "${commands[index]}" | sed "s|^|$page: |" >>stale
            fi
        done
    done
    expect_no_text stale .
    echo "$marked of $all commands are not run"
    ((marked * 3 < all)) || fail "too many"
}

prose_of() {
    sed '/^```/,/^```/d' "$project/$1"
}

# The names that a page's headings get as targets of links.
anchors_of() {
    prose_of "$1" | sed -En 's/^#+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

test_links_lead_somewhere_and_to_every_page() {
    local page link target
    touch broken
    for page in $(pages) CHANGELOG.md; do
        for link in $(prose_of "$page" | matches '\]\(\K(?!https?:)[^)]+'); do
            target=$page
            [[ $link == '#'* ]] ||
                target=$(realpath -m --relative-to "$project" "$project/$(dirname "$page")/${link%#*}")
            [[ $target == "$page" ]] || echo "$target" >>linked
            if [ ! -e "$project/$target" ] ||
                { [[ $link == *'#'* ]] && ! grep -qxe "${link#*#}" <<<"$(anchors_of "$target")"; }; then
                echo "$page: $link" >>broken
            fi
        done
    done
    # The program's messages and comments name pages too.
    grep -rIohP '\bdocs/[\w/-]+\.md' "$project"/{examples,firmware,models,platforms,tests,tools} |
        sort -u | grep -vxFf <(pages) >>broken || true
    (cd "$project" && find docs -type f) | grep -vxFf linked | sed 's/^/no link to /' >>broken || true
    expect_equal "$(cat broken)" ''
}

test_the_prose_names_real_options_and_paths() {
    local page command path
    for page in $(pages); do
        prose_of "$page"
    done | grep -oP '`[^`]+`' | tr -d '`' | sort -u >quoted
    for command in $(cssim_commands); do
        options_of "$command"
    done >options

    # Those of perf, of the set-up and of the program as a whole.
    printf '%s\n' --per-thread --itrace --armhf --version | cat - options | cut -d' ' -f1 >known
    expect_equal "$(grep -E '^(--|cssim )' quoted | grep -oP '(?<![^ ])--[a-z][a-z-]*' | grep -vxFf known || true)" ''
    while read -r path; do
        [ -e "$project/$path" ] || fail "the manual names $path"
    done < <(grep -oP '^(examples|firmware|models|platforms|tests|tools|traces)/[\w./-]*' quoted)
}

test_every_option_is_in_the_manual() {
    local command long short
    expect_text <(options_of record) '^--output -o$'
    (cd "$project" && pages | xargs cat) >manual
    for command in $(cssim_commands); do
        while read -r long short; do
            grep -qE -- "[ \`]($long|${short:-$long})[ \`=]" manual || fail "no page has $command $long"
        done < <(options_of "$command")
    done
}

test_the_table_of_stm_packets_is_what_is_emitted() {
    local run
    sed 's/^repeat 40/&\ncpu 1\nstm data 1 size=8 invariant\ncpu 0/' "$project/traces/stm-dropped.scn" >two.scn
    expect_status 0 cssim run two.scn -o two-masters
    for run in two-masters "$project"/traces/stm-*/; do
        trc_pkt_lister -ss_dir "$run/snapshot" -logstdout -logfilename /dev/null
    done | grep -aoP '^Idx:\d+; ID:\w+;\s+\K\w+' | sed -E 's/M?(TS)?$//' | sort -u >emitted
    sed -n '/^## STM$/,$s/^| `\(.*\)` | yes.*/\1/p' "$project/docs/packets.md" | sort | diff - emitted
}
