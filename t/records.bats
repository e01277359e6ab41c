#!/usr/bin/env bats
# The record format, and how the inputs of one program merge. records-script writes given frames.
load common

SAMPLES=$ROOT/t/samples

# refused MESSAGE FRAME...
refused() {
    records-script "${@:2}" > bad.rec
    fails 1 "$1" tbon-cat bad.rec
}

# held_back SHOWN FRAME...: live frames, of which `hold` waits until the file out has that line.
held_back() {
    local frames=()
    for frame in "${@:2}"; do
        if [ "$frame" = hold ]; then
            records-script "${frames[@]}"
            frames=()
            timeout 60 sh -c "until grep -qsx '$1' out; do sleep 0.02; done"
        else
            frames+=("$frame")
        fi
    done
    records-script "${frames[@]}"
}

# live_fifo NAME SHOWN FRAME...: likewise, in a FIFO that already holds the start of the stream.
live_fifo() {
    mkfifo "$1"
    {
        records-script live tables:x
        held_back "${@:2}" 3>&- &
    } 1<> "$1"
}

@test "the bytes are those of the manual's example" {
    equal "$(printf 'host,load\nn1,0.5\nn22,\n' | tbon-cat --to rec | od -An -v -tx1 -w8 | cut -c2-)" \
        "$(grep -oE '^([0-9a-f]{2} ){7}[0-9a-f]{2}' "$ROOT/man/tbon-records.5")"
}

@test "stored records of version 1 open whole" {
    equal "$(tbon-cat --to json "$SAMPLES/v1-types.rec")" \
        '{"int":-9223372036854775808,"single":0.1,"double":0.1,"text":"café","ints":[-9223372036854775808,9007199254740993],"singles":[0.1,-2.5],"doubles":[0.1,"inf"]}' \
        '{"int":9007199254740993,"single":-2.5,"double":"inf","text":"a,\"b","ints":[],"singles":[],"doubles":[]}' \
        '{"int":null,"single":null,"double":null,"text":null,"ints":null,"singles":null,"doubles":null}'
    equal "$(tbon-cat "$SAMPLES/v1-deflated.rec")" n,name "$(seq 300 | sed 's/.*/&,row &/')"
    equal "$(tbon-cat "$SAMPLES/v1-joined.rec")" wave,leaves,x,y 0,2,1,1 0,2,3,3 1,2,2,2 1,2,4,4
    run -3 tbon-cat --quiet -c _host,_rank,load "$SAMPLES/v1-live.rec"
    equal "$output" wave,leaves,_host,_rank,load 0,2,n1,0,5 0,2,n2,1,7 1,1,n1,0,6
}

@test "stored state of version 1, made from rows.csv, merges with new state" {
    printf 'k,x,y\na,3,2.5\nc,32,19\n' > new.csv
    reduce() { tbon-reduce -g k count,min:x,sum:x,mean:y,sd:y,median:x,distinct:x "$@"; }
    equal "$(reduce --to csv "$SAMPLES/v1-reduce.rec" <(reduce new.csv))" \
        "$(reduce --to csv "$SAMPLES/rows.csv" new.csv)"
    peaks-merge -o merged.csv "$SAMPLES/v1-peaks.rec" <(meanshift -b 3 -c x,y new.csv)
    meanshift -b 3 -c x,y --to csv "$SAMPLES/rows.csv" new.csv | cmp - merged.csv
    equal "$(cut -d, -f2 merged.csv)" size 4 3
}

@test "a stream that is cut at any byte, or has any bit flipped, fails" {
    for name in types live joined; do
        unit damage < "$SAMPLES/v1-$name.rec"
    done
    seq 40 | tbon-cat --to rec -z | unit damage
}

@test "every reader of a cut or damaged stream exits 1 with a message" {
    printf 'x,y\n1,2\n3,4\n' | meanshift -b 1 > whole.rec
    size=$(wc -c < whole.rec)
    for length in 1 7 8 24 $((size / 2)) $((size - 16)) $((size - 1)); do
        head -c "$length" whole.rec > cut.rec
        { cat cut.rec; printf '\x55'; tail -c +$((length + 2)) whole.rec; } > changed.rec
        for reader in tbon-cat peaks-merge 'tbon-reduce count'; do
            # shellcheck disable=SC2086
            fails 1 'cut.rec: the records are cut short' $reader cut.rec
            # shellcheck disable=SC2086
            fails 1 'changed.rec: byte ' $reader changed.rec
        done
    done
    fails 1 'stdin: empty' peaks-merge < /dev/null
}

@test "a cut segment is not hidden by the next, nor text by the records before it" {
    refused 'cut short, and another stream follows' start tables:x rows:1 start tables:x wave:0 end
    { cat "$SAMPLES/v1-types.rec"; echo 'Connection closed.'; } > tail.rec
    fails 1 'followed by something that is not records' tbon-cat tail.rec
}

