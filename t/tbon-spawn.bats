#!/usr/bin/env bats
# tbon-spawn on local trees: commands, reducers, results and reports.
# shellcheck disable=SC2016
load common
load spawn

@test "leaves get their rank, the size and their name, and their lines come back labelled" {
    tbon-spawn -n 3 -k 2 -- 'echo $TBON_RANK $TBON_SIZE $TBON_HOST $PWD; echo oh >&2' > out 2> err
    equal "$(sort out)" "localhost:0: 0 3 localhost:0 $PWD" "localhost:1: 1 3 localhost:1 $PWD" \
        "localhost:2: 2 3 localhost:2 $PWD"
    equal "$(cat err)" 'localhost:[0-2]: oh'
    equal "$(tbon-spawn -N -n 2 echo plain)" plain plain
}

@test "words are joined for sh, unless -q keeps them" {
    equal "$(tbon-spawn -N -n 1 -- printf '[%s]' 'a b' '$TBON_RANK')" '[a][b][0]'
    equal "$(tbon-spawn -N -n 1 -q -- printf '[%s]' 'a b' "it's" '$TBON_RANK')" \
        "[a b][it's][\$TBON_RANK]"
}

@test "a plain command, which is started without a shell, means what it would with one" {
    mkdir bin
    printf 'echo "no first line: $*"\n' | install /dev/stdin bin/bare
    equal "$(PATH=$PWD/bin:$PATH tbon-spawn -N -n 1 'bare  a b ')" 'no first line: a b'
    equal "$(tbon-spawn -N -n 1 echo --version)" --version
    fails 1 'localhost:0: cat: absent: No such file' tbon-spawn -n 1 cat absent
}

@test "a long line, a NUL and a last line without its end arrive whole" {
    head -c 400000 /dev/zero | tr '\0' x > long
    printf '\na\0b\nlast' >> long
    tbon-spawn -n 3 -k 2 cat long > out
    for rank in 0 1 2; do
        cmp <(grep -a "^localhost:$rank: " out | cut -c14-) <(cat long && echo)
    done
    cmp <(tbon-spawn -n 3 -k 2 -r cat cat long) <(cat long long long)
}

@test "any pipeline is a reducer, and text reaches it in rank order" {
    equal "$(tbon-spawn -n 20 -k 3 -r 'sort -rn | head -3' 'seq $((TBON_RANK * 2))')" 38 37 36
    equal "$(tbon-spawn -n 11 -k 2 -r cat 'sleep 0.0$((9 - TBON_RANK % 10)); echo $TBON_RANK')" \
        "$(seq 0 10)"
    equal "$(tbon-spawn -n 4 -r 'head -1' yes)" y
}

@test "the same records come out of every shape of tree" {
    reducer='tbon-reduce count,mean:1,var:1,p90:1,distinct:1'
    command='awk "BEGIN { for (i = 0; i < 50; i++) print ($TBON_RANK * 50 + i) / 7 }"'
    tbon-spawn -n 17 -k 0 -r "$reducer" "$command" > flat.rec
    tbon-topo -t g:2:3,1:2,1,4,2 > uneven.top
    for fanout in 2 3 16; do
        tbon-spawn -n 17 -k $fanout -r "$reducer" "$command" | cmp - flat.rec
    done
    equal "$(tbon-cat flat.rec)" \
        "$(awk 'BEGIN { for (i = 0; i < 850; i++) print i / 7 }' | $reducer --to csv)"
    equal "$(tbon-spawn -T uneven.top -r 'tbon-reduce count' --to csv --stats nodes seq 5)" count 45
    equal "$(columns nodes rank | grep -c '[0-9]') $(columns nodes host | sort -u | wc -l)" '9 16'
}

@test "without a reducer, records come back as they are, and know their leaf" {
    tbon-spawn -n 3 -k 2 'echo $((TBON_RANK * 5)) | tbon-cat --to rec' > rows.rec
    equal "$(tbon-cat -c _host,_rank,c1 rows.rec)" _host,_rank,c1 localhost:0,0,0 localhost:1,1,5 \
        localhost:2,2,10
}

@test "the results of two trees merge" {
    tbon-spawn -n 2 -r 'tbon-reduce count' seq 3 > a.rec
    tbon-spawn -n 3 -r 'tbon-reduce count' seq 4 > b.rec
    equal "$(tbon-reduce --expect 5 --to csv count a.rec b.rec)" count 18
}

