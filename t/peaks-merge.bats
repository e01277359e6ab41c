#!/usr/bin/env bats
load common
load peaks

# merged OPTION...: the shards through meanshift, and a tree of peaks-merge with uneven depth.
merged() {
    local shard
    for shard in shard*.csv; do
        meanshift "$@" "$shard" > "${shard%.csv}.rec"
    done
    cat shard4.rec shard0.rec | peaks-merge | peaks-merge shard2.rec - > left.rec
    peaks-merge <(peaks-merge shard3.rec shard1.rec) left.rec
}

# same_as_whole OPTION...: that gives one process's result, and leaves the same state.
same_as_whole() {
    meanshift "$@" points.csv > whole.rec
    meanshift "$@" /dev/null > nothing.rec
    merged "$@" > tree.rec
    equal "$(tbon-cat tree.rec)" "$(tbon-cat whole.rec)"
    peaks-merge whole.rec nothing.rec nothing.rec nothing.rec nothing.rec | cmp - tree.rec
}

@test "summaries are the same however points are divided, and merging down follows the definition" {
    unit peaks_merge
}

@test "any sharding and any tree give one process's bytes, for every kernel" {
    seed=0
    for dimensions in 1 2 3 6; do
        rows peaks-synth --points "$(amount 3000 300)" --clusters 6 --dimensions "$dimensions" > points.csv
        for options in '-b 30' '-b 90 --kernel flat' '-b 90 --kernel triangular --min-density 9'; do
            deal 5 $((++seed)) points.csv
            # shellcheck disable=SC2086
            same_as_whole $options --sample 700
        done
    done
}

@test "so do weights, positions on the Earth, a variable bandwidth, an estimate and a sweep" {
    rows peaks-synth --points 1500 --clusters 4 --dimensions 3 --field 70 --sigma 1 > points.csv
    deal 5 1 points.csv
    same_as_whole -b 1.5 --weight 3
    same_as_whole -b 150000 --geo -c 1,2
    same_as_whole -b 1.5 --adaptive -c 1,2
    same_as_whole --estimate --sample 500
    same_as_whole --sweep 1:30:4 --sample 500
}

@test "shards that fill more cells together than each alone still give the same bytes" {
    rows peaks-synth --points 40000 > points.csv
    deal 5 2 points.csv
    same_as_whole -b 25
}

@test "GNU parallel gives the same bytes" {
    rows peaks-synth > points.csv
    deal 6 3 points.csv
    parallel --halt now,fail=1 meanshift -b 25 ::: shard*.csv | peaks-merge --expect 6 -o peaks.csv
    meanshift -b 25 --to csv points.csv | cmp - peaks.csv
}

@test "a cluster that is under --min-density at every leaf and over it in all is found" {
    for exact in '' --exact; do
        for leaf in 0 1 2 3 4; do
            printf '%s\n' 0 0 0 0 0 0 100 100 $((200 + 50 * leaf)) > "shard$leaf.csv"
            equal "$(centres meanshift -b 1 --min-density 5 $exact "shard$leaf.csv")" 0
        done
        merged -b 1 --min-density 5 $exact > tree.rec
        equal "$(centres tbon-cat tree.rec)" 0 100
    done
}

@test "--exact passes the points up, and parents reach the peaks of the whole" {
    rows peaks-synth --points 3000 --clusters 6 > points.csv
    deal 5 4 points.csv
    merged -b 30 --exact > tree.rec
    meanshift -b 30 --exact points.csv > whole.rec
    all_near "$(rows tbon-cat tree.rec)" "$(rows tbon-cat whole.rec)" 0.001
    merged -b 30 --exact --kernel flat --seeds bins > tree.rec
    all_near "$(rows tbon-cat tree.rec)" \
        "$(rows meanshift -b 30 --exact --kernel flat --seeds bins points.csv)" 1e-9
}

@test "a leaf with no points leaves the others' answer" {
    printf '%s\n' x,y 1,1 1,1 9,9 > points.csv
    for empty in '' x,y; do
        printf %s "$empty" | meanshift -b 1 > empty.rec
        meanshift -b 1 points.csv > full.rec
        equal "$(peaks-merge --to csv empty.rec full.rec)" "$(tbon-cat full.rec)"
        equal "$(cat full.rec empty.rec | peaks-merge --expect 2 --to csv)" "$(tbon-cat full.rec)"
    done
}

