/* The reducer behind meanshift and peaks-merge: points and parts in, a part and its peaks out. */
#ifndef CLI_PEAKS_JOB_H
#define CLI_PEAKS_JOB_H

#include "cli/coordinates.h"
#include "cluster/result.h"

#define PEAKS_JOB_OPTIONS                                                                          \
    COLUMNS_OPTIONS, WEIGHT_OPTIONS, SPACE_OPTIONS, INPUT_OPTIONS, OUTPUT_OPTIONS, REDUCER_OPTIONS

struct peaks_job {
    struct tables tables;
    struct coordinates coordinates;
    /* What to make of rows, but for the space. With a sample size of 0, rows are refused. */
    struct recipe recipe;
    char *seeds_path;
    struct result_options result;
};

/* Reads the files, or stdin, answers each wave, and returns main's status. Failures exit. */
int peaks_job_run(struct peaks_job *job, char *const *paths, size_t path_count);

/* Obeys TBON_VECTORS, which names the vector kernel to use. */
void vectors_choose(void);
/* The index of an option's value in a list that ends with NULL; otherwise a usage error. */
unsigned choice_parse(const char *option, const char *text, const char *const *choices);

#endif
