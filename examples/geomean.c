/*
 * A reducer in C: the geometric mean of a column, at any node of a tree.
 *
 *     cc -static -o geomean geomean.c $(pkg-config --cflags --libs tbon)
 *     tbon-spawn -n 8 -r './geomean 1' -- seq 100
 *
 * At a leaf it reads the column. Higher up it reads its own output, so that holds what is needed
 * to go on: the count and the sum of the logarithms.
 */
#include <math.h>
#include <stdio.h>

#include <tbon.h>

enum { VALUE, COUNT, LOG_SUM, COLUMNS };

struct total {
    struct tbon *tbon;
    int64_t count;
    double log_sum;
};

static void row_add(void *context, const struct tbon_row *row)
{
    struct total *total = context;
    const struct tbon_value *values = row->values;
    if (!values[LOG_SUM].missing) {
        total->count += values[COUNT].integer;
        total->log_sum += values[LOG_SUM].real;
    } else if (!values[VALUE].missing && values[VALUE].real > 0) {
        total->count++;
        total->log_sum += log(values[VALUE].real);
    } else {
        tbon_fail(total->tbon, "a positive number is needed in that column");
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: geomean COLUMN [FILE...]\n", stderr);
        return 2;
    }
    const struct tbon_column in[COLUMNS] = {{argv[1], TBON_FLOAT | TBON_OPTIONAL},
                                            {"log_count", TBON_INT | TBON_OPTIONAL},
                                            {"log_sum", TBON_FLOAT | TBON_OPTIONAL}};
    const struct tbon_column out[COLUMNS] = {
        {"geomean", TBON_FLOAT}, {"log_count", TBON_INT}, {"log_sum", TBON_FLOAT}};
    struct tbon *tbon = tbon_new();
    tbon_input(tbon, in, COLUMNS, argv + 2, (size_t)argc - 2);
    tbon_output(tbon, out, COLUMNS, 0);

    struct total total = {.tbon = tbon};
    while (tbon_read_wave(tbon, row_add, &total)) {
        double mean = total.count ? exp(total.log_sum / (double)total.count) : 0;
        tbon_write_row(tbon, (struct tbon_value[]){{.missing = total.count == 0, .real = mean},
                                                   {.integer = total.count},
                                                   {.real = total.log_sum}});
        tbon_answer_wave(tbon);
        total = (struct total){.tbon = tbon};
    }

    int status = tbon_finish(tbon);
    if (tbon_error(tbon))
        fprintf(stderr, "geomean: %s\n", tbon_error(tbon));
    tbon_free(tbon);
    return status;
}
