/* Comparisons that can be evaluated, but hardly as they were meant. Each is refused. */
#pragma once

#include "expr/function.h"

/* Whether a number, as seconds since 1970, is in the years 1973 to 5138. */
static inline bool seconds_are_likely(struct datum number)
{
    return datum_real(number) >= 1e8 && datum_real(number) < 1e11;
}

/* Fails if one operand is a time in that row, and the other a number such as 20240331. */
int time_numbers_check(struct evaluator *evaluator, uint32_t row, const struct expr *comparison,
                       const struct datum numbers[2]);
/* The same for two texts that are to be ordered; it also fails if the other is a word. */
int time_texts_check(struct evaluator *evaluator, size_t row, struct span a, struct span b);
