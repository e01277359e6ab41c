#!/usr/bin/env bats
# meanshift without a bandwidth: significant modes, and the estimate that follows them.
load common
load peaks

# recovers LEAST [OPTION...]: the labels of points.csv agree so well with its last column.
recovers() {
    sed 's/.*,//' points.csv > truth
    sed 's/,[^,]*$//' points.csv | labels meanshift --label "${@:2}" > found
    at_least "$(rand-index found truth)" "$1"
}

# gaussians DIMENSIONS COUNT: five unit Gaussians that are 6 apart, with their numbers.
gaussians() {
    draw 1 "for (i = 0; i < $2; i++) {
        for (j = 0; j < $1; j++) printf \"%.4f,\", g() + (j == i % 5) * 6 / sqrt(2)
        print i % 5 }"
}

fifteen_touching() {
    draw 2 'for (i = 0; i < 3000; i++) { c = i % 15; print c % 5 * 5 + g(), int(c / 5) * 5 + g() }'
}

@test "copies of three numbers are three peaks" {
    draw 1 'for (i = 0; i < 1000; i++) print i < 400 ? 1 : i < 700 ? 100 : 1000' > points.csv
    equal "$(rows meanshift points.csv)" 0,400,400,1 1,300,300,100 2,300,300,1000
    equal "$(count meanshift -b "$(rows meanshift --estimate points.csv)" points.csv)" 3
}

@test "five Gaussians in 16 dimensions are five clusters, also under the estimate" {
    gaussians 16 "$(amount 2000 400)" > points.csv
    recovers 0.95
    equal "$(count meanshift --exclude 17 points.csv)" 5
    h=$(rows meanshift --estimate --exclude 17 points.csv)
    equal "$(count meanshift -b "$h" --min-size 20 --exclude 17 points.csv)" 5
}

@test "touching Gaussians keep their number when rows are dropped or noise is added" {
    only_statistics
    fifteen_touching > points.csv
    equal "$(count meanshift points.csv)" 15
    for phase in 0 7 13; do
        near "$(awk -v phase=$phase 'NR % 20 != phase' points.csv | count meanshift)" 15 1
    done
    draw 3 'for (i = 0; i < 300; i++) print u() * 30 - 5, u() * 20 - 5' >> points.csv
    near "$(count meanshift points.csv)" 15 1
}

@test "rings, spirals and clusters of unequal density are found whole" {
    only_statistics
    draw 1 'for (i = 0; i < 900; i++) {
        t = 6.2832 * u(); r = 1 + i % 2; print r * cos(t) + g() / 20, r * sin(t) + g() / 20, i % 2 }' > points.csv
    recovers 0.99
    draw 1 'for (i = 0; i < 300; i++) {
        t = 2 + i / 45; a = t + i % 3 * 2.094; print t * cos(a), t * sin(a), i % 3 }' > points.csv
    recovers 0.99
    draw 1 'for (i = 0; i < 1130; i++) {
        c = (i >= 1000) + (i >= 1100); s = c == 1 ? 1 : 0.2; print 7 * c + s * g(), s * g(), c }' > points.csv
    recovers 0.99
}

@test "Gaussians in 50 dimensions, where neighbours show no valley, are told apart" {
    gaussians 50 400 > points.csv
    recovers 0.9
}

@test "long stripes are told apart, and so is a sparse cluster beside a dense one" {
    draw 1 'for (i = 0; i < 800; i++) print 5 * g(), i % 4 * 1.2 + g() / 5, i % 4' > points.csv
    recovers 0.97
    draw 1 'for (i = 0; i < 600; i++) print u(), u(), 0
        for (i = 0; i < 200; i++) print 1.3 + 2.7 * u(), 3 * u() - 1, 1' > points.csv
    recovers 0.97
}

