/* The header of NumPy's .npy file, which describes one array. */
#pragma once

#include "base/map.h"

#define NPY_MAGIC "\x93NUMPY"

/* One column's place in a row, and its type in NumPy's letters. */
struct npy_field {
    char kind; /* b, i, u or f; S for bytes; U for UTF-32 */
    bool is_big_endian;
    size_t size, offset;
};

struct npy_header {
    struct map fields; /* of struct npy_field, by the columns' names */
    size_t length;     /* of the header itself */
    size_t row_bytes;
    uint64_t row_count;
    bool by_column; /* the whole of each column comes before the next */
};

/* Returns 1, or 0 if the bytes are only the start of a header. Free `fields` in any case. */
int npy_header_parse(struct npy_header *header, struct span bytes, struct error *error);
