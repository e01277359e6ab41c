#!/usr/bin/env bats
load common

reduce() {
    tbon-reduce --to csv "$@"
}

# value OPS VALUE...: the result for one column of these values, without its header.
value() {
    printf '%s\n' x "${@:2}" | reduce --header "$1" | tail -n +2
}

# part OPS VALUE...: the same as records, for a parent to merge.
part() {
    printf '%s\n' x "${@:2}" | tbon-reduce --header "$1"
}

# leaf RANK COMMAND...: runs it as tbon-spawn would on the host nRANK.
leaf() {
    TBON_RANK=$1 TBON_HOST=n$1 "${@:2}"
}

requests() {
    printf '%s\n' Path,Status,ms,at /b,200,10,2026-01-01T00:00:00Z /a,500,30,2026-01-02T00:00:00Z \
        /b,404,,2026-01-03T00:00:00Z /a,200,2.5,2026-01-04T00:00:00Z /b,200,20,2026-01-05T00:00:00Z
}

# passing CONDITION...: the ms of the requests that pass, on one line.
passing() {
    requests | reduce "${@/#/--where=}" concat | tail -n +2 | cut -d, -f3 | paste -sd ' '
}

@test "1e100, 1 and -1e100 sum to 1 in any order and on any leaves" {
    for order in '1e100 1 -1e100' '1e100 -1e100 1' '1 1e100 -1e100' '-1e100 1 1e100'; do
        read -r a b c <<< "$order"
        equal "$(value sum:x "$a" "$b" "$c")" 1
        equal "$(reduce sum:x <(part sum:x "$a" "$b") <(part sum:x "$c"))" sum_x 1
        equal "$(for x in $order; do part sum:x "$x"; done | reduce sum:x)" sum_x 1
    done
}

@test "ten tenths are one, and integers past 2^53 add exactly" {
    equal "$(yes 0.1 | head -n 10 | reduce sum:1)" sum_c1 1
    equal "$(value sum:x,max:x 9007199254740993 1)" 9007199254740994,9007199254740993
    equal "$(value sum:x 9007199254740993 0.5 0.5)" 9007199254740994
}

@test "a mean is not a mean of means" {
    equal "$(reduce mean:x <(part mean:x 1) <(part mean:x 2 3 4))" mean_x 2.5
    equal "$(value avg:x 1 2)" 1.5
}

@test "variance loses nothing to a large offset, nor deviation to a large scale" {
    equal "$(value var:x 1000000004 1000000007 1000000013 1000000016)" 30
    equal "$(value sd:x,var:x 1e200 0 -1e200)" 1e+200,inf
    equal "$(value sd:x 1e-200 0 -1e-200)" 1e-200
    equal "$(value count,sd:x 7)" 1,
}

@test "the largest group is found though it is second on every host" {
    for first in A B C; do
        printf '%s\n' ip "$first" "$first" "$first" X X | tbon-reduce -g ip count
    done > counts
    equal "$(tbon-reduce -g ip count counts | reduce top:count:1)" ip,count X,6
}

@test "df -P is read as it is" {
    cat > df.txt << 'EOF'
Filesystem     1024-blocks     Used Available Capacity Mounted on
/dev/sda1         41152736  8553132  30486116      22% /
/dev/sdb1        103081248 97927184   5154064      95% /mnt/old data
tmpfs              8165440        0   8165440       0% /dev/shm
EOF
    equal "$(reduce --where 'Capacity > 90' concat df.txt)" \
        'Filesystem,1024-blocks,Used,Available,Capacity,Mounted on' \
        '/dev/sdb1,103081248,97927184,5154064,95,/mnt/old data'
    equal "$(df -P / | reduce -g 'Mounted on' count)" 'Mounted on,count' /,1
}

@test "an access log is read as it is" {
    cat > access.log << 'EOF'
10.0.0.1 - - [25/Dec/2026:10:00:01 +0000] "GET /a HTTP/1.1" 200 512 "-" "curl/8"
10.0.0.2 - bob [25/Dec/2026:10:00:02 +0000] "GET /b?x=1,2 HTTP/1.1" 304 - "/a" "Mozilla/5.0 (X11; \"q\")"
10.0.0.1 - - [25/Dec/2026:10:00:03 +0000] "-" 400 7
EOF
    equal "$(reduce -g 1 count,count:8,sum:8 access.log)" c1,count,count_c8,sum_c8 \
        10.0.0.1,2,2,519 10.0.0.2,1,0,0
    equal "$(reduce --where '7 < 300' -g 6 count access.log)" c6,count 'GET /a HTTP/1.1,1'
}

