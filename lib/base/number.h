/* Numbers as text, both ways. The locale has no effect. */
#pragma once

#include "base/buffer.h"

enum number_kind { NUMBER_INVALID, NUMBER_MISSING, NUMBER_INT, NUMBER_FLOAT };

enum number_unit { UNIT_NONE, UNIT_BYTES, UNIT_SECONDS };

struct number {
    int64_t integer;       /* of NUMBER_INT */
    double real;           /* of both kinds, correctly rounded */
    bool percent;          /* the text ended in %, which is not applied */
    bool too_wide;         /* a NUMBER_FLOAT that was written as an integer, past 64 bits */
    bool ambiguous;        /* a NUMBER_INVALID that has two readings, such as 5m or 03/04/2024 */
    enum number_unit unit; /* of a quantity */
};

struct number_style {
    char point; /* the decimal mark */
    bool share; /* apply a %: 22% is the float 0.22 */
    bool milli; /* in a quantity, a bare m is a thousandth */
    bool size;  /* a size is expected, so a bare m or g is one */
};

/*
 * Reads the whole of `text`. Empty, "-" and "NA" are missing; nan, inf and -0 are floats. A value
 * too large for a float is invalid.
 */
enum number_kind number_parse(struct span text, struct number *number);
enum number_kind number_parse_styled(struct span text, struct number_style style,
                                     struct number *number);
/*
 * Reads a number that has a unit. Sizes are bytes: 21G, 3.7Gi and "40558 MiB" in powers of 1024,
 * and kB, MB and GB in powers of 1000. Durations are seconds: 250ms, 5m30s, 1-02:03:04. A whole
 * result is a NUMBER_INT. Where a size is expected, so are 50.00g and <1.50t, as lvs writes them.
 */
enum number_kind number_parse_quantity(struct span text, struct number_style style,
                                       struct number *number);
/*
 * A date, or a date and time, as seconds since 1970: ISO 8601, 2024/03/31, 31.03.2024, 31/03/2024,
 * or with an English month's name, as mail, web logs and date(1) write it. Without a zone it is
 * UTC.
 */
enum number_kind number_parse_time(struct span text, struct number *number);

void number_put_int(struct buffer *out, int64_t value);
/* The shortest text that reads back as the same value: 1, 0.25, 1e-05, 1e+16, nan, -inf. */
void number_put_double(struct buffer *out, double value);
/* With so many places if that reads back as the same value, and otherwise the shortest text. */
void number_put_fixed(struct buffer *out, double value, unsigned places);
void number_put_float(struct buffer *out, float value);
