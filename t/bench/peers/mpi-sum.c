/*
 * usage: mpi-sum [KIND WAVES LENGTH]...
 * What t/tools/array-leaf.c does under a tree, in MPI. For each three words it prints the median
 * time of WAVES sums of LENGTH numbers; where KIND is `loop`, each sum is broadcast before the
 * next. Without arguments it makes one sum and exits.
 */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH_MAX = 1024 };

static double waves_time(bool loops, int waves, int length)
{
    static double own[LENGTH_MAX], sum[LENGTH_MAX];
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (length < 1 || length > LENGTH_MAX)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int i = 0; i < length; i++)
        own[i] = rank + 1;

    double start = MPI_Wtime();
    for (int wave = 0; wave < waves; wave++) {
        MPI_Reduce(own, sum, length, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        if (loops)
            MPI_Bcast(sum, length, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (rank == 0 && sum[length - 1] != size * (size + 1) / 2)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    waves_time(false, 1, 1);
    for (char **words = argv + 1; words + 3 <= argv + argc; words += 3) {
        double t[3];
        for (int run = 0; run < 3; run++) {
            MPI_Barrier(MPI_COMM_WORLD);
            t[run] = waves_time(strcmp(words[0], "loop") == 0, atoi(words[1]), atoi(words[2]));
        }
        if (rank == 0)
            printf("%f\n", fmax(fmin(t[0], t[1]), fmin(fmax(t[0], t[1]), t[2])));
    }
    return MPI_Finalize();
}