@test "ps and files in /proc are read as they are" {
    equal "$(ps aux | reduce --where "PID = $$" count,distinct:USER)" count,distinct_USER 1,1
    equal "$(reduce --where '1 = MemTotal:' sum:2 /proc/meminfo)" sum_c2 \
        "$(awk '/^MemTotal:/ { print $2 }' /proc/meminfo)"
    equal "$(reduce --where '1 ~ ^cpu[0-9]' count /proc/stat)" count "$(grep -c '^cpu[0-9]' /proc/stat)"
    equal "$(reduce --where 'face = lo:' count:2 /proc/net/dev)" count_bytes 1
}

@test "text in a numeric column is an error with its file, line and column" {
    printf '%s\n' k,ms a,1 b,abc > bad.csv
    for arguments in sum:ms p99:ms hist:ms:1 top:ms:1 align:ms:1,count '--where=ms>0 count' \
        '--where=k=b sum:ms'; do
        # shellcheck disable=SC2086
        fails 1 'bad.csv:3: column ms: "abc" is not a number' tbon-reduce $arguments bad.csv
    done
    equal "$(reduce --where 'k = a' sum:ms bad.csv)" sum_ms 1
    fails 1 "k, ms" tbon-reduce sum:latency bad.csv
}

@test "an integer sum is an error if it overflows at the end, but not on the way" {
    most=9223372036854775807
    part sum:x "$most" "$most" > over
    fails 1 'sum_x overflows a 64-bit integer' tbon-reduce --to csv sum:x over
    fails 1 'over: sum_x overflows' tbon-reduce max:sum_x over
    equal "$(reduce sum:x over <(part sum:x "-$most"))" sum_x "$most"
    equal "$(value mean:x "$most" "$most")" 9.223372036854776e+18
}

@test "missing values are left out, and NaN is not" {
    equal "$(value count,count:x,min:x,sum:x,mean:x,median:x,distinct:x NA 4 - 2)" 4,2,2,6,3,2,2
    equal "$(value count:x,min:x,sum:x,mean:x,median:x NA)" 0,,0,,
    equal "$(value min:x,max:x,sum:x,var:x,median:x 1 nan 2)" nan,nan,nan,nan,nan
    equal "$(value min:x,max:x,sum:x 1 inf)" 1,inf,inf
}

@test "no input gives a count of zero, and no groups" {
    equal "$(reduce count,sum:x < /dev/null)" count,sum_x 0,0
    equal "$(reduce -g k count < /dev/null)" k,count
    equal "$(reduce -g PATH sum:2 <(tbon-reduce -g PATH sum:2 < /dev/null) \
        <(requests | tbon-reduce -g PATH sum:2))" Path,sum_Status /a,700 /b,804
}

@test "groups come first and are sorted, numbers by value; their text is kept" {
    equal "$(requests | reduce -g path,2 count,max:MS)" Path,Status,count,max_ms \
        /a,200,1,2.5 /a,500,1,30 /b,200,2,20 /b,404,1,
    equal "$(printf '%s\n' k,v b,1 10,1 ,1 9,1 007,1 7,1 B,1 | reduce --group k count | cut -d, -f1 |
        paste -sd ' ')" 'k  007 7 9 10 B b'
    equal "$(requests | tbon-reduce -g status count --to json | head -n 1)" '{"Status":200,"count":3}'
}

@test "percentiles are of the nearest rank" {
    equal "$(seq 1000 | reduce p0:1,p0.1:1,median:1,p99:1,p99.9:1,p99.95:1,p100:1 | tail -n 1)" \
        1,1,500,990,999,1000,1000
    near "$(seq 100000 | reduce p90:1 | tail -n 1)" 90000 900
}

@test "distinct is exact when small, and close when large" {
    equal "$({ seq 4096; seq 100; } | reduce distinct:1)" distinct_c1 4096
    near "$(seq 300000 | reduce distinct:1 | tail -n 1)" 300000 4000
}

@test "hist names bins by their lower edge, in decimal, and takes measures" {
    equal "$(value hist:x:10 -1 0 9 10 35 NA)" -10,1 0,2 10,1 30,1
    equal "$(value hist:x:0.1 0.3 0.29 0.7 0.6)" 0.2,1 0.3,1 0.6,1 0.7,1
    equal "$(requests | reduce -g path hist:status:100,sum:ms)" Path,bin,count,sum_ms \
        /a,200,1,2.5 /a,500,1,30 /b,200,2,30 /b,400,1,0
    fails 1 'stdin:1: column c1: inf is out of range' tbon-reduce hist:1:1 <<< inf
}

