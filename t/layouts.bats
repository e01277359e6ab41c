#!/usr/bin/env bats
# The choice of a layout, on what other programs print.
# shellcheck disable=SC2016
load common

# answer_check NAME 'ARGUMENTS => ANSWER': asks tbon-reduce about in.txt. The answer is rows of CSV
# with " / " between them, or "! " and a part of the message with which it is refused.
answer_check() {
    local arguments expected=${2#* => } actual status=0
    eval "arguments=(${2%% => *})"
    actual=$(tbon-reduce --to csv "${arguments[@]}" in.txt 2>&1) || status=$?
    if [ "$status" = 0 ]; then
        actual=${actual#*$'\n'}
        [ "${actual//$'\n'/ / }" != "$expected" ] || return 0
    elif [[ $status = 1 && $expected = '!'* && $actual = *"${expected#! }"* ]]; then
        return 0
    fi
    printf '%s: %s\n    but exit %s: %s\n' "$1" "$2" "$status" "${actual//$'\n'/ / }" >&2
    return 1
}

# outputs_check FILE: in it, "@@ NAME" begins an output, and each "?? " line is a question about it.
outputs_check() {
    local line name asked=0 wrong=0
    while IFS= read -r line; do
        case $line in
        '@@ '*) name=${line#@@ } && : > in.txt ;;
        '?? '*) asked=$((asked + 1)) && answer_check "$name" "${line#?? }" || wrong=$((wrong + 1)) ;;
        *) printf '%s\n' "$line" >> in.txt ;;
        esac
    done < "$ROOT/t/samples/outputs/$1"
    equal "$wrong wrong of $asked" "0 wrong of $(grep -c ' => ' "$ROOT/t/samples/outputs/$1")"
}

@test "headers, totals, further tables and cells with blanks" {
    outputs_check cases.txt
}

@test "what the tools of clusters print" {
    outputs_check clusters.txt
}

@test "what databases and reports print" {
    outputs_check databases.txt
}

@test "what the tools of a system print" {
    outputs_check systems.txt
}

@test "what the tools of storage, networks and containers print" {
    outputs_check administration.txt
}

@test "data frames, spreadsheets and the output of simulations" {
    outputs_check research.txt
}

@test "rows that resemble notes or totals are kept, and notes that resemble rows are not" {
    outputs_check lookalikes.txt
}

@test "a conflict between two parts of one input says so" {
    printf '%s\n' 'k;v' 'a;1,5' 'b;2,5' 'c;1.500' 'd;3,25' |
        fails 1 'but another part of stdin' \
            tbon-spawn -n 4 --stdin split -r 'tbon-reduce sum:v' cat
}

@test "a lone column is a list, unless its first line stands out" {
    outputs_check lists.txt
}

@test "the first line of a lone column in a .csv is not taken for a row without evidence" {
    printf '%s\n' fruit apple pear > in.csv
    fails 1 'give --header or --no-header' tbon-reduce count in.csv
    printf '%s\n' Fruit apple pear > in.csv
    equal "$(tbon-reduce count --to csv in.csv)" count 2
    printf '%s\n' web1 web2 db > in.csv
    equal "$(tbon-reduce count --to csv in.csv)" count 3
}

@test "totals beyond the sample are not summed in, whatever their labels" {
    rows() { seq 3000 | sed "s/.*/$1&,2/"; }
    for last in ,6000 All,6000 'Total cost,6000'; do
        { echo item,cost && rows k && echo "$last"; } > in.csv
        fails 1 'in.csv:3002: this row looks like a total' tbon-reduce sum:cost in.csv
    done
    { echo item,cost && rows k && echo ,5; } > in.csv
    equal "$(tbon-reduce sum:cost --to csv in.csv)" sum_cost 6005
    { echo id,cost && rows '' && echo ,6000; } > in.csv
    equal "$(tbon-reduce sum:cost --to csv in.csv)" sum_cost 12000
    { echo item,cost && echo Total,6000 && rows k; } > in.csv
    equal "$(tbon-reduce sum:cost --to csv in.csv)" sum_cost 6000
    { printf '%s\n' item,cost a,1 b,2 'East Total,3' && rows k && echo 'West Total,6000'; } > in.csv
    equal "$(tbon-reduce sum:cost --to csv in.csv)" sum_cost 6003
}

# leaves_conflict MESSAGE ARGUMENTS TEXT TEXT: the texts are refused as two files and as two leaves.
leaves_conflict() {
    printf '%b' "$3" > one
    printf '%b' "$4" > two
    fails 1 "$1" bash -c "tbon-reduce $2 one two"
    fails 1 "$1" bash -c "{ tbon-reduce $2 one; tbon-reduce $2 two; } | tbon-reduce $2"
}