@test "even discs and balls that touch are parted at their waists, and a bent band is not" {
    draw 1 'for (i = 0; i < 1200; i++) {
        t = 6.2832 * u(); r = sqrt(u()); print i % 3 * 2 + r * cos(t), r * sin(t), i % 3 }' > points.csv
    recovers 0.95
    draw 1 'while (i < 600) { x = 2 * u() - 1; y = 2 * u() - 1; z = 2 * u() - 1
        if (x * x + y * y + z * z < 1) { i++; print x + i % 2 * 1.9, y, z, i % 2 } }' > points.csv
    recovers 0.95
    equal "$(draw 1 'while (i < 1500) { x = 3 * u(); y = 4 * u()
        if (x < 0.7 || x > 2.3 || y < 0.7) { i++; print x, y } }' | count meanshift)" 1
}

@test "a ring in background noise stays in one piece" {
    only_statistics
    for seed in 1 2 3 4 5 6 7 8; do
        draw $seed 'for (i = 0; i < 750; i++) {
                t = 6.2832 * u(); r = 4.3 + 0.7 * u(); print r * cos(t), r * sin(t) }
            for (i = 0; i < 250; i++) print 14 * u() - 7, 14 * u() - 7' | count meanshift
    done > counts
    at_least "$(grep -cx 1 counts)" 7
}

@test "the peak of a small Gaussian is near its middle, and that of a ring is on the ring" {
    only_statistics
    draw 1 'for (i = 0; i < 2000; i++) print g() + i % 10 * 20, g()' > points.csv
    all_near "$(centres meanshift points.csv | sort -g)" "$(seq -f %g,0 0 20 180)" 0.3
    draw 1 'for (i = 0; i < 900; i++) { t = 6.2832 * u(); print cos(t) + g() / 20, sin(t) + g() / 20 }' > points.csv
    near "$(centres meanshift points.csv | awk -F, '{ print sqrt($1 * $1 + $2 * $2) }')" 1 0.1
}

@test "uniform points are one cluster for 19 seeds of 20, and that is said" {
    only_statistics
    for row in 'u()' 'u(), u()' 'u(), u(), u(), u(), u()'; do
        for seed in $(seq 20); do
            draw "$seed" "for (i = 0; i < 1000; i++) print $row" | count meanshift 2>> said
        done > counts
        at_least "$(grep -cx 1 counts)" 19
    done
    contains "$(cat said)" 'no clusters stand out'
}

@test "ties from rounding, repeated rows and weights make no clusters of their own" {
    equal "$(draw 1 'for (i = 0; i < 3000; i++) print int(u() * 20)' | count meanshift)" 1
    equal "$(draw 1 'for (i = 0; i < 3000; i++) print int(u() * 8), u()' | count meanshift)" 1
    equal "$(draw 1 'for (i = 0; i < 900; i++) print i % 30, int(i / 30)' | count meanshift)" 1
    draw 1 'for (i = 0; i < 4000; i++) print int(2 * g() + 20 + i % 2 * 12), int(2 * g() + 20)' > points.csv
    equal "$(count meanshift points.csv)" 2
    draw 1 'for (i = 0; i < 400; i++) print g() + i % 2 * 9, g(), 1 + int(u() * 1000)' > points.csv
    equal "$(count meanshift --weight 3 points.csv)" 2
    equal "$(cat points.csv{,,,,,,,,,} | sizes meanshift -c 1,2)" '2000 2000'
}

@test "a far outlier is a cluster of one, and noise under --min-size" {
    draw 1 'for (i = 0; i < 500; i++) print g(), g(); print 1000, 1000' > points.csv
    equal "$(sizes meanshift points.csv)" '500 1'
    equal "$(labels meanshift --label --min-size 2 points.csv | uniq -c | xargs)" '500 0 1 -1'
}

@test "columns whose spreads are far apart are standardised, unless the user says otherwise" {
    draw 1 'for (i = 0; i < 600; i++) print 1000 * g(), (g() + i % 2 * 9) / 100, i % 2' > points.csv
    recovers 0.99 2> said
    contains "$(cat said)" 'standard deviation'
    equal "$(count meanshift -c 1,2 --column-scale none points.csv)" 1
    recovers 0.99 -b 0.6 --column-scale sd
    draw 1 'for (i = 0; i < 600; i++) print g() + i % 2 * 500, g()' | meanshift 2> said > /dev/null
    equal "$(cat said)" ''
}

@test "a column that is wide only because many clusters lie along it is not standardised" {
    draw 1 'for (i = 0; i < 900; i++) print g() + i % 30 * 10, g(), i % 30' > points.csv
    recovers 0.99
}

