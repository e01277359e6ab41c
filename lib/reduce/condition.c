/* Reading and applying the conditions of --where. */
#include "reduce/condition.h"

#include <ctype.h>

/* UNLIKE is the outcome for a missing number, a NaN, and a pattern that does not match. */
enum outcome { LESS = 1, EQUAL = 2, GREATER = 4, UNLIKE = 8, UNEQUAL = LESS | GREATER | UNLIKE };

/* An operator comes before those that it begins with. */
static const struct {
    const char *text;
    unsigned comparison, accepts;
} operators[] = {
    {"!=", COMPARE_EQUALITY, UNEQUAL},   {"!~", COMPARE_PATTERN, UNLIKE},
    {"==", COMPARE_EQUALITY, EQUAL},     {"=~", COMPARE_PATTERN, EQUAL},
    {"<=", COMPARE_ORDER, LESS | EQUAL}, {">=", COMPARE_ORDER, GREATER | EQUAL},
    {"=", COMPARE_EQUALITY, EQUAL},      {"~", COMPARE_PATTERN, EQUAL},
    {"<", COMPARE_ORDER, LESS},          {">", COMPARE_ORDER, GREATER},
};

struct span span_trim(struct span text)
{
    for (; text.length && (text.data[0] == ' ' || text.data[0] == '\t'); text.length--)
        text.data++;
    while (text.length && (text.data[text.length - 1] == ' ' || text.data[text.length - 1] == '\t'))
        text.length--;
    return text;
}

static void value_parse(struct span value, struct condition *condition)
{
    bool quoted = value.length >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
                  value.data[value.length - 1] == value.data[0];
    if (quoted)
        value = (struct span){value.data + 1, value.length - 2};
    condition->value = memory_copy(value.data, value.length);
    condition->value_length = value.length;
    condition->is_quoted = quoted;
    condition->kind = quoted ? NUMBER_INVALID : number_parse(value, &condition->number);
    if (!quoted && condition->kind == NUMBER_INVALID && condition->comparison == COMPARE_ORDER)
        condition->kind = number_parse_time(value, &condition->number);
}

static int pattern_compile(struct condition *condition, struct error *error)
{
    if (!strpbrk(condition->value, "\\^$.[]|()*+?{}"))
        return 0;
    regex_t *pattern = memory_new(1, sizeof *pattern);
    int fault = regcomp(pattern, condition->value, REG_EXTENDED | REG_NOSUB);
    if (!fault) {
        condition->pattern = pattern;
        return 0;
    }
    char reason[128];
    regerror(fault, pattern, reason, sizeof reason);
    free(pattern);
    return error_usage(error, "--where: '%s' is no regular expression: %s", condition->value,
                       reason);
}

/* Refuses what would be compared as text, though it was surely not meant so. */
static int value_check(const struct condition *condition, struct error *error)
{
    const char *value = condition->value;
    if (condition->is_quoted || condition->kind != NUMBER_INVALID)
        return 0;
    if (strstr(value, "&& ") || strstr(value, "|| ") ||
        (condition->comparison != COMPARE_PATTERN && strchr(value, ' ') && strpbrk(value, "=<>~")))
        return error_usage(error,
                           "--where takes one condition: repeat it for more, or put '%s' in "
                           "quotes if that is the value",
                           value);
    bool is_date_or_time = value[strspn(value, "0123456789:-T ")] == '\0';
    if (condition->comparison == COMPARE_ORDER && isdigit((unsigned char)*value) &&
        !is_date_or_time)
        return error_usage(
            error, "--where: '%s' is not a number; in quotes, it is compared as text", value);
    return 0;
}

int condition_parse(const char *text, struct condition *condition, struct span *column,
                    struct error *error)
{
    *condition = (struct condition){0};
    const char *at = text + strcspn(text, "=!<>~");
    *column = span_trim((struct span){text, (size_t)(at - text)});
    for (size_t i = 0; column->length && i < COUNT_OF(operators); i++) {
        size_t length = strlen(operators[i].text);
        if (strncmp(at, operators[i].text, length) != 0)
            continue;
        struct span value = span_trim(span_of(at + length));
        if (value.length == 0 || strspn(at + length, "=<>") > 0)
            break;
        condition->comparison = operators[i].comparison;
        condition->accepts = operators[i].accepts;
        value_parse(value, condition);
        if (value_check(condition, error) < 0)
            return -1;
        return condition->comparison == COMPARE_PATTERN ? pattern_compile(condition, error) : 0;
    }
    return error_usage(error, "--where takes 'COL OP VALUE', with = != < <= > >= ~ or !~, not '%s'",
                       text);
}

static enum outcome number_outcome(const struct condition *condition, const struct operand *operand,
                                   enum number_kind kind, const struct number *number)
{
    if (kind < NUMBER_INT)
        return UNLIKE;
    if (kind == NUMBER_INT && condition->kind == NUMBER_INT) {
        int64_t a = number->integer, b = condition->number.integer;
        return a < b ? LESS : a > b ? GREATER : EQUAL;
    }
    double a = number->real, b = condition->number.real;
    if (operand_has_type(operand, COLUMN_FLOAT32))
        b = (float)b;
    return a < b ? LESS : a > b ? GREATER : a == b ? EQUAL : UNLIKE;
}

static bool pattern_matches(const struct condition *condition, struct span text,
                            struct buffer *scratch)
{
    if (!condition->pattern)
        return memmem(text.data, text.length, condition->value, condition->value_length);
    if (text.data != scratch->data) {
        scratch->length = 0;
        buffer_put(scratch, text.data, text.length);
    }
    regmatch_t whole = {0, (regoff_t)text.length};
    return regexec(condition->pattern, buffer_string(scratch), 1, &whole, REG_STARTEND) == 0;
}

static enum outcome text_outcome(const struct condition *condition, struct span text,
                                 struct buffer *scratch)
{
    if (condition->comparison == COMPARE_PATTERN)
        return pattern_matches(condition, text, scratch) ? EQUAL : UNLIKE;
    int order = span_compare(text, (struct span){condition->value, condition->value_length});
    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

int condition_test(const struct condition *condition, const struct operand *operand, size_t row,
                   struct buffer *scratch, struct error *error)
{
    struct number number;
    enum outcome outcome;
    if (condition->comparison == COMPARE_EQUALITY && condition->kind == NUMBER_MISSING) {
        outcome = operand_try_number(operand, row, &number) == NUMBER_MISSING ? EQUAL : UNLIKE;
    } else if (condition->comparison == COMPARE_PATTERN || condition->kind < NUMBER_INT) {
        struct span text = operand_text(operand, row, scratch);
        if (condition->comparison == COMPARE_ORDER && !condition->is_quoted &&
            number_parse(text, &number) >= NUMBER_INT)
            return batch_error(
                operand->batch, row, error,
                "column %s holds a number, and '%s' is none; in quotes, it is compared as text",
                operand->name, condition->value);
        outcome = text_outcome(condition, text, scratch);
    } else if (condition->comparison == COMPARE_EQUALITY) {
        enum number_kind kind = operand_try_number(operand, row, &number);
        outcome = number_outcome(condition, operand, kind, &number);
    } else {
        enum number_kind kind = operand_number(operand, row, &number, error);
        if (kind == NUMBER_INVALID)
            return -1;
        outcome = number_outcome(condition, operand, kind, &number);
    }
    return (condition->accepts & outcome) != 0;
}

void condition_free(struct condition *condition)
{
    if (condition->pattern)
        regfree(condition->pattern);
    free(condition->pattern);
    free(condition->value);
}
