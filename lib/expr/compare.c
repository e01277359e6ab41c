/* Comparisons, IN, least and greatest. What a value is compared with decides how it is read. */
#include <ctype.h>
#include <math.h>

#include "base/map.h"
#include "expr/doubts.h"
#include "table/order.h"
#include "table/value.h"

/* A comparison's variant has a bit for each outcome that makes it true. */
enum outcome { FAILED = -1, UNKNOWN = 0, LESS = 1, EQUAL = 2, GREATER = 4 };

enum reading { AS_NUMBERS, AS_SECONDS, AS_BOOLEANS, AS_BYTES, AS_THEY_COME };

int datum_compare_numbers(struct datum a, struct datum b)
{
    if (a.kind == DATUM_INT && b.kind == DATUM_INT)
        return (a.integer > b.integer) - (a.integer < b.integer);
    int64_t left = ordinal_of(datum_real(a)), right = ordinal_of(datum_real(b));
    if (left == right) {
        left = a.kind == DATUM_INT ? rounding_residue(a.integer) : 0;
        right = b.kind == DATUM_INT ? rounding_residue(b.integer) : 0;
    }
    return (left > right) - (left < right);
}

static enum outcome outcome_of(int order)
{
    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

static bool is_time_literal(const struct expr *expr)
{
    struct number number;
    return expr->kind == EXPR_LITERAL && expr->type == EXPR_TEXT &&
           number_parse_time(datum_span(expr->value), &number) >= NUMBER_INT;
}

static enum reading reading_choose(const struct expr *a, const struct expr *b, bool equality)
{
    enum expr_type low = MIN(a->type, b->type), high = MAX(a->type, b->type);
    if (high == EXPR_BOOLEAN && low != EXPR_NUMBER)
        return AS_BOOLEANS;
    if (high >= EXPR_NUMBER)
        return high == EXPR_INTERVAL ? AS_SECONDS : AS_NUMBERS;
    if (is_time_literal(a) || is_time_literal(b))
        return AS_THEY_COME;
    return low == EXPR_TEXT || (high == EXPR_TEXT && equality) ? AS_BYTES : AS_THEY_COME;
}

/* Under =, text that is no number is merely unequal to a number; to order the two is an error. */
static int operand_evaluate(struct expr_slice slice, const struct expr *expr, enum reading reading,
                            bool equality, struct datum *out)
{
    static const enum expr_type types[] = {EXPR_NUMBER, EXPR_INTERVAL, EXPR_BOOLEAN, EXPR_TEXT,
                                           EXPR_TEXT};
    if (reading != AS_NUMBERS || !equality || expr->type > EXPR_TEXT || expr->kind == EXPR_LITERAL)
        return slice_evaluate(slice, expr, types[reading], out);
    if (slice_compute(slice, expr, EXPR_NUMBER, out) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++)
        if (out[i].kind == DATUM_TEXT)
            out[i] = evaluator_number(slice.evaluator, datum_span(out[i]));
    return 0;
}

/* For equality, only plain numbers and times count: not 007, 1d or Nan, which may be names. */
static struct datum guess_number(const struct evaluator *evaluator, struct span text, bool equality)
{
    struct number number;
    if (!equality)
        return evaluator_number(evaluator, text);
    enum number_kind kind = batch_number(evaluator->batch, text, PROJECT_ANY, &number);
    if (kind == NUMBER_INVALID)
        kind = number_parse_time(text, &number);
    return kind == NUMBER_INT                              ? datum_int(number.integer)
           : kind == NUMBER_FLOAT && isfinite(number.real) ? datum_float(number.real)
                                                           : datum_text(text);
}

static bool is_number(struct datum value)
{
    return value.kind == DATUM_INT || value.kind == DATUM_FLOAT;
}

/* Whether both are sizes, or both durations, and of one worth. */
static bool quantities_are_equal(const struct evaluator *evaluator, struct span a, struct span b)
{
    struct number one = {0}, other = {0};
    return batch_number(evaluator->batch, a, PROJECT_NUMBER, &one) >= NUMBER_INT && one.unit &&
           batch_number(evaluator->batch, b, PROJECT_NUMBER, &other) >= NUMBER_INT &&
           one.unit == other.unit && one.real == other.real;
}

/* Two texts go by value if both are numbers, as versions if one is a version, or else by bytes. */
static enum outcome texts_compare(struct evaluator *evaluator, size_t row, struct span a,
                                  struct span b, bool equality)
{
    struct datum left = guess_number(evaluator, a, equality);
    struct datum right = guess_number(evaluator, b, equality);
    bool may_differ_in_kind = is_number(left) && is_number(right)
                                  ? seconds_are_likely(left) != seconds_are_likely(right)
                                  : is_number(left) || is_number(right);
    if (!equality && may_differ_in_kind && time_texts_check(evaluator, row, a, b) < 0)
        return FAILED;
    if (is_number(left) && is_number(right))
        return outcome_of(datum_compare_numbers(left, right));
    if (is_number(left) || is_number(right)) {
        struct span other = is_number(left) ? b : a;
        struct number number = {0};
        if (batch_number(evaluator->batch, other, PROJECT_NUMBER, &number) == NUMBER_MISSING)
            return UNKNOWN;
        if (number.ambiguous && !equality)
            return evaluator_fail(evaluator, row, "\"%.*s\" %s", (int)MIN(other.length, 60),
                                  other.data,
                                  text_number_fault(other, batch_marks(evaluator->batch)));
    }
    if (equality && quantities_are_equal(evaluator, a, b))
        return EQUAL;
    if (!equality &&
        (sort_key_of_text(a).class == SORT_VERSION || sort_key_of_text(b).class == SORT_VERSION))
        return outcome_of(version_compare(a, b));
    return outcome_of(span_compare(a, b));
}

static inline enum outcome values_compare(struct evaluator *evaluator, size_t row, struct datum a,
                                          struct datum b, enum reading reading, bool equality)
{
    if (a.kind == DATUM_INT && b.kind == DATUM_INT)
        return a.integer < b.integer ? LESS : a.integer > b.integer ? GREATER : EQUAL;
    if (!a.kind || !b.kind)
        return UNKNOWN;
    if (reading <= AS_SECONDS)
        return is_number(a) && is_number(b) ? outcome_of(datum_compare_numbers(a, b)) : LESS;
    if (span_equal(datum_span(a), datum_span(b)))
        return EQUAL;
    if (reading == AS_BYTES)
        return equality ? LESS : outcome_of(span_compare(datum_span(a), datum_span(b)));
    return texts_compare(evaluator, row, datum_span(a), datum_span(b), equality);
}

/* Looks into the first row in which just one of the numbers could be a time. */
static int times_check(struct expr_slice slice, const struct expr *expr, const struct datum *left,
                       const struct datum *right)
{
    for (size_t i = 0; i < slice.count; i++)
        if (is_number(left[i]) && is_number(right[i]) && datum_real(left[i]) > 0 &&
            datum_real(right[i]) > 0 && seconds_are_likely(left[i]) != seconds_are_likely(right[i]))
            return time_numbers_check(slice.evaluator, slice.rows[i], expr,
                                      (struct datum[]){left[i], right[i]});
    return 0;
}

static int comparison_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    int accepted = expr->function->variant;
    bool equality = accepted == EQUAL || accepted == (LESS | GREATER);
    enum reading reading = reading_choose(expr->args[0], expr->args[1], equality);
    struct datum *right = evaluator_borrow(slice.evaluator);
    if (operand_evaluate(slice, expr->args[0], reading, equality, out) < 0 ||
        operand_evaluate(slice, expr->args[1], reading, equality, right) < 0 ||
        (reading == AS_NUMBERS && times_check(slice, expr, out, right) < 0))
        return -1;
    for (size_t i = 0; i < slice.count; i++) {
        enum outcome outcome =
            values_compare(slice.evaluator, slice.rows[i], out[i], right[i], reading, equality);
        if (outcome == FAILED)
            return -1;
        out[i] = outcome ? datum_int((accepted & outcome) != 0) : (struct datum){0};
    }
    evaluator_give_back(slice.evaluator);
    return 0;
}

