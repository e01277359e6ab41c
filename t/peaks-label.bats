#!/usr/bin/env bats
load common
load peaks

@test "each row keeps its columns and gains the nearest peak, whose coordinates go by name" {
    printf '%s\n' x,y 0,0 0,0 10,50 | meanshift -b 1 > peaks.rec
    printf '%s\n' name,Y,X '"a,b",49,9' c,1,1 d,10,50 > points.csv
    equal "$(peaks-label --to csv peaks.rec points.csv)" name,Y,X,peak '"a,b",49,9,1' c,1,1,0 d,10,50,0
    equal "$(labels peaks-label -c Y,X peaks.rec points.csv)" 0 0 1
    printf '%s\n' x,z 1,2 > other.csv
    fails 1 'there is no column y' peaks-label peaks.rec other.csv
}

@test "peaks may be text, keep their numbers, and come from stdin" {
    printf '%s\n' x 1 9 5 > points.csv
    equal "$(printf '%s\n' x 10 0 | labels peaks-label - points.csv)" 1 0 0
    equal "$(printf '%s\n' peak,size,x 7,1,10 3,1,0 | labels peaks-label - points.csv)" 3 7 7
    fails 2 'cannot both come from stdin' peaks-label -
    fails 2 'PEAKS is missing' peaks-label
}

@test "a point beyond --max-distance, or without any peak, gets -1" {
    printf '%s\n' 0,0 | meanshift -b 1 > peaks.rec
    printf '%s\n' 3,4 3,4.001 > points.csv
    equal "$(labels peaks-label --max-distance 5 peaks.rec points.csv)" 0 -1
    meanshift -b 1 --min-density 9 points.csv > none.rec
    equal "$(labels peaks-label none.rec points.csv)" -1 -1
}

@test "distances are measured as the peaks' were: scaled, or on the Earth" {
    printf '%s\n' 0,0 0,0 1000,1 | meanshift -b 0.1 --column-scale 10000,1 > peaks.rec
    equal "$(echo 900,0.1 | labels peaks-label peaks.rec)" 0
    printf '%s\n' 0,179.9 0,179.9 0,-170 | meanshift --geo -b 1000 > peaks.rec
    equal "$(printf '%s\n' 0,-179.9 0,-179.8 | labels peaks-label --max-distance 23000 peaks.rec)" 0 -1
}

@test "by basin, a point on a long slope belongs to the peak that it climbs to" {
    for pair in 0:64 1:32 2:16 3:8 4:4 5:2 8:10; do
        yes "${pair%:*}" | head -n "${pair#*:}"
    done > points.csv
    meanshift --exact --kernel flat -b 2.1 points.csv > peaks.rec
    all_near "$(centres tbon-cat peaks.rec)" '0.571 8' 0.001
    equal "$(echo 5 | labels peaks-label peaks.rec)" 1
    equal "$(printf '%s\n' 5 8 100 | labels peaks-label --basin peaks.rec)" 0 1 -1
    fails 1 '--basin needs the density' peaks-label --basin <(tbon-cat peaks.rec) points.csv
}

@test "by basin, the wide cluster keeps the points that are nearer the narrow one" {
    rows peaks-synth --points 3000 --clusters 1 --field 0 --sigma 10 > points.csv
    rows peaks-synth --points 300 --clusters 1 --field 0 --sigma 1 |
        awk -F, '{ print $1 + 45 "," $2 }' >> points.csv
    meanshift -b 4 --min-density 30 points.csv > peaks.rec
    wide=$(echo 0,0 | labels peaks-label peaks.rec)
    equal "$(echo 25,0 | labels peaks-label --nearest peaks.rec)" $((1 - wide))
    equal "$(echo 25,0 | labels peaks-label --basin peaks.rec)" "$wide"
}

@test "rows keep their order on any number of threads, and sizes count their labels" {
    peaks-synth --points 60000 -o points.csv
    meanshift -b 50 --exact --kernel flat --seeds bins points.csv > peaks.rec
    peaks-label -j 3 -o labelled.csv peaks.rec points.csv
    cut -d, -f1,2 labelled.csv | cmp - points.csv
    equal "$(tail -n +2 labelled.csv | cut -d, -f3 | sort -n | uniq -c | awk '{ print $1 }')" \
        "$(rows tbon-cat -c size peaks.rec)"
}

@test "results that are not one set of peaks are refused, as is a bad row" {
    printf '%s\n' 1 2 nan > points.csv
    echo 1 | meanshift -b 1 > peaks.rec
    fails 1 'points.csv:3: ' peaks-label peaks.rec points.csv
    fails 1 'through peaks-merge' peaks-label <(cat peaks.rec peaks.rec) points.csv
    fails 1 'bandwidths, not peaks' peaks-label <(echo 1 | meanshift --estimate) points.csv
}
