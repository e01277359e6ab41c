#!/usr/bin/env bats
load common
load peaks

# of 'ROW...' OPTION...: the centres that meanshift finds in those rows.
of() {
    tr ' ' '\n' <<< "$1" > given.csv
    centres meanshift "${@:2}" given.csv
}

# blobs OPTION...: points.csv and truth, from peaks-synth.
blobs() {
    rows peaks-synth --truth "$@" > labelled.csv
    sed 's/,[^,]*$//' labelled.csv > points.csv
    sed 's/.*,//' labelled.csv > truth
}

# recovers OPTION...: meanshift finds the clusters of points.csv, and no others.
recovers() {
    meanshift "$@" points.csv > peaks.rec
    labels peaks-label peaks.rec points.csv > found
    equal "$(rows tbon-cat peaks.rec | wc -l)" "$(sort -u truth | wc -l)"
    near "$(rand-index truth found)" 1 0.01
}

@test "densities, searches and nearest peaks agree with brute force on every vector kernel" {
    unit meanshift
}

@test "a large offset costs no precision" {
    rows="1700000000 1700000001 1700000002 1700000030 1700000031 1700000032"
    equal "$(of "$rows" -b 5)" 1700000001 1700000031
    equal "$(of "$rows" -b 5 --exact --kernel flat --seeds all)" 1700000031 1700000001
}

@test "without a bandwidth, two groups of three are two peaks; a kernel gets an estimate" {
    all_near "$(of '0 0.1 0.2 10 10.1 10.2')" '0.1 10.1' 0.01
    all_near "$(of '0 0.1 0.2 10 10.1 10.2' --kernel gaussian 2> said)" '0.1 10.1' 0.01
    contains "$(cat said)" 'estimated bandwidth: -b '
}

@test "without a bandwidth, copies of one point are one peak" {
    equal "$(of '3 3 3 3 3 3 3 3 3 3')" 3
    equal "$(of 3)" 3
    equal "$(of 0,0)" 0,0
}

@test "points that are far from their bin's middle are not lost" {
    rows='0.1,0.1 0.1,0.1 5.9,5.9 5.9,5.9'
    equal "$(of "$rows" -b 1)" 0.1,0.1 5.9,5.9
    equal "$(of "$rows" -b 1 --exact --kernel flat --seeds bins)" 5.9,5.9 0.1,0.1
}

@test "four points in six dimensions are two peaks" {
    rows=$(for x in 0.45 0.46 10.45 10.46; do echo "$x,$x,$x,$x,$x,$x"; done)
    for options in '' '--kernel flat' '--exact' '--exact --kernel flat'; do
        # shellcheck disable=SC2086
        all_near "$(of "$rows" -b 1 $options | cut -d, -f6 | sort -n)" '0.455 10.455' 1e-6
    done
}

@test "0 and 1 are one peak or two, as kernel and bandwidth decide" {
    for exact in '' --exact; do
        all_near "$(of '0 1' -b 1 $exact)" 0.5 1e-6
        all_near "$(of '0 1' -b 0.4 $exact)" '0.060 0.940' 0.0005
        all_near "$(of '0 1' -b 1 --kernel flat $exact)" 0.5 0
        all_near "$(of '0 1' -b 0.9 --kernel flat $exact | sort)" '0 1' 0
        all_near "$(of '0 1' -b 2 --kernel quadratic $exact)" 0.5 1e-6
        all_near "$(of '0 1' -b 2 --kernel triangular $exact)" 0.5 1e-6
    done
}

@test "a row counts for its weight" {
    equal "$(of 'x,w 0,3 1,1 50,0' --kernel flat -b 2 --weight w)" 0.25
    equal "$(cat centres.csv)" 0,4,4,0.25
    equal "$(of 'x,w 0,3e-90 1,1e-90' --kernel flat -b 2 --weight w --exact)" 0.25
    fails 1 'given.csv:3: a weight is 0, or from' of 'x,w 0,3 1,-1' -b 2 --weight w
}

@test "positions on either side of the date line, or of a pole, are one peak" {
    all_near "$(of '0,179.999 0,-179.999' --geo -b 1000 | tr -d -)" '0 180' 1e-6
    all_near "$(of '89.999,10 89.999,-170' --geo -b 1000)" '90 0' 1e-6
    equal "$(of '0,179.999 0,-179.999' --geo -b 50 | wc -l)" 2
}

