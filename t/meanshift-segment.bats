#!/usr/bin/env bats
load common
load sshd

teardown() {
    [ -z "${SSHD_DIR-}" ] || sshd_stop
}

PICTURES=$ROOT/t/pictures

# flag [NOISE]: 24 x 16 pixels, two thirds red and one third blue.
flag() {
    awk -v noise="${1:-0}" 'function n(v) { return v + int(rand() * (2 * noise + 1)) - noise }
        BEGIN {
            print "P3 24 16 255"
            for (i = 0; i < 24 * 16; i++)
                print i % 24 < 16 ? n(200) " " n(30) " " n(30) : n(20) " " n(40) " " n(220)
        }'
}

# regions COLUMNS ARGUMENT...: those columns of the table, rounded, without the header.
regions() {
    meanshift-segment --to csv "${@:2}" | tail -n +2 | cut -d, -f "$1" |
        awk -F, -v OFS=, '{ for (i = 1; i <= NF; i++) $i = int($i + 0.5); print }'
}

# unchanged ARGUMENT...: only converts the picture.
unchanged() {
    meanshift-segment --filter-only --iterations 0 "$@"
}

# samples COUNT BYTES: the last samples of a raw picture on stdin.
samples() {
    tail -c $(($1 * $2)) | od -An -v --endian=big -t "u$2" | xargs
}

@test "the filter agrees with a plain one on every instruction set, and regions keep their rules" {
    unit segment
}

@test "the table has each region's area, middle, colour and box" {
    equal "$(flag | meanshift-segment --to csv)" \
        region,area,x,y,red,green,blue,alpha,left,top,width,height \
        0,256,7.5,7.5,200,30,30,255,0,0,16,16 1,128,19.5,7.5,20,40,220,255,16,0,8,16
}

@test "noise goes and the edge stays, in either colour space" {
    flag 4 > noisy.ppm
    for space in rgb lab; do
        equal "$(regions 2,9,11 --space $space noisy.ppm)" 256,0,16 128,16,8
        meanshift-segment --filter-only --space $space -o smooth.ppm noisy.ppm
        equal "$(regions 2 --iterations 0 --range 5 --min-area 0 smooth.ppm)" 256 128
    done
    [ "$(regions 2 --iterations 0 --range 5 --min-area 0 noisy.ppm | wc -l)" -gt 50 ]
}

@test "a small region joins the neighbour nearest in colour, and is painted with it" {
    echo 'P2 7 1 255  0 0 0 160 200 200 200' > row.pgm
    equal "$(regions 2,5 --min-area 1 row.pgm)" 3,0 3,200 1,160
    equal "$(meanshift-segment --min-area 2 --to pgm row.pgm | samples 7 1)" '0 0 0 190 190 190 190'
}

@test "a region does not leak along a gradient" {
    { echo 'P2 256 1 255' && seq 0 255; } > ramp.pgm
    [ "$(regions 2 --min-area 1 ramp.pgm | head -n 1)" -le 64 ]
}

@test "a picture, labels and the table come from one run" {
    echo 'P2 5 1 255  9 200 200 200 9' |
        meanshift-segment --min-area 1 -o out.pgm --labels labels.pgm --regions regions.csv > said
    equal "$(samples 5 1 < out.pgm)" '9 200 200 200 9'
    equal "$(samples 5 2 < labels.pgm)" '1 0 0 0 2'
    equal "$(cut -d, -f1,2 regions.csv)" region,area 0,3 1,1 2,1
    [ ! -s said ]
}

@test "more than 65,536 labels are written in colour, with a warning" {
    awk 'BEGIN { print "P1 257 257"; for (i = 0; i < 257 * 257; i++) print i % 2 }' > board.pbm
    fails 0 '65536 * red' meanshift-segment --iterations 0 --min-area 0 --labels l.pnm board.pbm
    equal "$(samples 3 1 < l.pnm)" '1 2 0'
}

