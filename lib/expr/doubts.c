/* Refusing to compare times with what is no time. */
#include "expr/doubts.h"

#include <ctype.h>

#include "table/value.h"

enum { QUOTED_MAX = 60 };

static bool text_is_time(struct span text)
{
    struct number number;
    return number_parse_time(text, &number) >= NUMBER_INT;
}

/* 0 and less commonly stand for never. */
static int seconds_check(struct evaluator *evaluator, size_t row, struct datum number)
{
    if (datum_real(number) <= 0 || seconds_are_likely(number))
        return 0;
    return evaluator_fail(evaluator, row,
                          "a time is compared with %.15g, which is hardly seconds since 1970; put "
                          "a date in quotes, or convert with strptime, epoch_ms or to_timestamp",
                          datum_real(number));
}

/* 1 if the operand is a time in that row, 0 if not, or -1. */
static int operand_is_time(struct evaluator *evaluator, uint32_t row, const struct expr *expr)
{
    struct datum value;
    if (expr->type == EXPR_TIME ||
        (expr->kind == EXPR_LITERAL && text_is_time(span_of(expr->name))))
        return 1;
    if (expr->type > EXPR_TEXT)
        return 0;
    if (slice_compute((struct expr_slice){evaluator, &row, 1}, expr, EXPR_TEXT, &value) < 0)
        return -1;
    return value.kind == DATUM_TEXT && text_is_time(datum_span(value));
}

int time_numbers_check(struct evaluator *evaluator, uint32_t row, const struct expr *comparison,
                       const struct datum numbers[2])
{
    int is_time[2];
    for (size_t i = 0; i < 2; i++)
        if ((is_time[i] = operand_is_time(evaluator, row, comparison->args[i])) < 0)
            return -1;
    /* What is computed from columns may be a time that has been moved. */
    const struct expr *other = comparison->args[is_time[0]];
    if (is_time[0] == is_time[1] || (other->kind == EXPR_CALL && !other->is_constant))
        return 0;
    return seconds_check(evaluator, row, numbers[is_time[0]]);
}

/* Whether the text is like 2024-03, which its bytes order rightly among times of the same form. */
static bool begins_like(struct span text, struct span time)
{
    bool is_like =
        text.length >= strlen("2024-03") && text.length < time.length && text.data[4] == '-';
    for (size_t i = 0; is_like && i < text.length; i++)
        is_like = isdigit((uint8_t)time.data[i]) ? isdigit((uint8_t)text.data[i])
                                                 : text.data[i] == time.data[i];
    return is_like;
}

int time_texts_check(struct evaluator *evaluator, size_t row, struct span a, struct span b)
{
    bool a_is_time = text_is_time(a);
    if (a_is_time == text_is_time(b))
        return 0;
    struct span time = a_is_time ? a : b, other = a_is_time ? b : a;
    struct datum number = evaluator_number(evaluator, other);
    if (number.kind != DATUM_TEXT)
        return number.kind ? seconds_check(evaluator, row, number) : 0;
    if (begins_like(other, time))
        return 0;
    return evaluator_fail(
        evaluator, row,
        "the time %.*s is compared with \"%.*s\", which is none; read other forms "
        "with strptime, or pass over them with TRY_CAST",
        (int)MIN(time.length, QUOTED_MAX), time.data, (int)MIN(other.length, QUOTED_MAX),
        other.data);
}
