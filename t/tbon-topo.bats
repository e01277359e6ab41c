#!/usr/bin/env bats
load common

summary() {
    tbon-topo --summary "$@" | tail -n +2
}

# refused MESSAGE LINE...: a topology file of those lines is an error.
refused() {
    printf '%s\n' "${@:2}" > bad.top
    fails 1 "$1" tbon-topo -T bad.top
}

@test "host lists agree with a plain array of names" {
    unit hostlist
}

@test "ranges keep their padding, and take steps, suffixes and several brackets" {
    equal "$(tbon-topo -e 'n[08-11]')" 'n08 n09 n10 n11'
    equal "$(tbon-topo -e 'n[098-101]')" 'n098 n099 n100 n101'
    equal "$(tbon-topo -e 'n[1-9/4]')" 'n1 n5 n9'
    equal "$(tbon-topo -e 'r[1-2]n[1-2]')" 'r1n1 r1n2 r2n1 r2n2'
    equal "$(tbon-topo -e 'n[1-2]-ib')" 'n1-ib n2-ib'
}

@test "names that differ in padding stay apart" {
    equal "$(tbon-topo -e --keep-order a001,a2)" 'a001 a2'
    equal "$(tbon-topo -e n001,n1,n01)" 'n1 n01 n001'
    equal "$(tbon-topo -f n1,n01,n001)" 'n[1,01,001]'
}

@test "a digit before a bracket is joined to each number as text" {
    equal "$(tbon-topo -e 'n1[9-11]')" 'n19 n110 n111'
    equal "$(tbon-topo -f 'n1[9-11]')" 'n[19,110-111]'
}

@test "folding sorts, drops repeats and joins along every number" {
    equal "$(tbon-topo -f n7 n2 gw n1 n3 n2 'n[9-10]')" 'gw,n[1-3,7,9-10]'
    equal "$(tbon-topo -e 'r[1-3]n[08-12]' | tbon-topo -f)" 'r[1-3]n[08-12]'
    equal "$(tbon-topo -f 10.0.1.7 10.0.2.7 ::1 ::2 me@gw)" '10.0.[1-2].7,::[1-2],me@gw'
}

@test "expansion can keep the given order and use another separator" {
    equal "$(tbon-topo -e --keep-order -S '\n' 'n[3,1-3]' a)" n3 n1 n2 a
}

@test "leaving out a host leaves it out under any user" {
    equal "$(tbon-topo -f 'n[1-5]' root@gw -x n2 -x gw,n5,other)" 'n[1,3-4]'
    equal "$(tbon-topo --count n1 -x n1)" 0
}

@test "a host file may have comments, CRLF, a byte-order mark and no final newline" {
    printf '\xef\xbb\xbf# rack\r\n\r\n n[1-2], n3 # three\r\nn4\tn5' > hosts
    equal "$(tbon-topo -f --hostfile hosts)" 'n[1-5]'
    equal "$(tbon-topo -f 'n[1-6]' -x ^hosts)" n6
}

@test "a bad host file is named with its line" {
    printf 'n1\nn2 slots=4\n' > hosts
    fails 2 "hosts:2: slots=4: a host name cannot hold '='" tbon-topo -f --hostfile hosts
    printf '\xff\xfen\x001\x00' > hosts
    fails 1 UTF-16 tbon-topo -f --hostfile hosts
    fails 1 'absent: No such file' tbon-topo -f ^absent
}

@test "malformed and oversized ranges are usage errors" {
    fails 2 backwards tbon-topo -e 'n[3-1]'
    fails 2 'brackets hold numbers' tbon-topo -e 'n[]'
    fails 2 'limit of 16777216' tbon-topo -e 'n[1-99999999999]'
    fails 2 'limit of 16777216' tbon-topo -e 'a[1-9999]b[1-9999]'
    fails 2 "expected ',' or ']'" tbon-topo -e 'n[1-3'
    fails 2 'step is 0' tbon-topo -e 'n[1-3/0]'
    fails 2 padded tbon-topo -e 'n[001-10]'
    fails 2 empty tbon-topo -e ''
}

@test "a name cannot be an option, shell code or a path" {
    # shellcheck disable=SC2016
    for name in -oProxyCommand me@-x a/b . .. 'a;b' '$(id)' '`id`' "a'b" 'a*' '~' me@ :b $'a\e[1]'; do
        fails 2 'host name' tbon-topo -e -w "$name"
    done
}

