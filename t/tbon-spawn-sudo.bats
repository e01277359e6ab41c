#!/usr/bin/env bats
# tbon-spawn --sudo, with the real sudo. Its accounts and rules exist only in a private namespace.
# shellcheck disable=SC2016
load common
load spawn

setup() {
    { [ "$(id -u)" = 0 ] && command -v sudo && unshare -mn true; } || skip 'it needs root, namespaces and sudo'
    cd "$BATS_TEST_TMPDIR" || return
}

# as_operator RULE SCRIPT: runs it in a private home, as a user whose password is "sesame".
as_operator() {
    mkdir -p etc/pam.d
    printf '%s\n' root:x:0:0::/tmp:/bin/sh operator:x:61001:61001::/tmp/home:/bin/sh app:x:61002:61002::/:/bin/sh > etc/passwd
    printf '%s\n' root:x:0: operator:x:61001: app:x:61002: > etc/group
    printf '%s:%s:20000::::::\n' root '*' app '*' operator "$(perl -e 'print crypt("sesame", q($6$salt$))')" > etc/shadow
    printf '%s required pam_unix.so nodelay\n' auth account > etc/pam.d/sudo
    printf 'session required pam_permit.so\n' >> etc/pam.d/sudo
    printf '%s\n' 'Defaults !syslog, !fqdn, !lecture, timestamp_timeout=0, secure_path=/usr/sbin:/usr/bin:/bin' \
        "operator ALL=(ALL) $1 ALL" > etc/sudoers
    unshare -mn bash -ec '
        for file in passwd group shadow sudoers pam.d; do mount --bind "etc/$file" "/etc/$file"; done
        mount -t tmpfs none /run
        mount -t tmpfs none /var/lib
        cp -a "$1/bin" /run/bin
        mount -t tmpfs none /tmp
        install -d -m 700 -o operator /tmp/home
        cd /tmp/home && cp -a /run/bin bin
        exec setsid -w setpriv --reuid operator --regid operator --clear-groups \
            env -u TMPDIR HOME="$PWD" PATH="$PWD/bin:/usr/bin:/bin" bash -c "$2"' - "$TBON_BUILD" "$2"
}

ASKPASS='printf "#!/bin/sh\necho >> asked; echo \$PASSWORD\n" > ask; chmod +x ask; export SUDO_ASKPASS=$PWD/ask;'

@test "the command has the toolchain, its variables, its files and its stdin, as root or another user" {
    run -0 as_operator NOPASSWD: 'umask 077; echo conf > conf
        for sudo in --sudo --sudo=app; do
            seq 3 | tbon-spawn -N -n 1 $sudo --file conf --stdin all \
                "id -un; echo \$TBON_HOST; cat \$TBON_FILES/conf; tbon-reduce count --to csv | tail -1"
        done; ls /tmp | grep -c tbon-run; true'
    equal "$output" root localhost:0 conf 3 app localhost:0 conf 3 0
}

@test "the password is asked once, and reaches neither stdin, arguments nor the environment" {
    run -0 as_operator PASSWD: "$ASKPASS"' sed -i "s/.PASSWORD/sesame/" ask
        echo data | tbon-spawn -N -n 4 -k 2 --sudo --stdin all \
            "id -un; cat; cat /proc/\$PPID/{cmdline,environ} /proc/self/environ | grep -ac ses[a]me; true" | sort | uniq -c | xargs
        wc -l < asked'
    equal "$output" '4 0 4 data 4 root' 1
}

@test "on a terminal the password is asked once, and not shown" {
    run -0 as_operator PASSWD: '{ until grep -qs "that asks" screen; do sleep 0.05; done; echo sesame; } |
        script -qefc "tbon-spawn -n 3 --sudo -b id -un" screen'
    equal "$(grep -c 'password on' <<< "$output") $(grep -c sesame <<< "$output")" '1 0'
    contains "$output" $'localhost:[0-2] (3)\r\n---------------\r\nroot'
}

@test "a wrong password is tried once, and none at all is a failure that says why" {
    run -1 as_operator PASSWD: "$ASKPASS"' seq 9 | PASSWORD=wrong tbon-spawn -n 2 --ok-exit 1 --sudo --stdin all echo ran'
    contains "$output" 'localhost:[0-1]: sudo: 1 incorrect password attempt'
    run -1 as_operator PASSWD: 'tbon-spawn -n 2 --sudo echo ran'
    contains "$output" 'there is no terminal to ask on'
}

@test "--timeout ends all that a command started as root" {
    run -0 as_operator NOPASSWD: 'tbon-spawn -n 1 --sudo -u 1 "trap \"\" TERM; sleep 600 & echo \$! > /tmp/pid; wait"
        for _ in $(seq 200); do grep -qs "^State:.[^Z]" /proc/$(cat /tmp/pid)/status || exit 0; sleep 0.05; done; exit 1'
    contains "$output" 'timeout: localhost:0'
}

@test "a copy under sudo writes and reads where only root may" {
    run -0 as_operator NOPASSWD: 'echo a > conf; chmod 600 conf; tbon-spawn -n 1 --sudo --copy conf --dest /run/app
        stat -c "%U %a" /run/app/conf; tbon-spawn -n 1 --sudo --rcopy /run/app/conf --dest back; cat back/*/conf'
    equal "$output" 'root 600' a
}