@test "top keeps the largest rows of each group, and breaks ties by content" {
    equal "$(requests | reduce -g path top:ms:1 | cut -d, -f1-3)" Path,Status,ms /a,500,30 /b,200,20
    equal "$(printf '%s\n' k,v c,5 a,5 d,1 b,5 | reduce top:v:2)" k,v a,5 b,5
    equal "$(value top:x:9 9007199254740992 NA 9007199254740993)" 9007199254740993 9007199254740992
}

@test "concat puts rows in rank order, with the host first in a tree, and matches columns by name" {
    printf '%s\n' a,b 3,007 | leaf 1 tbon-reduce concat > one
    printf '%s\n' b,c,a x,0.5,2 y,1,1 | leaf 0 tbon-reduce concat > zero
    equal "$(reduce concat one zero)" _host,b,c,a n0,x,0.5,2 n0,y,1,1 n1,007,,3
    equal "$(reduce concat <(seq 3 4) <(seq 2))" c1 3 4 1 2
    equal "$(tbon-reduce concat one zero | reduce -g _host sum:a)" _host,sum_a n0,3 n1,3
}

@test "--where compares numbers, times, text and patterns" {
    equal "$(passing 'ms > 10')" '30 20'
    equal "$(passing 'ms>=10' 'ms<30')" '10 20'
    equal "$(passing 'ms <= 1e1')" '10 2.5'
    equal "$(passing 'ms = 10.0')" 10
    equal "$(passing 'ms = "10.0"')" ''
    equal "$(passing 'status != 200' 'ms != NA')" 30
    equal "$(passing 'at >= 2026-01-04')" '2.5 20'
    equal "$(passing 'path < /b')" '30 2.5'
    equal "$(passing 'status ~ ^[25]00$' 'path !~ a')" '10 20'
    equal "$(requests | reduce --where 'ms = NA' -g status count)" Status,count 404,1
}

@test "--where refuses to compare as text what was not meant so" {
    for condition in 'ms > 1 && status < 300' 'path = /a or path = /b'; do
        fails 2 '--where: expected' tbon-reduce --where "$condition" count <(requests)
    done
    fails 1 ":2: column ms holds a number, and 'slow' is none" \
        tbon-reduce --where 'ms < slow' count <(requests)
    equal "$(passing 'ms > "25G"' 'at < 2026-02' 'path != /a?b=c')" 30
}

@test "a measure needs no column where there is only one" {
    equal "$(reduce count,sum,p50 <(seq 3 | tbon-reduce count,sum,p50) <(seq 4 5))" \
        count,sum_c1,p50_c1 5,15,3
    fails 2 'write OP:COL with one of Path, Status, ms, at' tbon-reduce sum <(requests)
}

@test "--where leaves state that is merged alone, and other state is its finished values" {
    requests | tbon-reduce --where 'status = 200' -g path count > state
    equal "$(reduce --where 'status = 200' -g path count state state)" Path,count /a,2 /b,4
    equal "$(reduce --where 'count > 1' concat state)" Path,count /b,2
    equal "$(reduce count,max:count state)" count,max_count 2,2
}

@test "_host and _rank are the leaf's, or else the file's" {
    seq 3 > a
    seq 2 > b
    equal "$(reduce -g _host,_rank count b a)" _host,_rank,count a,1,3 b,0,2
    equal "$(reduce --where '_rank > 0' count b a)" count 3
    equal "$(leaf 7 reduce -g _host max:_rank < a)" _host,max__rank n7,7
}

@test "arrays go element by element, and travel once" {
    ops=count,sum:v,min:v,max:v,mean:v
    for rank in 0 1 5; do leaf "$rank" array-leaf 1 2 | tbon-reduce "$ops" > "part$rank"; done
    equal "$(tbon-reduce "$ops" part0 part1 | reduce "$ops" - part5 | tail -n 1)" \
        '0,3,3,9 9,1 1,6 6,3 3'
    equal "$(reduce -g _rank sum:v <(array-leaf 1 2) <(array-leaf 1 3) | tail -n 2)" \
        '0,2,0,1 1' '0,2,1,1 1 1'
    [ "$(array-leaf 1 1024 | tbon-reduce sum:v | wc -c)" -lt 9000 ]
}

