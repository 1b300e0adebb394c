# shellcheck shell=bash
# Bash completion for cssim. The words come from the program's own help.

_cssim() {
    local word=$2 words=
    if ((COMP_CWORD == 1)); then
        words="$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        words=
    elif [[ $3 == -p || $3 == --platform || (${COMP_WORDS[1]} == show && $word != -*) ]]; then
        words=$("$1" show | cut -d' ' -f1)
    elif [[ $word == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _cssim cssim
