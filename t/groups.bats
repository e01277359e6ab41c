#!/usr/bin/env bats
# Groups of hosts, set operations, and host files.
# shellcheck disable=SC2016
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD XDG_CONFIG_HOME=$PWD/.config TBON_GROUPS=$PWD/groups
    cat > groups << 'EOF'
# roles
web: web[01-06]
db: db[1-2], web06   # one host has both
live: @web,@db!web02
rack1: web[01-02]
rack2: web03
spare:
source site: echo "${GROUP#x}-[1-2]"
source broken: echo n1; false
EOF
}

@test "a group is named with @, -g or -a, and may be made of others" {
    equal "$(tbon-topo -f @live)" 'db[1-2],web[01,03-06]'
    equal "$(tbon-topo -f -g rack2,db)" 'db[1-2],web[03,06]'
    equal "$(tbon-topo -f '@rack[1-2]')" 'web[01-03]'
    equal "$(tbon-topo -f -a -x @rack1)" 'db[1-2],web[03-06]'
    echo 'all: @db' >> groups
    equal "$(tbon-topo -f -a)" 'db[1-2],web06'
}

@test "the default groups file is in the home directory" {
    mkdir -p .config/tbon
    echo 'one: n1' > .config/tbon/groups
    equal "$(env -u TBON_GROUPS tbon-topo -f @one)" n1
    fails 1 absent env TBON_GROUPS=absent tbon-topo -f @one
}

@test "set operations give what nodeset gives" {
    local expression
    for expression in 'n[1-9]!n[3-5]' 'n[1-9]&n[7-12]' 'n[1-5]^n[4-8]' 'n[1-5]!n2,n2,m1&n[1-3]' \
        'n[1-6]^n[5-9]!n1^n[1-2]' 'n[1-3],n[8-9]&n[2-8]'; do
        equal "$(tbon-topo -f "$expression")" "$(nodeset -f "$expression")"
    done
    echo 'n2, n3' > some
    equal "$(tbon-topo -f 'n[1-4]!^some')" 'n[1,4]'
    equal "$(tbon-topo -f 'n1,^some')" 'n[1-3]'
    fails 2 'needs hosts on both sides' tbon-topo -f 'n1!'
}

@test "a group that is unknown, empty, circular or whose source fails is an error" {
    echo 'loop: n1,@loop' >> groups
    fails 2 '@absent: no such group' tbon-topo -f @absent
    fails 2 '@spare: the group has no hosts' tbon-topo -f 'n1,@spare'
    fails 2 'includes itself' tbon-topo -f @loop
    fails 1 'its source failed' tbon-topo -f @broken:x
    fails 2 'cannot be the name' tbon-topo -f @slurm:
    fails 2 'cannot be the name' tbon-topo -f -g ''
    echo 'spare:' > groups
    fails 2 'no hosts' tbon-topo -f -a
}

@test "an expression that chooses no host never means all of a held tree" {
    tbon-spawn -n 2 --hold tree
    run -2 tbon-spawn --via tree -w '@rack1&@rack2' -- touch ran
    tbon-spawn --via tree --close
    contains "$output" 'is empty'
    [ ! -e ran ]
}

@test "a group's name is data to its source" {
    equal "$(tbon-topo -f @site:xa)" 'a-[1-2]'
    fails 2 'cannot be the name' tbon-topo -f '@site:$(touch${IFS}ran)'
    [ ! -e ran ]
}

@test "groups come from genders and from ClusterShell" {
    printf 'n[1-3] gpu,rack=1\nn4 rack=2\n' > genders
    equal "$(PDSH_GENDERS_FILE=genders tbon-topo -f '@genders:gpu!n2,@genders:rack=2')" 'n[1,3-4]'
    mkdir -p .config/clustershell
    printf '[Main]\ndefault: own\n[own]\nmap: test $GROUP != cs || echo "c[1-3]"\nall: echo "c[1-9]"\n' \
        > .config/clustershell/groups.conf
    equal "$(tbon-topo -f @cs @own:cs)" 'c[1-3]'
    : > groups
    equal "$(tbon-topo -f -a)" 'c[1-9]'
}

@test "Ansible's hosts are found among what else it prints" {
    printf '#!/bin/sh\nprintf "%%s\\n" "Using ansible.cfg as config file" "  hosts (2):" "    $2-1" "    $2-2"\n' |
        install /dev/stdin ansible
    equal "$(PATH=$PWD:$PATH tbon-topo -f @ansible:web)" 'web-[1-2]'
}

@test "tbon-spawn runs on a group" {
    printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' | install /dev/stdin rsh
    equal "$(tbon-spawn --rsh "$PWD/rsh" -g db -x @web -r cat -- 'echo $TBON_HOST')" db1 db2
}

@test "the host files of pssh, genders and MPI are refused" {
    local text
    for text in 'n1 deploy' 'n1 ec2-user\nn2 ec2-user' 'n[1-4] gpu,login' 'alpha root\nbeta admin'; do
        printf '%b\n' "$text" > hosts
        fails 2 'may be a user or an attribute' tbon-topo -e --hostfile hosts
    done
    echo n1:4 > hosts
    fails 2 'a port or a count of slots' tbon-topo -e --hostfile hosts
    printf 'n1 n2\nn3, gw\nfe80::1\n' > hosts
    equal "$(tbon-topo --count --hostfile hosts)" 5
}

@test "an IPv6 address may be in brackets" {
    equal "$(tbon-topo -e --keep-order '[::1],bob@[fe80::2]')" '::1 bob@fe80::2'
}

@test "-x warns of a host that it spells in another way, and when it leaves out nothing" {
    fails 0 'does not leave out web02' tbon-topo -f 'web[01-03]' -x web2,web03
    fails 0 'leaves out nothing' tbon-topo -f 'web[01-03]' -x db1
    equal "$(tbon-topo -f 'web[01-03]' -x web03,db1 2>&1)" 'web[01-02]'
}

@test "bash completes the names of groups" {
    # shellcheck source=share/completion.bash
    . "$ROOT/share/completion.bash"
    COMP_WORDS=(tbon-spawn -w @ra) COMP_CWORD=2
    _tbon tbon-spawn @ra -w
    equal "${COMPREPLY[*]}" '@rack1 @rack2'
    _tbon tbon-spawn li -g
    equal "${COMPREPLY[*]}" live
}