@test "arrays of other lengths, beside numbers, or under an op for numbers are errors" {
    array-leaf 1 2 | tbon-reduce sum:v > two
    fails 1 'arrays of 2 and of 3 elements' tbon-reduce sum:v two <(array-leaf 1 3)
    fails 1 'arrays of 3 and of 2 elements' tbon-reduce sum:v <(array-leaf 1 3) two
    fails 1 'a number in one input and an array in another' tbon-reduce sum:v two <(array-leaf 1 0)
    fails 1 'holds arrays' tbon-reduce median:v <(array-leaf 1 2)
}

@test "classes sorts leaves by their whole output, largest class first" {
    for rank in 1 2 3 4 5 6; do
        case $rank in
        2) printf 'a\nb' ;;
        5) ;;
        *) printf 'a\nb\n' ;;
        esac | leaf "$rank" tbon-reduce classes
    done > parts
    equal "$(tbon-reduce --to tsv classes parts | tr '\t' ' ')" 'hosts count output' \
        'n[1,3-4,6] 4 a\nb' 'n5 1 ' 'n2 1 a\nb'
}

@test "classes --diff shows how each differs from the largest" {
    seq 9 | tee a > b
    seq 10 | sed '2d; s/5/five/' > c
    run -0 tbon-reduce --diff --to json classes a b c
    equal "$output" '{"hosts":"a,b","count":2,"diff":""}' \
        '{"hosts":"c","count":1,"diff":"@@ -2 +1,0 @@\n-2\n@@ -5 +4 @@\n-5\n+five\n@@ -9,0 +9 @@\n+10"}'
}

@test "fold merges call paths and says which leaves have each part" {
    printf 'main;read 2\r\nmain;a b\n\n# note\nmain 1' | leaf 1 tbon-reduce fold > one
    printf 'main;read 3\n' | leaf 2 tbon-reduce fold > two
    equal "$(reduce fold two one)" path,count,self,host_count,hosts 'main,7,1,2,n[1-2]' \
        '"main;a b",1,1,1,n1' '"main;read",5,5,2,n[1-2]'
    equal "$(tbon-reduce fold --to folded one two)" 'main 1' 'main;a b 1' 'main;read 5'
    tbon-reduce fold -o stacks.dot one two
    contains "$(cat stacks.dot)" 'p2 [label="read\n5 on n[1-2]"];'
    contains "$(cat stacks.dot)" 'p0 -> p2;'
}

@test "fold merges edges" {
    printf '%s\n' 'a -> b -> c 2' 'c -> 1' > x
    printf '%s\n' 'a -> b 0.5' > y
    equal "$(tbon-reduce fold --to folded x y)" 'a -> b 2.5' 'b -> c 2' 'c -> 1 1'
    equal "$(tbon-reduce fold --to dot x y | sed -n '3,5s/^ *//p')" 'v0 [label="a"];' \
        'v1 [label="b"];' 'v0 -> v1 [label="2.5 on x,y"];'
}

@test "fold refuses UTF-16" {
    fails 1 UTF-16 tbon-reduce fold < <(printf '\xff\xfea\0;\0b\0')
}

@test "hostile text stays text in dot" {
    printf '%s\n' 'x"]; evil [URL="u;\N\;&lt;<b>'$'\e[2J\xff' 'a" -> "}\ 1' |
        TBON_RANK=0 TBON_HOST='h"x' tbon-reduce fold --to dot > graph
    contains "$(cat graph)" 'label="x\"]\n1 on h\"x"'
    contains "$(cat graph)" 'label="&amp;lt\n'
    run -1 grep '[^ -~]' graph
    sed -E 's/ \[label="([^"\\]|\\["\\n])*"\];$//' graph > bare
    equal "$(grep -vE '^    [pv][0-9]+( -> [pv][0-9]+;?)?$' bare)" 'digraph fold {' \
        '    node [shape=box];' '}'
}

