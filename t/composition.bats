#!/usr/bin/env bats
# Programs in pipelines and trees: failure travels in the records, and reducers know their state.
# shellcheck disable=SC2016,SC2094,SC2154
load common

log() {
    printf '%s\n' path,v /a,1 /a,2 /b,3 /c,4 /a,5
}

# piped STATUS MESSAGE PIPELINE: the last stage of the pipeline exits so.
piped() {
    fails "$1" "$2" bash -c "$3"
}

@test "a program that fails before its first row leaves records that no reader takes for whole" {
    log > log.csv
    for writer in 'tbon-reduce count absent.csv' 'tbon-reduce sum:path log.csv' \
        'tbon-reduce --bogus count' 'tbon-reduce nosuchop' 'tbon-cat --to rec absent.csv'; do
        piped 1 'their writer failed: tbon-' "$writer | tbon-reduce count"
    done
}

@test "a program that fails after some rows, or among others that succeed, is not believed either" {
    log > log.csv
    { echo v; seq 100000; echo oops; } > bad.csv
    piped 1 'their writer failed' 'tbon-reduce --every 10 sum:v bad.csv | tbon-reduce count'
    for files in 'bad.csv log.csv' 'log.csv bad.csv' 'log.csv absent.csv log.csv'; do
        piped 1 'their writer failed' \
            "for f in $files; do tbon-reduce sum:v \$f; done | tbon-reduce sum:v"
    done
}

@test "a failure leaves no records where the output is text, a file, or shared with the messages" {
    for options in '--to csv' '-o out.rec'; do
        # shellcheck disable=SC2086
        equal "$(tbon-reduce $options count absent.csv 2> /dev/null | wc -c)" 0
    done
    equal "$(tbon-reduce count absent.csv 2>&1)" 'tbon-reduce: absent.csv: No such file or directory'
}

@test "--expect does not count an input without a byte" {
    piped 1 'stdin: empty' 'false | tbon-reduce --expect 1 count'
    equal "$(echo v | tbon-reduce --header --expect 1 --to csv count)" count 0
}

@test "a message that no one reads does not cost the result" {
    peaks-synth --points 300 --to csv > points.csv 2> /dev/null
    mkfifo gone
    exec {reader}<> gone {unread}> gone {reader}<&-
    meanshift points.csv -o peaks.csv >&"$unread" 2>&1
    contains "$(head -1 peaks.csv)" peak,size
}

@test "in a tree, _host is the leaf's host even with several files, and _file is the file" {
    log | tee a.log > b.log
    run -0 tbon-spawn -n 2 -r 'tbon-reduce -g _host,_file count' --to csv \
        -- tbon-reduce -g _host,_file count a.log b.log
    hosts=$(tbon-spawn -n 2 'echo $TBON_HOST' 2>&1 | awk '{ print $NF }' | sort)
    equal "$output" _host,_file,count "$(for h in $hosts; do printf "$h,%s.log,5\n" a b; done)"
}

@test "above the leaves, a reducer refuses what is not its own state" {
    log > log.csv
    for rest in 'tbon-reduce top:count:2' 'tbon-cat --limit 2' 'tbon-cat --limit 2 --to rec'; do
        run --separate-stderr tbon-spawn -n 4 -r "tbon-reduce -g path count | $rest" --to csv \
            -- cat log.csv
        [ "$status" -ne 0 ]
        equal "$output" ''
        contains "$stderr" 'takes only its own state'
    done
    run -0 tbon-spawn -n 4 -r 'tbon-reduce -g path count | cat' --to csv -- cat log.csv
    equal "$output" path,count /a,12 /b,4 /c,4
}

@test "the arguments of our reducers are checked before any command starts" {
    while IFS=@ read -r reducer message; do
        fails 2 "$message" tbon-spawn -n 2 -r "$reducer" touch ran < /dev/null
    done << 'END'
tbon-reduce cuont@'cuont' is no op
tbon-reduce -g path count --to csv@must write records
tbon-reduce count -o out.rec@must write records
tbon-reduce --where 'a ~ "("' count@--where
grep -v 'a|b' | tbon tbon-reduce top:v:0@K is a whole number
peaks-merge --linkage ward@need --clusters
tbon-kmeans --bogus@unknown option --bogus
END
    [ ! -e ran ]
    [ ! -e out.rec ]
    OPS=count run -0 tbon-spawn -n 2 -r 'tbon-reduce $OPS' --to csv echo 1
    equal "$output" count 2
}

