#!/usr/bin/env bats
# What holds for all the programs and all the source.
load common

programs() {
    basename -s .c "$ROOT"/cmd/*.c
}

# completions WORD...: what bash offers for the last word.
completions() {
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    _tbon "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "a layer includes only those above it" {
    cd "$ROOT/lib"
    awk -F '[/"]' '
        BEGIN {
            count = split("base table records text formats output wave input topo expr reduce " \
                "query rounds points meanshift kmeans,learn,place,scale image,plot tree launch " \
                "cli api", levels, " ")
            for (i = 1; i <= count; i++)
                for (j = split(levels[i], names, ","); j > 0; j--)
                    level[names[j]] = i
        }
        FNR == 1 { split(FILENAME, path, "/"); layer = path[1] }
        FNR == 1 && !(layer in level) { print FILENAME ": its layer has no place in the order" }
        /^#include ".*\// && $2 != layer && !($2 in level && level[$2] < level[layer]) {
            print FILENAME ": " $0
        }' [a-z]*/*.[ch] > "$BATS_TEST_TMPDIR/faults"
    equal "$(cat "$BATS_TEST_TMPDIR/faults")" ''
}

@test "every header can be included beside every other" {
    # The template is not a header of its own: simd.c includes it once for each instruction set.
    (cd "$ROOT" && printf '#include "%s"\n' lib/*/*.h cmd/*/*.h) | grep -v _template > all.c
    [ "$(wc -l < all.c)" -gt 100 ]
    "${CC:-cc}" -std=c11 -D_GNU_SOURCE -Werror -fsyntax-only -I"$ROOT" -I"$ROOT/lib" all.c
}

@test "of the layers, only cli prints or exits, and those that compute start no process" {
    cd "$ROOT/lib"
    for source in */*.c; do
        case $source in
        cli/*) continue ;;
        launch/*) barred='exit' ;;
        *) barred='_?exit|fork|system|popen|posix_spawnp?|execv?[lpe]*' ;;
        esac
        nm --undefined-only "$TBON_BUILD/obj/lib/${source%.c}.o" > "$BATS_TEST_TMPDIR/symbols"
        run -1 grep -E " ($barred|stdout|stderr|(__)?v?printf(_chk)?|puts|putchar|perror|cli_.*)\$" \
            --label "$source" -H < "$BATS_TEST_TMPDIR/symbols"
    done
}

@test "every program gives its version, help with an example, and exit 2 for an unknown option" {
    for program in $(programs); do
        contains "$("$program" --version)" "$program (tbon) "
        contains "$("$program" --help)" "usage: $program"
        "$program" --help | grep -qi example
        fails 2 "$program: unknown option --no-such-option" "$program" --no-such-option
    done
}

@test "every program has a man page that names each option in its help" {
    # shellcheck source=share/completion.bash
    . "$ROOT/share/completion.bash"
    for program in $(programs); do
        mandoc -Tascii -Owidth=1000 "$ROOT/man/$program.1" | sed 's/.\x08//g' > page
        for option in $(_tbon_options "$program" | grep -vxE -- '--help|--version'); do
            grep -qE -- "(^|[^a-z-])$option([^a-z-]|\$)" page || echo "$program $option"
        done
    done > missing
    equal "$(cat missing)" ''
}

@test "an option means the same thing in every program that has it" {
    # -b, -f and -S have the meanings of the peers that each program replaces, and --label and
    # --partial those of each program's field.
    # Where the programs' help words an option differently, each wording must fit this pattern.
    cat > meanings << 'EOF'
-b           .*(bandwidth|equal outputs together)
-f           .*(--fold|--at-once)
-S           .*(between expanded|status)
-c           COLS .*(columns|coordinates)
-a           .*all groups
-g           (COLS |GROUP, -a ).*group
-j           N .*threads
-k           .*(fan-out|children)
-n           N .*leaves
-o           .*(write to|a picture)
-T           FILE .*MRNet
-w           LIST.* hosts
-x           LIST .*hosts to leave out
--capacity   C.*(node|placement)
--clusters   K .*(clusters|peaks)
--diff       .*differ
--every      N.DURATION .*live waves
--exclude    COLS .*columns .*(no coordinates|leave out)
--hostfile   .*hosts from a file
--iterations N .*(stop after|the most moves)
--label      (give the rows|COL .*prom)
--list       (write a row for each|print their names|--close)
--min-size   N .*smaller
--nearest    .*nearest peak
--partial    (place what fits|write records that .* merges)
--repeat     N runs
--seed       N .*default
--size       (WxH|COL) 
--skip-missing .*lacks? a coordinate
--summary    write .*cost
--sync       POLICY .*wave
--timeout    S .*(stop|give up)
--to         .*(table|folded)
--weight     COL .*a row counts for
EOF
    for program in $(programs); do
        "$program" --help | sed -nE "s/ +/ /g; s/^ (-.*)/$program \1/p"
    done > options
    awk '
        function after(line, word) { return substr(line, index(line " ", word " ") + length(word)) }
        NR == FNR { pattern[$1] = after($0, $1); sub(/^ +/, "", pattern[$1]); next }
        {
            for (i = 2; i <= NF; i++) {
                if (i > 2 && ($i !~ /^-/ || $(i - 1) !~ /^(-.*|[A-Z]+),$/))
                    continue
                option = $i
                sub(/,$/, "", option)
                text = substr(after($0, " " $i), 2)
                if (option in pattern ? text !~ pattern[option] : option in said && said[option] != text)
                    print option " differs in " $0
                said[option] = text
            }
        }' meanings options > faults
    equal "$(cat faults)" ''
    [ "$(wc -l < options)" -gt 100 ]
}

@test "the multi-call program runs a program by its first word, and lists them" {
    equal "$(tbon tbon-topo -f n1 n2)" 'n[1-2]'
    equal "$(tbon --list | sort)" "$(programs | grep -vxE 'tbon|meanshift-segment' | sort)"
    fails 2 'no program called absent' tbon absent
}

@test "bash completes options, formats and programs, but not a command's words" {
    # shellcheck source=share/completion.bash
    . "$ROOT/share/completion.bash"
    contains "$(complete -p tbon-topo)" '-F _tbon'
    equal "$(completions tbon-topo --h)" '--help --hostfile'
    equal "$(completions tbon-cat --no-h)" --no-header
    equal "$(completions tbon tbon-topo --fo)" --fold
    equal "$(completions tbon-topo --to t)" 'table tsv'
    equal "$(completions tbon tbon-to)" tbon-topo
    equal "$(completions tbon-spawn -- ls --h)" ''
}
