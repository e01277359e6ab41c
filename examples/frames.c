/*
 * usage: frames SECONDS PASSES
 * A soft real-time task, for closed-loop.sh. PAL frames arrive 25 times a second; it blurs each
 * PASSES times and looks for motion against a background. A frame that is not begun before the
 * next arrives is dropped. It prints the frames that arrived, those dropped, and those with motion.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 720, HEIGHT = 576, PIXELS = WIDTH * HEIGHT, RATE = 25, SQUARE = 64 };

static unsigned char images[2][PIXELS], background[PIXELS];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void sleep_until(double moment)
{
    time_t seconds = (time_t)moment;
    struct timespec time = {seconds, (long)((moment - (double)seconds) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* The camera sees a bright square cross a textured ground. */
static void frame_capture(unsigned char *image, long frame)
{
    int left = (int)(frame * 8 % (WIDTH - SQUARE));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            image[y * WIDTH + x] =
                x >= left && x < left + SQUARE && y < SQUARE ? 255 : (x ^ y) & 63;
}

static void frame_blur(const unsigned char *from, unsigned char *to)
{
    for (int at = WIDTH; at < PIXELS - WIDTH; at++)
        to[at] = (from[at - WIDTH] + from[at - 1] + from[at] + from[at + 1] + from[at + WIDTH]) / 5;
}

static int frame_has_motion(const unsigned char *image)
{
    int changed = 0;
    for (int at = 0; at < PIXELS; at++) {
        changed += abs(image[at] - background[at]) > 32;
        background[at] = (unsigned char)((7 * background[at] + image[at]) / 8);
    }
    return changed > SQUARE;
}

int main(int argc, char **argv)
{
    long frames = argc == 3 ? (long)(strtod(argv[1], NULL) * RATE + 0.001) : 0;
    long passes = argc == 3 ? strtol(argv[2], NULL, 10) : 0, dropped = 0, with_motion = 0;
    if (frames < 1 || passes < 1) {
        fputs("usage: frames SECONDS PASSES\n", stderr);
        return 2;
    }
    double start = now();
    for (long frame = 0; frame < frames; frame++) {
        sleep_until(start + (double)frame / RATE);
        if (now() >= start + (double)(frame + 1) / RATE) {
            dropped++;
            continue;
        }
        frame_capture(images[0], frame);
        for (long pass = 0; pass < passes; pass++)
            frame_blur(images[pass % 2], images[1 - pass % 2]);
        with_motion += frame_has_motion(images[passes % 2]);
    }
    sleep_until(start + (double)frames / RATE);
    return printf("%ld,%ld,%ld\n", frames, dropped, with_motion) < 0;
}