@test "a stored result knows that a leaf failed half way, through further reducers too" {
    run -3 tbon-spawn -n 3 -r 'tbon-reduce sum:1' -o sum.rec 'echo 5; [ $TBON_RANK != 1 ]'
    fails 3 '1 of 3 leaves failed' tbon-cat --check sum.rec
    piped 3 '2 of 6 leaves failed' 'tbon-reduce sum:1 sum.rec sum.rec | tbon-reduce count'
}

@test "a program that is killed before its first row leaves records that are cut short" {
    mkfifo in out
    tbon-reduce count in > out &
    exec {from}< out
    head -c 8 <&"$from" > left.rec
    kill -KILL $!
    fails 1 'cut short' tbon-reduce count left.rec
}

@test "a reducer of text whose answer depends on the tree is refused, though it accepts its output" {
    for reducer in "awk '{ s += \$1 } END { print s / NR }'" \
        "sort -n | awk '{ v[NR] = \$1 } END { print v[int((NR + 1) / 2)] }'" \
        "sort -rn | awk '{ v[NR] = \$1 } END { print v[int((NR + 1) / 2)] }'"; do
        run -1 --separate-stderr tbon-spawn -n 3 -r "$reducer" 'seq $((1 + 9 * TBON_RANK))'
        equal "$output" ''
        contains "$stderr" 'tbon-reduce mean:1,p50:1'
    done
}

@test "a reducer of text must give a leaf's output back too" {
    fails 1 'is not a reducer' tbon-spawn -n 4 -r 'sort -u | wc -l' 'echo $TBON_RANK'
    fails 1 'is not a reducer' tbon-spawn -n 4 -r 'sort -u | grep -c .' seq 5
    equal "$(tbon-spawn -n 2 -r 'sed /end/d; echo end' seq 70000 | wc -l)" 140001
    equal "$(tbon-spawn -n 2 --unchecked -r 'uniq -d' seq 2)" ''
}

@test "a search for repeats, which finds none on each leaf, is no reducer" {
    fails 1 'is not a reducer' tbon-spawn -n 4 -r 'sort | uniq -d' 'seq $((TBON_RANK + 2))'
    equal "$(tbon-spawn -n 2 -r 'sort | uniq -i | grep -d skip x' seq 2)" ''
}

@test "tbon-cat does not compute at each level of a tree" {
    for options in '--set c1=c1+2' '--select c1+2' '--offset 1'; do
        fails 1 'add --partial' tbon-spawn -n 4 -r "tbon-cat $options --to rec" seq 2
    done
    equal "$(tbon-spawn -n 2 --to csv -r "tbon-cat --where 'c1 > 1' --to rec" seq 2)" c1 2 2
}

@test "rounding, the order of words and a refusal of repeated input refute no reducer" {
    run -0 tbon-spawn -n 2 -r "awk '{ s += \$1 } END { print s }'" \
        'if [ $TBON_RANK = 0 ]; then echo 654321; echo 0.75; else echo -1308640; fi'
    equal "$output" -654318
    run -0 tbon-spawn -n 2 -r "awk '{ s += \$1; n += \$2 } END { print s, n }'" 'echo 0.$TBON_RANK 1'
    equal "$output" '0.1 2'
    run -0 tbon-spawn -n 2 -r "awk 'seen[\$0]++ { print \"twice\" > \"/dev/stderr\"; exit 1 } 1'" 'echo $TBON_RANK'
    equal "$output" 0 1
}

@test "a reducer of text is checked however long its result is" {
    run -1 --separate-stderr tbon-spawn -n 2 -r 'cat; echo end' "yes $(printf %0999d 0) | head -c 34M"
    contains "$stderr" 'is not a reducer'
}

@test "a filter applies to rows that concat has gathered" {
    log > log.csv
    equal "$(tbon-reduce concat log.csv | tbon-reduce --where 'v > 3' --to csv concat)" path,v /c,4 /a,5
}

@test "a threshold on totals is no reducer, even if it leaves nothing, but a filter of rows is" {
    local test
    for test in '> 10' '> 50000' '< 10'; do
        fails 1 'is not a reducer' tbon-spawn -n 4 \
            -r "awk '{ s[\$1] += \$2 } END { for (k in s) if (s[k] $test) print k, s[k] }'" echo a 6
    done
    fails 1 'is not a reducer' tbon-spawn -n 2 \
        -r "awk -F, '{ s[\$1] += \$2 } END { for (k in s) print k \",\" s[k] }' | awk -F, '\$2 > 10'" \
        'echo a,6; echo b,20'
    equal "$(tbon-spawn -n 2 -r "awk '\$2 > 10'" 'echo a 6; echo b 20')" 'b 20' 'b 20'
    tbon-spawn -n 2 -r "awk '\$2 > 10 { print >> \"kept\" }'" echo a 6
    [ ! -e kept ]
}
