# bash completion for all of tbon's programs. The options come from each one's --help.

_tbon_options() {
    "$@" --help 2> /dev/null | sed -E 's/--\[no-\]([a-z-]+)/--\1 --no-\1/g' |
        sed -nE 's/^ +(-([^ ]| [^ ])*).*/\1/p' | tr ' ,|=' '\n' | grep -E '^--?[A-Za-z]'
    printf '%s\n' --help --version
}

# With no match, bash goes on to file names.
_tbon() {
    local program=("$1") word=$2 before=$3 choices=
    COMPREPLY=()
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return 0
    [[ ${1##*/} != tbon || $COMP_CWORD = 1 ]] || program+=("${COMP_WORDS[1]}")
    if [[ $word = -* ]]; then
        choices=$(_tbon_options "${program[@]}")
    elif [[ $before = --to ]]; then
        choices='rec csv tsv json table'
    elif [[ ${1##*/} = tbon && $COMP_CWORD = 1 ]]; then
        choices=$("$1" --list)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

# shellcheck disable=SC2046
complete -o default -F _tbon tbon meanshift-segment $(tbon --list 2> /dev/null)
