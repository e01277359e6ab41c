/* The finished value of a measure, from a group's cells. */
#pragma once

#include "reduce/accumulators.h"
#include "reduce/result.h"

enum measure_status {
    MEASURE_OK,
    MEASURE_OVERFLOWS, /* an integer sum does not fit 64 bits */
    MEASURE_MIXED,     /* the column held both numbers and arrays */
    MEASURE_UNSURE,    /* it held numbers and versions, whose order depends on which 1.10 is */
    MEASURE_WORDY,     /* it held numbers and other text */
};

/* Adds what one group's cells show of a measure's type to what others have shown, at first 0. */
unsigned measure_traits_add(const struct accumulator_layout *layout, size_t measure,
                            const char *cells, unsigned traits, struct buffer *scratch);
/* Whether the traits of parts of groups may differ from those of the whole groups. */
bool measure_needs_whole_groups(unsigned traits);
enum measure_status measure_type(const struct measure *measure, unsigned traits,
                                 enum column_type *type);
/* Puts its value for one widened group into a column of the result, of the type found above. */
void measure_put(const struct accumulator_layout *layout, size_t measure, char *cells,
                 struct result *result, size_t column, struct buffer *scratch);
