#!/usr/bin/env bats
# tbon-spawn's waves, and the downward direction.
# shellcheck disable=SC2016
load common
load spawn

@test "every wave is reduced over all leaves, in order" {
    tbon-spawn -n 10 -k 3 -r 'tbon-reduce sum:v' --to csv array-leaf 5000 0 > out
    equal "$(head -1 out)" wave,leaves,sum_v
    seq -f '%.0f,10,55' 0 4999 | cmp - <(tail -n +2 out)
}

@test "a wave comes out while its commands still run" {
    mkfifo gate
    tbon-spawn -n 1 -r 'tbon-reduce --every 1 --no-header sum:1' --to csv 'echo 4; cat gate' > out &
    eventually has_lines out 2
    echo 5 > gate
    awaited $! 0
    equal "$(tail -n +2 out)" 0,1,4 1,1,5
}

@test "a leaf that has finished is not missing from later waves, and one that died is" {
    run -0 tbon-spawn -n 3 -k 2 -r 'tbon-reduce sum:v' --to csv 'array-leaf $((TBON_RANK + 1)) 0'
    equal "$output" wave,leaves,sum_v 0,3,6 1,2,5 2,1,3
    run -3 tbon-spawn -n 3 -k 2 -r 'tbon-reduce sum:v' -o out.rec \
        '[ $TBON_RANK != 1 ] || { array-leaf 1 0 | head -c -16; kill -9 $$; }; array-leaf 2 0'
    run -3 --separate-stderr tbon-cat --coverage out.rec
    equal "$output" wave,leaves,missing 0,3, 1,2,localhost:1
}

@test "--sync timeout goes on without a late leaf, drops its wave, and names it" {
    tbon-spawn -n 4 -k 2 --sync timeout:1500 -r 'tbon-reduce sum:v' --to csv \
        '[ $TBON_RANK != 3 ] || until [ -s out ]; do sleep 0.05; done; array-leaf 1 0' > out 2> err &
    awaited $! 3
    equal "$(cat out)" wave,leaves,sum_v 0,3,6
    contains "$(cat err)" 'missing from a wave: localhost:3'
}

@test "--sync none reduces at the leaves and forwards each wave alone" {
    tbon-spawn -n 5 -k 2 --sync none -r 'tbon-reduce sum:v' array-leaf 2 0 > out.rec
    equal "$(tbon-cat out.rec | tail -n +2 | cut -d, -f2- | sort | uniq -c | tr -s ' ')" \
        "$(seq -f ' 2 1,%.0f' 5)"
    run -3 tbon-spawn -n 2 --sync none -o out.rec '[ $TBON_RANK = 0 ] && array-leaf 1 0'
    fails 3 localhost:1 tbon-cat out.rec
}

@test "a reader that has stopped holds the commands back, and loses nothing" {
    mkfifo gate
    tbon-spawn -n 3 -k 2 -N 'seq 1000000; touch ended' | { cat gate && wc -l > count; } &
    sleep 1
    [ ! -e ended ]
    : > gate
    awaited $! 0
    equal "$(cat count)" 3000000
}

@test "a wave larger than memory's share is spooled, up to a limit that is an error" {
    equal "$(tbon-spawn -n 3 -k 2 -r cat seq 1000000 | cksum)" \
        "$(for _ in 1 2 3; do seq 1000000; done | cksum)"
    fails 1 TBON_SPOOL_LIMIT env TBON_SPOOL_LIMIT=100000 tbon-spawn -n 2 -r cat seq 1000000
    # The wave is 13.8 MB, and needs no more than that.
    TBON_SPOOL_LIMIT=14M tbon-spawn -n 2 -r cat seq 1000000 > /dev/null
    fails 1 "not 'lots'" env TBON_SPOOL_LIMIT=lots tbon-spawn -n 2 -r cat seq 1000000
}

@test "a leaf that is waves ahead does not keep input from the leaf that it waits for" {
    local count='tbon-reduce --no-header --every 100 count'
    yes 0,12345678 | head -200000 > rows
    timeout 60 tbon-spawn -n 4 -k 2 --no-header --stdin by:1 -r "$count" --to csv cat < rows > out
    equal "$(awk -F, 'NR > 1 { s += $3 } END { print s }' out)" 200000
    timeout 60 tbon-spawn -n 4 -k 2 --down cat -r "$count" --to csv \
        'if [ $TBON_RANK = 0 ]; then cat; else tail -1; fi' < rows > out
    equal "$(awk -F, 'NR > 1 { s += $3 } END { print s }' out)" 200003
}

@test "--loop goes round under --outdir too" {
    timeout 60 tbon-spawn -n 2 --loop --outdir kept \
        'echo 7 | tbon-reduce --no-header --every 1 concat; head -c 1 > /dev/null' > out
    equal "$(columns out c1)" 0,2,7 0,2,7
    equal "$(columns kept/localhost:1 c1)" 0,1,7
}

@test "--stdin all gives every leaf every byte, though some read none" {
    head -c 3000000 /dev/urandom > bytes
    equal "$(tbon-spawn -N -n 6 -k 2 --stdin all '[ $TBON_RANK = 2 ] || cksum' < bytes | uniq -c |
        tr -s ' ')" " 5 $(cksum < bytes)"
    equal "$(yes | tbon-spawn -N -n 2 --stdin all head -1)" y y
    equal "$(tbon-spawn -N -n 3 -k 2 --at-once 1 --stdin all wc -c < bytes | uniq)" 3000000
}

