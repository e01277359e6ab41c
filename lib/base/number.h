/* Numbers as text, both ways. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/buffer.h"

enum number_kind { NUMBER_INVALID, NUMBER_MISSING, NUMBER_INT, NUMBER_FLOAT };

struct number {
    int64_t integer; /* of NUMBER_INT */
    double real;     /* of both kinds, correctly rounded */
    bool percent;    /* the text ended in %, which is not applied */
};

/* Reads the whole of `text`. Empty, "-" and "NA" are missing; nan and inf are floats. */
enum number_kind number_parse(struct span text, struct number *number);

void number_put_int(struct buffer *out, int64_t value);
/* The shortest text that reads back as the same value. */
void number_put_double(struct buffer *out, double value);
void number_put_float(struct buffer *out, float value);

#endif
