/* What the functions of times share: they count in microseconds since 1970, in UTC. */
#pragma once

#include <time.h>

#include "expr/function.h"

enum { MICROS = 1000000 };

/* An argument as microseconds. It fails outside the years 1 to 9999. */
int time_arg(struct expr_invocation *call, size_t index, int64_t *micros);
struct datum micros_time(int64_t micros);
/* Those past the whole second. */
int64_t micros_fraction(int64_t micros);
int64_t floor_divide(int64_t a, int64_t b);

struct tm calendar_of(int64_t micros);
void calendar_put_date(const struct tm *calendar, struct buffer *out);
/* Appends `before`, unless it is 0, and then just `count` digits. */
void padded_digits_put(struct buffer *out, char before, int64_t value, size_t count);
