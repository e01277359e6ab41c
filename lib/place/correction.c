/* Builds the correction function from the rows of its table. */
#include "place/correction.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define FACTOR_SCALE 1e12

const char *const stream_type_names[STREAM_TYPES] = {"pal", "hd", "nil"};

bool stream_type_parse(const char *text, size_t length, enum stream_type *type)
{
    for (*type = STREAM_PAL; *type < STREAM_TYPES; (*type)++)
        if (length == strlen(stream_type_names[*type]) &&
            strncasecmp(text, stream_type_names[*type], length) == 0)
            return true;
    return false;
}

/* Orders rows by type, then by streams, and then by descending factor. */
static int row_compare(const void *left, const void *right)
{
    const struct correction_row *a = left, *b = right;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->streams != b->streams)
        return a->streams < b->streams ? -1 : 1;
    return (a->factor < b->factor) - (a->factor > b->factor);
}

static void factors_interpolate(struct factor *factors, const struct correction_row *from,
                                const struct correction_row *to)
{
    int64_t low = amount_of(from->factor, FACTOR_SCALE), high = amount_of(to->factor, FACTOR_SCALE);
    int64_t width = to->streams - from->streams;
    for (int64_t step = 1; step <= width; step++)
        factors[from->streams + step] =
            (struct factor){low * (width - step) + high * step, width * (int64_t)FACTOR_SCALE};
}

/* Interpolates the factor for each count of streams from the sorted rows of one type. */
static int factors_fill(struct factor *factors, const struct correction_row *rows, size_t count,
                        bool of_many_hosts, struct error *error)
{
    const char *type = stream_type_names[rows->type];
    struct correction_row before = {rows->type, 1, 1};
    factors[0] = factors[1] = (struct factor){1, 1};
    for (const struct correction_row *row = rows; row < rows + count; row++) {
        if (row->streams <= 1 && row->factor != 1)
            return error_set(error, "the factor for no or one stream is 1, but %s has %.15g for %u",
                             type, row->factor, row->streams);
        if (row->streams <= before.streams) {
            if (row->factor != before.factor && !of_many_hosts)
                return error_set(error, "%s has two factors for %u streams: %.15g and %.15g", type,
                                 row->streams, row->factor, before.factor);
            continue;
        }
        if (row->factor < before.factor)
            return error_set(
                error, "the factor of %s decreases, from %.15g for %u to %.15g for %u streams",
                type, before.factor, before.streams, row->factor, row->streams);
        factors_interpolate(factors, &before, row);
        before = *row;
    }
    return 0;
}

int correction_build(struct correction *correction, struct correction_row *rows, size_t count,
                     bool of_many_hosts, struct error *error)
{
    *correction = (struct correction){0};
    if (count)
        qsort(rows, count, sizeof *rows, row_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        enum stream_type type = rows[first].type;
        while (end < count && rows[end].type == type)
            end++;
        correction->last[type] = MAX(rows[end - 1].streams, 1);
        correction->factors[type] = memory_new(correction->last[type] + 1, sizeof(struct factor));
        if (factors_fill(correction->factors[type], rows + first, end - first, of_many_hosts,
                         error) < 0) {
            correction_free(correction);
            return -1;
        }
    }
    return 0;
}

void correction_free(struct correction *correction)
{
    for (size_t type = 0; type < STREAM_TYPES; type++)
        free(correction->factors[type]);
    *correction = (struct correction){0};
}