@test "100,000 unrelated names fold and expand to themselves" {
    seq 100000 | tr 0-9 a-j | sort > names
    tbon-topo -f ^names | tbon-topo -e -S '\n' | cmp - names
}

@test "shapes have the sizes that their spelling gives" {
    equal "$(tbon-topo -t 'b:4^2' --summary)" nodes,leaves,inner,depth,fanout,cost 21,16,4,2,4,0.25
    contains "$(summary -t b:2x3)" 9,6,2,2,3,
    equal "$(summary -t k:2@8)" 8,4,3,3,3,0.75
    equal "$(summary -t k:2@6)" 6,4,1,2,3,0.25
    equal "$(summary -t k:4@11)" 11,8,2,2,6,0.25
    equal "$(summary -t g:2:3,1)" 7,4,2,2,3,0.5
    equal "$(summary -t g:2:2x2)" 7,4,2,2,2,0.5
    equal "$(summary -t g:3:2x4,0)" 12,9,2,2,4,0.2222222222222222
}

@test "impossible shapes are usage errors" {
    for shape in g:2:1,1,1 k:1@4 'b:2^0' b:0 b:2x g:0 k:2 b:2y 'b:2^60' 'b:1^65' ring; do
        fails 2 "$shape: " tbon-topo -t "$shape"
    done
}

@test "fan-out 16 costs 16 inner nodes for 256 leaves and 272 for 4,096" {
    equal "$(summary -k 16 -n 256)" 273,256,16,2,16,0.0625
    equal "$(summary -k 16 -n 4096)" 4369,4096,272,3,16,0.06640625
    contains "$(summary -k 0 -n 2 'n[1-50]')" 101,100,0,1,100,
}

@test "nodes get hosts of their own if there are enough, and share them if not" {
    equal "$(tbon-topo -t g:2:2,1 --root top 'n[1-5]' | xargs)" \
        'top:0 => n1:0 n2:0 ; n1:0 => n3:0 n4:0 ; n2:0 => n5:0 ;'
    equal "$(tbon-topo -t g:2:2,1 'n[1-3]' | xargs)" \
        'localhost:0 => n1:0 n3:0 ; n1:0 => n1:1 n2:0 ; n3:0 => n3:1 ;'
    fails 0 'first 2 of the 3 hosts' tbon-topo -t b:2 'n[1-3]'
}

@test "a written tree reads back the same" {
    tbon-topo -t k:3@50 'n[1-7]' -o tree.top
    tbon-topo -T tree.top | cmp - tree.top
    equal "$(tbon-topo -T tree.top -f)" 'n[1-7]'
}

@test "statements come in any order and spacing, and a repeated parent adds children" {
    printf '# tree\r\nb:0=>c:0\r\n  ::1:7;a : 0 => b:00 ; # more\nd:1 ;\na:0 => d:1;' > tree.top
    equal "$(tbon-topo -T tree.top --list)" node,parent,host,depth,children \
        a:0,,a,0,2 b:0,a:0,b,1,2 c:0,b:0,c,2,0 ::1:7,b:0,::1,2,0 d:1,a:0,d,1,0
}

@test "a file that is no tree is an error with its line" {
    refused 'bad.top:2: no root' 'a:0 => b:0 ;' 'b:0 => a:0 ;'
    refused 'bad.top:1: no root' '# nothing'
    refused 'bad.top:2: two roots: c:0' 'a:0 => b:0 ;' 'c:0 => d:0 ;'
    refused 'bad.top:2: c:0 is reached twice' 'a:0 => b:0 c:0 ;' 'b:0 => c:0 ;'
    refused 'bad.top:3: c:0 is never reached' 'a:0 => b:0 ;' 'c:0 => d:0 ;' 'd:0 => c:0 ;'
    refused "bad.top:2: expected ';' before b:0" 'a:0 => b:0' 'b:0 => c:0 ;'
    refused "bad.top:1: expected host:id or ';'" 'a:0 => b:0' ''
    refused "bad.top:1: expected host:id, not 'b'" 'a:0 => b ;'
    refused "bad.top:1: -b: a host name cannot start" 'a:0 => -b:0 ;'
    refused 'bad.top:65: a:65 is deeper' "$(seq 70 | awk '{ print "a:" $1 - 1, "=> a:" $1, ";" }')"
}

@test "options that would be ignored are refused" {
    fails 2 'only one of' tbon-topo -e -f n1
    fails 2 '-n goes with -k' tbon-topo -t b:2 -n 3
    fails 2 'give -e' tbon-topo n1
}