@test "align shares samples out over common intervals" {
    printf '%s\n' t,name,bytes 0,a,100 12.5,b,40 > samples
    equal "$(reduce align:t:10 samples)" t,sum_bytes 0,100 10,30 20,10
    equal "$(reduce align:t:10:0,sum:bytes samples)" t,sum_bytes 0,100 10,40
    equal "$(reduce align:t:10s:20s,count,sum:bytes,max:bytes samples)" t,count,sum_bytes,max_bytes \
        0,1,50,100 10,2,65,100 20,1,20,40 30,1,5,40
    equal "$(printf '%s\n' t,d,v 0,1,10 0.5,1,40 | reduce align:t:1:d,mean:v)" t,mean_v 0,20 1,40
    equal "$(printf '%s\n' t,v 2026-01-01T00:01:00Z,1 | reduce align:t:1m)" t,sum_v 1767225660,1
    fails 1 'stdin:3: column t: the time is missing' tbon-reduce align:t:1 <<< $'t,v\n1,1\n,1'
}

@test "align alone sums the columns of the leaves that have samples, which must agree" {
    echo t,name,v | tbon-reduce --header align:t:1 > none
    tbon-reduce align:t:1 < /dev/null > nothing
    printf '%s\n' t,name,v 1,a,2 | tee raw | tbon-reduce align:t:1 > some
    equal "$(reduce align:t:1 none nothing some none nothing raw)" t,sum_v 1,4
    equal "$(reduce align:t:1 none raw)" t,sum_v 1,2
    fails 1 'other columns of numbers' tbon-reduce align:t:1 some - <<< $'t,name,v\n1,2,3'
    fails 1 'no other column of numbers' tbon-reduce align:t:1 <<< $'t,name\n1,a'
}

@test "decimal commas give the clean file's groups and rows" {
    printf '%s\n' 'k;v;note' '0,5;1,25;a,b' '10;2;c' '0,5;1;d' > saved
    printf '%s\n' 'k,v,note' '0.5,1.25,"a,b"' '10,2,c' '0.5,1,d' > clean
    for ops in sum:v,distinct:note top:v:1 concat; do
        cmp <(tbon-reduce -g k "$ops" saved | tbon-cat) <(reduce -g k "$ops" clean)
    done
}

@test "align takes each leaf's clock offset off its raw rows, once" {
    printf '%s\n' t,v 102.5,1 103.5,2 | TBON_CLOCK_OFFSET=2.5 tbon-reduce align:t:1 > ahead
    printf '%s\n' t,v 97,10 98,20 | TBON_CLOCK_OFFSET=-3 tbon-reduce align:t:1 > behind
    equal "$(TBON_CLOCK_OFFSET=50 reduce align:t:1 ahead behind)" t,sum_v 100,11 101,22
    TBON_CLOCK_OFFSET=soon fails 2 TBON_CLOCK_OFFSET tbon-reduce align:t:1 ahead
}

@test "--every cuts raw rows into waves, and waves of equal number merge" {
    equal "$(seq 7 | reduce --every 3 sum:1)" wave,leaves,sum_c1 0,1,6 1,1,15 2,1,7
    seq 4 | tbon-reduce --every 2 sum:1 > short
    equal "$(reduce --every 2 sum:1 short <(seq 11 14))" wave,leaves,sum_c1 0,2,26 1,2,34
    equal "$(printf '%s\n' a b b b | tbon-reduce --every 2 fold --to folded)" 'a 1' 'b 1' 'b 2'
}

@test "--every answers on the clock while its input is open, with empty waves when it is quiet" {
    mkfifo rows
    exec {answers}< <(reduce --every 20ms count,sum:x rows)
    exec {rows}> rows
    printf '%s\n' x 5 >&"$rows"
    seen=
    until [[ $seen == *,1,1,5\ *,1,0,0 ]]; do
        read -r -t 20 line <&"$answers"
        seen+=" $line"
    done
    exec {rows}>&-
    cat <&"$answers" > /dev/null
    contains "$seen" ' wave,leaves,count,sum_x 0,1,'
}

@test "--sync all waits for a slow child" {
    equal "$(reduce --sync all sum:x <(part sum:x 1) <(sleep 0.3 && part sum:x 2))" sum_x 3
}

@test "--sync timeout goes on without a late child, names it and exits 3" {
    mkfifo late
    part sum:x 1 > early
    run -3 --separate-stderr reduce --sync timeout:50 sum:x early late 9<> late
    equal "$output" sum_x 1
    # shellcheck disable=SC2154
    contains "$stderr" '1 of 2 leaves missing: late'
}

