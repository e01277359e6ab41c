#!/usr/bin/env bats
# What a value is worth as a number, and the order of values.
load common

# worth VALUE: the number that it is, as the only row of a column.
worth() {
    printf 'k,v\na,"%s"\n' "$1" | tbon-reduce --to csv sum:v | tail -n +2
}

# each_is_worth: reads lines VALUE=NUMBER.
each_is_worth() {
    local value number
    while IFS='=' read -r value number; do
        equal "$value=$(worth "$value")" "$value=$number"
    done
}

refused() {
    printf 'k,v\na,"%s"\n' "$2" > in.csv
    fails 1 "$1" tbon-reduce sum:v in.csv
}

sorted() {
    printf 'v\n' > in.csv
    printf '%s\n' "$@" >> in.csv
    tbon-cat --header -d , --sort v --to csv in.csv | tail -n +2 | xargs
}

@test "sizes are bytes, in powers of 1024 or of 1000" {
    each_is_worth << 'EOF'
21G=22548578304
1.5Gi=1610612736
40558 MiB=42528145408
4.0K=4096
1,5K=1536
1.1kB=1100
3MB=3000000
0B=0
-2K=-2048
EOF
    refused 'is not a number' 12Q
    refused 'is not a number' 500g
    refused 'is not a number' 12.50g
    refused 'is not a number' 1G2K
}

@test "durations are seconds" {
    each_is_worth << 'EOF'
250ms=0.25
5m30s=330
1h 5min=3900
2d3h=183600
3 days=259200
15us=1.5e-05
1-02:03:04=93784
00:00:07=7
1:01.25=61.25
01:00:01 PM=46801
EOF
    refused 'is not a number' 30s5m
    refused 'is not a number' 00:61:00
}

@test "a value with two readings is refused, with both named" {
    refused 'minutes, mebibytes or thousandths' 500m
    refused 'hours and minutes, or minutes and seconds' 3:04
    refused 'the day or the month may come first' 03/04/2024
    refused 'decimal or separate thousands' 1,234
}

@test "dates are read as people and programs spell them" {
    local spelling
    for spelling in 2024-03-31 2024/03/31 2024/3/31 31.03.2024 31/03/2024 3/31/2024 '31 Mar 2024' \
        31-MAR-2024 'March 31, 2024' 'Sun, 31 Mar 2024 00:00:00 GMT' '31/Mar/2024:02:00:00 +0200' \
        'Sun Mar 31 00:00:00 UTC 2024' '3/31/2024 12:00 AM' 'Sun 2024-03-31 00:00:00 UTC'; do
        equal "$spelling: $(worth "$spelling")" "$spelling: $(date -ud 2024-03-31 +%s)"
    done
    refused 'is not a number' 30.02.2024
    refused 'is not a number' 'Sun Mar 31 00:00:00 CST 2024'
}

@test "a fraction of a minute is not one of a second" {
    equal "$(worth 2024-03-01T10:00.5Z)" "$(date -ud '2024-03-01 10:00:30' +%s)"
}

@test "separators of thousands are passed over where they cannot be decimal marks" {
    each_is_worth << 'EOF'
1,234,567=1234567
-1,234.5=-1234.5
12 345=12345
1'000'000=1000000
EOF
    refused 'without separators of thousands' 1.234.567
}

@test "quantities sort by value, and are shown as typed" {
    equal "$(sorted 1.5T 2G 900M 0)" '0 900M 2G 1.5T'
    equal "$(sorted 2h 250ms 5m30s)" '250ms 5m30s 2h'
    equal "$(sorted 100m 20m 0)" '0 20m 100m'
}

@test "versions sort as sort -V has them, under --sort and -g" {
    local versions=(3.0.11 3.0.9 5.10.0-21-amd64 5.10.0-9-amd64 3.0.9~rc1 3.0.9+b1 3.0.9a 1:2.36-9 10.0.0.10 10.0.0.9)
    equal "$(sorted "${versions[@]}")" "$(printf '%s\n' "${versions[@]}" | sort -V | xargs)"
    equal "$(tbon-reduce --header -d , -g v count --to csv in.csv | tail -n +2 | cut -d, -f1)" \
        "$(printf '%s\n' "${versions[@]}" | sort -V)"
}

@test "points between thousands are not passed on, to be taken for decimal marks" {
    equal "$(printf 'v;ip\n1.500;10.200.100.100\n1.010,25;10.200.100.101\n3,5;x\n' | tbon-cat --sort v)" \
        v,ip 3.5,x 1010.25,10.200.100.101 1500,10.200.100.100
}

@test "versions stay as typed, through concat and through records" {
    printf '%s\n' v 1.10 1.9 1.1 > in.csv
    equal "$(tbon-reduce --to csv concat in.csv)" v 1.10 1.9 1.1
    equal "$(tbon-cat --to rec in.csv | tbon-reduce --to csv -g v count)" v,count 1.1,1 1.10,1 1.9,1
}