@test "records after a login script's chatter are not read as text" {
    { echo 'Welcome to n1'; seq 3 | tbon-cat --to rec; } > chatter.rec
    fails 1 'chatter.rec:2: records begin here, after text' tbon-reduce count chatter.rec
    { seq 300000; seq 3 | tbon-cat --to rec; } > late.rec
    fails 1 'late.rec:300001: records begin here' tbon-reduce count late.rec
}

@test "frames that are lost, repeated or out of order are errors" {
    refused 'rows come before their tables' start rows:1 wave:0 end
    refused 'a wave has no end' start tables:x rows:1 end
    refused 'wave 2 comes where 1 is due' live tables:x wave:0 wave:2 end
    refused 'wave 0 comes where 1 is due' live tables:x wave:0 wave:0 end
    echo 7 | tbon-cat --to rec > one.rec
    { head -c 48 one.rec; tail -c 40 one.rec; } > rowless.rec
    fails 1 'a wave has 0 of its 1 batches' tbon-cat rowless.rec
}

@test "an unknown frame is passed over if it is optional, and else refused with both versions" {
    equal "$(records-script start tables:x forge:77:1:2 forge:3:65:2 rows:1 wave:0 end | tbon-cat)" x 1
    refused 'kind 77 with flags 0, from version 2 of the record format, is unknown to this program, which reads version 1' \
        start forge:77:0:2 wave:0 end
    refused 'kind 3 with flags 64, from version 3' start tables:x forge:3:64:3 wave:0 end
}

@test "an empty input beside records is an error, in either order" {
    echo 1 | tbon-cat --to rec > one.rec
    fails 1 'empty, while one.rec has records' tbon-cat one.rec <(false)
    fails 1 'empty, while one.rec has records' tbon-reduce count <(false) one.rec
    fails 1 'empty, while one.rec has records' tbon-cat --sync none one.rec <(false)
    equal "$(tbon-cat <(echo 1) /dev/null)" c1 1
    equal "$(tbon-cat one.rec <(tbon-cat --to rec /dev/null))" c1 1
}

@test "integers widen to floats, and any other mismatch names both inputs" {
    printf 'x\n1\n' | tbon-cat -o int.rec
    printf 'x\n2.5\n' | tbon-cat -o float.rec
    printf 'x\nabc\n' | tbon-cat --header -o text.rec
    printf 'x\nNA\n' | tbon-cat --header -o missing.rec
    printf 'y\n1\n' | tbon-cat -o other.rec
    equal "$(tbon-reduce --to csv sum:x int.rec float.rec)" sum_x 3.5
    equal "$(cat float.rec int.rec | tbon-cat --sort x)" x 1 2.5
    equal "$(tbon-cat --to json missing.rec text.rec)" '{"x":null}' '{"x":"abc"}'
    fails 1 "column 'x' is integer in int.rec, but text in text.rec" tbon-cat int.rec text.rec
    fails 1 'other.rec: the columns are y; but in int.rec they are x' tbon-cat int.rec other.rec
}

@test "text gives the same answers after it has been turned into records" {
    printf 'when,code\n2024-03-01T10:00:00Z,007\n2024-03-01T12:00:00+01:00,010\n' > in.csv
    equal "$(tbon-cat --to rec in.csv | tbon-reduce --to csv max:when,sum:code)" \
        max_when,sum_code 1709290800,17
}

@test "-z and gzip shrink records and change nothing else" {
    seq 100000 | sed 's/$/,some words/' > in.csv
    tbon-cat -o plain.rec in.csv
    tbon-cat -z -o packed.rec in.csv
    [ $(($(wc -c < packed.rec) * 3)) -lt "$(wc -c < plain.rec)" ]
    tbon-cat packed.rec | tail -n +2 | cmp - in.csv
    gzip < plain.rec | tbon-cat | tail -n +2 | cmp - in.csv
}

@test "a wave of one number costs tens of bytes" {
    [ "$(seq 1000 | tbon-cat --every 1 --to rec | wc -c)" -lt 64000 ]
}

@test "a wave without finished values is an error to show, but can be copied" {
    refused 'the sum overflows' start tables:x 'fault:the sum overflows' wave:0 end
    tbon-cat -o copy.rec bad.rec
    fails 1 'copy.rec: the sum overflows' tbon-cat copy.rec
}

@test "waves of equal number merge across files and segments, and add their leaves" {
    records-script start tables:x rows:1 wave:0:3 rows:2 wave:1:3 end > a.rec
    records-script start tables:x rows:10 wave:0:2 end > b.rec
    expected=('wave,leaves,sum_x' '0,5,11' '1,3,2')
    equal "$(tbon-reduce --to csv sum:x a.rec b.rec)" "${expected[@]}"
    equal "$(cat a.rec b.rec | tbon-reduce --to csv sum:x)" "${expected[@]}"
    equal "$(cat b.rec a.rec | tbon-reduce --to csv sum:x)" "${expected[@]}"
}

