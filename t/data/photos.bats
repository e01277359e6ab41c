#!/usr/bin/env bats
load ../common

# digest PHOTO: of the filtered picture's RGB bytes.
digest() {
    meanshift-segment --filter-only --spatial 8 --range 16 --to ppm "$TBON_DATA/photos/$1.png" |
        tail -n +4 | md5sum | cut -d' ' -f1
}

# The digests are of pyrMeanShiftFiltering(photo, 8, 16, maxLevel=0) in OpenCV 4.6.0.
@test "the filter gives OpenCV's picture, to the bit" {
    equal "$(digest astronaut)" 2e86e47040e60a23307638abf459a502
    equal "$(digest coffee)" 0f21f208a3e39a4f3c4c2eda179c482f
}
