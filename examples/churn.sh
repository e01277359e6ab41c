#!/bin/sh
# usage: churn.sh [OPTION...]
# Trains boosted trees on rows that never leave their hosts, and then has each host judge the model
# on rows that it has not seen. The rows are made up: customers leave if they have many tickets, or
# are new on the basic plan. The OPTIONs tell tbon-spawn where to run; by default there are 4 leaves
# on this machine:
#
#     churn.sh -w 'db[1-16]'
# shellcheck disable=SC2016
set -eu
[ $# -gt 0 ] || set -- -n 4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cat > "$scratch/customers.awk" << 'EOF'
BEGIN {
    srand(seed)
    split("basic plus premium", plans)
    print "plan,months,tickets,spend,leaves"
    for (i = 0; i < 2000; i++) {
        plan = plans[1 + int(3 * rand())]; months = int(48 * rand()); tickets = int(8 * rand())
        leaves = (tickets > 5 || (plan == "basic" && months < 12)) != (rand() < 0.03)
        print plan "," months "," tickets "," (rand() < 0.1 ? "" : int(100 * rand())) "," (leaves ? "yes" : "no")
    }
}
EOF

# Under --loop the tree has each leaf's stdin, so the rows come as a file.
tbon-spawn "$@" --file "$scratch/customers.awk" --loop -r tbon-train -- '
    rows=$(mktemp) && trap "rm -f $rows" EXIT &&
    awk -v seed=$((TBON_RANK + 1)) -f "$TBON_FILES/customers.awk" > "$rows" &&
    tbon-train --target leaves --trees 30 --depth 4 "$rows"' > "$scratch/rounds.rec"
tbon-train -o churn.rec "$scratch/rounds.rec"
tbon-cat --to table churn.rec

tbon-spawn "$@" --file "$scratch/customers.awk" --file churn.rec --to table \
    -r 'tbon-reduce -g leaves,prediction count' -- '
    awk -v seed=$((TBON_RANK + 1000)) -f "$TBON_FILES/customers.awk" |
        tbon-predict "$TBON_FILES/churn.rec"'
echo "The model is $PWD/churn.rec"
