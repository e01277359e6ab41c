#!/usr/bin/env bats
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' host,load,note n2,10,b n10,9.5, n1,,a n3,10,a > in.csv
}

# on_terminal COMMAND
on_terminal() {
    script -qec "$1" /dev/null < /dev/null | tr -d '\r'
}

@test "every format shows the same rows" {
    equal "$(tbon-cat --limit 3 in.csv)" host,load,note n2,10,b n10,9.5, n1,,a
    equal "$(tbon-cat --limit 1 --to tsv in.csv)" $'host\tload\tnote' $'n2\t10\tb'
    equal "$(tbon-cat --to json in.csv | sed -n 2,3p)" \
        '{"host":"n10","load":9.5,"note":""}' '{"host":"n1","load":null,"note":"a"}'
    equal "$(tbon-cat --to table in.csv)" 'host  load  note' 'n2      10  b' 'n10    9.5' \
        'n1       -  a' 'n3      10  a'
    for format in rec tsv; do
        tbon-cat --to "$format" in.csv | tbon-cat | cmp - in.csv
    done
}

@test "lines in a table's last column stand under one another" {
    equal "$(printf 'host,text\nn1,"a\nb"\n' | tbon-cat --to table)" 'host  text' 'n1    a' '      b'
}

@test "the ending of -o's file picks the format, --to overrides it, and a terminal gets a table" {
    for format in rec csv tsv json; do
        tbon-cat -o "out.$format" in.csv
        tbon-cat --to "$format" in.csv | cmp - "out.$format"
    done
    tbon-cat --to json -o other.csv in.csv
    cmp other.csv out.json
    equal "$(on_terminal 'tbon-cat out.rec 2> /dev/null')" "$(tbon-cat --to table in.csv)"
}

@test "floats and large integers read back exactly" {
    printf '%s\n' x,n 0.1,9223372036854775807 1.7976931348623157e+308,-9223372036854775808 \
        5e-324,9007199254740993 0.30000000000000004,0 -0,1 > exact.csv
    tbon-cat --to rec exact.csv | tbon-cat | cmp - exact.csv
}

@test "-c picks columns by name or number, and the file that a row is from" {
    equal "$(tbon-cat -c 3,HOST --limit 1 in.csv)" note,host b,n2
    equal "$(echo 7 | tbon-cat -c _rank,_host,1 <(:) -)" _rank,_host,c1 1,stdin,7
    equal "$(echo 7 | TBON_HOST=n5 TBON_RANK=4 tbon-cat -c _host,_rank)" _host,_rank n5,4
    fails 1 "in.csv: no column 'size'; the columns are host, load, note" tbon-cat -c size in.csv
}

@test "--sort is stable, takes several keys, and puts missing values last either way" {
    equal "$(tbon-cat -c host --sort load in.csv)" host n10 n2 n3 n1
    equal "$(tbon-cat -c host --sort load --reverse in.csv)" host n2 n3 n10 n1
    equal "$(tbon-cat -c host --sort load,note in.csv)" host n10 n3 n2 n1
    equal "$(tbon-cat -c host --reverse in.csv)" host n3 n1 n10 n2
    equal "$(printf 'at,n\n2024-03-01T10:00Z,2\n2024-03-01T10:30+01:00,1\n' | tbon-cat -c n --sort at)" n 1 2
}

@test "--sort with --limit agrees with sort and head on many rows" {
    seq 100000 | awk '{ print $1 * 7919 % 10007 "," $1 }' > many.csv
    equal "$(tbon-cat --sort 1 --reverse --limit 25 many.csv)" c1,c2 \
        "$(sort -s -t, -k1,1nr many.csv | head -25)"
}

@test "--sort works on a reducer's finished values, and a plain copy keeps its state" {
    tbon-reduce -g note -o means.rec mean:load in.csv
    equal "$(tbon-cat --sort mean_load --limit 1 means.rec)" note,mean_load ,9.5
    echo 1 | tbon-reduce -o one.rec mean:1
    equal "$(seq 2 4 | tbon-reduce mean:1 | tbon-cat -z --to rec - one.rec | tbon-reduce --to csv mean:1)" \
        mean_c1 2.5
}

@test "files are joined by the names of their columns" {
    printf 'Note;Host;Load\nz;n4;0,5\n' > other.csv
    equal "$(tbon-cat in.csv other.csv)" "$(cat in.csv)" n4,0.5,z
    equal "$(head -1 in.csv | tbon-cat)" host,load,note
}

