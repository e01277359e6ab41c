/* The reducer behind meanshift and peaks-merge: points and parts in, a part and its peaks out. */
#pragma once

#include "cli/coordinates.h"
#include "meanshift/result.h"

#define PEAKS_JOB_OPTIONS                                                                          \
    COLUMNS_OPTIONS, WEIGHT_OPTIONS, SPACE_OPTIONS, INPUT_OPTIONS, OUTPUT_OPTIONS, REDUCER_OPTIONS

struct peaks_job {
    struct tables tables;
    struct coordinates coordinates;
    /* The parameters for raw rows, without their space. A sample size of 0 refuses raw rows. */
    struct parameters parameters;
    char *seeds_path;
    bool label;      /* the output is the rows with their labels, and not the peaks */
    double min_size; /* if above 0, replaces that of the parts */
    struct result_options result;
};

/* Reads the files, or stdin, answers each wave, and returns main's status. Failures exit. */
int peaks_job_run(struct peaks_job *job, char *const *paths, size_t path_count);
