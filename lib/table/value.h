/* Reading a field of text as a number, and saying why it is not one. */
#pragma once

#include "base/number.h"
#include "table/consumer.h"
#include "table/place.h"

/*
 * Reads a field as the reader does for that projection. Where a number is wanted, a time is its
 * seconds, a quantity its bytes or seconds, and separators of thousands are passed over. For
 * PROJECT_ANY, NUMBER_INVALID means text: those forms, 007 and +1 are kept as written. An integer
 * past 64 bits is valid only as PROJECT_FLOAT or PROJECT_SHARE.
 */
enum number_kind text_number(struct span text, struct decimal_marks marks,
                             enum projection projection, struct number *number);

static inline struct decimal_marks batch_marks(const struct batch *batch)
{
    const struct place *place = batch->place;
    return place ? place->marks : (struct decimal_marks){0};
}

/* As text_number, for a value in a text column of a batch that was read, from text or from records.
 */
static inline enum number_kind batch_number(const struct batch *batch, struct span text,
                                            enum projection projection, struct number *number)
{
    return text_number(text, batch_marks(batch), projection, number);
}

/* Why a field is not a valid number: words to follow it in a message. */
const char *text_number_fault(struct span text, struct decimal_marks marks);

/* Whether `mark` may be what separates thousands in this number, as in 1,234 or 1.234. */
bool text_may_be_grouped(struct span text, char mark);

/* The comma or point that surely separates thousands here, as in 1,234,567 or 1.234,5; or 0. */
char text_thousands_mark(struct span text);

/* Whether a field was surely meant as a number, valid or not: 1,234.5 and (12) are. */
bool text_is_numeral(struct span text);

enum amount_kind { AMOUNT_NONE, AMOUNT_OTHER, AMOUNT_MONEY };

/*
 * Recognises a number with a sign or a word beside it, such as 12 kg. Money, such as -$1,200.50,
 * also gives its value, by which it is ordered. It is no number, lest currencies be added.
 */
enum amount_kind text_amount(struct span text, double *value);

/* Whether it is - or N/A, which sort as missing values do. */
bool text_is_placeholder(struct span text);
