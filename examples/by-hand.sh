#!/usr/bin/env bash
# usage: by-hand.sh FILE COLUMN A B C D
# A tree without tbon-spawn, from ssh and pipes alone: a summary of a column of FILE on four hosts.
#
#     here <- A <- B        by-hand.sh /var/log/app.csv ms n1 n2 n3 n4
#          <- C <- D
#
# The hosts must have tbon-reduce on their PATH, or at $REDUCE. $RSH is used in place of ssh.
set -eu
[ $# = 6 ] || { echo "usage: ${0##*/} FILE COLUMN A B C D" >&2; exit 2; }
ops=count,mean:$2,median:$2,max:$2
rsh=${RSH:-ssh}
printf -v reduce '%q %q' "${REDUCE:-tbon-reduce}" "$ops"
printf -v leaf '%s %q' "$reduce" "$1"

# relay HOST CHILD: records one after another are siblings, and the same command merges them.
relay() {
    $rsh "$1" "{ $leaf; $rsh ${2@Q} ${leaf@Q}; } | $reduce" < /dev/null
}

# No pipe reports a failed ssh, but the result knows how many leaves it covers.
tbon-reduce --to table --expect 4 "$ops" <(relay "$3" "$4") <(relay "$5" "$6")
