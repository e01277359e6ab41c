/* Numbers, read and written, against the C library. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/hash.h"
#include "base/number.h"
#include "check.h"

enum { ROUNDS = 40000 };

static uint64_t seed = 1;

static bool same_bits(double a, double b)
{
    return a == b && signbit(a) == signbit(b);
}

static void reading_check(const char *text)
{
    struct number number;
    enum number_kind kind = number_parse(span_of(text), &number);
    double expected = strtod(text, NULL);
    CHECK(isinf(expected) ? kind == NUMBER_INVALID : kind >= NUMBER_INT, "%s", text);
    CHECK(isinf(expected) || same_bits(number.real, expected), "%s: %a", text, number.real);
    CHECK(kind != NUMBER_INT || number.integer == strtoll(text, NULL, 10), "%s", text);
}

static void random_digits_check(void)
{
    struct buffer text = {0};
    size_t count = 1 + random_below(&seed, 24), point = random_below(&seed, count + 3);
    buffer_put_text(&text, random_below(&seed, 2) ? "-" : "");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%d", i == point ? "." : "", (int)random_below(&seed, 10));
    int range = random_below(&seed, 4) ? 30 : 340;
    if (random_below(&seed, 2))
        buffer_printf(&text, "e%d", (int)random_below(&seed, 2 * (uint64_t)range) - range);
    reading_check(buffer_string(&text));
    buffer_free(&text);
}

/* Halfway between two doubles, and as near to it as so many digits come. */
static void tie_check(void)
{
    double value = ldexp(1 + random_unit(&seed), (int)random_below(&seed, 100) - 30);
    long double tie = ((long double)value + nextafter(value, INFINITY)) / 2;
    char text[128];
    snprintf(text, sizeof text, "%.*Le", 16 + (int)random_below(&seed, 6), tie);
    reading_check(text);
    snprintf(text, sizeof text, "%.90Le", tie);
    reading_check(text);
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += (count ? zeros : 0) + 1;
            zeros = 0;
        }
        zeros += *text == '0';
    }
    return count;
}

static double read_as(const char *text, bool single)
{
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

static void writing_check(double value, bool single)
{
    if (!isfinite(value))
        return;
    struct buffer out = {0};
    if (single)
        number_put_float(&out, (float)value);
    else
        number_put_double(&out, value);
    const char *text = buffer_string(&out);
    CHECK(same_bits(read_as(text, single), value), "%a as %s", value, text);
    char other[64];
    int count = significant_digits(text);
    snprintf(other, sizeof other, "%.*e", MAX(count - 2, 0), value);
    CHECK(count < 2 || read_as(other, single) != value, "%s is shorter than %s", other, text);
    snprintf(other, sizeof other, "%.*e", MAX(count - 1, 0), value);
    CHECK(read_as(other, single) != value || strtold(other, NULL) == strtold(text, NULL),
          "%s is nearer than %s", other, text);
    buffer_free(&out);
}

static void random_writing_check(void)
{
    uint64_t bits = random_next(&seed);
    double any, ordinary = ldexp(random_unit(&seed), (int)random_below(&seed, 110) - 45);
    memcpy(&any, &bits, sizeof any);
    double rounded = (double)random_below(&seed, 10000000) / pow(10, (double)(bits % 12));
    double coarse = ldexp((double)(bits >> 44), (int)random_below(&seed, 60) - 30);
    const double values[] = {any, ordinary, -rounded, coarse};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        writing_check(values[i], false);
        if (fabs(values[i]) <= FLT_MAX)
            writing_check((float)values[i], true);
    }
}

static void time_check(void)
{
    time_t seconds = (time_t)random_below(&seed, 9000000000) - 2000000000;
    int minutes = (int)random_below(&seed, 1500) - 750, millis = (int)random_below(&seed, 1000);
    struct tm parts;
    char text[64], plain[64];
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S",
                             gmtime_r(&(time_t){seconds + minutes * 60}, &parts));
    snprintf(text + length, sizeof text - length, ".%03d%c%02d:%02d", millis,
             minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    snprintf(plain, sizeof plain, "%" PRId64 "e-3", (int64_t)seconds * 1000 + millis);
    struct number number;
    CHECK(number_parse_time(span_of(text), &number) == (millis ? NUMBER_FLOAT : NUMBER_INT), "%s",
          text);
    CHECK(number.real == strtod(plain, NULL), "%s: %f", text, number.real);
}

static void kinds_check(void)
{
    static const char *const by_kind[][16] = {
        [NUMBER_INVALID] = {"abc", ".", "+", "1e", "1e+", "0x10", "1 2", " 1", "1,5", "--1", "%",
                            "1e999", "1.2.3", "nano", "na"},
        [NUMBER_MISSING] = {"", "-", "NA"},
        [NUMBER_INT] = {"0", "+7", "007", "22%", "22 %", "9223372036854775807",
                        "-9223372036854775808", "0000000000000000000000001"},
        [NUMBER_FLOAT] = {"1.", ".5", "1E3", "-0", "NaN", "-inf", "Infinity", "1e-999",
                          "9223372036854775808", "-9223372036854775809"}};
    struct number number;
    for (size_t kind = 0; kind < COUNT_OF(by_kind); kind++)
        for (const char *const *text = by_kind[kind]; *text; text++)
            CHECK(number_parse(span_of(*text), &number) == kind, "%s", *text);
    static const char *const not_times[] = {"2023-02-29",       "2024-13-01",
                                            "2024-01-01T25:00", "2024-01-01T10:00:00+",
                                            "2024-1-01",        "2024-01-01x"};
    for (size_t i = 0; i < COUNT_OF(not_times); i++)
        CHECK(number_parse_time(span_of(not_times[i]), &number) == NUMBER_INVALID, "%s",
              not_times[i]);
    number_parse_styled(span_of("5,6%"), (struct number_style){.point = ',', .share = true},
                        &number);
    CHECK(number.real == 0.056, "%a", number.real);
}

static void spelling_check(void)
{
    static const double values[] = {1,    -0.0, 0.25,   1200, 1e15,      1e16,
                                    1e-4, 1e-5, 5e-324, NAN,  -INFINITY, 1.5e300};
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        number_put_double(&out, values[i]);
        buffer_put_u8(&out, ' ');
    }
    number_put_int(&out, INT64_MIN);
    CHECK(!strcmp(buffer_string(&out), "1 -0 0.25 1200 1000000000000000 1e+16 0.0001 1e-05 5e-324 "
                                       "nan -inf 1.5e+300 -9223372036854775808"),
          "%s", out.data);
    buffer_free(&out);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : ROUNDS;
    kinds_check();
    spelling_check();
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
        writing_check(ldexp(1, exponent), false);
        writing_check(nextafter(ldexp(1, exponent), 0), false);
        if (exponent < FLT_MAX_EXP)
            writing_check(ldexpf(1, exponent), true);
    }
    for (long round = 0; round < rounds; round++) {
        random_digits_check();
        tie_check();
        time_check();
        if (round % 4 == 0)
            random_writing_check();
    }
    return 0;
}
