#!/usr/bin/env bats
# The reader of delimited text that all programs share.
load common

# The clean file is long enough to be parsed on several threads.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    awk 'BEGIN {
        print "host,load,when,size"
        for (i = 0; i < 30000; i++)
            printf "web%d,%.2f,%d,%d\n", i % 7, (i * 37 % 2001 - 500) / 4, 1709251200 + i * 2, i * 7919 % 100003
    }' > clean.csv
    tbon-cat -j1 clean.csv > rows.csv
    summary 1 clean.csv > summary.csv
}

CLEAN=$BATS_FILE_TMPDIR/clean.csv

summary() {
    tbon-reduce -j"$1" -g host --to csv count,sum:load,min:when,max:when,sum:size "${@:2}" |
        tr '[:upper:]' '[:lower:]'
}

# same_summary: stdin gives the clean file's sums, from a file and a pipe, on any number of threads.
same_summary() {
    cat > variant
    for threads in 1 2 5; do
        summary "$threads" variant 2>&1 | diff "$BATS_FILE_TMPDIR/summary.csv" -
    done
    summary 3 < <(cat variant) 2>&1 | diff "$BATS_FILE_TMPDIR/summary.csv" -
}

# same: and its rows too, without any column being named.
same() {
    same_summary
    for threads in 1 4; do
        tbon-cat -j"$threads" variant 2>&1 | tr '[:upper:]' '[:lower:]' | cmp "$BATS_FILE_TMPDIR/rows.csv" -
    done
}

# shown TEXT [OPTION...]: printf's format, as tbon-cat reads it.
shown() {
    # shellcheck disable=SC2059
    printf -- "$1" | tbon-cat "${@:2}"
}

# refused MESSAGE TEXT: its column x cannot be summed.
refused() {
    # shellcheck disable=SC2059
    printf -- "$2" > in.csv
    fails 1 "$1" tbon-reduce sum:x in.csv
}

@test "numbers are read and written as the C library does" {
    unit number
}

@test "random tables in random dialects are read back, on any number of threads" {
    unit text_reader 1 0 150
    unit text_reader 2 150 150
    unit text_reader 7 300 150
}

@test "short numbers that are read two at a time have the values that they have alone" {
    unit decimal_pair
}

@test "the clean file gives awk's sums" {
    equal "$(tail -n +2 "$BATS_FILE_TMPDIR/summary.csv" | cut -d, -f1-3,6)" "$(awk -F, '
        NR > 1 { n[$1]++; load[$1] += $2; size[$1] += $4 }
        END { for (h in n) printf "%s,%d,%.15g,%d\n", h, n[h], load[h], size[h] }' "$CLEAN" | sort)"
}

@test "CRLF, CR alone, a byte-order mark and no final newline" {
    sed 's/$/\r/' "$CLEAN" | same
    tr '\n' '\r' < "$CLEAN" | same
    { printf '\xef\xbb\xbf'; cat "$CLEAN"; } | same
    head -c -1 "$CLEAN" | same
    equal "$(shown '\xef\xbb\xbf1,2\r\n3,4')" c1,c2 1,2 3,4
}

@test "semicolons, tabs or bars, with decimal commas or points" {
    tr , ';' < "$CLEAN" | same
    tr ,. ';,' < "$CLEAN" | same
    tr , '\t' < "$CLEAN" | same
    tr ,. '\t,' < "$CLEAN" | same
    tr , '|' < "$CLEAN" | same
    { echo 'sep=:'; tr , : < "$CLEAN"; } | same
}

@test "blanks, single or lined up, and numbers with exponents" {
    tr , ' ' < "$CLEAN" | same
    awk -F, '{ printf "%8s %10s %12s %8s\n", $1, $2, $3, $4 }' "$CLEAN" | same
    awk -F, '{ printf "%-8s %-10s%s%-12s %-8s\n", $1, $2, NR % 3 ? " " : "\t", $3, $4 }' "$CLEAN" | same
    awk -F, -v OFS=, 'NR > 1 { $2 = sprintf("%.18e", $2) } 1' "$CLEAN" | tbon-cat |
        cmp - <(awk -F, -v OFS=, 'NR > 1 { $2 += 0 } 1' "$CLEAN")
}

