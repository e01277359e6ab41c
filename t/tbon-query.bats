#!/usr/bin/env bats
# shellcheck disable=SC2016,SC1003
load common
load query
load sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
    sshd_hosts n1 n2 n3
}

teardown_file() {
    sshd_stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' path,status,ms /a,200,10 /b,500,30 /a,200,1.50 > 0.csv
    printf '%s\n' status,path,ms 404,/c,7 200,/a, 500,/b,90 > 1.csv
    : > 2.csv
    printf '%s\n' path,team /a,red /b,blue /b,green > teams.csv
}

# answers SQL LINE...: here, on a tree, and as --explain prints either. LOG stands for the files.
answers() {
    local here=${1/LOG/\'[0-2].csv\'} there=${1/LOG/\'\$TBON_RANK.csv\'}
    equal "$(tbon-query "$here")" "${@:2}"
    equal "$(tbon-query -n 3 -k 2 "$there")" "${@:2}"
    equal "$(tbon-query --explain "$here" | sh)" "${@:2}"
    equal "$(tbon-query --explain -n 3 "$there" | bash)" "${@:2}"
}

@test "random queries give sqlite3's answers, and the same bytes on random trees" {
    local count=100
    [ -z "${TBON_SANITIZED-}" ] || count=20
    queries_compare 1 $count
    queries_compare 4 $count
}

@test "rows are filtered, computed and sorted, and what is passed on is not changed" {
    answers 'SELECT path, ms, ms * 2 AS twice FROM LOG WHERE twice < 30 ORDER BY 3 DESC' \
        path,ms,twice /a,10,20 /c,7,14 /a,1.50,3
    answers 'SELECT * EXCLUDE (status) FROM LOG ORDER BY ms DESC LIMIT 2 OFFSET 4' path,ms /a,1.50 /a,
    answers 'SELECT path FROM LOG WHERE status = 1' path
}

@test "aggregates merge exactly" {
    answers 'SELECT median(ms) m, quantile_cont(ms, 0.75) q, count(DISTINCT path) d, p50(ms) p,
            arg_max(path, ms) worst, round(corr(status, ms), 3) r, min(path) least,
            count(*) FILTER (WHERE status >= 500) / count(*) AS rate FROM LOG WHERE ms > 0' \
        m,q,d,p,worst,r,least,rate 10,30,3,10,/b,0.684,/a,0.4
    answers 'SELECT count(*) n, sum(ms) s FROM LOG WHERE status = 1' n,s 0,
    answers 'SELECT status >= 500 AS bad, count(*) n FROM LOG GROUP BY ALL HAVING NOT bad' bad,n false,4
    equal "$(tbon-query -n 3 "SELECT status, hosts() h FROM '\$TBON_RANK.csv' GROUP BY 1")" \
        status,h '200,localhost:[0-1]' 404,localhost:1 '500,localhost:[0-1]'
}

@test "computed text stays text through a group" {
    answers "SELECT regexp_extract(ms, '^[379].*|10') AS k, count(*) n FROM LOG GROUP BY k
        HAVING k IS NOT NULL ORDER BY k" k,n ,1 10,1 30,1 7,1 90,1
}

@test "a local table is joined on every host" {
    answers "SELECT team, count(*) n FROM LOG LEFT JOIN local('teams.csv') USING (path) GROUP BY team" \
        team,n blue,2 green,2 red,3 ,1
    answers "SELECT l.ms, t.* FROM LOG l JOIN local('teams.csv') t ON l.path = t.path AND ms > 50" \
        ms,path,team 90,/b,blue 90,/b,green
    fails 1 "both tables have a column 'path'" \
        tbon-query "SELECT path FROM '0.csv' JOIN local('teams.csv') ON status = 200"
}

@test "QUALIFY keeps the first rows of each group, and subqueries nest" {
    answers 'SELECT * FROM LOG QUALIFY row_number() OVER (PARTITION BY status ORDER BY -ms) = 1' \
        path,status,ms /a,200,10 /c,404,7 /b,500,90
    answers 'SELECT path, sum(ms) s, row_number() OVER (ORDER BY sum(ms) DESC) place FROM LOG
        GROUP BY path QUALIFY place > 1' path,s,place /a,11.5,2 /c,7,3
    answers 'SELECT n, count(*) c FROM (SELECT p, count(*) n FROM (SELECT upper(path) p FROM LOG)
        GROUP BY p) GROUP BY n ORDER BY n DESC' n,c 3,1 2,1 1,1
    answers 'WITH bad AS (SELECT * EXCLUDE (ms) FROM LOG WHERE status > 200),
        few AS (SELECT * FROM bad LIMIT 5) SELECT DISTINCT * FROM few ORDER BY 1' path,status /b,500 /c,404
}

