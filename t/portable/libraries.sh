#!/usr/bin/env bash
# usage: CC=COMPILER t/portable/libraries.sh PREFIX [images]
# Builds zlib, libdeflate and PCRE2, and with `images` libpng and libjpeg, from Debian's sources into
# PREFIX/lib and PREFIX/include, once. Debian's builds serve only this processor and C library.
set -euo pipefail
shopt -s extglob

mkdir -p "$1"
prefix=$(cd "$1" && pwd)
[ ! -e "$prefix/done" ] || exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The machine's archives, as archives of source, in lists of our own.
mkdir -p sources lists/partial
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' |
    sort -u > sources/debian.list
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/sources"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source zlib libdeflate pcre2 > /dev/null

mkdir -p "$prefix/lib" "$prefix/include"
read -ra compiler <<< "$CC"

# archive NAME FLAG... SOURCE...
archive() {
    rm -f ./*.o
    "${compiler[@]}" -O2 -w -ffunction-sections -c "${@:2}"
    ar rcs "$prefix/lib/lib$1.a" ./*.o
}

archive z -DHAVE_UNISTD_H zlib-*/*.c
cp zlib-*/{zlib,zconf}.h "$prefix/include"

archive deflate -I libdeflate-*/ libdeflate-*/lib/*.c
for processor in x86 arm; do
    "${compiler[@]}" -O2 -w -I libdeflate-*/ -c -o $processor.o \
        libdeflate-*/lib/$processor/cpu_features.c
    ar rs "$prefix/lib/libdeflate.a" $processor.o
done
cp libdeflate-*/libdeflate.h "$prefix/include"

if [ "${2-}" = images ]; then
    "${apt[@]}" source libpng1.6 libjpeg-turbo > /dev/null
    cp libpng*/scripts/pnglibconf.h.prebuilt "$prefix/include/pnglibconf.h"
    cp libpng*/{png,pngconf}.h "$prefix/include"
    rm libpng*/pngtest.c
    archive png -I "$prefix/include" libpng*/png*.c
    cmake -S libjpeg-turbo-*/ -B jpeg -DWITH_SIMD=0 -DENABLE_SHARED=0 -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS='-O1 -w' > /dev/null
    cmake --build jpeg --target jpeg-static > /dev/null
    cp jpeg/libjpeg.a "$prefix/lib"
    cp jpeg/jconfig.h libjpeg-turbo-*/{jpeglib,jmorecfg,jerror}.h "$prefix/include"
fi

cd pcre2-*/src
cp config.h.generic config.h
cp pcre2.h.generic pcre2.h
cp pcre2_chartables.c.dist pcre2_chartables.c
archive pcre2-8 -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_JIT -DSUPPORT_UNICODE -DHAVE_MEMMOVE \
    -I. pcre2_!(dftables|fuzzsupport|jit_test|jit_match|jit_misc|printint|ucptables).c
cp pcre2.h "$prefix/include"

touch "$prefix/done"
