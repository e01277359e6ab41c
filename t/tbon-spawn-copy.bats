#!/usr/bin/env bats
# tbon-spawn --copy and --rcopy.
# shellcheck disable=SC2016,SC2088
load common
load spawn
load sshd

teardown() {
    sshd_stop
    chmod -R u+rwX .
}

site_make() {
    mkdir -p site/empty 'site/a b/locked'
    seq 100000 > site/large
    printf 'a\0b' > $'site/a b/new\nline'
    : > site/nothing
    echo secret > 'site/a b/locked/key'
    ln -s ../nowhere site/link
    chmod 750 site/large && chmod 400 'site/a b/locked/key' && chmod 500 'site/a b/locked'
    touch -d @1000000000.5 site/large site/empty
}

# same_tree A B: names, kinds, modes, times, targets and bytes.
same_tree() {
    diff <(cd "$1" && find . -printf '%p %y %m %T@ %l\n' | sort) <(cd "$2" && find . -printf '%p %y %m %T@ %l\n' | sort)
    diff -r --no-dereference "$1" "$2"
}

# bytes_moved OPTION...: what the root received from its leaves.
bytes_moved() {
    tbon-spawn --stats nodes "$@"
    columns nodes bytes_in | sort -n | tail -1
}

@test "a folder goes down a tree of real hosts and comes back, with modes, times and links" {
    sshd_start sshd
    sshd_hosts n1 n2 n3
    site_make
    echo one > file
    tbon-spawn --rsh "$RSH" -w 'n[1-3]' -k 2 --copy site/ file --dest '~/srv/new'
    tbon-spawn --rsh "$RSH" -w 'n[1-3]' -k 2 --rcopy 'srv/new/s*' --dest back
    for host in n1 n2 n3; do
        same_tree site "sshd/home/$host/srv/new/site"
        cmp file "sshd/home/$host/srv/new/file"
        same_tree site "back/$host/site"
    done
}

@test "a path that ends in a dot stands for what is in the folder, as with cp" {
    site_make
    : > site/.hidden
    mkdir -m 700 there
    tbon-spawn -n 1 --copy site/. --dest there
    diff -r --no-dereference site there
    equal "$(stat -c %a there)" 700
    (cd site && tbon-spawn -n 1 --rcopy . --dest ../back)
    diff -r --no-dereference site back/localhost:0
    tbon-spawn -n 1 --copy site/empty/. --dest new
    equal "$(find new)" new
    fails 1 'same last name' tbon-spawn -n 1 --copy site/. there/large --dest new
}

@test "an unchanged file is not sent again, and one that differs only in its bytes is" {
    site_make
    tbon-spawn -n 2 --copy site --dest 'to/$TBON_RANK'
    inode=$(stat -c %i to/0/site/large)
    printf 9 | dd of=to/1/site/large conv=notrunc status=none
    touch -r site/large to/1/site/large
    chmod 600 to/0/site/large
    tbon-spawn -n 2 -f 1 --copy site --dest 'to/$TBON_RANK'
    same_tree site to/0/site && same_tree site to/1/site
    equal "$(stat -c %i to/0/site/large)" "$inode"
    (($(bytes_moved -n 1 --rcopy site --dest back) > 500000))
    (($(bytes_moved -n 1 --rcopy site --dest back) < 2000))
}

@test "a full disk fails only its host, whose old file stays" {
    unshare -rm true || skip 'there are no user namespaces'
    seq 100000 > large
    mkdir -p to/1
    run -0 unshare -rm sh -c 'mount -t tmpfs -o size=64k none to/1 && echo old > to/1/large
        tbon-spawn -n 4 -k 2 --copy large --dest "to/\$TBON_RANK"; echo "exit $?"; ls -A to/1; cat to/1/large'
    equal "$output" 'localhost:1: to/1/large: No space left on device' \
        'tbon-spawn: 1 of 4 leaves did not succeed: failed (exit 1): localhost:1' 'exit 3' large old
    cmp large to/0/large && cmp large to/3/large
}

@test "--rcopy follows no link that is already in a host's folder" {
    mkdir -p logs outside
    ln -s "$PWD/outside" logs/old
    tbon-spawn -n 1 --rcopy logs --dest back
    rm logs/old && mkdir logs/old && echo x > logs/old/file && chmod 4755 logs/old/file
    tbon-spawn -n 1 --rcopy logs --dest back
    equal "$(ls outside)" ''
    equal "$(stat -c %a back/localhost:0/logs/old/file)" 755
}

@test "a receiver writes nothing outside its folder, whatever the list says, and gets no torn file" {
    unit transfer
}

@test "a host that lacks a path has failed, and so has one whose files cannot be stored" {
    mkdir 0 1 && echo a > 0/log
    fails 3 'localhost:1: 1/log: No such file' tbon-spawn -n 2 --rcopy '$TBON_RANK/log' --dest back
    cmp 0/log back/localhost:0/log
    mkdir -p back/localhost:1/log/in-the-way
    fails 3 'failed: localhost:1' tbon-spawn -n 2 --rcopy 0/log --dest back
    tbon-spawn -n 1 --rcopy /proc/version --dest back
    cmp back/localhost:0/version <(cat /proc/version)
}

@test "a copy that cannot be whole is refused before it begins" {
    mkdir a b && touch a/x b/x
    fails 1 'absent: No such file' tbon-spawn -n 1 --copy a absent --dest to
    fails 1 'same last name' tbon-spawn -n 1 --copy a/x b/x --dest to
    fails 2 '--dest DIR' tbon-spawn -n 1 --copy a
    fails 2 'a run of its own' tbon-spawn -n 1 --copy a --dest to -- ls
    [ ! -e to ]
}

@test "--dest is a folder, and none is made under a file's or a variable's name" {
    echo a > app.conf
    fails 1 "not a file's name" tbon-spawn -n 1 --copy app.conf --dest etc/app.conf
    fails 1 "not a file's name" tbon-spawn -n 1 --copy app.conf --dest etc/new.conf
    fails 1 'are replaced' tbon-spawn -n 1 --copy app.conf --dest 'etc/$USER'
    fails 1 'are replaced' tbon-spawn -n 1 --copy app.conf --dest '~app/etc'
    [ ! -e etc ]
    HOME=$PWD tbon-spawn -n 1 --copy --dest '$HOME/${TBON_RANK}x.conf/' -- app.conf
    cmp app.conf 0x.conf/app.conf
}

@test "without --dest, absolute paths go to the same place" {
    unshare -rm true || skip 'there are no user namespaces'
    mkdir -p etc other && echo a > etc/conf
    printf '#!/bin/sh\nshift\nexec unshare -rm sh -c "mount --bind other etc && $*"\n' | install /dev/stdin rsh
    HOME=$PWD tbon-spawn --rsh "$PWD/rsh" -w a --copy "$PWD/etc/conf"
    cmp etc/conf other/conf
    fails 2 '--dest DIR' tbon-spawn -n 1 --copy "$PWD/etc/conf" "$PWD/rsh"
}