@test "quoted fields, with and without line breaks" {
    sed 's/[^,]*/"&"/g' "$CLEAN" | same
    sed 's/[^,]*/"&"/g; s/$/\r/' "$CLEAN" | same
    sed '1s/^/note,/; 2,$s/^/"a ""b"",\nweb1,1,1,1\n",/' "$CLEAN" | same_summary
    equal "$(shown 'a,b\n"1,""x""\n2", 3\n" 4 ",""\n' --to json)" \
        '{"a":"1,\"x\"\n2","b":3}' '{"a":" 4 ","b":null}'
}

@test "spaces and capitals in the header, blanks around fields, and a delimiter at the end" {
    sed '1s/.*/ Host , LOAD,When ,Size/' "$CLEAN" | same
    sed 's/,/ , /g' "$CLEAN" | same
    sed 's/$/,/' "$CLEAN" | same
    equal "$(shown 'ms,\n3.5,\n4,\n')" ms 3.5 4
    equal "$(shown 'Host Name,Time (s)\na,2\n' -c time,host_name)" 'Time (s),Host Name' 2,a
}

@test "a title or comments above the header, and empty rows anywhere" {
    { printf 'Load report, March 2024\n\n'; cat "$CLEAN"; } | same
    { printf 'Load report,,,\n,,,\n'; cat "$CLEAN"; } | same
    { printf '# made by hand\n# on 3, 4 and 5 March\n'; cat "$CLEAN"; } | same
    sed '1s/^/# /' "$CLEAN" | same
    equal "$(shown 'Samples,2\nx,y\n1,2\n3,4\n')" x,y 1,2 3,4
    awk 'NR % 5000 == 2 { print ""; print ",,,"; print "# a note" } 1; END { print "" }' "$CLEAN" | same
}

@test "a header that cat has repeated, with its title and byte-order mark" {
    awk 'NR == 1 { header = $0 } NR == 9 || NR % 7000 == 0 { print header } 1' "$CLEAN" | same
    awk 'NR == 1 { header = $0 } NR % 9000 == 1 { printf "\357\273\277Report\n\n"; if (NR > 1) print header } 1' \
        "$CLEAN" | same
    sed 's/[^,]*/"&"/g' "$CLEAN" | awk 'NR == 1 { header = $0 } NR == 20000 { print header } 1' | same
}

@test "gzip, in several members that part a line" {
    gzip -1 < "$CLEAN" | same
    { head -c 300001 "$CLEAN" | gzip -1; gzip < /dev/null; tail -c +300002 "$CLEAN" | gzip -1; } | same
    head -c -9 variant > cut.gz
    fails 1 'cut.gz: the gzip data is cut short' tbon-cat cut.gz
    { head -c -8 variant; printf 'wrongsum'; } > damaged.gz
    fails 1 'damaged.gz: damaged gzip data' tbon-cat damaged.gz
}

@test "ISO 8601 times are their seconds, in any zone" {
    awk -F, -v OFS=, 'NR > 1 {
        zone = NR % 3
        s = $3 - 1709251200 + (zone == 1) * 19800
        $3 = sprintf("2024-03-01%s%02d:%02d:%02d%s", zone ? "T" : " ", s / 3600, s / 60 % 60, s % 60,
            zone == 1 ? "+05:30" : zone ? "Z" : "")
    } 1' "$CLEAN" | same_summary
    refused 'in.csv:3: column x: "2023-02-29" is neither a number nor a valid ISO 8601 time' \
        'x\n2024-02-29\n2023-02-29\n'
}

@test "a column that turns from integer to float late loses nothing" {
    { echo x; echo 9007199254740993; seq 200000; echo 0.5; echo -9007199254740993; } > late.csv
    for threads in 1 2 5; do
        equal "$(tbon-reduce -j"$threads" --to csv sum:x late.csv)" sum_x 20000100000.5
        tbon-cat -j"$threads" --to rec late.csv | tbon-cat | cmp - late.csv
    done
}

