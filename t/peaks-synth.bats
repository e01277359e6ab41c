#!/usr/bin/env bats
load common
load peaks

@test "the seed and the rank decide the points" {
    peaks-synth --points 100 > first.rec
    peaks-synth --points 100 | cmp - first.rec
    run -1 cmp <(peaks-synth --points 100 --seed 2) first.rec
    run -1 cmp <(peaks-synth --points 100 --rank 0) first.rec
    cmp <(TBON_RANK=3 peaks-synth --points 100) <(peaks-synth --points 100 --rank 3)
}

@test "clusters are equal in size, and Gaussian about their centres" {
    rows peaks-synth --points 30000 --clusters 3 --sigma 5 --truth > points.csv
    awk -F, '{ n[$3]++; x[$3] += $1; y[$3] += $2 }
        END { for (k = 0; k < 3; k++) print x[k] / n[k], y[k] / n[k] }' points.csv > means
    all_near "$(cat means)" "$(rows peaks-synth --clusters 3 --centres)" 0.2
    read -r x _ < means
    all_near "$(awk -F, -v x="$x" '$3 == 0 { n++; d = $1 - x; sum += d * d; within += d * d < 25 }
        END { print n, sqrt(sum / n) / 5, within / n }' points.csv)" '10000 1 0.683' 0.02
}

@test "each leaf shifts the centres a little, in a way of its own" {
    plain=$(rows peaks-synth --centres)
    all_near "$(rows peaks-synth --centres --rank 1)" "$plain" 5.001
    all_near "$(rows peaks-synth --centres --rank 1 --shift 0)" "$plain" 0
    run -1 all_near "$(rows peaks-synth --centres --rank 1)" "$plain" 2
    run -1 all_near "$(rows peaks-synth --centres --rank 1)" "$(rows peaks-synth --centres --rank 2)" 2
}

@test "columns are named for the dimensions" {
    equal "$(peaks-synth --points 0 --to csv)" x,y
    equal "$(peaks-synth --points 0 --dimensions 4 --truth --to csv)" x1,x2,x3,x4,cluster
    fails 2 'out of place' peaks-synth points.csv
    fails 2 '--sigma' peaks-synth --sigma 0
}
