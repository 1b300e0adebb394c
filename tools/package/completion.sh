# shellcheck shell=bash
# Bash completion for cssim. The words come from the program's own help.

_cssim() {
    local program=${1/#\~/$HOME} word=$2 option=$3 words=
    # Bash makes a word of the = in --platform=NAME.
    if [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD == 1)); then
        words="$("$program" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p') --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        words=
    elif [[ $option == -p || $option == --platform || (${COMP_WORDS[1]} == show && $word != -*) ]]; then
        words=$("$program" show | cut -d' ' -f1)
    elif [[ $word == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _cssim cssim