static void number_put_key(struct datum value, struct buffer *out)
{
    if (value.kind == DATUM_FLOAT)
        value = datum_number(value.real);
    buffer_put_u8(out, (uint8_t)value.kind);
    buffer_put_u64(out,
                   (uint64_t)(value.kind == DATUM_INT ? value.integer : ordinal_of(value.real)));
}

/* Whether it is like 100.10, 1e3 or 24h, which as a key is more likely a name than a number. */
static bool is_spelled_key(struct span text, struct datum number)
{
    struct number unused;
    bool has_exponent = memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length);
    if (isalpha((uint8_t)text.data[text.length - 1]) &&
        number_parse_time(text, &unused) < NUMBER_INT)
        return true;
    return (has_exponent || datum_number(datum_real(number)).kind == DATUM_FLOAT) &&
           number_parse(text, &unused) == NUMBER_FLOAT;
}

void datum_put_key(struct evaluator *evaluator, struct datum value, bool as_written,
                   struct buffer *out)
{
    if (as_written && value.kind == DATUM_FLOAT && datum_number(value.real).kind == DATUM_FLOAT) {
        struct buffer *text = evaluator_scratch(evaluator);
        number_put_double(text, value.real);
        value = datum_text(buffer_span(text));
    }
    struct datum number =
        value.kind == DATUM_TEXT ? evaluator_number(evaluator, datum_span(value)) : value;
    if (is_number(number) &&
        !(as_written && value.kind == DATUM_TEXT && is_spelled_key(datum_span(value), number)))
        number_put_key(number, out);
    else if (value.kind == DATUM_TEXT)
        buffer_put_span(out, datum_span(value));
}

