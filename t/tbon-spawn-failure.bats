#!/usr/bin/env bats
# tbon-spawn: reducers that fail or are none, and failure carried in the result.
# shellcheck disable=SC2016
load common
load spawn

@test "a failing stage of a leaf's reducer fails that leaf, though the last stage succeeds" {
    mkdir bin
    printf '#!/bin/sh\n[ "$TBON_RANK" != 3 ] || %s\nexec /usr/bin/sort "$@"\n' '$FAULT' |
        install /dev/stdin bin/sort
    for fault in 'exit 2' 'kill -9 0'; do
        FAULT=$fault PATH=$PWD/bin:$PATH run -3 --separate-stderr \
            tbon-spawn -n 4 -r 'sort -rn | head -1' 'echo $TBON_RANK'
        equal "$output" 2
        contains "${stderr?}" '1 of 4 leaves did not succeed'
        contains "$stderr" ': localhost:3'
    done
    fails 1 'failed (exit 127): localhost:[0-1]' tbon-spawn -n 2 -r 'nosuch | head' seq 3
}

@test "a failing stage above the leaves costs the leaves under it, by name" {
    run -3 --separate-stderr tbon-spawn -n 4 -k 2 \
        -r '{ [ $TBON_HOST != relay:1.2 ] || exit 2; sort -rn; } | head -1' 'echo $TBON_RANK'
    equal "$output" 1
    contains "$stderr" 'relay:1.2: the reducer failed (exit 2)'
    contains "$stderr" 'lost: localhost:[2-3]'
}

@test "a stage's failure is seen wherever its pipeline stands, in any shell" {
    for reducer in 'false | cat' 'true; false | cat; true' '(false | cat) | cat' \
        'if true; then false | cat; fi' 'for i in 1; do false | cat; done' \
        'case a in (b|a) false | cat;; esac' 'f() { false | cat; }; f' 'false | yes | head -1' \
        $'cat |\n  false | # why\n  cat' $'false | cat << E\nx\nE'; do
        fails 1 'the reducer failed (exit 1)' tbon-spawn -n 1 -r "$reducer" echo a
    done
}

@test "watching the stages changes nothing in a reducer that works" {
    for reducer in 'sort -r | head -2' "sed 's/a|b/c/' | awk '{ print \$1 \"|\" }';" \
        'grep nothing | sort' 'yes | head -1' 'echo "$(echo "a|b" | tr "|" ")")" | cat 2>&1' \
        'while read -r n; do case $n in 1|2) echo "x$n" | cat;; *) echo y;; esac; done | sort' \
        'cat > /dev/null; false || echo `echo a | cat` \| | cat' 'LC_ALL=C sort | { read -r a; echo $a; }'; do
        run -0 tbon-spawn -n 1 -r "$reducer" seq 3
        equal "$output" "$(seq 3 | sh -c "$reducer")"
    done
    equal "$(tbon-spawn -n 3 -r 'grep 1' 'echo $TBON_RANK')" 1
}

@test "a reducer of text that does not accept its own output is refused, with what to type" {
    for reducer in 'wc -l' 'sort | uniq -c' "awk '{ print \$2 }'"; do
        run -1 --separate-stderr tbon-spawn -n 4 -k 2 -r "$reducer" 'echo a b; echo c d'
        equal "$output" ''
        contains "$stderr" 'is not a reducer'
        contains "$stderr" "-N ... -- 'echo a b; echo c d' | $reducer"
    done
    equal "$(tbon-spawn -n 4 -r 'wc -l' --unchecked seq 9)" 4
}

@test "a reducer that ran once, or gives its lines back in another order, is believed" {
    equal "$(tbon-spawn -n 1 -r 'wc -l' seq 9)" 9
    equal "$(tbon-spawn -n 5 -k 2 -r 'wc -l' '[ $TBON_RANK = 4 ] && seq 9' 2> /dev/null)" 9
    equal "$(tbon-spawn -n 2 -r tac 'echo $TBON_RANK')" 1 0
}

@test "texts without a last newline do not run together" {
    equal "$(tbon-spawn -n 3 -r "awk '{ s += \$1 } END { printf \"%d\", s }'" echo 5)" 15
}