@test "many clusters of a few points each are told apart, and none is split" {
    for size in $(cases 3 10 5); do
        for row in 'g() + c * 200' 'g() + c * 200, g()' 'g() + c % 5 * 200, g() + int(c / 5) * 200, g()'; do
            draw 1 "for (i = 0; i < 20 * $size; i++) { c = i % 20; print $row }" > points.csv
            equal "$(sizes meanshift points.csv)" "$(yes "$size" | head -n 20 | xargs)"
        done
    done
    for seed in $(cases 1 2 3 4 5 6); do
        equal "$(draw "$seed" 'for (i = 0; i < 200; i++) print u() + i % 20 * 10, u()' | count meanshift)" 20
    done
}

@test "clusters are found at any size of the numbers" {
    for power in -200 0 200; do
        draw 1 "for (i = 0; i < 300; i++) printf \"%.5fe$power\\n\", g() + i % 2 * 12" > points.csv
        equal "$(sizes meanshift points.csv)" '150 150'
    done
}

@test "rows with a vast placeholder are a cluster, and spoil no other" {
    draw 1 'for (i = 0; i < 430; i++) print g() + i % 2 * 12, i < 400 ? g() : "1e99"' > points.csv
    equal "$(sizes meanshift --peaks 3 points.csv)" '200 200 30'
    contains "$(centres meanshift --peaks 3 points.csv)" ,1e+99
    sed -i '402,$d' points.csv
    equal "$(sizes meanshift points.csv)" '200 200 1'
    equal "$(labels meanshift --label points.csv | tail -n 1)" 2
}

@test "--peaks gives as many as are asked for" {
    fifteen_touching > points.csv
    for wanted in $(cases 1 15 20 4); do
        equal "$(count meanshift --peaks "$wanted" points.csv)" "$wanted"
    done
    draw 1 'for (i = 0; i < 600; i++) print g() + (i % 3 == 1) * 30 + (i % 3 == 2) * 500' > points.csv
    equal "$(sizes meanshift --peaks 2 points.csv)" '400 200'
    fails 2 'peaks-merge --clusters 2' meanshift --peaks 2 -b 1 points.csv
}

@test "a tree gives the bits of one machine in one step, with or without a full sample" {
    fifteen_touching | sed -n "1,$(amount 3000 600)p" > points.csv
    deal 5 1 points.csv
    for options in '' "--sample $(amount 1000 200)" '-b 0.1 --column-scale sd' '--peaks 3 --min-size 5'; do
        # shellcheck disable=SC2086
        meanshift -j 1 $options points.csv > one.rec
        tbon-spawn -n 5 -k 2 -r peaks-merge -- "meanshift $options shard\$TBON_RANK.csv" > tree.rec
        equal "$(tbon-cat tree.rec)" "$(tbon-cat one.rec)"
        # shellcheck disable=SC2086
        equal "$(labels peaks-label tree.rec points.csv)" "$(labels meanshift --label $options points.csv)"
    done
    fails 1 'with and without a bandwidth' peaks-merge one.rec <(meanshift -b 1 points.csv)
}

@test "only the root of a tree says that there are no clusters" {
    draw 1 'for (i = 0; i < 600; i++) print u()' > points.csv
    deal 4 1 points.csv
    # shellcheck disable=SC2016
    tbon-spawn -n 4 -k 2 -r peaks-merge -- 'meanshift shard$TBON_RANK.csv' 2> said > /dev/null
    equal "$(grep -c 'no clusters' said)" 1
}

@test "--sweep auto spans the estimate and the finest plateau" {
    draw 1 'for (i = 0; i < 900; i++) print g() + i % 3 * 10 + i % 2 * 1000, g()' > points.csv
    h=$(rows meanshift --estimate points.csv)
    equal "$(count meanshift -b "$h" points.csv)" 6
    rows meanshift --sweep auto points.csv > sweep
    at_least "$h" "$(head -n 1 sweep | cut -d, -f1)"
    at_least "$(grep -c ',6$' sweep)" 3
    equal "$(tail -n 1 sweep | cut -d, -f3)" 1
}
