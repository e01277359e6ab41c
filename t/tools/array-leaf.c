/*
 * A leaf on the public library. It writes WAVES live waves, each one row with an array `v` of
 * LENGTH times its rank plus one, or with a single number if LENGTH is 0. With `loop`, it reads a
 * wave after each, and goes on with the values of that wave's first column; with `wait`, it
 * reads the wave and keeps its own.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/tbon.h"

struct vector {
    double *values;
    size_t length;
    bool follows;
};

static void row_take(void *context, const struct tbon_row *row)
{
    struct vector *vector = context;
    for (size_t i = 0; vector->follows && i < vector->length && i < row->values->length; i++)
        vector->values[i] = row->values->reals[i];
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: array-leaf WAVES LENGTH [loop|wait]\n", stderr);
        return 2;
    }
    size_t waves = strtoul(argv[1], NULL, 10), length = strtoul(argv[2], NULL, 10);
    bool loops = argc > 3;
    const char *rank = getenv("TBON_RANK");
    struct vector vector = {calloc(length + 1, sizeof(double)), length ? length : 1,
                            loops && strcmp(argv[3], "loop") == 0};
    if (!vector.values)
        return 1;
    for (size_t i = 0; i < vector.length; i++)
        vector.values[i] = rank ? strtod(rank, NULL) + 1 : 1;

    const struct tbon_column out = {"v", length ? TBON_FLOAT_ARRAY : TBON_FLOAT};
    const struct tbon_column in = {"1", TBON_FLOAT_ARRAY};
    struct tbon *tbon = tbon_new();
    tbon_output(tbon, &out, 1, loops ? TBON_LIVE : TBON_LIVE | TBON_BUFFERED);
    if (loops)
        tbon_input(tbon, &in, 1, NULL, 0);
    for (size_t wave = 0; wave < waves && !tbon_error(tbon); wave++) {
        tbon_write_row(tbon, &(struct tbon_value){
                                 .real = *vector.values, .reals = vector.values, .length = length});
        tbon_end_wave(tbon);
        if (loops && !tbon_read_wave(tbon, row_take, &vector))
            tbon_fail(tbon, "the loop ended early");
    }
    int status = tbon_finish(tbon);
    if (tbon_error(tbon))
        fprintf(stderr, "array-leaf: %s\n", tbon_error(tbon));
    tbon_free(tbon);
    free(vector.values);
    return status;
}