@test "grey, colour, alpha and 16 bits pass through PNG unchanged" {
    local types=('' GRAYSCALE GRAYSCALE_ALPHA RGB RGB_ALPHA)
    for channels in 1 2 3 4; do
        for bytes in 1 2; do
            printf 'P7\nWIDTH 3\nHEIGHT 2\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s\nENDHDR\n' \
                $channels $((256 ** bytes - 1)) "${types[channels]}" > in.pam
            printf %s {a..z} {A..Z} | head -c $((6 * channels * bytes)) >> in.pam
            unchanged --to png in.pam | unchanged --to pam | cmp - in.pam
        done
    done
}

@test "other programs' palette, interlaced, one-bit, 16-bit and progressive files are read" {
    equal "$(regions 2,5,8 "$PICTURES/palette-interlaced-transparent.png")" 256,200,255 128,0,0
    equal "$(unchanged --to pgm "$PICTURES/one-bit.png" | samples 3 1)" '0 255 255'
    equal "$(unchanged --to pgm "$PICTURES/grey-16.png" | samples 2 2)" '1000 65000'
    equal "$(regions 2,9 "$PICTURES/progressive.jpg")" 256,0 128,16
}

@test "the range means the same at 16 bits" {
    equal "$(echo 'P2 2 1 65535 0 3855' | meanshift-segment --filter-only --to pgm | samples 2 2)" \
        '1928 1928'
    equal "$(echo 'P2 2 1 65535 0 4369' | meanshift-segment --filter-only --to pgm | samples 2 2)" \
        '0 4369'
}

@test "alpha that a format cannot hold is put on white, with a warning" {
    fails 0 'put on white' unchanged -o out.ppm "$PICTURES/palette-interlaced-transparent.png"
    equal "$(regions 5-7 out.ppm)" 200,30,30 255,255,255
}

@test "a JPEG is turned upright, in both byte orders of Exif" {
    echo 'P2 3 2 255  255 0 0  0 0 0' | unchanged -o stored.jpg
    local corners=('' '0,0' '2,0' '2,1' '0,1' '0,0' '1,0' '1,2' '0,2') exif
    for turn in 1 2 3 4 5 6 7 8; do
        for exif in "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x0$turn\0\0" \
            "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x0$turn\0\0\0"; do
            { printf '\xff\xd8\xff\xe1\0\x1eExif\0\0%b' "$exif" && tail -c +3 stored.jpg; } > in.jpg
            equal "$(regions 9,10 --range 60 --min-area 1 in.jpg | tail -n +2)" "${corners[turn]}"
        done
    done
}

@test "the number of threads changes nothing" {
    flag 20 > noisy.ppm
    meanshift-segment -j 1 -o one.png noisy.ppm
    meanshift-segment -j 5 --to png noisy.ppm | cmp - one.png
}

@test "a cut or foreign file is an error, and the old output stays" {
    echo old > out.png
    for format in png jpg ppm; do
        flag 20 | unchanged -o whole.$format
        head -c -20 whole.$format > in
        fails 1 'meanshift-segment: in: ' meanshift-segment -o out.png in
    done
    fails 1 'not a PNG, JPEG or PNM' meanshift-segment -o out.png <<< GIF89a
    fails 1 'the file is empty' meanshift-segment -o out.png < /dev/null
    fails 1 'row 1 has a sample over' meanshift-segment -o out.png <<< 'P2 1 1 9 10'
    equal "$(cat out.png)" old
    flag | fails 1 'No space left' meanshift-segment --to png -o /dev/full
}

@test "a picture over the limit is refused from its header, in little memory" {
    [ -n "${TBON_SANITIZED-}" ] || ulimit -v 100000
    fails 1 '100000 x 100000 pixels is over the limit' \
        meanshift-segment "$PICTURES/claims-100000-square.png"
    fails 1 'over the limit' meanshift-segment <<< 'P6 16385 16384 255'
    fails 1 'over the limit' meanshift-segment <<< 'P5 999999999 1 255'
    fails 1 'cut short' meanshift-segment <<< 'P6 16384 16384 255'
    printf '\xff\xd8\xff\xc0\0\x0b\x08\xf0\0\xf0\0\x01\x01\x11\0\xff\xda\0\x08\x01\x01\0\0\x3f\0' |
        fails 1 '61440 x 61440 pixels is over the limit' meanshift-segment
}