@test "a subquery's columns are counted by their place in it, and its empty text is not NULL" {
    equal "$(tbon-query "SELECT #1 a FROM (SELECT #2, #1 FROM '0.csv') LIMIT 1")" a 200
    equal "$(tbon-query "SELECT #1 a FROM (SELECT #2, #1 FROM '0.csv' LIMIT 1)")" a 200
    equal "$(tbon-query "SELECT * FROM (SELECT #2, #1 FROM '0.csv' LIMIT 1)")" status,path 200,/a
    equal "$(tbon-query "SELECT #1, count(*) FROM sh('seq 1') GROUP BY 1")" 'c1,count(*)' 1,1
    answers 'SELECT count(e) n FROM (SELECT DISTINCT substr(path, 9) e FROM LOG)' n 1
}

@test "* gives a log's columns by their names" {
    echo '10.0.0.1 - - [31/Mar/2024:19:54:11 +0000] "GET /a HTTP/1.1" 200 3 "-" "curl"' > access
    echo '2024-03-31T19:54:11+00:00 h1 sshd[12]: no key' > syslog
    echo '2024-03-31T19:54:11+00:00 INFO main: ready' > other
    contains "$(tbon-query "SELECT * FROM 'access'")" client,user,time,method,path
    equal "$(tbon-query "SELECT * FROM 'syslog'")" time,host,program,pid,message \
        '2024-03-31T19:54:11+00:00,h1,sshd,12,no key'
    contains "$(tbon-query "SELECT * FROM 'other'")" c1,c2,c3,c4
}

@test "an order or a comparison that would hardly mean what it seems to is refused" {
    printf '%s\n' t,ms,day,w,v,n '2024-03-01 10:00:00,1709287200000,20240301,9,3.9,950' \
        '2024-03-02 10:00:00,1709373600000,20240302,N/A,3.10,"1,200"' > a.0
    printf '%s\n' v 3.8.1 > a.1
    doubted() {
        fails "$1" "$3" tbon-query "SELECT ${2/FROM/FROM \'a.0\'}"
    }
    for condition in 't > 2024-03-02' "t > '2024'" 'ms > now()' "day > '2024-01-01'"; do
        doubted 1 "t FROM WHERE $condition" 'hardly seconds since 1970'
    done
    doubted 1 'day::DATE FROM' 'hardly seconds since 1970'
    doubted 1 "t FROM WHERE t > 'today'" '"today", which is none'
    equal "$(tbon-query "SELECT count(*) n FROM 'a.0' WHERE t > '2024-03' AND t > 0")" n 2
    doubted 2 "t FROM WHERE t::DATE = 'today'" 'is not a time'
    doubted 1 't FROM WHERE ms / day > 5%' 'has no %'
    equal "$(printf '%s\n' a,b,use 1G,1024M,95% 1s,1B,99% 2G,2G,5% |
        tbon-query 'SELECT a FROM stdin WHERE a = b AND use > 90%')" a 1G
    doubted 1 'max(w) FROM' 'numbers or times and other text'
    equal "$(tbon-query "SELECT max(TRY_CAST(w AS DOUBLE)) m, any_value(w) a FROM 'a.0'")" m,a 9,9
    doubted 1 'n FROM ORDER BY n' 'such as 1,200'
    doubted 2 't FROM WHERE 1 < w < 3' 'cannot be chained'
    doubted 2 't FROM WHERE w = 1 OR 2' '2 is no condition'
    doubted 2 't FROM WHERE w = 12345678901234567890' 'does not fit 64 bits'
    fails 2 '** is not supported' tbon-query "SELECT * FROM '**/a.0'"
    fails 1 'RSS does not state its unit' tbon-query "SELECT * FROM sh('echo PID RSS; echo 1 20480') WHERE rss > 10M"
    fails 1 'RSS does not state its unit' tbon-query "SELECT sum(rss) s FROM sh('echo RSS; echo 20480') HAVING s > 10M"
    equal "$(tbon-query "SELECT pid FROM sh('echo PID RSS; echo 1 20480') WHERE rss * 1K > 10M")" PID 1

    local sql="SELECT v FROM 'a.\$TBON_RANK' ORDER BY v DESC"
    fails 1 'numbers and versions' tbon-query -n 2 "$sql LIMIT 1"
    equal "$(tbon-query -n 2 "SELECT * FROM ($sql) LIMIT 1")" v 3.10
    fails 1 'numbers and versions' tbon-query "SELECT v FROM 'a.?' QUALIFY row_number() OVER (ORDER BY v) = 1"
}