@test "--to and the ending of -o choose the format, and a failed run leaves the old file" {
    equal "$(tbon-spawn -n 2 -r 'tbon-reduce count' --to json seq 3)" '{"count":6}'
    tbon-spawn -n 2 -r 'tbon-reduce count' -o result.tsv seq 3
    equal "$(cat result.tsv)" count 6
    run -1 tbon-spawn -n 2 -r 'tbon-reduce count' -o result.tsv false
    equal "$(cat result.tsv)" count 6
    fails 1 'No space left' tbon-spawn -n 2 -o /dev/full echo x
    fails 1 'No space left' tbon-spawn -n 2 -r 'tbon-reduce count' --to csv -o /dev/full seq 3
    fails 1 'absent/nodes' tbon-spawn -n 1 --stats absent/nodes touch ran
    [ ! -e ran ]
}

@test "a command that fails is named, its output counts, and the status is 3" {
    run -3 --separate-stderr tbon-spawn -n 5 -k 2 -r 'tbon-reduce count' --to csv --failed again \
        --stats nodes.csv 'seq 10; exit $((TBON_RANK % 2 * 7))'
    equal "$output" count 50
    equal "${stderr?}" 'tbon-spawn: 2 of 5 leaves did not succeed: failed (exit 7): localhost:[1,3]'
    equal "$(cat again)" localhost:1 localhost:3
    equal "$(head -1 nodes.csv)" host,rank,parent,state,exit,bytes_in,bytes_out,cpu,wall
    equal "$(columns nodes.csv rank,state,exit | grep -v '^,')" 0,ok,0 1,failed,7 2,ok,0 \
        3,failed,7 4,ok,0
}

@test "the output of a killed command is left out, and the records name it" {
    run -3 tbon-spawn -n 4 -k 2 -r 'tbon-reduce count' -o result.rec \
        'seq 10; [ $TBON_RANK != 2 ] || sh -c "kill -9 \$\$"'
    run -3 --separate-stderr tbon-cat result.rec
    equal "$output" count 30
    run -3 --separate-stderr tbon-cat --coverage result.rec
    equal "$output" wave,leaves,missing 0,3,localhost:2
}

@test "the status is 1 when no leaf gave anything, and 0 when all had nothing to say" {
    fails 1 'failed (exit 127): localhost:[0-1]' tbon-spawn -n 2 no-such-command
    fails 1 'the reducer failed (exit 127)' tbon-spawn -n 2 -r no-such-reducer seq 3
    equal "$(tbon-spawn -n 3 -k 2 -r 'tbon-reduce count' --to csv true)" count 0
}

@test "a reducer that fails above the leaves never gives a whole answer" {
    reducer='[ $TBON_HOST != relay:1.2 ] || exit 9; tbon-reduce count'
    run -3 --separate-stderr tbon-spawn -n 4 -k 2 -r "$reducer" --to csv seq 10
    equal "$output" count 20
    contains "$stderr" 'relay:1.2: the reducer failed (exit 9)'
    contains "$stderr" 'lost: localhost:[2-3]'
    fails 1 'root: the reducer failed' tbon-spawn -n 2 -r 'cat; [ $TBON_HOST != root ]' seq 3
}

@test "a leaf's damaged or cut records cost that leaf, by name" {
    seq 5 | tbon-cat --to rec > whole.rec
    run -3 --separate-stderr tbon-spawn -n 3 --to csv \
        'if [ $TBON_RANK = 1 ]; then head -c -9 whole.rec; else cat whole.rec; fi'
    equal "${#lines[@]}" 11
    contains "$stderr" 'localhost:1: the records are cut short'
}

@test "--timeout stops a command and all that it started" {
    run -3 --separate-stderr tbon-spawn -n 2 --timeout 2 -r 'tbon-reduce count' --to csv \
        'seq 3; [ $TBON_RANK = 0 ] || { trap "" TERM; sleep 600 & echo $! > pids; wait; }'
    equal "$output" count 3
    contains "$stderr" 'timeout: localhost:1'
    eventually all_gone pids
}

@test "stdin is left alone, and may be closed" {
    equal "$(seq 3 | while read -r i; do tbon-spawn -N -n 1 "cat; echo $i"; done)" 1 2 3
    equal "$(tbon-spawn -N -n 1 echo ran <&-)" ran
}

@test "a reader that leaves is no error, and ends the commands" {
    for format in '' '--to csv'; do
        # shellcheck disable=SC2086
        tbon-spawn -n 3 -k 2 $format 'echo $$ >> pids; exec array-leaf 1000000000 0' 2> err |
            head -c 1000 > /dev/null
        equal "${PIPESTATUS[0]} $(cat err)" '0 '
        eventually all_gone pids
    done
}

