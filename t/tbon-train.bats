#!/usr/bin/env bats
# Decision trees: training, predicting and exporting. Leaves expand their own variables.
# shellcheck disable=SC2016
load common
load sshd

teardown() {
    [ -z "${SSHD_DIR-}" ] || sshd_stop
}

# rows SEED COUNT: two numbers, one with gaps, a category, a weight, a number y and a class.
rows() {
    awk -v seed="$1" -v count="$2" 'BEGIN {
        srand(seed)
        split("red green blue grey", colours)
        print "a,b,colour,w,y,kind"
        for (i = 0; i < count; i++) {
            a = 10 * rand(); b = int(20 * rand()); c = 1 + int(4 * rand())
            y = a * a + 30 * (c == 2) + 2 * b + rand()
            printf "%.4f,%s,%s,%d,%.3f,%s\n", a, (rand() < 0.05 ? "" : b), colours[c], 1 + 3 * rand(), y,
                (y < 40 ? "low" : y < 90 ? "middle" : "high")
        }
    }'
}

# deal SEED LEAVES FILE: shard.0 and so on, each with the header. Shard 1 gets no rows.
deal() {
    awk -v seed="$1" -v leaves="$2" 'NR == 1 { srand(seed); for (i = 0; i < leaves; i++) print > "shard." i; next }
        { i = /high/ ? 0 : int(leaves * rand()); print > "shard." (i == 1 ? 0 : i) }' "$3"
}

# looped OPTIONS SPAWN-OPTION...
looped() {
    set -o pipefail
    tbon-spawn "${@:2}" --loop -r tbon-train -- "tbon-train $1 $PWD/shard.\$TBON_RANK" | tbon-train -o tree.rec
}

whole_model() {
    tbon-predict --export lightgbm "$1"
    tbon-predict --export curve --to csv "$1"
}

score() {
    tbon-predict --export scores --to csv "$1" | tail -n 1 | cut -d, -f2
}

@test "one tree is what plain CART grows" {
    unit learn 150
}

@test "a single tree has its rules and the means of its leaves" {
    printf 'x,y\n1,0.1\n2,0.1\n3,5\n4,7\n' | tbon-train --target y --trees 1 --depth 1 -o model.rec
    equal "$(tbon-predict --export nodes --to csv model.rec)" tree,node,rule,yes,no,missing,rows,value \
        '0,0,x <= 2.5,1,2,2,4,3.05' 0,1,,,,,2,0.1 0,2,,,,,2,6
    equal "$(printf 'name,x\np,0\nq,9\n' | tbon-predict --to csv model.rec)" name,x,prediction p,0,0.1 q,9,6
}

@test "boosted trees predict numbers and classes of new rows, as cross-validation says" {
    rows 1 3000 > train.csv
    rows 2 1000 > new.csv
    tbon-train --target y -c a,b,colour --trees 60 --folds 3 -o number.rec train.csv
    near "$(score number.rec)" 0.99 0.01
    near "$(tbon-predict number.rec new.csv --to csv |
        awk -F, 'NR > 1 { sum += ($5 - $7) ^ 2 } END { print sqrt(sum / 1000) }')" \
        "$(tbon-predict --export scores --to csv number.rec | tail -n 1 | cut -d, -f3)" 1
    tbon-train --target kind --exclude y,w --trees 30 --folds 3 -o class.rec train.csv
    near "$(score class.rec)" 0.96 0.03
    near "$(tbon-predict --classes class.rec new.csv --to csv | awk -F, '
        NR > 1 && $6 == $7 && $8 > 1 / 3 && ($9 + $10 + $11 - 1) ^ 2 < 1e-20 { right++ }
        END { print right / 1000 }')" "$(score class.rec)" 0.03
    equal "$(tbon-cat -c feature --limit 1 class.rec)" feature a
}

@test "any sharding, tree, thread count and instruction set gives the same model" {
    local seed options=('--target y --exclude kind --weight w --trees 4 --folds 2' '--target kind --exclude y --trees 1'
        '--target kind --exclude y --trees 6 --depth 3 --early-stop 2' '--target colour --categorical b --trees 2')
    for seed in 0 1 2 3; do
        rows "$seed" $((seed ? 900 : 70000)) > all.csv
        # shellcheck disable=SC2086
        TBON_VECTORS=portable tbon-train -j 1 ${options[seed]} -o alone.rec all.csv
        deal "$seed" $((3 + seed)) all.csv
        looped "-j $((1 + seed)) ${options[seed]}" -n $((3 + seed)) -k $((2 + seed % 2))
        cmp <(whole_model alone.rec) <(whole_model tree.rec)
    done
}