@test "keys that only look like equal numbers do not join" {
    printf '%s\n' k,n 1d,1 24h,2 100.1,3 100.10,4 1e3,5 1000,6 Nan,7 nan,8 2,9 2.0,10 > keys.csv
    equal "$(tbon-query "SELECT a.n, b.n m FROM 'keys.csv' a JOIN local('keys.csv') b USING (k)
        WHERE a.n < b.n")" n,m 9,10
}

@test "a query reads commands and stdin, and gives the same over ssh and on a held tree" {
    local sql="SELECT _host, v FROM sh('echo v; echo \$((TBON_RANK * 10))') WHERE v > 0 ORDER BY v DESC"
    equal "$(tbon-query -w 'n[1-3]' -k 2 --rsh "$RSH" "$sql")" _host,v n3,20 n2,10
    tbon-spawn -w 'n[1-3]' --rsh "$RSH" --hold tree
    run tbon-query --via tree "$sql"
    tbon-spawn --via tree --close
    equal "$output" _host,v n3,20 n2,10
    equal "$(tbon-query 'SELECT sum(ms) s FROM stdin' < 0.csv)" s 41.5
    equal "$(tbon-query -n 2 'SELECT sum(ms) s FROM stdin' < 0.csv)" s 41.5
}

@test "LIMIT stops a command that would never end" {
    equal "$(timeout 60 tbon-query "SELECT #1 n FROM sh('seq inf') WHERE #1 % 2 = 0 LIMIT 2")" n 2 4
    equal "$(timeout 60 tbon-query -n 2 "SELECT #1 n FROM sh('seq inf') LIMIT 2 OFFSET 1")" n 2 3
}

@test "a host that lacks the file has failed, and a stage that fails fails the query" {
    run -3 --separate-stderr tbon-query -n 4 "SELECT count(*) n FROM '\$TBON_RANK.csv'"
    equal "$output" n 6
    # shellcheck disable=SC2154
    contains "$stderr" 'localhost:3'
    run -1 --separate-stderr tbon-query "SELECT count(*) FROM (SELECT path FROM 'absent' LIMIT 1)"
    equal "$output$stderr" 'tbon-cat: absent: No such file or directory'
    run -1 --separate-stderr tbon-query "SELECT count(*) FROM sh('exit 9')"
    equal "$output" ''
    fails 3 'failed with exit 9' tbon-query "SELECT count(*) FROM sh('cat 0.csv; exit 9')"
    fails 1 '"/a" is not a number' tbon-query -n 2 "SELECT min(path) + 1 FROM '0.csv'"
}

@test "an unknown column lists those there are, once for all hosts" {
    cp 0.csv 1.csv
    for columns in nope 'sum(nope)'; do
        run -1 tbon-query -n 2 "SELECT $columns FROM '\$TBON_RANK.csv'"
        equal "$(grep -Ec "^[^ ]+ [^ ]+ no column 'nope'; the columns are path, status, ms" <<< "$output")" 1
    done
}

