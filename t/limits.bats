#!/usr/bin/env bats
# Input past the limits of text and records, and output that cannot be written.
load common

# capped MEGABYTES COMMAND...: with so much address space, which sanitizers cannot do, and a minute.
capped() (
    [ -n "${TBON_SANITIZED-}" ] || ulimit -v $(($1 * 1024))
    timeout 60 "${@:2}"
)

# small_disk COMMAND...: no file can grow past 8 KiB.
small_disk() (
    ulimit -f 8
    "$@"
)

endless() {
    yes "$1" | tr -d '\n'
}

# columns COUNT
columns() {
    seq -s, "$1"
}

@test "a line without end is refused at the limit, gzipped too" {
    fails 1 'stdin:1: the line is longer than the limit of 8 MiB' capped 100 tbon-cat < <(endless x)
    fails 1 'stdin:5001: the line is longer than the limit of 8 MiB' \
        capped 100 tbon-reduce -j1 count < <(seq 5000; endless '1 ')
    endless x | head -c 20000000 | gzip -1 > bomb.gz
    fails 1 'bomb.gz:1: the line is longer than the limit' capped 100 tbon-cat bomb.gz
    fails 1 'binary data' capped 100 tbon-cat /dev/zero
}

@test "a quote that is never closed is refused at the limit" {
    fails 1 'stdin:3: a quote is not closed' capped 100 tbon-cat < <(printf 'a,b\n1,2\n"'; yes 3,4)
    fails 1 'stdin:5001: a quote is not closed, or its row is longer than the limit' \
        capped 100 tbon-cat -j1 < <(yes 1,2 | head -5000; printf '"'; yes 3,4)
}

@test "a line just under the limit arrives whole" {
    { endless x | head -c 8388000; echo; } > long.txt
    capped 200 tbon-cat --no-header --to rec long.txt | tbon-cat | tail -n +2 | cmp - long.txt
}

@test "65,536 columns are read, and one more is refused" {
    equal "$(columns 65536 | capped 200 tbon-cat | tail -n +2 | cksum)" "$(columns 65536 | cksum)"
    fails 1 'stdin: more columns than the limit of 65536' capped 100 tbon-cat < <(columns 65537)
    fails 1 'more columns than the limit' capped 100 tbon-cat < <(endless 1, | head -c 8000000)
}

@test "a frame or inflated size over the limit is refused, and a stated size is not believed" {
    records-script start forge:3:0:1:268435457 > large.rec
    fails 1 'a frame of 268435457 bytes is over the limit of 268435456' capped 30 tbon-cat large.rec
    records-script start forge:3:0:1:268435456 > short.rec
    fails 1 'cut short' capped 30 tbon-cat short.rec
    records-script start tables:x bomb:4000000000 > bomb.rec
    fails 1 'inflates to 4000000000 bytes is over the limit' capped 30 tbon-cat bomb.rec
    records-script start tables:x bomb:200000000 > liar.rec
    fails 1 'does not inflate to its stated size' capped 30 tbon-cat liar.rec
}

@test "input far larger than memory streams through" {
    equal "$(seq 5000000 | capped 32 tbon-cat -j2 --to rec | capped 32 tbon-cat --sort 1 --reverse --limit 1)" \
        c1 5000000
    equal "$(yes '' | head -c 50000000 | capped 32 tbon-cat)" ''
}

@test "running out of memory is exit 1 with a message" {
    [ -z "${TBON_SANITIZED-}" ] || skip 'needs ulimit -v'
    TBON_MEMORY=1G fails 1 'out of memory' capped 30 tbon-cat --sort 1 -o out.csv < <(yes 1)
    equal "$(ls -A)" ''
}

@test "a full device or a closed stdout is exit 1 in every format" {
    echo 1 > in.csv
    for format in rec csv tsv json table; do
        fails 1 'stdout: No space left on device' sh -c "tbon-cat --to $format in.csv > /dev/full"
    done
    fails 1 '/dev/full: No space left on device' tbon-reduce -o /dev/full count in.csv
    fails 1 'stdout: Bad file descriptor' sh -c 'tbon-cat in.csv >&-'
    fails 1 'stdout: No space left on device' sh -c 'tbon-cat --help > /dev/full'
}

@test "a reader that stops early is no error" {
    equal "$({ yes 1 | tbon-cat; echo "${PIPESTATUS[1]}" > status; } 2>&1 | head -2)" c1 1
    equal "$(cat status)" 0
}

@test "-o keeps the old file, and leaves no other, after a failed write or bad input" {
    mkdir out
    echo old > out/kept.csv
    seq 400000 > in.csv
    fails 1 'out/kept.csv: File too large' small_disk tbon-cat -o out/kept.csv in.csv
    fails 1 'out/new.rec: File too large' small_disk tbon-cat -o out/new.rec in.csv
    echo 1,2 | tbon-cat --to rec | head -c 50 > cut.rec
    fails 1 'cut short' tbon-cat -o out/kept.csv cut.rec
    fails 1 'No such file' tbon-cat -o out/absent/new.csv in.csv
    fails 1 'Is a directory' tbon-cat -o out in.csv
    equal "$(ls -A out; cat out/kept.csv)" kept.csv old
}

@test "-o keeps the old file, and leaves no other, when the program is ended" {
    mkdir out
    echo old > out/kept.csv
    mkfifo in
    tbon-cat -o out/kept.csv in 3>&- &
    exec 7> in
    seq 400000 >&7
    equal "$(cat out/kept.csv)" old
    kill -TERM $!
    wait $! || status=$?
    equal "$status $(ls -A out; cat out/kept.csv)" '143 kept.csv' old
}

@test "-o is written even if nobody reads the warnings" {
    { echo x; seq 3; echo n/a; } > in.csv
    exec 7> >(:)
    wait $!
    tbon-cat -o out.csv in.csv 2>&7
    cmp in.csv out.csv
}

@test "-o may name an input, and keeps a link and a mode" {
    printf '3\n1\n2\n' > data.csv
    chmod 640 data.csv
    ln -s data.csv link.csv
    tbon-cat --sort 1 -o link.csv data.csv
    equal "$(stat -c '%a %F' data.csv link.csv; cat data.csv)" '640 regular file' '777 symbolic link' c1 1 2 3
    equal "$(tbon-cat -o /dev/stdout --limit 1 data.csv)" c1 1
}
