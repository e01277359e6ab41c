#!/usr/bin/env bats
load common

# plot ARGUMENT...: draws out.svg, which must be XML in which every coordinate is a number.
plot() {
    tbon-plot -o out.svg "$@"
    xmllint --noout out.svg
    run -1 grep -E '="[^"]*(nan|inf)' out.svg
}

# query XPATH: on out.svg, without its namespace.
query() {
    sed 's/ xmlns="[^"]*"//' out.svg | xmllint --xpath "$1" -
}

title() { query 'string(/svg/title)'; }
texts() { query '//text/text()'; }
# shows TEXT...: each is the whole of some text in the picture.
shows() {
    local text all
    all=$'\n'$(texts)$'\n'
    for text; do
        contains "$all" $'\n'"$text"$'\n' || return
    done
}

# tick TEXT: where the label is across the page.
tick() { query "string(//text[@text-anchor='middle'][.='$1']/@x)"; }

@test "a peak is drawn where the axis says that it is, over its density" {
    printf '%s\n' x,y 0,0 0,0 0,0 100,100 100,100 | meanshift -b 10 | plot
    equal "$(title)" '2 peaks at bandwidth 10'
    shows x y 'relative density'
    near "$(query 'string(//circle[1]/@cx)')" "$(tick 0)" 0.11
    near "$(query 'string(//circle[2]/@cx)')" "$(tick 100)" 0.11
    equal "$(query 'count(//path[@fill-opacity][@d != ""])')" 10
}

@test "peaks of one or many coordinates, and centroids, are drawn" {
    peaks-synth --points 900 --clusters 3 --dimensions 5 -o points.csv
    meanshift -b 40 points.csv | plot
    shows 'Seen along two of 5 coordinates: x1 and x2.'
    meanshift -b 40 -c 1 points.csv | plot
    shows 'density, as a share of the highest'
    tbon-kmeans --clusters 3 points.csv | plot
    shows '3 peaks' 'peak (area: size)'
}

@test "longitude goes across, whatever the columns are called" {
    printf '%s\n' a,b 60,20 61,22 | meanshift --geo -b 9000 | plot
    equal "$(title)" '2 peaks at bandwidth 9000 m'
    equal "$(query 'string(//text[@transform])')" a
}

@test "numbers of peaks do not cover each other" {
    { echo peak,size,x,y && seq -f %g,1,5,5 700 709 && echo 710,1,9,9; } | plot
    equal "$(texts | grep -E '^7[01].$' | uniq | xargs)" '700 701 702 703 710'
}

@test "labelled points have a colour for each peak, and those without one are counted" {
    peaks-synth --points 900 --clusters 3 -o points.csv
    meanshift -b 30 points.csv > peaks.rec
    echo 9000,9000 >> points.csv
    peaks-label --max-distance 500 peaks.rec points.csv | plot
    shows '901 points of 3 peaks' 'no peak (1)'
    equal "$(query '//path[contains(@d, "h.01")]/@stroke' | sort -u | wc -l)" 4
}

@test "a histogram's bars have its edges and heights" {
    printf '%s\n' ms 1 12 13 14 | tbon-reduce hist:ms:10 | plot
    equal "$(title)" 'Histogram of ms, in bins of 10'
    # The outline rises and falls at each edge, from the foot of the first.
    read -ra at <<< "$(query 'string(//path[@fill-opacity]/@d)' | sed 's/^[^L]*//; s/L/ /g')"
    near "${at[4]}" "$(tick 10)" 0.11
    near "$(awk "BEGIN { print (${at[1]} - ${at[-3]}) / (${at[1]} - ${at[3]}) }")" 3 0.01
}

@test "waves are a series, with a line for each group, from records or from text" {
    seq 40 | awk 'BEGIN { print "status,ms" } { print 200 + $1 % 2 * 204 "," $1 }' > in.csv
    tbon-reduce --every 10 -g status mean:ms in.csv | plot
    shows 'mean_ms by wave' status 200 404
    tbon-reduce --every 10 -g status mean:ms --to csv in.csv | tbon-plot | cmp - out.svg
}

@test "groups are bars, even if they are numbers, and top is drawn by its column" {
    printf '%s\n' status,path,ms 200,/a,1 200,/b,7 404,/c,2 > in.csv
    tbon-reduce -g status count in.csv | plot
    shows 'count by status' 200 404
    near "$(query '//g[title=2]/rect/@width div //g[title=1]/rect/@width')" 2 0.01
    tbon-reduce top:ms:2 in.csv | plot
    shows 'ms by path' /b /c
}

