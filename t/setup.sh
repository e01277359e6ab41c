#!/bin/sh
# usage: sh t/setup.sh [GROUP|PACKAGE...]
# Gets what the table below lists and this machine lacks; by default, what the build needs.
# On Debian it installs packages, with sudo unless run by root; elsewhere it names them.
# No service is started or enabled: a package that would do so, or that depends on one that would
# (parallel, on sysstat), is only unpacked, under build/.
set -eu

unpacked=$(cd "$(dirname "$0")/.." && pwd)/build/unpacked
PATH=$PATH:/usr/sbin:/sbin
CC=${CC:-cc}

# group, Debian's package, what to do with it, and the test of whether it is needless
# shellcheck disable=SC2016
table='
build  make            install has_program make
build  gcc             install has_program ${CC%% *}
build  libc6-dev       install has_header stdio.h
build  zlib1g-dev      install has_header zlib.h
build  libdeflate-dev  install has_header libdeflate.h
build  libpcre2-dev    install has_program pcre2-config
build  libpng-dev      install has_header png.h
build  libjpeg-dev     install has_header jpeglib.h
test   bats            install has_program bats
test   perl            install perl -MFile::Glob -MIPC::Open3 -MPOSIX -MTime::HiRes -e 1
test   parallel        unpack  has_program parallel
test   procps          install has_program pgrep
test   pkgconf         install has_program pkg-config
test   strace          install has_program strace
test   sqlite3         install has_program sqlite3
test   clustershell    install has_program nodeset
test   genders         install has_program nodeattr
test   prometheus      unpack  has_program promtool
test   hyperfine       install has_program hyperfine
test   sudo            install has_program sudo
test   tcsh            install has_program tcsh
test   sysstat         unpack  has_program iostat
test   time            install test -x /usr/bin/time
test   libxml2-utils   install has_program xmllint
test   mandoc          install has_program mandoc
test   openssh-client  install has_program ssh
test   openssh-server  unpack  has_program sshd
test   libnss-wrapper  unpack  has_library libnss_wrapper.so
lint   clang-format    install has_program clang-format
lint   clang-tidy      install has_program clang-tidy
lint   shellcheck      install has_program shellcheck
lint   mandoc          install has_program mandoc
fuzz   clang           install has_program clang
fuzz   libclang-rt-dev install has_fuzzer
dist   git             install has_program git
dist   dpkg-dev        install has_program dpkg-shlibdeps
portable dpkg-dev      install has_program dpkg-source
portable cmake         install has_program cmake
portable musl-tools    install has_program musl-gcc
portable qemu-user     install has_program qemu-aarch64
portable gcc-aarch64-linux-gnu install has_program aarch64-linux-gnu-gcc
portable libc6-dev-arm64-cross install has_header stdio.h aarch64-linux-gnu-gcc
netns  iproute2        install has_program ip
netns  nftables        install has_program nft
slurm  iproute2        install has_program ip
slurm  slurm-wlm-basic-plugins unpack has_program srun
slurm  slurm-client    unpack  has_program srun
slurm  slurmctld       unpack  has_program slurmctld
slurm  slurmd          unpack  has_program slurmd
slurm  munge           unpack  has_program munged
bench  coinor-cbc      install has_program cbc
bench  time            install test -x /usr/bin/time
peers  mawk            install has_program mawk
peers  datamash        install has_program datamash
peers  pdsh            install has_program pdsh
peers  openmpi-bin     install has_program mpirun
peers  libopenmpi-dev  install has_header mpi.h mpicc
peers  python3-sklearn install has_module sklearn
peers  python3-opencv  install has_module cv2
'

has_program() { command -v "$1"; }
has_header() { printf '#include <stdio.h>\n#include <%s>\n' "$1" | ${2:-$CC} -E -x c -; }
has_library() { [ -z "$(LD_PRELOAD=$1 env true 2>&1)" ]; }
has_module() { /usr/bin/python3 -c "import $1"; }
has_fuzzer() { ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*; }
has_package() { dpkg-query -W -f '${Status}\n' "$1" 2> /dev/null | grep -q 'ok installed'; }

fail() {
    echo "setup: $*" >&2
    exit 1
}

# missing ACTION NAME...: the packages that the names call for and that are not here.
missing() {
    wanted=$1
    shift
    echo "$table" | while read -r group package action probe; do
        case " $* " in *" $group "* | *" $package "*) ;; *) continue ;; esac
        [ "$action" = "$wanted" ] || continue
        [ ! -e "$unpacked/$package.done" ] || continue
        eval "$probe" > /dev/null 2>&1 || printf '%s ' "$package"
    done
}

apt_as_root() {
    set -- env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get -q -y -o DPkg::Lock::Timeout=300 "$@"
    [ "$(id -u)" = 0 ] || set -- sudo "$@"
    "$@" < /dev/null >&2
}

updated=
update_once() {
    [ -n "$updated" ] || apt_as_root update || echo 'setup: going on with the old package lists' >&2
    updated=yes
}

install_packages() {
    [ $# -gt 0 ] || return 0
    echo "setup: installing $*" >&2
    update_once
    apt_as_root install --no-install-recommends "$@" || fail "as root, install these packages: $*"
}

absent_libraries() {
    for package in "$unpacked"/*.deb; do
        dpkg-deb --field "$package" Depends | tr , '\n' | awk '$1 ~ /^lib/ { print $1 }'
    done | sort -u | while read -r library; do
        has_package "$library" || echo "$library"
    done
}

unpack_packages() {
    [ $# -gt 0 ] || return 0
    echo "setup: unpacking $* in $unpacked" >&2
    mkdir -p "$unpacked"
    cd "$unpacked"
    download="apt-get -qq -o APT::Sandbox::User=$(id -un) download $*"
    $download 2> /dev/null || { update_once && $download; } || fail "cannot download $*"
    # shellcheck disable=SC2046
    install_packages $(absent_libraries)
    for package; do
        dpkg-deb --extract "$package"_*.deb .
        mv "$package"_*.deb "$package.done"
    done
}

[ $# -gt 0 ] || set -- build
for name; do
    echo "$table" | awk -v name="$name" '$1 == name || $2 == name { found = 1 } END { exit !found }' ||
        fail "$name is no group or package that $0 lists"
done
to_install=$(missing install "$@")
to_unpack=$(missing unpack "$@")
[ -n "$to_install$to_unpack" ] || exit 0
has_program apt-get > /dev/null ||
    fail "install what Debian calls these packages, and try again: $to_install$to_unpack"
# shellcheck disable=SC2086
{
    install_packages $to_install
    unpack_packages $to_unpack
}
