#!/usr/bin/env bats
# Sizes and labels by basin, the stratified sample, and which columns and rows are points.
load common
load peaks

# header COMMAND...: the names of the coordinates in its result.
header() {
    "$@" --to csv > result.csv && head -n 1 result.csv | sed 's/^peak,size,\(density,\)\{0,1\}//'
}

# table HEADER ROW: two clusters in x and y, after what awk prints for row i.
table() {
    echo "$1"
    draw 1 "OFMT = \"%.12g\"; for (i = 0; i < 200; i++) print $2, g() + i % 2 * 20, g()"
}

@test "a lone outlier beside a long cloud has size 1, unless --nearest is given" {
    draw 1 "for (i = 0; i < $(amount 10000 2000); i++) print 5 * g(), 0.3 * g(); print 6, 7" > points.csv
    for exact in '' --exact; do
        equal "$(rows meanshift -b 1.5 $exact points.csv | awk -F, '$5 > 6 { print $2 }')" 1
    done
    at_least "$(rows meanshift -b 1.5 --nearest points.csv | awk -F, '$5 > 6 { print $2 }')" 100
    equal "$(sed 's/$/,0,0/' points.csv | rows meanshift -b 1.5 | awk -F, '$5 > 6 { print $2 }')" 1
}

@test "sizes count the labels" {
    draw 1 "for (i = 0; i < $(amount 1500 300); i++) print 3 * g(), g(), g() / 2, g() / 2" > points.csv
    for options in '-c 1,2 -b 0.4' '-c 1,2 -b 1 --kernel flat' '-b 0.6' '-b 0.6 --nearest' ''; do
        # shellcheck disable=SC2086
        meanshift $options points.csv > peaks.rec
        equal "$(peaks-label peaks.rec points.csv | rows tbon-reduce -g peak count)" \
            "$(rows tbon-cat -c peak,size peaks.rec | grep -v ',0$')"
    done
}

@test "--min-size makes small clusters noise, in every program" {
    printf '%s\n' 0 0 0 50 50 99 > points.csv
    meanshift -b 1 points.csv > all.rec
    for nearest in '' --nearest; do
        meanshift -b 1 --min-size 2 $nearest points.csv > peaks.rec
        equal "$(sizes tbon-cat peaks.rec)" '3 2'
        equal "$(labels peaks-label peaks.rec points.csv | xargs)" '0 0 0 1 1 -1'
    done
    equal "$(labels peaks-label --min-size 3 all.rec points.csv | xargs)" '0 0 0 -1 -1 -1'
    equal "$(sizes peaks-merge --min-size 3 all.rec)" 3
}

@test "a full sample keeps a heavy point and a small far cluster, with whole sizes that it calls estimates" {
    draw 1 'for (i = 0; i < 20000; i++) print u(), u(), u(), u()
        for (i = 0; i < 2000; i++) print 10, 10, 10, 10
        for (i = 0; i < 7; i++) print u(), u(), -20, u()' > points.csv
    equal "$(sizes meanshift -b 1 --sample 1024 points.csv 2> said)" '20000 2000 7'
    contains "$(cat said)" 'sizes are estimates'
    equal "$(sizes meanshift --sample 1024 points.csv)" '20000 2000 7'
    deal 6 1 points.csv
    for shard in shard*.csv; do meanshift -b 1 --sample 1024 "$shard"; done > parts.rec
    equal "$(rows peaks-merge parts.rec)" "$(rows meanshift -b 1 --sample 1024 points.csv)"
}

@test "a heavy point inside a cloud is a peak" {
    draw 1 'for (i = 0; i < 9000; i++) print i < 1000 ? "3,0,0,0,0,0" : g() "," g() "," g() "," g() "," g() "," g()' |
        centres meanshift -b 0.6 --sample 512 > found
    all_near "$(head -n 1 found)" 3,0,0,0,0,0 0.1
}