static void set_free(void *set)
{
    map_free(set);
    free(set);
}

/* A list of literals that are all numbers, or all text, is looked up in a set. */
static bool in_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    (void)error;
    enum reading reading = reading_choose(expr->args[0], expr->args[1], true);
    enum expr_type type = reading == AS_NUMBERS ? EXPR_NUMBER : EXPR_TEXT;
    for (size_t i = 1; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_LITERAL || expr->args[i]->type != type ||
            reading_choose(expr->args[0], expr->args[i], true) != reading ||
            (reading != AS_NUMBERS && reading != AS_BYTES))
            return true;
    struct map *set = memory_new(1, sizeof *set);
    struct buffer key = {0};
    for (size_t i = 1; i < expr->arg_count; i++) {
        key.length = 0;
        if (reading == AS_NUMBERS)
            number_put_key(expr->args[i]->value, &key);
        map_add(set, reading == AS_NUMBERS ? buffer_span(&key) : datum_span(expr->args[i]->value));
    }
    buffer_free(&key);
    expr_pool_own(pool, set, set_free);
    expr->prepared = set;
    return true;
}

static int set_search(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    enum reading reading = reading_choose(expr->args[0], expr->args[1], true);
    if (operand_evaluate(slice, expr->args[0], reading, true, out) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++) {
        struct buffer *key = evaluator_scratch(slice.evaluator);
        if (is_number(out[i]))
            number_put_key(out[i], key);
        if (out[i].kind)
            out[i] = datum_int(map_find(expr->prepared, reading == AS_NUMBERS
                                                            ? buffer_span(key)
                                                            : datum_span(out[i])) != MAP_ABSENT);
    }
    return 0;
}

