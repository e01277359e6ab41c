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
        choices='rec csv tsv json table npy prom'
    elif [[ $before = --from ]]; then
        choices='csv tsv blanks lines json logfmt access syslog npy re:'
    elif [[ $word = *@* ]]; then
        choices=$(tbon-topo --groups 2> /dev/null | awk -v before="${word%@*}" '{ print before $0 }')
    elif [[ $before = -g && ${program[-1]##*/} = tbon-@(spawn|query|topo) ]]; then
        choices=$(tbon-topo --groups 2> /dev/null | tr -d @)
    elif [[ ${1##*/} = tbon && $COMP_CWORD = 1 ]]; then
        choices=$("$1" --list)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

# shellcheck disable=SC2046
complete -o default -F _tbon tbon meanshift-segment $(tbon --list 2> /dev/null)