@test "--sync timeout drops a late part, and counts that child's next one" {
    mkfifo fast slow
    exec {answers}< <(reduce --sync timeout:1000 --every 1 --no-header sum:1 fast slow || echo "$?")
    exec {fast}> fast {slow}> slow
    echo 1 >&"$fast"
    read -r -t 20 _ <&"$answers"
    read -r -t 20 first <&"$answers"
    printf '%s\n' 10 20 >&"$slow"
    echo 2 >&"$fast"
    exec {fast}>&- {slow}>&-
    equal "$first $(paste -sd ' ' <&"$answers")" '0,1,1 1,2,22 3'
}

@test "--sync none answers each part by itself" {
    equal "$(reduce --sync none sum:x <(part sum:x 1 2) <(part sum:x 4) | cut -d, -f2- | sort)" \
        1,3 1,4 leaves,sum_x
}

@test "--expect counts leaves through every level, and a failed child is an error" {
    { part count 1; part count 2; } | tbon-reduce count > two
    equal "$(reduce --expect 3 count two <(part count 3))" count 3
    fails 1 expect tbon-reduce --expect 3 count two
    fails 1 empty tbon-reduce count two <(false)
    fails 1 stdin tbon-reduce count < <(head -c -8 two)
}

@test "-d, --no-header, -z and -o work as everywhere" {
    printf '%s\n' 'a:1' 'b,c:2' > colons
    tbon-reduce -d : --no-header -g 1 sum:2 -o out.tsv colons
    equal "$(tr '\t' ' ' < out.tsv)" 'c1 sum_c2' 'a 1' 'b,c 2'
    seq 5000 | tbon-reduce -g 1 count > plain
    tbon-reduce -z -g 1 count plain > packed
    [ "$(wc -c < packed)" -lt "$(($(wc -c < plain) / 2))" ]
    cmp <(tbon-reduce -g 1 count packed) plain
}

@test "any number of threads gives awk's groups, in the same bytes" {
    awk 'BEGIN { for (i = 0; i < 400000; i++) print "k" i * 7919 % 50021 "," i % 1000 / 8 }' > rows
    ops=count,sum:2,sd:2,median:2,distinct:2
    tbon-reduce -j 1 -g 1 "$ops" rows > one
    tbon-reduce -j 4 -g 1 "$ops" rows | cmp - one
    awk -F, '{ n[$1]++; s[$1] += $2 } END { for (k in n) print k "," n[k] "," s[k] }' OFMT=%.10g \
        CONVFMT=%.10g rows | sort > expected
    reduce -g 1 "$ops" one | tail -n +2 | cut -d, -f1-3 | cmp - expected
}

@test "wrong ops and options are usage errors that say what to write" {
    while IFS='|' read -r message arguments; do
        # shellcheck disable=SC2086
        fails 2 "$message" tbon-reduce $arguments < /dev/null
    done << 'EOF'
name the OPS|-g k
'total' is no op|total:x
write sum:COL|sum:
write sum:COL|sum:x:y
write p0:COL to p100:COL|p101:x
WIDTH is a positive number|hist:x:0
K is a whole number|top:x:0
only one of|hist:x:1,align:t:1
cannot go with other ops|count,concat
take no -g or --where|-g k classes
give -g once|-g a -g b count
-g takes columns|-g a,,b count
--where: expected|--where x=>1 count
is not a number; in quotes|--where x>10Q count
first and --order go together|first:3
--keep goes with|--keep x count
Q from 0 to 1|quantile:x:1.5
write corr:COL:COL|corr:x
NAME= goes before a measure|n=concat
no regular expression|--where x~( count
--diff goes with classes|--diff count
only fold writes|--to dot count
--every|--every 0 count
--sync|--sync some count
EOF
}

@test "a wide table of columns with one name is kept whole" {
    { yes a | head -n 20000 | paste -sd ,; seq -s , 20000; } > wide
    tbon-reduce --header concat wide | reduce concat > out
    equal "$(cut -d, -f 1,2,20000 out)" a,a_2,a_20000 1,2,20000
    fails 1 'too many columns of numbers' tbon-reduce align:1:1 out
}

@test "input past a limit is refused" {
    fails 1 'classes takes up to 32 MiB' tbon-reduce classes < <(yes)
    fails 1 'fold takes lines of up to' tbon-reduce fold < <(yes | tr -d '\n')
    fails 1 'up to 2048 frames' tbon-reduce fold < <(seq -s ';' 2049)
    fails 1 'is not 0 to 100000 intervals long' tbon-reduce align:t:1:d,count <<< $'t d\n0 1e9'
    fails 2 'there can be 1024 groups' tbon-reduce -g "$(seq -s , 1025)" count
}
