# The differential test of tbon-query.

# Rounds numbers to 9 digits, since sqlite3 writes fewer than we do, and drops quotes.
answers_normalise() {
    awk -F , -v OFS=, '{
        for (i = 1; i <= NF; i++)
            $i = $i ~ /^-?[0-9.]+(e[-+][0-9]+)?$/ ? sprintf("%.9g", $i + 0) : $i
        gsub(/"/, "")
        print
    }' | sed -E 's/(^|,)-0(,|$)/\10\2/g'
}

# usage: queries_compare SEED COUNT [STEP]
# Random queries must give sqlite3's answers, and every STEP-th the same bytes on a random tree.
queries_compare() {
    local shards=$((2 + $1 % 5)) query number=0 facts="'t?.csv'" shard="'t\$TBON_RANK.csv'"
    rm -f t?.csv
    awk -v seed="$1" -v count="$2" -v shards=$shards -f "$ROOT/t/random-queries.awk" > queries
    {
        cat load.sql
        sed 's/FACTS/facts/; s/RACKS/racks/; s/.*/SELECT "== " || NUMBER; &;/' queries |
            awk '{ sub(/"== " \|\| NUMBER/, "\047== " NR "\047"); print }'
    } | sqlite3 -bail -separator , > expected
    sed "s/RACKS/local('racks.csv')/" queries | while IFS= read -r query; do
        number=$((number + 1))
        echo "== $number"
        tbon-query "${query/FACTS/$facts}" < /dev/null || echo "failed: $query"
        ((number % ${3:-1} == 0)) || continue
        echo "== $number" >&4
        tbon-query -n $shards -k $((2 + number / ${3:-1} % 3)) "${query/FACTS/$shard}" < /dev/null >&4 ||
            echo "failed on a tree: $query" >&4
    done > alone 4> tree
    [ "$(grep -c '^== ' alone)" -eq "$2" ]
    answers_equal <(answers_normalise < expected) <(grep -v '^c1' alone | answers_normalise)
    answers_equal <(awk -v step="${3:-1}" '/^== / { n = $2 } n % step == 0' alone) tree
}

# Shows the first query whose answers differ.
answers_equal() {
    diff -U 9999 "$1" "$2" > difference && return
    sed -n "$(awk '/^ == / { n = $2 } NR > 2 && /^[-+]/ { print n; exit }' difference)p" queries
    grep -m 10 '^[-+]' difference
    return 1
}