@test "a no-break space after a key, and a blank in a list of columns, are passed over" {
    equal "$(printf 'k,v\na\xc2\xa0,2\na,1\n' | tbon-reduce --to csv -g k sum:v)" k,sum_v a,3
    equal "$(printf 'x,y,z\n1,2,3\n' | tbon-cat -c 'x, y')" x,y 1,2
}

# ordered VALUE...: between bars, in our order.
ordered() {
    printf 'k\t%s\n' v "$@" | tbon-cat --sort v -c v --to tsv | tail -n +2 | paste -sd '|'
}

@test "money, twelve-hour clocks and counts with a remark sort by value, and money is not added" {
    # shellcheck disable=SC2016
    equal "$(ordered '$1,200' '$950.00' '$12,000.50' '$9')" '$9|$950.00|$1,200|$12,000.50'
    equal "$(ordered '1.200 €' '9,50 €' '1.100,25 €' '80 €')" '9,50 €|80 €|1.100,25 €|1.200 €'
    equal "$(ordered '01:20:01 PM' '12:20:01 AM' '12:05 PM' '9:00 AM')" \
        '12:20:01 AM|9:00 AM|12:05 PM|01:20:01 PM'
    equal "$(ordered '12 (3m ago)' '2 (4d ago)' 0)" '0|2 (4d ago)|12 (3m ago)'
    printf 'k,v\na,£1200\nb,£950\n' > money.csv
    equal "$(tbon-query "SELECT max(v) m FROM 'money.csv'")" m £1200
    fails 1 'is not a number' tbon-reduce sum:v money.csv
}

@test "duration() reads the times of Slurm and the ages of kubectl" {
    printf '%s\n' job,t a,9:59 b,1:02:03 c,1-02:00:00 d,47m e,5d3h f,0:00 g,- > jobs.csv
    equal "$(tbon-query "SELECT duration(t) s FROM 'jobs.csv' WHERE job < 'g'")" s 599 3723 93600 2820 442800 0
    equal "$(tbon-query "SELECT count(duration(t)) n FROM 'jobs.csv'")" n 6
    fails 1 '"5G" is no duration' tbon-query "SELECT duration('5G')"
}

@test "a number that is only passed on keeps its places, whatever stands beside it" {
    local values option
    for values in 1.10 '3.10 3.10' '1.0 2.5 -0.00001 7' '1711843200.123456789' "$(seq -f %.2f 0 0.05 200)"; do
        # shellcheck disable=SC2086
        { echo k,v && printf 'a,%s\n' $values; } > in.csv
        for option in --quiet --where=k=a --sort=k; do
            tbon-cat "$option" -c k,v in.csv | cmp - in.csv
            tbon-cat "$option" -c k,v --to rec in.csv | tbon-cat | cmp - in.csv
        done
        tbon-cat --to rec in.csv | tbon-reduce --to csv concat | cmp - in.csv
        tbon-cat --to rec in.csv | tbon-query 'SELECT k, v FROM stdin' | cmp - in.csv
    done
    equal "$(printf 'k,v\na,1.50\n' | tbon-cat --to rec | tbon-cat --to json)" '{"k":"a","v":1.50}'
}

@test "1.10 on one host and 1.1 on another stay apart in a tree of records" {
    printf 'k,v\na,1.10\n' > 0.csv
    printf 'k,v\na,1.1\n' > 1.csv
    printf 'k,v\na,1.10\na,1.9\n' > 2.csv
    printf 'k,v\na,NA\n' > 3.csv
    # shellcheck disable=SC2016
    local command='tbon-cat --header --to rec $TBON_RANK.csv'
    tbon-spawn -n 4 -k 2 -- "$command" > all.rec
    equal "$(tbon-cat -c v --limit 4 all.rec)" v 1.10 1.1 1.10 1.9
    equal "$(tbon-reduce -g v count --to csv all.rec)" v,count 1.1,1 1.10,2 1.9,1 NA,1
    equal "$(tbon-spawn -n 4 -k 2 -r 'tbon-reduce -g v count' -- "$command" | tbon-cat)" \
        v,count 1.1,1 1.10,2 1.9,1 NA,1
    equal "$(tbon-query "SELECT count(*) n FROM 'all.rec' WHERE v = '1.10'")" n 2
}

@test "JSON's true and false stay so, and strings of those letters stay strings" {
    printf '%s\n' '{"n":1,"ok":true,"s":"true"}' '{"n":2,"ok":false,"s":"x"}' '{"n":3,"ok":null,"s":false}' > in.json
    tbon-cat --to json in.json | cmp - in.json
    tbon-cat --sort n --where 'n > 0' --to rec in.json | tbon-cat --to json | cmp - in.json
    tbon-query --to json "SELECT * FROM 'in.json' ORDER BY n" | cmp - in.json
    tbon-query -n 1 --to json "SELECT * FROM 'in.json' ORDER BY n" | cmp - in.json
    equal "$(tbon-query -n 1 --to json "SELECT n > 1 AS big FROM 'in.json' LIMIT 1")" '{"big":false}'
}
