/* What a field of text is worth as a number. */
#ifndef TABLE_TEXT_VALUE_H
#define TABLE_TEXT_VALUE_H

#include "base/number.h"
#include "table/consumer.h"
#include "table/place.h"

/*
 * Reads a field as the reader does for that want. Where a number is wanted, an ISO 8601 time is
 * its seconds. For WANT_ANY, NUMBER_INVALID means text: times, 007 and +1 are kept as written.
 * An integer past 64 bits is valid only as WANT_FLOAT or WANT_SHARE.
 */
enum number_kind text_number(struct span text, struct decimal_marks marks, enum want want,
                             struct number *number);

/* Likewise for a value in a text column of a batch that was read, from text or from records. */
static inline enum number_kind batch_number(const struct batch *batch, struct span text,
                                            enum want want, struct number *number)
{
    const struct place *place = batch->place;
    return text_number(text, place ? place->marks : (struct decimal_marks){0}, want, number);
}

/* Why a field is not a valid number: words to follow it in a message. */
const char *text_number_fault(struct span text, struct decimal_marks marks);

/* Whether `mark` may be what separates thousands in this number, as in 1,234 or 1.234. */
bool text_may_be_grouped(struct span text, char mark);

/* Whether a field was surely meant as a number, valid or not: 1,234.5 and (12) are. */
bool text_is_numeral(struct span text);

#endif
