#!/bin/sh
# usage: case-study.sh [OPTION...]
# Mean shift over a tree. Every leaf makes 10,000 points in 16 clusters, whose centres it sees a
# little out of place, and passes up only a summary of their density. The peaks of all the points
# are shown, and drawn in peaks.svg. The OPTIONs tell tbon-spawn where to run; by default there
# are 64 leaves on this machine, under 8 inner nodes:
#
#     case-study.sh -w 'cam[1-324]' -k 18
set -eu
[ $# -gt 0 ] || set -- -n 64 -k 8
peaks=$(mktemp)
trap 'rm -f "$peaks"' EXIT

tbon-spawn "$@" -r peaks-merge -- 'peaks-synth | meanshift -b 50' > "$peaks"
tbon-cat --to table "$peaks"
tbon-plot -o peaks.svg "$peaks"

leaves=$(tbon-cat --coverage "$peaks" | awk -F, 'NR == 2 { print $2 }')
echo "These are the peaks of the points of $leaves leaves. The picture is $PWD/peaks.svg"