static int in_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    if (expr->prepared)
        return set_search(slice, expr, out);
    const struct expr *pair[2] = {expr->args[0]};
    struct expr equality = {.function = comparison_functions, .args = pair};
    struct datum *equal = evaluator_borrow(slice.evaluator);
    for (size_t k = 1; k < expr->arg_count; k++) {
        pair[1] = expr->args[k];
        if (comparison_evaluate(slice, &equality, equal) < 0)
            return -1;
        for (size_t i = 0; i < slice.count; i++)
            if (k == 1 ||
                (!(out[i].kind && out[i].integer) && (!equal[i].kind || equal[i].integer)))
                out[i] = equal[i];
    }
    evaluator_give_back(slice.evaluator);
    return 0;
}

static bool extreme_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    (void)pool, (void)error;
    for (size_t k = 0; k < expr->arg_count && expr->type == EXPR_ANY; k++)
        if (expr->args[k]->type > EXPR_TEXT)
            expr->type = expr->args[k]->type;
    return true;
}

/* The variant is the outcome with which a value replaces the best so far. */
static int extreme_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    enum reading reading = expr->type > EXPR_TEXT    ? AS_NUMBERS
                           : expr->type == EXPR_TEXT ? AS_BYTES
                                                     : AS_THEY_COME;
    struct datum *values = evaluator_borrow(slice.evaluator);
    memset(out, 0, slice.count * sizeof *out);
    for (size_t k = 0; k < expr->arg_count; k++) {
        if (slice_evaluate(slice, expr->args[k], MAX(expr->type, EXPR_TEXT), values) < 0)
            return -1;
        for (size_t i = 0; i < slice.count; i++) {
            if (datum_is_missing(values[i], expr->args[k]->type))
                continue;
            enum outcome outcome =
                values_compare(slice.evaluator, slice.rows[i], values[i], out[i], reading, false);
            if (outcome == FAILED)
                return -1;
            if (!out[i].kind || outcome == expr->function->variant)
                out[i] = values[i];
        }
    }
    evaluator_give_back(slice.evaluator);
    return 0;
}

/* Passes text on, and refuses a number: `--where 'size > big'` was surely not meant as text. */
static int word_evaluate(struct expr_invocation *call)
{
    struct number number;
    call->result = call->args[0];
    if (number_parse(datum_span(call->args[0]), &number) < NUMBER_INT)
        return 0;
    return evaluator_fail(
        call->evaluator, call->row,
        "column %.*s holds a number, and '%.*s' is none; in quotes, it is compared as text",
        (int)call->args[1].length, call->args[1].text, (int)call->args[2].length,
        call->args[2].text);
}

/* What is compared with 90% must have that sign too: 0.9 and 90 could each be meant without it. */
static int percentage_evaluate(struct expr_invocation *call)
{
    struct span text = datum_span(call->args[0]);
    call->result = evaluator_number(call->evaluator, text);
    if (!call->result.kind || (is_number(call->result) && text.data[text.length - 1] == '%'))
        return 0;
    return evaluator_fail(
        call->evaluator, call->row,
        "\"%.*s\" is compared with a percentage, but has no %%; give a plain number",
        (int)MIN(text.length, 60), text.data);
}

#define COMPARISON(name, outcomes)                                                                 \
    {                                                                                              \
        name, "baa", .of_slice = comparison_evaluate, .syntax = SYNTAX_INFIX,                      \
                     .variant = (outcomes)                                                         \
    }

/* IN relies on = being first. */
const struct expr_function comparison_functions[] = {
    COMPARISON("=", EQUAL),
    COMPARISON("!=", LESS | GREATER),
    COMPARISON("<", LESS),
    COMPARISON("<=", LESS | EQUAL),
    COMPARISON(">", GREATER),
    COMPARISON(">=", GREATER | EQUAL),
    {"IN ", "baa*", .of_slice = in_evaluate, .prepare = in_prepare, .syntax = SYNTAX_POSTFIX},
    {"least", "=a*", .of_slice = extreme_evaluate, .prepare = extreme_prepare, .variant = LESS},
    {"greatest", "=a*", .of_slice = extreme_evaluate, .prepare = extreme_prepare,
     .variant = GREATER},
    {"percentage", "nt", .of_row = percentage_evaluate},
    {"bare word", "tttt", .of_row = word_evaluate},
    {0},
};
