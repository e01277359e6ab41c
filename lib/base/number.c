/* Reading a number. Only those with huge exponents, or very near a tie, are left to strtod. */
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/number_digits.h"

/* A number as written, without its sign: the digits of both parts, times ten to the exponent. */
struct decimal {
    struct span whole, fraction;
    int64_t exponent;
    uint64_t digits; /* modulo 2^64 */
    bool is_integer;
};

static const char *digits_scan(const char *at, const char *end, uint64_t *value)
{
    uint64_t sum = *value;
    for (; end - at >= 8 && !digits_faults(digits_load(at)); at += 8)
        sum = sum * 100000000 + digits_value(digits_load(at));
    for (; at < end && is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

static bool exponent_scan(const char *at, const char *end, int64_t *exponent)
{
    const int64_t beyond_any = INT64_C(1) << 40;
    bool negative = at < end && *at == '-';
    at += at < end && (negative || *at == '+');
    if (at == end)
        return false;
    int64_t size = 0;
    for (; at < end && is_digit(*at); at++)
        size = MIN(size * 10 + (*at - '0'), beyond_any);
    *exponent += negative ? -size : size;
    return at == end;
}

static bool decimal_scan(const char *at, const char *end, char point, struct decimal *decimal)
{
    const char *stop = digits_scan(at, end, &decimal->digits);
    decimal->whole = (struct span){at, (size_t)(stop - at)};
    decimal->is_integer = stop == end;
    if (stop < end && *stop == point) {
        at = stop + 1;
        stop = digits_scan(at, end, &decimal->digits);
        decimal->fraction = (struct span){at, (size_t)(stop - at)};
        decimal->exponent = -(stop - at);
    }
    if (decimal->whole.length + decimal->fraction.length == 0)
        return false;
    return stop == end ||
           ((*stop == 'e' || *stop == 'E') && exponent_scan(stop + 1, end, &decimal->exponent));
}

/* Keeps the digits that are sure to fit, and returns how many more there are. */
static size_t decimal_shorten(const struct decimal *decimal, uint64_t *digits)
{
    size_t count = decimal->whole.length + decimal->fraction.length, taken = 0;
    *digits = decimal->digits;
    if (count <= DIGITS_MAX)
        return 0;
    for (*digits = 0; taken < count && *digits < integer_power_of_ten(DIGITS_MAX - 1); taken++) {
        const char *digit = taken < decimal->whole.length
                                ? &decimal->whole.data[taken]
                                : &decimal->fraction.data[taken - decimal->whole.length];
        *digits = *digits * 10 + (uint64_t)(*digit - '0');
    }
    return count - taken;
}

/* Written without a point, the number is the same in every locale. */
static double decimal_round_slowly(const struct decimal *decimal)
{
    struct buffer text = {0};
    buffer_put(&text, decimal->whole.data, decimal->whole.length);
    buffer_put(&text, decimal->fraction.data, decimal->fraction.length);
    buffer_printf(&text, "e%" PRId64, decimal->exponent);
    double value = strtod(buffer_string(&text), NULL);
    buffer_free(&text);
    return value;
}

static double decimal_round(const struct decimal *decimal, uint64_t digits, size_t dropped)
{
    int64_t exponent = decimal->exponent + (int64_t)dropped;
    if (digits <= EXACT_INTEGER_MAX && exponent <= 0 && exponent >= -EXACT_POWER_MAX)
        return (double)(int64_t)digits / powers_of_ten[-exponent];
    if (exponent < -POWER_MAX || exponent > POWER_MAX)
        return decimal_round_slowly(decimal);
    double value = decimal_to_double(digits, (int)exponent);
    if (dropped && value != decimal_to_double(digits + 1, (int)exponent))
        return decimal_round_slowly(decimal);
    return value;
}

static enum number_kind decimal_finish(const struct decimal *decimal, bool negative,
                                       struct number *number)
{
    uint64_t digits;
    size_t dropped = decimal_shorten(decimal, &digits);
    if (decimal->is_integer && !(negative && digits == 0)) {
        number->too_wide = dropped || digits > (uint64_t)INT64_MAX + negative;
        if (!number->too_wide) {
            number->integer = (int64_t)(negative ? 0 - digits : digits);
            number->real = (double)number->integer;
            return NUMBER_INT;
        }
    }
    double size = decimal_round(decimal, digits, dropped);
    number->real = negative ? -size : size;
    return isinf(size) ? NUMBER_INVALID : NUMBER_FLOAT;
}

static bool word_is(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) == strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

static enum number_kind word_parse(const char *at, const char *end, bool negative,
                                   struct number *number)
{
    if (word_is(at, end, "nan"))
        number->real = NAN;
    else if (word_is(at, end, "inf") || word_is(at, end, "infinity"))
        number->real = negative ? -INFINITY : INFINITY;
    else
        return NUMBER_INVALID;
    return NUMBER_FLOAT;
}

static const char *sign_scan(const char *at, const char *end, bool *negative)
{
    static const char typeset_minus[] = "\xe2\x88\x92";
    size_t length = sizeof typeset_minus - 1;
    if ((size_t)(end - at) > length && memcmp(at, typeset_minus, length) == 0) {
        *negative = true;
        return at + length;
    }
    *negative = *at == '-';
    return at + (*negative || *at == '+');
}

enum number_kind number_parse_styled(struct span text, struct number_style style,
                                     struct number *number)
{
    *number = (struct number){0};
    if (!text.length || span_equal(text, span_of("-")) || span_equal(text, span_of("NA")))
        return NUMBER_MISSING;
    bool negative;
    const char *end = text.data + text.length, *at = sign_scan(text.data, end, &negative);
    number->percent = end[-1] == '%';
    if (number->percent)
        end -= end - at > 1 && end[-2] == ' ' ? 2 : 1;
    struct decimal decimal = {0};
    if (!decimal_scan(at, end, style.point, &decimal))
        return word_parse(at, end, negative, number);
    if (number->percent && style.share) {
        decimal.exponent -= 2;
        decimal.is_integer = false;
    }
    return decimal_finish(&decimal, negative, number);
}

enum number_kind number_parse(struct span text, struct number *number)
{
    return number_parse_styled(text, (struct number_style){.point = '.'}, number);
}