@test "times go across and are shown as times; a sweep has a logarithmic axis" {
    printf '%s\n' load,time 1,2024-03-01T10:00:00Z 3,2024-03-01T10:30:00Z 2,2024-03-01T11:00:00Z | plot
    shows 'load by time' 10:30 'time (UTC, from 2024-03-01)'
    printf '%s\n' h,peaks 1,9 10,4 100,2 1000,1 | plot
    near "$(tick 10)" "$(awk "BEGIN { print ($(tick 1) + $(tick 100)) / 2 }")" 0.11
}

@test "a tree shows each state, and a table that is no tree is an error" {
    printf '%s\n' host,parent,state,cpu top,,ok,1 007,top,ok,2 b,007,lost, c,007,timeout, | plot
    shows 'A tree of 4 nodes, 2 deep' 007 'ok (2)' 'lost (1)' 'timeout (1)' 'cpu (s)'
    { echo host,parent,state && echo r,,ok && seq -f n%g,r,ok 500 && echo bad,r,failed; } | plot
    shows 'Not ok: bad.'
    printf '%s\n' host,parent r, a,nobody | fails 1 "'nobody' is the host of no row" tbon-plot
    printf '%s\n' host,parent r, a,b b,a | fails 1 'row 2' tbon-plot
}

@test "options choose the kind, columns, titles and size" {
    printf '%s\n' a,b,c,who 1,5,2,p 2,6,4,p 3,7,8,q > in.csv
    plot --kind points --x c --y b -g who --title T --x-title X --y-title Y --size 400x300 in.csv
    shows T X Y who p q
    equal "$(query 'concat(/svg/@width, "x", /svg/@height)')" 400x300
    fails 2 '--kind takes' tbon-plot --kind pie in.csv
    fails 1 'needs the columns bin and count' tbon-plot --kind hist in.csv
    fails 1 "'p' in column who is not a number" tbon-plot --y who in.csv
    fails 2 'the picture is SVG' tbon-plot -o out.png in.csv
}

@test "what is left out, or taken as text, is noted in the picture" {
    printf '%s\n' x,y 1,1 2,0 3,NA 4,9 | plot --log y
    shows 'Values left out, being missing or off the scale: 2.'
    printf '%s\n' x,y,z 1,1,1 2,oops,2 3,3,3 | plot
    shows "Column y is taken as text: 'oops' is not a number."
    printf '%s\n' 'x;y' '1;1,000,000' '2;2,000,000' | plot
    shows "Column y is taken as text: '1,000,000' is not a number."
    { echo name,count && seq 70 | sed 's/.*/n&,&/'; } | plot
    shows 'These are the 50 of 70 rows that have the largest count.' n70 n21
}

@test "extreme, equal and absent values give a sound picture of every kind" {
    for header in x,y,z peak,size,x bin,count,z wave,a,b scale,speedup,efficiency scale,psi,throughput \
        scale,measured,predicted node,load,node_load x,y,peak; do
        for rows in '' 0,0,0 '1,1e308,-1e308 2,5e-324,1e308' 'nan,inf,-inf 1,,' \
            '1e15,1,1 1000000000000001,1,1.0000000000000002' '-1,-2,-3 -1,-2,-3'; do
            # shellcheck disable=SC2086
            printf '%s\n' $header $rows > in.csv
            tbon-plot in.csv
            tbon-plot --log xy in.csv
        done
    done > all
    equal "$(grep -c '^</svg>' all)" 108
    run -1 grep -E '="[^"]*(nan|inf|[0-9]{7})[^"]*"' <(grep -v xmlns all)
}

@test "hostile text stays text in every place" {
    local evil=$'</text><script>&"\'\e[2J\xe2\x80\xae]]>%n' quoted
    quoted=\"${evil//\"/\"\"}\"
    for table in "$quoted,count|$quoted,1" "host,parent,state|$quoted,,$quoted" \
        "node,type,load,node_load|$quoted,$quoted,1,1" "wave,who,$quoted|0,$quoted,1" \
        "peak,size,$quoted|0,1,1" "who,bin,count|$quoted,1,1"; do
        tr '|' '\n' <<< "$table" | plot --header --size 2000x500 --title "$evil"$'\xff' --x-title "$evil"
        equal "$(title)" '</text><script>&"'\''�[2J�]]>%n�'
        equal "$(query 'count(//script)')" 0
        run -1 grep '[^ -~]' out.svg
    done
}