@test "--geo finds its columns by name, and measures metres" {
    rows='id,lon,lat 7,10,60 9,10.01,60'
    all_near "$(of "$rows" --geo --kernel flat -b 557)" '60 10.005' 1e-6
    equal "$(of "$rows" --geo --kernel flat -b 555 | wc -l)" 2
    fails 1 'given.csv:1: column c1: 120 is not a latitude' of '120,30' --geo -b 100
}

@test "a NaN, an infinity, a word or a gap is an error that names its line" {
    for bad in nan inf -Infinity 1e999 abc NA; do
        fails 1 'given.csv:3: ' of "1,1 2,2 3,$bad 4,4" -b 1
    done
    fails 1 'given.csv:3: ' of '1,1 2,2 3 4,4' -b 1
    blobs --points 60000
    sed '54321s/.*/1,nan/' points.csv > bad.csv
    fails 1 'bad.csv:54321: ' meanshift -j 3 -b 25 bad.csv
}

@test "the result is peak, size, density and the coordinates, strongest first" {
    printf '%s\n' name,east,size a,0,0 b,50,7 c,50,7 > points.csv
    equal "$(meanshift -b 1 --to csv points.csv)" peak,size,density,east,size_ 0,2,2,50,7 1,1,1,0,0
    equal "$(meanshift -b 1 -c 3 --to csv points.csv)" peak,size,density,size_ 0,2,2,7 1,1,1,0
    fails 1 west meanshift -b 1 -c west points.csv
}

@test "--min-density leaves out thin clusters" {
    for exact in '' --exact; do
        equal "$(of '0 0 0 50 50 99' -b 1 --min-density 2 $exact)" 0 50
        equal "$(of '0 0 0 50 50 99' -b 1 --min-density 2.5 $exact)" 0
        equal "$(of '0 0 0 50 50 99' -b 1 --min-density 4 $exact)" ''
    done
}

@test "--column-scale measures each column in its own unit" {
    rows='price,rooms 100000,1 101000,1 100000,5 101000,5'
    equal "$(of "$rows" -b 1 --kernel flat --column-scale price=2000)" 100500,1 100500,5
    equal "$(of "$rows" -b 1 --kernel flat --column-scale 1,10)" 100000,3 101000,3
    fails 2 "no coordinate for 'cost=2'" of "$rows" -b 1 --column-scale cost=2
}

@test "seeds from a file reach only the peaks near them" {
    printf '%s\n' x 49.5 > seeds.csv
    equal "$(of 'x 0 0 50 51' -b 2 --seeds seeds.csv)" 50.5
    equal "$(of 'x 0 0 50 51' -b 2 --exact --kernel flat --seeds seeds.csv)" 50.5
    equal "$(of 'x 0 0' -b 2 --seeds seeds.csv 2> said)" ''
    contains "$(cat said)" 'no seed has a point in its window'
}

@test "peaks are within 0.02 H of the true modes, in one to five dimensions" {
    for dimensions in 1 2 3 5; do
        blobs --points 1200 --clusters 5 --field 300 --dimensions "$dimensions" --seed "$dimensions"
        true_modes 22 points.csv
    done
}

@test "every vector kernel and thread count gives the same bytes" {
    for dimensions in 2 3 9; do
        blobs --points "$(amount 3000 300)" --dimensions "$dimensions"
        for options in '' '--kernel flat' '--kernel quadratic --exact' '--kernel triangular' \
            --adaptive; do
            read -ra command <<< "meanshift -b 120 $options points.csv"
            TBON_VECTORS=portable "${command[@]}" -j 1 > portable.rec
            "${command[@]}" -j 3 | cmp - portable.rec
            if grep -qw avx2 /proc/cpuinfo; then
                TBON_VECTORS=avx2 "${command[@]}" | cmp - portable.rec
            fi
        done
    done
    fails 2 "no vector kernel 'mmx'" env TBON_VECTORS=mmx meanshift -b 1 points.csv
}

@test "text, gzipped text and records give the same peaks" {
    peaks-synth -o points.csv
    meanshift -b 25 points.csv > peaks.rec
    gzip < points.csv | meanshift -b 25 | cmp - peaks.rec
    peaks-synth | meanshift -b 25 | peaks-merge --to csv | cmp - <(tbon-cat peaks.rec)
}

@test "a sample finds every cluster in 8 and in 32 dimensions, with sizes near the truth" {
    for dimensions in 8 32; do
        blobs --points 8000 --dimensions "$dimensions"
        recovers -b 100 --sample 3000
        all_near "$(rows tbon-cat -c size peaks.rec)" "$(yes 500 | head -n 16)" 120
        recovers -b 200 --kernel flat --sample 3000
    done
}