@test "live streams joined by cat are refused, not misread" {
    refused 'give live streams as separate FILEs' live tables:x rows:1 wave:0 end \
        live tables:x rows:2 wave:0 end
}

@test "missing leaves are carried through a reducer, named, and exit 3" {
    records-script start tables:x rows:1 'wave:0:2:2:n[3-4]' end > a.rec
    records-script start tables:x rows:2 wave:0:1:1:n5 end > b.rec
    fails 3 '3 of 6 leaves missing: n[3-5]' tbon-reduce -o sum.rec sum:x a.rec b.rec
    run -3 --separate-stderr tbon-cat --coverage sum.rec
    equal "$output" wave,leaves,missing '0,3,n[3-5]'
}

@test "--expect counts files, segments and the leaves behind them" {
    echo 1 | tbon-cat --to rec > one.rec
    cat one.rec one.rec | tbon-reduce --expect 2 -o two.rec sum:1
    tbon-cat --check --expect 4 two.rec two.rec
    fails 1 'wave 0 covers 3 leaves, but --expect says 4' \
        tbon-cat --expect 4 one.rec <(cat one.rec one.rec)
    fails 1 'covers 2 leaves, but --expect says 1' tbon-cat --expect 1 two.rec
    fails 1 'wave 1 covers 1 leaf, but --expect says 2' \
        tbon-cat --expect 2 <(seq 2 | tbon-cat --every 1 --to rec) <(echo 1 | tbon-cat --every 1 --to rec)
}

@test "--sync all releases each wave when it is whole, before the inputs end" {
    tbon-reduce --to csv sum:x \
        <(held_back 0,2,11 live tables:x rows:1 wave:0 hold rows:2 wave:1 end) \
        <(held_back 0,2,11 live tables:x sleep:100 rows:10 wave:0 hold rows:20 wave:1 end) > out
    equal "$(cat out)" wave,leaves,sum_x 0,2,11 1,2,22
}

@test "--sync timeout goes without a late part, drops it, and names its file" {
    records-script live tables:x rows:1 wave:0 end > prompt.rec
    live_fifo late 0,1,1 hold rows:10 wave:0 rows:20 wave:1 end
    status=0
    tbon-reduce --sync timeout:50 --to csv sum:x prompt.rec late > out 2> err || status=$?
    equal "$(cat out)" wave,leaves,sum_x 0,1,1 1,1,20
    contains "$(cat err)" '1 of 2 leaves missing: late'
    equal "$status" 3
}

@test "--sync timeout drops only the late wave of a batch that has several" {
    records-script live tables:x rows:1 wave:0 end > prompt.rec
    live_fifo idle 2,1,30 hold end
    run -3 sh -c 'exec tbon-reduce --sync timeout:50 --to csv sum:x "$@" > out' - prompt.rec idle \
        <(held_back 0,1,1 start tables:x hold rows:10 wave:0 rows:20 wave:1 rows:30 wave:2 end)
    equal "$(cat out)" wave,leaves,sum_x 0,1,1 1,1,20 2,1,30
}

@test "--sync timeout does not wait for a file that never speaks" {
    mkfifo silent
    exec 7<> silent
    echo 5 > prompt.csv
    run -3 --separate-stderr timeout 60 tbon-reduce --sync timeout:50 --to csv sum:1 prompt.csv silent
    equal "$output" sum_c1 5
}

@test "--sync none passes each part on by itself, as it comes" {
    tbon-reduce --sync none --to csv sum:x \
        <(held_back 1,1,20 live tables:x hold rows:1 wave:0 end) \
        <(records-script live tables:x rows:10 wave:0 rows:20 wave:1 end) > out
    equal "$(cat out)" wave,leaves,sum_x 0,1,10 1,1,20 2,1,1
    fails 2 "--sync takes all, timeout:MS or none, not 'timeout:x'" tbon-cat --sync timeout:x
}

@test "pipes are read at the same time, so one writer may fill the second first" {
    mkfifo first second
    { seq 200000 > second; echo 0 > first; } 3>&- &
    timeout 60 tbon-cat first second | cmp - <(echo c1; seq 0 200000)
}

@test "there may be more files than descriptors" {
    seq 2 | tbon-cat --every 1 --to rec > waves.rec
    mapfile -t files < <(yes waves.rec | head -300)
    equal "$(ulimit -n 40; tbon-reduce --to csv sum:1 "${files[@]}")" wave,leaves,sum_c1 0,300,300 1,300,600
}