@test "the picture does not grow with the rows" {
    peaks-synth --points 200000 --clusters 1 > points.rec
    plot points.rec
    [ "$(wc -c < out.svg)" -lt 1000000 ]
    plot --kind lines points.rec
    [ "$(wc -c < out.svg)" -lt 200000 ]
}

@test "input that is empty or cut is an error, and the old picture stays" {
    echo old > out.svg
    fails 1 'the input is empty' tbon-plot -o out.svg < /dev/null
    peaks-synth --points 100 | head -c -3 | fails 1 'tbon-plot: ' tbon-plot -o out.svg
    equal "$(cat out.svg)" old
    seq 3 | fails 1 'No space left' tbon-plot -o /dev/full
}

@test "the statistics of a real tree are drawn, and a partial result says that it is" {
    # shellcheck disable=SC2016
    run -3 tbon-spawn -n 4 -k 2 --stats stats.csv -o result.rec -r 'tbon-reduce hist:1:1' -- \
        '[ $TBON_RANK = 3 ] && kill -9 $$; echo $TBON_RANK'
    plot stats.csv
    shows 'A tree of 7 nodes, 2 deep' 'ok (6)' 'failed (1)' localhost:3
    fails 3 localhost:3 tbon-plot -o out.svg result.rec
    shows 'Partial: 1 of 4 leaves are missing.'
}

@test "a placement has a bar a node, with the non-linear excess hatched and overloads counted" {
    printf '%s\n' task,load a,0.40 b,0.35 c,0.25 d,0.2 > tasks.csv
    printf '%s\n' type,streams,factor pal,2,1.1 pal,3,1.25 > eta.csv
    mbfd-place --nodes 'n[1-2]' --eta eta.csv --algorithm bfd tasks.csv | plot
    shows '4 tasks on 2 nodes' 'non-linear excess' 'Nodes over capacity 1: 1.'
    local bar="//g[title='n1: 1.25']/rect"
    near "$(query "${bar}[@fill='url(#hatch)']/@height div sum($bar/@height)")" 0.2 0.005
    equal "$(query "count(//g[title='n2: 0.2']/rect)")" 1
}

@test "every result of scalability is drawn, a curve for each group" {
    printf '%s\n' how,scale,throughput {a,b},1,10 {a,b},2,18 {a,b},4,29 {a,b},8,35 {a,b},16,30 > in.csv
    scalability -g how in.csv | plot
    shows 'scalability (psi)' throughput ideal how a b
    scalability -g how --time throughput in.csv | plot
    shows speed-up efficiency
    scalability -g how --predict measured,1-20 in.csv | plot
    shows measured fit '95% band'
    equal "$(query 'count(//polygon)')" $((5 + 1))
    scalability --fit usl in.csv | plot
    shows peak
    contains "$(texts)" 'alpha 0.0'
}

@test "a map across the date line is in one piece" {
    printf '%s\n' lat,lon,peak 10,178,0 13,179.5,0 12,-179,1 11,-177.5,1 > in.csv
    meanshift --geo -b 50km in.csv > peaks.rec
    for input in in.csv peaks.rec; do
        plot $input
        shows 178 180 -178
    done
}

@test "a map of the world stays within the poles" {
    printf '%s\n' lat,lon -80,-170 0,-60 30,60 85,170 | meanshift --geo -b 500km > peaks.rec
    plot peaks.rec
    shows 80 -80
    equal "$(query 'count(//text[. = "100" or . = "-100"])')" 0
}

@test "points with four coordinates say which two are shown" {
    printf '%s\n' a,b,c,d,peak 1,5,2,0,0 2,4,4,1,0 0,7,8,3,1 > in.csv
    plot in.csv
    shows 'Seen along two of 4 coordinates: a and b.'
}

@test "seconds since 1970 in one file and ISO times in another share an axis" {
    printf '%s\n' time,load 1700000000,1 1700003600,2 > a.csv
    printf '%s\n' time,load 2023-11-15T00:13:20Z,3 2023-11-15T01:13:20Z,1 > b.csv
    for order in 'a.csv b.csv' 'b.csv a.csv'; do
        # shellcheck disable=SC2086
        plot $order
        shows 23:00 01:00
    done
}