@test "wrong SQL, and SQL that we lack, is refused at its place before any host is reached" {
    refused() {
        fails 2 "$2" tbon-query -w n1 --rsh 'touch reached' "$1"
    }
    refused $'SELECT a,\n  b + FROM stdin' $'  b + FROM stdin\ntbon-query:         ^'
    refused 'SELECT a FROM stdin UNION SELECT 1' 'UNION is not supported'
    refused 'SELECT hosts() FROM (SELECT * FROM stdin LIMIT 1)' "no column '_host'"
    refused "SELECT a FROM stdin RIGHT JOIN local('teams.csv') USING (a)" 'RIGHT is not supported'
    refused 'SELECT sum(a) OVER () FROM stdin' 'OVER is supported only with row_number()'
    refused 'SELECT a FROM stdin WHERE a IN (SELECT 1)' 'a subquery is supported only in FROM'
    refused 'SELECT a, count(*) FROM stdin' 'a must be in GROUP BY'
    refused 'SELECT a FROM stdin WHERE sum(a) > 1' 'use HAVING'
    refused 'SELECT b FROM (SELECT a FROM stdin)' "no column 'b'; the subquery's columns are a"
    refused "SELECT a ~ '(' FROM stdin" 'is no regular expression'
    refused "SELECT $(printf '1,%.0s' {1..20000})1" 'longer than 32 KiB'
    refused "$(printf 'SELECT 1 FROM (%.0s' {1..20})" 'nested more than 16 deep'
    refused "$(printf 'SELECT a+a+a+a a FROM (%.0s' {1..15})SELECT a FROM stdin$(printf ')%.0s' {1..15})" \
        'more than 50000 terms'
    [ ! -e reached ]
}

@test "text, names and paths never become shell code" {
    local odd='-$(touch ran) `touch ran`;"a b\'
    mkdir -- "$odd"
    cp -- 0.csv "$odd/it's.csv"
    cp -- teams.csv "$odd/$odd"
    local sql="SELECT 'x$odd''' || team AS \"\$(touch ran)\" FROM '$odd/it''s.*'
        JOIN local('$odd/$odd') USING (path) WHERE ms = 10"
    local expected=('$(touch ran)' "x${odd//\\/\\\\}'red")
    equal "$(tbon-query --to tsv "$sql")" "${expected[@]}"
    equal "$(tbon-query --to tsv -n 1 "$sql")" "${expected[@]}"
    equal "$(tbon-query --to tsv -n 1 --explain "$sql" | bash)" "${expected[@]}"
    [ ! -e ran ]
}

@test "--watch gives a wave each time on the same connections, and leaves no tree behind" {
    mkdir scratch
    printf '#!/bin/sh\necho >> "%s/logins"\nexec %s "$@"\n' "$PWD" "$RSH" | install /dev/stdin counted
    TMPDIR=$PWD/scratch tbon-query -w 'n[1-2]' --rsh "$PWD/counted" --watch 50ms \
        'SELECT hosts() h' 3>&- | head -n 4 > waves
    equal "$(< waves)" wave,leaves,h '0,2,n[1-2]' '1,2,n[1-2]' '2,2,n[1-2]'
    equal "$(wc -l < logins)" 2
    timeout 30 sh -c 'while ls -d scratch/tbon-watch-* > /dev/null 2>&1; do sleep 0.05; done'
}

@test "--watch redraws a terminal" {
    run -1 script -qec "tbon-query --watch 10ms \"SELECT count(*) n FROM sh('
        [ \\\$(wc -l < teams.csv) -lt 6 ] && echo x,y >> teams.csv && cat teams.csv') WHERE team > ''\"" \
        /dev/null < /dev/null
    equal "$(grep -c $'\e\\[H\e\\[J' <<< "$output")" 2
    contains "$output" $'n\r\n5'
}

@test "in prom, a key that is a number is a label" {
    equal "$(tbon-query --to prom "SELECT status s, count(*) n FROM '0.csv' GROUP BY 1" | grep -v '^#')" \
        'n{s="200"} 2' 'n{s="500"} 1'
}

@test "the example of the journal folds messages that differ in their numbers" {
    install /dev/stdin journalctl << 'END'
#!/bin/sh
[ "$TBON_RANK" = 2 ] ||
    echo '{"PRIORITY":"3","_HOSTNAME":"h","SYSLOG_IDENTIFIER":"kernel","MESSAGE":"sector 1'"$TBON_RANK"' is bad"}'
END
    equal "$(PATH=$PWD:$PATH "$ROOT/examples/journal.sh" 60 -n 3)" program,error,times,hosts \
        'kernel,sector N is bad,2,localhost:[0-1]'
}

@test "the example of a live top shows the largest programs again and again" {
    "$ROOT/examples/top.sh" 0.05 -n 2 3>&- | head -n 20 > rows
    equal "$(head -n 1 rows)" wave,leaves,COMMAND,USER,processes,cpu,memory,largest_on
    grep -Eq '^1,2,.*iB,localhost:[01]$' rows
}

