#!/usr/bin/env bats
# tbon-formats(5): JSON, logs, patterns and .npy as input, and the writer's prom and npy.
load common

# reduced INPUT ARGUMENT...: the rows, without the header, that tbon-reduce makes of printf's INPUT.
reduced() {
    printf %b "$1" | tbon-reduce --to csv "${@:2}" | tail -n +2
}

shown() {
    printf %b "$1" | tbon-cat "${@:2}"
}

# many LINE: more of that line than the first sample holds.
many() {
    awk -v line="$1" 'BEGIN { for (i = 0; i < 40000; i++) print line }'
}

access_log() {
    cat << 'EOF'
192.0.2.1 - Jo Doe [10/Oct/2000:13:55:36 -0700] "GET /a?x=1 HTTP/1.0" 200 2326 "http://r/" "M \"x\""
192.0.2.2, 198.51.100.1 - - [10/Oct/2000:13:55:37 -0700] "POST /a HTTP/1.1" 503 4 "-" "curl/8"
::1 - - [01/Nov/2000:00:00:00 +0000] "\x16\x03" 400 - "-" "-"
EOF
}

@test "random tables in each format are read back, with their lines, however the bytes arrive" {
    for format in json logfmt access syslog pattern npy; do
        unit formats $format
    done
}

@test "--from names the format, and a wrong name or pattern is a usage error" {
    equal "$(shown 'a;b,c\n1;2,3\n' --from csv --header --to json)" '{"a;b":"1;2","c":3}'
    equal "$(shown 'a,b\tc\n1,2\t3\n' --from tsv --header -c c)" c 3
    equal "$(shown 'a=1 b=2\n' --from blanks --no-header -c 2)" c2 b=2
    equal "$(shown '{"a":1}\n' --from lines --to tsv)" c1 '{"a":1}'
    equal "$(shown 'note a=1\n' --from logfmt)" note,a true,1
    fails 1 'stdin:1: bad JSON' shown 'a,b\n' --from json
    fails 2 '--from takes csv, tsv' tbon-cat --from xml
    fails 2 'missing closing parenthesis' tbon-cat --from 're:(?<a>x'
    fails 2 'named groups' tbon-cat --from 're:(x)'
}

@test "JSON is an object a line, an array or a wrapped array, compact or spread over lines" {
    for text in '{"k":"a","n":1}\n{"n":"2","k":"b"}' '[{"k":"a","n":1},{"k":"b","n":2}]' \
        '\xef\xbb\xbf[\r\n {\r\n  "k": "a", "n": 1\r\n },\r\n {"k": "b", "n": 2}\r\n]\r\n' \
        '{\n "k": "a",\n "n": 1\n}\n{\n "k": "b",\n "n": 2\n}\n' \
        '{"v":1,"rows":[{"k":"a","n":1},{"k":"b","n":2}],"errors":[],"m":{"x":"]"}}' \
        '{"rows":[{"k":"a","n":1}]}\n{"rows":[{"k":"b","n":2}]}\n'; do
        equal "$(shown "$text")" k,n a,1 b,2
        equal "$(reduced "$text" count,sum:n)" 2,3
    done
    equal "$(reduced '[]' count)" 0
    equal "$(reduced '{"apiVersion":"v1","items":[],"kind":"List"}' count)" 0
}

@test "the names asked for say whether an object is a row or which of its arrays has the rows" {
    order='{"id":7,"items":[{"price":2},{"price":3}]}\n'
    equal "$(reduced "$order" count,sum:id)" 1,7
    equal "$(reduced "$order" count,sum:price)" 2,5
    equal "$(reduced "$order$order$order" count)" 3
    equal "$(reduced '{"data":{"result":[{"v":1},{"v":2}]}}' sum:v)" 3
    fails 1 'both the object and those in its "items"' tbon-reduce sum:id <<< '{"id":7,"items":[{"id":1}]}'
    two='{"cats":[{"lives":9}],"dogs":[{"legs":4},{"legs":3}]}'
    equal "$(reduced "$two" sum:legs)" 7
    fails 1 'those of "cats" or of "dogs"' shown "$two"
}

