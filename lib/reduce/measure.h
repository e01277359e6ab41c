/* The finished value of a measure, from a group's cells. */
#ifndef REDUCE_MEASURE_H
#define REDUCE_MEASURE_H

#include "reduce/ledger.h"
#include "reduce/result.h"

enum verdict {
    VERDICT_SOUND,
    VERDICT_OVERFLOWS, /* an integer sum does not fit 64 bits */
    VERDICT_MIXED,     /* the column held both numbers and arrays */
};

/* Finds the type of a measure's column, once the groups are widened. */
enum verdict measure_survey(const struct ledger *ledger, size_t measure,
                            const struct groups *groups, enum column_type *type);
/* Puts its value for one group into a column of the result, of the type that the survey gave. */
void measure_put(const struct ledger *ledger, size_t measure, char *cells, struct result *result,
                 size_t column, struct buffer *scratch);

#endif