@test "a weight of 2 is a row twice, and a weight of 0 no row" {
    printf 'x,w,y\n1,2,1\n2,1,4\n3,0,100\n4,1,10\n' | tbon-train --target y --weight w --trees 1 --depth 1 -o model.rec
    equal "$(printf 'x\n1\n4\n' | tbon-predict --to csv model.rec)" x,prediction 1,2 4,10
}

@test "early stopping keeps the trees up to the least held-out error" {
    awk 'BEGIN { srand(1); print "x,z,y"; for (i = 0; i < 2000; i++) { x = rand(); print x "," rand() "," x + rand() } }' > noisy.csv
    tbon-train --target y --trees 500 --early-stop 5 -o model.rec noisy.csv
    tbon-predict --export curve --to csv model.rec | tail -n +2 > errors
    best=$(sort -t, -k3,3g errors | head -n 1 | cut -d, -f1)
    equal "$(tail -n 1 errors | cut -d, -f1)" $((best + 5))
    equal "$(tbon-predict --export lightgbm model.rec | grep -c ^Tree=)" "$best"
    ((best > 5 && best < 200))
}

@test "an index or an identifier is no feature unless it is named" {
    rows 1 50 | awk 'NR == 1 { print ",user_id,name," $0; next } { print NR - 2 "," 7 * NR ",p" NR "," $0 }' > ids.csv
    equal "$(tbon-train --target y --trees 2 --to csv ids.csv | tail -n +2 | cut -d, -f1 | sort | xargs)" 'a b colour kind w'
    fails 0 "'user_id' only identifies rows" tbon-train --target y --trees 2 ids.csv
    equal "$(tbon-train --target y -c user_id --trees 2 --to csv ids.csv | cut -d, -f1)" feature user_id
    head -n 31 ids.csv > more.csv
    fails 0 "'c1' only identifies rows" tbon-train --target y --trees 2 ids.csv more.csv
}

@test "prediction finds features by name, and takes a new category or a gap for a missing value" {
    printf 'c,x,y\na,1,1\na,2,1\nb,1,5\n,1,9\n,2,9\n' | tbon-train --target y --trees 1 -o model.rec
    equal "$(printf 'x,other,c\n1,p,b\n?,q,a\n1,r,new\n' | tbon-predict --to csv model.rec)" \
        x,other,c,prediction 1,p,b,5 '?,q,a,1' 1,r,new,9
}

@test "bad input is an error with its line" {
    rows 1 100 > good.csv
    tbon-train --target y --trees 2 -o model.rec good.csv
    fails 1 "no column 'price'" tbon-train --target price good.csv
    awk -F, -v OFS=, 'NR == 7 { $5 = "" } 1' good.csv > gap.csv
    fails 1 'gap.csv:7: the target y is missing' tbon-train --target y gap.csv
    awk -F, -v OFS=, 'NR == 9 { $1 = "oops"; $4 = -1 } 1' good.csv > word.csv
    fails 1 'word.csv:9: column a: "oops" is not a number' tbon-train --target y word.csv
    fails 1 'word.csv:9: column a: "oops" is not a number' tbon-train --target a word.csv
    fails 1 'word.csv:9: a weight' tbon-train --target y --weight w word.csv
    fails 1 'word.csv:9: column a: "oops" is not a number' tbon-predict model.rec word.csv
    fails 1 'only one class, low' tbon-train --target kind <(sed -n '1p; /low/p' good.csv)
    fails 1 'no rows' tbon-train --target y <(head -n 1 good.csv)
    fails 1 "no column 'a'" tbon-predict model.rec <(cut -d, -f2- good.csv)
    fails 1 'not a model' tbon-predict good.csv good.csv
    fails 2 'would hold only its importances' tbon-train --target y -o model.csv good.csv
}

@test "a leaf that fails is named, and the model is the others', with exit 3" {
    rows 1 600 > all.csv
    deal 1 3 all.csv
    run -3 looped '--target y --trees 3' -n 4 -k 2
    contains "$output" localhost:3
    tbon-train --target y --trees 3 -o alone.rec all.csv
    cmp <(tbon-predict --export lightgbm alone.rec) <(tbon-predict --export lightgbm tree.rec)
    run -3 tbon-predict tree.rec all.csv --to csv
}

