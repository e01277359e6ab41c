#!/bin/sh
# usage: palette.sh PICTURES OPTION...
# The colours common to pictures on many hosts, strongest first, with the share of all pixels that
# is nearest to each. No picture leaves its host. PICTURES is a pattern for the hosts' shells, and
# the OPTIONs tell tbon-spawn where to run:
#
#     palette.sh '/srv/frames/*.jpg' -w 'cam[1-64]'
#
# meanshift-segment is sent through the tree; the hosts need libpng and libjpeg for it.
set -eu
pictures=${1:?which pictures?}
shift
peaks=$(mktemp)
trap 'rm -f "$peaks"' EXIT

# A region is a point in the space of colours that weighs as much as its area.
status=0
tbon-spawn "$@" --file "$(command -v meanshift-segment)" \
    -r 'meanshift -b 12 -c red,green,blue --weight area' --to csv -- \
    "for picture in $pictures; do meanshift-segment \"\$picture\" || exit; done" > "$peaks" ||
    status=$?

awk -F, '
    NR > 1 { colour[++count] = sprintf("#%02x%02x%02x", $4 + 0.5, $5 + 0.5, $6 + 0.5) }
    NR > 1 { total += size[count] = $2 }
    END {
        for (i = 1; i <= count; i++)
            printf "%s%s,%.1f%%\n", i == 1 ? "colour,share\n" : "", colour[i], 100 * size[i] / total
    }' "$peaks"
exit "$status"