@test "any scale, offset or far outlier leaves the clusters as they were" {
    for dimensions in 2 6; do
        blobs --points 600 --clusters 4 --dimensions "$dimensions"
        mv points.csv plain.csv
        for change in '1e-200 0' '1e200 0' '1 1e13' '1e-3 -1e9'; do
            read -r scale offset <<< "$change"
            awk -F, -v OFS=, -v CONVFMT=%.17g -v scale="$scale" -v offset="$offset" \
                '{ for (j = 1; j <= NF; j++) $j = $j * scale + offset "" } 1' plain.csv > points.csv
            recovers -b "$(awk -v scale="$scale" 'BEGIN { print 50 * scale }')"
            recovers
        done
        sed '1s/[^,]*/1e300/' plain.csv > points.csv
        equal "$(rows meanshift -b 50 points.csv | cut -d, -f2 | sort -n | xargs)" '1 149 150 150 150'
    done
}

@test "the estimate finds the clusters that a person would see" {
    only_statistics
    for shape in '--clusters 2' '--clusters 16' '--clusters 40 --sigma 10' \
        '--clusters 4 --dimensions 1' '--dimensions 8'; do
        # shellcheck disable=SC2086
        blobs --points 2000 $shape
        recovers
    done
    recovers --kernel flat
    blobs --points 2000 --clusters 1
    equal "$(rows meanshift points.csv | wc -l)" 1
}

@test "a sweep counts the peaks at each bandwidth" {
    printf '%s\n' 0 0 1 1 10 10 11 11 > points.csv
    equal "$(meanshift --sweep 0.1:10:3 --to csv points.csv)" \
        bandwidth,peaks,major 0.1,4,0 1,2,2 10,1,1
    equal "$(rows meanshift --sweep auto points.csv | wc -l)" 25
}

@test "a variable bandwidth parts two tight clusters and keeps a loose one whole" {
    rows peaks-synth --points 1500 --clusters 1 --field 0 --sigma 0.05 --dimensions 1 |
        awk '{ print $1 + (NR % 2 ? 0.45 : -0.45) }' > points.csv
    rows peaks-synth --points 1500 --clusters 1 --field 0 --sigma 5 --dimensions 1 |
        awk '{ print $1 + 100 }' >> points.csv
    centres meanshift -b 0.5 points.csv > fixed
    centres meanshift -b 0.5 --adaptive points.csv > adaptive
    all_near "$(awk '$1 < 50' fixed)" 0 0.05
    all_near "$(awk '$1 < 50' adaptive | sort -n)" '-0.45 0.45' 0.02
    [ "$(awk '$1 > 50' adaptive | wc -l)" -lt "$(awk '$1 > 50' fixed | wc -l)" ]
}

@test "memory does not grow with the number of points" {
    [ -z "${TBON_SANITIZED-}" ] || skip 'a sanitizer takes memory of its own'
    peaks-synth --points 4000000 | /usr/bin/time -f %M -o kilobytes meanshift -j 2 -b 25 > peaks.rec
    all_near "$(rows tbon-cat -c size peaks.rec)" "$(yes 250000 | head -n 16)" 100
    [ "$(cat kilobytes)" -lt 31000 ]
}

@test "no points give no peaks, and no numbers an error" {
    equal "$(echo x,y | rows meanshift -b 1)" ''
    equal "$(rows meanshift -b 1 < /dev/null)" ''
    echo name,x > none.csv
    equal "$(of 'name,x a,5' -b 1 none.csv)" 5
    fails 1 'no column holds numbers' of 'a,b c,d e,f' -b 1
}

@test "wrong usage is refused before any input is read" {
    fails 2 '-b must be above 0' meanshift -b 0
    fails 2 'gaussian, flat, quadratic or triangular' meanshift --kernel round
    fails 2 'LOW:HIGH' meanshift --sweep 5
    fails 2 'without -b' meanshift --estimate -b 1
    fails 2 'do not go together' meanshift --geo --column-scale 1,2
}

@test "more coordinates than the limit are refused" {
    seq -s, 1025 > wide.csv
    fails 1 '1025 coordinates are over the limit of 1024' meanshift -b 1 --no-header wide.csv
    equal "$(seq -s, 1024 | centres meanshift -b 1 --no-header)" "$(seq -s, 1024)"
}
