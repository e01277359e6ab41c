#!/bin/bash
# The picture filter beside OpenCV's: our whole process, PNG to PNG, against its one call.
# shellcheck source=t/bench/common.bash
. "$(dirname "$0")/common.bash"
bench_need python3-opencv

for photo in astronaut coffee; do
    cp "$TBON_DATA/photos/$photo.png" in.png
    filter='meanshift-segment --filter-only --spatial 8 --range 16 -o ours.png in.png'
    one_thread=$(bench_seconds "$filter -j 1")
    ours=$(bench_seconds "$filter" 9)
    "$PYTHON" - > peer << 'END'
import statistics, time, cv2
picture, times = cv2.imread("in.png"), []
for run in range(5):
    start = time.perf_counter()
    theirs = cv2.pyrMeanShiftFiltering(picture, 8, 16, maxLevel=0)
    times.append(time.perf_counter() - start)
ours = cv2.imread("ours.png")
# Equal pictures have no finite PSNR; OpenCV gives 361 dB for them.
print(statistics.median(times), cv2.PSNR(ours, theirs), (ours != theirs).any(axis=2).sum())
END
    read -r theirs psnr different < peer
    bench_faster "$photo, filter" "$ours" pyrMeanShiftFiltering "$theirs" 5
    bench_faster "$photo, filter, one thread" "$one_thread" pyrMeanShiftFiltering "$theirs"
    bench_value "$photo, PSNR against OpenCV's picture" dB "$psnr" '>=' 42
    bench_value "$photo, pixels that differ from OpenCV's" '' "$different"
    bench_value "$photo, filter and regions" s \
        "$(bench_seconds 'meanshift-segment -o regions.png in.png')"
done
