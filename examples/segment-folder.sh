#!/bin/sh
# usage: segment-folder.sh FROM TO [OPTION...]
# Segments every picture in the folder FROM, as many at a time as there are processors. Each gives
# TO/NAME.png and a table of its regions, TO/NAME.csv. OPTIONs are those of meanshift-segment.
# A picture that cannot be read is named, the rest are done, and the exit status is not 0.
set -eu
from=${1:?which folder has the pictures?} to=${2:?which folder gets the results?}
shift 2
mkdir -p -- "$to"
to=$(cd -- "$to" && pwd)
cd -- "$from"

# NAME keeps its ending, so that a.jpg and a.png stay apart.
# shellcheck disable=SC2016
find . -maxdepth 1 ! -type d \( -iname '*.png' -o -iname '*.jpg' -o -iname '*.jpeg' \
    -o -iname '*.p[abgnp]m' \) -print0 |
    TO=$to parallel --null --quote sh -c 'name=$1; shift
        exec meanshift-segment -j 1 -o "$TO/$name.png" --regions "$TO/$name.csv" "$@" "$name"' \
        sh {} "$@"