@test "nested keys have dots, and an object or array that is asked for is its text" {
    rows='{"user":{"id":1,"tags":["a",\n "b"]}}\n{"user":null}\n'
    equal "$(shown "$rows" --to tsv)" $'user.id\tuser.tags' $'1\t["a","b"]' $'""\t'
    equal "$(shown "$rows" -c user --to tsv | sed -n 2p)" '{"id":1,"tags":["a","b"]}'
}

@test "children that are like their parent are rows, as in the real findmnt's output" {
    tree='{"devices":[{"name":"sda","children":[{"name":"sda1","children":[{"name":"lv"}]},
        {"name":"sda2"}],"size":3},{"name":"sdb","children":[]}]}'
    equal "$(shown "$tree")" name,size sda,3 sda1, lv, sda2, sdb,
    equal "$(findmnt -J | tbon-reduce --to csv count)" count "$(findmnt -n | wc -l)"
    equal "$(reduced '[{"family":1,"children":[{"age":3},{"age":5}]}]' count)" 1
}

@test "a key is missing where it is absent, even if it first comes late or in another file" {
    for form in '{"a":1}/{"a":1,"Late":5}' 'a=1 b=2/a=1 b=2 Late=5'; do
        { many "${form%/*}" && echo "${form#*/}"; } > log
        equal "$(tbon-reduce --to csv count,sum:late < log | tail -n 1)" 40001,5
        equal "$(tbon-cat --to json log | sed -n '1p;$p' | grep -o '"Late.*')" '"Late":null}' '"Late":5}'
        equal "$(tbon-cat < <(cat log) | cksum)" "$(tbon-cat log | cksum)"
        head -n 1 log > short
        equal "$(tbon-reduce --to csv sum:Late short log short | tail -n 1)" 5
        equal "$(tbon-cat short log short | sed -n '1p;40003p' | grep -o '[^,]*$')" Late 5
        fails 1 "no column 'never'; the columns are a" tbon-reduce sum:never log
        fails 1 "no column 'never'; the columns are a" tbon-reduce sum:never short short
    done
}

@test "a key that comes too late to be a column of a stream is refused, not dropped" {
    row=$(printf '{"a":"%0300d"}' 0)
    fails 1 "stdin:40001: 'b' first appears here" tbon-cat < <(many "$row" && echo '{"b":1}')
}

@test "bad JSON is an error with its line, whether or not the bad part is asked for" {
    for bad in '{"a":1,"b":tru}' '{"a":1,"b":"x}' '{"a":1' '{"a":1,"b":"\\q"}' '{"a":1,}' 'starting' \
        '{"a":1,"b":1.}' '{"a":1,"b":[1,]}' '[1]'; do
        { many '{"a":1,"b":2}' && printf '%b\n{"a":1,"b":2}\n' "$bad"; } > log
        fails 1 'log:40001: bad JSON' tbon-reduce sum:a log
    done
    fails 1 'stdin:2: bad JSON: the text ends' shown '[{"a":1},\n{"a":2}'
    fails 1 'stdin:2: bad JSON: the text ends' shown '{"rows":[{"a":1},\n{"a":'
    fails 1 "stdin:1: bad JSON: a row, which is an object in { }, is expected at 'Welcome'" \
        shown 'Welcome\n{"n":1}\n' -c n
    for arrays in '[[1, 2], [3, 4]]' '["a",1]\n["b",2]\n' '[\n 1,\n 2\n]'; do
        fails 1 'a row, which is an object' shown "$arrays"
    done
    equal "$(shown '[1] 2,3\n' --no-header -c 1 | wc -l)" 2
    fails 1 'stdin:3: column a: "x" is not a number' tbon-reduce sum:a <<< $'[\n{"a":1},\n{"a":"x"}]'
}