@test "--stdin split deals rows in turn, as written, each leaf with the header" {
    printf 'name,note\r\na,"x,\ny"\r\nb,1\r\nc,2' > rows.csv
    tbon-spawn -n 2 --stdin split --header --outdir out cat < rows.csv
    equal "$(tbon-cat --header --to json out/localhost:0 | wc -l)" 2
    equal "$(cat out/localhost:1)" $'name,note\r' $'b,1\r'
    equal "$(seq 200000 | tbon-spawn -n 7 -k 2 --stdin split -r 'tbon-reduce count,sum:1' --to csv cat)" \
        count,sum_c1 200000,20000100000
}

@test "--stdin split gives each line of a plain list to one leaf" {
    printf '%s\n' alpha.txt 'my file.txt' '#1.txt' 'a,b "c' '' 17 alpha.txt > list
    equal "$(tbon-spawn -N -n 3 --stdin split cat < list | sort)" "$(sort list)"
}

@test "--stdin by sends a row to the leaf that it names, as text or as records" {
    printf '%s\n' task,node a,localhost:2 b,0 c,localhost:2 > tasks.csv
    for format in csv rec; do
        equal "$(tbon-cat --to $format tasks.csv |
            tbon-spawn -n 3 -k 2 --stdin by:NODE 'tbon-cat -c task | tail -n +2' | sort)" \
            'localhost:0: b' 'localhost:2: a' 'localhost:2: c'
    done
    echo d,elsewhere >> tasks.csv
    fails 1 "stdin:5: 'elsewhere' is not a host" tbon-spawn -n 3 --stdin by:node cat < tasks.csv
    fails 1 'task, node' tbon-spawn -n 3 --stdin by:host cat < tasks.csv
}

@test "--down filters at every node, and once before rows are dealt" {
    equal "$(echo a | tbon-spawn -N -n 4 -k 2 --stdin all --down 'sed s/^/x/' cat | uniq)" xxa
    equal "$(seq 4 | tbon-spawn -N -n 4 -k 2 --stdin split --down 'sed s/^/1/' cat | sort)" \
        11 12 13 14
    fails 1 'downward filter failed' tbon-spawn -n 2 --down false cat < /dev/null
}

@test "the filter before a deal does not outlive the run" {
    local filter='sleep 600 & echo $! >> pids; wait'
    seq 3 | tbon-spawn -n 2 --stdin split --down "$filter" 'until [ -s pids ]; do sleep 0.1; done'
    all_gone pids
    tbon-spawn -n 2 --stdin split --down "$filter" cat < /dev/null 3>&- &
    eventually has_lines pids 2
    kill -KILL $!
    eventually all_gone pids
}

@test "--loop returns each wave to every leaf" {
    equal "$(tbon-spawn -n 4 -k 2 --loop -r 'tbon-reduce sum:v' --to csv array-leaf 3 0 loop)" \
        wave,leaves,sum_v 0,4,10 1,4,40 2,4,160
    fails 1 '--loop needs records' tbon-spawn -n 2 --loop 'echo text; cat'
}

@test "with --loop and --stdin by, one leaf writes to another" {
    cat > ring << 'END'
printf 'to,from\n%s,%s\n' $(((TBON_RANK + 1) % TBON_SIZE)) $TBON_RANK | tbon-cat --to rec
exec 3<&0
tbon-cat -c from <&3 > got.$TBON_RANK 2>&1 &
until [ -s got.$TBON_RANK ]; do sleep 0.05; done
kill $!
END
    tbon-spawn -n 5 -k 2 --loop --stdin by:to sh ring > /dev/null
    equal "$(tail -qn 1 got.? | cut -d, -f3)" 4 0 1 2 3
}

@test "--file puts programs and data on the PATH of commands and reducers, for the run only" {
    mkdir sent
    printf '#!/bin/sh\nsort -n | tail -1\n' > sent/largest
    chmod +x sent/largest
    seq 300000 > 'sent/my data'
    equal "$(tbon-spawn -n 3 -k 2 --file sent/largest --file 'sent/my data' -r largest \
        'echo "$TBON_FILES" >> places; cat "$TBON_FILES/my data"')" 300000
    [ ! -e "$(head -1 places)" ]
    fails 1 'absent: No such file' tbon-spawn -n 1 --file absent true
}

@test "keys that leaves make records of are grouped as they were written" {
    printf 'k,j,x\n1.10,NA,1\n' > d0
    printf 'k,j,x\n1.1,EU,2\n1.1,NA,4.5\n' > d1
    echo '{"k":"1.10","j":"NA","x":8}' > d2
    for options in '' '--every 5' '-c j,k,x' '--where x!=0'; do
        tbon-spawn -n 3 -r 'tbon-reduce -g k,j sum:x' "tbon-cat --to rec $options d\$TBON_RANK" > out
        equal "$(tbon-cat -c k,j,sum_x out | tail -n +2 | grep -o '1\.1.*' | LC_ALL=C sort)" \
            1.1,EU,2 1.1,NA,4.5 1.10,NA,9
    done
}
