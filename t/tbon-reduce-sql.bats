#!/usr/bin/env bats
# What tbon-reduce has for SQL: more measures, first, and work that passes its memory.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' k,x,y,s a,1,2,pear a,2,4.5,fig b,10,,fig > 0.csv
    printf '%s\n' k,x,y,s a,4,8,fig b,9,1,kiwi ,5,1, > 1.csv
}

# gives ARGUMENTS LINE...: for the two files as one input, and for their merged state.
gives() {
    local reduce
    read -ra reduce <<< "tbon-reduce $1"
    equal "$({ cat 0.csv && tail -n +2 1.csv; } | "${reduce[@]}" --to csv)" "${@:2}"
    equal "$({ "${reduce[@]}" 1.csv && "${reduce[@]}" 0.csv; } | "${reduce[@]}" --to csv)" "${@:2}"
}

@test "exact quantiles interpolate, and unique counts texts" {
    gives 'quantile:x:0,quantile:x:0.5,q=quantile:x:0.9,unique:s' \
        quantile0_x,quantile0.5_x,q,unique_s 1,4.5,9.5,3
}

@test "corr takes the rows that have both, and varp is of the population" {
    gives '-g k --where k=b varp:x,sdp:x,corr:x:y' k,varp_x,sdp_x,corr_x_y b,0.25,0.5,nan
    gives '--set z=7-3*x --where y>1 r=corr:x:z' r -1
}

@test "least, greatest, argmin and argmax go by the order of values, and keep the spelling" {
    gives 'least:s,greatest:x,argmin:x:y,argmax:y:x' least_s,greatest_x,argmin_x_y,argmax_y_x fig,10,5,1
    equal "$(printf '%s\n' v 2 1.50 10.0 1e1 1.5 10 | tbon-reduce --to csv least,greatest)" \
        least_v,greatest_v 1.5,1e1
    equal "$(printf '%s\n' v 900M 1G 2048 | tbon-reduce --to csv least,greatest)" least_v,greatest_v 2048,1G
    printf '%s\n' v 1.9 1.10 1.2.3 > versions
    fails 1 'both numbers and versions' tbon-reduce greatest:v versions
}

@test "first keeps and numbers the first rows of each group" {
    gives '--sql -g k --order y:desc,x --keep x --number n first:2' k,x,n a,4,1 a,2,2 b,9,1 b,10,2 ,5,1
    gives '--keep s --number n top:x:2' s,n fig,1 kiwi,2
    fails 2 'first and --order go together' tbon-reduce first:2 0.csv
    fails 2 'goes with top and first' tbon-reduce --number n concat 0.csv
}

@test "state is refused by a command that would have computed other rows, and --final has none" {
    tbon-reduce --set z=x+1 sum:z 0.csv > state
    fails 1 'made with another --where or --set' tbon-reduce --set z=x+2 sum:z state
    equal "$(tbon-reduce --final -g k count 0.csv | tbon-reduce -g k count --to csv)" k,count a,1 b,1
}

@test "what passes the memory waits on disk, and gives the same bytes" {
    seq 40000 | awk 'BEGIN { print "k,big,v,s" }
        { print "k" $1 * 7919 % 9001 "," $1 % 2 "," $1 * 104729 % 39989 / 8 ",text-" $1 * 31 % 30011 }' > in.csv
    mkdir spill
    for words in '-g k,s count,sum:v,sd:v,p90:v,greatest:s,argmin:s:v,corr:v:big' \
        '-g big quantile:v:0.3,unique:s' 'quantile:v:0.3,unique:s' \
        '-g k --order v:desc first:2' '-g k concat' concat; do
        read -ra reduce <<< "tbon-reduce $words"
        "${reduce[@]}" -j 1 in.csv > expected
        TBON_MEMORY=100K TMPDIR=spill "${reduce[@]}" -j 3 in.csv | cmp - expected
        TBON_MEMORY=100K TMPDIR=spill "${reduce[@]}" expected | cmp - expected
        TBON_MEMORY=100K TMPDIR=absent fails 1 'cannot be kept in absent' "${reduce[@]}" in.csv
    done
    rmdir spill
    TBON_MEMORY=lots fails 2 'TBON_MEMORY takes a size' tbon-reduce count in.csv
}
