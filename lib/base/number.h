/* Numbers as text, both ways. The locale has no effect. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/buffer.h"

enum number_kind { NUMBER_INVALID, NUMBER_MISSING, NUMBER_INT, NUMBER_FLOAT };

struct number {
    int64_t integer; /* of NUMBER_INT */
    double real;     /* of both kinds, correctly rounded */
    bool percent;    /* the text ended in %, which is not applied */
    bool too_wide;   /* a NUMBER_FLOAT that was written as an integer, past 64 bits */
};

struct number_style {
    char point; /* the decimal mark */
    bool share; /* apply a %: 22% is the float 0.22 */
};

/*
 * Reads the whole of `text`. Empty, "-" and "NA" are missing; nan, inf and -0 are floats. A value
 * too large for a float is invalid.
 */
enum number_kind number_parse(struct span text, struct number *number);
enum number_kind number_parse_styled(struct span text, struct number_style style,
                                     struct number *number);
/* An ISO 8601 date, or date and time, as seconds since 1970. Without a zone it is UTC. */
enum number_kind number_parse_time(struct span text, struct number *number);

void number_put_int(struct buffer *out, int64_t value);
/* The shortest text that reads back as the same value: 1, 0.25, 1e-05, 1e+16, nan, -inf. */
void number_put_double(struct buffer *out, double value);
void number_put_float(struct buffer *out, float value);

#endif
