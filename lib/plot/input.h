/* Reading any result, as text or records, into what tbon-plot draws from. */
#pragma once

#include "meanshift/part.h"
#include "plot/plot.h"

/* All zeros is empty. */
struct plot_input {
    struct sheet sheet;
    struct plot_extras extras;

    struct sheet_column **targets; /* for each field of the current input; NULL for an array */
    size_t field_count;
    size_t wave_start; /* the first row of the current wave */
    struct sheet_column *wave, *leaves;
    struct part part;
};

struct consumer plot_input_consumer(struct plot_input *input);
/* Call this after the last wave. It completes the sheet and the extras. */
void plot_input_close(struct plot_input *input);
void plot_input_free(struct plot_input *input);