@test "--at-once bounds the commands that run together, across the tree" {
    tbon-spawn -n 9 -k 2 --at-once 2 'echo 1 >> log; sleep 0.05; echo -1 >> log'
    equal "$(awk '{ now += $1; if (now > most) most = now } END { print NR, most <= 2 }' log)" '18 1'
}

@test "--outdir keeps each leaf's bytes, beside the reduced result" {
    printf 'a\0b\r\n\377' > bytes
    equal "$(tbon-spawn -n 3 -k 2 --outdir out '[ $TBON_RANK = 1 ] || cat bytes')" ''
    cmp bytes out/localhost:0 && cmp bytes out/localhost:2 && cmp /dev/null out/localhost:1
    equal "$(tbon-spawn -n 2 --outdir out -r 'tbon-reduce count' --to csv seq 100000)" count 200000
    seq 100000 | cmp - out/localhost:1
}

@test "more leaves than descriptors take turns" {
    equal "$(ulimit -n 128 && tbon-spawn -n 100 -r 'tbon-reduce count' --to csv echo 1)" count 100
}

@test "on a terminal, records are a table and a host's text cannot steer it" {
    equal "$(on_terminal "tbon-spawn -n 2 -r 'tbon-reduce count' seq 3 2> /dev/null")" count '    6'
    on_terminal "tbon-spawn -n 2 -r 'tbon-reduce count' seq 3 > saved"
    equal "$(tbon-reduce count --to csv saved)" count 6
    printf 'a\033[2J\tb\n' > hostile
    equal "$(on_terminal 'tbon-spawn -n 1 cat hostile 2> /dev/null')" 'localhost:0: a\x1b[2J	b'
    equal "$(on_terminal 'tbon-spawn -n 1 -r cat cat hostile 2> /dev/null')" 'a\x1b[2J	b'
}

@test "a command that asks the terminal fails, as it would on a host" {
    contains "$(on_terminal "tbon-spawn -n 1 --timeout 30 'cat /dev/tty'")" 'failed (exit 1)'
}

@test "a reducer's failure above the leaves is not hidden by a leaf's" {
    fails 1 'root: the reducer failed (exit 9)' tbon-spawn -n 2 -o result \
        -r 'cat; [ -n "$TBON_RANK" ] || exit 9' 'echo a; exit $TBON_RANK'
    [ ! -e result ]
}

@test "a bad row to deal is a failure, though SIGCHLD came ignored" {
    printf 'host\nnone\n' |
        fails 1 "'none' is not a host" env --ignore-signal=CHLD tbon-spawn -n 2 --header --stdin by:host cat
}

@test "on a terminal, a long run shows its progress" {
    contains "$(on_terminal "tbon-spawn -n 3 '[ \$TBON_RANK != 0 ] || sleep 3; [ \$TBON_RANK != 1 ]'")" \
        '3 leaves: 3 up, 1 done, 1 failed'
}

@test "wrong usage is refused before anything runs" {
    fails 2 'say where' env -u WCOLL tbon-spawn true
    fails 2 'give a COMMAND' tbon-spawn -n 2
    for hosts in 'n[3-1]' 'n[]' 'n[1-99999999999]' -oProxyCommand=x 'a;b' '../a' '$(id)'; do
        fails 2 'tbon-spawn: ' timeout 20 tbon-spawn --rsh false -w "$hosts" true
    done
    fails 2 "not a user's name" tbon-spawn --rsh false -l -oX -w a true
    fails 2 'empty' tbon-spawn --rsh false -w a -x a true
    fails 2 'at most 64 deep' tbon-spawn --rsh false -w 'n[1-99]' -k 1 true
    fails 2 'at most 16777216 leaves' tbon-spawn --rsh false -w 'n[1-9999]' -n 9999 true
    fails 2 '--loop needs' tbon-spawn -n 2 --loop --sync none true
    fails 2 '--timeout goes with a COMMAND' tbon-spawn -n 2 --hold tree --timeout 5
    fails 2 '--idle goes with --hold' tbon-spawn -n 2 --idle 5 true
    fails 2 'choose the hosts of a COMMAND' tbon-spawn --via tree -w a --close
    fails 1 'absent: No such file' tbon-spawn -n 2 --hold tree --file absent
    [ ! -e tree ]
    : > plain
    fails 1 'plain: Not a directory' tbon-spawn -n 2 --outdir plain touch ran
    [ ! -e ran ]
    fails 2 'go with --via' tbon-spawn -n 2 --list
    fails 2 'inside salloc' env -u SLURM_JOB_NODELIST tbon-spawn --launcher slurm true
}