@test "outputs that make no sense are wrong usage" {
    fails 2 'names no format' meanshift-segment -o out.gif in.png
    fails 2 '--filter-only makes a picture' meanshift-segment --filter-only in.png
    fails 2 '--labels takes' meanshift-segment --labels labels.jpg in.png
    fails 2 'give one picture' meanshift-segment in.png out.png
    fails 2 '--spatial' meanshift-segment --spatial 0 in.png
}

@test "the folder example does every picture, whatever its name, and names a bad one" {
    mkdir from
    # shellcheck disable=SC2016
    local odd='-it'\''s $(touch x) {}.PPM'
    flag > "from/$odd"
    cp "$PICTURES/progressive.jpg" from/a.jpg
    echo notes > from/notes.txt
    "$ROOT/examples/segment-folder.sh" from 'to {}'
    equal "$(ls 'to {}')" "$odd.csv" "$odd.png" a.jpg.csv a.jpg.png
    equal "$(regions 2 "to {}/$odd.png")" 256 128

    echo broken > from/b.png
    fails 1 'b.png: not a PNG' "$ROOT/examples/segment-folder.sh" from merged --min-area 200
    equal "$(cut -d, -f2 merged/a.jpg.csv)" area 384
}

@test "the palette example finds the colours of pictures on hosts that have nothing installed" {
    sshd_start "$PWD/sshd"
    sshd_hosts cam1 cam2 cam3
    flag > sshd/home/cam1/a.ppm
    flag > 'sshd/home/cam2/a b.ppm'
    flag > sshd/home/cam2/c.ppm
    { echo 'P3 24 16 255' && yes '0 255 0' | head -n 384; } > sshd/home/cam3/a.ppm
    run -0 "$ROOT/examples/palette.sh" '*.ppm' -w 'cam[1-3]' -k 2 --rsh "$RSH"
    equal "$(sort <<< "$output")" '#00ff00,25.0%' '#1428dc,25.0%' '#c81e1e,50.0%' colour,share

    echo broken > sshd/home/cam3/b.ppm
    fails 3 'b.ppm: not a PNG' "$ROOT/examples/palette.sh" '*.ppm' -w 'cam[1-3]' --rsh "$RSH"
}

@test "a JPEG with padding before its end marker is read, and so is a CMYK one" {
    { head -c -2 "$ROOT/t/pictures/cmyk.jpg" && head -c 40 /dev/zero && printf '\377\331'; } > padded.jpg
    for picture in "$ROOT/t/pictures/cmyk.jpg" padded.jpg; do
        equal "$(meanshift-segment "$picture" | tbon-cat -c area,red,green,blue)" \
            area,red,green,blue 64,255,0,0 64,0,128,128
    done
}

@test "--outline draws the borders of regions over the picture" {
    echo 'P2 4 1 255 200 201 100 101' > in.pgm
    meanshift-segment --min-area 0 --outline -o out.pgm in.pgm
    equal "$(tail -c 4 out.pgm | od -An -tu1 | xargs)" '200 0 100 101'
    fails 2 'on a picture' meanshift-segment --outline in.pgm
}

@test "by default a region is at least a 1,200th of the picture" {
    awk 'BEGIN { print "P2 240 200 255"
        for (i = 0; i < 48000; i++) print (i % 240 < 6 && i < 240 * 6 ? 0 : 200) }' > in.pgm
    equal "$(meanshift-segment in.pgm | tbon-cat -c area)" area 48000
    equal "$(meanshift-segment --min-area 20 in.pgm | tbon-cat -c area)" area 47964 36
}