@test "leaves that read their texts in different ways are refused" {
    leaves_conflict 'give the column by its name' sum:2 'size,used\n1,2\n' 'used,size\n3,4\n'
    leaves_conflict '--header or --no-header' '-g 1 count' 'code\n200\n' '200\ntimeout\n404\nx\n'
    leaves_conflict '--header or --no-header' count 'NAME SIZE\na 1\n' 'no pools available\n'
    leaves_conflict '--header or --no-header' count 'node  0  1\n  0: 10 21\n' 'node  0  1\n'
    leaves_conflict 'decimal mark' sum:v 'k;v\na;1.234,50\n' 'k;v\na;2.000\n'
    leaves_conflict 'name a column' count '{"n":1,"items":[{"k":7},{"k":8}]}\n' \
        '{"n":2,"items":[{"k":7}]}\n{"n":3,"items":[]}\n'
}

@test "a first row that differs on one host is still a row" {
    run -0 tbon-spawn -n 3 --to csv -r "tbon-reduce --where '2 != active' concat" \
        '[ $TBON_RANK = 1 ] && s=failed || s=active; printf "nginx,$s\nsshd,active\ncron,active\n"'
    equal "${#lines[@]}" 2
    contains "$output" nginx,failed
    run --separate-stderr tbon-spawn -n 2 --to csv -r 'tbon-reduce -g 1 count' \
        '[ $TBON_RANK = 0 ] || echo timeout; echo 200; echo 404; echo 200'
    [ "$status" != 0 ] || equal "$output" c1,count 200,4 404,2 timeout,1
}

@test "--stdin split gives each row to one leaf, and a header to all" {
    for text in 'alice,admin\nbob,user\ncy,user' 'echo default\necho 0.1\necho 0.2'; do
        equal "$(printf '%b\n' "$text" | tbon-spawn -N -n 3 --stdin split cat | sort)" \
            "$(printf '%b\n' "$text" | sort)"
    done
    run -0 tbon-spawn -n 4 --stdin split --to csv -r 'tbon-reduce count,sum:2' cat \
        <<< $'name,2023,2024\na,1,2\nb,3,4'
    equal "${lines[1]}" 2,4
    run -0 tbon-spawn -n 3 --stdin split --to csv -r 'tbon-reduce -g STATE count' cat \
        <<< $'UNIT        STATE\na.service   up\nb.service   up'
    equal "${lines[1]}" up,2
}

@test "lines of a .csv are one column, and lines that go on from others are no logfmt" {
    printf '%s\n' city 'New York' Paris > cities.csv
    equal "$(tbon-cat cities.csv)" city 'New York' Paris
    fails 1 'it is indented' tbon-reduce -g State count <<< $'Node=n1 Arch=x86\n   State=DOWN'
}

# leaves_ask TRIAL ARGUMENT...: each file is read by a leaf of its own, or all by one process.
leaves_ask() {
    local trial=$1 file
    shift
    if ((trial % 2)); then
        tbon-reduce --to tsv "$@" "$trial".?
    else
        for file in "$trial".?; do tbon-reduce "$@" "$file"; done | tbon-reduce --to tsv "$@"
    fi
}

@test "a random table in any layout, dealt to leaves, gives the true answer or a refusal" {
    local count=${TBON_TRIALS:-300} right=0 wrong=0
    awk -v first="${TBON_FIRST_TRIAL:-0}" -v count="$count" -f "$ROOT/t/random-tables.awk" > trials
    while IFS=@ read -r trial may_refuse arguments expected; do
        status=0
        # shellcheck disable=SC2086
        actual=$(leaves_ask "$trial" $arguments 2> said) || status=$?
        actual=${actual#*$'\n'}
        if [[ $status = 0 && ${actual//$'\n'/ / } = "$expected" ]]; then
            right=$((right + 1))
        elif [[ $status != 1 || $may_refuse = no ]]; then
            wrong=$((wrong + 1))
            echo "trial $trial: $arguments => $expected, but ${actual//$'\n'/ / } $(< said)" >&2
        fi
    done < trials
    equal "$wrong wrong" '0 wrong'
    [ $((right * 100)) -ge $((count * 90)) ]
}

@test "a usual name over a lone column is its header, unless it is in a long list's order" {
    equal "$(printf '%s\n' name al bo | tbon-reduce count --to csv)" count 2
    equal "$(printf '%s\n' al bo | tbon-cat | tbon-reduce count --to csv)" count 2
    equal "$(printf '%s\n' name obj src tmp var zoo | tbon-reduce count --to csv)" count 6
    equal "$(printf '%s\n' title of the book | tbon-reduce count --to csv)" count 4
    printf '%s\n' user al bo | fails 1 'give --header or --no-header' tbon-reduce count
}

@test "first words that name different columns on different leaves are refused" {
    printf 'time (s),k\n1,a\n' > part.0
    printf 'time (ms),k\n1000,a\n' > part.1
    # shellcheck disable=SC2016
    fails 1 'give its whole name' tbon-spawn -n 2 -r 'tbon-reduce sum:time' 'cat part.$TBON_RANK'
    equal "$(tbon-reduce sum:time --to csv part.1 part.1 | tail -n 1)" 2000
}
