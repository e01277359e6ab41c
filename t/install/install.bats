#!/usr/bin/env bats
# Each way of installing, from a copy of the source that is gone by the time the programs run.
load ../common
load ../sshd

setup_file() {
    sshd_start "$BATS_FILE_TMPDIR/sshd"
}

teardown_file() {
    sshd_stop
}

# Only what is installed under a prefix, and the machine's own tools.
installed() {
    PATH=$1/bin:/usr/bin:/bin "${@:2}"
}

# main_job PREFIX HOST...: mean shift over hosts that have nothing gives one machine's peaks.
main_job() {
    local prefix=$1 host hosts=("${@:2}")
    sshd_hosts "${hosts[@]}"
    for host in "${hosts[@]}"; do
        awk -v seed="${host: -1}" 'BEGIN {
            srand(seed)
            print "x,y"
            for (i = 0; i < 300; i++) print i % 3 * 100 + 10 * rand() "," 10 * rand()
        }' > "$SSHD_DIR/home/$host/points.csv"
        cp "$SSHD_DIR/home/$host/points.csv" "$host.csv"
    done
    installed "$prefix" meanshift -b 5 --to csv "${hosts[@]/%/.csv}" > alone
    installed "$prefix" tbon-spawn --rsh "$RSH" -w "${hosts[*]}" -k 2 -r peaks-merge --to csv -- \
        meanshift -b 5 points.csv > tree
    equal "$(cut -d, -f1,2 tree)" peak,size 0,400 1,400 2,400
    cmp alone tree
}

source_from_tarball() {
    make -s -C "$ROOT" dist BUILD="$PWD"
    mkdir source
    tar -xzf tbon-*.tar.gz -C source --strip-components 1
}

@test "from a clone: make install gives a working toolchain, and make uninstall takes it away" {
    [ -e "$ROOT/.git" ] || skip 'this is no git repository'
    git clone -q "file://$ROOT" source
    prefix="$PWD/my prefix"
    make -s -C source -j "$(nproc)" install PREFIX="$prefix"
    equal "$(git -C source status --porcelain)" ''
    rm -rf source
    main_job "$prefix" clone{1..4}
    installed "$prefix" "$prefix/share/tbon/examples/case-study.sh"
    [ -f "$prefix/share/man/man1/tbon-spawn.1" ]
    [ -f "$prefix/share/bash-completion/completions/tbon-spawn" ]

    git clone -q "file://$ROOT" source
    make -s -C source uninstall PREFIX="$prefix"
    equal "$(find "$prefix" ! -type d)" ''
}

@test "from the tarball: clang builds it without a warning, and DESTDIR is obeyed" {
    source_from_tarball
    make -s -C source -j "$(nproc)" install CC=clang CFLAGS='-O2 -Werror' DESTDIR="$PWD/stage" \
        PREFIX=/opt/tbon
    rm -rf source
    equal "$(ls stage)" opt
    run -1 grep -rlF "$PWD/stage" stage
    main_job "$PWD/stage/opt/tbon" tarball{1..4}
}

@test "from the package: it names its libraries, and what it holds works" {
    command -v dpkg-deb || skip 'this is not Debian'
    source_from_tarball
    make -s -C source deb CFLAGS=-O0
    mv source/build/tbon_*.deb tbon.deb
    rm -rf source
    contains "$(dpkg-deb --field tbon.deb Depends)" libpng
    dpkg-deb --extract tbon.deb root
    main_job "$PWD/root/usr" package{1..4}
    installed "$PWD/root/usr" meanshift-segment --version
}

@test "without libpng, make builds all but meanshift-segment, and says so" {
    source_from_tarball
    mkdir hidden
    echo '#error absent' > hidden/png.h
    run -0 make -s -C source -j "$(nproc)" CPPFLAGS="-I$PWD/hidden" CFLAGS=-O0
    contains "$output" 'meanshift-segment is left out'
    [ -x source/build/bin/meanshift ]
    [ ! -e source/build/bin/meanshift-segment ]
}