@test "an index, row names, an identifier, a time stamp and a class are no coordinates" {
    while IFS='|' read -r names row; do
        table "$names" "$row" > points.csv
        equal "$(header meanshift points.csv 2> said)" x,y
        contains "$(cat said)" 'the coordinates are x, y, without'
        equal "$(header tbon-kmeans --clusters 2 points.csv)" x,y
    done << 'END'
,x,y|3 * i + i % 2
"","x","y"|"\"" i + 1 "\""
n,x,y|i
userId,x,y|int(u() * 1e6)
seen,x,y|1700000000 + 60 * i
time,x,y|1.7e9 + int(u() * 1e6)
label,x,y|i % 2
END
    equal "$(header meanshift -c label,x points.csv)" label,x
}

@test "measures that only resemble those stay coordinates" {
    equal "$(table time,x,y 'u()' | header meanshift)" time,x,y
    equal "$(draw 1 'for (i = 0; i < 200; i++) print int(i / 10) * 100 + i % 10, g()' | header meanshift)" c1,c2
    equal "$(table humid,x,y 'int(u() * 9)' | header meanshift)" humid,x,y
    equal "$(table bytes,x,y '1e9 + int(u() * 1e9)' | header meanshift)" bytes,x,y
}

@test "a column of sizes is said to be left out, and is bytes when it is named" {
    printf '%s\n' x,mem 1,900 1,1K 1,2M > points.csv
    equal "$(header meanshift -b 1 points.csv 2> said)" x
    contains "$(cat said)" 'without mem (not plain numbers)'
    equal "$(rows meanshift -b 1000 -c mem --label points.csv)" 1,900,0 1,1024,0 1,2097152,1
}

@test "a coordinate or a weight that mixes units is refused" {
    printf '%s\n' x,t 1,2G 1,250ms > points.csv
    fails 1 'points.csv:3: column t mixes' meanshift -c t points.csv
    fails 1 'column t mixes' meanshift -c x --weight t points.csv
    fails 1 'column t mixes' tbon-kmeans --clusters 1 -c t points.csv
    fails 1 'column t mixes' peaks-label <(printf '%s\n' t 1) points.csv
    { echo %CPU,RES && yes 0.5,900000 | head -n 50000 && echo 0.5,1.2G; } > top.csv
    fails 1 'column RES mixes sizes with bare numbers' meanshift -b 1 top.csv
    equal "$(printf '%s\n' %CPU,RES 1,0 1,1.5G | sizes meanshift -b 1 -c RES)" '1 1'
}

@test "--exclude leaves columns out" {
    table a,x,y 'u()' > points.csv
    equal "$(header meanshift --exclude a,3 points.csv)" x
    equal "$(header tbon-kmeans --clusters 2 --exclude a points.csv)" x,y
    fails 1 west meanshift --exclude west points.csv
    fails 2 'do not go together' meanshift -c x --exclude a points.csv
}

@test "a row with a gap is an error, or with --skip-missing has the label -1" {
    printf '%s\n' x,y 0,0 , 0,1 NA,3 50,50 '50,' 0,2 > points.csv
    fails 1 'points.csv:5: column x has no value; --skip-missing' meanshift -b 2 points.csv
    meanshift -b 2 --skip-missing points.csv > peaks.rec
    fails 1 points.csv:3 peaks-label peaks.rec points.csv
    equal "$(labels peaks-label --skip-missing peaks.rec points.csv | xargs)" '0 -1 0 -1 1 -1 0'
    equal "$(labels meanshift -b 2 --skip-missing --label points.csv | xargs)" '0 -1 0 -1 1 -1 0'
    equal "$(sizes tbon-kmeans --clusters 2 --skip-missing points.csv)" '3 1'
}

@test "--label keeps every row and column, from a pipe too" {
    equal "$(printf '%s\n' name,x,w a,0,2 b,9,0 c,10,1 | meanshift -b 1 --weight w --label --to csv)" \
        name,x,w,peak a,0,2,0 b,9,0,1 c,10,1,1
}

@test "distances on the Earth may have a unit" {
    printf '%s\n' lat,lon 0,0 0,1 0,30 > points.csv
    equal "$(rows meanshift -b 200km --geo points.csv)" "$(rows meanshift --geo -b 200000 points.csv)"
    meanshift --geo -b 200km points.csv > peaks.rec
    equal "$(labels peaks-label --max-distance 30mi peaks.rec points.csv | xargs)" '-1 -1 1'
    fails 2 'only with --geo' meanshift -b 200km points.csv
}