@test "the stored result says which leaves failed" {
    run -3 tbon-spawn -n 3 -k 2 -r 'tbon-reduce count' -o result.rec 'seq 5; [ $TBON_RANK != 1 ]'
    fails 3 localhost:1 tbon-cat --check result.rec
    run -3 tbon-spawn -n 2 -o live.rec 'seq 2 | tbon-cat --every 1 --to rec; [ $TBON_RANK != 1 ]'
    fails 3 '1 of 2 leaves missing: localhost:1' tbon-cat --check live.rec
}

@test "the result names the leaves that an inner tree lacked, and those that failed in it" {
    run -3 tbon-spawn -n 9 -r 'tbon-reduce count' -o inner.rec \
        '[ $TBON_RANK != 7 ] && seq 5 && [ $TBON_RANK != 8 ]'
    for reducer in '' 'tbon-reduce count'; do
        fails 3 'missing in an inner tree: localhost:7' \
            tbon-spawn -n 3 -k 2 ${reducer:+-r "$reducer"} -o outer.rec cat inner.rec
        fails 3 localhost:7 tbon-cat --check outer.rec
        fails 3 8 tbon-cat --check outer.rec
    done
}

@test "a run in which every host is down leaves no stream that passes for whole" {
    tbon-spawn --rsh false -w a,b -r 'tbon-reduce count' seq 3 > result.rec || true
    fails 1 'no result' tbon-reduce count result.rec
    fails 1 'no result' bash -c 'tbon-spawn -N -n 2 "sleep 0.3; false" | tbon-reduce count'
    equal "$(tbon-spawn --rsh false -w a,b uptime 2> /dev/null | wc -c)" 0
}

@test "when every leaf fails the status is 1, whether or not they printed" {
    run -1 tbon-spawn -n 2 false
    run -1 tbon-spawn -n 2 -o said 'echo no; false'
    equal "$(sort said)" 'localhost:0: no' 'localhost:1: no'
}

@test "--outdir leaves no file of an earlier run for a host that is down" {
    mkdir out
    echo old | tee out/a > out/other
    run -1 tbon-spawn --rsh false -w a --outdir out echo new
    equal "$(ls out)" other
}

@test "a leaf whose reducer dies mid-stream is named at once, and the others go on" {
    reducer='if [ "$TBON_RANK" = 1 ]; then cat | { head -c 1 > /dev/null; exit 7; }; else exec tbon-reduce count; fi'
    run -3 --separate-stderr timeout 30 tbon-spawn -n 3 -r "$reducer" --to csv \
        'seq 3 | tbon-cat --every 1 --to rec; [ $TBON_RANK != 1 ] || sleep 600'
    equal "${#lines[@]}" 4
    contains "$stderr" 'failed (exit 7): localhost:1'
    run -3 --separate-stderr timeout 30 tbon-spawn -n 2 --loop --to csv \
        -r '[ "$TBON_RANK" != 1 ] || exit 7; exec tbon-reduce count' \
        'seq 1 | tbon-cat --every 1 --to rec; head -c 1 > /dev/null; [ $TBON_RANK != 1 ] || sleep 600'
    contains "$stderr" 'failed (exit 7): localhost:1'
}

@test "--timeout ends a reducer above the leaves" {
    run -3 --separate-stderr timeout 30 tbon-spawn -n 4 -k 2 --timeout 1 \
        -r '[ $TBON_HOST != relay:1.2 ] || sleep 600; cat' 'echo $TBON_RANK'
    equal "$output" 0 1
    contains "$stderr" 'relay:1.2: the reducer timed out'
}

@test "a leaf whose program fails while writing records is named with its own status" {
    fails 1 'failed (exit 1): localhost:0' tbon-spawn -n 1 \
        '{ echo v; echo 1; sleep 0.5; echo x; } | tbon-reduce --every 1 sum:v --to rec'
    run -1 --separate-stderr tbon-spawn -n 2 'tbon-cat absent --to rec'
    equal "$stderr" 'localhost:[0-1]: tbon-cat: absent: No such file or directory' \
        'tbon-spawn: 2 of 2 leaves did not succeed: failed (exit 1): localhost:[0-1]'
}
