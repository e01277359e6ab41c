/* Student's t distribution. */
#pragma once

#include <stddef.h>

/* The two-sided critical value: -t to t holds `share` of the distribution. `freedom` is >= 1. */
double student_critical(double share, size_t freedom);