@test "JSON past the limits of nesting, size and keys is refused" {
    nested() { printf '{"a":%s1%s}\n' "$(printf '[%.0s' $(seq "$1"))" "$(printf ']%.0s' $(seq "$1"))"; }
    equal "$(nested 99 | tbon-reduce --to csv count)" count 1
    fails 1 'deeper than the limit of 100' tbon-cat <(nested 1 && nested 100)
    fails 1 'limit of 8 MiB' tbon-cat <(printf '[{"a":"' && head -c 9000000 /dev/zero | tr '\0' x)
    seq -f '{"id%g":1,"a":2}' 5000 > keys.json
    fails 1 'more keys than the limit of 4096' tbon-cat keys.json
    equal "$(tbon-reduce --to csv sum:a,sum:id5000 keys.json | tail -n 1)" 10000,1
}

@test "our own JSON reads back" {
    printf 'k,n,x,code\n"a""\n\\é",1,nan,007\nNA,,2.5,12\n' | tbon-cat --to json > own.json
    echo '{"v":[1,2.5,"inf"],"i":[],"w":null}' > arrays.json
    for file in own.json arrays.json; do
        tbon-cat --to json $file | cmp - $file
    done
}

@test "logfmt has its keys as columns, and its words by number" {
    log='level=info msg="a \\"b\\"" took=250ms\nlevel=warn took=1.5s\n'
    equal "$(shown "$log")" level,msg,took 'info,"a ""b""",250ms' warn,,1.5s
    equal "$(reduced "$log" sum:took)" 1.75
    equal "$(reduced 'a=1 b=2\na=1 b=3\n' --no-header -g 1 count)" a=1,2
    fails 1 'stdin:3: "panic: gone" is not logfmt' shown "${log}panic: gone\n"
}

@test "an access log's sizes are right by name and by number, whatever its clients and users" {
    access_log > log
    for ops in sum:bytes sum:8 sum:c8; do
        equal "$(tbon-reduce --to csv $ops log | tail -n 1)" 2330
    done
    equal "$(tbon-cat -c client,user,time,method,path,query,status,agent log | tail -n +2)" \
        '192.0.2.1,Jo Doe,2000-10-10T13:55:36-07:00,GET,/a,x=1,200,"M \""x\"""' \
        '"192.0.2.2, 198.51.100.1",-,2000-10-10T13:55:37-07:00,POST,/a,,503,curl/8' \
        '::1,-,2000-11-01T00:00:00+00:00,,\x16\x03,,400,-'
    equal "$(tr '\n' '\r' < log | tbon-reduce --to csv sum:bytes | tail -n 1)" 2330
    equal "$(tbon-cat -c 6,status --limit 1 log)" c6,status 'GET /a?x=1 HTTP/1.0,200'
    equal "$(tbon-cat --from access --limit 0 log)" client,user,time,method,path,query,status,bytes,referer,agent
    equal "$(sed 's/$/ 0.5/' log | tbon-reduce --to csv sum:11 | tail -n 1)" 1.5
    equal "$(sed -n '3s/^/www:80 /p' log | tbon-cat -c vhost,client)" vhost,client www:80,::1
}

@test "a line that is not of the access log is an error, even the first" {
    fails 1 'stdin:4: "oops" is not a line of an access log' tbon-reduce sum:8 < <(access_log && echo oops)
    fails 1 'stdin:1: ' tbon-reduce sum:bytes < <(access_log | tail -c +40)
}

@test "gzip that follows text is read too, as cat gives rotated logs" {
    access_log > log
    gzip < log > log.2.gz
    equal "$(cat log log.2.gz log.2.gz | tbon-reduce --to csv count,sum:bytes | tail -n 1)" 9,6990
    seq 100000 > numbers
    gzip -c numbers | cat numbers - > both
    equal "$(tbon-reduce --to csv count both <(cat both))" count 400000
    equal "$(reduced '1\n\x1fx\n' --from lines count)" 2
}

