#!/usr/bin/env bats
# The public library, as tbon(3) describes it.
load common

# build SOURCE PROGRAM: as a user would, with the flags of the pkg-config file.
build() {
    local flags
    mkdir -p prefix/include prefix/lib
    cp "$ROOT/lib/api/tbon.h" prefix/include
    cp "$TBON_BUILD/lib/libtbon.a" prefix/lib
    sed 's/@PREFIX@/prefix/; s/@VERSION@/1/' "$ROOT/share/tbon.pc.in" > tbon.pc
    read -ra flags < <(PKG_CONFIG_PATH=. pkg-config --cflags --libs tbon)
    case ${TBON_SANITIZED-} in
    address) flags+=('-fsanitize=address,undefined') ;;
    thread) flags+=(-fsanitize=thread) ;;
    esac
    "${CC:-cc}" -Wall -Wextra -Werror -o "$2" "$1" "${flags[@]}"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build "$ROOT/examples/geomean.c" geomean
    export PATH=$BATS_FILE_TMPDIR:$PATH
}

@test "the example reads text and its own output, to the same answer" {
    printf 'x\n2\n8\n' > a.csv
    printf 'x\n4\n1\n16\n' > b.csv
    near "$(geomean x a.csv b.csv | tbon-cat -c geomean | tail -1)" 4 1e-12
    geomean x <(geomean x a.csv) <(geomean x b.csv | geomean x) > all.rec
    near "$(tbon-cat -c geomean all.rec | tail -1)" 4 1e-12
    equal "$(tbon-cat --waves -c log_count all.rec)" wave,leaves,log_count 0,2,5
}

@test "the example reduces at every node of a tree" {
    # shellcheck disable=SC2016
    tbon-spawn -n 5 -k 2 -r 'geomean 1' --to rec -- 'echo $((1 << TBON_RANK))' > tree.rec
    near "$(tbon-cat -c geomean tree.rec | tail -1)" 4 1e-12
    equal "$(tbon-cat --coverage tree.rec)" wave,leaves,missing 0,5,
}

@test "a filter's own failure names the row, and leaves no whole stream" {
    printf 'x\n2\n-1\n' > bad.csv
    fails 1 'geomean: bad.csv:3: a positive number is needed' geomean x bad.csv
    fails 1 'stdin: empty' tbon-cat --check < <(geomean x bad.csv)
    fails 1 'stdout: No space left' sh -c 'echo 1 | geomean 1 > /dev/full'
}

@test "the manual's leaf builds, and each of its waves arrives at once" {
    sed -n '/^#include <stdlib.h>/,/^}/p' "$ROOT/man/tbon.3" | sed 's/sleep(1)/usleep(10000)/' > leaf.c
    build leaf.c leaf
    equal "$(./leaf | tbon-cat | head -3 | cut -d, -f1,2)" wave,leaves 0,1 1,1
}

@test "values of every type pass through, missing ones too" {
    sample=$ROOT/t/samples/v1-types.rec
    equal "$(unit api 0 int:1 single:2 double:3 text:4 ints:5 singles:6 doubles:7 < "$sample" | tbon-cat --to json)" \
        "$(tbon-cat --to json "$sample")"
    seq 300000 > many.txt
    unit api 4 1:1 < many.txt | tbon-cat | tail -n +2 | cmp - <(seq 300000)
}

@test "values become the type that is asked for, or are an error" {
    equal "$(printf 'a,b,c\n2.0,3,007\n' | unit api 0 a:1 b:7 c:4 d:0x103 | tbon-cat --to json)" \
        '{"a":2,"b":[3],"c":"007","d":null}'
    fails 1 "stdin:2: column 'a' is not a 64-bit integer" unit api 0 a:1 <<< $'a\n2.5'
    fails 1 "stdin: no column 'b'" unit api 0 b:1 <<< $'a\n2'
    fails 1 'holds arrays' unit api 0 doubles:3 < "$ROOT/t/samples/v1-types.rec"
}

@test "a filter passes on each wave's number and leaves, and exits 3 if some are missing" {
    status=0
    unit api 0 load:1 < "$ROOT/t/samples/v1-live.rec" > out.rec || status=$?
    equal "$status" 3
    run -3 tbon-cat --coverage --quiet out.rec
    equal "$output" wave,leaves,missing 0,2, 1,1,n2
}

@test "a leaf in a loop answers each wave that it reads" {
    mkfifo back
    # shellcheck disable=SC2094
    timeout 60 array-leaf 3 2 loop < back | tbon-reduce sum:v | tee -p seen.rec > back
    equal "$(tbon-cat seen.rec)" wave,leaves,sum_v '0,1,1 1' '1,1,1 1' '2,1,1 1'
}

@test "the library has no global name but its own" {
    equal "$(nm -g --defined-only "$TBON_BUILD/lib/libtbon.a" | awk 'NF == 3 { print $3 }' | sort)" \
        "$(grep -oE 'tbon_[a-z_]+\(' "$ROOT/lib/api/tbon.h" | tr -d '(' | sort -u)"
}