@test "the death of a relay changes nothing" {
    rows 1 600 > all.csv
    deal 1 4 all.csv
    tbon-train --target y --trees 40 -o alone.rec all.csv
    printf 'localhost:0 => localhost:1 ;\nlocalhost:1 => localhost:2 localhost:3 localhost:4 localhost:5 ;\n' > top
    # Leaf 0 passes on the first rounds, and then kills its node's parent.
    cat > leaf << 'EOF'
tbon-train --target y --trees 40 "shard.$TBON_RANK" | {
    dd bs=1 count=30000 status=none
    [ "$TBON_RANK" != 0 ] || { kill -9 $(ps -o ppid= -p "$1") && touch killed; }
    cat
}
EOF
    tbon-spawn -T top --loop -r tbon-train -- 'exec sh leaf $PPID' > rounds.rec
    [ -e killed ]
    cmp <(whole_model alone.rec) <(whole_model rounds.rec)
}

@test "leaves whose columns or settings differ are an error" {
    rows 1 50 > shard.0
    rows 2 50 | sed '1s/^a,/other,/' > shard.1
    run -1 looped '--target y' -n 2
    contains "$output" "one leaf has the column"
    run -1 looped '--target y -c b --depth $((TBON_RANK + 1))' -n 2
    contains "$output" 'the leaves disagree'
    for option in --categorical --weight; do
        run -1 looped "--target y -c b,w \$([ \$TBON_RANK = 0 ] || echo $option w)" -n 2
        contains "$output" 'the leaves disagree'
    done
}

@test "names stay text in dot, and the pictures are drawn" {
    printf 'c,y\n"a""\\<&",1\nb,2\nb,2\n' | tbon-train --target y --objective regress --trees 1 -o model.rec
    contains "$(tbon-predict --export dot model.rec)" 'label="c in a\"\\<&amp;\n3 rows"'
    tbon-predict --export nodes model.rec | tbon-plot > tree.svg
    contains "$(xmllint --xpath 'string(/)' tree.svg)" 'c in a"\<&'
    rows 1 300 | tbon-train --target y --trees 9 --folds 2 -o model.rec
    contains "$(tbon-plot model.rec)" colour
    contains "$(tbon-predict --export curve model.rec | tbon-plot)" held_out
}

@test "a model that an earlier release stored predicts as it did" {
    equal "$(printf 'a,b,colour\n1,2,red\n9,,green\n' | tbon-predict "$ROOT/t/samples/v1-model.rec" | tbon-cat -c prediction)" \
        prediction low high
}

@test "the example trains and judges a model over ssh" {
    sshd_start "$PWD/sshd"
    "$ROOT/examples/churn.sh" -w 'n[1-3]' -k 2 --rsh "$RSH" > shown
    near "$(awk '$1 == $2 { right += $3 } END { print right / 6000 }' shown)" 0.97 0.015
}

@test "times and long numbers keep every digit" {
    seq 0 399 | awk 'BEGIN { print "time,user_id,y" }
        { printf "%d,%d,%.0f.25\n", 1700000000 + $1 % 20, 123456780 + $1 % 3, 1e9 + ($1 % 20 >= 7) + 2 * ($1 % 3 == 1) }' > long.csv
    tbon-train --target y --trees 1 --objective classify -o model.rec long.csv
    equal "$(tbon-predict --to csv model.rec long.csv | awk -F, 'NR > 1 && $3 == $4' | wc -l)" 400
    contains "$(tbon-predict --export nodes --to csv model.rec)" 'time <= 1700000006.5'
    contains "$(tbon-predict --export lightgbm model.rec)" 1700000006.5
}

@test "amounts are not taken for names, nor a gap for a class, and a leak is named" {
    seq 100 | awk 'BEGIN { print "x,cost,y,twice,ok" } { x = $1 % 50; print $1 % 7 ",$" x "," x "," 2 * x "," ($1 == 8 ? "?" : x % 2) }' > odd.csv
    fails 1 'odd.csv:2: column cost: "$1" is not a number' tbon-train --target y -c x,cost odd.csv
    fails 1 'odd.csv:2: column cost: "$1" is not a number' tbon-train --target cost -c x odd.csv
    fails 1 'odd.csv:9: column ok: "?" is not a number' tbon-train --target ok -c x odd.csv
    fails 0 "column 'twice' alone gives y" tbon-train --target y --trees 1 -c x,twice --to csv odd.csv
    tbon-train --target y --trees 1 -c cost --categorical cost -o model.rec odd.csv
    fails 0 '1 of 2 rows have a category that the model lacks, such as "1"' \
        tbon-predict --to csv --header model.rec <(printf '%s\n' cost '$1' 1)
}