@test "syslog has its columns by name, and an old time stamp is local and not in the future" {
    export TZ=XST-2
    stamps=$(date -d '-300 days' '+%b %e 10:00:00|%FT10:00:00+02:00')
    equal "$(shown "-- Boot 1 --\n${stamps%|*} n1 sshd[12]: a: b\n  c\n" -c time,host,program,pid,message)" \
        time,host,program,pid,message "${stamps#*|},n1,sshd,12,\"a: b" '  c"'
    log='2024-03-01T10:00:00.5+01:00 n2 kernel: up\n<34>1 2003-10-11T22:14:15Z n3 su 7 - - no\n'
    equal "$(shown "$log" --from syslog | tail -n +2)" 2024-03-01T10:00:00.5+01:00,n2,kernel,,up \
        2003-10-11T22:14:15Z,n3,su,7,no
    fails 1 'stdin:3: "oops" is not a line of syslog' shown "${log}oops\n" -c host
    equal "$(shown 'time host note\n2024-03-01T10:00:00Z n1 a:\n' -c host)" host n1
}

@test "a pattern's named groups are columns, and a line that it does not match is an error" {
    from='re:(?<verb>\w+) took (?<ms>\d+)(?: \((?<why>.*)\))?'
    equal "$(shown 'x: get took 12\nput took 3 (disk)\n' --from "$from")" verb,ms,why get,12, put,3,disk
    fails 1 'stdin:2: "idle" is not matched' shown 'get took 1\nidle\n' --from "$from"
}

@test "rows of a slow stream flow at once, and --every cuts them" {
    coproc tbon-cat
    printf '{"a":1}\n' >&"${COPROC[1]}"
    read -rt 10 header <&"${COPROC[0]}"
    read -rt 10 row <&"${COPROC[0]}"
    eval "exec ${COPROC[1]}>&-"
    equal "$header $row" 'a 1'
    equal "$(reduced '[{"a":1},{"a":2},{"a":4}]' --every 2 sum:a)" 0,1,3 1,1,4
}

@test "a tree gives the answer of one process" {
    access_log > log
    equal "$(tbon-spawn -n 3 -r 'tbon-reduce -g path sum:bytes' --to csv cat "$PWD/log")" \
        path,sum_bytes /a,6990 '\x16\x03,0'
}

@test ".npy is written and read back, and a damaged one is refused" {
    shown 'x,y\n1,2.5\n3,\n' -o floats.npy
    contains "$(head -c 128 floats.npy | tail -c 118)" "'descr': '<f8', 'fortran_order': False, 'shape': (2, 2)"
    equal "$(tbon-cat floats.npy)" c1,c2 1,2.5 3,nan
    shown 'n\n9007199254740993\n-1\n' --to npy > integers.npy
    equal "$(tail -c +129 integers.npy | od -An -td8 | xargs)" '9007199254740993 -1'
    equal "$(gzip < integers.npy | tbon-reduce --to csv sum | tail -n 1)" 9007199254740992
    fails 1 'column k has "a"' shown 'k,n\na,1\n' -o text.npy
    [ ! -e text.npy ]
    fails 1 'cut short' tbon-cat <(head -c -1 floats.npy)
    fails 1 'more follows the array' tbon-cat <(cat floats.npy floats.npy)
}

@test "a long .npy is read on several threads, in order, and to its very end" {
    seq 100000 | sed 's/.*/&,-&,7/' > rows.csv
    tbon-cat -o long.npy rows.csv
    tbon-cat -j 3 long.npy | tail -n +2 | cmp - rows.csv
    equal "$(gzip -1 < long.npy | tbon-reduce -j 3 --to csv sum:2 | tail -n 1)" -5000050000
    head -c -1 long.npy > short.npy
    fails 1 'cut short' tbon-reduce -j 3 sum:1 short.npy
    echo >> long.npy
    fails 1 'more follows the array' tbon-reduce -j 3 sum:1 long.npy
}