@test "--every cuts rows into waves, and --sort and --limit apply to each" {
    equal "$(seq 5 | tbon-cat --every 2 --sort 1 --reverse --limit 1)" wave,leaves,c1 0,1,2 1,1,4 2,1,5
    equal "$(echo 7 | tbon-cat --waves --to json)" '{"wave":0,"leaves":1,"c1":7}'
}

@test "rows of a slow input are shown before it ends" {
    { echo 1; timeout 60 sh -c 'until grep -qsx 1 out; do sleep 0.02; done' && echo 2; } | tbon-cat > out
    equal "$(cat out)" c1 1 2
}

@test "--coverage gives each wave's leaves and folds the missing hosts" {
    records-script live tables:x wave:0:4 rows:1 wave:1:1:3:n3,n1,n2 end > waves.rec
    run -3 tbon-cat --coverage --quiet waves.rec
    equal "$output" wave,leaves,missing 0,4, '1,1,n[1-3]'
    fails 3 'the result is partial, with 3 of 4 leaves missing: n[1-3]' tbon-cat waves.rec
}

@test "--check shows nothing, and its status tells" {
    tbon-cat -o in.rec in.csv
    equal "$(tbon-cat --check in.rec 2>&1; echo $?)" 0
    fails 1 'cut short' tbon-cat --check <(head -c -1 in.rec)
    fails 1 'stdin: empty' tbon-cat --check < /dev/null
    echo n4,1 >> in.csv
    fails 1 'in.csv:6: 2 fields' tbon-cat --check in.csv
    fails 1 'in.csv:6: 2 fields' tbon-cat --limit 1 in.csv
}

@test "wrong usage is exit 2, and an absent file exit 1" {
    fails 2 '--to takes rec, csv, tsv, json or table' tbon-cat --to xml
    fails 2 '-o cannot write a .gz file' tbon-cat -o out.csv.gz in.csv
    fails 2 'go neither together' tbon-cat --check --limit 1
    fails 2 '-c takes columns' tbon-cat -c a,,b
    fails 2 'stdin is named twice' tbon-cat - -
    fails 1 'absent.csv: No such file' tbon-cat in.csv absent.csv
}

@test "hostile text stays text in JSON" {
    printf 'a"\\b\n"},{"x":1\t\033[2J\0\xff\xe2\x80\xa8é\n' > hostile.txt
    equal "$(tbon-cat -d '\n' --to json hostile.txt)" '{"c1":"a\"\\b"}' \
        '{"c1":"\"},{\"x\":1\t\u001b[2J\u0000\ufffd\u2028é"}'
    equal "$(printf '"a"":1,""b",c\n1,2\n' | tbon-cat --header --to json)" '{"a\":1,\"b":1,"c":2}'
}

@test "hostile text stays one field, and no formula, in CSV and TSV" {
    printf '%s\n' k,text 'a,"x,""y""' 'z"' 'b,=1+1' 'c,@SUM(A1)' 'd,-bash' $'e,"p\tq\\"' > hostile.csv
    equal "$(tbon-cat hostile.csv)" k,text 'a,"x,""y""' 'z"' "b,'=1+1" "c,'@SUM(A1)" d,-bash $'e,"p\tq\\"'
    equal "$(tbon-cat --to tsv -c text hostile.csv)" text 'x,"y"\nz' "'=1+1" "'@SUM(A1)" -bash "p\\tq\\\\"
}

@test "hostile text cannot steer a terminal, as a value, a name or in a message" {
    printf 'k\033[H,x\n\033]0;title\a\xc2\x9b2J\xe2\x80\xae,1\n' > hostile.csv
    for format in table csv tsv json; do
        on_terminal "tbon-cat --to $format hostile.csv 2> /dev/null" > shown
        contains "$(cat shown)" ']0;title'
        run -1 grep '[^ -~	]' shown
    done
    contains "$(tbon-cat --to table hostile.csv)" '\x1b]0;title\x07\xc2\x9b2J\xe2\x80\xae'
    fails 1 'column k?[H: "?]0;title???2J' tbon-reduce sum:1 hostile.csv
    records-script start tables:x $'wave:0:1:1:\e[2J' end > hostile.rec
    fails 3 'missing: ?[2J' tbon-cat hostile.rec
}

@test "the map, the radix sort and the order of values agree with plain references" {
    unit containers
}

@test "times in two zones order the same under -g and --sort" {
    printf '%s\n' t 2026-01-01T08:00:00Z 2026-01-01T12:00:00+05:00 > times.csv
    local sorted=$'t\n2026-01-01T12:00:00+05:00\n2026-01-01T08:00:00Z'
    equal "$(tbon-cat --sort t times.csv)" "$sorted"
    equal "$(tbon-reduce -g t count times.csv | tbon-cat -c ' t ')" "$sorted"
}
