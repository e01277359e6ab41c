#!/usr/bin/env bats
# Builds for other systems. They are kept beside this machine's, so that a second run is quick.
load ../common
load ../sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

# build NAME COMPILER [SETTING...]: the static file, in $TBON_BUILD/NAME/bin.
build() {
    local folder=$TBON_BUILD/$1
    CC=$2 "$ROOT/t/portable/libraries.sh" "$folder/libraries"
    make -s -C "$ROOT" -j "$(nproc)" BUILD="$folder" CC="$2" CFLAGS='-O2 -Werror' \
        CPPFLAGS="-I$folder/libraries/include" LDFLAGS="-L$folder/libraries/lib" "${@:3}" \
        "$folder/bin/tbon"
}

# same_answers [OPTION...]: the tree of those options gives the bytes of one on this machine.
same_answers() {
    local job reducer command
    for job in \
        'peaks-merge|peaks-synth --points 3000 | meanshift -b 25' \
        'tbon-reduce -g cluster count,mean:x,sd:y,p99:x,distinct:y|peaks-synth --points 3000 --truth' \
        "tbon-reduce --where 'x ~ ^1.*5' count,sum:y|peaks-synth --points 3000 --to csv"; do
        reducer=${job%%|*} command=${job#*|}
        tbon-spawn -n 3 --to csv -r "$reducer" -- "$command" > here
        "$@" --to csv -r "$reducer" -- "$command" > there
        [ "$(wc -l < here)" -gt 1 ]
        cmp here there
    done
}

@test "it builds as on RHEL 8, with gcc 8 and glibc 2.28, and gives the same answers" {
    command -v micromamba || skip 'they come from conda-forge, by micromamba'
    conda=$TBON_BUILD/glibc-2.28/conda
    [ -d "$conda" ] ||
        micromamba create -q -y -p "$conda" -c conda-forge sysroot_linux-64=2.28 gcc_impl_linux-64=8
    grep -q 'GLIBC_MINOR__[[:space:]]*28' "$conda"/x86_64-conda-linux-gnu/sysroot/usr/include/features.h
    build glibc-2.28 "$conda/bin/x86_64-conda-linux-gnu-gcc"
    same_answers "$TBON_BUILD/glibc-2.28/bin/tbon" tbon-spawn -n 3
}

@test "hosts with an aarch64 get the build for it, relay, and give the same answers" {
    build aarch64 aarch64-linux-gnu-gcc OBJCOPY=aarch64-linux-gnu-objcopy \
        STRIP=aarch64-linux-gnu-strip
    mkdir bin arm
    cp "$TBON_BUILD/bin/tbon" bin
    cp "$TBON_BUILD/aarch64/bin/tbon" bin/tbon.aarch64
    printf '#!/bin/sh\necho Linux aarch64\n' > arm/uname
    # From Linux 6.7, a user namespace has its own table of interpreters, so the machine's is safe.
    cat > arm/enter << EOF
#!/bin/sh
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
    printf %s ':arm:M:18:\\xb7\\x00::$(command -v qemu-aarch64):P' > /proc/sys/fs/binfmt_misc/register &&
    PATH=$PWD/arm:\$PATH exec "\$@"
EOF
    cat > rsh << EOF
#!/bin/bash
exec $RSH "\$1" "unshare -rm $PWD/arm/enter sh -c \$(printf "'%s'" "\${2//\'/\'\\\\\'\'}")"
EOF
    chmod +x rsh arm/*
    unshare -rm arm/enter true || skip 'this kernel has no binfmt_misc for user namespaces'
    sshd_hosts arm{1..3}
    same_answers bin/tbon tbon-spawn --rsh "$PWD/rsh" -w 'arm[1-3]' -k 1 --stats nodes.csv
    cmp bin/tbon.aarch64 "$SSHD_DIR"/home/arm3/.cache/tbon/*/tbon
    equal "$(tbon-cat -c host,parent --to csv nodes.csv | tail -n 2)" arm2,arm1 arm3,arm2
}