@test "arrays that NumPy wrote are read: by column, in halves, and with named fields" {
    equal "$(tail -c +2 "$ROOT/t/fuzz/corpus/npy/columns" | tbon-cat)" c1,c2 0,1 2,3 4,5
    equal "$(tail -c +2 "$ROOT/t/fuzz/corpus/npy/fields" | tbon-cat --to json)" '{"a":1,"s":"12","b":"3"}'
}

@test "Parquet, Arrow, xz and zstd are refused with the way to convert them" {
    fails 1 duckdb shown 'PAR1\x15\x04'
    fails 1 pyarrow shown 'ARROW1\0\0\xff\xff\xff\xff'
    fails 1 xzcat shown '\xfd7zXZ\0\0'
    fails 1 zstdcat shown '\x28\xb5\x2f\xfd\x04'
}

@test "prom gives sizes in bytes under names that say so, and identifiers as labels" {
    local df='Filesystem 1K-blocks Used Available Use% Mounted on\n' row='/dev/a 4 1 3 25% /\n'
    shown "$df$row" --to prom > df.prom
    equal "$(grep -v '^#' df.prom | sed 's/{filesystem=".dev.a",mounted_on="."}//')" \
        'size_bytes 4096' 'used_bytes 1024' 'available_bytes 3072' 'use_percent 25'
    fails 1 'the same labels' shown "$df$row/dev/a 5 1 3 25% /\n" --to prom
    shown 'pid,size,wait,memory [MiB],temp\n7,2K,5ms,1,N/A\n8,0,1s,2,40\n' --quiet --to prom > other.prom
    equal "$(grep -v '^#' other.prom | tr -d '"')" 'size_bytes{pid=7} 2048' 'size_bytes{pid=8} 0' \
        'wait_seconds{pid=7} 0.005' 'wait_seconds{pid=8} 1' 'memory_bytes{pid=7} 1048576' \
        'memory_bytes{pid=8} 2097152' 'temp{pid=8} 40'
    promtool check metrics < df.prom
    promtool check metrics < other.prom
}

@test "prom has keys and text as labels, and numbers as metrics, which promtool accepts" {
    access_log | head -n 1 | tbon-reduce -g status,path count,sum:bytes -o log.prom
    equal "$(grep -v '^#' log.prom)" 'count{status="200",path="/a"} 1' 'sum_bytes{status="200",path="/a"} 2326'
    shown 'Mounted on,Use%,9x\n"/a""\\\n\xff",5,inf\n/b,,1\n' --to prom > odd.prom
    equal "$(grep -v '^#' odd.prom)" 'use_percent{mounted_on="/a\"\\\n�"} 5' \
        '_9x{mounted_on="/a\"\\\n�"} +Inf' '_9x{mounted_on="/b"} 1'
    seq 4 | tbon-reduce --every 2 sum:1 --to prom > waves.prom
    equal "$(grep -v '^#' waves.prom)" 'sum_c1{wave="0"} 3' 'sum_c1{wave="1"} 7'
    for file in *.prom; do
        promtool check metrics < "$file"
    done
}

@test "prom never has two samples of one series" {
    equal "$(shown 'code,n\n200,5\n404,5\n' --to prom | grep -v '^#')" 'n{code="200"} 5' 'n{code="404"} 5'
    fails 1 'row 2 has the same labels' shown 'host,n\na,1\na,2\n' --to prom
}

@test "columns of one name are keys of their own in JSON" {
    equal "$(shown 'a,b,b,b_2\n1,2,3,4\n' --to json)" '{"a":1,"b":2,"b_3":3,"b_2":4}'
}

@test "a formula after a tab or a carriage return stays text in CSV" {
    equal "$(shown '{"a":"\\t=1+1","b":"\\r=1+1"}')" a,b $'"\'\t=1+1","\'\r=1+1"'
}
