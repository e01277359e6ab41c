#!/usr/bin/env bats
# Expressions, and the options of tbon-cat that take them. The expected values are DuckDB's.
# shellcheck disable=SC2016
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'name,used,size,Use%,r/s' web-1,3,10,30%,1.50 size,8,4,200%,2 db,NA,5,-,3 > in.csv
}

# gives EXPRESSION VALUE...: pairs, each evaluated on one row.
gives() {
    local row=$'s,n,x,t,e\nhéllo wörld,-7,2.5,2024-03-31T02:10:11.25Z,'
    while (($#)); do
        equal "$1: $(tbon-cat --to tsv --select "0, $1" <<< "$row" | tail -n 1 | cut -f 2)" "$1: $2"
        shift 2
    done
}

names() {
    tbon-cat -c name "$@" in.csv | tail -n +2 | xargs
}

@test "arithmetic keeps integers exact, and / does not round" {
    gives 'n / 2' -3.5 'n // 2' -3 'n % 3' -1 'n % 0' '' 'n / 0' -inf '-n ^ 2' 49 '1 + 2 * 3' 7 \
        '9007199254740992 + 1' 9007199254740993 '9007199254740993 > 9007199254740992.0' true \
        'round(x)' 3 'x::INT' 2 'round(n, -1)' -10 'round(1234.5678, 2)' 1234.57 'log(2, 8)' 3 \
        '10G + 1' 10737418241 '250ms * 4' 1 'format_bytes(7000)' '6.8 KiB' 'greatest(n, x, e)' 2.5
    fails 1 'in.csv:2: size * 4611686018427387904 does not fit' \
        tbon-cat --set 'a=size * 4611686018427387904' in.csv
}

@test "NULL is neither true nor false" {
    gives 'e + 1' '' 'e > 1 OR n < 0' true 'e > 1 AND n > 0' false 'NOT e > 1' '' 'n IN (1, e)' '' \
        'n NOT IN (1, 2)' true 'coalesce(e, n)' -7 'nullif(n, -7)' '' 'e IS DISTINCT FROM n' true \
        "s || e" '' "concat_ws('+', n, e, x)" -7+2.5 '(e > 1) IS NOT TRUE' true 'TRY_CAST(s AS INT)' ''
}

@test "text goes by characters" {
    gives 'length(s)' 11 'upper(s)' 'HÉLLO WÖRLD' 'substr(s, 2, 3)' éll 'substr(s, -4, 2)' ör \
        'right(s, -7)' örld "split_part(s, 'l', -2)" 'o wör' "strpos(s, 'w')" 7 "lpad('é', 4, 'xy')" xyxé \
        "trim(s, 'dlh')" 'éllo wör' "s LIKE 'h_l%l_'" true "s ILIKE 'HÉ%'" true "s LIKE 'h%o'" false \
        "'a%' LIKE 'a!%' ESCAPE '!'" true "regexp_extract(s, ' .(.)', 1)" ö "s ~ '\\<w.r'" true \
        "regexp_replace(s, '(l+)', '<\\1>', 'g')" 'hé<ll>o wör<l>d' "regexp_full_match(s, 'h')" false
}

@test "times are cut, moved, written and read in UTC" {
    TZ=Asia/Tokyo gives "date_trunc('week', t)" '2024-03-25 00:00:00' 't::DATE' 2024-03-31 \
        "time_bucket(INTERVAL '7 minutes', t)" '2024-03-31 02:04:00' "t > '2024-03-31 02:10'" true \
        't - INTERVAL 3 HOUR' '2024-03-30 23:10:11.25' "strftime(t, '%-d %b %H.%g')" '31 Mar 02.250' \
        "strptime('2/1/24 3:04:05.5 PM +0100', '%d/%m/%y %I:%M:%S.%f %p %z')" '2024-01-02 14:04:05.5' \
        "try_strptime('2023-02-30', '%F')" '' "date_diff('month', t, DATE '2025-01-01')" 10 \
        'extract(dow FROM t)' 0 "t > now() - INTERVAL '1 hour'" false
}

@test "a value is read as a number only in the rows that reach it" {
    printf '%s\n' kind,v n,4 word,many n,2 > mixed.csv
    equal "$(tbon-cat --where 'kind = n' --select 'v * 2 AS d' mixed.csv)" d 8 4
    equal "$(tbon-cat --select "CASE WHEN kind = 'n' THEN v + 1 ELSE 0 END AS d" mixed.csv)" d 5 0 3
    equal "$(tbon-cat --where "kind != 'n' OR v > 3" -c v --quiet mixed.csv)" v 4 many
    fails 1 'mixed.csv:3: column v: "many" is not a number' \
        tbon-cat --where 'v != 4' --set 'd=v * 2' mixed.csv
}

@test "--where takes the short form, and any expression" {
    equal "$(names --where 'name = web-1')" web-1
    equal "$(names --where 'name = size')" size
    equal "$(names --where 'Use% > 100')" size
    equal "$(names --where 'r/s >= 2')" 'size db'
    equal "$(names --where '2 = NA')" db
    equal "$(names --where 'used != 3')" 'size db'
    equal "$(names --where 'name ~ ^[a-z\]+$')" 'size db'
    equal "$(names --where 'used > size')" size
    equal "$(names --where 'used/size < 0.5')" web-1
    equal "$(names --where 'size = used / 2')" size
    equal "$(names --where "name = 'db' OR name = 'size'")" 'size db'
    equal "$(names --where 'size < 1K' --where 'size IN (4, 5)')" 'size db'
    fails 1 "no column 'nope'; the columns are name, used" tbon-cat --where 'nope > 1' in.csv
}

@test "--set adds and replaces columns, which other options see" {
    equal "$(tbon-cat --set 'size=size * 2' --set 'free=size - used' --where 'free >= 0' --sort free \
        -c name,size,free in.csv)" name,size,free size,8,0 web-1,20,17
}

@test "a pattern that would backtrack without end is still decided" {
    printf 'line\n%s!\n' "$(printf 'a%.0s' {1..60})" > long.csv
    equal "$(tbon-cat --header --select "line ~ '^(a|aa)+\$' AS m" long.csv)" m false
}

@test "an error marks its place, and nesting has a limit" {
    run -2 tbon-cat --set 'a=1 + sqr(2)' in.csv
    equal "$output" 'tbon-cat: --set a: there is no function sqr()' 'tbon-cat:   1 + sqr(2)' \
        'tbon-cat:       ^'
    fails 2 'nested more than 200 deep' tbon-cat --set "a=$(printf '(%.0s' {1..9999})" in.csv
    fails 2 'nested more than 200 deep' tbon-cat --set "a=1$(printf '+1%.0s' {1..300})" in.csv
    fails 1 'more than 16 MiB' tbon-cat --set "a=repeat(name, 1e15)" in.csv
}

@test "a sort that passes its memory gives the same rows" {
    { echo n,k,v; seq 30000 | awk '{ print $1 "," $1 * 7919 % 1000 ",1." $1 * 31 % 40 }'; echo 0,0,1.2.1; } > big.csv
    TBON_MEMORY=200K tbon-cat --select '*' --order 'k DESC' big.csv | tail -n +2 |
        cmp - <(tail -n +2 big.csv | sort -s -t , -k 2,2nr)
    TBON_MEMORY=200K tbon-cat --select '*' --order v big.csv | tail -n +2 |
        cmp - <(tail -n +2 big.csv | sort -s -t , -k 3,3V)
    TBON_MEMORY=200K TMPDIR=absent fails 1 'cannot make a file in absent' tbon-cat --sort k big.csv
    equal "$(tbon-cat --select n --order 'k, n DESC' --limit 2 --offset 30 big.csv)" n 0 29679
}

@test "a sort whose order depends on a guess is refused" {
    printf '%s\n' day,took 03/04/2024,5m 04/03/2024,2h > guess.csv
    fails 1 'cannot sort by day' tbon-cat --sort day guess.csv
    fails 1 "cannot sort by took: '5m'" tbon-cat --sort took guess.csv
}
