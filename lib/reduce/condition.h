/* The test that one --where makes of a value. */
#ifndef REDUCE_CONDITION_H
#define REDUCE_CONDITION_H

#include <regex.h>

#include "reduce/operand.h"

struct condition {
    size_t input;     /* of the plan */
    unsigned accepts; /* a bit for each outcome of the comparison that passes */
    enum { COMPARE_EQUALITY, COMPARE_ORDER, COMPARE_PATTERN } comparison;
    char *value;
    size_t value_length;
    bool is_quoted;
    enum number_kind kind; /* of the value; one in quotes is never a number */
    struct number number;
    regex_t *pattern; /* NULL where a search for the value will do */
};

/* Reads "COL OP VALUE"; `column` is set to the first part. The caller fills in `input`. */
int condition_parse(const char *text, struct condition *condition, struct span *column,
                    struct error *error);
/* 1 if the row passes, 0 if not, or -1. */
int condition_test(const struct condition *condition, const struct operand *operand, size_t row,
                   struct buffer *scratch, struct error *error);
void condition_free(struct condition *condition);

/* Without the blanks at its ends. */
struct span span_trim(struct span text);

#endif