@test "a word among numbers is kept where it is only passed on, with a warning" {
    { echo x; seq 5000; echo n/a; } > late.csv
    run -0 --separate-stderr tbon-cat --to json late.csv
    equal "${lines[4999]} ${lines[5000]}" '{"x":5000} {"x":"n/a"}'
    # shellcheck disable=SC2154
    equal "$stderr" 'tbon-cat: late.csv:5002: column x is kept as text: "n/a" is not a number'
    equal "$(shown 'zip,n\n01234,1\n98765,2\n' --to json 2>&1)" '{"zip":"01234","n":1}' '{"zip":"98765","n":2}'
}

@test "missing values and percentages" {
    equal "$(shown 'k,x\na,\nb,-\nc,NA\nd,22%%\n' -c x --to json)" \
        '{"x":null}' '{"x":null}' '{"x":null}' '{"x":22}'
}

@test "the first bad row is the error, with its file and line, on any number of threads" {
    sed '20001s/,[^,]*/,abc/; 20900s/$/,1/; 29000s/,[^,]*/,def/' "$CLEAN" > bad.csv
    for threads in 1 2 5; do
        fails 1 'bad.csv:20001: column load: "abc" is not a number' \
            tbon-reduce -j"$threads" sum:load bad.csv
        fails 1 'bad.csv:20900: 5 fields, where the header has 4' \
            tbon-reduce -j"$threads" sum:size bad.csv
    done
    refused 'in.csv:6: column x: "1e999" is not a number' '# note\nk,x\n"two\nlines",1\n\nb,1e999\n'
    refused 'in.csv:3: 1 field, where the header has 2' 'k,x\na,1\nb\n'
    refused 'in.csv:3: a quote is not closed' 'k,x\na,1\n"b,2\nc,3\n'
    refused "no column 'x'; the columns are a, b" 'a,b\n1,2\n'
    refused "2 columns are called 'x'; give its number" 'x,x\n1,2\n'
}

@test "numbers that could mean two things are refused with the cause" {
    refused '"1,234" is ambiguous' 'k,x\na,"1,234"\n'
    refused '"1.234" is ambiguous' 'k;x\na;0,5\nb;1.234\n'
    refused 'a decimal comma needs semicolons or tabs' 'k,x\na,"1,5"\n'
    refused "if the commas are decimal marks, give -d ';'" 'x\n1,5\n2,5\n'
    refused 'does not fit a 64-bit integer' 'x\n18446744073709551616\n'
}

@test "what is not delimited text is named" {
    refused 'in.csv: this is UTF-16 text; save it as UTF-8' '\xff\xfex\0\n\0001\0\n\0'
    refused 'UTF-16 text' 'x\0,\0y\0\n\0001\0,\0002\0\n\0'
    refused 'a workbook (xlsx, ods)' 'PK\3\4\x14\0'
    refused 'an Excel workbook (xls)' '\xd0\xcf\x11\xe0\xa1\xb1'
    refused 'compressed with xz' '\xfd7zXZ\0'
    fails 1 'binary data' tbon-cat "$(command -v tbon)"
    fails 1 'Is a directory' tbon-cat .
}

@test "-d, --header and --no-header override the guess" {
    equal "$(shown 'root:x:0\nbin:x:2\n' -d : -c 3,1)" c3,c1 0,root 2,bin
    equal "$(shown '2023,2024\n1,2\n' --header --to json)" '{"2023":1,"2024":2}'
    equal "$(shown 'ann,admin\nbob,user\n' --no-header)" c1,c2 ann,admin bob,user
    equal "$(shown '# a, b\n\n c\n' -d '\n' --to json)" '{"c1":"# a, b"}' '{"c1":""}' '{"c1":" c"}'
    fails 2 '-d takes one character' tbon-cat -d ab
}

