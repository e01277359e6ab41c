/* Where in its input each row of a batch stood: what `batch.place` points to. */
#ifndef TABLE_PLACE_H
#define TABLE_PLACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct place {
    bool is_text;            /* the numbers are of lines; otherwise, of rows of records */
    uint64_t first;          /* counted from 1 */
    const uint32_t *offsets; /* of each row from `first`; NULL if they are 0, 1, 2, ... */
};

static inline uint64_t place_of_row(const struct place *place, size_t row)
{
    return place->first + (place->offsets ? place->offsets[row] : row);
}

#endif