@test "a size is compared in the unit that the text states, and not with numbers that state none" {
    printf '%s\n' 'Filesystem 1K-blocks Used Available Use% Mounted on' \
        '/dev/a 41943040 20971520 20971520 50% /' '/dev/b 2097152 1048576 1048576 50% /b' > df.txt
    equal "$(tbon-query "SELECT Available FROM 'df.txt' WHERE Available < 10G")" Available 1048576
    equal "$(tbon-cat -c Filesystem --where 'Used + Available > 10G' df.txt)" Filesystem /dev/a
    equal "$(tbon-query -n 2 "SELECT sum(Used) s FROM 'df.txt' HAVING s BETWEEN 41G AND 43G")" s 44040192
    equal "$(tbon-query "SELECT * FROM (SELECT sum(Used) s FROM 'df.txt') WHERE s > 20G")" s 22020096
    equal "$(tbon-query "SELECT format_bytes(u) b FROM (SELECT Used u FROM 'df.txt' ORDER BY 1 LIMIT 1)")" b '1.0 GiB'
    printf '%s\n' 'MemTotal:   16777216 kB' 'MemFree:     1048576 kB' 'HugePages_Total:   9' > meminfo
    equal "$(tbon-query "SELECT c1 FROM 'meminfo' WHERE c2 >= 16G")" c1 MemTotal:
    fails 1 'does not state its unit' tbon-query "SELECT * FROM sh('free') WHERE total > 1G"
    fails 1 'does not state its unit' tbon-query "SELECT * FROM sh('du -a') WHERE c1 > 1G"
    equal "$(tbon-query "SELECT count(*) n FROM sh('free -h | head -2') WHERE total > 1M")" n 1
    printf '%s\n' 'PID RES %CPU COMMAND' '1 1.2g 0.0 a' '2 300.5m 0.0 b' '3 2048 0.0 c' > top.txt
    fails 1 'does not state its unit' tbon-query "SELECT PID FROM 'top.txt' WHERE RES > 1M"
    equal "$(tbon-query "SELECT PID FROM sh('head -3 top.txt') WHERE RES < 1G")" PID 2
}

@test "a stage of a command's pipeline that fails is a failure, but not a grep that finds nothing" {
    local hosts
    for hosts in -j1 -n2; do
        run -3 tbon-query "$hosts" "SELECT count(*) FROM sh('(seq 3; exit \${TBON_RANK:-5}) | sort')"
        equal "$(tbon-query "$hosts" "SELECT count(*) n FROM sh('seq 3 | grep x | sort')")" n 0
        equal "$(tbon-query "$hosts" "SELECT max(c1) m FROM sh('seq 999999 | head -3')")" m 3
    done
}

@test "N/A sorts last in either direction" {
    printf '%s\n' gpu,temp a,N/A b,70 c,9 d,[N/A] > gpus.csv
    equal "$(tbon-query "SELECT gpu FROM 'gpus.csv' ORDER BY temp DESC")" gpu b c a d
    equal "$(tbon-query -n 1 "SELECT gpu FROM 'gpus.csv' QUALIFY row_number() OVER (ORDER BY temp DESC) = 1")" gpu b
    equal "$(tbon-cat --quiet --sort temp --reverse --limit 1 gpus.csv)" gpu,temp b,70
}

@test "a key that one host lacks is NULL there, and one that all lack is an error" {
    echo '{"a":1}' > j.0
    echo '{"a":2,"Code":5}' > j.1
    echo '{"a":3}' > j.2
    local from
    for from in "'j.\$TBON_RANK'" "sh('cat j.\$TBON_RANK')"; do
        equal "$(tbon-query -n 3 -k 2 "SELECT a, code FROM $from" | tail -n +2)" 1, 2,5 3,
        equal "$(tbon-query -n 3 -k 2 "SELECT count(*) n, sum(code) s FROM $from" | tail -n 1)" 3,5
        fails 1 "no column 'cod'" tbon-query -n 3 -k 2 "SELECT a FROM $from WHERE cod = 5"
        fails 1 "no column 'cod'" tbon-query -n 3 -k 2 "SELECT sum(cod) FROM $from"
    done
    # shellcheck disable=SC2016
    fails 1 "no column 'cod'" tbon-spawn -n 3 --to csv -r 'tbon-reduce sum:cod' 'cat j.$TBON_RANK'
}