@test "a late row with more words than any before it is passed on whole" {
    { yes 'a b' | head -1500; echo 'a b c d'; } > ragged.txt
    equal "$(tbon-cat ragged.txt | tail -1)" 'a,b c d'
    equal "$(tbon-reduce --to csv concat ragged.txt | tail -1)" 'a,b c d'
    equal "$(tbon-reduce --to csv -g 2 count ragged.txt)" c2,count b,1501
}

@test "df -P is read as it is" {
    cat > df.txt << 'END'
Filesystem     1024-blocks     Used Available Capacity Mounted on
/dev/sda1         41152736 38000000   1039252      98% /
tmpfs              8154244        0   8154244       0% /dev/shm
//nas/share      976762584 90000000 886762584      91% /mnt/My Files
proc                     0        0         0        - /proc
END
    equal "$(tbon-cat -c capacity,mounted_on df.txt)" 'Capacity,Mounted on' 98,/ 0,/dev/shm \
        '91,/mnt/My Files' ,/proc
    equal "$(tbon-reduce --where 'Capacity > 90' --to csv count,sum:Used df.txt)" count,sum_Used 2,128000000
    equal "$(df -P / | tbon-cat -c mounted)" 'Mounted on' /
}

@test "ps and free are read as they are" {
    cat > ps.txt << 'END'
USER         PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND
root           1  0.0  0.1 167744 12000 ?        Ss   Mar01   0:09 /sbin/init splash
www-data     812 12.5  2.0 900000 80000 ?        Sl   10:15 101:02 sh -c echo "a, b"; sleep 1
END
    equal "$(tbon-cat -c pid,%cpu,command --to tsv ps.txt)" $'PID\t%CPU\tCOMMAND' \
        $'1\t0.0\t/sbin/init splash' $'812\t12.5\tsh -c echo "a, b"; sleep 1'
    equal "$(shown '        total   used   free  shared\nMem:     8000   3000   5000      12\nSwap:     100      0    100\n' \
        -c c1,used,shared)" c1,used,shared Mem:,3000,12 Swap:,0,
}

@test "files in /proc are read as they are" {
    equal "$(tbon-reduce --where 'c1 = MemTotal:' --to csv sum:c2 /proc/meminfo)" \
        sum_c2 "$(awk '/^MemTotal:/ { print $2 }' /proc/meminfo)"
    equal "$(tbon-reduce --where 'c1 ~ cpu' --to csv count /proc/stat)" count "$(grep -c ^cpu /proc/stat)"
    equal "$(shown '0.52 0.58 0.59 1/389 12345\n' -c 1,4)" c1,c4 0.52,1/389
    equal "$(shown 'proc /proc proc rw,nosuid,nodev 0 0\n/dev/a / ext4 rw,relatime 0 0\n' -c 2)" c2 /proc /
    equal "$(shown 'Filename\t\t\t\tType\t\tSize\t\tUsed\n/dev/sda2      partition\t8388604\t\t512\n' -c used)" \
        Used 512
    equal "$(shown 'Inter-|   Receive    |  Transmit\n face |bytes packets|bytes packets\n    lo: 3267 29 3267 29\n  eth0: 9 1 8 1\n' \
        -c face,4)" face,bytes lo:,3267 eth0:,8
}

@test "an access log is read as it is" {
    cat > access.log << 'END'
10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] "GET /a,b HTTP/1.1" 200 1500 "-" "Mozilla/5.0 (X11; Linux) Gecko, like"
10.0.0.2 - ann [01/Mar/2024:10:00:01 +0000] "GET /\"x\" HTTP/1.1" 404 -
10.0.0.1 - - [01/Mar/2024:10:00:02 +0000] "-" 400 0 "-" "-"
2001:db8::1 - - [01/Mar/2024:10:00:03 +0000] "POST /a HTTP/2.0" 200 25 "http://a/b c" "curl/8.0" 0.004
END
    equal "$(tbon-reduce -g c7 --to csv count,sum:c8 access.log)" c7,count,sum_c8 200,2,1525 400,1,0 404,1,0
    equal "$(tbon-cat -c 1,6 --limit 1 access.log)" c1,c6 '10.0.0.1,"GET /a,b HTTP/1.1"'
}