@test "a leaf that wrote nothing, or is not there, is an error" {
    echo 1 | meanshift -b 1 > part.rec
    fails 1 empty peaks-merge part.rec <(true)
    fails 1 3 peaks-merge --expect 3 part.rec part.rec
}

@test "parts with other settings or columns do not merge, and text is no part" {
    printf '%s\n' x,y 1,2 > points.csv
    meanshift -b 1 points.csv > part.rec
    fails 1 'bandwidth=1 and with bandwidth=2' peaks-merge part.rec <(meanshift -b 2 points.csv)
    fails 1 'kernel=flat' peaks-merge part.rec <(meanshift -b 1 --kernel flat points.csv)
    fails 1 'is x in one part and y in another' peaks-merge part.rec \
        <(meanshift -b 1 -c y,x points.csv)
    fails 1 'not the records that meanshift writes' peaks-merge <(tbon-cat part.rec)
}

@test "a stream cut at any byte, or with a bit flipped in any, is exit 1 with a message" {
    printf '%s\n' 1 5 | meanshift -b 1 > part.rec
    od -An -v -tu1 part.rec | awk '{ for (i = 1; i <= NF; i++) byte[count++] = $i }
        END {
            for (at = 0; at < count; at++) {
                print before
                bit = 2 ^ (at % 8)
                printf "%s\\%03o", before, byte[at] + (int(byte[at] / bit) % 2 ? -bit : bit)
                for (i = at + 1; i < count; i++)
                    printf "\\%03o", byte[i]
                print ""
                before = before sprintf("\\%03o", byte[at])
            }
        }' > damaged
    # shellcheck disable=SC2016
    sh -c 'while read -r bytes; do printf "$bytes" | peaks-merge > out; echo $?; done' \
        < damaged > statuses 2> said
    equal "$(sort statuses | uniq -c | xargs)" "$((2 * $(wc -c < part.rec))) 1"
    equal "$(grep -c '^peaks-merge: ' said)" "$(wc -l < statuses)"
}

@test "--clusters merges the nearest peaks, and leaves the density for further merging" {
    printf '%s\n' 0 0 0 10 100 100 > points.csv
    meanshift -b 1 points.csv | peaks-merge --clusters 2 > two.rec
    equal "$(tbon-cat two.rec)" peak,size,density,c1 0,4,3,2.5 1,2,2,100
    equal "$(centres peaks-merge two.rec)" 0 100 10
    equal "$(centres peaks-merge --clusters 9 two.rec)" 0 100 10
}

@test "--clusters merges any table of centres, by distance or by Ward's rule, in a tree too" {
    printf '%s\n' size,x 100,0 100,10 > a.csv
    printf '%s\n' size,x 1,50 1,70 > b.csv
    equal "$(rows peaks-merge --clusters 3 a.csv b.csv)" 0,200,5 1,1,50 2,1,70
    equal "$(rows peaks-merge --clusters 3 --linkage ward a.csv b.csv)" 0,100,0 1,100,10 2,2,60
    equal "$(rows peaks-merge --clusters 3 <(peaks-merge --clusters 1 b.csv) \
        <(peaks-merge --clusters 1 a.csv))" 0,200,5 1,1,50 2,1,70
    fails 2 'need --clusters' peaks-merge --linkage ward a.csv
}

@test "each wave of a live stream gets its own peaks" {
    printf '%s\n' x 1 1 7 7 | tbon-cat --every 2 --to rec | meanshift -b 1 > a.rec
    printf '%s\n' x 1 1 19 19 | tbon-cat --every 2 --to rec | meanshift -b 1 > b.rec
    equal "$(peaks-merge --to csv a.rec b.rec)" wave,leaves,peak,size,density,x \
        0,2,0,4,4,1 1,2,0,2,2,7 1,2,1,2,2,19
}

@test "a stored sample that cannot account for its weight is refused" {
    fails 1 'make the parts again' peaks-merge "$ROOT/t/samples/v1-repeats.rec"
}
